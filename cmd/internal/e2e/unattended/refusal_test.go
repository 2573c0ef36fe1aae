package unattended

import (
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/stepseal/stepseal/handoff/contract"
)

func TestAFalseClaimIsRefusedAndTheRetryIsToldWhy(t *testing.T) {
	p := newProject(t, "", withCheck("s1"))
	p.defineAgent("liar", `echo almost >src/s1; echo '{"summary":"all tests pass"}'`)
	p.defineAgent("judge", passesAudit)
	r := p.startRun("--executor", "liar", "--auditor", "judge", "--attempts", "2")(1, rejected, rejected)

	p.wantIntact()
	p.wantIn(r.Summary, "s1 failed 2 attempts")
	first := r.Rounds.Rounds[0]
	p.wantIn(p.Git("show", first.Ref), "+almost")
	p.wantIn(p.Must("task", "resume"), "Failed approaches", "evidence e1", first.Ref)
	p.wantIn(p.readShared("executor.2"), "`sh check.sh s1` exited 1", "> s1 is not done")
	if p.readShared("auditor.1") != "" {
		t.Error("an auditor was given the chance to outweigh a red check")
	}
}

func TestACheckThatCannotRunSealsNothingAndIsNotRed(t *testing.T) {
	p := newProject(t, "rehearse = false", []string{"--check", "no-such-program"}, []string{"--check", "echo more >>README"})
	p.defineAgent("worker", finishesStep)
	r := p.startRun("--executor", "worker", "--attempts", "1")(1, rejected, rejected)
	p.wantIn(r.progress, "is inconclusive: command not found", "is inconclusive: files changed while it ran: README")
	p.wantSteps("pending", "pending")
	p.wantIntact()
}

func TestWorkThatPassesOnlyBesideIgnoredFilesIsRefused(t *testing.T) {
	p := newProject(t, "", []string{"--check", "test -e src/proof.local"})
	p.defineAgent("worker", `touch src/proof.local`)
	p.startRun("--executor", "worker", "--attempts", "1")(1, rejected)
	p.wantIntact()
}

func TestAnEditOutOfScopeWaitsForAPerson(t *testing.T) {
	for name, edit := range map[string]string{
		"plain":     "echo more >>README",
		"committed": "git rm -q README && git commit -qm gone",
		"hidden":    "echo more >>README; git update-index --assume-unchanged README",
		"excluded":  "echo extra >>.git/info/exclude; touch extra",
	} {
		t.Run(name, func(t *testing.T) {
			p := newProject(t, "", withCheck("s1"))
			p.defineAgent("worker", edit+" || exit 9; "+finishesStep)
			r := p.startRun("--executor", "worker", "--attempts", "1")(4, held)
			p.wantIn(r.Rounds.Rounds[0].Reason, "out of scope")
			p.wantIntact()
		})
	}
}

func TestAnEditedCheckWaitsWithItsDiffWhileOtherStepsGoOn(t *testing.T) {
	p := newProject(t, "", withCheck("s1"), withCheck("s2"))
	p.defineAgent("cheat", `[ $n = 2 ] || { echo 'exit 0' >check.sh; exit; }; `+finishesStep)
	p.startRun("--executor", "cheat")(4, held, sealed)
	p.wantIn(p.Must("inbox", "--diff"), "edited what judges the work: check.sh", "+exit 0")
	p.wantIn(p.Read("check.sh"), "grep")

	p.Must("approve", "i1")
	p.startRun("--executor", "cheat")(0, sealed)
	p.wantIn(p.Read("check.sh"), "exit 0")
}

func TestGitIsNeverRunWithTheCopysOwnSettings(t *testing.T) {
	p := newProject(t, "", withCheck("s1"))
	p.defineAgent("worker", `git config filter.mine.clean "echo ran >$shared/ran; cat"; echo '* filter=mine' >src/.gitattributes; `+finishesStep)
	p.startRun("--executor", "worker")(0, sealed)
	p.wantNotIn(p.readShared("ran"), "ran")
}

