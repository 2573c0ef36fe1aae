// Package picture draws a terminal's screen as SVG.
//
// Every run of text is placed on the cell grid, and lines and blocks are drawn
// as shapes, so the picture holds together in whatever font the reader has.
package picture

import (
	"fmt"
	"html"
	"strings"

	"github.com/stepseal/stepseal/session/screen"
)

// The grid, in pixels.
const (
	cellW, cellH = 9, 19
	fontSize     = 15
	baseline     = 14
	margin       = 12
)

const fonts = "ui-monospace, 'SF Mono', Menlo, Consolas, 'DejaVu Sans Mono', monospace"

// SVG draws what the screen shows.
func SVG(s *screen.Screen, theme Theme) string {
	size := s.Size()
	w, h := size.Cols*cellW+2*margin, size.Rows*cellH+2*margin
	d := &drawing{theme: theme}
	fmt.Fprintf(d, `<svg xmlns="http://www.w3.org/2000/svg" width="%d" height="%d" viewBox="0 0 %[1]d %[2]d" font-family="%s" font-size="%d">`+"\n",
		w, h, fonts, fontSize)
	fmt.Fprintf(d, `<rect width="%d" height="%d" rx="8" fill="%s"/>`+"\n", w, h, theme.Background)
	for y := range size.Rows {
		for _, r := range runs(s.ANSI(y), theme) {
			d.run(r, margin+y*cellH)
		}
		d.WriteByte('\n')
	}
	if c := s.Cursor(); c.Visible {
		d.rect(float64(margin+c.X*cellW), float64(margin+c.Y*cellH+1), 2, cellH-2, theme.Foreground, 1)
	}
	d.WriteString("</svg>\n")
	return d.String()
}

type drawing struct {
	strings.Builder
	theme Theme
}

func (d *drawing) rect(x, y, w, h float64, fill string, opacity float64) {
	fmt.Fprintf(d, `<rect x="%g" y="%g" width="%g" height="%g" fill="%s"%s shape-rendering="crispEdges"/>`, x, y, w, h, fill, fade(opacity))
}

func fade(opacity float64) string {
	if opacity == 1 {
		return ""
	}
	return fmt.Sprintf(` opacity="%.2f"`, opacity)
}

func (d *drawing) run(r run, top int) {
	x := float64(margin + r.column*cellW)
	y := float64(top)
	w := float64(r.cells * cellW)
	ink, paper := r.colours(d.theme)
	if paper != d.theme.Background {
		d.rect(x, y, w, cellH, paper, 1)
	}
	opacity := 1.0
	if r.faint {
		opacity = 0.6
	}
	if parts, drawn := shapes[[]rune(r.text)[0]]; drawn {
		for _, p := range parts {
			d.rect(x+p.x, y+p.y, p.w+w-cellW, p.h, ink, opacity*p.opacity)
		}
		return
	}
	if strings.TrimSpace(r.text) == "" {
		return
	}
	fmt.Fprintf(d, `<text x="%g" y="%g" fill="%s"%s`, x, y+baseline, ink, fade(opacity))
	if r.cells > 1 {
		fmt.Fprintf(d, ` textLength="%g"`, w)
	}
	for _, attribute := range []struct {
		set  bool
		text string
	}{{r.bold, ` font-weight="bold"`}, {r.italic, ` font-style="italic"`}, {r.underline, ` text-decoration="underline"`}} {
		if attribute.set {
			d.WriteString(attribute.text)
		}
	}
	fmt.Fprintf(d, ">%s</text>", html.EscapeString(r.text))
}
