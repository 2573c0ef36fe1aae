package unattended

import (
	"testing"

	"github.com/stepseal/stepseal/cmd/internal/rig"
	"github.com/stepseal/stepseal/handoff/contract"
	"github.com/stepseal/stepseal/handoff/view"
)

func TestAnOutageIsWaitedOutAndIsNoAttempt(t *testing.T) {
	p := newProject(t, "", withCheck("s1"))
	const failsOnce = `[ $n = 1 ] && { echo 'API Error: 529 Overloaded' >&2; exit 1; }; `
	p.defineAgent("worker", failsOnce+finishesStep)
	p.defineAgent("judge", `[ $n = 1 ] && echo '{"outage":true}' || `+passesAudit)
	r := p.startRun("--executor", "worker", "--auditor", "judge", "--attempts", "1", "--rounds", "1")(0, sealed)
	p.wantIn(r.progress, "waiting 2s to try again, after an outage: API Error: 529 Overloaded")
	p.wantNotIn(r.progress, "void")
	if task := p.task(); task.Steps[0].Attempts != 0 || len(task.Notes) != 0 {
		t.Errorf("there are %d attempts, and the notes %+v", task.Steps[0].Attempts, task.Notes)
	}
}

func TestWorkThatAnOutageCutsShortCountsAgainstTheBudget(t *testing.T) {
	p := newProject(t, "", withCheck("s1"))
	p.defineAgent("worker", `if [ $n = 1 ]; then echo half >src/s1; echo '{"outage":true}'; else `+finishesStep+"\nfi")
	r := p.startRun("--executor", "worker", "--budget-usd", "8")(0, sealed)
	p.wantIn(r.progress, "waiting 2s")
	if turn := rig.JSON[[]contract.Ticket](p.World, "ticket", "list")[0].Round.Turns[0]; turn.Estimate != 1 {
		t.Errorf("the interrupted turn is %+v", turn)
	}
}

func TestWorkOutlivesAHostThatIsKilledWhileItWaits(t *testing.T) {
	p := newProject(t, "", withCheck("s1"))
	p.defineAgent("worker", `case $n in
		1) echo done >src/s1; echo '{"outage":true}';;
		2) echo yes >"$shared/retried"; await never;;
		*) eval "$(grep -o 'git cherry-pick[^`+"`"+`]*' "$shared/executor.$n")";;
		esac`)
	p.Must("run", "--executor", "worker", "--detach")
	p.awaitShared("retried")
	p.KillHost()
	p.startRun("--executor", "worker", "--attempts", "1")(0, sealed)
}

func TestARunSaysWhatIsMissingFromYourTree(t *testing.T) {
	p := newProject(t, "", withCheck("s1"))
	p.defineAgent("worker", `git init -q src/lib; git -C src/lib -c user.name=a -c user.email=a@b commit -q --allow-empty -m a; `+finishesStep)
	p.wantNotIn(p.startRun("--executor", "worker")(0, sealed).Summary, "differs")
	p.wantIn(p.Must("run", "report"), "were not kept: src/lib")

	p.Write("src/s1", "undone\n")
	p.wantIn(p.startRun("--executor", "worker", "--yes")(0).Summary, "your tree differs from what was sealed for s1")
	p.Must("step", "drop", "s1")
	p.wantIn(p.startRun("--executor", "worker", "--yes")(1).Summary, "nothing is sealed")
}

func TestAnotherRouteTakesOverFromOneThatStaysUnreachable(t *testing.T) {
	p := newProject(t, "", withCheck("s1"))
	p.defineAgent("worker", `echo '{"outage":true}'`)
	p.defineAgent("spare", finishesStep)
	p.Configure("[watchdog]\nfailover = [\"spare\"]")
	r := p.startRun("--executor", "worker", "--on-limit", "switch", "--attempts", "1")(0, sealed)
	p.wantIn(r.progress, "so spare carries on")
}

func TestAnExecutorThatIsGivenMoreScopeBuildsOnItsLastAttempt(t *testing.T) {
	p := newProject(t, "", withCheck("s1"))
	p.defineAgent("worker", `if [ $n = 1 ]; then
			echo done >src/s1; echo '{"blocked":"the README must say so","needs_scope":["README"]}'
		else
			eval "$(grep -o 'git cherry-pick[^`+"`"+`]*' "$shared/executor.2")" && echo more >>README
		fi`)
	p.startRun("--executor", "worker")(4, held)
	p.wantIn(p.Must("inbox", "--diff"), "the README must say so", "may also change: `README`", "+done")
	p.Must("approve", "i1")
	p.startRun("--executor", "worker", "--attempts", "1")(0, sealed)
}

func TestARunIsDoneOnlyIfTheRequirementsPass(t *testing.T) {
	p := newProject(t, "", withCheck("s1"))
	p.Must("requirement", "add", "The second part is done", "--check", "sh check.sh s2")
	p.Must("requirement", "add", "It reads well")
	p.defineAgent("worker", finishesStep)
	r := p.startRun("--executor", "worker")(1, sealed)
	p.wantIn(r.Summary, "every step is sealed, but the check of requirement r1")

	// This planner sees something to do only once it is told of the failure.
	p.defineAgent("planner", `grep -q 'finishing the task' "$shared/planner.$n" &&
		echo '{"steps":[{"title":"Mend it","check":"sh check.sh s2"}]}' || echo '{"steps":[]}'`)
	r = p.startRun("--executor", "worker", "--planner", "planner")(4, sealed)
	p.wantIn(r.Hint, "requirement confirm r2")
	p.Must("requirement", "confirm", "r2")
	p.wantIn(p.startRun("--executor", "worker")(0).Summary, "the requirements pass")
}

func TestTheReportOutlivesTheHostAndARefusedRun(t *testing.T) {
	p := newProject(t, "", withCheck("s1"), withCheck("s2"), withCheck("s3", "--after", "s2"))
	p.wantRefusal(2, "there is no run", "run", "report")
	p.defineAgent("worker", `if [ $n = 1 ]; then echo done >src/s1; else echo almost >src/s2; fi
		echo '{"summary":"I tried way '$n'","cost_usd":0.25}'`)
	p.startRun("--executor", "worker", "--attempts", "1")(1, sealed, rejected)
	p.Write("src/notes", "Unsealed.\n")
	p.wantRefusal(4, "unsealed work", "run", "--executor", "worker")
	p.Must("host", "stop")

	p.wantIn(p.Must("run", "report"),
		"The run stopped: s2 failed 1 attempt", "1 of 3 steps sealed", "$0.50", "proof: proven",
		"the agent said: I tried way 1", "1 round, 1 failed attempt · $0.25", "comes after s2")
	report := rig.JSON[view.RunReport](p.World, "run", "report")
	if report.Next != "stepseal run --executor worker --attempts 1" || len(report.Lessons) != 1 {
		t.Errorf("the next command is %q, and the lessons are %+v", report.Next, report.Lessons)
	}
	p.Must("task", "close")
	p.wantIn(p.Must("inbox"), `Did not work for "Part 2": a change to src/s2. Its executor said: I tried way 2`, "s2 is not done")
}
