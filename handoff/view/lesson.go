package view

import "github.com/stepseal/stepseal/handoff/contract"

// Lesson is something learned in an earlier task that a person chose to keep.
type Lesson struct {
	ID       string         `json:"id"` // its file's name, without ".md"
	File     contract.Path  `json:"file"`
	Text     string         `json:"text"`
	Owner    string         `json:"owner"`
	Task     string         `json:"task"` // where it was learned
	Evidence []string       `json:"evidence"`
	Paths    contract.Globs `json:"paths"`
	Reviewed string         `json:"reviewed"`  // YYYY-MM-DD
	ReviewBy string         `json:"review_by"` // YYYY-MM-DD

	// Unreviewed is true when no person has accepted this content on this machine.
	Unreviewed   bool `json:"unreviewed"`
	Overdue      bool `json:"overdue"`
	FilesChanged bool `json:"files_changed"`
}

// Flags lists the reasons to doubt the lesson.
func (l *Lesson) Flags() []string {
	var flags []string
	if l.Unreviewed {
		flags = append(flags, "unreviewed here")
	}
	if l.Overdue {
		flags = append(flags, "overdue for review")
	}
	if l.FilesChanged {
		flags = append(flags, "its files have changed")
	}
	return flags
}

// LessonAdded is the result of adding a lesson. If a person added it, Lesson is set.
// If an agent did, Item is the inbox item that proposes it.
type LessonAdded struct {
	*Lesson
	Item *contract.Item `json:"item,omitempty"`
}
