package trials

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stepseal/stepseal/cmd/internal/rig"
	"github.com/stepseal/stepseal/session/trial"
)

func TestASuiteIsMadeFromCommitsWhoseTestsShowTheirWork(t *testing.T) {
	const solution = `echo 'shout_it() { echo HI; }' >>lib.sh`
	ts := newTestSuite(t, "", `cat >"$shared/prompt"; ls tests >"$shared/tests"; `+solution+"; cost 0.25")
	ts.Configure(fmt.Sprintf("[harness.mine]\nheadless = ['sh', %q]", ts.homePath("suite/agent.sh")))
	commit := func(message, code, testName, test string) {
		ts.Write("lib.sh", ts.Read("lib.sh")+code+"\n")
		ts.Write("tests/"+testName, ". ./lib.sh; "+test+"\n")
		ts.Commit(message)
	}
	ts.Write("lib.sh", "")
	commit("Begin", "greet() { echo hi; }", "old name.sh", "greet")
	ts.Git("rm", "-q", "tests/old name.sh")
	commit("Add \"shouting\"\n\nIt is loud.\n\nSigned-off-by: A <a@example.com>", "shout_it() { echo HI; }", "loud.sh", `test "$(shout_it)" = HI`)
	commit("Tidy", "unused=1", "tidy.sh", "greet")
	commit("Break it", "unused=2", "broken.sh", "echo not yet; false")
	commit("Mend the test", "unused=3", "broken.sh", "true")
	ts.Write("lib.rs", "fn one() -> i32 { 1 }\n")
	ts.Commit("Add code with no test")
	ts.Write("lib.rs", ts.Read("lib.rs")+"fn two() -> i32 { 2 }\n#[test]\nfn is_two() { assert_eq!(two(), 2); }\n")
	ts.Commit("Add code with an inline test")

	dir := ts.homePath("drafted")
	const check = `for t in tests/*; do sh "$t" || exit 1; done`
	draft := rig.JSON[trial.Draft](ts.World, "trial", "init", dir, "--check", check)
	if len(draft.Tasks) != 1 || !strings.HasSuffix(draft.Tasks[0], "-add-shouting") || len(draft.Skipped) != 3 || draft.InlineOnly != 1 {
		t.Fatalf("%+v", draft)
	}
	wantIn(t, fmt.Sprint(draft.Skipped), "fails even with its solution", "acceptance tests pass before", "held-out tests pass before")
	wantIn(t, draft.Skipped[1].Output, "not yet")
	if r := ts.Run("trial", "init", dir, "--check", check); r.Exit != 2 {
		t.Errorf("a second suite in the same folder: exit %d", r.Exit)
	}

	ts.suite = draft.Suite
	wantIn(t, ts.run(0, "--arms", "A", "--repeats", "1"), "pass with its solution", "accepted")
	prompt := ts.Read(ts.homePath("shared/prompt"))
	wantIn(t, prompt, "It is loud.", "names: shout_it.")
	if seen := ts.Read(ts.homePath("shared/tests")); seen != "old name.sh\n" || strings.Contains(prompt, "Signed-off-by") {
		t.Errorf("the agent saw the tests %q, and was told:\n%s", seen, prompt)
	}
}

func TestEveryTaskIsTriedBeforeAnyAgentStarts(t *testing.T) {
	ts := newTestSuite(t, "budget_usd = 1", finishesWork)
	ts.Write(ts.homePath("suite/right/work"), "done\n")
	ts.Write(ts.homePath("suite/wrong/work"), "done, nearly\n")
	ts.addTask("unsolved", "solution = 'wrong'")
	ts.addTask("unrunnable", "accept = ['no-such-runner']")
	wantIn(t, ts.run(1, "--arms", "A"), "`grep -qx done work` fails even with its solution", "no-such-runner is not installed")

	ts.addTask("good", "solution = 'right'")
	term := ts.Open(ts.command("--arms", "A")...)
	term.WaitFor("Start?")
	term.Type("y" + rig.Enter)
	term.WaitFor("Go on without")
	term.Type(rig.Enter)
	if term.Wait() != 4 || ts.turns() != "" {
		t.Errorf("after the turns %q:\n%s", ts.turns(), term.Text())
	}
	if r := ts.Run("trial", "check", ts.suite); r.Exit != 1 || r.Stdout != "1 of 3 tasks can be used.\n" {
		t.Errorf("%+v", r)
	}
}
