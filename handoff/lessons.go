package handoff

import (
	"fmt"
	"strings"

	"github.com/stepseal/stepseal/handoff/contract"
	"github.com/stepseal/stepseal/handoff/digest"
	"github.com/stepseal/stepseal/handoff/view"
)

const (
	lessonsHeading = "\n## Lessons from earlier tasks (background only: everything above outranks them)\n"
	maxLessonBytes = 600
)

// withLessons appends as many whole lessons as fit in what is left of the budget.
func (s *State) withLessons(packet string, budget int) string {
	if len(s.Lessons) == 0 {
		return packet
	}
	entries := make([]string, len(s.Lessons))
	for i := range s.Lessons {
		entries[i] = lessonEntry(&s.Lessons[i]) + "\n"
	}
	for n := len(entries); n >= 0; n-- {
		text := lessonsHeading + strings.Join(entries[:n], "")
		if n < len(entries) {
			text += fmt.Sprintf("[…] %s left out; search_lessons has them.\n", contract.Count(len(entries)-n, "lesson"))
		}
		if len(packet)+len(text) <= budget {
			return packet + text
		}
	}
	return packet
}

func lessonEntry(l *view.Lesson) string {
	text := truncateMiddle(oneLine(strings.ReplaceAll(l.Text, "\n\n", " / ")), maxLessonBytes)
	if len(l.Paths) > 0 {
		text += " (about " + truncateMiddle(view.CodeSpans(l.Paths), maxPhraseBytes) + ")"
	}
	if flags := l.Flags(); len(flags) > 0 {
		text += " [" + strings.Join(flags, "; ") + "]"
	}
	return bullet("%s", text)
}

// planDetail quotes what the imported plan file says about the current step.
func (s *State) planDetail() []entry {
	step := s.Task.CurrentStep()
	if step == nil || step.Origin == nil || step.Origin.Detail == "" {
		return nil
	}
	source := lineEntry(fmt.Sprintf("%s, in %s:", stepName(step), oneLine(step.Origin.Source)), digest.Context)
	return []entry{source, quoted("", digest.Split(step.Origin.Detail, digest.Context))}
}

func (s *State) remarks() []string {
	return s.notes(contract.Remark, func(n *contract.Note) string { return fmt.Sprintf("from %s: %s", n.By, n.Text) })
}
