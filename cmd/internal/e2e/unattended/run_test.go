package unattended

import (
	"fmt"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stepseal/stepseal/cmd/internal/rig"
	"github.com/stepseal/stepseal/handoff/contract"
	"github.com/stepseal/stepseal/handoff/view"
)

func TestAPlannedTaskIsExecutedAuditedAndSealed(t *testing.T) {
	p := newProject(t, "")
	p.Must("task", "edit", "--check", "test -e src/notes")
	p.defineAgent("planner", `case $n in
		1) echo '{"steps":[{"title":"Everything","scope":["**"]}]}';;
		2) echo '{"steps":[{"title":"First","check":"test -e src/notes","scope":"src/s1"}]}';;
		3) echo '{"steps":[{"title":"Second","check":"echo ran >>'$shared'/ran; sh check.sh s2","scope":["src/**"]}]}';;
		*) echo '{"steps":[]}';; esac`)
	p.defineAgent("worker", `pwd >>"$shared/paths"; `+finishesStep)
	p.defineAgent("judge", `pwd >>"$shared/paths"; `+passesAudit)
	index := p.Read(".git/index")
	head := p.Git("rev-parse", "HEAD")
	r := p.startRun("--planner", "planner", "--executor", "worker", "--auditor", "judge")(0, sealed, sealed)

	p.wantIn(p.readShared("planner.2"), "Why your last plan was refused", "outside the task's")
	p.wantSteps("verified, audited", "audited")
	p.wantIn(p.Read("src/s1")+p.Read("src/s2"), "done\ndone\n")
	p.wantIn(p.readShared("auditor.2"), "Finish every part", "s2 Second", "`test -e src/notes` passed", "> +++ b/src/s2")
	p.wantNotIn(p.readShared("auditor.2"), "my own story", "b/src/s1")
	if paths := strings.Fields(p.readShared("paths")); paths[0] != paths[2] || paths[0] == paths[1] || paths[0] == p.Dir {
		t.Errorf("the executor keeps one folder of its own, but they were %q", paths)
	}
	if p.Read(".git/index") != index || p.Git("rev-parse", "HEAD") != head {
		t.Error("the user's index or HEAD has changed")
	}

	// The planner's new command is run only once a person has accepted it.
	p.wantNotIn(p.readShared("ran"), "ran")
	p.wantIn(r.progress, "i1 waits in the inbox")
	p.wantIn(p.Must("inbox"), "stepseal would run", "sh check.sh s2")
	p.Must("approve", "--all")
	p.wantIn(p.readShared("ran"), "ran")
	p.wantSteps("verified, audited", "verified")
	p.Must("task", "done")
}

func TestATicketIsWrittenBeforeAnAgentStartsAndAClosedTerminalStopsNothing(t *testing.T) {
	p := newProject(t, "", withCheck("s1"))
	p.defineAgent("worker", "await go; "+finishesStep)
	term := p.Open("run", "--executor", "worker")
	term.WaitFor("executor worker")
	p.awaitShared("executor.1")
	if ticket := p.tickets()[0]; ticket.Kind != "round" || ticket.Status != contract.Launched || ticket.Target != "worker" {
		t.Errorf("the ticket is %+v", ticket)
	}
	term.Hangup()
	p.wantIn(p.Must("status")+p.Must("ticket", "list"), "a run is working", "s1 under way by worker")
	p.wantRefusal(3, "already under way", "run", "--executor", "worker")
	p.wantRefusal(3, "would end a run", "host", "stop")
	p.createShared("go")
	p.wantIn(p.Must("run", "watch"), "done: every step is sealed")
	p.wantSteps("verified")
}

func TestCtrlCLeavesNoProcessOrCopy(t *testing.T) {
	p := newProject(t, "", withCheck("s1"))
	p.defineAgent("worker", hangs)
	term := p.Open("run", "--executor", "worker")
	p.awaitShared("child")
	term.Type("\x03")
	term.WaitFor("the run was stopped")
	if exit := term.Wait(); exit != 1 {
		t.Errorf("exit %d", exit)
	}
	p.awaitChildGone()
	p.wantNoCopies()
	p.wantIntact()
	p.wantIn(p.Git("show", p.tickets()[0].Round.Ref), "+half")
	p.wantSteps("pending")
}

func TestUnsealedWorkIsAskedAboutAndStaysUnsealed(t *testing.T) {
	p := newProject(t, "", withCheck("s1"))
	p.defineAgent("worker", `cp README "$shared/seen"; `+finishesStep)
	p.Write("README", "Mine.\n")
	p.wantRefusal(4, "unsealed work (README)", "run", "--executor", "worker")

	term := p.Open("run", "--executor", "worker")
	term.WaitFor("[y/N]")
	term.Type("y\r")
	term.WaitFor("every step is sealed")
	p.wantIn(p.readShared("seen"), "Read me.")
	p.wantIn(p.Read("README"), "Mine.")
	if left := rig.JSON[view.Drift](p.World, "drift").Unverified; len(left) != 1 || left[0].Path != "README" {
		t.Errorf("the unverified work is %+v", left)
	}
}

