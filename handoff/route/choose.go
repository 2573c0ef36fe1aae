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
	Cached *float64 `toml:"cached" json:"cached,omitempty"` // nil means the same as Input
	Output float64  `toml:"output" json:"output"`
}

const million = 1e6

func (p Price) cachedPrice() float64 {
	if p.Cached == nil {
		return p.Input
	}
	return *p.Cached
}

// Valid reports whether every figure is finite and not negative.
func (p Price) Valid() bool {
	return isAmount(p.Input) && isAmount(p.cachedPrice()) && isAmount(p.Output)
}

// CostOf returns what the tokens cost, in dollars.
func (p Price) CostOf(t contract.Tokens) float64 {
	return (float64(t.Input)*p.Input + float64(t.Cached)*p.cachedPrice() + float64(t.Output)*p.Output) / million
}

// Prices maps a route, or just a model's name, to its price.
type Prices map[string]Price

// For returns the price of the route, or else the price of its model.
func (prices Prices) For(r contract.Route) (Price, bool) {
	if price, ok := prices[string(r)]; ok {
		return price, true
	}
	if r.Model() == "" {
		return Price{}, false
	}
	price, ok := prices[r.Model()]
	return price, ok
}

// Request describes a piece of work that needs a route.
type Request struct {
	Role  contract.AgentRole `json:"role"`
	Phase string             `json:"phase"`
	Risk  string             `json:"risk"`
	Steps int                `json:"steps"` // how many such steps are left
	// Warm is the route whose native session holds the work's context, if any.
	Warm contract.Route `json:"warm,omitempty"`
	// Context is that session's size in tokens, if it is known.
	Context int `json:"context,omitempty"`
	// Unavailable maps each route that cannot be used to the reason.
	Unavailable map[contract.Route]string `json:"out,omitempty"`
}

// Option is a candidate route with its price and its expected cost.
type Option struct {
	Entry
	Price *Price `json:"price"`
	Cost  *Cost  `json:"cost"` // nil if there is neither a price nor a measured cost
	// Observed is what the entry's route did in past rounds, or nil if it had none.
	Observed *Observed `json:"observed"`
}

// Cost is the expected cost of a route. Every figure is in dollars.
type Cost struct {
	Attempt float64 `json:"attempt"`
	Latency float64 `json:"latency"`
	PerSeal float64 `json:"per_seal"` // (Attempt + Latency) / success
	Cold    float64 `json:"cold_start"`
	Total   float64 `json:"total"` // PerSeal for each step left, plus Cold
}

// Advice is the chosen route, with the figures and the reason behind the choice.
type Advice struct {
	Request
	Weights  Weights        `json:"weights"`
	Workload Workload       `json:"workload"`
	Options  []Option       `json:"options"`
	Choice   contract.Route `json:"choice"` // empty if the policy offers no route
	Why      string         `json:"why"`
	// AlsoTried has the past rounds of the routes that are not among the options.
	AlsoTried []Observed `json:"also_tried"`
}

// Advise chooses the route with the lowest expected cost. Every route but the
// warm one pays for a cold start, so a switch is advised only when its gain
// beats that.
func (p Policy) Advise(q Request, prices Prices) Advice {
	q.Steps = max(q.Steps, 1)
	q.Risk = cmp.Or(q.Risk, "low")
	a := Advice{Request: q, Weights: p.Weights, Workload: p.Workload}
	a.Workload.Context = cmp.Or(q.Context, p.Workload.Context)
	for _, e := range p.candidates(q) {
		o := Option{Entry: e}
		if price, ok := prices.For(e.Use); ok {
			o.Price = &price
		}
		a.Options = append(a.Options, o)
	}
	for i := range a.Options {
		a.Options[i].Cost = a.cost(&a.Options[i])
	}
	a.Choice, a.Why = a.choose()
	return a
}

// candidates returns the usable entries that match the work most specifically.
func (p Policy) candidates(q Request) []Entry {
	var best []Entry
	bestScore := 0
	for _, e := range p.Entries {
		if !e.matches(q) || q.Unavailable[e.Use] != "" {
			continue
		}
		score := e.specificity()
		if score > bestScore {
			best = nil
			bestScore = score
		}
		if score == bestScore {
			best = append(best, e)
		}
	}
	return best
}

func (e *Entry) matches(q Request) bool {
	phaseMatches := e.Phase == "" || lower(e.Phase) == lower(q.Phase)
	riskMatches := e.Risk == "" || e.Risk == q.Risk
	return e.Role == q.Role && phaseMatches && riskMatches
}

