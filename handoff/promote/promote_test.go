package promote_test

import (
	"context"
	"errors"
	"strings"
	"testing"

	"github.com/stepseal/stepseal/handoff/check"
	"github.com/stepseal/stepseal/handoff/contract"
	"github.com/stepseal/stepseal/handoff/control"
	"github.com/stepseal/stepseal/handoff/control/controltest"
	"github.com/stepseal/stepseal/handoff/copies"
	"github.com/stepseal/stepseal/handoff/promote"
	"github.com/stepseal/stepseal/handoff/tree"
	"github.com/stepseal/stepseal/handoff/verify"
	"github.com/stepseal/stepseal/handoff/view"
)

func TestMain(m *testing.M) { controltest.Main(m) }

var must = controltest.Must

// runCall is the call of an unattended run.
func runCall(r *controltest.Repo) *control.Call {
	call := *r.Person
	call.Actor = contract.Actor{Role: contract.Controller, Name: "stepseal"}
	return &call
}

func openRound(t *testing.T, r *controltest.Repo, step contract.StepID) *promote.Round {
	t.Helper()
	round, err := promote.OpenRound(t.Context(), r.Controller, runCall(r), promote.Assignment{Step: step, Role: contract.Executor, Route: "worker"})
	must(t, err)
	return round
}

// submit opens a round whose work is what a script does, and leaves the worktree as it was.
func submit(t *testing.T, r *controltest.Repo, script string) *promote.Round {
	t.Helper()
	round := openRound(t, r, 1)
	r.Sh(script)
	work, err := tree.Snapshot(t.Context(), r.Worktree)
	must(t, err)
	r.Sh("git checkout --quiet .; git clean --quiet -fd")
	must(t, round.Submit(t.Context(), promote.Work{Tree: work.Tree, Executor: "worker"}))
	return round
}

// inCopies returns verifiers that run each check in a fresh copy.
func inCopies(t *testing.T, r *controltest.Repo) promote.Verifiers {
	runCheck := func(ctx context.Context, treeID string, spec check.Spec) (copies.Result, error) {
		spec.Env = r.Person.Env
		return copies.RunOnce(ctx, copies.Options{Worktree: r.Worktree, Home: t.TempDir()}, treeID, spec, strings.Clone)
	}
	return promote.Verifiers{Check: runCheck, Promoting: make(chan struct{}, 1)}
}

func TestOnlyWorkThatPassesReachesTheUsersTree(t *testing.T) {
	t.Parallel()
	for script, want := range map[string]contract.RoundOutcome{
		"mkdir src; echo >src/a":  contract.RoundSealed,
		"mkdir src; echo >src/b":  contract.RoundRejected,
		"echo 'exit 0' >check.sh": contract.RoundHeld,
		"echo 'exit 1' >check.sh": contract.RoundRejected,
	} {
		r := controltest.WithSteps(t, "sh check.sh a")
		round := submit(t, r, script)
		must(t, round.Judge(t.Context(), inCopies(t, r)))
		hasChanges := r.Sh("git status --porcelain") != ""
		if got := round.Ticket.Round.Outcome; got != want || hasChanges != (want == contract.RoundSealed) {
			t.Errorf("%s: the round is %s (%s), and the tree changed: %t", script, got, round.Ticket.Reason, hasChanges)
		}
	}
}

func TestTheProgramUnderTestIsNotTheGateIfAPersonPutItInTheStepsScope(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct {
		file, check, scope string
		protect            contract.Globs
		want               contract.RoundOutcome
	}{
		"named":            {"cli.sh", "sh cli.sh | grep -q new", "cli.sh", nil, contract.RoundSealed},
		"in a folder":      {"bin/tool", "sh bin/tool | grep -q new", "bin/**", nil, contract.RoundSealed},
		"with all else":    {"cli.sh", "sh cli.sh | grep -q new", "**", nil, contract.RoundHeld},
		"protected":        {"cli.sh", "sh cli.sh | grep -q new", "cli.sh", contract.Globs{"cli.sh"}, contract.RoundHeld},
		"a test by name":   {"bin/run_tests.sh", "sh bin/run_tests.sh", "bin/**", nil, contract.RoundHeld},
		"the task's judge": {"judge.sh", "grep -q new judge.sh", "*.sh", nil, contract.RoundHeld},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			r := controltest.New(t)
			r.Sh("mkdir bin; touch judge.sh; echo 'exit 1' >" + c.file + "; git add .; git -c user.name=u -c user.email=u@example.com commit -qm Add")
			r.CreateTask(r.Person, contract.Plan{
				Checks: []string{"sh judge.sh"},
				Scope:  contract.Scope{Protect: c.protect},
				Steps:  []contract.StepSpec{{Title: "step", Checks: []string{c.check}, Scope: contract.Globs{c.scope}}},
			})
			round := submit(t, r, "echo 'echo new' >"+c.file)
			must(t, round.Judge(t.Context(), inCopies(t, r)))
			if got := round.Ticket.Round.Outcome; got != c.want {
				t.Errorf("the round is %s: %s", got, round.Ticket.Reason)
			}
		})
	}
}

