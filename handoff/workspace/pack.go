package workspace

import (
	"context"
	"errors"
	"os"
	"path/filepath"
)

// allowPromised is a rev-list option. It lets a partial clone lack the objects that its
// remote has, and keeps git from fetching them.
const allowPromised = "--missing=allow-promisor"

// notUserHistory are rev-list options that leave out everything that the user's own refs reach.
var notUserHistory = []string{"--not", "--branches", "--tags", "--remotes"}

// FindBroken returns the set of the given commits and trees that are missing, or that have
// a missing file. It does not look at a commit's parents.
func FindBroken(ctx context.Context, w *Worktree, objects []string) (map[string]bool, error) {
	types, err := w.ObjectTypes(ctx, objects)
	if err != nil {
		return nil, err
	}
	broken := map[string]bool{}
	var present []string
	for i, objectType := range types {
		if objectType == "" {
			broken[objects[i]] = true
		} else {
			present = append(present, objects[i])
		}
	}

	if err := markBroken(ctx, w.git(), present, broken); err != nil {
		return nil, err
	}
	return broken, nil
}

// markBroken adds to broken each object that has a missing file. Git stops at the first
// missing file, so markBroken halves the list until it has isolated each broken object.
func markBroken(ctx context.Context, g git, objects []string, broken map[string]bool) error {
	walk := func(objects []string) error {
		return g.inputLines(objects).run(ctx, "rev-list", "--objects", "--quiet", "--no-walk", allowPromised, "--stdin")
	}
	err := walk(objects)
	if err == nil {
		return nil
	}
	if exitStatus(err) <= 0 || len(objects) == 0 {
		return err // Git was killed or did not run, which says nothing about the objects.
	}

	if len(objects) == 1 {
		// A repair discards broken checkpoints, so first make sure that git can do this
		// walk at all, and is not failing for some other reason.
		if err := walk(nil); err != nil {
			return err
		}
		broken[objects[0]] = true
		return nil
	}
	half := len(objects) / 2
	if err := markBroken(ctx, g, objects[:half], broken); err != nil {
		return err
	}
	return markBroken(ctx, g, objects[half:], broken)
}

// ExportPack writes a git pack of the given commits and trees to a new file. Unless
// standalone is set, it leaves out the history that the user's own refs reach.
func ExportPack(ctx context.Context, w *Worktree, objects []string, standalone bool, path string) error {
	if err := checkObjects(objects...); err != nil {
		return err
	}
	args := []string{"rev-list", "--objects", allowPromised, "--stdin"}
	if !standalone {
		args = append(args, notUserHistory...)
	}
	list, _, err := w.git().inputLines(objects).call(ctx, args...)
	if err != nil {
		return err
	}

	file, err := os.OpenFile(path, os.O_CREATE|os.O_EXCL|os.O_WRONLY, 0o600)
	if err != nil {
		return err
	}
	g := w.git().input(list)
	g.sink = file
	err = g.run(ctx, "pack-objects", "--quiet", "--stdout", "--delta-base-offset")
	return errors.Join(err, file.Close())
}

// ImportPack reads a pack written by [Worktree.ExportPack], and adds the objects that the
// repository needs to complete the given commits and trees. If the pack cannot complete
// them all, Import adds nothing.
func ImportPack(ctx context.Context, w *Worktree, objects []string, path string) error {
	// The pack is first read into a scratch view. Exporting the objects from there proves
	// that they are complete, and drops anything else that the pack contains.
	staging, discard, err := w.ScratchView()
	if err != nil {
		return err
	}
	defer discard()
	if err := runWithPack(ctx, staging.git(), path, "index-pack", "--stdin"); err != nil {
		return err
	}
	verifiedPack := filepath.Join(staging.scratch, "needed")
	if err := ExportPack(ctx, staging, objects, false, verifiedPack); err != nil {
		return err
	}
	return runWithPack(ctx, w.git(), verifiedPack, "unpack-objects", "-q")
}

// runWithPack runs a git command with the pack file at path as its input.
func runWithPack(ctx context.Context, g git, path string, args ...string) error {
	file, err := os.Open(path)
	if err != nil {
		return err
	}
	defer file.Close()
	g.source = file
	return g.run(ctx, args...)
}