func TestEditsMadeMeanwhile(t *testing.T) {
	meanwhile := func(t *testing.T, file, content string, exit int, ending contract.RoundOutcome) (*project, string) {
		p := newProject(t, "", []string{"--check", "sh check.sh s1 && ! grep -q broken src/notes"})
		p.defineAgent("worker", `await go; sed s/one/ONE/ src/notes >"$TMPDIR/n"; mv "$TMPDIR/n" src/notes; `+finishesStep)
		wait := p.startRun("--executor", "worker")
		p.awaitShared("executor.1")
		p.Write(file, content)
		p.createShared("go")
		return p, wait(exit, ending).Rounds.Rounds[0].Reason
	}
	t.Run("are merged", func(t *testing.T) {
		p, _ := meanwhile(t, "src/notes", "one\ntwo\nthree\nfour\nFIVE\n", 0, sealed)
		p.wantIn(p.Read("src/notes"), "ONE\ntwo\nthree\nfour\nFIVE\n")
		p.wantSteps("verified")
	})
	t.Run("are checked with the work", func(t *testing.T) {
		p, reason := meanwhile(t, "src/notes", "one\ntwo\nthree\nfour\nbroken\n", 4, held)
		p.wantIn(reason, "together with your edits")
		p.wantIn(p.Read("src/notes"), "one\ntwo\nthree\nfour\nbroken\n")
		p.wantSteps("pending")
	})
	t.Run("win a conflict, and the work waits", func(t *testing.T) {
		p, reason := meanwhile(t, "src/notes", "uno\ntwo\nthree\nfour\nfive\n", 4, held)
		p.wantIn(reason, "conflicts with your edits to src/notes")
		p.wantIn(p.Read("src/notes"), "uno\n")
		if p.Exists("src/s1") {
			t.Error("part of the work was promoted")
		}
		p.Git("checkout", "src/notes")
		p.Must("approve", "--all")
		p.startRun("--executor", "worker")(0, sealed)
		p.wantIn(p.Read("src/notes"), "ONE\n")
		p.wantNotIn(p.readShared("executor.2"), "stepseal")
	})
}

func TestASealNamesTheTestsThatWereDeletedEvenBesideTheUsersEdits(t *testing.T) {
	p := newProject(t, "", withCheck("s1"), withCheck("s2"))
	p.defineAgent("worker", `[ $n = 1 ] && echo strict >src/a_test.go || rm src/a_test.go; `+finishesStep)
	p.Write("README", "Mine.\n")
	const caveat = "existing tests were deleted or moved: src/a_test.go"
	p.wantIn(p.startRun("--executor", "worker", "--yes")(0, sealed, sealed).progress, caveat)
	p.wantIn(p.Must("task", "show"), caveat)
}

func TestWorkThatNeedsAPersonIsHeldWhileOtherStepsGoOn(t *testing.T) {
	p := newProject(t, "", withCheck("s1", "--risk", "high"), withCheck("s2", "--after", "s1"), nil, withCheck("s4"))
	p.defineAgent("worker", finishesStep)
	r := p.startRun("--executor", "worker")(4, held, held, sealed)
	p.wantIn(r.progress, "s1 needs an audit or a person")
	p.wantSteps("pending", "pending", "pending", "verified")
	if p.Exists("src/s1") || p.Exists("src/s3") {
		t.Error("held work is in the tree")
	}
	p.wantIn(p.Must("task", "resume"), "\nStep s1 (", "waits for a person to decide i1")
	p.Must("approve", "--all")
	p.wantIn(p.Must("task", "resume"), "is approved (i1). The user puts it in the tree with `stepseal run`")
	p.startRun("--executor", "worker")(0, sealed, sealed, sealed)
	p.wantSteps("verified", "verified", "confirmed", "verified")
}

