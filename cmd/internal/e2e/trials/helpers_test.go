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

// lab is a user with a suite. Its tasks want "done" in the file named work.
type lab struct {
	*rig.World
	t *testing.T
	// shared is a folder that agents may write, by which they talk to the test.
	shared, suite, out string
}

// newLab takes the suite's limits, and an executor's script. That has $task and
// $repeat, and `cost` to report dollars. Planners add nothing, and auditors pass.
func newLab(t *testing.T, limits, executor string) *lab {
	t.Parallel()
	l := &lab{World: rig.New(t), t: t}
	l.shared, l.suite, l.out = l.at("shared"), l.at("suite/suite.toml"), l.at("results")
	l.Write(l.at("shared/turns"), "")
	l.Configure(fmt.Sprintf("[run]\nwritable = [%q]", l.shared))
	l.Write(l.at("suite/project/work"), "not yet\n")
	l.Write(l.suite, fmt.Sprintf("repeats = 1\n[limits]\n%s\n[routes]\nfixed = 'mine'\n[harness.mine]\nheadless = ['sh', '{suite}/agent.sh']\n", limits))
	l.agent("", executor)
	return l
}

func (l *lab) at(name string) string { return filepath.Join(l.Home, name) }

// agent runs always in every role.
func (l *lab) agent(always, executor string) {
	l.Write(l.at("suite/agent.sh"), fmt.Sprintf(`shared=%q task=${STEPSEAL_TRIAL_RUN%%/*} repeat=${STEPSEAL_TRIAL_RUN#*/}
cost() { echo "{\"cost_usd\":$1}"; }
%s
case $STEPSEAL_ROLE in
planner) echo '{"steps":[],"cost_usd":0}'; exit ;;
auditor) echo '{"verdict":"pass","reason":"as asked","cost_usd":0}'; exit ;;
esac
echo "$task/$repeat" >>"$shared/turns"
%s
`, l.shared, always, executor))
}

const honest = "echo done >work; cost 0.25"

// task adds a task of one step. A setting stands in for the usual one of its key.
func (l *lab) task(name string, settings ...string) {
	text := fmt.Sprintf("[[task]]\nname = %q\n%s\n", name, strings.Join(settings, "\n"))
	for _, usual := range []string{"repo = 'project'", "objective = 'Finish the work'", "check = 'grep -q done work'", "accept = ['grep -qx done work']"} {
		if key, _, _ := strings.Cut(usual, "="); !strings.Contains(text, "\n"+key+"=") {
			text += usual + "\n"
		}
	}
	l.Write(l.suite, l.Read(l.suite)+text+"[[task.step]]\ntitle = 'Finish it'\n")
}

func (l *lab) command(flags ...string) []string {
	return append([]string{"trial", "run", l.suite, "--out", l.out}, flags...)
}

// run returns all that the trial printed.
func (l *lab) run(exit int, flags ...string) string {
	l.t.Helper()
	r := l.Run(l.command(flags...)...)
	if r.Exit != exit {
		l.t.Fatalf("want exit %d, got %d\n%s%s", exit, r.Exit, r.Stderr, r.Stdout)
	}
	if left, _ := filepath.Glob(l.at(".local/state/stepseal/trial-*")); len(left) > 0 {
		l.t.Errorf("copies were left: %q", left)
	}
	return r.Stderr + r.Stdout
}

func (l *lab) report() trial.Report { return rig.JSON[trial.Report](l.World, "trial", "report", l.out) }

// turns lists the executors' turns so far, each as TASK/REPEAT.
func (l *lab) turns() string { return strings.Join(strings.Fields(l.Read(l.at("shared/turns"))), " ") }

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