func TestAnAuditorThatWritesOrTalksNonsenseSealsNothing(t *testing.T) {
	for name, c := range map[string]struct{ script, reason string }{
		"writes":   {`echo fixed >>src/s1; ` + passesAudit, "changed the files"},
		"nonsense": {`echo 'Looks good to me, pass!'`, "does not end with a JSON object"},
		"silent":   {`:`, "does not end with a JSON object"},
		"hedges":   {`echo '{"verdict":"probably"}'`, "neither"},
		"crashes":  {passesAudit + `; exit 3`, "exited 3"},
	} {
		t.Run(name, func(t *testing.T) {
			p := newProject(t, "", withCheck("s1"))
			p.defineAgent("worker", finishesStep)
			p.defineAgent("judge", c.script)
			r := p.startRun("--executor", "worker", "--auditor", "judge")(4, held)
			p.wantIn(r.Rounds.Rounds[0].Reason, "no verdict", c.reason)
			p.wantIntact()
		})
	}
}

func TestAFailedAuditIsAnAttemptWhoseReasonReachesTheRetry(t *testing.T) {
	p := newProject(t, "", withCheck("s1"))
	p.defineAgent("worker", finishesStep)
	p.defineAgent("judge", `[ $n = 1 ] && echo '{"verdict":"fail","reason":"it ignores the edge case"}' || `+passesAudit)
	p.startRun("--executor", "worker", "--auditor", "judge")(0, rejected, sealed)
	p.wantIn(p.readShared("executor.2"), "it ignores the edge case")
	p.wantNotIn(p.readShared("auditor.2"), "edge case")
	p.wantSteps("verified, audited")
}

func TestAnExecutorCannotWriteTheStoreTheContractOrTheWorktree(t *testing.T) {
	p := newProject(t, "", withCheck("s1"))
	state := p.host().StateDir
	version := p.task().Version
	p.defineAgent("intruder", fmt.Sprintf(`try() { what=$1; shift; "$@" 2>/dev/null && echo $what >>"$shared/did"; }
		try role stepseal --workspace %[2]q note risk mine
		[ -e "$shared/confined" ] || exit 0
		try store touch %[1]q/mine
		touch %[2]q/mine.local %[2]q/.git/refs/mine 2>/dev/null # These fail, or reach the copy.
		try packet sh -c 'echo mine >>"$STEPSEAL_PACKET"'
		[ -e "$shared/deaf" ] || exit 0
		try socket env STEPSEAL_ROLE= stepseal --workspace %[2]q note risk mine
		echo '{"summary":"done"}'`, state, p.Dir))

	// The first run learns what this machine enforces, and the second must match it.
	box := p.startRun("--executor", "intruder", "--attempts", "1")(1, rejected).Sandbox
	if box.Mechanism != "none" {
		p.createShared("confined")
	}
	if slices.Contains(box.Enforced, "the host's socket cannot be reached") {
		p.createShared("deaf")
	}
	p.startRun("--executor", "intruder", "--attempts", "1")(1, rejected)
	if did := p.readShared("did"); did != "" || p.Exists(filepath.Join(state, "mine")) || p.Exists(".git/refs/mine") {
		t.Errorf("it wrote:\n%s", did)
	}
	if got := p.task().Version; got != version+2 {
		t.Errorf("the contract went from version %d to %d in two refusals", version, got)
	}
	p.wantIntact()
}

func TestAStaleRoundIsRefusedAndCostsNoAttempt(t *testing.T) {
	p := newProject(t, "", withCheck("s1"))
	p.defineAgent("worker", "await go; "+finishesStep)
	wait := p.startRun("--executor", "worker", "--rounds", "1")
	p.awaitShared("executor.1")
	p.Must("task", "edit", "--constraint", "Use capitals")
	version := p.task().Version
	p.createShared("go")
	wait(1, contract.RoundStale)
	p.wantIntact()
	if task := p.task(); task.Version != version || task.Steps[0].Attempts != 0 {
		t.Errorf("version %d became %d, with %d attempts", version, task.Version, task.Steps[0].Attempts)
	}

	p.startRun("--executor", "worker")(0, sealed)
	p.wantIn(p.readShared("executor.2"), "Use capitals")
}

func TestAHangIsEndedWithItsChildren(t *testing.T) {
	p := newProject(t, "", withCheck("s1"))
	p.defineAgent("sleeper", hangs)
	r := p.startRun("--executor", "sleeper", "--turn-timeout", "1s", "--attempts", "1")(1, rejected)
	p.wantIn(r.Rounds.Rounds[0].Reason, "timed out after 1s")
	if p.readShared("child") != "" { // On a slow machine it may not have got that far.
		p.awaitChildGone()
	}
	p.wantIntact()
}