func TestParallelSteps(t *testing.T) {
	// Both executors start before either ends, and the second waits for the first's audit.
	const together = `echo "$PWD $TMPDIR $PORT" >>"$shared/places"; await executor.2; [ $STEPSEAL_STEP = s1 ] || await auditor.1; `
	t.Run("are merged, checked and audited again", func(t *testing.T) {
		p := newProject(t, "", withCheck("s1"), withCheck("s2"))
		p.defineAgent("worker", together+finishesStep)
		p.defineAgent("judge", `await auditor.2; [ $n != 2 ] || await sealed; echo $STEPSEAL_STEP $(ls src) >>"$shared/audits"; `+passesAudit)
		wait := p.startRun("--executor", "worker", "--auditor", "judge", "--parallel", "2")
		rig.Eventually(t, "the first seal", func() bool { return p.Exists("src/s1") })
		p.createShared("sealed")
		wait(0, sealed, sealed)
		p.wantIn(p.readShared("audits"), "s1 notes s1\ns2 notes s2\ns2 notes s1 s2\n")
		p.wantSteps("verified, audited", "verified, audited")
		places := strings.Fields(p.readShared("places"))
		for i := range 3 {
			if places[i] == places[i+3] {
				t.Errorf("both had %s", places[i])
			}
		}
	})
	t.Run("that conflict go back as a retry", func(t *testing.T) {
		p := newProject(t, "", withCheck("s1"), withCheck("s2"))
		p.defineAgent("worker", `await executor.2; [ $STEPSEAL_STEP = s1 ] || await sealed; echo $STEPSEAL_STEP >>src/notes; `+finishesStep)
		wait := p.startRun("--executor", "worker", "--parallel", "2", "--attempts", "1")
		rig.Eventually(t, "the first seal", func() bool { return p.Exists("src/s1") })
		p.createShared("sealed")
		wait(0, sealed, contract.RoundConflict, sealed)
		p.wantIn(p.Read("src/notes"), "five\ns1\ns2\n")
		p.wantIn(p.readShared("executor.3"), "conflicts with work accepted meanwhile, in src/notes")
	})
}

func TestAUsageLimitIsNeverAnAttempt(t *testing.T) {
	const limitedOnce = `[ $n = 1 ] && { echo '{"limit":true,"reset":"2020-01-01T00:00:00Z"}'; exit 1; }; ` + finishesStep
	t.Run("stop", func(t *testing.T) {
		p := newProject(t, "", withCheck("s1"))
		p.defineAgent("worker", `echo 'Error: 429 Too Many Requests' >&2; exit 1`)
		p.wantIn(p.startRun("--executor", "worker")(1, stopped).Summary, "worker is at a usage limit")
		p.wantSteps("pending")
	})
	t.Run("wait", func(t *testing.T) {
		p := newProject(t, "", withCheck("s1"))
		p.defineAgent("worker", limitedOnce)
		p.startRun("--executor", "worker", "--on-limit", "wait", "--attempts", "1")(0, sealed)
	})
	t.Run("switch", func(t *testing.T) {
		p := newProject(t, "", withCheck("s1"), withCheck("s2"))
		p.defineAgent("worker", `echo '{"limit":true}'`)
		p.defineAgent("spare", finishesStep)
		p.Configure("[watchdog]\nfailover = [\"missing\", \"spare\"]")
		r := p.startRun("--executor", "worker", "--on-limit", "switch", "--attempts", "1")(0, sealed, sealed)
		if turns := p.tickets()[1].Round.Turns; r.Rounds.Rounds[0].Route != "spare" || len(turns) != 1 {
			t.Errorf("the second round had the turns %+v", turns)
		}
		if cp := rig.JSON[[]contract.Checkpoint](p.World, "checkpoint", "list")[1]; cp.Platform != "spare" {
			t.Errorf("the first seal is credited to %q", cp.Platform)
		}
	})
}

func TestDeclaredFilesAndTheSetUpReachEveryCopy(t *testing.T) {
	p := newProject(t, `bring = [".env"]`+"\n"+`link = ["deps"]`+"\n"+`setup = "cat .env deps/lib >built; echo set up >>README"`,
		[]string{"--check", "grep -q NAME built && grep -q library built && sh check.sh s1"})
	p.Write(".env", "NAME=x\n")
	p.Write("deps/lib", "library\n")
	p.defineAgent("worker", "grep -q NAME built && "+finishesStep)
	if r := p.Run("run", "--executor", "worker"); r.Exit != 0 {
		p.wantIn(r.Stderr, "where the set-up is never run") // This machine has no mounts.
		p.Must("approve", "i1")
		p.startRun("--executor", "worker")(0, sealed)
	}
	if status := p.Git("status", "--porcelain"); status != "?? src/s1" {
		t.Errorf("more than the work was promoted:\n%s", status)
	}
}

func TestAFailedSetUpIsNotARedCheck(t *testing.T) {
	p := newProject(t, `setup = "echo no such package; exit 7"`, withCheck("s1"))
	p.defineAgent("worker", finishesStep)
	p.wantRefusal(1, "exited 7: no such package; no check was run", "run", "--executor", "worker", "--detach")
	p.wantSteps("pending")
	p.wantNotIn(p.readShared("executor.1"), "stepseal")
	p.wantNoCopies()
}

