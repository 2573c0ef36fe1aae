package tui

import (
	"io"
	"os"
	"strings"
	"sync"

	"github.com/charmbracelet/lipgloss"
	"github.com/muesli/termenv"
)

// role is what a piece of text means. It picks among the terminal's own named
// colours, so any theme, light or dark, stays readable.
type role int

const (
	plain role = iota
	strong
	muted
	accent
	focused
	good
	warning
	bad
	selection
	roles
)

// palette is made on first use: every command pays for package initialisation.
var palette = sync.OnceValue(func() [roles]lipgloss.Style { return newPalette(os.Getenv("NO_COLOR") == "") })

func newPalette(colour bool) [roles]lipgloss.Style {
	// The profile is fixed because Lip Gloss, left to obey NO_COLOR, would also
	// drop the bold and reverse that show the focus.
	renderer := lipgloss.NewRenderer(io.Discard)
	renderer.SetColorProfile(termenv.ANSI)
	base := renderer.NewStyle()
	in := func(named lipgloss.Color) lipgloss.Style {
		if !colour {
			return base
		}
		return base.Foreground(named)
	}
	const red, green, yellow, cyan = "1", "2", "3", "6"
	return [roles]lipgloss.Style{
		plain:     base,
		strong:    base.Bold(true),
		muted:     base.Faint(true),
		accent:    in(cyan),
		focused:   in(cyan).Bold(true),
		good:      in(green),
		warning:   in(yellow),
		bad:       in(red),
		selection: base.Reverse(true),
	}
}

// brackets are the sequences that Lip Gloss puts around each role's text. Its
// rendering was half the cost of a scene, and a running check draws many.
var brackets = sync.OnceValue(func() (all [roles]struct{ open, close string }) {
	for r, style := range palette() {
		all[r].open, all[r].close, _ = strings.Cut(style.Render("x"), "x")
	}
	return all
})

// of styles one line of text.
func (r role) of(text string) string {
	if r == plain || text == "" {
		return text
	}
	return brackets()[r].open + text + brackets()[r].close
}

// each styles several.
func (r role) each(lines []string) []string {
	styled := make([]string, len(lines))
	for i, line := range lines {
		styled[i] = r.of(line)
	}
	return styled
}
