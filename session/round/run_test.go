package round

import (
	"path/filepath"
	"strings"
	"testing"

	"github.com/stepseal/stepseal/handoff/contract"
	"github.com/stepseal/stepseal/handoff/control"
	"github.com/stepseal/stepseal/handoff/promote"
	"github.com/stepseal/stepseal/handoff/route"
	"github.com/stepseal/stepseal/handoff/task"
	"github.com/stepseal/stepseal/handoff/workspace"
	"github.com/stepseal/stepseal/session/api"
	"github.com/stepseal/stepseal/session/config"
	"github.com/stepseal/stepseal/store"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// newTestRun returns a run, not yet started, with a budget of one dollar. Its task
// is in a new repository, and its only route is the scripted harness "mine".
func newTestRun(t *testing.T) *Run {
	t.Helper()
	root := t.TempDir()
	must(t, workspace.Init(t.Context(), root, "Begin"))
	worktree, err := workspace.Find(t.Context(), root)
	must(t, err)
	stateDir := filepath.Join(t.TempDir(), "state")
	db, err := store.Open(stateDir)
	must(t, err)
	t.Cleanup(func() { must(t, db.Close()) })
	ctl := control.New(db, stateDir)

	person := contract.Actor{Role: contract.Person, Name: "test"}
	call := &control.Call{Actor: person, Worktree: worktree, Env: []string{"HOME=" + t.TempDir()}}
	_, err = task.Create(t.Context(), ctl, call, contract.Plan{Title: "Test", Objective: "Test"}, "")
	must(t, err)

	cfg := config.Config{Harness: map[string]config.Harness{"mine": {Headless: []string{"/bin/sh"}}}}
	r, err := New(
		Options{Controller: ctl, Call: call, Config: cfg, Policy: route.Default(), StateDir: stateDir},
		api.RunParams{Executor: "mine", Rounds: 1, Attempts: 1, TurnTimeout: 1, BudgetUSD: 1, Sandbox: "off"},
	)
	must(t, err)
	return r
}

func TestATurnThatTheBudgetRefusesIsNotRecordedAsLaunched(t *testing.T) {
	r := newTestRun(t)
	rs, err := r.openRound(t.Context(), promote.Assignment{Role: contract.Planner, Route: "mine"}, "")
	must(t, err)
	dir, err := rs.disposableCopy(t.Context(), rs.Ticket.Round.Base)
	must(t, err)
	r.budget.spent = 1

	_, err = rs.runTurn(t.Context(), request{role: contract.Planner, route: "mine", dir: dir, prompt: fixedPrompt("")})
	if err == nil || !strings.Contains(err.Error(), "is spent") {
		t.Errorf("got %v, want an error about the budget", err)
	}
	if rs.Ticket.Status != contract.Requested {
		t.Errorf("no program started, but the ticket is %s", rs.Ticket.Status)
	}
}

func TestNoSandboxIsSetUpForATaskThatCannotBeRead(t *testing.T) {
	r := newTestRun(t)
	r.Call.Task = 99
	if _, err := r.RunNativeSession(t.Context(), "mine", ""); err == nil {
		t.Error("there is no such task, but there was no error")
	}
	if report := r.View().Sandbox; report.Mechanism != "" {
		t.Errorf("a sandbox was set up without the task's scope: %+v", report)
	}
}
