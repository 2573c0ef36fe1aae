package picture

import (
	"cmp"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/charmbracelet/x/ansi"
)

// style is what SGR has set. An empty colour is the theme's.
type style struct {
	ink, paper                              string
	bold, faint, italic, underline, reverse bool
}

func (s style) colours(theme Theme) (ink, paper string) {
	ink = cmp.Or(s.ink, theme.Foreground)
	paper = cmp.Or(s.paper, theme.Background)
	if s.reverse {
		return paper, ink
	}
	return ink, paper
}

// run is cells that are drawn as one: a word in ASCII, blanks, a line, or any other one character.
type run struct {
	style
	column, cells int
	text          string
}

// runs splits a row, which holds only characters, SGR and links.
func runs(row string, theme Theme) []run {
	var (
		all    []run
		pen    style
		column int
	)
	for row != "" {
		text, cells, n, _ := ansi.DecodeSequence(row, ansi.NormalState, nil)
		row = row[n:]
		if params, ok := strings.CutPrefix(text, "\x1b["); ok {
			pen.set(strings.Split(strings.TrimSuffix(params, "m"), ";"), theme)
		}
		if cells == 0 {
			continue
		}
		if last := len(all) - 1; last >= 0 && all[last].style == pen && joins(all[last].text, text) {
			all[last].text, all[last].cells = all[last].text+text, all[last].cells+cells
		} else {
			all = append(all, run{pen, column, cells, text})
		}
		column += cells
	}
	return all
}

func joins(run, next string) bool {
	first, _ := utf8.DecodeRuneInString(run)
	if first >= utf8.RuneSelf {
		return next == string(first) && stretches(first)
	}
	return len(next) == 1 && (first == ' ') == (next == " ")
}

func (s *style) set(params []string, theme Theme) {
	next := func() int {
		if len(params) == 0 {
			return 0
		}
		code, _, _ := strings.Cut(params[0], ":")
		n, _ := strconv.Atoi(code) // An empty parameter is 0.
		params = params[1:]
		return n
	}
	extended := func() string {
		if next() == 5 {
			return theme.indexed(next())
		}
		return rgb(next(), next(), next())
	}
	flags := map[int]*bool{1: &s.bold, 2: &s.faint, 3: &s.italic, 4: &s.underline, 7: &s.reverse}
	for len(params) > 0 {
		switch n := next(); {
		case n == 0:
			*s = style{}
		case flags[n] != nil:
			*flags[n] = true
		case n == 22:
			s.bold = false
			s.faint = false
		case flags[n-20] != nil:
			*flags[n-20] = false
		case n == 38:
			s.ink = extended()
		case n == 48:
			s.paper = extended()
		case n == 58:
			extended()
		case n/10 == 3, n/10 == 9:
			s.ink = theme.named(n%10, n >= 90)
		case n/10 == 4, n/10 == 10:
			s.paper = theme.named(n%10, n >= 100)
		}
	}
}
