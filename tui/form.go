package tui

import (
	"strings"

	tea "github.com/charmbracelet/bubbletea"

	"github.com/stepseal/stepseal/handoff/redact"
	"github.com/stepseal/stepseal/tui/console"
)

// field is a question of a form: for text, or for one of some options.
type field struct {
	label       string
	placeholder string
	required    bool
	input
	given, shown string // the first value, and as much of it as a field can hold

	options []string
	chosen  int
	changed func() // optional; hears of another choice
}

func textField(label, value, placeholder string) *field {
	in := newInput(value)
	return &field{label: label, placeholder: placeholder, input: in, given: value, shown: in.Value()}
}

func (f *field) require() *field {
	f.required = true
	return f
}

func (f *field) text() string { return strings.TrimSpace(f.Value()) }

// exact is the text, or if that was left alone the given value, with any line breaks.
func (f *field) exact() string {
	if f.Value() == f.shown {
		return f.given
	}
	return f.text()
}

// filled lists the texts of those fields that have one. It is never nil.
func filled(fields ...*field) []string {
	texts := []string{}
	for _, f := range fields {
		if f.exact() != "" {
			texts = append(texts, f.exact())
		}
	}
	return texts
}

// form asks a few questions. It stays open until the host has taken the
// answers, so that a refusal loses none.
type form struct {
	title  string
	about  string
	fields []*field
	at     int
	save   func()
}

func (*form) scope() scope { return inForm }

func (f *form) heading() (string, bool) { return f.title, false }

func (f *form) next(*model)     { f.at = (f.at + 1) % len(f.fields) }
func (f *form) previous(*model) { f.at = (f.at + len(f.fields) - 1) % len(f.fields) }

func (f *form) verb() string {
	if f.at < len(f.fields)-1 {
		return "next"
	}
	return "save"
}

func (f *form) enter(m *model) {
	for i, field := range f.fields[:f.at+1] {
		if field.required && field.text() == "" {
			f.at = i
			m.tell(warning, field.label+" cannot be empty.")
			return
		}
	}
	if f.at < len(f.fields)-1 {
		f.at++
		return
	}
	f.save()
}

func (f *form) typed(key tea.KeyMsg) {
	field := f.fields[f.at]
	n := len(field.options)
	if n == 0 {
		field.typed(key)
		return
	}
	switch name := keyName(key); name {
	case "left":
		field.chosen = (field.chosen + n - 1) % n
	case "right", "space":
		field.chosen = (field.chosen + 1) % n
	default:
		for i, option := range field.options {
			if option[:1] == name {
				field.chosen = i
			}
		}
	}
	if field.changed != nil {
		field.changed()
	}
}

func (f *form) draw(_ *model, w, h int) sheet {
	const mostLines = 4
	column := 0
	for _, field := range f.fields {
		column = max(column, width(field.label)+2)
	}
	var s sheet
	for i, field := range f.fields {
		label := muted
		lines, at := field.draw(field.placeholder, w-column, mostLines)
		if len(field.options) > 0 {
			lines = []string{choices(field.options, field.chosen, w-column)}
		}
		if i == f.at {
			label = focused
			if len(field.options) == 0 {
				s.cursor = &console.Point{X: column + at.X, Y: len(s.rows) + at.Y}
			}
		}
		s.rows = append(s.rows, rowsOf(hang(label.of(fit(field.label, column)), lines)...)...)
	}
	s.rows = append(append(s.rows, row{}), rowsOf(muted.each(wrap(f.about, w))...)...)
	if s.cursor != nil && s.cursor.Y >= h {
		s.rows = s.rows[s.cursor.Y-h+1:]
		s.cursor.Y = h - 1
	}
	return s
}

// choices draws a row of options, from far enough along that the chosen one fits.
func choices(names []string, chosen, w int) string {
	const gap = "  "
	parts := make([]string, len(names))
	for i, name := range names {
		parts[i] = muted.of("○ " + redact.Line(name))
		if i == chosen {
			parts[i] = focused.of("● " + redact.Line(name))
		}
	}
	first := 0
	lead := ""
	for first < chosen && width(lead+strings.Join(parts[first:chosen+1], gap)) >= w {
		first = first + 1
		lead = muted.of("…") + gap
	}
	return clip(lead+strings.Join(parts[first:], gap), w)
}
