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
	// heading returns the dialog's title, and whether the dialog covers the whole pane.
	heading() (title string, isLarge bool)
	// draw returns the dialog's content, in at most cols by height cells.
	draw(m *model, cols, height int) dialogBody
}

// dialogBody is the content of a dialog.
type dialogBody struct {
	rows   []row
	cursor *console.Point // relative to the first row; nil hides the cursor
	footer string
}

// emptyListBody says that a list is empty, and how items get into it.
func emptyListBody(state, how string, cols int) dialogBody {
	return dialogBody{rows: rowsOf(slices.Concat(wordWrap(state, cols), []string{""}, muted.renderAll(wordWrap(how, cols)))...)}
}

// listHeight returns how many of a dialog's rows its list gets in [listAboveDetails].
func listHeight(height int) int { return max(height/3, 2) }

// listAboveDetails puts a list above as much of the selected item's details as fits.
func listAboveDetails(list []row, details []string, cols, height int) dialogBody {
	list = append(list, row{text: muted.render(strings.Repeat("─", cols))})
	if room := max(height-len(list), 1); len(details) > room {
		details = append(slices.Clip(details[:room-1]), warning.render("There is more. Enter shows it all."))
	}
	return dialogBody{rows: append(list, rowsOf(details...)...)}
}

// pad adds a blank row above and below the content.
func (s *dialogBody) pad() {
	s.rows = slices.Concat([]row{{}}, s.rows, []row{{}})
	if s.cursor != nil {
		s.cursor.Y++
	}
}

const (
	smallDialogCols   = 72
	smallDialogMargin = 4 // the columns that are cleared on each side of a small dialog
)

// canvas collects the boxes of a scene, and the areas in it that respond to a click.
type canvas struct {
	console.Scene
	clickTargets []clickTarget
}

func (c *canvas) put(x, y int, lines ...string) {
	c.Boxes = append(c.Boxes, console.Box{Point: console.Point{X: x, Y: y}, Lines: lines})
}

// onClick makes an area respond to a click. Where areas overlap, the later one wins.
func (c *canvas) onClick(area console.Rect, handler func(*model)) {
	c.clickTargets = append(c.clickTargets, clickTarget{area, handler})
}

// putRows draws rows between a frame's sides, and pads them to fill the area.
func (c *canvas) putRows(frame frameStyle, area console.Rect, rows []row) {
	rows = append(rows, make([]row, max(area.H-len(rows), 0))...)
	for i, r := range rows[:max(area.H, 0)] {
		c.put(area.X, area.Y+i, frame.withSides(r, area.W))
		if r.onClick != nil {
			c.onClick(console.Rect{X: area.X, Y: area.Y + i, W: area.W, H: 1}, r.onClick)
		}
	}
}

// putFrame draws a dialog's body inside a frame, in the style that shows it has the focus.
func (c *canvas) putFrame(area console.Rect, title string, body dialogBody) {
	frame := frameStyle(accent)
	c.put(area.X, area.Y, frame.horizontal("┌", title, "┐", area.W))
	c.putRows(frame, inset(area, 0, border), body.rows)
	c.put(area.X, area.Y+area.H-1, frame.horizontal("└", body.footer, "┘", area.W))
}

// scene draws the whole screen, back to front.
func (m *model) scene() console.Scene {
	l := m.layout()
	c := &canvas{Scene: console.Scene{Size: m.size, Pane: l.pane, Focus: m.focus()}}
	if l.header.H > 0 {
		c.put(0, l.header.Y, m.header(l.header.W, l.paneFrame == l.pane))
	}
	m.drawPaneFrame(c, l)
	m.drawSidebarOrProgress(c, l)
	if d, ok := m.topLayer().(dialog); ok {
		c.clickTargets = nil // Nothing behind a dialog can be clicked.
		c.Dimmed = true
		m.drawDialog(c, d, l)
	}
	m.drawKeyHelp(c, l.paneFrame)
	m.drawFooter(c, l)
	m.clickTargets = c.clickTargets
	return c.Scene
}

// focus tells the console who gets the keyboard and the mouse. The layers that are listed here can
// be clicked. The others leave the mouse to the terminal, so that their text can be selected.
func (m *model) focus() console.Focus {
	switch m.topLayer().(type) {
	case nil:
		if m.activeScopes() == nil && m.latestJob(jobBlocking) == nil && !m.isExiting {
			return console.FocusPane
		}
	case *sidebar, *harnessMenu, *history, *taskList, *lessonList, *recallView, *promptList, *planList, *findingList, *actionList,
		*fileList, *commentList, *stepChooser, *checkChooser:
		return console.FocusList
	}
	return console.FocusText
}

