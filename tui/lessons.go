package tui

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/stepseal/stepseal/handoff/contract"
	"github.com/stepseal/stepseal/handoff/redact"
	"github.com/stepseal/stepseal/handoff/view"
	"github.com/stepseal/stepseal/session/api"
)

// lessons lists what earlier tasks taught, over the selected one's text.
type lessons struct {
	all []view.Lesson
	at  int
}

func (*lessons) scope() scope { return inLessons }

func (*lessons) heading() (string, bool) { return "Lessons", true }

func (m *model) openLessons() { m.openLessonsAt("") }

func (m *model) openLessonsAt(id string) {
	ask(m, holding, "Reading the lessons", call(api.LessonSearch, api.SearchParams{}), func(all []view.Lesson) {
		m.open(&lessons{all: all, at: max(slices.IndexFunc(all, func(l view.Lesson) bool { return l.ID == id }), 0)})
	})
}

func (l *lessons) move(_ *model, rows int) { l.at = clamp(l.at+rows, len(l.all)) }

func needLesson(m *model) string {
	l, ok := find[*lessons](m)
	return unless(ok && len(l.all) > 0, "There is no lesson yet. a keeps one.")
}

func needUntrusted(m *model) string {
	if why := needLesson(m); why != "" {
		return why
	}
	l, _ := find[*lessons](m)
	return unless(l.all[l.at].Unreviewed, "It is trusted already.")
}

func (l *lessons) read(m *model) {
	lesson := &l.all[l.at]
	m.push(&pager{title: lesson.ID, text: lesson.Text, render: func(w int) []string { return lessonLines(lesson, w) }})
}

func (l *lessons) trust(m *model)  { l.vouch(m, true) }
func (l *lessons) review(m *model) { l.vouch(m, false) }

func (l *lessons) vouch(m *model, trustOnly bool) {
	id := l.all[l.at].ID
	ask(m, holding, "Saving", call(api.LessonReview, api.ReviewParams{IDs: []string{id}, TrustOnly: trustOnly}), func([]view.Lesson) {
		m.tell(good, "Agents on this machine may now be told it.")
		m.openLessonsAt(id)
	})
}

func (m *model) addLesson() {
	text := textField("Lesson", "", "what a later task should know").require()
	why := textField("Why", "", "what showed it (optional)")
	path := textField("Files", "", "a glob, such as db/** (optional)")
	m.push(&form{
		title:  "Keep a lesson",
		about:  "Later tasks that it bears on are told it, as background.",
		fields: []*field{text, why, path},
		save: func() {
			spec := contract.LessonSpec{Text: text.text(), Why: why.text(), Paths: filled(path)}
			ask(m, holding, "Saving", call(api.LessonAdd, spec), func(l view.Learned) {
				if l.Lesson == nil { // The host took the caller for an agent.
					m.back()
					m.tell(warning, sentence(view.Answer(l.Item)))
					return
				}
				m.tell(good, fmt.Sprintf("Wrote %s. Commit it to share it.", l.File))
				m.openLessonsAt(l.ID)
			})
		},
	})
}

// lessonsOnOffer points at the candidates that a task left when it ended, or is empty.
func (m *model) lessonsOnOffer(t *view.Task) string {
	if t == nil || !slices.ContainsFunc(t.Inbox, func(it contract.Item) bool { return it.Kind == contract.ItemLesson && it.Status == contract.ItemOpen }) {
		return ""
	}
	return m.leader.String() + " i offers its notes as lessons."
}

func (l *lessons) draw(_ *model, w, h int) sheet {
	if len(l.all) == 0 {
		return emptySheet("No lessons yet. Press a to keep one.",
			"When a task ends, its decisions and failed approaches come to the inbox, for you to keep or drop.", w)
	}
	rows := window(len(l.all), l.at, max(h/3, 2), func(i int) []row {
		lesson := &l.all[i]
		return itemRows(i == l.at, selectOrOpen(i-l.at, l.read), spread(redact.Line(lesson.Text), warning.of(cmp.Or(lesson.Flags()...)), w))
	})
	return overDetails(rows, lessonLines(&l.all[l.at], w), w, h)
}

func lessonLines(l *view.Lesson, w int) []string {
	const column = 9
	lines := append(wrap(l.Text, w), "")
	for _, f := range []struct {
		label string
		role  role
		text  string
	}{
		{"doubts", warning, strings.Join(l.Flags(), "; ")},
		{"about", plain, strings.Join(l.Paths, ", ")},
		{"from", plain, l.Task},
		{"evidence", plain, strings.Join(l.Evidence, "\n")},
		{"owner", plain, l.Owner},
		{"reviewed", plain, l.Reviewed},
		{"file", plain, l.File.String()},
	} {
		lines = append(lines, fact(f.label, column, f.role, f.text, w)...)
	}
	return lines
}
