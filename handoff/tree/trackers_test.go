package tree_test

import (
	"testing"

	"github.com/stepseal/stepseal/handoff/control/controltest"
	"github.com/stepseal/stepseal/handoff/tree"
	"github.com/stepseal/stepseal/handoff/workspace"
)

func TestAViewCanBeReadAfterGitPrunesOneOfItsFiles(t *testing.T) {
	t.Parallel()
	r := controltest.New(t)
	trackers := tree.NewTrackers(t.TempDir())
	t.Cleanup(trackers.Reset)
	tracker := trackers.For(r.Worktree)
	tracker.SetOn(true)
	if _, err := tracker.Status(t.Context(), r.Worktree); err != nil {
		t.Skipf("files cannot be watched here: %v", err)
	}
	wantFile := func(name string) {
		t.Helper()
		var content []byte
		controltest.Must(t, trackers.View(t.Context(), r.Worktree, func(scratch *workspace.Worktree, snap workspace.Snapshot) (err error) {
			content, _, err = scratch.ReadFile(t.Context(), snap.Tree, name)
			return err
		}))
		if string(content) != name+"\n" {
			t.Errorf("%s holds %q", name, content)
		}
	}

	// A view does not store a file that the repository already has.
	r.Sh("echo one >one; echo two >two; git hash-object -w two")
	wantFile("one")
	r.Sh("git prune")
	wantFile("two")
}
