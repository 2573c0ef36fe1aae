package tui

import (
	"fmt"
	"strings"

	"github.com/charmbracelet/x/ansi"
)

// padding is a frame's border and the blank column inside it.
const padding = border + 1

// row is a line inside a frame.
type row struct {
	text     string
	selected bool
	click    func(*model)
}

func rowsOf(lines ...string) []row {
	rows := make([]row, len(lines))
	for i, line := range lines {
		rows[i].text = line
	}
	return rows
}

// itemRows makes the lines of a list's item into rows. The first carries the selection.
func itemRows(selected bool, click func(*model), lines ...string) []row {
	rows := rowsOf(lines...)
	for i := range rows {
		rows[i].selected = selected && i == 0
		rows[i].click = click
	}
	return rows
}

// selectOrOpen is a click on the item that lies some rows from the selection.
func selectOrOpen(rows int, open func(*model)) func(*model) {
	if rows == 0 {
		return open
	}
	return moveBy(rows)
}

// edge is how a frame is drawn.
type edge role

// rule is a horizontal edge of w cells, with a label near its left end.
func (e edge) rule(left, label, right string, w int) string {
	room := w - width(left) - width(right)
	label = clip(label, room-2)
	if label != "" {
		label = " " + label + " "
	}
	return role(e).of(left) + label + role(e).of(strings.Repeat("─", max(room-width(label), 0))+right)
}

// ruleCols is what [ruleWith] needs beside its texts.
const ruleCols = 7

// ruleWith is a rule across the screen with a text at each end.
func ruleWith(left, right string, w int) string {
	if right != "" {
		right = " " + right + " " + muted.of("─")
	}
	return clip(edge(muted).rule("─", left, "─", w-width(right))+right, w)
}

// sides puts a row between the frame's sides. The selection has a mark as well
// as a style, so that it survives as plain text.
func (e edge) sides(r row, w int) string {
	side := role(e).of("│")
	text := fit(r.text, w-2*padding)
	if r.selected {
		return side + selection.of("›"+ansi.Strip(text)+" ") + side
	}
	return side + " " + text + " " + side
}

// window draws as much of a list as fits in height rows, around the item at.
// It draws only items near the window, so a long list costs no more than a short one.
func window(count, at, height int, item func(i int) []row) []row {
	if count == 0 || height <= 0 {
		return nil
	}
	at = clamp(at, count)
	rows := item(at)
	first := at
	last := at
	need := func(first, last, n int) int {
		if first > 0 || last < count-1 {
			return n + 1 // to say what is left out
		}
		return n
	}
	for grew := true; grew; {
		grew = false
		if last < count-1 {
			if more := item(last + 1); need(first, last+1, len(rows)+len(more)) <= height {
				rows = append(rows, more...)
				last = last + 1
				grew = true
			}
		}
		if first > 0 {
			if more := item(first - 1); need(first-1, last, len(rows)+len(more)) <= height {
				rows = append(more, rows...)
				first = first - 1
				grew = true
			}
		}
	}
	if left := leftOut(first, count-1-last); left != "" && height > 1 {
		return append(rows[:min(len(rows), height-1)], row{text: left})
	}
	return rows[:min(len(rows), height)]
}

func leftOut(above, below int) string {
	var parts []string
	if above > 0 {
		parts = append(parts, fmt.Sprintf("↑ %d more", above))
	}
	if below > 0 {
		parts = append(parts, fmt.Sprintf("↓ %d more", below))
	}
	return muted.of(strings.Join(parts, "  "))
}

// clamp keeps an index within a list.
func clamp(i, count int) int { return max(min(i, count-1), 0) }
