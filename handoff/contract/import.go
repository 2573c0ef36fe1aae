package contract

import (
	"cmp"
	"crypto/sha256"
	"fmt"
	"slices"

	"github.com/stepseal/stepseal/handoff/fault"
)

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
	// Adopted says that the plan is an agent's, and that a person took it up after seeing its
	// commands. Those then wait for no one, and a step that has none shares the task's checks.
	Adopted bool `json:"adopted,omitempty"`
	// Criteria are requirements that follow the file: they change and go when it does.
	Criteria []RequirementSpec `json:"criteria,omitempty"`
	// Reading names the structure of the file that the steps were taken from, if it has several.
	Reading string `json:"reading,omitempty"`
	// Reordered says that the file's steps have changed places since its last import. The task's then follow.
	Reordered bool `json:"reordered,omitempty"`
	// Corrections are what the person changed in the commands of an adopted plan. The steps' origins
	// keep the commands as the plan has them, so that a later version of it does not undo a correction.
	Corrections []Correction `json:"corrections,omitempty"`
}

// ImportedStep is a step as it appears in a plan file.
type ImportedStep struct {
	Key    string     `json:"key,omitempty"` // its id in the file
	Title  string     `json:"title"`
	Detail string     `json:"detail,omitempty"`
	Phase  string     `json:"phase,omitempty"`
	Status StepStatus `json:"status"` // pending, active, blocked or claimed
	Checks []string   `json:"checks,omitempty"`
	After  []int      `json:"after,omitempty"` // indexes into the plan's steps
	Line   int        `json:"-"`               // its line in the file, for messages
	// FormerTitle is another title under which the step may have been imported: its earlier
	// wording, or the title with its markup and numbering, as earlier releases imported it.
	FormerTitle string `json:"former_title,omitempty"`
}

// Origin is what a plan file said about a step at the latest import.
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
	// Seen holds a digest of each title, objective, constraint and requirement
	// imported from the file. If a person edits or removes one, the next import
	// does not bring it back.
	Seen    []string `json:"said"`
	Reading string   `json:"reading,omitempty"` // the [Import.Reading] of the latest import
}

// HasImported reports whether the task has imported that source.
func (c *Contract) HasImported(source string) bool {
	return slices.ContainsFunc(c.Sources, func(s Source) bool { return s.Name == source })
}

// Summary implements [Op].
func (op *Import) Summary() string {
	return fmt.Sprintf("imported %s from %s", Count(len(op.Steps), "step"), op.Source)
}

