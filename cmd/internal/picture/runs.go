package picture

import (
	"cmp"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/charmbracelet/x/ansi"
)

// style is the state that SGR escape sequences set. An empty colour means the theme's default.
type style struct {
	foreground, background                  string
	bold, faint, italic, underline, reverse bool
}

func (s style) colours(theme Theme) (foreground, background string) {
	foreground = cmp.Or(s.foreground, theme.Foreground)
	background = cmp.Or(s.background, theme.Background)
	if s.reverse {
		return background, foreground
	}
	return foreground, background
}

// run is a span of cells that is drawn as one element: an ASCII word, spaces, a horizontal line, or any
// other single character.
type run struct {
	style
	column, cells int
	text          string
}

// splitRuns splits a row into runs. The row may hold only characters, SGR sequences and links.
func splitRuns(row string, theme Theme) []run {
	var (
		all     []run
		current style
		column  int
	)
	for row != "" {
		text, cells, n, _ := ansi.DecodeSequence(row, ansi.NormalState, nil)
		row = row[n:]
		if params, ok := strings.CutPrefix(text, "\x1b["); ok {
			current.applySGR(strings.Split(strings.TrimSuffix(params, "m"), ";"), theme)
		}
		if cells == 0 {
			continue
		}
		last := len(all) - 1
		if last >= 0 && all[last].style == current && canJoin(all[last].text, text) {
			all[last].text += text
			all[last].cells += cells
		} else {
			all = append(all, run{current, column, cells, text})
		}
		column += cells
	}
	return all
}

// canJoin reports whether the next character can be drawn as part of a run.
func canJoin(run, next string) bool {
	first, _ := utf8.DecodeRuneInString(run)
	if first >= utf8.RuneSelf {
		return next == string(first) && canStretch(first)
	}
	return len(next) == 1 && (first == ' ') == (next == " ")
}

// applySGR applies the parameters of one SGR sequence.
func (s *style) applySGR(params []string, theme Theme) {
	next := func() int {
		if len(params) == 0 {
			return 0
		}
		code, _, _ := strings.Cut(params[0], ":")
		n, _ := strconv.Atoi(code) // An empty parameter is 0.
		params = params[1:]
		return n
	}
	readColour := func() string {
		if next() == 5 { // 5 selects a palette index, and 2 selects red, green and blue.
			return theme.indexed(next())
		}
		return rgb(next(), next(), next())
	}
	flags := map[int]*bool{1: &s.bold, 2: &s.faint, 3: &s.italic, 4: &s.underline, 7: &s.reverse}
	for len(params) > 0 {
		n := next()
		switch {
		case n == 0:
			*s = style{}
		case flags[n] != nil:
			*flags[n] = true
		case n == 22:
			s.bold = false
			s.faint = false
		case flags[n-20] != nil: // The code that turns an attribute off is 20 above the one that turns it on.
			*flags[n-20] = false
		case n == 38:
			s.foreground = readColour()
		case n == 48:
			s.background = readColour()
		case n == 58: // The underline colour is read but not drawn.
			readColour()
		case n/10 == 3, n/10 == 9: // 30 to 39, and the bright colours from 90
			s.foreground = theme.named(n%10, n >= 90)
		case n/10 == 4, n/10 == 10: // 40 to 49, and the bright colours from 100
			s.background = theme.named(n%10, n >= 100)
		}
	}
}
