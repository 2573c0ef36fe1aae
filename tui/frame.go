package tui

import (
	"fmt"
	"strings"

	"github.com/charmbracelet/x/ansi"
)

// padding is the width of a frame's border plus the blank column inside it.
const padding = border + 1

// row is a line inside a frame.
type row struct {
	text     string
	selected bool
	onClick  func(*model)
}

func rowsOf(lines ...string) []row {
	rows := make([]row, len(lines))
	for i, line := range lines {
		rows[i].text = line
	}
	return rows
}

// itemRows turns the lines of one list item into rows. Only the first row is marked as selected.
func itemRows(selected bool, click func(*model), lines ...string) []row {
	rows := rowsOf(lines...)
	for i := range rows {
		rows[i].selected = selected && i == 0
		rows[i].onClick = click
	}
	return rows
}

// selectOrOpen returns the click handler for a list item that is the given number of items away
// from the selection. A click selects the item, or opens it if it is already selected.
func selectOrOpen(rows int, open func(*model)) func(*model) {
	if rows == 0 {
		return open
	}
	return moveBy(rows)
}

// frameStyle is the style in which a frame's border is drawn.
type frameStyle textStyle

// horizontal draws a horizontal border that is cols wide, between the left and right corners, with
// a label near its left end.
func (f frameStyle) horizontal(left, label, right string, cols int) string {
	room := cols - width(left) - width(right)
	label = truncate(label, room-2)
	if label != "" {
		label = " " + label + " "
	}
	return textStyle(f).render(left) + label + textStyle(f).render(strings.Repeat("─", max(room-width(label), 0))+right)
}

// ruleCols is the width that [ruleWithTexts] needs in addition to its two texts.
const ruleCols = 7

// ruleWithTexts draws a horizontal line with a text at each end.
func ruleWithTexts(left, right string, cols int) string {
	if right != "" {
		right = " " + right + " " + muted.render("─")
	}
	return truncate(frameStyle(muted).horizontal("─", left, "─", cols-width(right))+right, cols)
}

// withSides draws a row between the frame's left and right borders. A selected row gets a "›" as
// well as a style, so that the selection is visible in plain text.
func (f frameStyle) withSides(r row, cols int) string {
	side := textStyle(f).render("│")
	text := fitWidth(r.text, cols-2*padding)
	if r.selected {
		return side + selection.render("›"+ansi.Strip(text)+" ") + side
	}
	return side + " " + text + " " + side
}

// scrollWindow draws as many of a list's count items as fit in height rows, around the selected
// one. It calls item only for items near the window, so a long list costs no more than a short one.
func scrollWindow(count, selected, height int, item func(i int) []row) []row {
	if count == 0 || height <= 0 {
		return nil
	}
	selected = clampIndex(selected, count)
	rows := item(selected)
	fits := func(first, last int, added []row) bool {
		needed := len(rows) + len(added)
		if first > 0 || last < count-1 {
			needed++ // One row says how many items are not shown.
		}
		return needed <= height
	}

	// Add one item below and one above in turn, until neither fits.
	first, last := selected, selected
	for grew := true; grew; {
		grew = false
		if last < count-1 {
			below := item(last + 1)
			if fits(first, last+1, below) {
				rows = append(rows, below...)
				last++
				grew = true
			}
		}
		if first > 0 {
			above := item(first - 1)
			if fits(first-1, last, above) {
				rows = append(above, rows...)
				first--
				grew = true
			}
		}
	}

	more := moreIndicator(first, count-1-last)
	if more != "" && height > 1 {
		return append(rows[:min(len(rows), height-1)], row{text: more})
	}
	return rows[:min(len(rows), height)]
}

// moreIndicator says how many items are hidden above and below. It returns "" if none are.
func moreIndicator(above, below int) string {
	var parts []string
	if above > 0 {
		parts = append(parts, fmt.Sprintf("↑ %d more", above))
	}
	if below > 0 {
		parts = append(parts, fmt.Sprintf("↓ %d more", below))
	}
	return muted.render(strings.Join(parts, "  "))
}

// clampIndex limits i to the valid indexes of a list of count items. It returns 0 for an empty
// list.
func clampIndex(i, count int) int { return max(min(i, count-1), 0) }
