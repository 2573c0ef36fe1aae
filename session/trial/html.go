package trial

import (
	"io"
	"slices"
	"strconv"

	g "maragu.dev/gomponents"
	"maragu.dev/gomponents/html"

	"github.com/stepseal/stepseal/assets"
)

// The page is built in code. Executing an html/template would stop the linker from dropping any
// package's unused methods, which costs every stepseal process memory and start-up time.

// WriteHTML writes the report as one page that loads nothing and runs no script.
func (r *Report) WriteHTML(w io.Writer) error {
	head := html.Head(
		html.Meta(html.Charset("utf-8")),
		html.Meta(html.Name("viewport"), html.Content("width=device-width, initial-scale=1")),
		html.Meta(g.Attr("http-equiv", "Content-Security-Policy"), html.Content("default-src 'none'; style-src 'unsafe-inline'")),
		html.TitleEl(g.Text(r.Title+" · stepseal trial")),
		html.StyleEl(g.Raw(assets.TrialStyle)),
	)
	body := html.Main(
		r.summaryHTML(),
		r.plotsHTML(),
		heading("Results"),
		remark("Under each figure is its 95% interval. The cost per accepted task includes the runs that failed."),
		r.Results().html(),
		g.Iff(len(r.Differences) > 0, r.differencesHTML),
		g.Map(r.Details(), func(table Table) g.Node {
			return g.If(len(table.Rows) > 0, g.Group{heading(table.Title), table.html()})
		}),
		g.Iff(len(r.Runs) > 0, r.runsHTML),
		html.Footer(html.P(g.Text("Intervals come from resampling tasks, not runs. "+
			"A verdict is stricter than they are, since several are drawn from the same data."))),
	)
	return html.Doctype(html.HTML(html.Lang("en"), head, html.Body(body))).Render(w)
}

func heading(text string) g.Node { return html.H2(g.Text(text)) }

func remark(text string) g.Node { return html.P(html.Class("muted"), g.Text(text)) }

func (r *Report) summaryHTML() g.Node {
	badge := g.Group{g.Text(" "), html.Span(html.Class("badge"), g.Text("Pilot"))}
	caveats := g.Map(r.Caveats, func(caveat string) g.Node { return html.Li(g.Text(caveat)) })
	return g.Group{
		html.Header(
			html.H1(g.Text(r.Title), g.If(r.Pilot, badge)),
			remark("stepseal trial · "+r.Headline()),
			g.If(r.Note != "", html.P(g.Text(r.Note))),
		),
		html.Section(html.Class("advice"), html.P(g.Text(r.Advice)), g.If(len(caveats) > 0, html.Ul(caveats))),
	}
}

func (r *Report) plotsHTML() g.Node {
	byCost := r.newPlot("Success against cost", "Mean cost of a run", func(s *ArmSummary) *float64 { return s.Cost.Value }, dollarAxis)
	byTime := r.newPlot("Success against time", "Mean time of a run", func(s *ArmSummary) *float64 { return s.Seconds.Value }, timeAxis)
	legend := g.Map(r.Arms, func(s ArmSummary) g.Node {
		return g.Group{html.Dt(html.Class(string(s.Arm)), g.Text(string(s.Arm))), html.Dd(g.Text(s.Description))}
	})
	return g.Group{
		heading("Quality, cost and time"),
		html.Dl(legend),
		html.Div(html.Class("plots"), byCost.html(), byTime.html()),
		remark("Higher and further left is better. Filled dots form the frontier: no other arm beats them on both axes. " +
			"Bars are 95% intervals for success."),
	}
}

func (r *Report) differencesHTML() g.Node {
	verdicts := g.Map(r.Differences, func(d Difference) g.Node {
		verdict := html.B(html.Data("verdict", d.Verdict.String()), g.Text(d.Verdict.String()))
		return g.Group{html.Dt(g.Text(d.Name())), html.Dd(verdict, g.Text(": "+d.Why))}
	})
	return g.Group{
		heading("Paired differences"),
		remark("Each arm minus the one before it, task by task."),
		r.Paired().html(),
		html.Dl(verdicts),
	}
}

func (r *Report) runsHTML() g.Node {
	table := r.runsTable()
	return html.Details(html.Summary(g.Text(table.Title)), table.html())
}

func (t Table) html() g.Node {
	var head, rows g.Group
	for column, name := range t.Head {
		head = append(head, html.Th(g.Attr("scope", "col"), t.alignment(column), g.Text(name)))
	}
	for _, row := range t.Rows {
		var cells g.Group
		for column, cell := range row {
			aside := g.If(cell.Aside != "", html.Small(g.Text(cell.Aside)))
			cells = append(cells, html.Td(t.alignment(column), g.Text(cell.Text), aside))
		}
		rows = append(rows, html.Tr(cells))
	}
	return html.Div(html.Class("scroll"), html.TabIndex("0"), html.Role("region"), html.Aria("label", t.Title),
		html.Table(html.THead(html.Tr(head)), html.TBody(rows)))
}

// alignment returns the attribute of a column that holds text, and nil for one that holds figures.
func (t Table) alignment(column int) g.Node {
	isText := slices.Contains([]string{"Arm", "Arms", "Route", "Task", "Outcome"}, t.Head[column])
	return g.If(isText, html.Class("words"))
}

func (r *Report) runsTable() Table {
	table := Table{Title: "Every run, in order", Head: []string{"Task", "Arm", "Repeat", "Tests passed", "Cost", "Time", "Outcome"}}
	for _, run := range r.Runs {
		passed := "not run"
		if run.PassRate != nil {
			passed = formatPercent(*run.PassRate)
		}
		cost := run.Spend.String()
		if run.Dollars != nil {
			cost = formatDollars(*run.Dollars)
		}
		row := textCells(run.Task, string(run.Arm), strconv.Itoa(run.Repeat), passed, cost, formatSeconds(run.Seconds))
		row = append(row, Cell{Text: run.Outcome.String(), Aside: run.Reason})
		table.Rows = append(table.Rows, row)
	}
	return table
}
