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

// WriteCSV writes one row for each run. Each route gets its own token columns.
// An unknown figure is an empty cell.
func (r *Report) WriteCSV(w io.Writer) error {
	var routes []contract.Route
	for _, run := range r.Runs {
		for _, usage := range run.Models {
			routes = append(routes, usage.Route)
		}
	}
	slices.Sort(routes)
	routes = slices.Compact(routes)

	rows := [][]string{csvHeader(routes)}
	for _, run := range r.Runs {
		rows = append(rows, run.csvRow(routes))
	}
	return csv.NewWriter(w).WriteAll(rows)
}

func csvHeader(routes []contract.Route) []string {
	header := []string{
		"task", "arm", "repeat", "outcome",
		"pass_rate", "cost_usd", "seconds",
		"switches", "audit_rejections", "accepted_retries", "scope_violations", "escalations",
		"cold_starts", "mean_seconds_to_first_edit", "reason",
	}
	for _, route := range routes {
		for _, column := range []string{"input", "cached", "output", "cache_hit_rate", "mean_tokens_to_first_edit"} {
			header = append(header, escapeFormula(string(route)+" "+column))
		}
	}
	return header
}

func (r *Record) csvRow(routes []contract.Route) []string {
	row := []string{
		escapeFormula(r.Task), escapeFormula(string(r.Arm)), strconv.Itoa(r.Repeat), escapeFormula(string(r.Outcome)),
		formatNumber(r.PassRate), formatNumber(r.Dollars), formatNumber(&r.Seconds),
	}
	row = append(row, r.countTexts()...)
	row = append(row, strconv.Itoa(len(r.ColdStarts)), formatNumber(mean(knownSeconds(r.ColdStarts))), escapeFormula(r.Reason))
	for _, route := range routes {
		row = append(row, r.tokenColumns(route)...)
	}
	return row
}

// tokenColumns returns one route's columns. A route that had no turn used zero
// tokens, but one that did not report its tokens gets empty cells.
func (f *Figures) tokenColumns(route contract.Route) []string {
	input, cached, output := "0", "0", "0"
	cacheHits := ""
	for _, usage := range f.Models {
		if usage.Route != route {
			continue
		}
		if usage.Tokens == nil {
			input, cached, output = "", "", ""
			continue
		}
		input = strconv.Itoa(usage.Tokens.Input)
		cached = strconv.Itoa(usage.Tokens.Cached)
		output = strconv.Itoa(usage.Tokens.Output)
		cacheHits = formatNumber(usage.CacheHits)
	}

	toFirstEdit := ""
	for _, summary := range summarizeColdStarts(f.ColdStarts) {
		if summary.Route == route {
			toFirstEdit = formatNumber(summary.Tokens)
		}
	}
	return []string{input, cached, output, cacheHits, toFirstEdit}
}

// semicolonEscaper escapes a formula after a semicolon, where spreadsheets in some locales start a new cell.
var semicolonEscaper = strings.NewReplacer(";=", ";'=", ";+", ";'+", ";-", ";'-", ";@", ";'@", `;"`, `;'"`)

// escapeFormula keeps a spreadsheet from running text as a formula.
func escapeFormula(text string) string {
	text = semicolonEscaper.Replace(redact.Line(text))
	if strings.IndexAny(text, "=+-@＝＋－＠") == 0 {
		return "'" + text
	}
	return text
}
