package trial

import (
	"fmt"
	"maps"
	"math"
	"slices"

	"github.com/stepseal/stepseal/handoff/contract"
)

// tally holds sums over some of one arm's judged runs.
type tally struct {
	runs, accepted, passRate, seconds float64
	dollars                           float64 // NaN if the cost of any run is unknown
}

// armTallies holds each arm's tally on each task, by task name.
type armTallies map[Arm]map[string]tally

func (t tally) plus(other tally) tally {
	return tally{
		runs:     t.runs + other.runs,
		accepted: t.accepted + other.accepted,
		passRate: t.passRate + other.passRate,
		seconds:  t.seconds + other.seconds,
		dollars:  t.dollars + other.dollars,
	}
}

// mean returns the tally of one average run.
func (t tally) mean() tally {
	return tally{
		runs:     1,
		accepted: t.accepted / t.runs,
		passRate: t.passRate / t.runs,
		seconds:  t.seconds / t.runs,
		dollars:  t.dollars / t.runs,
	}
}

func (t tally) successRate() ratio     { return ratio{t.accepted, t.runs} }
func (t tally) meanPassRate() ratio    { return ratio{t.passRate, t.runs} }
func (t tally) costPerRun() ratio      { return ratio{t.dollars, t.runs} }
func (t tally) costPerAccepted() ratio { return ratio{t.dollars, t.accepted} }
func (t tally) secondsPerRun() ratio   { return ratio{t.seconds, t.runs} }

// tally returns the tally of this one run, which must have been judged.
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

// Measures are the figures by which arms are compared. Both costs are unknown if
// the cost of any run is unknown.
type Measures struct {
	Success  Estimate `json:"success_rate"`
	PassRate Estimate `json:"pass_rate"`
	Cost     Estimate `json:"cost_usd"` // per run
	// PerAccepted is the cost of all runs, including failed ones, divided by the number accepted.
	PerAccepted Estimate `json:"cost_per_accepted_usd"`
	Seconds     Estimate `json:"seconds"`
}

// measureArm estimates one arm's figures from its tally on each task.
func measureArm(byTask map[string]tally, seed int64) Measures {
	boot := newBootstrap(len(byTask), seed)
	distributionOf := func(figure func(tally) ratio, isProportion bool) distribution {
		var tasks []ratioPair
		for _, name := range slices.Sorted(maps.Keys(byTask)) {
			tasks = append(tasks, ratioPair{arm: figure(byTask[name]), base: zeroBase})
		}
		return boot.distribution(tasks, isProportion)
	}
	inf := math.Inf(1)
	return Measures{
		Success:     distributionOf(tally.successRate, true).estimate(0, 1),
		PassRate:    distributionOf(tally.meanPassRate, true).estimate(0, 1),
		Cost:        distributionOf(tally.costPerRun, false).estimate(0, inf),
		PerAccepted: distributionOf(tally.costPerAccepted, false).estimate(0, inf),
		Seconds:     distributionOf(tally.secondsPerRun, false).estimate(0, inf),
	}
}

// dominates reports whether m is at least as good as other in success, cost and
// time, and better in one of them. It is false if any of those figures is unknown.
func (m *Measures) dominates(other *Measures) bool {
	comparisons := []struct{ lower, higher *float64 }{
		{other.Success.Value, m.Success.Value},
		{m.Cost.Value, other.Cost.Value},
		{m.Seconds.Value, other.Seconds.Value},
	}
	isBetter := false
	for _, want := range comparisons {
		if want.lower == nil || want.higher == nil || *want.lower > *want.higher+epsilon {
			return false
		}
		if *want.lower < *want.higher-epsilon {
			isBetter = true
		}
	}
	return isBetter
}

// Verdict is the conclusion from comparing two arms.
type Verdict string

// The verdicts.
const (
	Gain     Verdict = "gain"
	Loss     Verdict = "loss"
	TradeOff Verdict = "trade_off" // better in success or cost, and worse or unknown in the other
	NoGain   Verdict = "no_gain_shown"
)

