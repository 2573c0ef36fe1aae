package tui

import (
	"io"
	"os"
	"strings"
	"sync"

	"github.com/charmbracelet/lipgloss"
	"github.com/muesli/termenv"
)

// textStyle is a style that is named after what the text means. The styles use the terminal's own
// named colours, so they stay readable in any theme, light or dark.
type textStyle int

const (
	plain textStyle = iota
	strong
	muted
	accent
	focused
	good
	warning
	bad
	selection
	keyword
	addedWords
	removedWords
	styleCount
)

// palette is built on first use, because package initialisation slows the start of every command.
var palette = sync.OnceValue(func() [styleCount]lipgloss.Style { return newPalette(os.Getenv("NO_COLOR") == "") })

func newPalette(colour bool) [styleCount]lipgloss.Style {
	// The colour profile is fixed. If Lip Gloss handled NO_COLOR itself, it would also drop the bold
	// and reverse attributes that show the focus.
	renderer := lipgloss.NewRenderer(io.Discard)
	renderer.SetColorProfile(termenv.ANSI)
	base := renderer.NewStyle()
	coloured := func(named lipgloss.Color) lipgloss.Style {
		if !colour {
			return base
		}
		return base.Foreground(named)
	}
	const red, green, yellow, magenta, cyan = "1", "2", "3", "5", "6"
	return [styleCount]lipgloss.Style{
		plain:     base,
		strong:    base.Bold(true),
		muted:     base.Faint(true),
		accent:    coloured(cyan),
		focused:   coloured(cyan).Bold(true),
		good:      coloured(green),
		warning:   coloured(yellow),
		bad:       coloured(red),
		selection: base.Reverse(true),

		keyword:      coloured(magenta),
		addedWords:   coloured(green).Reverse(true),
		removedWords: coloured(red).Reverse(true),
	}
}

// styleCodes caches the escape sequences that Lip Gloss puts around text in each style. Calling Lip
// Gloss for every text doubles the cost of a scene, and a running check draws many scenes.
var styleCodes = sync.OnceValue(func() (codes [styleCount]struct{ start, end string }) {
	for i, style := range palette() {
		codes[i].start, codes[i].end, _ = strings.Cut(style.Render("x"), "x")
	}
	return codes
})

// render styles one line of text.
func (s textStyle) render(text string) string {
	if s == plain || text == "" {
		return text
	}
	codes := styleCodes()[s]
	return codes.start + text + codes.end
}

// renderAll styles each of several lines.
func (s textStyle) renderAll(lines []string) []string {
	styled := make([]string, len(lines))
	for i, line := range lines {
		styled[i] = s.render(line)
	}
	return styled
}
