package tui

import (
	"strings"

	"github.com/charmbracelet/bubbles/cursor"
	"github.com/charmbracelet/bubbles/textinput"
	tea "github.com/charmbracelet/bubbletea"

	"github.com/stepseal/stepseal/handoff/redact"
	"github.com/stepseal/stepseal/tui/console"
)

// input is a line of text that is being edited. Bubbles handles the editing keys. The drawing is
// done here, so that the text wraps and uses the terminal's real cursor.
type input struct{ textinput.Model }

func newInput(value string) input {
	in := textinput.New()
	in.Cursor.SetMode(cursor.CursorHide) // A visible cursor would need a timer to blink.
	in.KeyMap.Paste.SetEnabled(false)    // Its paste key runs a program, and the terminal can paste already.
	in.Focus()
	in.SetValue(redact.Plain(value))
	return input{in}
}

func (in *input) typeKey(key tea.KeyMsg) {
	if key.Paste {
		key.Runes = []rune(strings.TrimRight(redact.Plain(string(key.Runes)), "\n"))
	}
	in.Model, _ = in.Update(key) // It returns no command, since the cursor and the clipboard are off.
}

// draw returns at most maxLines lines around the cursor, and the cursor's position in them.
func (in *input) draw(placeholder string, cols, maxLines int) ([]string, console.Point) {
	if in.Value() == "" {
		return []string{muted.render(truncate(redact.Line(placeholder), cols))}, console.Point{}
	}
	// The added space is the cell that the cursor is on.
	lines := hardWrap(in.Value()+" ", cols)
	upToCursor := hardWrap(string([]rune(in.Value())[:in.Position()])+" ", cols)
	last := len(upToCursor) - 1
	at := console.Point{X: width(upToCursor[last]) - 1, Y: clampIndex(last, len(lines))}

	first := max(at.Y-maxLines+1, 0)
	at.Y -= first
	return lines[first:min(first+maxLines, len(lines))], at
}
