package view

import "github.com/stepseal/stepseal/handoff/contract"

// Lesson is what a person kept from an earlier task.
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

	// Unreviewed says that no person has accepted this content on this machine.
	Unreviewed   bool `json:"unreviewed"`
	Overdue      bool `json:"overdue"`
	FilesChanged bool `json:"files_changed"`
}

// Flags are the reasons to doubt the lesson.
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

// Learned is the result of adding a lesson: the lesson from a person, and from
// an agent the item that proposes it.
type Learned struct {
	*Lesson
	Item *contract.Item `json:"item,omitempty"`
}
