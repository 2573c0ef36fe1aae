package screen

import (
	"strconv"
	"strings"

	"github.com/charmbracelet/x/ansi"
)

// The screen draws no pictures and so has no pixels. Programs that ask get a
// cell of the usual shape rather than a wait.
const cellWidth, cellHeight = 8, 16

// identify answers a request for the terminal's identity. One with parameters
// is an echoed answer, and answering that would never end.
func (s *Screen) identify(q *sequence, answer string) {
	if q.n <= 1 && q.param(0) == 0 {
		s.outbox.reply("%s", answer)
	}
}

// marker returns the prefix that an answer shares with its query.
func (q *sequence) marker() string {
	if q.prefix == '?' {
		return "?"
	}
	return ""
}

func (s *Screen) reportStatus(q *sequence) {
	const health, position = 5, 6
	switch q.param(0) {
	case health:
		s.outbox.reply("\x1b[0n")
	case position:
		s.outbox.reply("\x1b[%s%d;%dR", q.marker(), s.line()+1, s.column()+1)
	}
}

func (s *Screen) reportMode(q *sequence) {
	s.outbox.reply("\x1b[%s%d;%d$y", q.marker(), q.param(0), s.modeState(q.mode(0)))
}

// reportKitty stays silent if the real terminal could not send the keys that an
// answer would promise.
func (s *Screen) reportKitty(q *sequence) {
	if s.outer.Kitty && q.n == 0 {
		s.outbox.reply("\x1b[?%du", s.buf.kittyFlags())
	}
}

// windowOp answers size queries and keeps the title stack. It never reports the
// title, which would let output become input.
func (s *Screen) windowOp(op int) {
	switch op {
	case 14:
		s.outbox.reply("\x1b[4;%d;%dt", s.rows*cellHeight, s.cols*cellWidth)
	case 16:
		s.outbox.reply("\x1b[6;%d;%dt", cellHeight, cellWidth)
	case 18:
		s.outbox.reply("\x1b[8;%d;%dt", s.rows, s.cols)
	case 22:
		s.titles = pushBounded(s.titles, s.title)
	case 23:
		if last := len(s.titles) - 1; last >= 0 {
			s.title = s.titles[last]
			s.titles = s.titles[:last]
		}
	}
}

// reportColors answers OSC 10 and 11, whose further arguments ask about the
// following numbers. An unknown color gets no answer: a guess could make an
// agent choose a theme that cannot be read.
func (s *Screen) reportColors(number int, args, terminator string) {
	colors := map[int]string{10: s.outer.Foreground, 11: s.outer.Background}
	for arg := range strings.SplitSeq(args, ";") {
		if value := printable(colors[number]); arg == "?" && value != "" {
			s.outbox.reply("\x1b]%d;%s%s", number, value, terminator)
		}
		number++
	}
}

// reportPalette answers the "index;?" pairs of OSC 4 with the standard palette.
func (s *Screen) reportPalette(args, terminator string) {
	parts := strings.Split(args, ";")
	for ; len(parts) >= 2; parts = parts[2:] {
		if index, err := strconv.ParseUint(parts[0], 10, 8); err == nil && parts[1] == "?" {
			r, g, b, _ := ansi.IndexedColor(index).RGBA()
			s.outbox.reply("\x1b]4;%d;rgb:%04x/%04x/%04x%s", index, r, g, b, terminator)
		}
	}
}
