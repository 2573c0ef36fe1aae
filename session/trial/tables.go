package trial

import (
	"fmt"
	"slices"
	"strconv"

	"github.com/stepseal/stepseal/handoff/contract"
)

// Table is a formatted part of a report. The terminal and the HTML page show the same tables.
type Table struct {
	Title string
	Head  []string
	Rows  [][]Cell
}

// Cell is one entry of a table.
type Cell struct {
	Text  string
	Aside string // an optional interval or remark, shown under Text
}

// A trial's report and an ordinary task's figures share these titles and headings.
const (
	countsTitle    = "On the way"
	usageTitle     = "Tokens by model"
	coldStartTitle = "Before the first edit, after a cold start"
)

var (
	countsHead    = []string{"Switches", "Audit rejections", "Then sealed", "Out of scope", "Escalations"}
	usageHead     = []string{"Route", "Turns", "Input", "Cached", "Output", "Cache hits", "Cost"}
	coldStartHead = []string{"Route", "Starts", "Mean time", "Mean tokens"}
)

func textCells(texts ...string) []Cell {
	row := make([]Cell, len(texts))
	for i, text := range texts {
		row[i].Text = text
	}
	return row
}

func (e Estimate) cell(format formatter) Cell {
	cell := Cell{Text: formatIfKnown(format, e.Value)}
	if e.Low != nil {
		cell.Aside = format(*e.Low) + " to " + format(*e.High)
	}
	return cell
}

// Headline returns one line that gives the size of the trial.
func (r *Report) Headline() string {
	judged := 0
	for _, arm := range r.Arms {
		judged += arm.Runs
	}
	return fmt.Sprintf("%s, %s, %s judged, seed %d",
		contract.Count(r.Tasks, "task"), contract.Count(len(r.Arms), "arm"), contract.Count(judged, "run"), r.Seed)
}

// Results returns the table of each arm's figures, with their 95% intervals.
func (r *Report) Results() Table {
	table := Table{
		Title: "Results",
		Head:  []string{"Arm", "Accepted", "Success", "Tests passed", "Cost a run", "Per accepted", "Time a run"},
	}
	for _, arm := range r.Arms {
		cost := arm.Cost.cell(formatDollars)
		if arm.Spend.Unknown > 0 && arm.Spend.Dollars > 0 {
			cost.Aside = "at least " + formatDollars(arm.Spend.Dollars/float64(arm.Runs))
		}
		perAccepted := arm.PerAccepted.cell(formatDollars)
		if arm.Accepted == 0 {
			perAccepted = Cell{Text: "none accepted"}
		}
		table.Rows = append(table.Rows, []Cell{
			{Text: string(arm.Arm)},
			{Text: fmt.Sprintf("%d of %d", arm.Accepted, arm.Runs)},
			arm.Success.cell(formatPercent),
			arm.PassRate.cell(formatPercent),
			cost,
			perAccepted,
			arm.Seconds.cell(formatSeconds),
		})
	}
	return table
}

// Paired returns the table of the differences between arms, with their 95% intervals.
func (r *Report) Paired() Table {
	table := Table{Title: "Paired differences", Head: []string{"Arms", "Success", "Cost a run", "Per accepted", "Time a run"}}
	for _, diff := range r.Differences {
		table.Rows = append(table.Rows, []Cell{
			{Text: diff.Name()},
			diff.Success.cell(signed(formatPoints)),
			diff.Cost.cell(signed(formatDollars)),
			diff.PerAccepted.cell(signed(formatDollars)),
			diff.Seconds.cell(signed(formatSeconds)),
		})
	}
	return table
}

