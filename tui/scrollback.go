package tui

import (
	"fmt"

	tea "github.com/charmbracelet/bubbletea"

	"github.com/stepseal/stepseal/handoff/contract"
	"github.com/stepseal/stepseal/session/api/pane"
	"github.com/stepseal/stepseal/tui/console"
)

// browser is a layer that leaves the pane in sight and works on its history.
// The host does the searching and selecting, and draws the marks.
type browser interface {
	layer
	// lead is what the hints row starts with.
	lead() string
}

// scrollback is the pane while the keys move it through the agent's history.
type scrollback struct {
	console.Scrolled
	browse func(pane.Browse)
	query  string
}

func (*scrollback) scope() scope { return inScrollback }

func (m *model) openScrollback() { m.open(&scrollback{browse: m.term.Browse}) }

func (s *scrollback) move(_ *model, rows int) { s.browse(pane.Scroll(rows)) }

func (s *scrollback) closed(m *model) {
	s.find("")
	s.move(m, far)
}

func (s *scrollback) lead() string {
	text := "Scrollback"
	switch {
	case s.query != "":
		text = s.matches()
	case s.Offset > 0:
		text = fmt.Sprintf("Scrollback %d/%d", s.Offset, s.History)
	}
	return badge(text)
}

func badge(text string) string { return " " + selection.of(" "+text+" ") + "  " }

func (s *scrollback) matches() string {
	if s.Matches == 0 {
		return "No match"
	}
	return fmt.Sprintf("Match %d of %d", s.Match, s.Matches)
}

func (m *model) onScrolled(to console.Scrolled) {
	if s, ok := find[*scrollback](m); ok {
		s.Scrolled = to
	}
}

func (s *scrollback) find(query string) {
	s.query = query
	s.browse(pane.Search{Text: query})
}

func (s *scrollback) older(*model) { s.browse(pane.Search{Text: s.query, Step: -1}) }
func (s *scrollback) newer(*model) { s.browse(pane.Search{Text: s.query, Step: 1}) }

func needQuery(m *model) string {
	s, ok := find[*scrollback](m)
	return unless(ok && s.query != "", "Nothing has been searched for. Press / first.")
}

func (m *model) copyPane()    { m.term.Browse(pane.Copy{}) }
func (m *model) copyHistory() { m.term.Browse(pane.Copy{All: true}) }

func (m *model) onCopied(c console.Copied) {
	if c.Text == "" { // Sending it would empty the clipboard.
		m.tell(plain, "There is no text there to copy.")
		return
	}
	m.copy(c.Text)
	if c.Cut {
		m.tell(warning, fmt.Sprintf("Sent only the newest %d MiB to the terminal's clipboard.", pane.MaxCopy>>20))
	}
}

// finder is the prompt of a search, which finds as it is typed.
type finder struct {
	in    *scrollback
	query input
}

const (
	finderPrompt = " / "
	finderCols   = 30
)

func (s *scrollback) openFinder(m *model) {
	s.find("")
	m.push(&finder{in: s, query: newInput("")})
}

func (*finder) scope() scope { return inSearch }

func (f *finder) typed(key tea.KeyMsg) {
	f.query.typed(key)
	if f.query.Value() != f.in.query {
		f.in.find(f.query.Value())
	}
}

func (f *finder) cancel(m *model) {
	f.in.find("")
	m.back()
}

func (f *finder) lead() string {
	line, _ := f.query.draw("text to find", finderCols, 1)
	lead := focused.of(finderPrompt) + fit(line[0], finderCols)
	if f.in.query == "" {
		return lead + " "
	}
	return lead + badge(f.in.matches())
}

// cursor is where typing lands in a hints row.
func (f *finder) cursor(row console.Rect) *console.Point {
	_, at := f.query.draw("", finderCols, 1)
	return &console.Point{X: min(len(finderPrompt)+at.X, row.W-1), Y: row.Y}
}

// selector picks lines to copy: first where to start, and then how far to go.
type selector struct {
	in      *scrollback
	started bool
}

func (s *scrollback) openSelector(m *model) {
	m.term.Browse(pane.SelectRow)
	m.push(&selector{in: s})
}

func (*selector) scope() scope { return inSelection }

func (s *selector) move(m *model, rows int) { s.in.move(m, rows) }

func (*selector) closed(m *model) { m.term.Browse(pane.SelectNothing) }

func (s *selector) lead() string {
	return badge(contract.Count(max(s.in.Selected, 1), "row") + " selected")
}

func (s *selector) toggle(m *model) {
	kind := pane.SelectRow
	s.started = !s.started
	if s.started {
		kind = pane.SelectRange
	}
	m.term.Browse(kind)
}

func (s *selector) verb() string {
	if s.started {
		return "start again"
	}
	return "extend from here"
}

func (*selector) copy(m *model) {
	m.copyPane()
	m.back()
}