func TestWhatCannotBeBroughtIsSaidBeforeTheUserWalksAway(t *testing.T) {
	t.Run("a glob that matches nothing", func(t *testing.T) {
		p := newProject(t, `bring = [".evn"]`, withCheck("s1"))
		p.defineAgent("worker", finishesStep)
		p.wantIn(p.startRun("--executor", "worker")(0, sealed).progress, "`.evn` matches nothing")
	})
	t.Run("a glob outside the repository", func(t *testing.T) {
		p := newProject(t, `link = ["../deps"]`, withCheck("s1"))
		p.defineAgent("worker", finishesStep)
		p.wantRefusal(2, "not a glob inside the repository", "run", "--executor", "worker", "--detach")
	})
}

func TestOnlyNamedSecretsAndAHarnesssOwnCredentialsArePassed(t *testing.T) {
	p := newProject(t, "")
	p.Must("step", "add", "Part 1", "--check", fmt.Sprintf("env >%q; sh check.sh s1", filepath.Join(p.shared, "check")))
	p.Must("task", "edit", "--secret", "NAMED")
	p.defineAgent("worker", `env >"$shared/agent"; echo done >src/s1; echo "I used $NAMED and $OWN"`, `env = ["OWN"]`)
	p.wantRefusal(1, "secret NAMED, which is not set", "run", "--executor", "worker")

	p.Env = append(p.Env, "NAMED=named-value-1234", "OWN=own-value-1234", "DATABASE_URL=other-value-1234")
	p.startRun("--executor", "worker")(0, sealed)
	p.wantIn(p.readShared("agent"), "named-value", "own-value")
	p.wantIn(p.readShared("check"), "named-value")
	p.wantNotIn(p.readShared("agent")+p.readShared("check"), "other-value")
	p.wantNotIn(p.readShared("check"), "own-value")
	log := p.Read(filepath.Join(p.host().StateDir, p.tickets()[0].Round.Turns[0].Log))
	p.wantIn(log, "I used")
	p.wantNotIn(log+p.Must("--json", "ticket", "list")+p.Must("--json", "task", "show"), "value-1234")
}

func TestBadRequestsStartNothing(t *testing.T) {
	p := newProject(t, "")
	p.wantRefusal(1, "no harness with a headless mode", "run")
	p.defineAgent("worker", finishesStep)
	p.wantRefusal(2, "no steps, and there is no planner", "run", "--executor", "worker")
	p.Must("step", "add", "Part 1", "--check", "true")
	p.wantRefusal(2, `no harness "nobody"`, "run", "--executor", "nobody")
	p.wantRefusal(2, "no headless mode", "run", "--executor", "shell")
	p.wantRefusal(1, "not installed", "run", "--executor", "worker", "--auditor", "codex")
	for _, flag := range []string{"--rounds=0", "--budget-usd=NaN", "--budget-usd=Inf", "--timeout=-1s", "--parallel=99", "--sandbox=maybe", "--on-limit=cry"} {
		p.wantRefusal(2, "hint:", "run", "--executor", "worker", flag)
	}
	p.Write(".stepseal/config.toml", "[run]\nsetup = \"true\"\n")
	p.wantRefusal(4, "stepseal trust", "run", "--executor", "worker")
	if tickets := p.tickets(); len(tickets) > 0 {
		t.Errorf("tickets were written: %+v", tickets)
	}
	p.Env = append(p.Env, "STEPSEAL_AGENT=someone")
	p.wantRefusal(5, "an agent may not", "run", "--executor", "worker")
}

func TestVerifyWithAnAuditorJudgesAttendedWork(t *testing.T) {
	p := newProject(t, "", withCheck("s1"), nil)
	p.defineAgent("judge", `grep -q sloppy src/s1 && echo '{"verdict":"fail","reason":"sloppy"}' || `+passesAudit)
	audit := func(step string, exit int, text string) {
		t.Helper()
		r := p.Run("step", "verify", step, "--audit", "--auditor", "judge")
		p.wantIn(r.Stdout, text)
		if r.Exit != exit {
			t.Fatalf("exit %d\n%s%s", r.Exit, r.Stdout, r.Stderr)
		}
	}
	audit("s1", 1, "exited 1")
	p.wantNotIn(p.readShared("auditor.1"), "stepseal")
	p.Write("src/s1", "done, sloppy\n")
	audit("s1", 1, "the auditor (judge) failed it: sloppy")
	p.Write("src/s1", "done\n")
	audit("s1", 0, "verified, audited")
	p.Write("src/s2", "prose\n")
	audit("s2", 0, "(audited)")
	p.wantIn(p.readShared("auditor.3"), "+prose")
	p.wantNoCopies()
}
