package screen

import (
	"strconv"
	"strings"

	"github.com/charmbracelet/x/ansi"

	"github.com/stepseal/stepseal/session/api/pane"
)

// The screen draws no pictures, so it has no pixels. It reports a typical cell
// size anyway, so that a program which asks is not left waiting.
const cellWidth, cellHeight = 8, 16

// These are the answers to a program that asks what terminal this is.
const (
	primaryAttributes   = "\x1b[?62;22c" // a VT220 with color
	secondaryAttributes = "\x1b[>1;10;0c"
	terminalName        = "\x1bP>|stepseal" + stringTerminator
)

// These OSC commands ask for the default colors.
const oscForeground, oscBackground = 10, 11

// responder answers the program's queries. It changes nothing but the outbox.
type responder struct {
	grid   *grid
	modes  *modes
	outbox *outbox
	outer  pane.Outer
}

// reportIdentity answers a request for the terminal's identity. It ignores a
// request with parameters, which is an echo of an earlier answer. Answering an
// echo would start an endless loop.
func (r *responder) reportIdentity(q *sequence, answer string) {
	if q.numParams <= 1 && q.param(0) == 0 {
		r.outbox.addReply("%s", answer)
	}
}

// replyPrefix returns the prefix that an answer shares with its query.
func (q *sequence) replyPrefix() string {
	if q.prefix == '?' {
		return "?"
	}
	return ""
}

func (r *responder) reportStatus(q *sequence) {
	const health, cursorPosition = 5, 6
	switch q.param(0) {
	case health:
		r.outbox.addReply("\x1b[0n")
	case cursorPosition:
		r.outbox.addReply("\x1b[%s%d;%dR", q.replyPrefix(), r.grid.relativeY()+1, r.grid.column()+1)
	}
}

func (r *responder) reportMode(q *sequence) {
	r.outbox.addReply("\x1b[%s%d;%d$y", q.replyPrefix(), q.param(0), r.modes.state(r.grid, q.mode(0)))
}

// reportKittyFlags answers only if the real terminal has the kitty keyboard
// protocol, because an answer promises the program keys in that encoding.
func (r *responder) reportKittyFlags(q *sequence) {
	if r.outer.Kitty && q.numParams == 0 {
		r.outbox.addReply("\x1b[?%du", r.grid.active.kitty.flags())
	}
}

func (r *responder) reportSizeInPixels() {
	r.outbox.addReply("\x1b[4;%d;%dt", r.grid.rows*cellHeight, r.grid.cols*cellWidth)
}

func (r *responder) reportCellSize() {
	r.outbox.addReply("\x1b[6;%d;%dt", cellHeight, cellWidth)
}

func (r *responder) reportSizeInCells() {
	r.outbox.addReply("\x1b[8;%d;%dt", r.grid.rows, r.grid.cols)
}

// reportColors answers OSC 10 and 11. Each argument after the first asks about
// the next command number. An unknown color gets no answer, because a guess could
// make an agent choose a theme that cannot be read.
func (r *responder) reportColors(command int, args, terminator string) {
	colors := map[int]string{oscForeground: r.outer.Foreground, oscBackground: r.outer.Background}
	for arg := range strings.SplitSeq(args, ";") {
		value := stripControls(colors[command])
		if arg == "?" && value != "" {
			r.outbox.addReply("\x1b]%d;%s%s", command, value, terminator)
		}
		command++
	}
}

// reportPalette answers the "index;?" pairs of OSC 4 with the standard palette.
func (r *responder) reportPalette(args, terminator string) {
	parts := strings.Split(args, ";")
	for i := 0; i+1 < len(parts); i += 2 {
		index, err := strconv.ParseUint(parts[i], 10, 8)
		if err != nil || parts[i+1] != "?" {
			continue
		}
		red, green, blue, _ := ansi.IndexedColor(index).RGBA()
		r.outbox.addReply("\x1b]4;%d;rgb:%04x/%04x/%04x%s", index, red, green, blue, terminator)
	}
}
