package trial

import (
	"cmp"
	"maps"
	"slices"
	"time"

	"github.com/stepseal/stepseal/handoff/contract"
	"github.com/stepseal/stepseal/handoff/route"
)

// Figures are the costs and events that a task's tickets show. The task may be a
// trial's or an ordinary one. A nil figure is unknown.
type Figures struct {
	// Seconds is the time during which at least one round was open.
	Seconds float64        `json:"seconds"`
	Dollars *float64       `json:"cost_usd"`
	Spend   contract.Spend `json:"spend"`
	Models  []Usage        `json:"models"`

	Attempts   []route.Attempt `json:"attempts"`
	ColdStarts []ColdStart     `json:"cold_starts"`
	Counts
}

// Counts are the numbers of events in a task.
type Counts struct {
	Switches        int `json:"switches"`
	AuditRejections int `json:"audit_rejections"`
	// AcceptedRetries is the number of audit rejections on steps that were later sealed.
	AcceptedRetries int `json:"accepted_retries"`
	ScopeViolations int `json:"scope_violations"`
	Escalations     int `json:"escalations"`
}

func (c *Counts) add(other Counts) {
	c.Switches += other.Switches
	c.AuditRejections += other.AuditRejections
	c.AcceptedRetries += other.AcceptedRetries
	c.ScopeViolations += other.ScopeViolations
	c.Escalations += other.Escalations
}

// Usage is what one route used. Tokens are never added across routes, because
// models count them differently. A sum is unknown if it is unknown for any turn.
type Usage struct {
	Route   contract.Route   `json:"route"`
	Turns   int              `json:"turns"`
	Dollars *float64         `json:"cost_usd"`
	Tokens  *contract.Tokens `json:"tokens"`
	// CacheHits is the share of the input tokens that came from a cache.
	CacheHits *float64 `json:"cache_hit_rate"`
}

// addUsage adds extra to its route's entry in models, which is sorted by route.
func addUsage(models []Usage, extra Usage) []Usage {
	i, found := slices.BinarySearchFunc(models, extra.Route, func(usage Usage, route contract.Route) int {
		return cmp.Compare(usage.Route, route)
	})
	if !found {
		models = slices.Insert(models, i, Usage{Route: extra.Route, Dollars: new(0.0), Tokens: &contract.Tokens{}})
	}

	usage := &models[i]
	usage.Turns += extra.Turns
	usage.Dollars = addIfKnown(usage.Dollars, extra.Dollars)
	usage.CacheHits = nil
	if usage.Tokens == nil || extra.Tokens == nil {
		usage.Tokens = nil
		return models
	}
	usage.Tokens = new(usage.Tokens.AddScaled(1, *extra.Tokens))
	if read := usage.Tokens.Input + usage.Tokens.Cached; read > 0 {
		usage.CacheHits = new(float64(usage.Tokens.Cached) / float64(read))
	}
	return models
}

// addIfKnown returns a + b, or nil if either is nil.
func addIfKnown(a, b *float64) *float64 {
	if a == nil || b == nil {
		return nil
	}
	return new(*a + *b)
}

// ColdStart is what an executor in a new native session spent before its first
// edit. Both figures are nil if it edited nothing.
type ColdStart struct {
	Route   contract.Route   `json:"route"`
	Seconds *float64         `json:"seconds"`
	Tokens  *contract.Tokens `json:"tokens"`
}

// ColdStartSummary is the mean cost of one route's cold starts. Each mean covers
// only the starts that reported that figure.
type ColdStartSummary struct {
	Route       contract.Route `json:"route"`
	Starts      int            `json:"starts"`
	Seconds     *float64       `json:"seconds"`
	WithSeconds int            `json:"with_seconds"`
	Tokens      *float64       `json:"tokens"`
	WithTokens  int            `json:"with_tokens"`
}

// summarizeColdStarts returns one summary for each route, sorted by route.
func summarizeColdStarts(starts []ColdStart) []ColdStartSummary {
	byRoute := map[contract.Route][]ColdStart{}
	for _, start := range starts {
		byRoute[start.Route] = append(byRoute[start.Route], start)
	}

	var summaries []ColdStartSummary
	for _, route := range slices.Sorted(maps.Keys(byRoute)) {
		seconds := knownSeconds(byRoute[route])
		var tokens []float64
		for _, start := range byRoute[route] {
			if used := start.Tokens; used != nil {
				tokens = append(tokens, float64(used.Input+used.Cached+used.Output))
			}
		}
		summaries = append(summaries, ColdStartSummary{
			Route:       route,
			Starts:      len(byRoute[route]),
			Seconds:     mean(seconds),
			WithSeconds: len(seconds),
			Tokens:      mean(tokens),
			WithTokens:  len(tokens),
		})
	}
	return summaries
}