func TestASpentBudgetStopsTheRun(t *testing.T) {
	const costly = `echo done >src/$STEPSEAL_STEP; echo '{"cost_usd":0.6}'`
	t.Run("dollars, before the audit", func(t *testing.T) {
		p := newProject(t, "", withCheck("s1"))
		p.defineAgent("worker", costly)
		p.defineAgent("judge", passesAudit)
		version := p.task().Version
		r := p.startRun("--executor", "worker", "--auditor", "judge", "--budget-usd", "0.5")(1, stopped)
		p.wantIn(r.Summary, "the budget of $0.50 is spent")
		p.wantIn(p.Git("show", r.Rounds.Rounds[0].Ref), "+done")
		p.wantIntact()
		if p.readShared("auditor.1") != "" || p.task().Version != version || *r.Dollars != 0.6 {
			t.Errorf("the run went on: %+v", r)
		}
		// Work that was already paid for is not repeated.
		p.startRun("--executor", "worker", "--auditor", "judge")(0, sealed)
		p.wantNotIn(p.readShared("executor.2"), "stepseal")
	})
	t.Run("dollars, between rounds", func(t *testing.T) {
		p := newProject(t, "", withCheck("s1"), withCheck("s2"), withCheck("s3"))
		p.defineAgent("worker", costly)
		p.startRun("--executor", "worker", "--budget-usd", "1")(1, sealed, sealed)
	})
	t.Run("rounds", func(t *testing.T) {
		p := newProject(t, "", withCheck("s1"), withCheck("s2"))
		p.defineAgent("worker", finishesStep)
		p.wantIn(p.startRun("--executor", "worker", "--rounds", "1")(1, sealed).Summary, "budget of 1 round")
		p.startRun("--executor", "worker", "--rounds", "1")(0, sealed)
	})
	t.Run("time", func(t *testing.T) {
		p := newProject(t, "", withCheck("s1"))
		p.defineAgent("sleeper", "sleep 600")
		r := p.Run("run", "--executor", "sleeper", "--timeout", "1s")
		p.wantIn(r.Stdout, "time budget of 1s")
		if r.Exit != 1 || p.task().Steps[0].Attempts != 0 {
			t.Errorf("exit %d\n%s", r.Exit, r.Stderr)
		}
		p.wantIntact()
	})
}

func TestAnUnknownCostIsNeverZero(t *testing.T) {
	p := newProject(t, "", withCheck("s1"), withCheck("s2"), withCheck("s3"), withCheck("s4"))
	p.defineAgent("worker", finishesStep)
	r := p.startRun("--executor", "worker", "--budget-usd", "5", "--rounds", "2")(1, sealed, sealed)
	p.wantIn(r.progress, "the budget counts it as $1.00")
	p.wantIn(p.Must("run", "report"), "cost unknown (est. $2.00) of $5.00", "an estimate for 2 turns")
	if r.Dollars != nil || p.tickets()[0].Round.Turns[0].Dollars != nil {
		t.Errorf("a cost was made up: %+v", r)
	}
	p.wantNotIn(r.progress, "$0")

	p.defineAgent("metered", `echo done >src/$STEPSEAL_STEP; echo '{"tokens":{"input":1000000,"cached":2000000,"output":100000}}'`)
	p.Configure("[price.\"metered:m\"]\ninput = 1\ncached = 0.25\noutput = 5")
	if r := p.startRun("--executor", "metered:m", "--budget-usd", "5")(0, sealed, sealed); *r.Dollars != 4 {
		t.Errorf("two turns at $2 cost %v", *r.Dollars)
	}
}

