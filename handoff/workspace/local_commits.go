package workspace

import (
	"context"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"
)

// TaskStart says when a task began. With the zero value, only this worktree's
// reflog can show that a commit is older than the task.
type TaskStart struct {
	// Task is the task's global id.
	Task string
	// Ref names the task's first checkpoint, whose commit marks its place in HEAD's reflog.
	Ref string
	At  time.Time
}

// unmarkLocalCommits removes from h.upstream the commits that were made anywhere
// in this repository since the task began. Otherwise an edit to the gate could be
// committed in another worktree or on another branch, and then be merged unreviewed.
// What a person has landed for another task was judged there, and stays upstream.
func (h *history) unmarkLocalCommits(ctx context.Context, w *Worktree, from Checkpoint, moves reflogRange) error {
	if len(h.upstream) == 0 {
		return nil
	}
	g := w.git()
	logs, err := readAllReflogs(ctx, g)
	if err != nil {
		return err
	}
	unfetched, err := h.unfetchedCommits(ctx, w, from, logs)
	if err != nil {
		return err
	}
	beforeTask, sinceTask := splitAtTaskStart(ctx, g, from.TaskStart, moves.earlier)

	// Times are whole seconds, so HEAD's reflog overrules them where it has an answer.
	isOlder := map[string]bool{}
	for _, commit := range createdCommits(beforeTask) {
		isOlder[commit] = true
	}
	local := slices.Concat(createdCommits(sinceTask), unfetched)
	for _, entries := range logs {
		local = append(local, createdCommits(entriesSince(entries, from.TaskStart.At))...)
	}
	isLanded, err := h.landedByOtherTasks(ctx, g, from.TaskStart.Task, logs)
	if err != nil {
		return err
	}
	for _, commit := range local {
		if !isOlder[commit] && !isLanded[commit] {
			delete(h.upstream, commit)
		}
	}
	return nil
}

// splitAtTaskStart divides the entries of HEAD's reflog that are older than a checkpoint.
func splitAtTaskStart(ctx context.Context, g git, start TaskStart, entries []reflogEntry) (before, since []reflogEntry) {
	if start.Ref == "" {
		return entries, nil
	}
	mark := readReflogMark(ctx, g, start.Ref)
	i := slices.IndexFunc(entries, func(e reflogEntry) bool { return e.fingerprint() == mark })
	if i < 0 {
		return nil, entriesSince(entries, start.At) // The task began in another worktree or clone.
	}
	return entries[:i+1], entries[i+1:]
}

// entriesSince returns a reflog from its first entry that is no older than a
// time. Later entries are included whatever their own time, which a committer can choose.
func entriesSince(entries []reflogEntry, since time.Time) []reflogEntry {
	i := slices.IndexFunc(entries, func(e reflogEntry) bool { return e.unixTime() >= since.Unix() })
	if i < 0 {
		return nil
	}
	return entries[i:]
}

// createdCommits lists the commits that reflog entries are known to have made.
func createdCommits(entries []reflogEntry) []string {
	var commits []string
	for _, entry := range entries {
		// A branch's reflog also has entries without a verb, such as "update by push".
		if entry.detail != "" && entry.verb() != "fetch" && entry.verb() != "remote" && entry.createdCommit() {
			commits = append(commits, entry.commit)
		}
	}
	return commits
}

// unfetchedCommits lists the new commits that are younger than the task, and that no
// fetch or pull brought. They were made here, even if no reflog shows it, as happens
// after `git commit-tree` or once a worktree has been removed.
func (h *history) unfetchedCommits(ctx context.Context, w *Worktree, from Checkpoint, logs map[string][]reflogEntry) ([]string, error) {
	revisions := slices.Clone(h.heads)
	for _, commit := range h.fetchedTips(w, logs) {
		revisions = append(revisions, "^"+commit)
	}
	options := []string{"--timestamp", "--ignore-missing", "--stdin", "--not", "--remotes", "--not"}
	lines, err := revListSince(ctx, w.git().inputLines(revisions), from.Head, options...)
	if err != nil {
		return nil, err
	}
	var commits []string
	for _, line := range lines {
		timestamp, commit, _ := strings.Cut(line, " ")
		seconds, err := strconv.ParseInt(timestamp, 10, 64)
		if err != nil || seconds >= from.TaskStart.At.Unix() {
			commits = append(commits, commit)
		}
	}
	return commits, nil
}

// fetchedTips lists commits that a fetch or a pull is known to have brought. A
// pull from a URL leaves no remote-tracking branch, so reflogs are read as well.
func (h *history) fetchedTips(w *Worktree, logs map[string][]reflogEntry) []string {
	var tips []string
	for _, entries := range logs {
		for _, entry := range entries {
			parents := h.parents[entry.commit]
			switch {
			case entry.verb() == "fetch":
				tips = append(tips, entry.commit)
			case entry.verb() != "pull" || strings.HasSuffix(entry.action, "(finish)"):
				continue
			case !entry.createdCommit():
				tips = append(tips, entry.commit)
			case len(parents) > 1:
				tips = append(tips, parents[1:]...)
			}
		}
	}

	// Ignoring an error is safe, because more commits then count as the task's own.
	fetchHead, _ := os.ReadFile(filepath.Join(w.GitDir, "FETCH_HEAD"))
	for line := range strings.Lines(string(fetchHead)) {
		if commit, _, ok := strings.Cut(line, "\t"); ok && checkObjects(commit) == nil {
			tips = append(tips, commit)
		}
	}
	return tips
}
