package tui

import (
	"strings"

	tea "github.com/charmbracelet/bubbletea"

	"github.com/stepseal/stepseal/handoff/redact"
	"github.com/stepseal/stepseal/tui/console"
)

// field is one input of a form. It takes either text or a choice among options.
type field struct {
	input
	label       string
	placeholder string
	required    bool

	initial      string // the value that the field started with
	initialShown string // that value as the input holds it, without line breaks or control characters

	options  []string // if there are any, the user chooses one instead of typing
	chosen   int
	onChange func() // optional; called after each key in a field with options
}

func textField(label, value, placeholder string) *field {
	in := newInput(value)
	return &field{label: label, placeholder: placeholder, input: in, initial: value, initialShown: in.Value()}
}

func (f *field) require() *field {
	f.required = true
	return f
}

func (f *field) text() string { return strings.TrimSpace(f.Value()) }

// exactText returns the field's text. If the user did not edit it, the result is the initial value
// byte for byte, including any line breaks that the input cannot show.
func (f *field) exactText() string {
	if f.Value() == f.initialShown {
		return f.initial
	}
	return f.text()
}

// nonEmptyTexts returns the texts of the fields that are not empty. The result is never nil.
func nonEmptyTexts(fields ...*field) []string {
	texts := []string{}
	for _, f := range fields {
		if f.exactText() != "" {
			texts = append(texts, f.exactText())
		}
	}
	return texts
}

// form is a dialog with a few fields. Its save function closes it only after the host accepts the
// values, so the user loses nothing if the host refuses.
type form struct {
	title   string
	help    string
	fields  []*field
	current int
	save    func()
}

func (*form) scope() keyScope { return inForm }

func (f *form) heading() (string, bool) { return f.title, false }

func (f *form) nextField(*model)     { f.current = (f.current + 1) % len(f.fields) }
func (f *form) previousField(*model) { f.current = (f.current + len(f.fields) - 1) % len(f.fields) }

func (f *form) enterHint() string {
	if f.current < len(f.fields)-1 {
		return "next"
	}
	return "save"
}

// onEnter moves to the next field, or saves the form from the last one. It first checks that no
// required field up to the current one is empty.
func (f *form) onEnter(m *model) {
	for i, field := range f.fields[:f.current+1] {
		if field.required && field.text() == "" {
			f.current = i
			m.showToast(warning, field.label+" cannot be empty.")
			return
		}
	}
	if f.current < len(f.fields)-1 {
		f.current++
		return
	}
	f.save()
}

func (f *form) typeKey(key tea.KeyMsg) {
	field := f.fields[f.current]
	count := len(field.options)
	if count == 0 {
		field.typeKey(key)
		return
	}

	name := keyName(key)
	switch name {
	case "left":
		field.chosen = (field.chosen + count - 1) % count
	case "right", "space":
		field.chosen = (field.chosen + 1) % count
	default: // A letter chooses the option that starts with it.
		for i, option := range field.options {
			if option[:1] == name {
				field.chosen = i
			}
		}
	}
	if field.onChange != nil {
		field.onChange()
	}
}

func (f *form) draw(_ *model, cols, height int) dialogBody {
	const maxFieldLines = 4
	labelCols := 0
	for _, field := range f.fields {
		labelCols = max(labelCols, width(field.label)+2)
	}

	var body dialogBody
	for i, field := range f.fields {
		lines, cursor := field.draw(field.placeholder, cols-labelCols, maxFieldLines)
		if len(field.options) > 0 {
			lines = []string{optionsLine(field.options, field.chosen, cols-labelCols)}
		}
		labelStyle := muted
		if i == f.current {
			labelStyle = focused
			if len(field.options) == 0 {
				body.cursor = &console.Point{X: labelCols + cursor.X, Y: len(body.rows) + cursor.Y}
			}
		}
		label := labelStyle.render(fitWidth(field.label, labelCols))
		body.rows = append(body.rows, rowsOf(hangIndent(label, lines)...)...)
	}
	body.rows = append(body.rows, row{})
	body.rows = append(body.rows, rowsOf(muted.renderAll(wordWrap(f.help, cols))...)...)

	// Scroll a tall form so that the cursor stays visible.
	if body.cursor != nil && body.cursor.Y >= height {
		body.rows = body.rows[body.cursor.Y-height+1:]
		body.cursor.Y = height - 1
	}
	return body
}

// optionsLine draws a row of options. It leaves out as many of the first ones as it must to keep
// the chosen option visible.
func optionsLine(names []string, chosen, cols int) string {
	const gap = "  "
	parts := make([]string, len(names))
	for i, name := range names {
		parts[i] = muted.render("○ " + redact.Line(name))
		if i == chosen {
			parts[i] = focused.render("● " + redact.Line(name))
		}
	}

	first := 0
	ellipsis := ""
	for first < chosen && width(ellipsis+strings.Join(parts[first:chosen+1], gap)) >= cols {
		first++
		ellipsis = muted.render("…") + gap
	}
	return truncate(ellipsis+strings.Join(parts[first:], gap), cols)
}
