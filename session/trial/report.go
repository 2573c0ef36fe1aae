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
	// Left is how many planned runs have not been judged.
	Left int `json:"runs_left"`

	Arms        []Summary    `json:"arms"`
	Differences []Difference `json:"differences"`
	// Recommended is the simplest arm unless another has shown a gain over it.
	Recommended Arm      `json:"recommended,omitempty"`
	Advice      string   `json:"advice"`
	Caveats     []string `json:"caveats"`
	// Overhead was spent on no result: tests of the routes, and runs that were not judged.
	Overhead contract.Spend `json:"overhead"`
	Runs     []Record       `json:"runs"`
}

// Summary is one arm. Failures of the set-up are in no figure but their own.
type Summary struct {
	Arm           Arm    `json:"arm"`
	Description   string `json:"description"`
	Runs          int    `json:"runs"`
	Accepted      int    `json:"accepted"`
	SetupFailures int    `json:"setup_failures"`
	Measures
	// Frontier says that no arm is as good in success, cost and time, and better in one.
	Frontier bool           `json:"frontier"`
	Spend    contract.Spend `json:"spend"`
	Models   []Usage        `json:"models"`
	Warmups  []Warmup       `json:"cold_starts"`
	Counts
}

// A trial with fewer tasks, or fewer runs of each in an arm, is a pilot.
const pilotTasks, pilotRepeats = 20, 3

// Read reports on a folder of results, finished or not.
func Read(dir string) (*Report, error) {
	j, err := readJournal(dir)
	if err != nil {
		return nil, err
	}
	return j.report(), nil
}

func (j *journal) report() *Report {
	r := &Report{Title: j.Title, Note: j.Note, Seed: j.Seed, Fixed: j.Fixed, Left: len(j.pending())}
	standing := j.standing()
	tallies := map[Arm]map[string]tally{}
	tasks := map[string]bool{}
	for i := range j.records {
		run := &j.records[i]
		stands := standing[run.Slot] == run
		if stands {
			r.Runs = append(r.Runs, *run)
		}
		if !stands || !run.Outcome.judged() {
			r.Overhead = addSpend(r.Overhead, run.Spend)
			continue
		}
		if tallies[run.Arm] == nil {
			tallies[run.Arm] = map[string]tally{}
		}
		tallies[run.Arm][run.Task] = tallies[run.Arm][run.Task].plus(run.tally())
		tasks[run.Task] = true
	}
	r.Tasks = len(tasks)
	r.Pilot = len(tasks) < pilotTasks
	for _, arm := range slices.Sorted(maps.Keys(j.Arms)) {
		s := summarise(arm, r.Runs)
		s.Description, s.Measures = j.Arms[arm], measureArm(tallies[arm], j.Seed)
		r.Arms = append(r.Arms, s)
		r.Pilot = r.Pilot || s.Runs < pilotRepeats*r.Tasks
	}
	for i := range r.Arms {
		s := &r.Arms[i]
		s.Frontier = s.Runs > 0 && !slices.ContainsFunc(r.Arms, func(other Summary) bool { return other.dominates(&s.Measures) })
	}
	r.advise(tallies)
	r.Caveats = r.caveats(len(slices.DeleteFunc(j.pending(), func(s Slot) bool { return standing[s] != nil })))
	return r
}

func addSpend(a, b contract.Spend) contract.Spend {
	return contract.Spend{Dollars: a.Dollars + b.Dollars, Known: a.Known + b.Known, Unknown: a.Unknown + b.Unknown}
}

func summarise(arm Arm, runs []Record) Summary {
	s := Summary{Arm: arm}
	var starts []ColdStart
	for _, run := range runs {
		switch {
		case run.Arm != arm:
			continue
		case run.Outcome == SetupFailed:
			s.SetupFailures++
			continue
		case run.Outcome == Accepted:
			s.Accepted++
		}
		s.Runs, s.Spend, starts = s.Runs+1, addSpend(s.Spend, run.Spend), append(starts, run.ColdStarts...)
		s.add(run.Counts)
		for _, u := range run.Models {
			s.Models = addUsage(s.Models, u)
		}
	}
	s.Warmups = warmups(starts)
	return s
}

// Warmup is the mean cost of a route's cold starts, over those that reported each figure.
type Warmup struct {
	Route   contract.Route `json:"route"`
	Starts  int            `json:"starts"`
	Seconds *float64       `json:"seconds"`
	Timed   int            `json:"with_seconds"`
	Tokens  *float64       `json:"tokens"`
	Counted int            `json:"with_tokens"`
}

