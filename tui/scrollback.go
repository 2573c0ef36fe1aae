package tui

import (
	"fmt"

	tea "github.com/charmbracelet/bubbletea"

	"github.com/stepseal/stepseal/handoff/contract"
	"github.com/stepseal/stepseal/session/api/pane"
	"github.com/stepseal/stepseal/tui/console"
)

// scrollbackLayer is a layer that works on the pane's scrollback, and so leaves the pane visible.
// The host does the searching and selecting, and draws the highlights.
type scrollbackLayer interface {
	layer
	// hintsPrefix returns the text that starts the hints row.
	hintsPrefix() string
}

// scrollback is the layer in which the keys scroll the pane through the agent's earlier output.
type scrollback struct {
	console.Scrolled
	browse func(pane.Browse)
	query  string
}

func (*scrollback) scope() keyScope { return inScrollback }

func (m *model) openScrollback() { m.openLayer(&scrollback{browse: m.terminal.Browse}) }

func (s *scrollback) move(_ *model, rows int) { s.browse(pane.Scroll(rows)) }

// onClose clears the search, and returns to the live screen.
func (s *scrollback) onClose(m *model) {
	s.search("")
	s.move(m, maxMove)
}

func (s *scrollback) hintsPrefix() string {
	text := "Scrollback"
	switch {
	case s.query != "":
		text = s.matchStatus()
	case s.Offset > 0:
		text = fmt.Sprintf("Scrollback %d/%d", s.Offset, s.History)
	}
	return badge(text)
}

func badge(text string) string { return " " + selection.render(" "+text+" ") + "  " }

func (s *scrollback) matchStatus() string {
	if s.Matches == 0 {
		return "No match"
	}
	return fmt.Sprintf("Match %d of %d", s.Match, s.Matches)
}

func (m *model) onScrolled(to console.Scrolled) {
	if s, ok := findLayer[*scrollback](m); ok {
		s.Scrolled = to
	}
}

func (s *scrollback) search(query string) {
	s.query = query
	s.browse(pane.Search{Text: query})
}

func (s *scrollback) olderMatch(*model) { s.browse(pane.Search{Text: s.query, Step: -1}) }
func (s *scrollback) newerMatch(*model) { s.browse(pane.Search{Text: s.query, Step: 1}) }

func needQuery(m *model) string {
	s, ok := findLayer[*scrollback](m)
	return unless(ok && s.query != "", "Nothing has been searched for. Press / first.")
}

func (m *model) copyPane()       { m.terminal.Browse(pane.Copy{}) }
func (m *model) copyScrollback() { m.terminal.Browse(pane.Copy{All: true}) }

func (m *model) onCopied(c console.Copied) {
	if c.Text == "" { // Copying an empty text would clear the clipboard.
		m.showToast(plain, "There is no text there to copy.")
		return
	}
	m.copyToClipboard(c.Text)
	if c.Truncated {
		m.showToast(warning, fmt.Sprintf("Sent only the newest %d MiB to the terminal's clipboard.", pane.MaxCopy>>20))
	}
}

// searchPrompt is the layer that reads a search query. It searches after every key.
type searchPrompt struct {
	scrollback *scrollback
	query      input
}

const (
	searchLabel = " / "
	searchCols  = 30
)

func (s *scrollback) openSearch(m *model) {
	s.search("")
	m.pushLayer(&searchPrompt{scrollback: s, query: newInput("")})
}

func (*searchPrompt) scope() keyScope { return inSearch }

func (prompt *searchPrompt) typeKey(key tea.KeyMsg) {
	prompt.query.typeKey(key)
	if prompt.query.Value() != prompt.scrollback.query {
		prompt.scrollback.search(prompt.query.Value())
	}
}

func (prompt *searchPrompt) cancel(m *model) {
	prompt.scrollback.search("")
	m.popLayer()
}

func (prompt *searchPrompt) hintsPrefix() string {
	line, _ := prompt.query.draw("text to find", searchCols, 1)
	prefix := focused.render(searchLabel) + fitWidth(line[0], searchCols)
	if prompt.scrollback.query == "" {
		return prefix + " "
	}
	return prefix + badge(prompt.scrollback.matchStatus())
}

// cursor returns the cursor's position in the hints row.
func (prompt *searchPrompt) cursor(row console.Rect) *console.Point {
	_, at := prompt.query.draw("", searchCols, 1)
	return &console.Point{X: min(len(searchLabel)+at.X, row.W-1), Y: row.Y}
}

// lineSelector is the layer that selects lines to copy. The user first moves to the starting line,
// and then extends the selection from there.
type lineSelector struct {
	scrollback  *scrollback
	isExtending bool
}

func (s *scrollback) openSelector(m *model) {
	m.terminal.Browse(pane.SelectRow)
	m.pushLayer(&lineSelector{scrollback: s})
}

func (*lineSelector) scope() keyScope { return inSelection }

func (s *lineSelector) move(m *model, rows int) { s.scrollback.move(m, rows) }

func (*lineSelector) onClose(m *model) { m.terminal.Browse(pane.SelectNothing) }

func (s *lineSelector) hintsPrefix() string {
	return badge(contract.Count(max(s.scrollback.Selected, 1), "row") + " selected")
}

func (s *lineSelector) toggle(m *model) {
	kind := pane.SelectRow
	s.isExtending = !s.isExtending
	if s.isExtending {
		kind = pane.SelectRange
	}
	m.terminal.Browse(kind)
}

func (s *lineSelector) toggleHint() string {
	if s.isExtending {
		return "start again"
	}
	return "extend from here"
}

func (*lineSelector) copy(m *model) {
	m.copyPane()
	m.popLayer()
}
