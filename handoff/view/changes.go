package view

import (
	"fmt"
	"time"

	"github.com/stepseal/stepseal/handoff/contract"
)

// Turn is a turn of an agent that changed files.
type Turn struct {
	// Number counts such turns in a worktree, from 1.
	Number  int             `json:"number"`
	Task    contract.TaskID `json:"task"`
	Harness string          `json:"harness"`
	Began   time.Time       `json:"began"`
	Ended   time.Time       `json:"ended"`
	// FileCount, Added and Removed count the files and the lines that it changed.
	FileCount int  `json:"file_count"`
	Added     int  `json:"added"`
	Removed   int  `json:"removed"`
	Undone    bool `json:"undone"`
}

// TurnApplied is the result of undoing or redoing a turn.
type TurnApplied struct {
	Turn  Turn   `json:"turn"`
	Files []File `json:"files"` // how the working tree changed, or would change in a dry run
	// Sealed has the titles of the steps that were sealed with the undone turn's changes in the tree.
	Sealed []string `json:"sealed"`
}

// Span says which part of a task's changes is meant.
type Span string

// These are the spans.
const (
	SpanTurn Span = "turn"
	SpanStep Span = "step"
	SpanTask Span = "task"
)

// Changes is the diff of a turn, a step or a whole task.
type Changes struct {
	Span  Span   `json:"span"`
	Title string `json:"title"` // says which turn, step or task it is
	// Turn is set for a turn, unless no turn has changed files yet.
	Turn *Turn `json:"turn,omitempty"`
	Diff
}

// Comment is a remark on one line of a diff, which has not been sent to the agent yet.
type Comment struct {
	ID   int           `json:"id"`
	Path contract.Path `json:"path"`
	// Line is the line's number, or zero for a comment on the whole file.
	Line int `json:"line"`
	// Removed says that the line was deleted, so that Line counts in the file as it was.
	Removed bool   `json:"removed"`
	Code    string `json:"code"` // the line's text, by which the agent can find it after it has moved
	Text    string `json:"text"`
}

// Place says what the comment is on, such as "auth/claim.go:42".
func (c *Comment) Place() string {
	switch {
	case c.Line == 0:
		return c.Path.String()
	case c.Removed:
		return fmt.Sprintf("%s, removed line %d", c.Path, c.Line)
	}
	return fmt.Sprintf("%s:%d", c.Path, c.Line)
}

// Overlap says that a task in another worktree has changed some of the same files.
type Overlap struct {
	Task  contract.TaskID `json:"task"`
	Title string          `json:"title"`
	Root  string          `json:"root"`
	Paths []contract.Path `json:"paths"`
}

// PathsText names the first few of the files.
func (o *Overlap) PathsText(most int) string {
	if len(o.Paths) <= most {
		return contract.Join(o.Paths)
	}
	return contract.Join(o.Paths[:most]) + " and more"
}
