package trial

import (
	"encoding/csv"
	"errors"
	"fmt"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"

	"github.com/stepseal/stepseal/handoff/contract"
	"github.com/stepseal/stepseal/handoff/fault"
)

// armStats describes how a fake arm performs.
type armStats struct {
	acceptedInTen int     // on how many of every ten tasks it is accepted
	dollars       float64 // the cost of a run; NaN means unknown
}

type fakeArms map[Arm]armStats

// fakeResults returns the results of a finished trial, without any files.
func fakeResults(tasks, repeats int, arms fakeArms) *resultsDir {
	results := &resultsDir{manifest: manifest{Format: resultsFormat, Fixed: "mine", Arms: map[Arm]string{}}}
	for arm, stats := range arms {
		results.Arms[arm] = "an arm"
		for n := range tasks * repeats {
			r := Record{RunKey: RunKey{fmt.Sprint("task", n%tasks), arm, n/tasks + 1}, Outcome: Failed, PassRate: new(0.0), Sandboxed: true}
			if n%tasks%10 < stats.acceptedInTen {
				r.Outcome = Accepted
				r.PassRate = new(1.0)
			}
			turn := contract.Turn{Route: "mine"}
			if !math.IsNaN(stats.dollars) {
				turn.Dollars = new(stats.dollars)
				turn.Tokens = &contract.Tokens{Input: 1, Cached: 3}
			}
			r.addTurn(turn)
			r.Dollars = turn.Dollars
			r.Seconds = 60
			results.records = append(results.records, r)
		}
	}
	return results
}

func TestTheAdviceFollowsTheData(t *testing.T) {
	for _, c := range []struct {
		name     string
		tasks    int
		arms     fakeArms
		verdicts []Verdict
		arm      Arm
		advice   string
	}{
		{
			"alike", 30, fakeArms{"A": {5, 1}, "B": {5, 1}},
			[]Verdict{NoGain}, "A", "no gain over arm A. Keep the fixed route, mine",
		},
		{"better", 30, fakeArms{"A": {3, 1}, "B": {9, 2}}, []Verdict{Gain}, "B", "accepted more often"},
		{"better, in too few tasks", 5, fakeArms{"A": {0, 1}, "B": {10, 1}}, []Verdict{NoGain}, "A", "Keep the fixed route"},
		{"better than nothing", 30, fakeArms{"A": {0, 1}, "B": {9, 1}}, []Verdict{Gain}, "B", "accepted more often"},
		{
			"better and far more expensive", 30, fakeArms{"A": {6, 1}, "B": {10, 9}},
			[]Verdict{TradeOff}, "A", "each further accepted task costs $20.00",
		},
		{
			"better, at no known cost", 30, fakeArms{"A": {3, 1}, "B": {9, math.NaN()}},
			[]Verdict{TradeOff}, "A", "a cost that is unknown",
		},
		{
			"C only wins back what B lost", 30, fakeArms{"A": {8, 1}, "B": {8, 3}, "C": {8, 2}},
			[]Verdict{Loss, Gain}, "A", "Keep the fixed route",
		},
		{
			"C wins back more", 30, fakeArms{"A": {8, 1}, "B": {8, 3}, "C": {8, 0.5}},
			[]Verdict{Loss, Gain}, "C", "Arm C gains over arm A",
		},
		{"no fixed route", 30, fakeArms{"C": {8, 2}, "D": {8, 1}}, []Verdict{Gain}, "", "no gain over the fixed route"},
		{"one arm", 30, fakeArms{"B": {8, 2}}, nil, "", "Keep the fixed route"},
	} {
		r := fakeResults(c.tasks, 1, c.arms).report()
		var verdicts []Verdict
		for _, d := range r.Differences {
			verdicts = append(verdicts, d.Verdict)
		}
		if !slices.Equal(verdicts, c.verdicts) || r.Recommended != c.arm || !strings.Contains(r.Advice, c.advice) {
			t.Errorf("%s: %v, arm %q: %s", c.name, verdicts, r.Recommended, r.Advice)
		}
	}
}

func TestASmallTrialIsAPilot(t *testing.T) {
	for size, pilot := range map[[2]int]bool{{20, 3}: false, {19, 5}: true, {40, 2}: true} {
		if r := fakeResults(size[0], size[1], fakeArms{"A": {5, 1}}).report(); r.Pilot != pilot {
			t.Errorf("%d tasks and %d repeats: pilot is %v", size[0], size[1], r.Pilot)
		}
	}
}

func TestMoreRepeatsOfTheSameResultsNarrowNoInterval(t *testing.T) {
	arms := fakeArms{"A": {4, 1}, "B": {7, 2}}
	once := fakeResults(10, 1, arms).report().Differences[0].Success
	often := fakeResults(10, 8, arms).report().Differences[0].Success
	if *once.Low != *often.Low || *once.High != *often.High || *once.Low > 0 {
		t.Errorf("%v to %v became %v to %v", *once.Low, *once.High, *often.Low, *often.High)
	}
}

