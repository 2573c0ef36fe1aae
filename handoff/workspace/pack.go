package workspace

import (
	"context"
	"errors"
	"io"
	"os"
	"path/filepath"
	"strings"
)

// promised lets a partial clone lack what its remote has, and fetches nothing.
const promised = "--missing=allow-promisor"

// ownHistory leaves out of a walk what the user's own refs reach.
var ownHistory = []string{"--not", "--branches", "--tags", "--remotes"}

// Broken returns those of some commits and trees that have a file missing, or
// are missing themselves. It does not look at a commit's parents.
func (w *Worktree) Broken(ctx context.Context, objects []string) (map[string]bool, error) {
	kinds, err := w.Kinds(ctx, objects)
	if err != nil {
		return nil, err
	}
	broken := map[string]bool{}
	var present []string
	for i, kind := range kinds {
		if kind == "" {
			broken[objects[i]] = true
		} else {
			present = append(present, objects[i])
		}
	}
	return broken, w.findBroken(ctx, present, broken)
}

// findBroken halves the list, since git stops at the first file that it lacks.
func (w *Worktree) findBroken(ctx context.Context, objects []string, broken map[string]bool) error {
	err := w.git().names(objects).run(ctx, "rev-list", "--objects", "--quiet", "--no-walk", promised, "--stdin")
	if _, ran := errors.AsType[*gitError](err); !ran || len(objects) == 0 {
		return err
	}
	if len(objects) == 1 {
		broken[objects[0]] = true
		return nil
	}
	half := len(objects) / 2
	return errors.Join(w.findBroken(ctx, objects[:half], broken), w.findBroken(ctx, objects[half:], broken))
}

// Export writes a git pack of some commits and trees to a new file. Unless it is
// to stand alone, it leaves out the history that the user's own refs hold.
func (w *Worktree) Export(ctx context.Context, objects []string, alone bool, path string) error {
	if err := checkObjects(objects...); err != nil {
		return err
	}
	walk := []string{"rev-list", "--objects", promised, "--stdin"}
	if !alone {
		walk = append(walk, ownHistory...)
	}
	list, _, err := w.git().names(objects).call(ctx, walk...)
	if err != nil {
		return err
	}
	file, err := os.OpenFile(path, os.O_CREATE|os.O_EXCL|os.O_WRONLY, 0o600)
	if err != nil {
		return err
	}
	return errors.Join(w.git().input(list).output(file).run(ctx, "pack-objects", "--quiet", "--stdout", "--delta-base-offset"), file.Close())
}

// Import adds from an exported pack what the repository lacks of some commits
// and trees. If they cannot be made whole, it adds nothing.
func (w *Worktree) Import(ctx context.Context, objects []string, path string) error {
	trial, discard, err := w.Scratch()
	if err != nil {
		return err
	}
	defer discard()
	needed := filepath.Join(trial.scratch, "needed")
	if err := trial.readPack(ctx, path, "index-pack", "--stdin"); err != nil {
		return err
	}
	if err := trial.Export(ctx, objects, false, needed); err != nil {
		return err
	}
	return w.readPack(ctx, needed, "unpack-objects", "-q")
}

func (w *Worktree) readPack(ctx context.Context, path string, command ...string) error {
	file, err := os.Open(path)
	if err != nil {
		return err
	}
	defer file.Close()
	g := w.git()
	g.source = file
	return g.run(ctx, command...)
}

func (g git) output(sink io.Writer) git {
	g.sink = sink
	return g
}

// names gives git one object on each line of its input.
func (g git) names(objects []string) git {
	if len(objects) == 0 {
		return g
	}
	return g.input(strings.Join(objects, "\n") + "\n")
}

// Committed returns the tree of a commit, or with none the empty tree, less the
// paths that snapshots omit.
func (w *Worktree) Committed(ctx context.Context, commit string, omit []string) (string, error) {
	tree, err := w.TreeOf(ctx, commit)
	if err != nil {
		return "", err
	}
	empty, err := w.TreeOf(ctx, "")
	if err != nil {
		return "", err
	}
	return w.overlay(ctx, tree, empty, omit)
}
