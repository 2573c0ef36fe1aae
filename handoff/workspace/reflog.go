package workspace

import (
	"context"
	"crypto/sha256"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
)

// markTrailer starts the last line of a checkpoint's commit message. It is followed by
// the fingerprint of HEAD's newest reflog entry, which marks the checkpoint's position
// in the reflog. A time would not work, because reflog times are whole seconds and
// GIT_COMMITTER_DATE overrides them.
const markTrailer = "\n\nStepseal-Reflog: "

// reflogEntry is one move of HEAD.
type reflogEntry struct {
	commit, time string
	// action and detail are the two parts of the message, as in "pull --rebase (pick): Fix login".
	action, detail string
}

func (e reflogEntry) fingerprint() string {
	sum := sha256.Sum256([]byte(e.commit + e.time + e.action + e.detail))
	return fmt.Sprintf("%x", sum[:8])
}

// verb returns the git command that made the entry, such as "pull".
func (e reflogEntry) verb() string {
	verb, _, _ := strings.Cut(e.action, " ")
	return strings.ToLower(verb)
}

// unixTime returns when the entry was made. Its time field has the form "HEAD@{1700000000}".
func (e reflogEntry) unixTime() int64 {
	_, seconds, _ := strings.Cut(strings.TrimSuffix(e.time, "}"), "@{")
	n, _ := strconv.ParseInt(seconds, 10, 64)
	return n
}

// createdCommit reports whether the entry's commit was made by this move, as opposed
// to existing already. It returns true for a message that it does not recognise, so
// that an unknown change counts as the task's own and is reviewed.
func (e reflogEntry) createdCommit() bool {
	switch e.verb() {
	case "checkout", "reset", "clone", "initial", "branch":
		return false
	case "pull", "merge", "rebase":
		if i := strings.LastIndex(e.action, " ("); i >= 0 {
			rebaseStep := e.action[i+1:]
			return !slices.Contains([]string{"(start)", "(reset)", "(finish)", "(abort)"}, rebaseStep)
		}
		// Git 2.38 starts `rebase --apply` with "rebase: checkout ONTO".
		isRebaseStart := strings.HasPrefix(e.detail, "checkout ") && strings.Count(e.detail, " ") == 1
		isFastForward := strings.HasPrefix(strings.ToLower(e.detail), "fast-forward")
		// A pull also logs its fetch, in the reflog of the ref that it fetched into.
		isFetch := strings.HasPrefix(e.detail, "storing ") || e.detail == "forced-update"
		return !isRebaseStart && !isFastForward && !isFetch
	default:
		return true
	}
}

// checkoutBranches returns the branches that a checkout moved from and to. It returns
// false if the entry is not a checkout.
func (e reflogEntry) checkoutBranches() (from, to string, ok bool) {
	names, ok := strings.CutPrefix(e.detail, "moving from ")
	if !ok || e.action != "checkout" {
		return "", "", false
	}
	from, to, _ = strings.Cut(names, " to ")
	return from, to, true
}

// readReflog returns HEAD's reflog, oldest entry first. The result is empty if git
// keeps no reflog. Git reports an error if HEAD has no commit yet.
func readReflog(ctx context.Context, g git, options ...string) ([]reflogEntry, error) {
	return walkReflogs(ctx, g, append(options, "HEAD")...)
}

// readAllReflogs returns the reflog of every ref and of every worktree's HEAD, by name.
func readAllReflogs(ctx context.Context, g git) (map[string][]reflogEntry, error) {
	entries, err := walkReflogs(ctx, g, "--exclude="+Namespace+"*", "--all")
	if err != nil {
		return nil, err
	}
	logs := map[string][]reflogEntry{}
	for _, entry := range entries {
		name, _, _ := strings.Cut(entry.time, "@{")
		logs[name] = append(logs[name], entry)
	}
	return logs, nil
}

func walkReflogs(ctx context.Context, g git, args ...string) ([]reflogEntry, error) {
	command := []string{"log", "--walk-reflogs", "--no-show-signature", "--date=unix", "--format=%H %gd %gs"}
	lines, err := g.lines(ctx, slices.Concat(command, args, []string{"--"})...)
	if err != nil {
		return nil, err
	}
	var entries []reflogEntry
	for _, line := range slices.Backward(lines) {
		var e reflogEntry
		e.commit, line, _ = strings.Cut(line, " ")
		e.time, line, _ = strings.Cut(line, " ")
		e.action, e.detail, _ = strings.Cut(line, ": ")
		entries = append(entries, e)
	}
	return entries, nil
}

