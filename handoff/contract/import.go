package contract

import (
	"cmp"
	"crypto/sha256"
	"fmt"
	"slices"

	"github.com/stepseal/stepseal/handoff/fault"
)

// Remark is the kind of note that keeps a part of an imported file which fits
// no other kind.
const Remark NoteKind = "remark"

// Import brings a plan file into a task, or brings the task up to date with it.
// Only what has changed in the file since its last import is applied, so the
// work and the edits made here stay.
type Import struct {
	Source       string         `json:"source"` // the file, then "#" and the part selected
	Title        string         `json:"title"`
	Objective    string         `json:"objective"`
	Constraints  []string       `json:"constraints,omitempty"`
	Requirements []string       `json:"requirements,omitempty"`
	Steps        []ImportedStep `json:"steps,omitempty"`
	Notes        []NoteSpec     `json:"notes,omitempty"`
}

// ImportedStep is a step as a plan file has it.
type ImportedStep struct {
	Key    string     `json:"key,omitempty"` // its id in the file
	Title  string     `json:"title"`
	Detail string     `json:"detail,omitempty"`
	Phase  string     `json:"phase,omitempty"`
	Status StepStatus `json:"status"` // pending, active, blocked or claimed
	Checks []string   `json:"checks,omitempty"`
	After  []int      `json:"after,omitempty"` // places in the plan, from 0
	Line   int        `json:"-"`               // for messages about it
}

// Origin is what a plan file said of a step when it was last imported.
type Origin struct {
	Source string     `json:"source"`
	Key    string     `json:"key,omitempty"`
	Title  string     `json:"title"`
	Detail string     `json:"detail,omitempty"`
	Phase  string     `json:"phase,omitempty"`
	Status StepStatus `json:"status"` // dropped, once the file no longer has it
	Checks []string   `json:"checks,omitempty"`
	After  []StepID   `json:"after,omitempty"`
}

// Source is a plan file that a task has imported.
type Source struct {
	Name string `json:"name"`
	// Said are the digests of the terms that it has given, so that one which a
	// person then edits or removes does not come back.
	Said []string `json:"said"`
}

// Imported reports whether the task has imported that source.
func (c *Contract) Imported(source string) bool {
	return slices.ContainsFunc(c.Sources, func(s Source) bool { return s.Name == source })
}

// Summary implements [Op].
func (op *Import) Summary() string {
	return fmt.Sprintf("imported %s from %s", Count(len(op.Steps), "step"), op.Source)
}

// Prose points at the op's free text.
func (op *Import) Prose() []*string {
	texts := slices.Concat(pointersTo(op.Constraints), pointersTo(op.Requirements), []*string{&op.Title, &op.Objective})
	for i := range op.Steps {
		s := &op.Steps[i]
		texts = append(texts, &s.Key, &s.Title, &s.Detail, &s.Phase)
	}
	for i := range op.Notes {
		texts = append(texts, &op.Notes[i].Text, &op.Notes[i].Why)
	}
	return texts
}

func (op *Import) apply(c *Contract, ev Event) error {
	if err := cmp.Or(ev.Actor.MustBePerson("import a plan"), op.validate()); err != nil {
		return err
	}
	known := setOf(c.Commands())
	if err := op.mergeSteps(c, ev); err != nil {
		return err
	}
	op.mergeTerms(c)
	op.mergeNotes(c, ev)
	c.Unaccepted = union(c.Unaccepted, slices.DeleteFunc(c.Commands(), func(command string) bool { return known[command] }))
	c.askAboutUnaccepted(ev, op.Source)
	return nil
}

func (op *Import) validate() error {
	for _, s := range op.Steps {
		stray := func(place int) bool { return place < 0 || place >= len(op.Steps) }
		if !slices.Contains([]StepStatus{Pending, Active, Blocked, Claimed}, s.Status) || slices.ContainsFunc(s.After, stray) {
			return fault.New(fault.Usage, "the imported step %q has an impossible status or order", s.Title)
		}
		if err := cmp.Or(requireText("step's title", s.Title), validateEach(s.Checks, nonEmpty("check"))); err != nil {
			return err
		}
	}
	for _, text := range op.Prose() {
		if err := Bounded(*text); err != nil {
			return err
		}
	}
	return requireText("source", op.Source)
}

// mergeTerms gives a title and an objective only to a task that the file began.
func (op *Import) mergeTerms(c *Contract) {
	c.Sources = slices.Clone(c.Sources)
	if !c.Imported(op.Source) {
		c.Sources = append(c.Sources, Source{Name: op.Source})
	}
	source := &c.Sources[slices.IndexFunc(c.Sources, func(s Source) bool { return s.Name == op.Source })]
	digest := func(kind, text string) string { return fmt.Sprintf("%.6x", sha256.Sum256([]byte(kind+text))) }
	said := setOf(source.Said)
	news := func(kind, text string) bool {
		sum := digest(kind, text)
		if said[sum] || text == "" {
			return false
		}
		said[sum] = true
		source.Said = append(slices.Clip(source.Said), sum)
		return true
	}
	var terms Plan
	news("title", op.Title)
	if said[digest("title", c.Title)] {
		terms.Title = op.Title
	}
	news("objective", op.Objective)
	if said[digest("objective", c.Objective)] {
		terms.Objective = op.Objective
	}
	for _, text := range op.Constraints {
		if news("constraint", text) {
			terms.Constraints = append(terms.Constraints, text)
		}
	}
	for _, text := range op.Requirements {
		if news("requirement", text) {
			terms.Requirements = append(terms.Requirements, RequirementSpec{Text: text})
		}
	}
	c.addTerms(terms)
}

// asFileAuthor is the file as an author. Whoever wrote it, it has an agent's standing.
func (op *Import) asFileAuthor(ev Event) Event {
	ev.Actor = Actor{Role: Agent, Name: op.Source}
	return ev
}

// mergeNotes adds the file's new notes, and resolves the risks and remarks that
// it no longer has. Decisions and failed approaches are history, and stay.
func (op *Import) mergeNotes(c *Contract, ev Event) {
	type identity struct {
		kind NoteKind
		text string
	}
	ev = op.asFileAuthor(ev)
	inFile := map[identity]bool{}
	inTask := map[identity]bool{}
	for _, n := range op.Notes {
		inFile[identity{n.Kind, n.Text}] = true
	}
	for i := range c.Notes {
		n := &c.Notes[i]
		inTask[identity{n.Kind, n.Text}] = true
		if n.By == ev.Actor && (n.Kind == Risk || n.Kind == Remark) && !inFile[identity{n.Kind, n.Text}] {
			n.Status = NoteResolved
		}
	}
	for _, spec := range op.Notes {
		if inTask[identity{spec.Kind, spec.Text}] || spec.Text == "" {
			continue
		}
		inTask[identity{spec.Kind, spec.Text}] = true
		if n := c.addNote(ev, Note{NoteSpec: spec}); n.Kind == Decision {
			n.Status = NoteProposed
			c.addItem(ev, Item{Kind: ItemDecision, Summary: n.Text, Why: n.Why, Note: n.ID})
		}
	}
}
