package control_test

import (
	"testing"

	"github.com/stepseal/stepseal/handoff/control/controltest"
)

func TestAReadIsSharedOnlyUntilSomethingChanges(t *testing.T) {
	t.Parallel()
	r := controltest.WithSteps(t, "true")
	before := r.NextGeneration(r.Worktree)
	r.Change(risk("slow"))
	if state, isFresh := r.CachedState(r.Worktree, before); !isFresh || state.Task.Version != 2 {
		t.Errorf("the writer's read is shared: %t, at version %d", isFresh, state.Task.Version)
	}

	must(t, r.ReportRecordChanged(1))
	if _, isFresh := r.CachedState(r.Worktree, before); isFresh {
		t.Error("a read is shared after a write that it did not see")
	}
}

// addSlowFile adds a file with a clean filter, which stands in for a slow snapshot. The
// filter logs each time that git reads the file. If .git/gate exists, it waits to be let go.
func addSlowFile(r *controltest.Repo) {
	const filter = `echo >>.git/reads; if mv .git/gate .git/entered 2>/dev/null; then echo >.git/begun; read go <.git/go; fi; cat`
	r.Sh("git config filter.slow.clean '" + filter + "'")
	r.Sh("mkdir -p .git/info; echo 'slow.txt filter=slow' >.git/info/attributes; echo slow >slow.txt; touch -t 200001010000 slow.txt")
}

func TestACheckpointReadsTheTreeOnce(t *testing.T) {
	t.Parallel()
	r := controltest.WithSteps(t, "true")
	addSlowFile(r)
	cp, err := r.Checkpoint(t.Context(), r.Person, "")
	must(t, err)

	r.Sh("grep slow.txt handoff.md")
	if state, isFresh := r.CachedState(r.Worktree, 0); !isFresh || state.Drift.Checkpoint != cp.ID {
		t.Errorf("the checkpoint is cached: %t, with %+v", isFresh, state.Drift)
	}
	if reads := r.Sh("wc -l <.git/reads"); reads != "1" {
		t.Errorf("the file was read %s times", reads)
	}
}

func TestAnEditThatIsReportedDuringACheckpointIsNotHiddenByIt(t *testing.T) {
	t.Parallel()
	r := controltest.WithSteps(t, "true")
	addSlowFile(r)
	r.Sh("mkfifo .git/begun .git/go; touch .git/gate")
	done := make(chan error)
	go func() {
		_, err := r.Checkpoint(t.Context(), r.Person, "")
		done <- err
	}()
	r.Sh("cat .git/begun; echo >late.txt")
	edited := r.NextGeneration(r.Worktree)
	r.Sh("echo >.git/go")
	must(t, <-done)

	r.Sh("grep late.txt handoff.md")
	if state, isFresh := r.CachedState(r.Worktree, edited); !isFresh || len(state.Drift.Files) != 1 {
		t.Errorf("the edit is cached: %t, with %+v", isFresh, state.Drift)
	}
}
