package workspace

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/stepseal/stepseal/handoff/fault"
)

// branchMove is the journal of moving a branch that is checked out. Three things
// change, in this order: the files (for a landing only), the branch and the index.
//
// The branch decides whether the move has happened. If it has moved, [branchMove.finish]
// brings the index after it. If it has not, finish puts the files back.
type branchMove struct {
	Ref  string
	From string // empty before the first commit
	// FilesBefore and FilesAfter are the working tree's content, if the move changes it.
	FilesBefore, FilesAfter string
	// Originals is the folder that keeps the exact files that the move replaces.
	Originals string
}

func moveJournal(w *Worktree) string { return filepath.Join(w.GitDir, "stepseal-move") }

// begin writes the journal. It refuses while the index is locked, because the index could not follow.
func (m branchMove) begin(ctx context.Context, w *Worktree) error {
	if err := finishInterruptedMove(ctx, w); err != nil {
		return err
	}
	lock := filepath.Join(w.GitDir, "index.lock")
	err := retryWhileLocked(func() error {
		if exists(lock) {
			return fault.New(fault.Conflict, "another git command holds %s", lock).
				Try("wait for it to end; if none is running, delete that file")
		}
		return nil
	})
	if err != nil {
		return err
	}
	return writeGob(moveJournal(w), m)
}

// retryWhileLocked repeats an action for a few seconds while it fails on the index's
// lock. An editor or an agent takes that lock for a moment with each `git status`.
func retryWhileLocked(action func() error) error {
	const tries, pause = 60, 50 * time.Millisecond
	err := action()
	for try := 1; try < tries && err != nil && strings.Contains(err.Error(), "index.lock"); try++ {
		time.Sleep(pause)
		err = action()
	}
	return err
}

// finish completes the move or undoes it, and deletes the journal. It may be interrupted and repeated.
func (m branchMove) finish(ctx context.Context, w *Worktree) error {
	now, err := w.Resolve(ctx, m.Ref)
	if err != nil {
		return err
	}
	switch {
	case now != m.From:
		err = followHead(ctx, w, m.From)
	case m.FilesAfter != m.FilesBefore:
		err = m.putFilesBack(ctx, w)
	}
	if err != nil {
		return err
	}
	return os.Remove(moveJournal(w))
}

func (m branchMove) putFilesBack(ctx context.Context, w *Worktree) error {
	if err := UndoInterruptedRestore(w); err != nil {
		return err
	}
	present, err := w.Snapshot(ctx, nil)
	if err != nil {
		return err
	}
	_, err = w.Promote(ctx, present, m.FilesAfter, m.FilesBefore, Originals{SaveIn: m.Originals + "-undone", ReuseFrom: []string{m.Originals}})
	return err
}

// followHead applies to the user's index what HEAD has gained since a commit. A staged
// change stays staged, and where the two conflict the staged version stays as it is.
func followHead(ctx context.Context, w *Worktree, earlier string) error {
	head, err := w.Resolve(ctx, "HEAD")
	if err != nil {
		return err
	}
	before, beforeErr := w.TreeOf(ctx, earlier)
	after, afterErr := w.TreeOf(ctx, head)
	staged, stagedErr := StagedTree(ctx, w)
	if err := errors.Join(beforeErr, afterErr, stagedErr); err != nil {
		return err
	}
	merged, _, err := w.MergeTrees(ctx, before, staged, after)
	if err != nil {
		return err
	}
	changes, err := rawDiff(ctx, w.git(), staged, merged)
	if err != nil {
		return err
	}

	var entries []string
	for _, change := range changes {
		entries = append(entries, change.newMode+" "+change.blob+"\t"+change.path) // The mode of a deletion is zero.
	}
	if err := retryWhileLocked(func() error { return w.git().updateIndex(ctx, entries, "--index-info") }); err != nil {
		return err
	}
	_ = w.git().run(ctx, "update-index", "-q", "--refresh") // The next `git status` does this too.
	return nil
}

// FinishInterruptedMoves finishes or undoes each commit and landing that was killed
// partway, in any worktree of the repository. None may be under way.
func FinishInterruptedMoves(ctx context.Context, w *Worktree) error {
	all, err := w.AllWorktrees(ctx)
	for _, other := range all {
		err = errors.Join(err, finishInterruptedMove(ctx, other))
	}
	return err
}

