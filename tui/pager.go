package tui

import (
	"fmt"

	"github.com/stepseal/stepseal/handoff/contract"
	"github.com/stepseal/stepseal/handoff/redact"
)

// pager is a dialog that scrolls through a text that may be longer than the screen.
type pager struct {
	title  string
	text   string                  // the text that "y" copies
	render func(cols int) []string // returns lines that are safe to draw
	top    int                     // the first visible line; a value past the last line shows the end
	// reload, if set, loads the text again. Only the packet has it, since a layer above can change that.
	reload func()

	lines     []string // the cached result of render
	linesCols int      // the width that lines were rendered for
}

func (*pager) scope() keyScope { return inPager }

func (p *pager) heading() (string, bool) { return p.title, true }

// move scrolls the text. The next draw applies the upper limit, because only it knows the number of
// lines.
func (p *pager) move(_ *model, rows int) { p.top = max(p.top+rows, 0) }

func (p *pager) copy(m *model) { m.copyToClipboard(redact.Plain(p.text)) }

func (p *pager) draw(_ *model, cols, height int) dialogBody {
	if p.linesCols != cols {
		p.lines = p.render(cols)
		p.linesCols = cols
	}
	p.top = clampIndex(p.top, len(p.lines)-height+1)
	end := min(p.top+height, len(p.lines))
	body := dialogBody{rows: rowsOf(p.lines[p.top:end]...)}
	if len(p.lines) > height {
		body.footer = muted.render(fmt.Sprintf("lines %d–%d of %d", p.top+1, end, len(p.lines)))
	}
	return body
}

func (m *model) copyToClipboard(text string) {
	m.terminal.Copy(text)
	m.showToast(good, "Sent "+contract.Count(len(plainLines(text)), "line")+" to the terminal's clipboard.")
}
