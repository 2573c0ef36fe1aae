package trial

import (
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/stepseal/stepseal/handoff/contract"
)

// Table is part of a report in words, for a terminal and for the page alike.
type Table struct {
	Title string
	Head  []string
	Rows  [][]Cell
}

// Cell is a figure, and perhaps its interval or a remark.
type Cell struct{ Text, Aside string }

func cells(texts ...string) []Cell {
	row := make([]Cell, len(texts))
	for i, text := range texts {
		row[i].Text = text
	}
	return row
}

const unknown = "unknown"

// A unit writes a figure that is not negative.
type unit func(float64) string

func percent(share float64) string { return fmt.Sprintf("%.0f%%", 100*share) }
func points(share float64) string  { return fmt.Sprintf("%.0f pt", 100*share) }

// dollars keeps a third place below a dollar, where arms often differ by less than a cent.
func dollars(amount float64) string {
	if amount >= 0.01 && amount < 1 {
		return fmt.Sprintf("$%.3f", amount)
	}
	return contract.Dollars(amount)
}

func whole(v float64) string {
	digits := fmt.Sprintf("%.0f", v)
	for i := len(digits) - 3; i > 0; i -= 3 {
		digits = digits[:i] + "," + digits[i:]
	}
	return digits
}

func (u unit) of(v *float64) string {
	if v == nil {
		return unknown
	}
	return u(*v)
}

// signed writes a difference.
func (u unit) signed(v float64) string {
	switch text := u(math.Abs(v)); {
	case math.Abs(v) < dust || text == u(0):
		return u(0)
	case v < 0:
		return "−" + text
	default:
		return "+" + text
	}
}

func (e Estimate) cell(u unit) Cell {
	if e.Low == nil {
		return Cell{Text: u.of(e.Value)}
	}
	return Cell{u(*e.Value), u(*e.Low) + " to " + u(*e.High)}
}

var prose = strings.NewReplacer("trade_off", "trade-off", "setup_", "set-up ", "_", " ")

func (v Verdict) String() string { return prose.Replace(string(v)) }
func (o Outcome) String() string { return prose.Replace(string(o)) }

// Headline says how large the trial is.
func (r *Report) Headline() string {
	judged := 0
	for _, s := range r.Arms {
		judged += s.Runs
	}
	return fmt.Sprintf("%s, %s, %s judged, seed %d", contract.Count(r.Tasks, "task"), contract.Count(len(r.Arms), "arm"), contract.Count(judged, "run"), r.Seed)
}

// Results is each arm's figures, with their 95% intervals.
func (r *Report) Results() Table {
	t := Table{Title: "Results", Head: []string{"Arm", "Accepted", "Success", "Tests passed", "Cost a run", "Per accepted", "Time a run"}}
	for _, s := range r.Arms {
		row := []Cell{
			{Text: string(s.Arm)}, {Text: fmt.Sprintf("%d of %d", s.Accepted, s.Runs)}, s.Success.cell(percent), s.PassRate.cell(percent),
			s.Cost.cell(dollars), s.PerAccepted.cell(dollars), s.Seconds.cell(duration),
		}
		if s.Spend.Unknown > 0 && s.Spend.Dollars > 0 {
			row[4].Aside = "at least " + dollars(s.Spend.Dollars/float64(s.Runs))
		}
		if s.Accepted == 0 {
			row[5] = Cell{Text: "none accepted"}
		}
		t.Rows = append(t.Rows, row)
	}
	return t
}

// Paired is the differences between arms, with their 95% intervals.
func (r *Report) Paired() Table {
	t := Table{Title: "Paired differences", Head: []string{"Arms", "Success", "Cost a run", "Per accepted", "Time a run"}}
	for _, d := range r.Differences {
		t.Rows = append(t.Rows, []Cell{
			{Text: d.Name()}, d.Success.cell(unit(points).signed),
			d.Cost.cell(unit(dollars).signed), d.PerAccepted.cell(unit(dollars).signed), d.Seconds.cell(unit(duration).signed),
		})
	}
	return t
}