func (m *model) drawSidebarOrProgress(c *canvas, l layout) {
	_, hasFocus := m.topLayer().(*sidebar)
	if l.progress.H > 0 {
		c.put(0, l.progress.Y, m.progressLine(l.progress.W))
		c.onClick(l.progress, (*model).toggleSidebar)
	}
	switch {
	case l.sidebar.W > 0:
		m.drawSidebar(c, l.sidebar)
	case hasFocus:
		c.Dimmed = true
		m.drawSidebar(c, l.sidebarOverlay)
	}
}

// drawPaneFrame draws the border around the agent's screen, and a message in place of the screen if
// there is no agent.
func (m *model) drawPaneFrame(c *canvas, l layout) {
	c.onClick(l.paneFrame, (*model).closeLayers)
	isIdle := m.isConnected && m.topLayer() == nil && m.latestJob(jobBlocking) == nil
	if m.session == nil && isIdle {
		m.drawEmptyPane(c, l.pane)
	}
	if l.paneFrame == l.pane { // This layout has no border.
		return
	}

	title := ""
	if m.session != nil {
		title = sessionName(m.session)
	}
	_, isScrolling := m.topLayer().(scrollbackLayer)
	agentHasKeys := m.topLayer() == nil && isLive(m.session)
	if isScrolling || agentHasKeys {
		title = focused.render(title)
	}

	frame := frameStyle(muted)
	side := slices.Repeat([]string{muted.render("│")}, l.pane.H)
	c.put(l.paneFrame.X, l.paneFrame.Y, frame.horizontal("┌", title, "┐", l.paneFrame.W))
	c.put(l.paneFrame.X, l.pane.Y, side...)
	c.put(l.pane.X+l.pane.W, l.pane.Y, side...)
	c.put(l.paneFrame.X, l.pane.Y+l.pane.H, frame.horizontal("└", m.bannerText(), "┘", l.paneFrame.W))
}

func (m *model) drawEmptyPane(c *canvas, pane console.Rect) {
	if report := m.paneReport(); report != nil {
		m.drawReportInPane(c, pane, report)
		return
	}
	lines := []string{"No agent is running.", muted.render("Press Enter to choose one.")}
	top := pane.Y + max(pane.H/2-1, 0)
	for i, line := range lines[:min(len(lines), pane.H)] {
		line = truncate(line, pane.W)
		c.put(pane.X+(pane.W-width(line))/2, top+i, line)
	}
}

func (m *model) drawDialog(c *canvas, d dialog, l layout) {
	available := l.paneFrame
	area := available
	// A toast grows upwards from the row above the hints. The dialog shrinks to stay clear of it.
	area.H -= max(len(m.statusLines(m.size.Cols))-l.progress.H, 0)
	_, isLarge := d.heading()
	if !isLarge {
		area.W = min(available.W, smallDialogCols)
		area.X += (available.W - area.W) / 2
	}
	innerCols, innerRows := area.W-2*padding, area.H-2*border
	if innerCols <= 0 || innerRows <= 0 {
		c.put(available.X, available.Y, fitWidth("Too small. Esc goes back.", available.W))
		return
	}

	body := d.draw(m, innerCols, innerRows)
	if !isLarge {
		if len(body.rows)+2 <= innerRows {
			body.pad()
		}
		// A small dialog sits near the top, where it stays put when its height changes.
		height := min(area.H, len(body.rows)+2*border)
		area.Y += min(available.H/6, (area.H-height)/2)
		area.H = height

		blank := spaces(min(area.W+2*smallDialogMargin, l.pane.W))
		c.put(max(area.X-smallDialogMargin, l.pane.X), area.Y, slices.Repeat([]string{blank}, area.H)...)
	}

	c.putFrame(area, focused.render(truncateLeft(m.breadcrumbs(), innerCols)), body)
	if body.cursor != nil && body.cursor.Y < area.H-2*border {
		c.Cursor = &console.Point{X: area.X + padding + body.cursor.X, Y: area.Y + border + body.cursor.Y}
	}
}

// breadcrumbs joins the titles of the open dialogs, which Esc closes from right to left.
func (m *model) breadcrumbs() string {
	var titles []string
	for _, l := range m.layers {
		if d, ok := l.(dialog); ok {
			title, _ := d.heading()
			titles = append(titles, redact.Line(title))
		}
	}
	return strings.Join(titles, " › ")
}