// knownSeconds returns the times to the first edit, for the starts that have one.
func knownSeconds(starts []ColdStart) []float64 {
	var seconds []float64
	for _, start := range starts {
		if start.Seconds != nil {
			seconds = append(seconds, *start.Seconds)
		}
	}
	return seconds
}

// Measure computes a task's figures from its tickets, oldest first, and its inbox.
func Measure(tickets []contract.Ticket, inbox []contract.Item) Figures {
	m := measurer{
		Figures:      Figures{Attempts: route.AttemptsIn(tickets), Counts: Counts{Escalations: len(inbox)}},
		slotRoutes:   map[int]contract.Route{},
		failedAudits: map[contract.StepID]int{},
	}
	for _, ticket := range tickets {
		if ticket.Round != nil {
			m.addTime(ticket.Transitions[0].At, ticket.Transitions[len(ticket.Transitions)-1].At)
			m.addTurns(ticket.Round)
			m.addOutcome(ticket.Round)
		} else if isCompletedSwitch(ticket) {
			m.Switches++
		}
	}
	if m.Spend.Unknown == 0 && m.Spend.Known > 0 {
		m.Dollars = new(m.Spend.Dollars)
	}
	return m.Figures
}

// isCompletedSwitch reports whether a handoff went to a different harness, which took it up.
func isCompletedSwitch(ticket contract.Ticket) bool {
	wasAcknowledged := slices.ContainsFunc(ticket.Transitions, func(transition contract.Transition) bool {
		return transition.Status == contract.Acknowledged
	})
	return ticket.Source != "" && ticket.Source != ticket.Target && wasAcknowledged
}

// measurer holds what [Measure] must remember from one round to the next.
type measurer struct {
	Figures
	countedUntil time.Time               // the end of the time that is already in Seconds
	slotRoutes   map[int]contract.Route  // the latest executor in each parallel slot
	failedAudits map[contract.StepID]int // since each step was last sealed
}

// addTime adds the part of a round's time that no earlier round overlaps.
func (m *measurer) addTime(start, end time.Time) {
	if end.After(m.countedUntil) {
		m.Seconds += min(end.Sub(start), end.Sub(m.countedUntil)).Seconds()
		m.countedUntil = end
	}
}

func (m *measurer) addTurns(round *contract.Round) {
	for _, turn := range round.Turns {
		m.addTurn(turn)
		if turn.Role != contract.Executor {
			continue
		}
		if previous := m.slotRoutes[round.Slot]; previous != "" && previous != turn.Route {
			m.Switches++
		}
		m.slotRoutes[round.Slot] = turn.Route
	}
}

// addOutcome counts a round's audits and its ending.
func (m *measurer) addOutcome(round *contract.Round) {
	for _, audit := range round.Audits {
		if !audit.Pass {
			m.AuditRejections++
			m.failedAudits[round.Step]++
		}
	}
	if round.Outcome == contract.RoundSealed {
		m.AcceptedRetries += m.failedAudits[round.Step]
		m.failedAudits[round.Step] = 0
	}
	if round.Cause == contract.ByScope {
		m.ScopeViolations++
	}
}

// addTurn adds a turn's cost, and its cold start if it had one.
func (f *Figures) addTurn(turn contract.Turn) {
	f.Spend = f.Spend.Add(turn)
	f.Models = addUsage(f.Models, Usage{Route: turn.Route, Turns: 1, Dollars: turn.Dollars, Tokens: turn.Tokens})
	if turn.Role != contract.Executor || turn.Resumed {
		return
	}
	start := ColdStart{Route: turn.Route}
	if edit := turn.FirstEdit; edit != nil {
		start.Seconds = new(time.Duration(edit.Duration).Seconds())
		start.Tokens = edit.Tokens
	}
	f.ColdStarts = append(f.ColdStarts, start)
}
