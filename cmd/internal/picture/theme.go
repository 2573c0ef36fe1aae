package picture

import (
	"fmt"

	"github.com/charmbracelet/x/ansi"
)

// Theme is a terminal's colours.
type Theme struct {
	Foreground, Background string
	Named                  [16]string
}

// The built-in themes.
var (
	Dark = Theme{"#d8dbe2", "#16181d", [16]string{
		"#22252c", "#ee6f77", "#84c77d", "#e2bd6b", "#6aa7f0", "#c58ae0", "#5ec1cc", "#c5c9d2",
		"#6b7180", "#ff8d93", "#a0df98", "#f3d489", "#8cbeff", "#dba6f2", "#83d9e2", "#ffffff",
	}}
	Light = Theme{"#24272e", "#ffffff", [16]string{
		"#24272e", "#c4282f", "#22792f", "#976a00", "#1d5fc4", "#8b3fb3", "#0b7a87", "#c5c9d2",
		"#6b7180", "#e0434a", "#339643", "#b58412", "#3679e0", "#a65bcd", "#1796a5", "#ffffff",
	}}
)

// named returns one of the eight basic colours. For 9, which selects the default colour, it returns the
// empty string.
func (t Theme) named(n int, bright bool) string {
	switch {
	case n > 7:
		return ""
	case bright:
		return t.Named[8+n]
	}
	return t.Named[n]
}

func (t Theme) indexed(n int) string {
	if n < len(t.Named) {
		return t.Named[n]
	}
	r, g, b, _ := ansi.IndexedColor(n).RGBA()
	return rgb(int(r>>8), int(g>>8), int(b>>8))
}

func rgb(r, g, b int) string { return fmt.Sprintf("#%02x%02x%02x", r, g, b) }