// addReflogMark appends [markTrailer] to a checkpoint's message. If the reflog is empty
// or unreadable, the message stays as it is. That is safe, because [readReflogRange]
// then starts earlier in the reflog and counts more commits as the task's own.
func addReflogMark(ctx context.Context, w *Worktree, message string) string {
	mark := newestReflogMark(ctx, w)
	if mark == "" {
		return message
	}
	return strings.TrimRight(message, "\n") + markTrailer + mark + "\n"
}

// knownMarks remembers the fingerprint that git gave for each ending of a reflog's file.
var knownMarks memo[string]

// newestReflogMark returns the fingerprint of the newest entry in HEAD's reflog, or "". Many checkpoints
// are taken between two moves of HEAD, so it asks git only when the reflog's file has a new ending.
func newestReflogMark(ctx context.Context, w *Worktree) string {
	file := filepath.Join(w.GitDir, "logs", "HEAD")
	ending := readEnding(file)
	if mark, isKnown := knownMarks.get(ending); isKnown {
		return mark
	}
	newest, err := readReflog(ctx, w.git(), "--max-count=1")
	if err != nil || len(newest) == 0 {
		return ""
	}
	mark := newest[0].fingerprint()
	if ending != "" && ending == readEnding(file) {
		knownMarks.put(ending, mark)
	}
	return mark
}

// readEnding identifies a file that grows, by its path, its size and its last bytes. It returns "" if
// the file is empty or cannot be read. A reftable repository has no files for its reflogs.
func readEnding(path string) string {
	const length = 512
	file, err := os.Open(path)
	if err != nil {
		return ""
	}
	defer file.Close()
	info, err := file.Stat()
	if err != nil || info.Size() == 0 {
		return ""
	}
	last := make([]byte, min(length, info.Size()))
	if _, err := file.ReadAt(last, info.Size()-int64(len(last))); err != nil {
		return ""
	}
	return fmt.Sprintf("%s %d %x", path, info.Size(), sha256.Sum256(last))
}

// readReflogMark returns the fingerprint in a checkpoint's commit. It returns "" if the
// commit has none or cannot be read, which is safe for the reason given at [addReflogMark].
func readReflogMark(ctx context.Context, g git, commit string) string {
	if checkObjects(commit) != nil {
		return ""
	}
	text, _ := g.line(ctx, "cat-file", "commit", commit)
	if i := strings.LastIndex(text, markTrailer); i >= 0 {
		return text[i+len(markTrailer):]
	}
	return ""
}

// reflogRange is the part of HEAD's reflog between a checkpoint and now.
type reflogRange struct {
	// start is the commit that HEAD was on at the checkpoint.
	start   string
	entries []reflogEntry
	// earlier holds the entries up to the checkpoint.
	earlier []reflogEntry
	// isComplete is false if the reflog may be missing some of HEAD's moves.
	isComplete bool
}

func readReflogRange(ctx context.Context, g git, from Checkpoint, head string) (reflogRange, error) {
	entries, err := readReflog(ctx, g)
	if err != nil {
		return reflogRange{}, err
	}
	firstVisit := func(commit string) int {
		return slices.IndexFunc(entries, func(e reflogEntry) bool { return e.commit == commit })
	}

	// If several entries could be the checkpoint's, the earliest is the safe choice,
	// because it counts the most commits as the task's own.
	mark := readReflogMark(ctx, g, from.Commit)
	start := slices.IndexFunc(entries, func(e reflogEntry) bool { return e.fingerprint() == mark })
	if start < 0 || entries[start].commit != from.Head {
		start = firstVisit(from.Head)
	}

	hasStart := start >= 0 || from.Head == ""
	hasEnd := firstVisit(head) >= 0
	return reflogRange{start: from.Head, entries: entries[start+1:], earlier: entries[:start+1], isComplete: hasStart && hasEnd}, nil
}

// switchedTo returns the commit at which HEAD last switched to another branch, or "" if
// HEAD is on the checkpoint's branch. A branch that was made from the checkpoint's
// branch without moving HEAD, as by `git switch -c`, counts as the same branch.
func (r reflogRange) switchedTo() string {
	var target string
	isOwnBranch := map[string]bool{}
	previous := r.start
	for _, entry := range r.entries {
		hasMoved := entry.commit != previous
		previous = entry.commit
		from, to, ok := entry.checkoutBranches()
		if !ok {
			continue
		}

		if len(isOwnBranch) == 0 {
			isOwnBranch[from] = true // The first checkout leaves the checkpoint's branch.
		}
		switch {
		case isOwnBranch[to], isOwnBranch[from] && !hasMoved:
			isOwnBranch[to] = true
			target = ""
		case hasMoved:
			target = entry.commit
		}
	}
	return target
}