// Details returns the tables of each arm's events, tokens and cold starts.
func (r *Report) Details() []Table {
	counts := Table{Title: countsTitle, Head: slices.Concat([]string{"Arm"}, countsHead, []string{"Set-up failures"})}
	models := Table{Title: usageTitle, Head: append([]string{"Arm"}, usageHead...)}
	starts := Table{Title: coldStartTitle, Head: append([]string{"Arm"}, coldStartHead...)}
	for _, arm := range r.Arms {
		name := textCells(string(arm.Arm))
		events := append(arm.countTexts(), strconv.Itoa(arm.SetupFailures))
		counts.Rows = append(counts.Rows, slices.Concat(name, textCells(events...)))
		for _, usage := range arm.Models {
			models.Rows = append(models.Rows, slices.Concat(name, usage.row()))
		}
		for _, summary := range arm.ColdStarts {
			starts.Rows = append(starts.Rows, slices.Concat(name, summary.row()))
		}
	}
	return []Table{counts, models, starts}
}

// countTexts returns the counts in the order of countsHead.
func (c Counts) countTexts() []string {
	var texts []string
	for _, n := range []int{c.Switches, c.AuditRejections, c.AcceptedRetries, c.ScopeViolations, c.Escalations} {
		texts = append(texts, strconv.Itoa(n))
	}
	return texts
}

func (u Usage) row() []Cell {
	input, cached, output := unknown, unknown, unknown
	if u.Tokens != nil {
		input = formatCount(float64(u.Tokens.Input))
		cached = formatCount(float64(u.Tokens.Cached))
		output = formatCount(float64(u.Tokens.Output))
	}
	return textCells(string(u.Route), strconv.Itoa(u.Turns), input, cached, output,
		formatIfKnown(formatPercent, u.CacheHits), formatIfKnown(formatDollars, u.Dollars))
}

func (s ColdStartSummary) row() []Cell {
	// meanCell notes how many starts a mean covers, if it covers only some of them.
	meanCell := func(text string, covered int) Cell {
		if covered == 0 || covered == s.Starts {
			return Cell{Text: text}
		}
		return Cell{Text: text, Aside: fmt.Sprintf("in %d of them", covered)}
	}
	return []Cell{
		{Text: string(s.Route)},
		{Text: strconv.Itoa(s.Starts)},
		meanCell(formatIfKnown(formatSeconds, s.Seconds), s.WithSeconds),
		meanCell(formatIfKnown(formatCount, s.Tokens), s.WithTokens),
	}
}

// Tables presents an ordinary task's figures in the same way as a trial's. It
// leaves out the tables that would be empty.
func (f *Figures) Tables() []Table {
	rounds := Table{Title: "Rounds", Head: []string{"Attempts sealed", "Cost", "Per seal", "Time"}}
	counts := Table{Title: countsTitle, Head: countsHead}
	models := Table{Title: usageTitle, Head: usageHead}
	starts := Table{Title: coldStartTitle, Head: coldStartHead}

	hasRounds := len(f.Attempts) > 0 || len(f.ColdStarts) > 0 // A lone audit or review has neither.
	if hasRounds {
		rounds.Rows = append(rounds.Rows, f.roundsRow())
	}
	if hasRounds || f.Switches > 0 || f.AuditRejections > 0 {
		counts.Rows = append(counts.Rows, textCells(f.countTexts()...))
	}
	for _, usage := range f.Models {
		models.Rows = append(models.Rows, usage.row())
	}
	for _, summary := range summarizeColdStarts(f.ColdStarts) {
		starts.Rows = append(starts.Rows, summary.row())
	}
	return slices.DeleteFunc([]Table{rounds, counts, models, starts}, func(table Table) bool { return len(table.Rows) == 0 })
}

func (f *Figures) roundsRow() []Cell {
	sealed := 0
	for _, attempt := range f.Attempts {
		if attempt.Sealed {
			sealed++
		}
	}
	var perSeal string
	switch {
	case sealed == 0:
		perSeal = "none sealed"
	case f.Dollars == nil:
		perSeal = unknown
	default:
		perSeal = formatDollars(*f.Dollars / float64(sealed))
	}
	return textCells(fmt.Sprintf("%d of %d", sealed, len(f.Attempts)), f.Spend.String(), perSeal, formatSeconds(f.Seconds))
}
