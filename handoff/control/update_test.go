package control_test

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/stepseal/stepseal/handoff/contract"
	"github.com/stepseal/stepseal/handoff/control"
	"github.com/stepseal/stepseal/handoff/control/controltest"
)

func TestMain(m *testing.M) { controltest.Main(m) }

var must = controltest.Must

func risk(text string) *contract.AddNote {
	return &contract.AddNote{NoteSpec: contract.NoteSpec{Kind: contract.Risk, Text: text}}
}

func wantEvents(t *testing.T, r *controltest.Repo, want ...control.Event) {
	t.Helper()
	if got := r.TakeEvents(); !slices.Equal(got, want) {
		t.Errorf("got the events %#v\nwant %#v", got, want)
	}
}

func TestAChangeReachesOnlyTheWorktreesThatWorkOnItsTask(t *testing.T) {
	t.Parallel()
	r := controltest.WithSteps(t)
	sameTask := r.AddWorktree("same")
	_, err := r.Update(t.Context(), sameTask.ForTask(1), (*control.Txn).MakeCurrent)
	must(t, err)
	otherTask := r.AddWorktree("other")
	r.CreateTask(otherTask, contract.Plan{})
	r.Sh("rm ../other/handoff.md")
	r.TakeEvents()

	r.Change(risk("it may rain"))
	r.Sh("grep 'it may rain' handoff.md; grep 'it may rain' ../same/handoff.md; test ! -e ../other/handoff.md")
	if _, isFresh := r.CachedState(otherTask.Worktree, 0); !isFresh {
		t.Error("the other task's worktree would be read again")
	}
	var told []string
	for _, event := range r.TakeEvents() {
		told = append(told, event.(control.TaskChanged).Worktree)
	}
	if len(told) != 2 || !slices.Contains(told, r.Worktree.ID) || !slices.Contains(told, sameTask.Worktree.ID) {
		t.Errorf("TaskChanged was sent for %q", told)
	}
}

func TestEachKindOfChangeHasItsEvent(t *testing.T) {
	t.Parallel()
	r := controltest.WithSteps(t)
	source := control.Source{Task: 1, Worktree: r.Worktree.ID}
	changed := control.TaskChanged{Source: source}
	wantEvents(t, r, changed, control.CheckpointTaken{Source: source, Checkpoint: 1})

	_, err := r.Apply(t.Context(), r.Agent, &contract.AddPlan{Plan: contract.Plan{Constraints: []string{"Be brief"}}})
	must(t, err)
	wantEvents(t, r, changed, control.InboxChanged{Source: source})

	_, err = r.Update(t.Context(), r.Person, func(txn *control.Txn) error {
		txn.Tickets = []contract.Ticket{{ID: 1}}
		return nil
	})
	must(t, err)
	wantEvents(t, r, control.TicketChanged{Source: source, Ticket: 1})
}

func TestEffectsRunUnlockedAndBeforeSubscribersAreTold(t *testing.T) {
	t.Parallel()
	r := controltest.WithSteps(t)
	var order []string
	cancel := r.Events.Subscribe(func(control.Event) {
		r.Sh("grep 'it may rain' handoff.md")
		order = append(order, "subscriber")
	})
	_, err := r.Update(t.Context(), r.Person, func(txn *control.Txn) error {
		txn.AfterSave = func(context.Context) {
			resume := r.PauseWrites() // This would wait for ever under the write lock.
			resume()
			order = append(order, fmt.Sprint("effect at version ", r.Contract().Version))
		}
		return txn.Apply(risk("it may rain"))
	})
	must(t, err)

	cancel()
	r.Change(risk("no one is told of this"))
	if want := []string{"effect at version 2", "subscriber"}; !slices.Equal(order, want) {
		t.Errorf("got %q, want %q", order, want)
	}
}

func TestAFailedEffectIsOnlyAWarning(t *testing.T) {
	t.Parallel()
	r := controltest.WithSteps(t)
	r.Sh("rm handoff.md; mkdir -p handoff.md .stepseal/handoff.md")
	var warnings []string
	r.Person.Progress = func(line string) { warnings = append(warnings, line) }
	r.Change(risk("it may rain"))
	if len(warnings) != 1 || !strings.Contains(warnings[0], "handoff.md is not up to date") || r.Contract().Version != 2 {
		t.Errorf("the task is at version %d, with the warnings %q", r.Contract().Version, warnings)
	}
}

func TestAFailedSaveLeavesNoRefAndTellsNoOne(t *testing.T) {
	t.Parallel()
	r := controltest.WithSteps(t)
	before := r.Sh("git for-each-ref")
	r.TakeEvents()
	errFull := errors.New("the disk is full")
	r.Store.BeforeCommit = func(control.Write) error { return errFull }

	if _, err := r.Checkpoint(t.Context(), r.Person, ""); !errors.Is(err, errFull) {
		t.Errorf("got %v", err)
	}
	if after := r.Sh("git for-each-ref"); after != before {
		t.Errorf("the refs became\n%s", after)
	}
	wantEvents(t, r)
}

func TestARepeatedKeyGetsTheFirstAnswer(t *testing.T) {
	t.Parallel()
	r := controltest.WithSteps(t)
	var group sync.WaitGroup
	for range 4 {
		group.Go(func() {
			call := *r.Person
			answer, err := r.Once(t.Context(), &call, "key", "note", func() (json.RawMessage, error) {
				txn, err := r.Apply(t.Context(), &call, risk("once"))
				return fmt.Append(nil, txn.Contract.Version), err
			})
			if err != nil || string(answer) != "2" {
				t.Errorf("got %s, %v", answer, err)
			}
		})
	}
	group.Wait()
	if version := r.Contract().Version; version != 2 {
		t.Errorf("the task is at version %d", version)
	}
}