func warmups(starts []ColdStart) []Warmup {
	byRoute := map[contract.Route][]ColdStart{}
	for _, s := range starts {
		byRoute[s.Route] = append(byRoute[s.Route], s)
	}
	var all []Warmup
	for _, route := range slices.Sorted(maps.Keys(byRoute)) {
		var times, tokens []float64
		for _, s := range byRoute[route] {
			if s.Seconds != nil {
				times = append(times, *s.Seconds)
			}
			if t := s.Tokens; t != nil {
				tokens = append(tokens, float64(t.Input+t.Cached+t.Output))
			}
		}
		all = append(all, Warmup{route, len(byRoute[route]), mean(times), len(times), mean(tokens), len(tokens)})
	}
	return all
}

func mean(values []float64) *float64 {
	if len(values) == 0 {
		return nil
	}
	total := 0.0
	for _, v := range values {
		total += v
	}
	return new(total / float64(len(values)))
}

// dominates needs every figure of both.
func (m *Measures) dominates(other *Measures) bool {
	better := false
	for _, figures := range [][2]*float64{{other.Success.Value, m.Success.Value}, {m.Cost.Value, other.Cost.Value}, {m.Seconds.Value, other.Seconds.Value}} {
		less := figures[0]
		more := figures[1]
		if less == nil || more == nil || *less > *more+dust {
			return false
		}
		better = better || *less < *more-dust
	}
	return better
}

// advise compares each arm with the one before, and lets it replace the arm
// that is recommended so far only by a gain over that one.
func (r *Report) advise(tallies map[Arm]map[string]tally) {
	arms := slices.Sorted(maps.Keys(tallies))
	if len(arms) < 2 {
		r.Advice = fmt.Sprintf("There are no two arms to compare. Keep the fixed route, %s.", r.Fixed)
		return
	}
	r.Recommended = arms[0]
	var won, traded *Difference
	for i, arm := range arms[1:] {
		d := compare(arm, arms[i], tallies, r.Seed)
		r.Differences = append(r.Differences, d)
		if d.Base != r.Recommended {
			d = compare(arm, r.Recommended, tallies, r.Seed)
		}
		switch d.Verdict {
		case Gain:
			r.Recommended = arm
			won = &d
			traded = nil
		case TradeOff:
			traded = &d
		}
	}
	fixed := map[Arm]string{Native: "the fixed route, %s, in its native session", Audited: "the fixed route, %s, in rounds"}[r.Recommended]
	choice := "arm " + string(r.Recommended)
	if fixed != "" {
		choice = fmt.Sprintf(fixed+" (%s)", r.Fixed, choice)
	}
	switch {
	case arms[0] > Audited:
		r.Recommended, r.Advice = "", fmt.Sprintf("Neither A nor B was run, so the data show no gain over the fixed route. Keep it: %s.", r.Fixed)
	case won != nil:
		r.Advice = fmt.Sprintf("Arm %s gains over arm %s: %s. Use %s.", won.Arm, won.Base, won.Why, choice)
	default:
		r.Advice = fmt.Sprintf("The data show no gain over arm %s. Keep %s.", r.Recommended, choice)
	}
	if traded != nil {
		r.Advice += fmt.Sprintf(" Arm %s is a trade-off: %s.", traded.Arm, traded.Why)
	}
}

func (r *Report) caveats(untried int) []string {
	var caveats []string
	note := func(n int, format string) {
		if n > 0 {
			caveats = append(caveats, fmt.Sprintf(format, contract.Count(n, "run")))
		}
	}
	if r.Pilot {
		caveats = append(caveats, fmt.Sprintf("This is a pilot: with under %d tasks or %d repeats, only a large difference can show.", pilotTasks, pilotRepeats))
	}
	var broken, unpriced, open, waiting int
	for _, run := range r.Runs {
		if run.Outcome == SetupFailed {
			broken++
			continue
		}
		if run.Dollars == nil {
			unpriced++
		}
		if !run.Confined {
			open++
		}
		if run.Outcome == Failed && run.Unfinished != "" && run.Escalations > 0 {
			waiting++
		}
	}
	note(untried, "The trial is not finished, with %s to go.")
	note(broken, "The set-up failed for %s. Those are in no other figure, and running the trial again retries them.")
	note(waiting, "Nobody answers the inbox in a trial, and %s failed with a question there.")
	note(unpriced, "The cost of %s is unknown, and so is every figure that needs it.")
	note(open, "In %s there was no sandbox to keep agents from reading the held-out tests.")
	if r.Overhead.Dollars > 0 || r.Overhead.Unknown > 0 {
		caveats = append(caveats, fmt.Sprintf("Outside these figures, on testing the routes and on runs that were not judged: %s.", r.Overhead))
	}
	return caveats
}
