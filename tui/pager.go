package tui

import (
	"fmt"

	"github.com/stepseal/stepseal/handoff/contract"
	"github.com/stepseal/stepseal/handoff/redact"
)

// pager shows a text that may be longer than the screen.
type pager struct {
	title  string
	text   string               // what a copy takes
	render func(w int) []string // lines that are safe to draw
	top    int                  // the first line in sight; beyond the last is the end

	lines []string // as rendered for width
	width int
}

func (*pager) scope() scope { return inPager }

func (p *pager) heading() (string, bool) { return p.title, true }

// move is bounded by the next draw, which knows how many lines there are.
func (p *pager) move(_ *model, rows int) { p.top = max(p.top+rows, 0) }

func (p *pager) copy(m *model) { m.copy(redact.Plain(p.text)) }

func (p *pager) draw(_ *model, w, h int) sheet {
	if p.width != w {
		p.lines = p.render(w)
		p.width = w
	}
	p.top = clamp(p.top, len(p.lines)-h+1)
	end := min(p.top+h, len(p.lines))
	s := sheet{rows: rowsOf(p.lines[p.top:end]...)}
	if len(p.lines) > h {
		s.footer = muted.of(fmt.Sprintf("lines %d–%d of %d", p.top+1, end, len(p.lines)))
	}
	return s
}

func (m *model) copy(text string) {
	m.term.Copy(text)
	m.tell(good, "Sent "+contract.Count(len(plainLines(text)), "line")+" to the terminal's clipboard.")
}
