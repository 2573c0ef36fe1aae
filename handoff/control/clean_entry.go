package control

import (
	"path/filepath"
	"strings"

	"github.com/stepseal/stepseal/handoff/contract"
	"github.com/stepseal/stepseal/handoff/record"
	"github.com/stepseal/stepseal/handoff/redact"
)

// These bound one entry of a record. A longer text keeps its two ends.
const (
	maxReplyBytes  = 16 << 10
	maxOutputBytes = 4 << 10
	maxAboutBytes  = 2 << 10
	maxLineBytes   = 500
	maxListLength  = 200
)

// CleanEntry returns an entry as it may be stored: redacted and bounded, with
// the paths that are inside the worktree at root made relative to it.
func (c Cleaner) CleanEntry(e record.Entry, root string) record.Entry {
	limit := contract.MaxText
	switch e.Kind {
	case record.Reply:
		limit = maxReplyBytes
	case record.Command:
		limit = maxOutputBytes
	}
	e.Text = c.cleanUpTo(e.Text, limit)
	e.About = c.cleanUpTo(e.About, maxAboutBytes)

	var todos []record.Todo
	for _, todo := range fewestTodos(e.Todos) {
		todos = append(todos, record.Todo{Text: redact.Line(c.cleanUpTo(todo.Text, maxLineBytes)), Done: todo.Done})
	}
	var paths []string
	for _, path := range e.Paths[:min(len(e.Paths), maxListLength)] {
		paths = append(paths, redact.Line(c.cleanUpTo(relativeTo(root, path), maxLineBytes)))
	}
	e.Todos = todos
	e.Paths = paths
	return e
}

// cleanUpTo redacts only the two ends of a huge text. It takes a margin beyond
// what is kept, so that a secret is still whole when it is looked for.
func (c Cleaner) cleanUpTo(text string, limit int) string {
	if text == "" {
		return ""
	}
	margin := 1 << 10
	if strings.Contains(text, "PRIVATE KEY") {
		margin = 16 << 10 // A key is recognised by its first line, which may be far from its last.
	}
	side := limit/2 + margin
	if len(text) <= 2*side {
		return Truncate(strings.TrimSpace(c.Clean(text)), limit)
	}

	// The margins go after the cleaning, which may have made the text much shorter.
	head := c.Clean(text[:side])
	tail := c.Clean(text[len(text)-side:])
	head = strings.ToValidUTF8(head[:max(0, len(head)-margin)], "")
	tail = strings.ToValidUTF8(tail[min(margin, len(tail)):], "")
	return Truncate(strings.TrimSpace(head+gap+tail), limit)
}

// fewestTodos cuts a list that is too long, and drops finished items before open ones.
func fewestTodos(todos []record.Todo) []record.Todo {
	excess := len(todos) - maxListLength
	var kept []record.Todo
	for _, todo := range todos {
		if todo.Done && excess > 0 {
			excess--
			continue
		}
		kept = append(kept, todo)
	}
	return kept[:min(len(kept), maxListLength)]
}

// relativeTo shortens a path that is inside root. A harness may have reached
// the worktree through a symbolic link.
func relativeTo(root, path string) string {
	if !filepath.IsAbs(path) {
		return path
	}
	if inside, ok := strings.CutPrefix(path, root+"/"); ok {
		return inside
	}
	if dir, err := filepath.EvalSymlinks(filepath.Dir(path)); err == nil {
		if inside, ok := strings.CutPrefix(filepath.Join(dir, filepath.Base(path)), root+"/"); ok {
			return inside
		}
	}
	return path
}
