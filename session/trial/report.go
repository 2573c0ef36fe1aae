package trial

import (
	"fmt"
	"maps"
	"slices"

	"github.com/stepseal/stepseal/handoff/contract"
)

// Report is what a trial has shown so far.
type Report struct {
	Title string         `json:"title"`
	Note  string         `json:"note,omitempty"`
	Seed  int64          `json:"seed"`
	Fixed contract.Route `json:"fixed_route"`
	Tasks int            `json:"tasks"`
	Pilot bool           `json:"pilot"`
	// RunsLeft is the number of planned runs that have not been judged.
	RunsLeft int `json:"runs_left"`

	Arms        []ArmSummary `json:"arms"`
	Differences []Difference `json:"differences"`
	// Recommended is the simplest arm, unless another arm has shown a gain over it.
	Recommended Arm      `json:"recommended,omitempty"`
	Advice      string   `json:"advice"`
	Caveats     []string `json:"caveats"`
	// Overhead is what was spent on testing the routes and on runs that were not judged.
	Overhead contract.Spend `json:"overhead"`
	Runs     []Record       `json:"runs"`
}

// ArmSummary holds one arm's figures. A run whose set-up failed counts only in SetupFailures.
type ArmSummary struct {
	Arm           Arm    `json:"arm"`
	Description   string `json:"description"`
	Runs          int    `json:"runs"`
	Accepted      int    `json:"accepted"`
	SetupFailures int    `json:"setup_failures"`
	Measures
	// Frontier is true if the arm is on the Pareto frontier: no other arm is at
	// least as good in success, cost and time, and better in one of them.
	Frontier   bool               `json:"frontier"`
	Spend      contract.Spend     `json:"spend"`
	Models     []Usage            `json:"models"`
	ColdStarts []ColdStartSummary `json:"cold_starts"`
	Counts
}

// A trial is labelled a pilot if it has fewer tasks or fewer repeats than these.
const (
	pilotTasks   = 20
	pilotRepeats = 3
)

// ReadReport returns the report on a results folder. The trial need not be finished.
func ReadReport(dir string) (*Report, error) {
	results, err := readResults(dir)
	if err != nil {
		return nil, err
	}
	return results.report(), nil
}

func (d *resultsDir) report() *Report {
	pending := d.pending()
	r := &Report{Title: d.Title, Note: d.Note, Seed: d.Seed, Fixed: d.Fixed, RunsLeft: len(pending)}

	latest := d.latestRecords()
	tallies := armTallies{}
	tasks := map[string]bool{}
	for i := range d.records {
		run := &d.records[i]
		isLatest := latest[run.RunKey] == run
		if isLatest {
			r.Runs = append(r.Runs, *run)
		}
		if !isLatest || !run.Outcome.isJudged() {
			r.Overhead = r.Overhead.Plus(run.Spend)
			continue
		}
		if tallies[run.Arm] == nil {
			tallies[run.Arm] = map[string]tally{}
		}
		tallies[run.Arm][run.Task] = tallies[run.Arm][run.Task].plus(run.tally())
		tasks[run.Task] = true
	}
	r.Tasks = len(tasks)
	r.Pilot = r.Tasks < pilotTasks

	for _, arm := range slices.Sorted(maps.Keys(d.Arms)) {
		summary := summarizeArm(arm, r.Runs)
		summary.Description = d.Arms[arm]
		summary.Measures = measureArm(tallies[arm], d.Seed)
		r.Arms = append(r.Arms, summary)
		if summary.Runs < pilotRepeats*r.Tasks {
			r.Pilot = true
		}
	}
	for i := range r.Arms {
		summary := &r.Arms[i]
		isDominated := slices.ContainsFunc(r.Arms, func(other ArmSummary) bool { return other.dominates(&summary.Measures) })
		summary.Frontier = summary.Runs > 0 && !isDominated
	}

	r.recommend(tallies)
	untried := slices.DeleteFunc(pending, func(key RunKey) bool { return latest[key] != nil })
	r.Caveats = r.listCaveats(len(untried))
	return r
}