func TestSubscribersSeeASealTogetherWithItsFiles(t *testing.T) {
	t.Parallel()
	r := controltest.WithSteps(t, "sh check.sh a")
	round := submit(t, r, "mkdir src; echo >src/a")
	var filesAtSeal string
	r.Events.Subscribe(func(event control.Event) {
		if _, isSeal := event.(control.StepSealed); isSeal {
			filesAtSeal = r.Sh("git status --porcelain -uall")
		}
	})
	must(t, round.Judge(t.Context(), inCopies(t, r)))
	if filesAtSeal != "?? src/a" {
		t.Errorf("at the seal the tree held %q", filesAtSeal)
	}
}

func TestAChangeOfContractMakesARoundStale(t *testing.T) {
	t.Parallel()
	r := controltest.WithSteps(t, "sh check.sh a")
	round := submit(t, r, "mkdir src; echo >src/a")
	r.Change(&contract.Edit{Add: contract.Plan{Constraints: []string{"Be brief"}}})
	must(t, round.Judge(t.Context(), inCopies(t, r)))
	if ending := round.Ticket.Round.Outcome; ending != contract.RoundStale {
		t.Errorf("the round is %s", ending)
	}
}

func TestAPlannersCheckThatCannotRunWithoutTheWorkProvesNothing(t *testing.T) {
	t.Parallel()
	r := controltest.WithPlan(t, contract.Plan{Checks: []string{"./judge"}})
	planning, err := promote.OpenRound(t.Context(), r.Controller, runCall(r), promote.Assignment{Role: contract.Planner})
	must(t, err)
	_, err = planning.AddPlan(t.Context(), []contract.StepSpec{{Title: "planned", Checks: []string{"./judge"}}})
	must(t, err)

	round := submit(t, r, "echo 'exit 0' >judge; chmod +x judge")
	must(t, round.Judge(t.Context(), inCopies(t, r)))
	if ending := round.Ticket.Round.Outcome; ending != contract.RoundHeld {
		t.Errorf("the round is %s: %s", ending, round.Ticket.Reason)
	}
}

func TestUnreadableTicketsDoNotOverwriteTheFirstPacket(t *testing.T) {
	t.Parallel()
	r := controltest.WithSteps(t, "true", "false")
	packet := "cat " + r.Path(openRound(t, r, 1).Ticket.Packet)
	before := r.Sh(packet)

	r.Store.TicketsErr = errors.New("unreadable")
	_, err := promote.OpenRound(t.Context(), r.Controller, runCall(r), promote.Assignment{Step: 2, Role: contract.Executor})
	if after := r.Sh(packet); err == nil || after != before {
		t.Errorf("the error is %v, and the first packet is\n%s", err, after)
	}
}

func TestATurnDoesNotPointAtALogThatWasNotWritten(t *testing.T) {
	t.Parallel()
	r := controltest.WithSteps(t, "true")
	round := openRound(t, r, 1)
	r.Sh("touch " + r.Path("rounds"))
	if err := round.RecordTurn(t.Context(), contract.Turn{Role: contract.Executor, Dollars: new(0.5)}, "output"); err == nil {
		t.Error("there was no error")
	}
	tickets, err := r.Records.Tickets(1)
	must(t, err)
	if turns := tickets[0].Round.Turns; len(turns) != 1 || turns[0].Log != "" || *turns[0].Dollars != 0.5 {
		t.Errorf("the turns are %+v", turns)
	}
}

func TestAnAuditCountsAsWorkAndItsVerdictDecides(t *testing.T) {
	t.Parallel()
	for passes, want := range map[bool]view.Outcome{true: view.Sealed, false: view.Failed} {
		r := controltest.WithPlan(t, contract.Plan{Steps: []contract.StepSpec{{Title: "unchecked"}}})
		verifier := verify.New(r.Controller)
		t.Cleanup(verifier.Close)
		auditor := func(context.Context, *promote.Round, promote.AuditInput) (contract.Audit, error) {
			if !verifier.Busy() {
				t.Error("the host could be stopped during the audit")
			}
			return contract.Audit{Pass: passes}, nil
		}
		verdict, err := promote.VerifyAudited(t.Context(), r.Controller, verifier, r.Person, promote.AuditRequest{Auditor: auditor})
		if err != nil || verdict.Outcome != want || verifier.Busy() {
			t.Errorf("the verdict is %q (%v), want %q", verdict.Outcome, err, want)
		}
	}
}
