package workspace

import (
	"context"
	"crypto/sha256"
	"fmt"
	"slices"
	"strings"
)

// markTrailer introduces, in a checkpoint's message, the fingerprint of HEAD's
// newest reflog entry. Times could not place a checkpoint in the reflog: they
// are whole seconds, and GIT_COMMITTER_DATE overrides them.
const markTrailer = "\n\nStepseal-Reflog: "

// move is one entry of HEAD's reflog.
type move struct {
	commit, time string
	// action and detail are the message, as in "pull --rebase (pick): Fix login".
	action, detail string
}

func (m move) fingerprint() string {
	sum := sha256.Sum256([]byte(m.commit + m.time + m.action + m.detail))
	return fmt.Sprintf("%x", sum[:8])
}

// created reports whether the move made its commit, rather than going to one
// that existed. A message of unknown form counts as making it, so that doubt
// never excuses a change.
func (m move) created() bool {
	verb, _, _ := strings.Cut(m.action, " ")
	switch strings.ToLower(verb) {
	case "checkout", "reset", "clone", "initial", "branch":
		return false
	case "pull", "merge", "rebase":
		if i := strings.LastIndex(m.action, " ("); i >= 0 {
			return !slices.Contains([]string{"(start)", "(reset)", "(finish)", "(abort)"}, m.action[i+1:])
		}
		// Git 2.38 starts `rebase --apply` with "rebase: checkout ONTO".
		starts := strings.HasPrefix(m.detail, "checkout ") && strings.Count(m.detail, " ") == 1
		return !starts && !strings.HasPrefix(strings.ToLower(m.detail), "fast-forward")
	default:
		return true
	}
}

// reflog returns HEAD's moves, oldest first. It is empty when git keeps none,
// or cannot show them because HEAD is unborn.
func (w *Worktree) reflog(ctx context.Context, options ...string) []move {
	command := []string{"log", "--walk-reflogs", "--no-show-signature", "--date=unix", "--format=%H %gd %gs"}
	lines, err := w.git().lines(ctx, slices.Concat(command, options, []string{"HEAD", "--"})...)
	if err != nil {
		return nil
	}
	var moves []move
	for _, line := range slices.Backward(lines) {
		var m move
		m.commit, line, _ = strings.Cut(line, " ")
		m.time, line, _ = strings.Cut(line, " ")
		m.action, m.detail, _ = strings.Cut(line, ": ")
		moves = append(moves, m)
	}
	return moves
}

func (w *Worktree) withReflogMark(ctx context.Context, message string) string {
	newest := w.reflog(ctx, "--max-count=1")
	if len(newest) == 0 {
		return message
	}
	return strings.TrimRight(message, "\n") + markTrailer + newest[0].fingerprint() + "\n"
}

// reflogMark returns the fingerprint in a checkpoint's commit, if it has one.
func (w *Worktree) reflogMark(ctx context.Context, commit string) string {
	if checkObjects(commit) != nil {
		return ""
	}
	text, _ := w.git().line(ctx, "cat-file", "commit", commit)
	if i := strings.LastIndex(text, markTrailer); i >= 0 {
		return text[i+len(markTrailer):]
	}
	return ""
}

// journey is what the reflog tells of HEAD between a checkpoint and now.
type journey struct {
	start string
	moves []move
	// complete is false if the reflog may have missed some of the moves.
	complete bool
}

func (w *Worktree) journey(ctx context.Context, from Base, head string) journey {
	moves := w.reflog(ctx)
	mark := w.reflogMark(ctx, from.Commit)
	visit := func(commit string) int {
		return slices.IndexFunc(moves, func(m move) bool { return m.commit == commit })
	}
	// The earliest candidate is the safe one: it credits the task with more.
	first := slices.IndexFunc(moves, func(m move) bool { return m.fingerprint() == mark })
	if first < 0 || moves[first].commit != from.Head {
		first = visit(from.Head)
	}
	return journey{
		start:    from.Head,
		moves:    moves[first+1:],
		complete: (first >= 0 || from.Head == "") && visit(head) >= 0,
	}
}

// elsewhere returns the commit at which HEAD was last checked out on another
// line of work, or "" if it is on the checkpoint's own. A branch made from that
// line without moving, as by `git switch -c`, continues it.
func (j journey) elsewhere() string {
	var landing string
	home := map[string]bool{}
	at := j.start
	for _, m := range j.moves {
		names, ok := strings.CutPrefix(m.detail, "moving from ")
		if from, to, _ := strings.Cut(names, " to "); ok && m.action == "checkout" {
			if len(home) == 0 {
				home[from] = true
			}
			switch {
			case home[to], home[from] && m.commit == at:
				home[to] = true
				landing = ""
			case m.commit != at:
				landing = m.commit
			}
		}
		at = m.commit
	}
	return landing
}
