package verify_test

import (
	"context"
	"errors"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stepseal/stepseal/handoff/contract"
	"github.com/stepseal/stepseal/handoff/control"
	"github.com/stepseal/stepseal/handoff/control/controltest"
	"github.com/stepseal/stepseal/handoff/fault"
	"github.com/stepseal/stepseal/handoff/verify"
	"github.com/stepseal/stepseal/handoff/view"
)

func TestMain(m *testing.M) { controltest.Main(m) }

var must = controltest.Must

// slowCheck says when it has begun, and then waits to be given its exit status.
const slowCheck = "echo >>.git/runs; echo >.git/begun; read status <.git/go; exit $status"

// fixture is a repository with a verifier.
type fixture struct {
	*controltest.Repo
	*verify.Verifier
	t *testing.T
}

func newFixture(t *testing.T, r *controltest.Repo) *fixture {
	f := &fixture{Repo: r, Verifier: verify.New(r.Controller), t: t}
	t.Cleanup(f.Close)
	r.Sh("mkfifo .git/begun .git/go")
	return f
}

func (f *fixture) want(outcome view.Outcome, call *control.Call, req verify.Request) view.Verdict {
	f.t.Helper()
	verdict, err := f.Verify(f.t.Context(), call, req)
	if err != nil || verdict.Outcome != outcome {
		f.t.Fatalf("the verdict is %q (%s; %v), want %q", verdict.Outcome, verdict.Summary, err, outcome)
	}
	return verdict
}

func (f *fixture) claim(step contract.StepID, outcome view.Outcome) view.Verdict {
	f.t.Helper()
	return f.want(outcome, f.Agent, verify.Request{Step: step, Claim: true})
}

// startSlowCheck claims the first step, and returns while its check is running.
func (f *fixture) startSlowCheck() {
	f.want(view.Running, f.Agent, verify.Request{Step: 1, Claim: true, MaxWait: time.Nanosecond})
	f.Sh("cat .git/begun")
}

func (f *fixture) awaitIdle() {
	ended := make(chan struct{}, 1)
	cancel := f.Events.Subscribe(func(control.Event) {
		select {
		case ended <- struct{}{}:
		default:
		}
	})
	defer cancel()
	for f.Busy() {
		<-ended
	}
}

func TestASealIsAnnouncedOnce(t *testing.T) {
	t.Parallel()
	f := newFixture(t, controltest.WithSteps(t, "sh check.sh a"))
	f.Sh("mkdir src; touch src/a")
	f.claim(1, view.Sealed)
	f.claim(1, view.Sealed)
	seals := slices.DeleteFunc(f.TakeEvents(), func(event control.Event) bool {
		_, isSeal := event.(control.StepSealed)
		return !isSeal
	})
	want := control.StepSealed{Source: control.Source{Task: 1, Worktree: f.Worktree.ID}, Step: 1, By: f.Agent.Actor}
	if len(seals) != 1 || seals[0] != want {
		t.Errorf("got %+v", seals)
	}
}

func TestARepeatedClaimJoinsTheSlowRun(t *testing.T) {
	t.Parallel()
	f := newFixture(t, controltest.WithSteps(t, slowCheck))
	f.startSlowCheck()
	version := f.Contract().Version
	f.want(view.Running, f.Agent, verify.Request{Step: 1, Claim: true, MaxWait: time.Nanosecond})
	if run := f.Running(f.Worktree); run == nil || run.Command != slowCheck || f.Contract().Version != version {
		t.Errorf("the running check is %+v, at version %d", run, f.Contract().Version)
	}
	// The write lock is free meanwhile.
	f.Change(&contract.AddNote{NoteSpec: contract.NoteSpec{Kind: contract.Risk, Text: "slow"}})

	f.Sh("echo 1 >.git/go")
	f.claim(1, view.Failed)
	if runs := f.Sh("wc -l <.git/runs"); runs != "1" {
		t.Errorf("the check ran %s times", runs)
	}
}

func TestAClaimThatJoinsARunKeepsItsWords(t *testing.T) {
	t.Parallel()
	f := newFixture(t, controltest.WithSteps(t, slowCheck))
	f.startSlowCheck()
	f.want(view.Running, f.Agent, verify.Request{Step: 1, Claim: true, Text: "and the docs", MaxWait: time.Nanosecond})
	if claim := f.Contract().Steps[0].Claim; claim != "and the docs" {
		t.Errorf("the claim is %q", claim)
	}
}

func TestAConfirmationDuringARerunSealsTheStep(t *testing.T) {
	t.Parallel()
	f := newFixture(t, controltest.WithPlan(t, contract.Plan{Checks: []string{slowCheck}, Steps: []contract.StepSpec{{Title: "unchecked"}}}))
	f.want(view.Running, f.Person, verify.Request{Step: 1, Rerun: true, MaxWait: time.Nanosecond})
	f.Sh("cat .git/begun")
	f.want(view.Running, f.Person, verify.Request{Step: 1, Confirm: true, MaxWait: time.Nanosecond})
	if !f.Contract().Steps[0].Confirmed {
		t.Fatal("the confirmation was not recorded")
	}

	f.Sh("echo 0 >.git/go")
	f.awaitIdle()
	if c := f.Contract(); c.Steps[0].Status != contract.Verified || len(c.Inbox) > 0 {
		t.Errorf("s1 is %s, and the inbox holds %+v", c.Steps[0].Status, c.Inbox)
	}
}

