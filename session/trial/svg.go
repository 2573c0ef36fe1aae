package trial

import (
	"strconv"
	"strings"

	g "maragu.dev/gomponents"
	"maragu.dev/gomponents/html"
)

// html draws the plot with its caption, and names the arms that it cannot show.
func (p plot) html() g.Node {
	var missing []string
	for _, arm := range p.Missing {
		missing = append(missing, string(arm))
	}
	return html.Figure(
		html.FigCaption(g.Text(p.Title)),
		g.Iff(len(p.Dots) > 0, p.svg),
		g.If(len(missing) > 0, remark("Not shown, since the figure is unknown: "+strings.Join(missing, ", ")+".")),
	)
}

func (p plot) svg() g.Node {
	var frontier []string
	for _, d := range p.Frontier {
		frontier = append(frontier, formatCoordinate(d.X)+","+formatCoordinate(d.Y))
	}
	// Later shapes cover earlier ones.
	return html.SVG(
		g.Attr("viewBox", "0 0 400 272"), html.Role("img"), html.Aria("label", p.Title+". The table of results has the figures."),
		g.Map(p.YTicks, func(t tick) g.Node {
			return g.Group{svgLine("grid", plotLeft, t.At, plotRight, t.At), svgText("y", plotLeft-8, t.At, t.Label)}
		}),
		g.Map(p.XTicks, func(t tick) g.Node {
			return g.Group{svgLine("grid", t.At, plotBottom, t.At, plotBottom+5), svgText("", t.At, plotBottom+16, t.Label)}
		}),
		svgText("", (plotLeft+plotRight)/2, plotBottom+37, p.Axis),
		g.Map(p.Dots, func(d dot) g.Node {
			return g.If(d.Low != d.High, svgLine("interval "+string(d.Arm), d.X, d.Low, d.X, d.High))
		}),
		g.El("polyline", html.Class("frontier"), g.Attr("points", strings.Join(frontier, " "))),
		g.Map(p.Dots, func(d dot) g.Node { return svgText("name "+string(d.Arm), d.LabelX, d.LabelY, string(d.Arm)) }),
		g.Map(p.Dots, dot.svg),
	)
}

func (d dot) svg() g.Node {
	class := string(d.Arm)
	if d.Best {
		class += " best"
	}
	tooltip := html.TitleEl(g.Textf("%s: %s", d.Arm, d.Tip))
	return g.El("circle", html.Class(class), coordinate("cx", d.X), coordinate("cy", d.Y), g.Attr("r", "5"), tooltip)
}

func svgLine(class string, x1, y1, x2, y2 float64) g.Node {
	return g.El("line", html.Class(class), coordinate("x1", x1), coordinate("y1", y1), coordinate("x2", x2), coordinate("y2", y2))
}

func svgText(class string, x, y float64, text string) g.Node {
	return g.El("text", g.If(class != "", html.Class(class)), coordinate("x", x), coordinate("y", y), g.Text(text))
}

func coordinate(name string, value float64) g.Node { return g.Attr(name, formatCoordinate(value)) }

func formatCoordinate(value float64) string { return strconv.FormatFloat(value, 'f', 1, 64) }
