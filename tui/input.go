package tui

import (
	"strings"

	"github.com/charmbracelet/bubbles/cursor"
	"github.com/charmbracelet/bubbles/textinput"
	tea "github.com/charmbracelet/bubbletea"

	"github.com/stepseal/stepseal/handoff/redact"
	"github.com/stepseal/stepseal/tui/console"
)

// input is a line of text being edited. Bubbles edits it; it is drawn here, so
// that it wraps and has the terminal's real cursor.
type input struct{ textinput.Model }

func newInput(value string) input {
	in := textinput.New()
	in.Cursor.SetMode(cursor.CursorHide) // Or it would blink by a timer.
	in.KeyMap.Paste.SetEnabled(false)    // That would run a program; the terminal pastes.
	in.Focus()
	in.SetValue(redact.Plain(value))
	return input{in}
}

func (in *input) typed(key tea.KeyMsg) {
	if key.Paste {
		key.Runes = []rune(strings.TrimRight(redact.Plain(string(key.Runes)), "\n"))
	}
	in.Model, _ = in.Update(key) // With no cursor and no clipboard, it has no commands.
}

// draw returns at most n lines around the cursor, and the cursor's place in them.
func (in *input) draw(placeholder string, w, n int) ([]string, console.Point) {
	if in.Value() == "" {
		return []string{muted.of(clip(redact.Line(placeholder), w))}, console.Point{}
	}
	lines := fold(in.Value()+" ", w)
	before := fold(string([]rune(in.Value())[:in.Position()])+" ", w)
	at := console.Point{X: width(before[len(before)-1]) - 1, Y: clamp(len(before)-1, len(lines))}
	first := max(at.Y-n+1, 0)
	at.Y -= first
	return lines[first:min(first+n, len(lines))], at
}
