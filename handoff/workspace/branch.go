package workspace

import (
	"context"
	"slices"
	"strings"
	"time"
)

// ContinuesBranch reports whether a branch is an earlier one under a new name, or was
// made from it after a time and checked out at once, in any number of such steps.
// It is false if git's reflogs do not show that.
func (w *Worktree) ContinuesBranch(ctx context.Context, branch, earlier string, since time.Time) bool {
	const maxSteps = 16
	if branch == "" {
		return false
	}
	moves, err := readReflog(ctx, w.git())
	if err != nil {
		// Before the first commit there is no reflog, and a branch is nothing but a name.
		branches, err := w.git().lines(ctx, "for-each-ref", "--count=1", "refs/heads/")
		return err == nil && len(branches) == 0
	}

	for range maxSteps {
		origin := w.readOrigin(ctx, branch)
		if slices.Contains(origin.names, earlier) {
			return true
		}
		parent, ok := origin.parent(moves, since)
		if !ok {
			return false
		}
		if parent == earlier {
			return true
		}
		branch = parent
	}
	return false
}

// branchOrigin is what a branch's own reflog says about where it came from.
type branchOrigin struct {
	names   []string // every name that it has had
	created reflogEntry
}

// readOrigin returns only the name of a branch whose reflog cannot be read.
func (w *Worktree) readOrigin(ctx context.Context, branch string) branchOrigin {
	origin := branchOrigin{names: []string{branch}}
	entries, _ := walkReflogs(ctx, w.git(), "refs/heads/"+branch)
	for i, entry := range entries {
		if i == 0 {
			origin.created = entry
		}
		if names, ok := strings.CutPrefix(entry.detail, "renamed refs/heads/"); ok && entry.verb() == "branch" {
			oldName, _, _ := strings.Cut(names, " ")
			origin.names = append(origin.names, oldName)
		}
	}
	return origin
}

// parent returns the branch that this one was made from after a time. moves is HEAD's reflog.
func (o branchOrigin) parent(moves []reflogEntry, since time.Time) (string, bool) {
	start, wasCreated := strings.CutPrefix(o.created.detail, "Created from ")
	createdAt := o.created.unixTime()
	// Reflog times are whole seconds. Within the same one, only `git switch -c` and its like say "HEAD".
	isNew := createdAt > since.Unix() || (createdAt == since.Unix() && start == "HEAD")
	if !wasCreated || !isNew {
		return "", false
	}
	for i, move := range moves {
		from, to, ok := move.checkoutBranches()
		if ok && i > 0 && move.unixTime() >= createdAt && slices.Contains(o.names, to) {
			// A branch that starts at another commit does not carry on this work.
			staysInPlace := move.commit == moves[i-1].commit
			return from, staysInPlace && move.commit == o.created.commit
		}
	}
	return "", false
}