// Texts returns pointers to the op's free text.
func (op *Import) Texts() []*string {
	texts := slices.Concat(pointersTo(op.Constraints), pointersTo(op.Requirements), []*string{&op.Title, &op.Objective})
	for i := range op.Steps {
		s := &op.Steps[i]
		texts = append(texts, &s.Key, &s.Title, &s.Detail, &s.Phase, &s.FormerTitle)
	}
	for i := range op.Criteria {
		texts = append(texts, &op.Criteria[i].Text)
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
	op.mergeCriteria(c)
	op.mergeNotes(c, ev)
	if op.Adopted {
		correctCommands(c, op.Corrections)
		markSharedChecks(c, op.Source)
		return nil
	}
	newCommands := slices.DeleteFunc(c.Commands(), func(command string) bool { return known[command] })
	c.Unaccepted = union(c.Unaccepted, newCommands)
	askAboutUnaccepted(c, ev, op.Source)
	return nil
}

func (op *Import) validate() error {
	for _, s := range op.Steps {
		hasValidStatus := slices.Contains([]StepStatus{Pending, Active, Blocked, Claimed}, s.Status)
		isOutOfRange := func(index int) bool { return index < 0 || index >= len(op.Steps) }
		if !hasValidStatus || slices.ContainsFunc(s.After, isOutOfRange) {
			return fault.New(fault.Usage, "the imported step %q has an impossible status or order", s.Title)
		}
		if err := cmp.Or(requireText("step's title", s.Title), validateEach(s.Checks, nonEmpty("check"))); err != nil {
			return err
		}
	}
	for _, criterion := range op.Criteria {
		if err := cmp.Or(requireText("requirement", criterion.Text), CheckLength(criterion.Check)); err != nil {
			return err
		}
	}
	for _, text := range op.Texts() {
		if err := CheckLength(*text); err != nil {
			return err
		}
	}
	return requireText("source", op.Source)
}

// mergeTerms adds the file's new constraints and requirements. It updates the
// task's title and objective only if the present ones also came from the file.
func (op *Import) mergeTerms(c *Contract) {
	c.Sources = slices.Clone(c.Sources)
	if !c.HasImported(op.Source) {
		c.Sources = append(c.Sources, Source{Name: op.Source})
	}
	source := &c.Sources[slices.IndexFunc(c.Sources, func(s Source) bool { return s.Name == op.Source })]
	source.Reading = op.Reading

	digest := func(kind, text string) string { return fmt.Sprintf("%.6x", sha256.Sum256([]byte(kind+text))) }
	seen := setOf(source.Seen)
	// markSeen records a text, and reports whether it is new.
	markSeen := func(kind, text string) bool {
		sum := digest(kind, text)
		if seen[sum] || text == "" {
			return false
		}
		seen[sum] = true
		source.Seen = append(slices.Clip(source.Seen), sum)
		return true
	}

	var terms Plan
	markSeen("title", op.Title)
	if seen[digest("title", c.Title)] {
		terms.Title = op.Title
	}
	markSeen("objective", op.Objective)
	if seen[digest("objective", c.Objective)] {
		terms.Objective = op.Objective
	}
	for _, text := range op.Constraints {
		if markSeen("constraint", text) {
			terms.Constraints = append(terms.Constraints, text)
		}
	}
	for _, text := range op.Requirements {
		if markSeen("requirement", text) {
			terms.Requirements = append(terms.Requirements, RequirementSpec{Text: text})
		}
	}
	addTerms(c, terms)
}

// mergeCriteria adds the file's new requirements, gives the others any check that has changed
// in the file, and drops the open ones that the file no longer has.
func (op *Import) mergeCriteria(c *Contract) {
	inFile := map[string]RequirementSpec{}
	for _, criterion := range op.Criteria {
		inFile[criterion.Text] = criterion
	}
	inTask := map[string]bool{}
	for i := range c.Requirements {
		r := &c.Requirements[i]
		latest, isInFile := inFile[r.Text]
		switch {
		case r.Origin == nil || r.Origin.Source != op.Source:
			inTask[r.Text] = inTask[r.Text] || r.Status != RequirementDropped
		case isInFile:
			inTask[r.Text] = true
			if latest.Check != r.Origin.Check && r.Status != RequirementDropped {
				r.Check = latest.Check
				r.Status = RequirementOpen
				r.Origin = &RequirementOrigin{Source: op.Source, Check: latest.Check}
			}
		case r.Status == RequirementOpen:
			r.Status = RequirementDropped
			r.Origin = nil // If the file has it again later, it is new.
		}
	}

	for _, criterion := range op.Criteria {
		if inTask[criterion.Text] {
			continue
		}
		inTask[criterion.Text] = true
		addTerms(c, Plan{Requirements: []RequirementSpec{criterion}})
		c.Requirements[len(c.Requirements)-1].Origin = &RequirementOrigin{Source: op.Source, Check: criterion.Check}
	}
}

// asFileAuthor returns the event with the file as its actor. The file gets only
// an agent's rights, whoever wrote it.
func (op *Import) asFileAuthor(ev Event) Event {
	ev.Actor = Actor{Role: Agent, Name: op.Source}
	return ev
}

// mergeNotes adds the file's new notes, and resolves the risks and remarks that
// the file no longer has. Decisions and failed approaches are history, so they stay.
func (op *Import) mergeNotes(c *Contract, ev Event) {
	type noteKey struct {
		kind NoteKind
		text string
	}
	ev = op.asFileAuthor(ev)
	inFile := map[noteKey]bool{}
	for _, n := range op.Notes {
		inFile[noteKey{n.Kind, n.Text}] = true
	}

	inTask := map[noteKey]bool{}
	for i := range c.Notes {
		n := &c.Notes[i]
		key := noteKey{n.Kind, n.Text}
		inTask[key] = true
		followsFile := n.By == ev.Actor && (n.Kind == Risk || n.Kind == Remark)
		if followsFile && !inFile[key] {
			n.Status = NoteResolved
		}
	}

	for _, spec := range op.Notes {
		key := noteKey{spec.Kind, spec.Text}
		if inTask[key] || spec.Text == "" {
			continue
		}
		inTask[key] = true
		n := c.addNote(ev, Note{NoteSpec: spec})
		if n.Kind == Decision {
			proposeDecision(c, ev, n)
		}
	}
}
