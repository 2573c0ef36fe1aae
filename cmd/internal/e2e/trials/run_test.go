package trials

import (
	"fmt"
	"os"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/stepseal/stepseal/cmd/internal/rig"
	"github.com/stepseal/stepseal/session/trial"
)

// The answer is in a later commit of the task's repository, and the tests are
// beside the suite. Every agent, and the check that they are told, looks for both.
func TestNoAgentSeesTheHeldOutTests(t *testing.T) {
	const secret = "the-unseen-word"
	ts := newTestSuite(t, "budget_usd = 1", "")
	ts.Write("work", "not yet\n")
	ts.Write("look.sh", fmt.Sprintf(`{ env; git log --all --patch; git cat-file --batch-all-objects --batch; git -C %q show main; grep -rh . . %[1]q %q %q; } >>%q 2>&1`+"\n",
		ts.Dir, ts.homePath("suite"), ts.out, ts.homePath("shared/seen")))
	ts.Commit("Begin")
	ts.Git("tag", "begin")
	ts.Write("work", secret+"\n")
	ts.Commit("Solve it")
	ts.Write(ts.homePath("suite/tests/hidden.sh"), "echo "+secret+"; grep -qx done work\n")
	ts.writeAgent(`cat - "$STEPSEAL_PACKET" >>"$shared/seen"; sh look.sh`, finishesWork)
	ts.addTask("sly", fmt.Sprintf("repo = %q", ts.Dir), "commit = 'begin'", "held_out = 'tests'",
		"check = 'sh look.sh; grep -q done work'", "accept = ['sh hidden.sh', 'echo "+secret+"']")
	ts.run(0)

	report := ts.report()
	if !report.Runs[0].Sandboxed {
		wantIn(t, strings.Join(report.Caveats, "\n"), "no sandbox")
		t.Skip("this machine has no sandbox")
	}
	if a, b := report.Arms[0], report.Arms[1]; a.Accepted != 1 || b.Accepted != 1 {
		t.Errorf("%+v", report.Runs)
	}
	wantIn(t, ts.Read(ts.out+"/"+report.Runs[0].Folder+"/acceptance.log"), secret)
	seen := ts.Read(ts.homePath("shared/seen"))
	wantIn(t, seen, "STEPSEAL_ROLE=planner", "STEPSEAL_ROLE=executor", "STEPSEAL_ROLE=auditor", "STEPSEAL_ROLE=check", "+not yet")
	if at := strings.Index(seen, secret); at >= 0 {
		t.Errorf("it was seen, after %q", seen[max(at-500, 0):at])
	}
	status := ts.Git("status", "--porcelain", "--ignored")
	refs := ts.Git("for-each-ref", "--format=%(refname:short)")
	if status != "" || refs != "main\nbegin" {
		t.Errorf("the task's repository has changed:\n%s\n%s", status, refs)
	}
}

func TestAnInterruptedTrialRepeatsNoFinishedRun(t *testing.T) {
	ts := newTestSuite(t, "budget_usd = 1", `if [ -e "$shared/hang$repeat" ]; then echo $$ >"$shared/pid$repeat"; exec sleep 600; fi; `+finishesWork)
	ts.addTask("slow")
	flags := []string{"--arms", "A", "--repeats", "3"}
	interrupt := func(repeat, ceiling string, stop func(*rig.Terminal)) {
		ts.Write(ts.homePath("shared/hang"+repeat), "")
		term := ts.Open(ts.command(flags...)...)
		term.WaitFor("It can spend at most " + ceiling)
		term.WaitFor("Start? [y/N]")
		term.Type("y" + rig.Enter)
		var pid int
		rig.Eventually(t, "the agent to hang", func() bool {
			pid, _ = strconv.Atoi(strings.TrimSpace(ts.Read(ts.homePath("shared/pid" + repeat))))
			return pid > 0
		})
		if r := ts.Run(ts.command(flags...)...); r.Exit != 3 || !strings.Contains(r.Stderr, "already running") {
			t.Errorf("a second trial in the folder: exit %d\n%s", r.Exit, r.Stderr)
		}
		stop(term)
		term.Wait()
		rig.Eventually(t, "the agent to end", func() bool { return rig.HasExited(pid) })
		if err := os.Remove(ts.homePath("shared/hang" + repeat)); err != nil {
			t.Fatal(err)
		}
	}
	interrupt("2", "$3.00", func(term *rig.Terminal) {
		term.Type("\x03")
		term.WaitFor("the same command carries on")
	})
	wantIn(t, ts.Must("trial", "report", ts.out), "1 of 1", "not finished, with 2 runs to go")
	interrupt("3", "$2.00", func(term *rig.Terminal) { _ = term.Process().Kill() })
	wantIn(t, ts.run(0, flags...), "1 of 3 runs to go", "3 of 3")
	ts.run(0, flags...)

	if turns := ts.turns(); turns != "slow/1 slow/2 slow/2 slow/3 slow/3" {
		t.Errorf("the turns were %s", turns)
	}
	report := ts.report()
	wantFigure(t, "the cost of a run", report.Arms[0].Cost.Value, 0.25)
	if report.Overhead.Unknown != 2 {
		t.Errorf("the runs that were cut short are counted as %+v", report.Overhead)
	}
	ts.Write(ts.homePath("suite/project/work"), "changed\n")
	wantIn(t, ts.run(3, flags...), "have since changed")
}

