package trial

import (
	"encoding/csv"
	"io"
	"slices"
	"strconv"
	"strings"

	"github.com/stepseal/stepseal/handoff/contract"
	"github.com/stepseal/stepseal/handoff/redact"
)

// WriteCSV writes a row for each run, with columns of their own for each
// route's tokens. What is unknown is left empty.
func (r *Report) WriteCSV(w io.Writer) error {
	var routes []contract.Route
	for _, run := range r.Runs {
		for _, u := range run.Models {
			routes = append(routes, u.Route)
		}
	}
	slices.Sort(routes)
	routes = slices.Compact(routes)
	head := strings.Fields(`task arm repeat outcome pass_rate cost_usd seconds switches audit_rejections accepted_retries
		scope_violations escalations cold_starts mean_seconds_to_first_edit reason`)
	for _, route := range routes {
		for _, column := range []string{"input", "cached", "output", "cache_hit_rate", "mean_tokens_to_first_edit"} {
			head = append(head, inert(string(route)+" "+column))
		}
	}
	rows := [][]string{head}
	for _, run := range r.Runs {
		var times []float64
		for _, s := range run.ColdStarts {
			if s.Seconds != nil {
				times = append(times, *s.Seconds)
			}
		}
		row := []string{inert(run.Task), inert(string(run.Arm)), strconv.Itoa(run.Repeat), inert(string(run.Outcome)), number(run.PassRate), number(run.Dollars), number(&run.Seconds)}
		for _, count := range run.counted() {
			row = append(row, count.Text)
		}
		row = append(row, strconv.Itoa(len(run.ColdStarts)), number(mean(times)), inert(run.Reason))
		for _, route := range routes {
			row = append(row, run.tokenColumns(route)...)
		}
		rows = append(rows, row)
	}
	return csv.NewWriter(w).WriteAll(rows)
}

func (f *Figures) tokenColumns(route contract.Route) []string {
	columns := []string{"0", "0", "0", "", ""}
	for _, u := range f.Models {
		if t := u.Tokens; u.Route == route && t != nil {
			columns = []string{strconv.Itoa(t.Input), strconv.Itoa(t.Cached), strconv.Itoa(t.Output), number(u.CacheHits), ""}
		} else if u.Route == route {
			clear(columns)
		}
	}
	for _, w := range warmups(f.ColdStarts) {
		if w.Route == route {
			columns[4] = number(w.Tokens)
		}
	}
	return columns
}

func number(v *float64) string {
	if v == nil {
		return ""
	}
	return strings.TrimSuffix(strings.TrimRight(strconv.FormatFloat(*v, 'f', 6, 64), "0"), ".")
}

// formulas are defused after a semicolon too, where some locales begin a new cell.
var formulas = strings.NewReplacer(";=", ";'=", ";+", ";'+", ";-", ";'-", ";@", ";'@", `;"`, `;'"`)

// inert keeps a spreadsheet from taking text for a formula.
func inert(text string) string {
	text = formulas.Replace(redact.Line(text))
	if strings.IndexAny(text, "=+-@＝＋－＠") == 0 {
		return "'" + text
	}
	return text
}