// specificity scores how narrow an entry is. Naming a risk counts for more than naming a phase.
func (e *Entry) specificity() int {
	score := 0
	if e.Risk != "" {
		score += 2
	}
	if e.Phase != "" {
		score++
	}
	return score
}

func (e *Entry) successRate() float64 {
	if e.Success == nil {
		return assumedSuccess
	}
	return *e.Success
}

// cost returns the option's expected cost, or nil if it has neither a measured cost nor a price.
func (a *Advice) cost(o *Option) *Cost {
	c := &Cost{Latency: o.Minutes * a.Weights.DollarsPerMinute}
	load := a.Workload
	switch {
	case o.Dollars != nil:
		c.Attempt = *o.Dollars
	case o.Price != nil:
		c.Attempt = o.Price.CostOf(contract.Tokens{Input: load.Input, Cached: load.Cached, Output: load.Output})
	default:
		return nil
	}
	c.PerSeal = (c.Attempt + c.Latency) / o.successRate()
	if o.Use != a.Warm {
		c.Cold = a.Weights.ColdStart * float64(load.Context) * a.coldSurcharge(o) / million
	}
	c.Total = c.PerSeal*float64(a.Steps) + c.Cold
	return c
}

// coldSurcharge returns how much more a million tokens cost at the input price than at
// the cached price, which is what a cold start pays. An option with no price gets the
// highest surcharge of the others, so that the lack of a price is no advantage.
func (a *Advice) coldSurcharge(o *Option) float64 {
	surcharge := 0.0
	for _, other := range a.Options {
		if other.Price != nil && (o.Price == nil || other.Use == o.Use) {
			surcharge = max(surcharge, other.Price.Input-other.Price.cachedPrice())
		}
	}
	return surcharge
}

// choose picks one of the options, and gives the reason.
func (a *Advice) choose() (choice contract.Route, why string) {
	if len(a.Options) == 0 {
		return "", "the policy offers no route for this"
	}
	if len(a.Options) == 1 {
		return a.Options[0].Use, "it is the only route for this"
	}

	unknown := slices.DeleteFunc(slices.Clone(a.Options), func(o Option) bool { return o.Cost != nil })
	if len(unknown) == 0 {
		return a.compare()
	}

	// The route that would be used anyway gives way only to one that is shown to cost less.
	warm, _ := a.warmAndCheapestCold()
	usual := cmp.Or(warm, &a.Options[0])
	unpriced := unknown[0].Use
	switch {
	case usual.Cost != nil && len(a.Options)-len(unknown) > 1:
		choice, why = a.compare()
		return choice, fmt.Sprintf("%s; without a price, %s is not compared", why, unpriced)
	case warm != nil:
		return warm.Use, fmt.Sprintf("it is warm, and no gain can be shown without a price for %s", unpriced)
	}
	return usual.Use, fmt.Sprintf("it is listed first, and nothing can be compared without a price for %s", unpriced)
}

// compare picks one of the options whose cost is known, and gives the reason.
func (a *Advice) compare() (choice contract.Route, why string) {
	warm, cheapestCold := a.warmAndCheapestCold()
	if warm == nil || cheapestCold == nil {
		best := cmp.Or(warm, cheapestCold)
		return best.Use, "it has the lowest expected cost, " + contract.FormatDollars(best.Cost.Total)
	}

	coldStart := cheapestCold.Cost.Cold
	gain := warm.Cost.Total - (cheapestCold.Cost.Total - coldStart)
	switch {
	case gain > coldStart:
		return cheapestCold.Use, fmt.Sprintf("leaving %s gains %s, which beats the %s of a cold start",
			warm.Use, contract.FormatDollars(gain), contract.FormatDollars(coldStart))
	case gain > 0:
		return warm.Use, fmt.Sprintf("%s would gain %s, which does not beat the %s of a cold start",
			cheapestCold.Use, contract.FormatDollars(gain), contract.FormatDollars(coldStart))
	}
	return warm.Use, "it is warm, and has the lowest expected cost, " + contract.FormatDollars(warm.Cost.Total)
}

// warmAndCheapestCold returns the warm option, and the cheapest of the others that
// has a cost. Either may be nil.
func (a *Advice) warmAndCheapestCold() (warm, cheapest *Option) {
	for i := range a.Options {
		o := &a.Options[i]
		if o.Use == a.Warm {
			warm = o
		} else if o.Cost != nil && (cheapest == nil || o.Cost.Total < cheapest.Cost.Total) {
			cheapest = o
		}
	}
	return warm, cheapest
}