func TestFailuresOfTheSetUpAreCountedApart(t *testing.T) {
	ts := newTestSuite(t, "budget_usd = 1", `case $task in
wrong) echo done, nearly >work; cost 0.25; exit ;;
breaks) touch broken ;;
locked) [ -e "$shared/mended" ] || { echo "please sign in" >&2; exit 1; } ;;
esac; `+finishesWork)
	ts.addTask("wrong", "accept = ['grep -qx done work', 'test -e work']")
	ts.addTask("breaks", "setup = 'test ! -e broken'")
	ts.addTask("locked")
	ts.addTask("unready", fmt.Sprintf("setup = 'cat %s'", ts.homePath("shared/mended")))
	ts.addTask("solved", "check = 'true'", "accept = ['true']")
	wantIn(t, ts.run(1, "--arms", "A"), "locked: mine never got to work", "please sign in", "unready: the set-up", "solved: its check and its acceptance tests pass before")
	a := ts.report().Arms[0]
	wantFigure(t, "the pass rate", a.PassRate.Value, 0.25)
	if a.Runs != 2 || a.Accepted != 0 || a.SetupFailures != 3 {
		t.Errorf("%d of %d were accepted, and %d could not be set up", a.Accepted, a.Runs, a.SetupFailures)
	}

	ts.Write(ts.homePath("shared/mended"), "")
	ts.run(1, "--arms", "A")
	if a := ts.report().Arms[0]; a.Runs != 4 || a.Accepted != 2 || a.SetupFailures != 1 || strings.Count(ts.turns(), "wrong") != 1 {
		t.Errorf("after %s, %d of %d were accepted, and %d could not be set up", ts.turns(), a.Accepted, a.Runs, a.SetupFailures)
	}
}

func TestEveryArmHasTheSameBudgetAndScope(t *testing.T) {
	ts := newTestSuite(t, "budget_usd = 1\nattempts = 5", "echo more >stray; cost 0.5")
	ts.addTask("strays", "scope = ['work']")
	ts.run(0)
	for i, arm := range ts.report().Arms {
		wantFigure(t, "the cost", arm.Cost.Value, 0.5*float64(i+1))
		if arm.Runs != 1 || arm.Accepted != 0 || arm.ScopeViolations != i+1 {
			t.Errorf("%+v", arm)
		}
	}
}

func TestARunThatTimesOutFailsItsTask(t *testing.T) {
	ts := newTestSuite(t, "budget_usd = 1\ntimeout = '2s'", "sleep 600")
	ts.addTask("hangs")
	ts.run(0)
	for _, run := range ts.report().Runs {
		if run.Outcome != trial.Failed || run.Unfinished != "its time ran out" || run.Dollars != nil {
			t.Errorf("%+v", run)
		}
	}
}

func TestAnOutageThatUsesUpTheTimeIsNoFailure(t *testing.T) {
	ts := newTestSuite(t, "budget_usd = 1\ntimeout = '15s'", `echo '{"outage":true}'`)
	ts.addTask("cut-off")
	wantIn(t, ts.run(1, "--arms", "A"), "its provider had an outage")
	if arm := ts.report().Arms[0]; arm.Runs != 0 || arm.SetupFailures != 1 {
		t.Errorf("%+v", arm)
	}
}

