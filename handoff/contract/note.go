package contract

import (
	"fmt"
	"time"

	"github.com/stepseal/stepseal/handoff/fault"
)

// NoteKind is what a note records.
type NoteKind string

// These are the kinds of note.
const (
	Decision NoteKind = "decision"
	Failure  NoteKind = "failure" // an approach not to retry
	Blocker  NoteKind = "blocker"
	Risk     NoteKind = "risk"
	Remark   NoteKind = "remark" // a part of an imported file that fits no other kind
)

// NoteStatus is the state of a note.
type NoteStatus string

// Only an agent's decision starts out proposed.
const (
	NoteProposed NoteStatus = "proposed"
	NoteOpen     NoteStatus = "open"
	NoteResolved NoteStatus = "resolved"
)

// NoteSpec holds the fields of a note that its author sets.
type NoteSpec struct {
	Kind NoteKind `json:"kind"`
	Text string   `json:"text"`
	Why  string   `json:"why,omitempty"`
	// A decision needs revalidating when its paths change or its date passes.
	Paths      Globs  `json:"paths,omitempty"`
	Revalidate string `json:"revalidate,omitempty"` // YYYY-MM-DD
}

// Note is a decision, a failed approach, a blocker or a risk.
type Note struct {
	ID NoteID `json:"id"`
	NoteSpec
	Status NoteStatus `json:"status"`
	By     Actor      `json:"by"`
	At     time.Time  `json:"at"`
	Step   StepID     `json:"step,omitempty"` // the step that it blocks
	Tree   string     `json:"tree,omitempty"` // the tree when the note was made, to see whether Paths change
	// Lesson, if set, is offered at the task's end in place of the note's own text. If it has no text, nothing is offered.
	Lesson *LessonSpec `json:"lesson,omitempty"`
}

// IsOverdue reports whether the note's date for revalidating has passed.
func (n *Note) IsOverdue(now time.Time) bool {
	return n.Revalidate != "" && now.Format(time.DateOnly) > n.Revalidate
}

// AddNote records a note. An agent's decision is a proposal.
type AddNote struct {
	noCommands
	NoteSpec
	Tree string `json:"tree,omitempty"` // set by the host
}

// Summary implements [Op].
func (op *AddNote) Summary() string { return fmt.Sprintf("noted a %s: %s", op.Kind, op.Text) }

// Texts implements [Request].
func (op *AddNote) Texts() []*string { return []*string{&op.Text, &op.Why} }

func (op *AddNote) apply(c *Contract, ev Event) error {
	if err := op.validate(); err != nil {
		return err
	}
	n := c.addNote(ev, Note{NoteSpec: op.NoteSpec, Tree: op.Tree})
	if n.Kind == Decision && !ev.Actor.IsPerson() {
		proposeDecision(c, ev, n)
	}
	return nil
}

// proposeDecision makes a new decision wait in the inbox for a person.
func proposeDecision(c *Contract, ev Event, n *Note) {
	n.Status = NoteProposed
	c.addItem(ev, Item{Kind: ItemDecision, Summary: n.Text, Why: n.Why, Note: n.ID})
}

// addNote appends an open note with the next id, and returns a pointer into c.
func (c *Contract) addNote(ev Event, n Note) *Note {
	n.ID = NoteID(len(c.Notes) + 1)
	n.Status = NoteOpen
	n.By = ev.Actor
	n.At = ev.At
	c.Notes = append(c.Notes, n)
	return &c.Notes[n.ID-1]
}

// ResolveNote says that a note no longer applies.
type ResolveNote struct {
	noText
	Note NoteID `json:"note"`
}

// Summary implements [Op].
func (op *ResolveNote) Summary() string { return "resolved " + op.Note.String() }

func (op *ResolveNote) apply(c *Contract, ev Event) error {
	if err := ev.Actor.MustBePerson("resolve a note"); err != nil {
		return err
	}
	if op.Note < 1 || int(op.Note) > len(c.Notes) {
		return c.notFound("note", op.Note.String())
	}
	n := &c.Notes[op.Note-1]
	if n.Status == NoteResolved {
		return fault.New(fault.Usage, "note %s is already resolved", n.ID).Try("run `stepseal task show`")
	}
	n.Status = NoteResolved
	c.withdrawItems(func(it *Item) bool { return it.Note == n.ID })
	if s, err := c.Step(n.Step); err == nil && s.Status == Blocked && len(c.Blockers(s.ID)) == 0 {
		s.Status = Pending
	}
	return nil
}

// Blockers lists the open notes that block a step.
func (c *Contract) Blockers(step StepID) []Note {
	var open []Note
	for _, n := range c.Notes {
		if n.Step == step && n.Kind == Blocker && n.Status == NoteOpen {
			open = append(open, n)
		}
	}
	return open
}