func finishInterruptedMove(ctx context.Context, w *Worktree) error {
	var move branchMove
	err := readGob(moveJournal(w), &move)
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	if err == nil {
		err = move.finish(ctx, w)
	}
	if err != nil {
		return fmt.Errorf("finish an interrupted commit or landing in %s: %w", w.Root, err)
	}
	return nil
}

// ErrBranchMoved says that a branch was no longer where a move expected it.
var ErrBranchMoved = errors.New("the branch has moved")

// MoveBranch moves a branch from one commit to another, to land the task with this global id.
// The branch must not be checked out, or else the caller sees to its files.
// If it is no longer at from, the error is [ErrBranchMoved].
func (u User) MoveBranch(ctx context.Context, task, branch, from, to string) error {
	err := u.runWithHooks(ctx, u.git, "update-ref", "-m", landingMessage(task, from), BranchRef(branch), to, from)
	if err == nil {
		return nil
	}
	if now, resolveErr := u.w.Resolve(ctx, BranchRef(branch)); resolveErr == nil && now != from {
		return ErrBranchMoved
	}
	return err
}

// MoveCheckout is [User.MoveBranch] for the branch that is checked out in the user's
// worktree. It changes the files and the index with the branch, all of them or none, and
// keeps the exact files that it replaces in the folder originals. It refuses as
// [CheckMovable] does.
func (u User) MoveCheckout(ctx context.Context, task, branch, from, to, originals string) error {
	w := u.w
	if err := finishInterruptedMove(ctx, w); err != nil {
		return err
	}
	present, files, err := planFiles(ctx, w, from, to)
	if err != nil {
		return err
	}
	if present.Head != from || present.Branch != branch {
		return ErrBranchMoved
	}

	move := branchMove{Ref: BranchRef(branch), From: from, FilesBefore: present.Tree, FilesAfter: files, Originals: originals}
	if err := move.begin(ctx, w); err != nil {
		return err
	}
	ctx = context.WithoutCancel(ctx)
	if err := w.Restore(ctx, present, files, Originals{SaveIn: originals}); err != nil {
		return errors.Join(err, os.Remove(moveJournal(w))) // A restore that fails has changed nothing.
	}
	err = u.MoveBranch(ctx, task, branch, from, to)
	return errors.Join(err, move.finish(ctx, w))
}

// CheckMovable returns a [fault.Conflict] if moving the worktree's HEAD from one commit
// to another commit or tree would change a file that has uncommitted edits.
func CheckMovable(ctx context.Context, w *Worktree, from, to string) error {
	_, _, err := planFiles(ctx, w, from, to)
	return err
}

// planFiles returns the working tree as it is, and as it would be after a move.
func planFiles(ctx context.Context, w *Worktree, from, to string) (present Snapshot, files string, err error) {
	present, err = w.Snapshot(ctx, nil)
	if err != nil {
		return present, "", err
	}
	if err := w.CheckPromotable(ctx, present, present.Tree); err != nil {
		return present, "", err
	}
	if present.Head != from {
		return present, "", ErrBranchMoved
	}
	before, beforeErr := w.TreeOf(ctx, from)
	after, afterErr := w.TreeOf(ctx, to)
	staged, stagedErr := StagedTree(ctx, w)
	if err := errors.Join(beforeErr, afterErr, stagedErr); err != nil {
		return present, "", err
	}

	files, inTheWay, err := w.MergeTrees(ctx, before, present.Tree, after)
	if err != nil {
		return present, "", err
	}
	for _, uncommitted := range []string{present.Tree, staged} {
		both, err := changedByBoth(ctx, w, before, uncommitted, after)
		if err != nil {
			return present, "", err
		}
		inTheWay = append(inTheWay, both...)
	}
	if len(inTheWay) > 0 {
		slices.Sort(inTheWay)
		return present, "", fault.New(fault.Conflict, "landing would change files that have uncommitted edits in %s: %s",
			w.Root, strings.Join(slices.Compact(inTheWay), ", ")).Try("commit or stash those edits, and land again")
	}
	return present, files, w.CheckPromotable(ctx, present, files)
}

// changedByBoth lists the paths that two trees have changed from base, each in its own way.
func changedByBoth(ctx context.Context, w *Worktree, base, ours, theirs string) ([]string, error) {
	ourPaths, ourErr := ChangedPaths(ctx, w, base, ours)
	theirPaths, theirErr := ChangedPaths(ctx, w, base, theirs)
	different, err := ChangedPaths(ctx, w, ours, theirs)
	return ourPaths.Filter(func(path string) bool { return theirPaths.Has(path) && different.Has(path) }), errors.Join(ourErr, theirErr, err)
}
