package control_test

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/stepseal/stepseal/handoff/contract"
	"github.com/stepseal/stepseal/handoff/control"
	"github.com/stepseal/stepseal/handoff/fault"
	"github.com/stepseal/stepseal/handoff/view"
)

// gated is a check that says when it has begun, and then waits to be let go.
const gated = "echo >>.git/runs; echo >.git/begun; read status <.git/go; exit $status"

// begin claims the gated first step, and returns while its check is running.
func (w *world) begin() {
	w.sh("mkfifo .git/begun .git/go")
	w.claim(control.Verification{Step: 1, Patience: time.Nanosecond}, view.Running)
	w.sh("cat .git/begun")
}

func TestARepeatedClaimJoinsTheSlowRun(t *testing.T) {
	w := planned(t, gated)
	w.begin()
	w.claim(control.Verification{Step: 1, Patience: time.Nanosecond}, view.Running)
	if run := w.Running(w.person.Worktree); run == nil || run.Command != gated {
		t.Errorf("the running check is %+v", run)
	}
	// No lock is held meanwhile.
	_, err := w.Change(t.Context(), w.agent, &contract.AddNote{NoteSpec: contract.NoteSpec{Kind: contract.Risk, Text: "slow"}})
	must(t, err)

	w.sh("echo 1 >.git/go")
	w.claim(control.Verification{Step: 1}, view.Red)
	if runs := w.sh("wc -l <.git/runs"); runs != "1" {
		t.Errorf("the check ran %s times", runs)
	}
}

func TestAPassIsNoSealIfThingsChangedMeanwhile(t *testing.T) {
	edit := func(op contract.Request) func(*world) {
		return func(w *world) {
			_, err := w.Change(w.t.Context(), w.person, op)
			must(w.t, err)
		}
	}
	for name, meanwhile := range map[string]func(*world){
		"the source":     func(w *world) { w.sh("echo >>check.sh") },
		"the check":      edit(&contract.EditStep{Step: 1, Checks: &[]string{"false"}}),
		"the scope":      edit(&contract.Edit{Add: contract.Plan{Scope: contract.Scope{Files: contract.Globs{"src"}}}}),
		"a task's check": edit(&contract.Edit{Add: contract.Plan{Checks: []string{"false"}}}),
		"the task":       edit(&contract.Close{}),
	} {
		t.Run(name, func(t *testing.T) {
			w := planned(t, gated)
			w.begin()
			meanwhile(w)
			w.sh("echo 0 >.git/go")
			w.settle()
			refs := w.sh("git for-each-ref 'refs/stepseal/*/c*' | wc -l")
			if c := w.contract(); c.Steps[0].Status == contract.Verified || c.Accepted != 1 || refs != "1" {
				t.Errorf("s1 is %s, the accepted checkpoint %s, and there are %s refs", c.Steps[0].Status, c.Accepted, refs)
			}
		})
	}
}

// settle waits until no verification is under way.
func (w *world) settle() {
	for w.Busy() {
		time.Sleep(time.Millisecond)
	}
}

func TestACallerWhoLeavesEndsItsCheck(t *testing.T) {
	w := planned(t, gated)
	w.sh("mkfifo .git/begun .git/go")
	ctx, leave := context.WithCancel(t.Context())
	left := make(chan error)
	go func() {
		_, err := w.Verify(ctx, w.person, control.Verification{Step: 1})
		left <- err
	}()
	w.sh("cat .git/begun")
	leave()
	if err := <-left; !errors.Is(err, context.Canceled) {
		t.Errorf("got %v, want a cancellation", err)
	}
	// A restore waits its turn, so it returns only once the check has ended.
	_, err := w.Restore(t.Context(), w.person, 1)
	must(t, err)
	if s := w.contract().Steps[0]; s.Status != contract.Claimed || s.Attempts != 0 {
		t.Errorf("s1 is %s after %d attempts", s.Status, s.Attempts)
	}
}