// Details is what happened on the way, by arm.
func (r *Report) Details() []Table {
	events := Table{Title: "On the way", Head: slices.Concat([]string{"Arm"}, countsHead, []string{"Set-up failures"})}
	models := Table{Title: "Tokens by model", Head: append([]string{"Arm"}, usageHead...)}
	starts := Table{Title: "Before the first edit, after a cold start", Head: append([]string{"Arm"}, warmupHead...)}
	for _, s := range r.Arms {
		arm := cells(string(s.Arm))
		events.Rows = append(events.Rows, slices.Concat(arm, s.counted(), cells(strconv.Itoa(s.SetupFailures))))
		for _, u := range s.Models {
			models.Rows = append(models.Rows, slices.Concat(arm, u.row()))
		}
		for _, w := range s.Warmups {
			starts.Rows = append(starts.Rows, slices.Concat(arm, w.row()))
		}
	}
	return []Table{events, models, starts}
}

var (
	countsHead = []string{"Switches", "Audit rejections", "Then sealed", "Out of scope", "Escalations"}
	usageHead  = []string{"Route", "Turns", "Input", "Cached", "Output", "Cache hits", "Cost"}
	warmupHead = []string{"Route", "Starts", "Mean time", "Mean tokens"}
)

func (c Counts) counted() []Cell {
	var row []Cell
	for _, n := range []int{c.Switches, c.AuditRejections, c.AcceptedRetries, c.ScopeViolations, c.Escalations} {
		row = append(row, Cell{Text: strconv.Itoa(n)})
	}
	return row
}

func (u Usage) row() []Cell {
	input := unknown
	cached := unknown
	output := unknown
	if t := u.Tokens; t != nil {
		input = whole(float64(t.Input))
		cached = whole(float64(t.Cached))
		output = whole(float64(t.Output))
	}
	return cells(string(u.Route), strconv.Itoa(u.Turns), input, cached, output, unit(percent).of(u.CacheHits), unit(dollars).of(u.Dollars))
}

func (w Warmup) row() []Cell {
	partly := func(text string, n int) Cell {
		if n == 0 || n == w.Starts {
			return Cell{Text: text}
		}
		return Cell{text, fmt.Sprintf("in %d of them", n)}
	}
	return append(cells(string(w.Route), strconv.Itoa(w.Starts)), partly(unit(duration).of(w.Seconds), w.Timed), partly(unit(whole).of(w.Tokens), w.Counted))
}

// Tables is an ordinary task's history, in the terms of a trial. A task that
// has none has no tables.
func (f *Figures) Tables() []Table {
	var tables []Table
	if len(f.Models) > 0 {
		sealed := len(slices.DeleteFunc(slices.Clone(f.Attempts), func(a Attempt) bool { return !a.Sealed }))
		each := "none sealed"
		if sealed > 0 {
			each = unit(func(total float64) string { return dollars(total / float64(sealed)) }).of(f.Dollars)
		}
		tables = append(tables, Table{"Rounds", []string{"Attempts sealed", "Cost", "Per seal", "Time"}, [][]Cell{
			cells(fmt.Sprintf("%d of %d", sealed, len(f.Attempts)), f.Spend.String(), each, duration(f.Seconds)),
		}})
	}
	if len(f.Models) > 0 || f.Switches > 0 {
		tables = append(tables, Table{"On the way", countsHead, [][]Cell{f.counted()}})
	}
	models := Table{Title: "Tokens by model", Head: usageHead}
	starts := Table{Title: "Before the first edit, after a cold start", Head: warmupHead}
	for _, u := range f.Models {
		models.Rows = append(models.Rows, u.row())
	}
	for _, w := range warmups(f.ColdStarts) {
		starts.Rows = append(starts.Rows, w.row())
	}
	return slices.DeleteFunc(append(tables, models, starts), func(t Table) bool { return len(t.Rows) == 0 })
}

func duration(seconds float64) string {
	if seconds < 10 {
		return fmt.Sprintf("%.1fs", seconds)
	}
	return time.Duration(seconds * float64(time.Second)).Round(time.Second).String()
}
