package route

import (
	"cmp"
	"fmt"
	"maps"
	"slices"

	"github.com/stepseal/stepseal/handoff/contract"
)

// Describe says what work a question is about.
func (q Request) Describe() string {
	if q.Role == contract.Planner {
		return string(q.Role)
	}
	return fmt.Sprintf("%s, phase %s, %s risk, %s", q.Role, cmp.Or(q.Phase, "(none)"), q.Risk, contract.Count(q.Steps, "step"))
}

// Summary returns the advice in one sentence.
func (a *Advice) Summary() string {
	i := slices.IndexFunc(a.Options, func(o Option) bool { return o.Use == a.Choice })
	if i < 0 {
		return "no route: " + a.Why
	}
	return fmt.Sprintf("%s (%s): %s", a.Choice, a.Options[i].Provenance(), a.Why)
}

// Explain lists every figure that led to the choice, one per line.
func (a *Advice) Explain() []string {
	var lines []string
	for _, o := range a.Options {
		lines = append(lines, fmt.Sprintf("%s (%s)", o.Use, o.Provenance()))
		for _, line := range a.explainOption(&o) {
			lines = append(lines, "  "+line)
		}
		if o.Observed != nil {
			lines = append(lines, "  so far: "+o.Observed.String())
		}
	}
	for _, r := range slices.Sorted(maps.Keys(a.Unavailable)) {
		lines = append(lines, fmt.Sprintf("%s is left out: %s", r, a.Unavailable[r]))
	}
	for _, observed := range a.AlsoTried {
		lines = append(lines, fmt.Sprintf("%s is not offered for this", observed.Route), "  so far: "+observed.String())
	}
	return lines
}

// explainOption shows how each part of an option's cost was calculated.
func (a *Advice) explainOption(o *Option) []string {
	if o.Cost == nil {
		return []string{fmt.Sprintf("cost unknown: the configuration has no [price.%q], and the policy no dollars", o.Use)}
	}
	c := o.Cost
	p := o.Price
	load := a.Workload
	usd := contract.FormatDollars

	attempt := "from the policy"
	if o.Dollars == nil {
		attempt = fmt.Sprintf("(%d in × $%g + %d cached × $%g + %d out × $%g) / 1M",
			load.Input, p.Input, load.Cached, p.cachedPrice(), load.Output, p.Output)
	}
	success := fmt.Sprintf("%g success", o.successRate())
	if o.Success == nil {
		success += ", assumed"
	}
	var cold string
	switch {
	case o.Use == a.Warm:
		cold = "its session is warm"
	case p != nil:
		cold = fmt.Sprintf("%g × %d context × ($%g − $%g) / 1M", a.Weights.ColdStart, load.Context, p.Input, p.cachedPrice())
	case c.Cold > 0:
		cold = "it has no price, so the dearest of the others' is assumed"
	default:
		cold = "left out, because it has no price"
	}

	row := func(label string, dollars float64, how string, args ...any) string {
		return fmt.Sprintf("%-10s %8s  %s", label, usd(dollars), fmt.Sprintf(how, args...))
	}
	return []string{
		row("attempt", c.Attempt, "%s", attempt),
		row("latency", c.Latency, "%g min × $%g", o.Minutes, a.Weights.DollarsPerMinute),
		row("per seal", c.PerSeal, "(%s + %s) / %s", usd(c.Attempt), usd(c.Latency), success),
		row("cold start", c.Cold, "%s", cold),
		row("expected", c.Total, "%d × %s + %s", a.Steps, usd(c.PerSeal), usd(c.Cold)),
	}
}
