package contract

import (
	"cmp"
	"slices"
)

// LessonSpec holds the fields of a lesson that its author sets.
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

// Validate returns an error if the lesson is empty, too long or has a bad glob.
func (l *LessonSpec) Validate() error {
	return cmp.Or(requireText("lesson", l.Text), CheckLength(l.Why), validateEach(l.Paths, validateGlob))
}

// ProposeLesson asks a person to keep a lesson.
type ProposeLesson struct{ LessonSpec }

// Summary implements [Op].
func (op *ProposeLesson) Summary() string { return "proposed a lesson: " + op.Text }

func (op *ProposeLesson) apply(c *Contract, ev Event) error {
	if err := op.Validate(); err != nil {
		return err
	}
	proposeLesson(c, ev, LessonSpec{Text: op.Text, Why: op.Why, Paths: op.Paths})
	return nil
}

// FindLessonItem returns the item that proposes this text as a lesson, or nil.
func (c *Contract) FindLessonItem(text string) *Item {
	i := slices.IndexFunc(c.Inbox, func(it Item) bool { return it.Kind == ItemLesson && it.Summary == text })
	if i < 0 {
		return nil
	}
	return &c.Inbox[i]
}

// proposeLesson adds a lesson to the inbox, unless the same text was proposed before.
func proposeLesson(c *Contract, ev Event, l LessonSpec) {
	if c.FindLessonItem(l.Text) == nil {
		c.addItem(ev, Item{Kind: ItemLesson, Summary: l.Text, Why: l.Why, Lesson: &l})
	}
}

// proposeLessonsFromNotes proposes each open decision and failed approach as a lesson.
func proposeLessonsFromNotes(c *Contract, ev Event) {
	for _, n := range c.Notes {
		isLessonKind := n.Kind == Decision || n.Kind == Failure
		if n.Status != NoteOpen || !isLessonKind {
			continue
		}
		l := LessonSpec{Text: n.Text, Why: n.Why, Paths: n.Paths, Note: n.ID}
		if n.Kind == Failure {
			l.Text = "Did not work: " + l.Text
		}
		if n.Lesson != nil {
			l.Text = n.Lesson.Text
			l.Why = n.Lesson.Why
		}
		if l.Text != "" {
			proposeLesson(c, ev, l)
		}
	}
}

// decidesOnlyLessons reports whether op is a decision on lesson items and no others.
func decidesOnlyLessons(c *Contract, op Op) bool {
	decide, ok := op.(*DecideItems)
	if !ok || len(decide.Items) == 0 {
		return false
	}
	for _, id := range decide.Items {
		if it, ok := c.Item(id); !ok || it.Kind != ItemLesson {
			return false
		}
	}
	return true
}
