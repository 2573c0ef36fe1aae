// Package picture draws a terminal's screen as SVG.
//
// Every run of text is placed on the cell grid, and lines and blocks are drawn
// as shapes, so the picture lines up in any font.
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
	w := size.Cols*cellW + 2*margin
	h := size.Rows*cellH + 2*margin
	d := &drawing{theme: theme}
	fmt.Fprintf(d, `<svg xmlns="http://www.w3.org/2000/svg" width="%d" height="%d" viewBox="0 0 %[1]d %[2]d"`+
		` font-family="%s" font-size="%d">`+"\n", w, h, fonts, fontSize)
	fmt.Fprintf(d, `<rect width="%d" height="%d" rx="8" fill="%s"/>`+"\n", w, h, theme.Background)
	for y := range size.Rows {
		for _, r := range splitRuns(s.ANSI(y), theme) {
			d.drawRun(r, margin+y*cellH)
		}
		d.WriteByte('\n')
	}
	if c := s.Cursor(); c.Visible {
		d.drawRect(float64(margin+c.X*cellW), float64(margin+c.Y*cellH+1), 2, cellH-2, theme.Foreground, 1)
	}
	d.WriteString("</svg>\n")
	return d.String()
}

type drawing struct {
	strings.Builder
	theme Theme
}

func (d *drawing) drawRect(x, y, w, h float64, fill string, opacity float64) {
	fmt.Fprintf(d, `<rect x="%g" y="%g" width="%g" height="%g" fill="%s"%s shape-rendering="crispEdges"/>`,
		x, y, w, h, fill, opacityAttribute(opacity))
}

func opacityAttribute(opacity float64) string {
	if opacity == 1 {
		return ""
	}
	return fmt.Sprintf(` opacity="%.2f"`, opacity)
}

func (d *drawing) drawRun(r run, top int) {
	x := float64(margin + r.column*cellW)
	y := float64(top)
	w := float64(r.cells * cellW)
	foreground, background := r.colours(d.theme)
	if background != d.theme.Background {
		d.drawRect(x, y, w, cellH, background, 1)
	}
	opacity := 1.0
	if r.faint {
		opacity = 0.6
	}
	if parts, isShape := shapes[[]rune(r.text)[0]]; isShape {
		// A run of more than one cell stretches the shape over all of them.
		for _, p := range parts {
			d.drawRect(x+p.x, y+p.y, p.w+w-cellW, p.h, foreground, opacity*p.opacity)
		}
		return
	}

	if strings.TrimSpace(r.text) == "" {
		return
	}
	fmt.Fprintf(d, `<text x="%g" y="%g" fill="%s"%s`, x, y+baseline, foreground, opacityAttribute(opacity))
	if r.cells > 1 {
		fmt.Fprintf(d, ` textLength="%g"`, w)
	}
	if r.bold {
		d.WriteString(` font-weight="bold"`)
	}
	if r.italic {
		d.WriteString(` font-style="italic"`)
	}
	if r.underline {
		d.WriteString(` text-decoration="underline"`)
	}
	fmt.Fprintf(d, ">%s</text>", html.EscapeString(r.text))
}
