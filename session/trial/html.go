package trial

import (
	"html/template"
	"io"
	"slices"
	"strconv"

	"github.com/stepseal/stepseal/assets"
)

// pageData is what the template [assets.TrialPage] renders.
type pageData struct {
	*Report
	Plots []plot
	Every Table // one row for each run
}

// WriteHTML writes the report as one page that loads nothing and runs no script.
func (r *Report) WriteHTML(w io.Writer) error {
	page, err := template.New("").Funcs(template.FuncMap{"px": formatCoordinate, "worded": isTextColumn}).Parse(assets.TrialPage)
	if err != nil {
		return err
	}
	plots := []plot{
		r.newPlot("Success against cost", "Mean cost of a run", func(s *ArmSummary) *float64 { return s.Cost.Value }, dollarAxis),
		r.newPlot("Success against time", "Mean time of a run", func(s *ArmSummary) *float64 { return s.Seconds.Value }, timeAxis),
	}
	return page.Execute(w, pageData{Report: r, Plots: plots, Every: r.runsTable()})
}

func formatCoordinate(v float64) string { return strconv.FormatFloat(v, 'f', 1, 64) }

// isTextColumn reports whether a column holds text instead of figures, which decides its alignment.
func isTextColumn(table Table, column int) bool {
	return slices.Contains([]string{"Arm", "Arms", "Route", "Task", "Outcome"}, table.Head[column])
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
