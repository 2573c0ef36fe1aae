package view

import (
	"github.com/stepseal/stepseal/handoff/contract"
	"github.com/stepseal/stepseal/handoff/record"
)

// Entry is an entry of a task's record. Its text also holds an edit's files and
// the items of a to-do list, so that a reader needs no other field.
type Entry struct {
	record.Entry
	Task contract.TaskID `json:"task"`
	// IsCut says that the text is only a part of the entry's.
	IsCut bool `json:"cut,omitempty"`
}

// Recalled is the result of searching the record.
type Recalled struct {
	Entries []Entry `json:"entries"`
	// More counts the matches that the limit left out.
	More int `json:"more"`
}

// IsRequest reports whether an entry could be a task's objective.
func (e *Entry) IsRequest() bool {
	return !e.Struck && (e.Kind == record.Prompt || e.Kind == record.Message || e.Kind == record.Plan && e.Approved)
}

// Label says whose words an entry holds, and of what kind they are.
func (e *Entry) Label() string {
	switch e.Kind {
	case record.Plan:
		if e.Approved {
			return "plan, approved"
		}
		return "plan, refused"
	case record.Command:
		if e.Exit != nil && *e.Exit != 0 {
			return "command, failed"
		}
	case record.Summary:
		return "harness's summary"
	case record.Reply, record.Notes, record.Todos:
		return "agent's " + string(e.Kind)
	}
	if e.Kind.IsUsers() {
		return "user's " + string(e.Kind)
	}
	return string(e.Kind)
}

// ShortLabel names an entry's kind, for a column of a list.
func (e *Entry) ShortLabel() string {
	if e.Kind == record.Plan && !e.Approved {
		return "refused plan"
	}
	return string(e.Kind)
}

// MarkEffect says what an entry's mark, or the lack of one, means for the next agent.
func (e *Entry) MarkEffect() string {
	switch {
	case e.Struck:
		return "Struck: from now on no agent is shown it."
	case e.Pinned:
		return "Pinned: every packet carries it."
	}
	return "Neither pinned nor struck: a packet carries it if there is room."
}

// Mark returns "pinned", "struck" or "".
func (e *Entry) Mark() string {
	switch {
	case e.Struck:
		return "struck"
	case e.Pinned:
		return "pinned"
	}
	return ""
}

// Subject returns what the text refers to, with a word that says how. It is "" if there is nothing.
func (e *Entry) Subject() string {
	if e.About == "" {
		return ""
	}
	switch e.Kind {
	case record.Command:
		return "$ " + e.About
	case record.Answer:
		return "Asked: " + e.About
	case record.Refusal:
		return "Refused: " + e.About
	}
	return e.About
}

// Gist returns the text with what it refers to, for a list that shows the start of each entry.
func (e *Entry) Gist() string {
	switch {
	case e.About == "" || e.Text == "":
		return e.About + e.Text
	case e.Kind == record.Answer || e.Kind == record.Refusal:
		return e.Text + " (" + e.About + ")"
	}
	return e.About + " → " + e.Text
}