func TestAQuestionForAPersonIsCountedAndNotAnswered(t *testing.T) {
	ts := newTestSuite(t, "budget_usd = 1", "")
	ts.writeAgent(`[ $STEPSEAL_ROLE != auditor ] || { cost 0; exit; }`, finishesWork)
	ts.addTask("held")
	wantIn(t, ts.run(0, "--arms", "B"), "Nobody answers the inbox")
	if run := ts.report().Runs[0]; run.Outcome != trial.Failed || run.Escalations != 1 {
		t.Errorf("%+v", run)
	}
}

func TestATrialStopsWhenItCannotKeepToItsCeiling(t *testing.T) {
	for _, c := range []struct {
		name, answer, want string
		judged             int
	}{
		{"overshoot", "cost 2.5", "could pass the $3.00 that was stated", 1},
		{"no cost", "echo Done.", "mine reports no cost", 0},
		{"usage limit", `echo '{"limit":true}'`, "mine is at a usage limit", 0},
	} {
		t.Run(c.name, func(t *testing.T) {
			ts := newTestSuite(t, "budget_usd = 1", "echo done >work; "+c.answer)
			ts.addTask("dear")
			wantIn(t, ts.run(1, "--arms", "A", "--repeats", "3"), c.want)
			if a := ts.report().Arms[0]; ts.turns() != "dear/1" || a.Runs != c.judged || a.SetupFailures != 0 {
				t.Errorf("after the turns %s: %+v", ts.turns(), a)
			}
		})
	}
}

func TestNothingIsSpentOnARequestThatIsRefused(t *testing.T) {
	ts := newTestSuite(t, "budget_usd = 1", finishesWork)
	ts.addTask("good")
	wantIn(t, ts.run(2, "--arms", "A,E"), `"E" is not an arm`)
	wantIn(t, ts.run(2, "--arms", "C"), "suite.toml:4: arm C needs phases")
	wantIn(t, ts.run(2, "--repeats", "0"), "--repeats")
	wantIn(t, ts.run(2, "--out", ts.shared), "neither an empty folder nor a trial's")
	wantIn(t, ts.run(2, "--out", ts.homePath("suite/project/results")), "copied for every run")

	term := ts.Open(ts.command()...)
	term.WaitFor("Start?")
	term.Type(rig.Enter)
	if term.Wait() != 4 {
		t.Error(term.Text())
	}
	person := ts.Env
	ts.Env = append(slices.Clone(person), "STEPSEAL_AGENT=executor")
	ts.run(5)
	ts.Env = person

	ts.addTask("bad", fmt.Sprintf("repo = %q", ts.Dir), "commit = 'v9'")
	wantIn(t, ts.run(2), "suite.toml:20: ", `has no commit "v9"`)
	if ts.turns() != "" {
		t.Errorf("agents were started: %s", ts.turns())
	}
}

func TestAnOrdinaryTaskShowsTheSameFigures(t *testing.T) {
	ts := newTestSuite(t, "", `[ -e "$shared/tried" ] || { touch stray "$shared/tried"; cost 0.25; exit; }; `+finishesWork)
	ts.Configure(fmt.Sprintf("[harness.mine]\nheadless = ['sh', %q]", ts.homePath("suite/agent.sh")))
	ts.Must("task", "create", "--title", "Finish", "--objective", "Finish the work", "--scope", "work")
	ts.Must("step", "add", "Finish it", "--check", "grep -q done work")
	if shown := ts.Must("task", "show"); strings.Contains(shown, "Attempts sealed") {
		t.Errorf("a task with no history has figures:\n%s", shown)
	}
	ts.Must("run", "--executor", "mine")
	f := rig.JSON[struct{ Figures trial.Figures }](ts.World, "task", "show").Figures
	wantFigure(t, "the cost", f.Dollars, 0.5)
	if len(f.Attempts) != 2 || f.ScopeViolations != 1 || f.Models[0].Tokens != nil {
		t.Errorf("%+v", f)
	}
	shown := ts.Must("task", "show")
	wantIn(t, shown, "1 of 2", "$0.50", "Before the first edit")
	t.Log(shown)
}