// Difference is one arm's figures minus a base arm's, on the tasks that both have run.
type Difference struct {
	Arm   Arm `json:"arm"`
	Base  Arm `json:"base"`
	Tasks int `json:"tasks"`
	Measures
	Verdict Verdict `json:"verdict"`
	Why     string  `json:"why"`
}

// Name returns a label like B−A.
func (d *Difference) Name() string { return fmt.Sprintf("%s−%s", d.Arm, d.Base) }

// minDifferingTasks is the number of tasks on which two arms must differ for any
// verdict. With fewer, chance alone favours one arm on all of them more than 5% of the time.
const minDifferingTasks = 6

// compare estimates arm minus base, and gives a verdict. Every task has the same
// weight, however many runs it has.
func compare(arm, base Arm, tallies armTallies, seed int64) Difference {
	type tallyPair struct{ arm, base tally } // the two arms' average runs on one task
	var pairs []tallyPair
	successDiffers := 0
	onlyCostDiffers := 0
	for _, task := range slices.Sorted(maps.Keys(tallies[arm])) {
		baseTally, ok := tallies[base][task]
		if !ok {
			continue
		}
		pair := tallyPair{arm: tallies[arm][task].mean(), base: baseTally.mean()}
		pairs = append(pairs, pair)
		if math.Abs(pair.arm.accepted-pair.base.accepted) > epsilon {
			successDiffers++
		} else if math.Abs(pair.arm.dollars-pair.base.dollars) > epsilon {
			onlyCostDiffers++
		}
	}

	boot := newBootstrap(len(pairs), seed)
	distributionOf := func(figure func(tally) ratio, isProportion bool) distribution {
		tasks := make([]ratioPair, len(pairs))
		for i, pair := range pairs {
			tasks[i] = ratioPair{arm: figure(pair.arm), base: figure(pair.base)}
		}
		return boot.distribution(tasks, isProportion)
	}
	success := distributionOf(tally.successRate, true)
	perAccepted := distributionOf(tally.costPerAccepted, false)
	inf := math.Inf(1)
	d := Difference{Arm: arm, Base: base, Tasks: len(pairs), Measures: Measures{
		Success:     success.estimate(-1, 1),
		PassRate:    distributionOf(tally.meanPassRate, true).estimate(-1, 1),
		Cost:        distributionOf(tally.costPerRun, false).estimate(-inf, inf),
		PerAccepted: perAccepted.estimate(-inf, inf),
		Seconds:     distributionOf(tally.secondsPerRun, false).estimate(-inf, inf),
	}}

	// A report gives several verdicts, so each gets a share of the error rate (the
	// Bonferroni correction). Each arm is compared with the previous arm, and from
	// the third arm on, also with the best arm so far.
	comparisons := max(2*len(tallies)-3, 1)
	alpha := reportAlpha / float64(comparisons)
	var better, cheaper int
	if successDiffers >= minDifferingTasks {
		better = success.sign(alpha)
	}
	if successDiffers+onlyCostDiffers >= minDifferingTasks {
		cheaper = -perAccepted.sign(alpha)
	}
	d.Verdict, d.Why = d.decideVerdict(better, cheaper)
	return d
}

// decideVerdict returns the verdict and its reason. better is about success and
// cheaper is about the cost per accepted task. Each is 1 if the arm was shown to
// improve that figure, -1 if it was shown to worsen it, and otherwise 0.
func (d *Difference) decideVerdict(better, cheaper int) (Verdict, string) {
	switch {
	case d.Tasks < minDifferingTasks:
		verb := "are"
		if d.Tasks == 1 {
			verb = "is"
		}
		return NoGain, fmt.Sprintf("a verdict needs %d tasks, and there %s %d", minDifferingTasks, verb, d.Tasks)
	case better > 0 && d.Cost.Value == nil:
		return TradeOff, "it is accepted more often, at a cost that is unknown"
	case better > 0 && cheaper < 0:
		marginalCost := *d.Cost.Value / *d.Success.Value
		return TradeOff, "it is accepted more often, and each further accepted task costs " + contract.FormatDollars(marginalCost)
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
