package trials

import (
	"fmt"
	"math"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stepseal/stepseal/cmd/internal/rig"
	"github.com/stepseal/stepseal/session/trial"
)

// testSuite is a world with a trial suite. Its tasks pass if the file named work contains "done".
type testSuite struct {
	*rig.World
	t *testing.T
	// shared is a folder that agents may write to. They use it to communicate with the test.
	shared, suite, out string
}

// newTestSuite creates a suite with these limits and this script as the executor. The script can use $task and
// $repeat, and call `cost` to report dollars. Planners add no steps, and auditors pass everything.
func newTestSuite(t *testing.T, limits, executor string) *testSuite {
	t.Parallel()
	ts := &testSuite{World: rig.New(t), t: t}
	ts.shared = ts.homePath("shared")
	ts.suite = ts.homePath("suite/suite.toml")
	ts.out = ts.homePath("results")
	ts.Write(ts.homePath("shared/turns"), "")
	ts.Configure(fmt.Sprintf("[run]\nwritable = [%q]", ts.shared))
	ts.Write(ts.homePath("suite/project/work"), "not yet\n")
	ts.Write(ts.suite, fmt.Sprintf("repeats = 1\n[limits]\n%s\n[routes]\nfixed = 'mine'\n[harness.mine]\nheadless = ['sh', '{suite}/agent.sh']\n", limits))
	ts.writeAgent("", executor)
	return ts
}

func (ts *testSuite) homePath(name string) string { return filepath.Join(ts.Home, name) }

// writeAgent writes the agent's script. The code in always runs in every role, and executor only in that role.
func (ts *testSuite) writeAgent(always, executor string) {
	ts.Write(ts.homePath("suite/agent.sh"), fmt.Sprintf(`shared=%q task=${STEPSEAL_TRIAL_RUN%%/*} repeat=${STEPSEAL_TRIAL_RUN#*/}
cost() { echo "{\"cost_usd\":$1}"; }
%s
case $STEPSEAL_ROLE in
planner) echo '{"steps":[],"cost_usd":0}'; exit ;;
auditor) echo '{"verdict":"pass","reason":"as asked","cost_usd":0}'; exit ;;
esac
echo "$task/$repeat" >>"$shared/turns"
%s
`, ts.shared, always, executor))
}

const finishesWork = "echo done >work; cost 0.25"

// addTask adds a task of one step. Each setting replaces the default that has the same key.
func (ts *testSuite) addTask(name string, settings ...string) {
	text := fmt.Sprintf("[[task]]\nname = %q\n%s\n", name, strings.Join(settings, "\n"))
	defaults := []string{
		"repo = 'project'", "objective = 'Finish the work'", "check = 'grep -q done work'", "accept = ['grep -qx done work']",
	}
	for _, line := range defaults {
		key, _, _ := strings.Cut(line, "=")
		if !strings.Contains(text, "\n"+key+"=") {
			text += line + "\n"
		}
	}
	ts.Write(ts.suite, ts.Read(ts.suite)+text+"[[task.step]]\ntitle = 'Finish it'\n")
}

func (ts *testSuite) command(flags ...string) []string {
	return append([]string{"trial", "run", ts.suite, "--out", ts.out}, flags...)
}

// run runs the trial, checks its exit code, and returns all that it printed.
func (ts *testSuite) run(exit int, flags ...string) string {
	ts.t.Helper()
	r := ts.Run(ts.command(flags...)...)
	if r.Exit != exit {
		ts.t.Fatalf("want exit %d, got %d\n%s%s", exit, r.Exit, r.Stderr, r.Stdout)
	}
	if left, _ := filepath.Glob(ts.homePath(".local/state/stepseal/trial-*")); len(left) > 0 {
		ts.t.Errorf("copies were left: %q", left)
	}
	return r.Stderr + r.Stdout
}

func (ts *testSuite) report() trial.Report {
	return rig.JSON[trial.Report](ts.World, "trial", "report", ts.out)
}

// turns lists the executors' turns so far, each as TASK/REPEAT.
func (ts *testSuite) turns() string {
	return strings.Join(strings.Fields(ts.Read(ts.homePath("shared/turns"))), " ")
}

func wantIn(t *testing.T, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(text, part) {
			t.Errorf("%q is missing from:\n%s", part, text)
		}
	}
}

func wantFigure(t *testing.T, what string, got *float64, want float64) {
	t.Helper()
	if got == nil {
		t.Errorf("%s is unknown, want %g", what, want)
	} else if math.Abs(*got-want) > 1e-9 {
		t.Errorf("%s is %g, want %g", what, *got, want)
	}
}