// summarizeArm adds up the runs of one arm. It leaves the estimates to measureArm.
func summarizeArm(arm Arm, runs []Record) ArmSummary {
	summary := ArmSummary{Arm: arm}
	var starts []ColdStart
	for _, run := range runs {
		if run.Arm != arm {
			continue
		}
		if run.Outcome == SetupFailed {
			summary.SetupFailures++
			continue
		}

		summary.Runs++
		if run.Outcome == Accepted {
			summary.Accepted++
		}
		summary.Spend = summary.Spend.Plus(run.Spend)
		summary.add(run.Counts)
		for _, usage := range run.Models {
			summary.Models = addUsage(summary.Models, usage)
		}
		starts = append(starts, run.ColdStarts...)
	}
	summary.ColdStarts = summarizeColdStarts(starts)
	return summary
}

// recommend sets Differences, Recommended and Advice. It compares each arm with
// the previous one. An arm becomes the recommended one only by a gain over the arm
// that was recommended until then.
func (r *Report) recommend(tallies armTallies) {
	arms := slices.Sorted(maps.Keys(tallies))
	if len(arms) < 2 {
		r.Advice = fmt.Sprintf("There are no two arms to compare. Keep the fixed route, %s.", r.Fixed)
		return
	}

	r.Recommended = arms[0]
	var gain, tradeOff *Difference
	for i := 1; i < len(arms); i++ {
		diff := compare(arms[i], arms[i-1], tallies, r.Seed)
		r.Differences = append(r.Differences, diff)
		if diff.Base != r.Recommended {
			diff = compare(arms[i], r.Recommended, tallies, r.Seed)
		}
		switch diff.Verdict {
		case Gain:
			r.Recommended = arms[i]
			gain = &diff
			tradeOff = nil
		case TradeOff:
			tradeOff = &diff
		}
	}

	switch {
	case arms[0] > Audited:
		r.Recommended = ""
		r.Advice = fmt.Sprintf("Neither A nor B was run, so the data show no gain over the fixed route. Keep it: %s.", r.Fixed)
	case gain != nil:
		r.Advice = fmt.Sprintf("Arm %s gains over arm %s: %s. Use %s.", gain.Arm, gain.Base, gain.Why, r.describeRecommended())
	default:
		r.Advice = fmt.Sprintf("The data show no gain over arm %s. Keep %s.", r.Recommended, r.describeRecommended())
	}
	if tradeOff != nil {
		r.Advice += fmt.Sprintf(" Arm %s is a trade-off: %s.", tradeOff.Arm, tradeOff.Why)
	}
}

func (r *Report) describeRecommended() string {
	switch r.Recommended {
	case Native:
		return fmt.Sprintf("the fixed route, %s, in its native session (arm %s)", r.Fixed, Native)
	case Audited:
		return fmt.Sprintf("the fixed route, %s, in rounds (arm %s)", r.Fixed, Audited)
	}
	return "arm " + string(r.Recommended)
}

// listCaveats returns what a reader should bear in mind. untried is the number of
// planned runs that have no result yet, not even a failed set-up.
func (r *Report) listCaveats(untried int) []string {
	var setupFailures, unpriced, unsandboxed, unanswered int
	for _, run := range r.Runs {
		if run.Outcome == SetupFailed {
			setupFailures++
			continue
		}
		if run.Dollars == nil {
			unpriced++
		}
		if !run.Sandboxed {
			unsandboxed++
		}
		if run.Outcome == Failed && run.Unfinished != "" && run.Escalations > 0 {
			unanswered++
		}
	}

	var caveats []string
	add := func(format string, args ...any) { caveats = append(caveats, fmt.Sprintf(format, args...)) }
	addIfAny := func(runs int, format string) {
		if runs > 0 {
			add(format, contract.Count(runs, "run"))
		}
	}
	if r.Pilot {
		add("This is a pilot: with under %d tasks or %d repeats, only a large difference can show.", pilotTasks, pilotRepeats)
	}
	addIfAny(untried, "The trial is not finished, with %s to go.")
	addIfAny(setupFailures, "The set-up failed for %s. Those are in no other figure, and running the trial again retries them.")
	addIfAny(unanswered, "Nobody answers the inbox in a trial, and %s failed with a question there.")
	addIfAny(unpriced, "The cost of %s is unknown, and so is every figure that needs it.")
	addIfAny(unsandboxed, "In %s there was no sandbox to keep agents from reading the held-out tests.")
	if r.Overhead.Dollars > 0 || r.Overhead.Unknown > 0 {
		add("Outside these figures, on testing the routes and on runs that were not judged: %s.", r.Overhead)
	}
	return caveats
}