func TestWithNoStepNamedTheStartedStepIsVerified(t *testing.T) {
	t.Parallel()
	f := newFixture(t, controltest.WithSteps(t, "false", "sh check.sh a"))
	f.Sh("mkdir src; touch src/a")
	f.claim(1, view.Failed)
	f.Change(&contract.Start{Step: 2})
	f.Sh("grep 'Finish s2.*s1 (step) is still to be fixed' handoff.md")
	if verdict := f.claim(0, view.Sealed); verdict.Step.ID != 2 {
		t.Errorf("%s was sealed", verdict.Step.ID)
	}
}

func TestAPassIsNoSealIfThingsChangedMeanwhile(t *testing.T) {
	t.Parallel()
	change := func(op contract.Op) func(*fixture) {
		return func(f *fixture) { f.Change(op) }
	}
	for name, meanwhile := range map[string]func(*fixture){
		"the source":     func(f *fixture) { f.Sh("echo >>check.sh") },
		"the check":      change(&contract.EditStep{Step: 1, Checks: &[]string{"false"}}),
		"the scope":      change(&contract.Edit{Add: contract.Plan{Scope: contract.Scope{Files: contract.Globs{"src"}}}}),
		"a task's check": change(&contract.Edit{Add: contract.Plan{Checks: []string{"false"}}}),
		"the task":       change(&contract.Close{}),
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			f := newFixture(t, controltest.WithSteps(t, slowCheck))
			f.startSlowCheck()
			meanwhile(f)
			f.Sh("echo 0 >.git/go")
			f.awaitIdle()
			refs := f.Sh("git for-each-ref 'refs/stepseal/*/c*' | wc -l")
			if c := f.Contract(); c.Steps[0].Status == contract.Verified || c.Accepted != 1 || refs != "1" {
				t.Errorf("s1 is %s, the accepted checkpoint %s, and there are %s refs", c.Steps[0].Status, c.Accepted, refs)
			}
		})
	}
}

func TestACallerWhoLeavesEndsItsCheck(t *testing.T) {
	t.Parallel()
	f := newFixture(t, controltest.WithSteps(t, slowCheck))
	ctx, leave := context.WithCancel(t.Context())
	left := make(chan error)
	go func() {
		_, err := f.Verify(ctx, f.Person, verify.Request{Step: 1})
		left <- err
	}()
	f.Sh("cat .git/begun")
	leave()
	if err := <-left; !errors.Is(err, context.Canceled) {
		t.Errorf("got %v, want a cancellation", err)
	}
	f.awaitIdle()
	if step := f.Contract().Steps[0]; step.Status != contract.Claimed || step.Attempts != 0 {
		t.Errorf("s1 is %s after %d attempts", step.Status, step.Attempts)
	}
}

func TestASealThatBreaksOffCanBeRepeated(t *testing.T) {
	t.Parallel()
	for want, fail := range map[string]func() error{
		"a bug in stepseal": func() error { panic("oops") },
		"the disk is full":  func() error { return errors.New("the disk is full") },
	} {
		t.Run(want, func(t *testing.T) {
			f := newFixture(t, controltest.WithSteps(t, "sh check.sh a"))
			f.Sh("mkdir src; touch src/a")
			f.Store.BeforeCommit = func(w control.Write) error {
				if w.Checkpoint == nil {
					return nil
				}
				return fail()
			}
			_, err := f.Verify(t.Context(), f.Person, verify.Request{Step: 1})
			status := f.Contract().Steps[0].Status
			if !fault.Is(err, fault.Failed) || !strings.Contains(err.Error(), want) || status != contract.Claimed {
				t.Errorf("got %v, and s1 is %s", err, status)
			}
			f.Store.BeforeCommit = nil
			f.claim(1, view.Sealed)
		})
	}
}

func TestAnEditedGateNeverSealsWhenGitFails(t *testing.T) {
	for _, broken := range []string{"cat-file blob", "ls-tree", "diff-tree"} {
		t.Run(broken, func(t *testing.T) {
			f := newFixture(t, controltest.WithSteps(t, "sh check.sh a"))
			f.Sh("echo 'exit 0' >check.sh")
			controltest.BreakGit(t, broken)
			verdict, err := f.Verify(t.Context(), f.Person, verify.Request{Step: 1})
			if err == nil || !strings.Contains(err.Error(), "broken for a test") || f.Contract().Steps[0].Status == contract.Verified {
				t.Errorf("the verdict is %q, with the error %v", verdict.Outcome, err)
			}
		})
	}
}

func TestEachSealAgesFromItsOwnTree(t *testing.T) {
	t.Parallel()
	var plan contract.Plan
	for _, name := range []string{"a", "b", "c"} {
		plan.Steps = append(plan.Steps, contract.StepSpec{Title: name, Checks: []string{"test -f " + name}, Watch: contract.Globs{name}})
	}
	f := newFixture(t, controltest.WithPlan(t, plan))
	for i, step := range plan.Steps {
		f.Sh("echo first >" + step.Title)
		f.claim(contract.StepID(i+1), view.Sealed)
	}
	f.Sh("mv b renamed")
	state, err := f.ReadState(t.Context(), f.Person)
	must(t, err)
	if !slices.Equal(state.Drift.Stale, []contract.StepID{2}) {
		t.Errorf("the stale steps are %v, want only s2", state.Drift.Stale)
	}
}
