package tui

import (
	"slices"
	"strings"

	"github.com/stepseal/stepseal/handoff/redact"
	"github.com/stepseal/stepseal/tui/console"
)

// dialog is a layer that is drawn in a frame of its own.
type dialog interface {
	layer
	// heading names it, and says whether it wants the whole stage.
	heading() (title string, large bool)
	// draw fills at most w by h cells.
	draw(m *model, w, h int) sheet
}

// sheet is a dialog's content.
type sheet struct {
	rows   []row
	cursor *console.Point // from the first row
	footer string
}

// emptySheet says that a list has nothing in it, and how something gets there.
func emptySheet(state, how string, w int) sheet {
	return sheet{rows: rowsOf(slices.Concat(wrap(state, w), []string{""}, muted.each(wrap(how, w)))...)}
}

// overDetails puts a list above as much of its selected item as fits.
func overDetails(list []row, details []string, w, h int) sheet {
	list = append(list, row{text: muted.of(strings.Repeat("─", w))})
	if room := max(h-len(list), 1); len(details) > room {
		details = append(slices.Clip(details[:room-1]), warning.of("There is more. Enter shows it all."))
	}
	return sheet{rows: append(list, rowsOf(details...)...)}
}

// pad puts a blank row above and below.
func (s *sheet) pad() {
	s.rows = slices.Concat([]row{{}}, s.rows, []row{{}})
	if s.cursor != nil {
		s.cursor.Y++
	}
}

// A small dialog's width, and the columns kept clear on each side of it.
const smallCols, smallMargin = 72, 4

// canvas collects a scene, and the places in it that answer a click.
type canvas struct {
	console.Scene
	targets []target
}

func (c *canvas) put(x, y int, lines ...string) {
	c.Boxes = append(c.Boxes, console.Box{Point: console.Point{X: x, Y: y}, Lines: lines})
}

// putRows draws rows between a frame's sides, and pads them to fill the area.
func (c *canvas) putRows(e edge, area console.Rect, rows []row) {
	rows = append(rows, make([]row, max(area.H-len(rows), 0))...)
	for i, r := range rows[:max(area.H, 0)] {
		c.put(area.X, area.Y+i, e.sides(r, area.W))
		if r.click != nil {
			c.targets = append(c.targets, target{console.Rect{X: area.X, Y: area.Y + i, W: area.W, H: 1}, r.click})
		}
	}
}

// putFrame draws a sheet in a frame that has the focus.
func (c *canvas) putFrame(area console.Rect, title string, s sheet) {
	e := edge(accent)
	c.put(area.X, area.Y, e.rule("┌", title, "┐", area.W))
	c.putRows(e, inset(area, 0, border), s.rows)
	c.put(area.X, area.Y+area.H-1, e.rule("└", s.footer, "┘", area.W))
}

// scene draws the whole screen, back to front.
func (m *model) scene() console.Scene {
	l := m.layout()
	c := &canvas{Scene: console.Scene{Size: m.size, Pane: l.pane, Focus: m.focus()}}
	if l.header.H > 0 {
		c.put(0, l.header.Y, m.header(l.header.W, l.stage == l.pane))
	}
	m.drawStage(c, l)
	m.drawContract(c, l)
	if d, ok := m.top().(dialog); ok {
		c.targets = nil
		c.Veiled = true
		m.drawDialog(c, d, l)
	}
	m.drawCrib(c, l.stage)
	m.drawFooter(c, l)
	m.targets = c.targets
	return c.Scene
}

func (m *model) focus() console.Focus {
	switch m.top().(type) {
	case nil:
		if m.scopes() == nil && m.job(holding) == nil && !m.leaving {
			return console.FocusPane
		}
	case *sidebar, *menu, *history, *tasks, *lessons, *plans, *actions:
		return console.FocusList
	}
	return console.FocusText
}

func (m *model) drawContract(c *canvas, l layout) {
	_, expanded := m.top().(*sidebar)
	if l.progress.H > 0 {
		c.put(0, l.progress.Y, m.progressLine(l.progress.W))
		c.targets = append(c.targets, target{l.progress, (*model).toggleSidebar})
	}
	switch {
	case l.sidebar.W > 0:
		m.drawSidebar(c, l.sidebar)
	case expanded:
		c.Veiled = true
		m.drawSidebar(c, l.drawer)
	}
}

// drawStage draws what surrounds the agent's screen, or stands in for it.
func (m *model) drawStage(c *canvas, l layout) {
	c.targets = append(c.targets, target{l.stage, (*model).closeAll})
	if m.session == nil && m.greeted && m.top() == nil && m.job(holding) == nil {
		for i, line := range []string{"No agent is running.", muted.of("Press Enter to choose one.")} {
			line = clip(line, l.pane.W)
			if i < l.pane.H {
				c.put(l.pane.X+(l.pane.W-width(line))/2, l.pane.Y+max(l.pane.H/2-1, 0)+i, line)
			}
		}
	}
	if l.stage == l.pane {
		return
	}
	e := edge(muted)
	title := ""
	if m.session != nil {
		title = sessionName(m.session)
	}
	if _, scrolling := m.top().(browser); scrolling || m.top() == nil && live(m.session) {
		title = focused.of(title)
	}
	sides := slices.Repeat([]string{role(e).of("│")}, l.pane.H)
	c.put(l.stage.X, l.stage.Y, e.rule("┌", title, "┐", l.stage.W))
	c.put(l.stage.X, l.pane.Y, sides...)
	c.put(l.pane.X+l.pane.W, l.pane.Y, sides...)
	c.put(l.stage.X, l.pane.Y+l.pane.H, e.rule("└", m.bannerText(), "┘", l.stage.W))
}

func (m *model) drawDialog(c *canvas, d dialog, l layout) {
	area := l.stage
	stage := l.stage
	// A flash grows upwards from the row above the hints, and must hide nothing.
	area.H -= max(len(m.statusLines(m.size.Cols))-l.progress.H, 0)
	_, large := d.heading()
	if !large {
		area.W = min(stage.W, smallCols)
		area.X += (stage.W - area.W) / 2
	}
	if area.W <= 2*padding || area.H <= 2*border {
		c.put(stage.X, stage.Y, fit("Too small. Esc goes back.", stage.W))
		return
	}
	s := d.draw(m, area.W-2*padding, area.H-2*border)
	if !large {
		if len(s.rows)+2 <= area.H-2*border {
			s.pad()
		}
		height := min(area.H, len(s.rows)+2*border)
		// Above the middle, and so that a change of height hardly moves it.
		area.Y = area.Y + min(stage.H/6, (area.H-height)/2)
		area.H = height
		from := max(area.X-smallMargin, l.pane.X)
		c.put(from, area.Y, slices.Repeat([]string{blanks(min(area.W+2*smallMargin, l.pane.W))}, area.H)...)
	}
	c.putFrame(area, focused.of(clipLeft(m.trail(), area.W-2*padding)), s)
	if s.cursor != nil && s.cursor.Y < area.H-2*border {
		c.Cursor = &console.Point{X: area.X + padding + s.cursor.X, Y: area.Y + border + s.cursor.Y}
	}
}

// trail names the open dialogs, which Esc goes back through.
func (m *model) trail() string {
	var titles []string
	for _, l := range m.layers {
		if d, ok := l.(dialog); ok {
			title, _ := d.heading()
			titles = append(titles, redact.Line(title))
		}
	}
	return strings.Join(titles, " › ")
}
