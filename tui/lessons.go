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

// lessonList is the dialog that lists the lessons of earlier tasks, with the selected lesson's text
// below the list.
type lessonList struct {
	all      []view.Lesson
	selected int
}

func (*lessonList) scope() keyScope { return inLessons }

func (*lessonList) heading() (string, bool) { return "Lessons", true }

func (m *model) openLessons() { m.openLessonsAt("") }

// openLessonsAt loads the lessons and opens their list. It selects the lesson with the given id, or
// else the first.
func (m *model) openLessonsAt(id string) {
	sendRequest(m, jobBlocking, "Reading the lessons", call(api.LessonSearch, api.SearchParams{}), func(all []view.Lesson) {
		index := slices.IndexFunc(all, func(l view.Lesson) bool { return l.ID == id })
		m.openLayer(&lessonList{all: all, selected: max(index, 0)})
	})
}

func (l *lessonList) move(_ *model, rows int) { l.selected = clampIndex(l.selected+rows, len(l.all)) }

func needLesson(m *model) string {
	l, ok := findLayer[*lessonList](m)
	return unless(ok && len(l.all) > 0, "There is no lesson yet. a keeps one.")
}

func needUntrusted(m *model) string {
	if why := needLesson(m); why != "" {
		return why
	}
	l, _ := findLayer[*lessonList](m)
	return unless(l.all[l.selected].Unreviewed, "It is trusted already.")
}

func (l *lessonList) openSelected(m *model) {
	lesson := &l.all[l.selected]
	render := func(cols int) []string { return lessonLines(lesson, cols) }
	m.pushLayer(&pager{title: lesson.ID, text: lesson.Text, render: render})
}

func (l *lessonList) trust(m *model) { l.confirm(m, api.ReviewParams{TrustOnly: true}) }

func (l *lessonList) review(m *model) { l.confirm(m, api.ReviewParams{}) }

// confirm marks the selected lesson as trusted. Unless params.TrustOnly is set, it also renews the
// lesson's dates.
func (l *lessonList) confirm(m *model, params api.ReviewParams) {
	id := l.all[l.selected].ID
	params.IDs = []string{id}
	sendRequest(m, jobBlocking, "Saving", call(api.LessonReview, params), func([]view.Lesson) {
		m.showToast(good, "Agents on this machine may now be told it.")
		m.openLessonsAt(id)
	})
}

func (m *model) addLesson() {
	text := textField("Lesson", "", "what a later task should know").require()
	why := textField("Why", "", "what showed it (optional)")
	path := textField("Files", "", "a glob, such as db/** (optional)")
	m.pushLayer(&form{
		title:  "Keep a lesson",
		help:   "Later tasks that it bears on are told it, as background.",
		fields: []*field{text, why, path},
		save: func() {
			spec := contract.LessonSpec{Text: text.text(), Why: why.text(), Paths: nonEmptyTexts(path)}
			sendRequest(m, jobBlocking, "Saving", call(api.LessonAdd, spec), func(l view.LessonAdded) {
				if l.Lesson == nil { // The host treated the caller as an agent, so the lesson is only proposed.
					m.popLayer()
					m.showToast(warning, asSentence(view.ItemText(l.Item)))
					return
				}
				m.showToast(good, fmt.Sprintf("Wrote %s. Commit it to share it.", l.File))
				m.openLessonsAt(l.ID)
			})
		},
	})
}

// lessonsHint returns a sentence that points to the lessons proposed when a task ended, or "" if
// there are none.
func (m *model) lessonsHint(task *view.Task) string {
	isOpenLesson := func(item contract.Item) bool {
		return item.Kind == contract.ItemLesson && item.Status == contract.ItemOpen
	}
	if task == nil || !slices.ContainsFunc(task.Inbox, isOpenLesson) {
		return ""
	}
	return m.leaderKey("i") + " offers its notes as lessons."
}

func (l *lessonList) draw(_ *model, cols, height int) dialogBody {
	if len(l.all) == 0 {
		return emptyListBody("No lessons yet. Press a to keep one.",
			"When a task ends, its decisions and failed approaches come to the inbox, for you to keep or drop.", cols)
	}
	rows := scrollWindow(len(l.all), l.selected, listHeight(height), func(i int) []row {
		lesson := &l.all[i]
		firstFlag := warning.render(cmp.Or(lesson.Flags()...))
		line := justify(redact.Line(lesson.Text), firstFlag, cols)
		return itemRows(i == l.selected, selectOrOpen(i-l.selected, l.openSelected), line)
	})
	return listAboveDetails(rows, lessonLines(&l.all[l.selected], cols), cols, height)
}

func lessonLines(lesson *view.Lesson, cols int) []string {
	const labelCols = 9
	return slices.Concat(
		wordWrap(lesson.Text, cols),
		[]string{""},
		labeledLines("doubts", labelCols, warning, strings.Join(lesson.Flags(), "; "), cols),
		labeledLines("about", labelCols, plain, strings.Join(lesson.Paths, ", "), cols),
		labeledLines("from", labelCols, plain, lesson.Task, cols),
		labeledLines("evidence", labelCols, plain, strings.Join(lesson.Evidence, "\n"), cols),
		labeledLines("owner", labelCols, plain, lesson.Owner, cols),
		labeledLines("reviewed", labelCols, plain, lesson.Reviewed, cols),
		labeledLines("file", labelCols, plain, lesson.File.String(), cols),
	)
}
