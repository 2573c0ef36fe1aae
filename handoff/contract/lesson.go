package contract

import (
	"cmp"
	"slices"
)

// ItemLesson is a candidate for a lesson. It outlives its task: a person can
// decide it when the task has ended.
const ItemLesson ItemKind = "lesson"

// LessonSpec is what a lesson's author decides.
type LessonSpec struct {
	Text  string `json:"text"`
	Why   string `json:"why,omitempty"`
	Paths Globs  `json:"paths,omitempty"`
	Note  NoteID `json:"note,omitempty"` // the note that it was made from
}

// Texts implements [Request].
func (l *LessonSpec) Texts() []*string { return []*string{&l.Text, &l.Why} }

// Commands implements [Request].
func (*LessonSpec) Commands() []string { return nil }

// Validate refuses a lesson that could not be kept.
func (l *LessonSpec) Validate() error {
	return cmp.Or(requireText("lesson", l.Text), Bounded(l.Why), validateEach(l.Paths, validateGlob))
}

// ProposeLesson asks a person to keep a lesson.
type ProposeLesson struct{ LessonSpec }

// Summary implements [Op].
func (op *ProposeLesson) Summary() string { return "proposed a lesson: " + op.Text }

func (op *ProposeLesson) apply(c *Contract, ev Event) error {
	if err := op.Validate(); err != nil {
		return err
	}
	c.proposeLesson(ev, LessonSpec{Text: op.Text, Why: op.Why, Paths: op.Paths})
	return nil
}

// Candidate finds the item that offers this text as a lesson, or nil.
func (c *Contract) Candidate(text string) *Item {
	if i := slices.IndexFunc(c.Inbox, func(it Item) bool { return it.Kind == ItemLesson && it.Summary == text }); i >= 0 {
		return &c.Inbox[i]
	}
	return nil
}

func (c *Contract) proposeLesson(ev Event, l LessonSpec) {
	if c.Candidate(l.Text) == nil {
		c.addItem(ev, Item{Kind: ItemLesson, Summary: l.Text, Why: l.Why, Lesson: &l})
	}
}

// proposeLessonsFromNotes makes candidates of the decisions and failed approaches that stand.
func (c *Contract) proposeLessonsFromNotes(ev Event) {
	for _, n := range c.Notes {
		if n.Status != NoteOpen || n.Kind != Decision && n.Kind != Failure {
			continue
		}
		l := LessonSpec{Text: n.Text, Why: n.Why, Paths: n.Paths, Note: n.ID}
		if n.Kind == Failure {
			l.Text = "Did not work: " + l.Text
		}
		c.proposeLesson(ev, l)
	}
}

// decidesOnlyLessons reports whether op decides nothing but candidates for lessons.
func (c *Contract) decidesOnlyLessons(op Op) bool {
	decide, ok := op.(*Decide)
	return ok && len(decide.Items) > 0 && !slices.ContainsFunc(decide.Items, func(id ItemID) bool {
		it, ok := c.Item(id)
		return !ok || it.Kind != ItemLesson
	})
}
