package control_test

import (
	"strings"
	"testing"

	"github.com/stepseal/stepseal/handoff/contract"
	"github.com/stepseal/stepseal/handoff/control"
)

func TestALookIsSharedOnlyUntilSomethingChanges(t *testing.T) {
	w := planned(t, "true")
	before := w.Mark()
	changed, err := w.Change(t.Context(), w.person, &contract.AddNote{NoteSpec: contract.NoteSpec{Kind: contract.Risk, Text: "slow"}})
	must(t, err)
	if state, ok := w.Seen(w.person, before); !ok || state.Task.Version != changed.Task.Version {
		t.Errorf("the writer's look is shared: %t, at version %d", ok, state.Task.Version)
	}
	if _, ok := w.Seen(w.person, w.Mark()); ok {
		t.Error("a look is shared after news of an edit")
	}
	must(t, w.Report(t.Context(), w.agent, control.Report{Command: "make"}))
	if _, ok := w.Seen(w.person, before); ok {
		t.Error("a look is shared after a write that it did not see")
	}
}

// A clean filter stands in for a slow snapshot: it notes each time that git
// reads a file, and waits to be let go if there is a gate.
func (w *world) filter() {
	w.sh(`mkdir -p .git/info; git config filter.slow.clean 'echo >>.git/reads; if mv .git/gate .git/entered 2>/dev/null; then echo >.git/begun; read go <.git/go; fi; cat'
		echo 'slow.txt filter=slow' >.git/info/attributes; echo slow >slow.txt; touch -t 200001010000 slow.txt`)
}

func TestACheckpointReadsTheTreeOnce(t *testing.T) {
	w := planned(t, "true")
	w.filter()
	cp, err := w.Checkpoint(t.Context(), w.person, "")
	must(t, err)
	if state, ok := w.Seen(w.person, 0); !ok || state.Drift.Checkpoint != cp.ID || !strings.Contains(w.sh("cat handoff.md"), "slow.txt") {
		t.Errorf("the checkpoint is shown: %t, with %+v", ok, state.Drift)
	}
	if reads := w.sh("wc -l <.git/reads"); reads != "1" {
		t.Errorf("the file was read %s times", reads)
	}
}

func TestAnEditThatIsReportedDuringACheckpointIsNotHiddenByIt(t *testing.T) {
	w := planned(t, "true")
	w.filter()
	w.sh("mkfifo .git/begun .git/go; touch .git/gate")
	done := make(chan error)
	go func() {
		_, err := w.Checkpoint(t.Context(), w.person, "")
		done <- err
	}()
	w.sh("cat .git/begun; echo >late.txt")
	edited := w.Mark()
	w.sh("echo >.git/go")
	must(t, <-done)
	if state, ok := w.Seen(w.person, edited); !ok || len(state.Drift.Files) != 1 || !strings.Contains(w.sh("cat handoff.md"), "late.txt") {
		t.Errorf("the edit is shown: %t, with %+v", ok, state.Drift)
	}
}
