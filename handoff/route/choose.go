package route

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/stepseal/stepseal/handoff/contract"
)

// Price is in dollars for a million tokens.
type Price struct {
	Input  float64  `toml:"input" json:"input"`
	Cached *float64 `toml:"cached" json:"cached,omitempty"` // none: as input
	Output float64  `toml:"output" json:"output"`
}

const million = 1e6

func (p Price) cached() float64 { return *cmp.Or(p.Cached, &p.Input) }

// Valid reports whether every figure is an amount.
func (p Price) Valid() bool { return amount(p.Input) && amount(p.cached()) && amount(p.Output) }

// Of is what some tokens cost.
func (p Price) Of(t contract.Tokens) float64 {
	return (float64(t.Input)*p.Input + float64(t.Cached)*p.cached() + float64(t.Output)*p.Output) / million
}

// Prices are by route, or by model alone.
type Prices map[string]Price

// For finds a route's price.
func (prices Prices) For(r contract.Route) (Price, bool) {
	if p, ok := prices[string(r)]; ok || r.Model() == "" {
		return p, ok
	}
	p, ok := prices[r.Model()]
	return p, ok
}

// Question is a piece of work to be routed.
type Question struct {
	Role  contract.AgentRole `json:"role"`
	Phase string             `json:"phase"`
	Risk  string             `json:"risk"`
	Steps int                `json:"steps"` // how many such steps are left
	// Warm is the route whose native session holds the work's context, if any.
	Warm contract.Route `json:"warm,omitempty"`
	// Context is that session's size in tokens, if it is known.
	Context int `json:"context,omitempty"`
	// Out are routes that cannot be used, each with the reason.
	Out map[contract.Route]string `json:"out,omitempty"`
}

// Option is a candidate and its arithmetic.
type Option struct {
	Entry
	Price *Price `json:"price"`
	Cost  *Cost  `json:"cost"` // none without a price
}

// Cost is all in dollars.
type Cost struct {
	Attempt float64 `json:"attempt"`
	Latency float64 `json:"latency"`
	PerSeal float64 `json:"per_seal"` // (Attempt + Latency) / success
	Cold    float64 `json:"cold_start"`
	Total   float64 `json:"total"` // PerSeal for each step left, and Cold
}

// Advice is a choice and how it was reached.
type Advice struct {
	Question
	Weights  Weights        `json:"weights"`
	Workload Workload       `json:"workload"`
	Options  []Option       `json:"options"`
	Choice   contract.Route `json:"choice"` // none if the policy offers nothing
	Why      string         `json:"why"`
}

// Advise chooses the route with the lowest expected cost. Every route but the
// warm one pays for a cold start, so a switch is advised only when its gain
// beats that.
func (p Policy) Advise(q Question, prices Prices) Advice {
	q.Steps, q.Risk = max(q.Steps, 1), cmp.Or(q.Risk, "low")
	a := Advice{Question: q, Weights: p.Weights, Workload: p.Workload}
	a.Workload.Context = cmp.Or(q.Context, p.Workload.Context)
	for _, e := range p.candidates(q) {
		o := Option{Entry: e}
		if price, ok := prices.For(e.Use); ok {
			o.Price = &price
		}
		o.Cost = a.cost(&o)
		a.Options = append(a.Options, o)
	}
	a.Choice, a.Why = a.choose()
	return a
}

// candidates are the usable entries that fit the work most closely. Risk
// counts for more than phase.
func (p Policy) candidates(q Question) []Entry {
	var best []Entry
	closest := 0
	for _, e := range p.Entries {
		if e.Duty != q.Role || q.Out[e.Use] != "" || lower(cmp.Or(e.Phase, q.Phase)) != lower(q.Phase) || cmp.Or(e.Risk, q.Risk) != q.Risk {
			continue
		}
		fit := 2*min(len(e.Risk), 1) + min(len(e.Phase), 1)
		if fit > closest {
			best = nil
			closest = fit
		}
		if fit == closest {
			best = append(best, e)
		}
	}
	return best
}

func (e *Entry) success() float64 { return *cmp.Or(e.Success, new(assumedSuccess)) }

// cost needs a price even beside a measured cost, for the cold start.
func (a *Advice) cost(o *Option) *Cost {
	if o.Price == nil {
		return nil
	}
	load := a.Workload
	c := &Cost{
		Attempt: *cmp.Or(o.Dollars, new(o.Price.Of(contract.Tokens{Input: load.Input, Cached: load.Cached, Output: load.Output}))),
		Latency: o.Minutes * a.Weights.DollarsPerMinute,
	}
	c.PerSeal = (c.Attempt + c.Latency) / o.success()
	if o.Use != a.Warm {
		c.Cold = a.Weights.ColdStart * float64(load.Context) * max(o.Price.Input-o.Price.cached(), 0) / million
	}
	c.Total = c.PerSeal*float64(a.Steps) + c.Cold
	return c
}

func (a *Advice) choose() (contract.Route, string) {
	var warm, best, rival *Option
	for i := range a.Options {
		switch o := &a.Options[i]; {
		case o.Use == a.Warm:
			warm = o
		case o.Cost != nil && (rival == nil || o.Cost.Total < rival.Cost.Total):
			rival = o
		}
	}
	unpriced := slices.IndexFunc(a.Options, func(o Option) bool { return o.Cost == nil })
	best = cmp.Or(warm, rival)
	switch {
	case len(a.Options) == 0:
		return "", "the policy offers no route for this"
	case len(a.Options) == 1:
		return a.Options[0].Use, "it is the only route for this"
	case unpriced >= 0 && warm != nil:
		return warm.Use, fmt.Sprintf("it is warm, and no gain can be shown without a price for %s", a.Options[unpriced].Use)
	case unpriced >= 0:
		return a.Options[0].Use, fmt.Sprintf("it is listed first, and nothing can be compared without a price for %s", a.Options[unpriced].Use)
	case warm == nil || rival == nil:
		return best.Use, "it has the lowest expected cost, " + contract.Dollars(best.Cost.Total)
	}
	gain := warm.Cost.Total - (rival.Cost.Total - rival.Cost.Cold)
	cold := rival.Cost.Cold
	switch {
	case gain > cold:
		return rival.Use, fmt.Sprintf("leaving %s gains %s, which beats the %s of a cold start", warm.Use, contract.Dollars(gain), contract.Dollars(cold))
	case gain > 0:
		return warm.Use, fmt.Sprintf("%s would gain %s, which does not beat the %s of a cold start", rival.Use, contract.Dollars(gain), contract.Dollars(cold))
	}
	return warm.Use, "it is warm, and has the lowest expected cost, " + contract.Dollars(warm.Cost.Total)
}