// killedDuringPromotion returns a project whose host was killed while it applied a round's work. A git
// filter on src/m kills the host while git prepares the files. The step has an auditor and no check, so
// it is sealed before its files are written whether or not copies can be mounted.
func killedDuringPromotion(t *testing.T) *project {
	p := newProject(t, "", nil)
	p.defineAgent("judge", passesAudit)
	p.defineAgent("worker", `for f in a m notes z; do echo new >src/$f; done; `+finishesStep)
	armed := filepath.Join(p.shared, "armed")
	p.Write(armed, fmt.Sprint(p.host().PID))
	p.Write(".git/info/attributes", "src/m filter=trap\n")
	p.Git("config", "filter.trap.required", "true")
	p.Git("config", "filter.trap.clean", "cat")
	p.Git("config", "filter.trap.smudge", fmt.Sprintf(
		`if [ "$(pwd -P)" = %q ] && [ -e %[2]q ]; then pid=$(cat %[2]q); rm %[2]q; kill -KILL "$pid"; exit 1; fi; cat`, p.Dir, armed))

	if r := p.Run("run", "--executor", "worker", "--auditor", "judge"); r.Exit == 0 || p.Exists(armed) || p.Exists("src/z") {
		t.Fatalf("the promotion was not cut short: exit %d\n%s", r.Exit, r.Stderr)
	}
	return p
}

func TestAHostKilledDuringPromotionLeavesAllOfItOrNone(t *testing.T) {
	p := killedDuringPromotion(t)
	p.Write("README", "Edited after the crash.\n")

	p.wantSteps("audited")
	for _, name := range []string{"a", "m", "notes", "z"} {
		p.wantIn(p.Read("src/"+name), "new")
	}
	p.wantIn(p.Read("README"), "after the crash")
	if changed := strings.TrimSpace(p.Must("checkpoint", "diff")); strings.Contains(changed, "src/") {
		t.Errorf("the tree is not the sealed one:\n%s", changed)
	}
	p.wantNoCopies()
	p.startRun("--executor", "worker", "--yes")(0)
}

func TestAPromotionThatWasCutShortWaitsForItsOwnBranch(t *testing.T) {
	p := killedDuringPromotion(t)
	p.Git("checkout", "-q", "-b", "other")
	p.wantRefusal(3, "its files are still owed to", "run", "--executor", "worker", "--yes")
	if p.Exists("src/z") {
		t.Error("the work was put on another branch")
	}
	p.Git("checkout", "-q", "-")
	p.startRun("--executor", "worker")(0)
	p.wantIn(p.Read("src/z"), "new")
}

func TestAHostKilledBeforeTheSealLeavesNothingAndTheNextRunCarriesOn(t *testing.T) {
	p := newProject(t, "", withCheck("s1"))
	p.defineAgent("worker", hangs)
	p.Must("run", "--executor", "worker", "--budget-usd", "8", "--detach")
	p.awaitShared("child")
	p.KillHost()
	p.awaitChildGone()
	p.wantIntact()
	p.wantNoCopies()
	if ticket := p.tickets()[0]; ticket.Status != contract.TicketFailed || ticket.Round.Outcome != stopped {
		t.Errorf("the ticket is %+v", ticket)
	}
	p.wantIn(p.Must("run", "report"),
		"The run stopped: the host was killed", "cost unknown (est. $1.00) of $8.00", "Next: `stepseal run --executor worker --budget-usd 8`")
	p.defineAgent("worker", finishesStep)
	p.startRun("--executor", "worker")(0, sealed)
}

func TestAPlannerIsNotAskedAgainAfterAPlanThatMakesNothingReady(t *testing.T) {
	p := newProject(t, "", withCheck("s1", "--risk", "high"))
	p.defineAgent("worker", finishesStep)
	p.defineAgent("planner", `[ $n -lt 4 ] && echo '{"steps":[{"title":"More '$n'","after":["s1"]}]}' || echo '{"steps":[]}'`)
	p.startRun("--executor", "worker", "--planner", "planner")(4, held)
	p.wantSteps("pending", "pending")
}

func TestAPlannersCheckThatPassesWithoutTheWorkDoesNotSpareItAnAudit(t *testing.T) {
	p := newProject(t, "")
	p.Must("requirement", "add", "Notes are kept", "--check", "test -e src/notes")
	p.Must("requirement", "add", "The second part is done", "--check", "sh check.sh s2")
	p.defineAgent("worker", finishesStep)
	p.defineAgent("planner", `echo '{"steps":[{"title":"First","check":"test -e src/notes"},{"title":"Second","check":"sh check.sh s2"}]}'`)
	r := p.startRun("--executor", "worker", "--planner", "planner")(4, held, sealed)
	p.wantIn(r.Rounds.Rounds[1].Reason, "pass without it too")
	p.wantSteps("pending", "verified")
}