func csvRows(t *testing.T, r *Report) [][]string {
	var out strings.Builder
	must(t, r.WriteCSV(&out))
	rows, err := csv.NewReader(strings.NewReader(out.String())).ReadAll()
	must(t, err)
	return rows
}

func htmlPage(t *testing.T, r *Report) string {
	var out strings.Builder
	must(t, r.WriteHTML(&out))
	return out.String()
}

func TestAnUnknownCostIsNotCountedAsZero(t *testing.T) {
	results := fakeResults(8, 1, fakeArms{"A": {5, 1}, "B": {5, 1}})
	i := slices.IndexFunc(results.records, func(r Record) bool { return r.Arm == Audited })
	results.records[i].Figures = Figures{}
	results.records[i].addTurn(contract.Turn{Route: "mine"})
	r := results.report()
	a := r.Arms[0]
	b := r.Arms[1]
	d := r.Differences[0]
	hasCost := b.Cost.Value != nil || b.PerAccepted.Value != nil || d.Cost.Value != nil
	hasTokens := b.Models[0].Tokens != nil || b.Models[0].CacheHits != nil
	if hasCost || hasTokens {
		t.Errorf("arm B has figures that nobody reported: %+v", b)
	}
	if *a.PerAccepted.Value != 1.6 || *a.Models[0].CacheHits != 0.75 || *b.Success.Value != 0.625 {
		t.Errorf("known figures were lost: %+v", a)
	}
	if cell := r.Results().Rows[1][4]; cell != (Cell{"unknown", "at least $0.875"}) {
		t.Errorf("the cost is shown as %v", cell)
	}
	rows := csvRows(t, r)
	for _, column := range []string{"cost_usd", "mine input", "mine cache_hit_rate"} {
		if got := rows[i+1][slices.Index(rows[0], column)]; got != "" {
			t.Errorf("%s is %q", column, got)
		}
	}
	if !strings.Contains(htmlPage(t, r), "Not shown, since the figure is unknown: B") {
		t.Error("the plot does not say that it lacks an arm")
	}
}

func TestMarkupAndFormulasAreEscaped(t *testing.T) {
	const markup = `<script src="//example.com/a.js">`
	results := fakeResults(1, 1, fakeArms{"A": {0, 1}})
	results.Title = markup
	results.Note = markup
	results.Arms["A"] = markup
	results.records[0].Reason = "=1+1;@A1\x1b[2J" + markup
	r := results.report()
	page := htmlPage(t, r)
	if strings.Contains(page, "<script") || strings.Contains(page, "NaN") || !strings.Contains(page, "&lt;script") {
		t.Error(page)
	}
	rows := csvRows(t, r)
	reason := rows[1][slices.Index(rows[0], "reason")]
	if !strings.HasPrefix(reason, "'=1+1;'@A1") || strings.Contains(reason, "\x1b") {
		t.Errorf("the reason is %q", reason)
	}
}

func TestTheFrontierLeavesOutAnArmThatIsBeaten(t *testing.T) {
	r := fakeResults(10, 1, fakeArms{"A": {5, 1}, "B": {8, 4}, "C": {8, 2}, "D": {9, 5}}).report()
	var plotted, listed string
	for _, d := range r.newPlot("", "", func(s *ArmSummary) *float64 { return s.Cost.Value }, dollarAxis).Frontier {
		plotted += string(d.Arm)
	}
	for _, s := range r.Arms {
		if s.Frontier {
			listed += string(s.Arm)
		}
	}
	if plotted != "ACD" || listed != "ACD" {
		t.Errorf("the frontier is plotted as %s, and listed as %s", plotted, listed)
	}
}

func TestDamagedResultsAreRefused(t *testing.T) {
	const good = `{"format":1,"arms":{"A":"alone"}}`
	for want, files := range map[string][2]string{
		"trial.json is damaged":  {`{"format":`, `{}`},
		"is in format 2":         {`{"format":2}`, `{}`},
		"record.json is damaged": {good, `{"arm":"A","outcome":"acc`},
		"not the record":         {good, `{"arm":"A","outcome":"accepted"}`},
		"record of a run":        {good, `{"arm":"A","outcome":"splendid"}`},
	} {
		dir := t.TempDir()
		writeFile(t, filepath.Join(dir, manifestFile), files[0])
		writeFile(t, filepath.Join(dir, "runs/00001-a", recordFile), files[1])
		if _, err := ReadReport(dir); !fault.Is(err, fault.Usage) || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

// Treating an unreadable folder as empty would make the trial spend its whole budget again.
func TestRunsThatCannotBeListedAreAnError(t *testing.T) {
	dir := t.TempDir()
	writeFile(t, filepath.Join(dir, manifestFile), `{"format":1,"arms":{"A":"alone"}}`)
	must(t, os.Symlink("runs", filepath.Join(dir, "runs")))
	if _, err := ReadReport(dir); !errors.Is(err, syscall.ELOOP) {
		t.Errorf("got %v, want the error from listing the folder", err)
	}
}
