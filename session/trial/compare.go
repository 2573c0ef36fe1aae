package trial

import (
	"fmt"
	"maps"
	"math"
	"slices"

	"github.com/stepseal/stepseal/handoff/contract"
)

// tally sums the judged runs of one arm, on one task or on many.
type tally struct {
	runs, accepted, passRate, seconds float64
	dollars                           float64 // NaN if any is unknown
}

func (t tally) plus(other tally) tally {
	return tally{t.runs + other.runs, t.accepted + other.accepted, t.passRate + other.passRate, t.seconds + other.seconds, t.dollars + other.dollars}
}

// mean is the tally of one average run.
func (t tally) mean() tally {
	return tally{1, t.accepted / t.runs, t.passRate / t.runs, t.seconds / t.runs, t.dollars / t.runs}
}

func (t tally) success() ratio     { return ratio{t.accepted, t.runs} }
func (t tally) passing() ratio     { return ratio{t.passRate, t.runs} }
func (t tally) cost() ratio        { return ratio{t.dollars, t.runs} }
func (t tally) perAccepted() ratio { return ratio{t.dollars, t.accepted} }
func (t tally) time() ratio        { return ratio{t.seconds, t.runs} }

func (r *Record) tally() tally {
	t := tally{runs: 1, passRate: *r.PassRate, seconds: r.Seconds, dollars: math.NaN()}
	if r.Outcome == Accepted {
		t.accepted = 1
	}
	if r.Dollars != nil {
		t.dollars = *r.Dollars
	}
	return t
}

// Measures are what arms are compared by. Costs are unknown if that of any run is.
type Measures struct {
	Success  Estimate `json:"success_rate"`
	PassRate Estimate `json:"pass_rate"`
	Cost     Estimate `json:"cost_usd"` // of a run
	// PerAccepted is all that was spent, failed runs included, for each accepted one.
	PerAccepted Estimate `json:"cost_per_accepted_usd"`
	Seconds     Estimate `json:"seconds"`
}

// measureArm describes an arm by its tally on each task.
func measureArm(byTask map[string]tally, seed int64) Measures {
	drawn := resample(len(byTask), seed)
	of := func(figure func(tally) ratio, most float64) Estimate {
		var tasks []contrast
		for _, name := range slices.Sorted(maps.Keys(byTask)) {
			tasks = append(tasks, contrast{figure(byTask[name]), alone})
		}
		return drawn.spread(tasks, most == 1).estimate(0, most)
	}
	inf := math.Inf(1)
	return Measures{of(tally.success, 1), of(tally.passing, 1), of(tally.cost, inf), of(tally.perAccepted, inf), of(tally.time, inf)}
}

// Verdict is what a difference shows.
type Verdict string

// The verdicts.
const (
	Gain     Verdict = "gain"
	Loss     Verdict = "loss"
	TradeOff Verdict = "trade_off" // better in one way; worse, or unknown, in the other
	NoGain   Verdict = "no_gain_shown"
)

// Difference is one arm minus another, on the tasks that both have run.
type Difference struct {
	Arm   Arm `json:"arm"`
	Base  Arm `json:"base"`
	Tasks int `json:"tasks"`
	Measures
	Verdict Verdict `json:"verdict"`
	Why     string  `json:"why"`
}

// Name is like B−A.
func (d *Difference) Name() string { return fmt.Sprintf("%s−%s", d.Arm, d.Base) }

// fewestTasks is how many must differ for any verdict. Fewer all fall one way
// more than one time in twenty, by chance alone.
const fewestTasks = 6

// pair is two arms' average runs on one task.
type pair struct{ arm, base tally }

// compare weighs each task alike. A verdict is one of several that a report
// gives, so it is held to a share of the chance of error.
func compare(arm, base Arm, tallies map[Arm]map[string]tally, seed int64) Difference {
	var pairs []pair
	moved := 0
	changed := 0
	for _, task := range slices.Sorted(maps.Keys(tallies[arm])) {
		if other, ok := tallies[base][task]; ok {
			p := pair{tallies[arm][task].mean(), other.mean()}
			pairs = append(pairs, p)
			if math.Abs(p.arm.accepted-p.base.accepted) > dust {
				moved++
			} else if math.Abs(p.arm.dollars-p.base.dollars) > dust {
				changed++
			}
		}
	}
	drawn := resample(len(pairs), seed)
	of := func(figure func(tally) ratio, share bool) spread {
		tasks := make([]contrast, len(pairs))
		for i, p := range pairs {
			tasks[i] = contrast{figure(p.arm), figure(p.base)}
		}
		return drawn.spread(tasks, share)
	}
	success := of(tally.success, true)
	perAccepted := of(tally.perAccepted, false)
	inf := math.Inf(1)
	d := Difference{Arm: arm, Base: base, Tasks: len(pairs), Measures: Measures{
		Success: success.estimate(-1, 1), PassRate: of(tally.passing, true).estimate(-1, 1),
		Cost: of(tally.cost, false).estimate(-inf, inf), PerAccepted: perAccepted.estimate(-inf, inf), Seconds: of(tally.time, false).estimate(-inf, inf),
	}}
	// Each arm is compared with the one before it, and from the third on with the best so far.
	chance := alpha / float64(max(2*len(tallies)-3, 1))
	var better, cheaper int
	if moved >= fewestTasks {
		better = success.sign(chance)
	}
	if moved+changed >= fewestTasks {
		cheaper = -perAccepted.sign(chance)
	}
	d.Verdict, d.Why = d.conclude(better, cheaper)
	return d
}

// conclude takes the direction in which success and cost are shown to have moved: 1 is for the better.
func (d *Difference) conclude(better, cheaper int) (Verdict, string) {
	switch {
	case d.Tasks < fewestTasks:
		return NoGain, fmt.Sprintf("a verdict needs %d tasks, and there %s", fewestTasks, are(d.Tasks))
	case better > 0 && d.Cost.Value == nil:
		return TradeOff, "it is accepted more often, at a cost that is unknown"
	case better > 0 && cheaper < 0:
		return TradeOff, fmt.Sprintf("it is accepted more often, and each further accepted task costs %s", contract.Dollars(*d.Cost.Value / *d.Success.Value))
	case better < 0 && cheaper > 0:
		return TradeOff, "it costs less for each accepted task, and is accepted less often"
	case better > 0:
		return Gain, "it is accepted more often"
	case cheaper > 0:
		return Gain, "it costs less for each accepted task"
	case better < 0:
		return Loss, "it is accepted less often"
	case cheaper < 0:
		return Loss, "it costs more for each accepted task"
	}
	return NoGain, "chance could explain the differences in acceptance and in cost for each accepted task"
}

func are(n int) string {
	if n == 1 {
		return "is 1"
	}
	return fmt.Sprintf("are %d", n)
}