// faulty is a store with a bug, or a full disk.
type faulty struct {
	control.Store
	onSeal func() error
}

func (s *faulty) Commit(w control.Write) error {
	if w.Checkpoint != nil && s.onSeal != nil {
		return s.onSeal()
	}
	return s.Store.Commit(w)
}

func TestASealThatBreaksOffSparesTheController(t *testing.T) {
	for want, onSeal := range map[string]func() error{
		"a bug in stepseal": func() error { panic("oops") },
		"the disk is full":  func() error { return errors.New("the disk is full") },
	} {
		t.Run(want, func(t *testing.T) {
			w := planned(t, "true")
			s := &faulty{w.store, onSeal}
			w.Controller = control.New(s, w.state, func(control.Signal) {})
			_, err := w.Verify(t.Context(), w.person, control.Verification{Step: 1})
			if !fault.Is(err, fault.Failed) || !strings.Contains(err.Error(), want) || w.contract().Steps[0].Status != contract.Claimed {
				t.Errorf("got %v, and s1 is %s", err, w.contract().Steps[0].Status)
			}
			s.onSeal = nil
			w.claim(control.Verification{Step: 1}, view.Sealed)
		})
	}
}

func TestRecoverFinishesWhatACrashLeft(t *testing.T) {
	w := planned(t, "true")
	w.claim(control.Verification{Step: 1}, view.Sealed)
	w.person.Harness = "codex"
	_, err := w.Handoff(t.Context(), w.person, "codex", "")
	must(t, errors.Join(err, w.Climb(t.Context(), w.person, contract.Launched, "")))
	const state = "git for-each-ref; cat handoff.md"
	whole := w.sh(state)

	w.sh(fmt.Sprintf("git update-ref -d %sc2; git update-ref %[1]sc4 HEAD; rm handoff.md", "refs/stepseal/"+w.contract().UID+"/"))
	must(t, w.Recover(t.Context(), w.person))
	if got := w.sh(state); got != whole {
		t.Errorf("got\n%s\nwant\n%s", got, whole)
	}
	if tickets, err := w.Tickets(w.person); err != nil || tickets[0].Status != contract.TicketFailed {
		t.Errorf("the handoff to a dead session is %+v (%v)", tickets, err)
	}
}

func TestPruningMoreThanOneTransactionHolds(t *testing.T) {
	const last = 7000
	w := planned(t)
	for id := contract.CheckpointID(2); id <= last; id++ {
		must(t, w.store.Commit(control.Write{Task: 1, Checkpoint: &contract.Checkpoint{ID: id, Ref: "refs/stepseal/old/" + id.String()}}))
	}
	pruned, err := w.Prune(t.Context(), w.person, 1)
	must(t, err)
	if left, err := w.Checkpoints(w.person); err != nil || len(left) != 2 || len(pruned) != last-2 {
		t.Errorf("%d went and %d are left (%v)", len(pruned), len(left), err)
	}
}

func TestParkedWorkLeavesTheTreeAndComesBack(t *testing.T) {
	w := planned(t)
	w.sh("echo draft >draft")
	parked, err := w.Park(t.Context(), w.person)
	must(t, err)
	w.sh("test ! -e draft; grep 'parked in c2' handoff.md")
	_, err = w.Restore(t.Context(), w.person, parked)
	must(t, err)
	w.sh("grep draft draft; test -z \"$(grep parked handoff.md)\"")
}

func TestHandoffGivesWayToTheUsersFile(t *testing.T) {
	w := planned(t)
	w.sh("echo mine >handoff.md")
	_, err := w.Look(t.Context(), w.person)
	must(t, err)
	if got := w.sh("cat handoff.md; git status --porcelain; grep -c 'Say hello' .stepseal/handoff.md"); got != "mine\n?? handoff.md\n1" {
		t.Errorf("got %q", got)
	}
}
