package trial

import (
	"cmp"
	"slices"
	"time"

	"github.com/stepseal/stepseal/handoff/contract"
)

// Figures are what a task's tickets show, in a trial or not. Nil is unknown.
type Figures struct {
	// Seconds is the time during which any round was open.
	Seconds float64        `json:"seconds"`
	Dollars *float64       `json:"cost_usd"`
	Spend   contract.Spend `json:"spend"`
	Models  []Usage        `json:"models"`

	Attempts   []Attempt   `json:"attempts"`
	ColdStarts []ColdStart `json:"cold_starts"`
	Counts
}

// Counts are the figures that can be added up.
type Counts struct {
	Switches        int `json:"switches"`
	AuditRejections int `json:"audit_rejections"`
	// AcceptedRetries is how many of those were on a step that was later sealed.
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

// Usage is of one route. Tokens of different models are not alike, so they are
// never added. A sum is unknown if any of its turns is.
type Usage struct {
	Route   contract.Route   `json:"route"`
	Turns   int              `json:"turns"`
	Dollars *float64         `json:"cost_usd"`
	Tokens  *contract.Tokens `json:"tokens"`
	// CacheHits is the share of the tokens read that came from a cache.
	CacheHits *float64 `json:"cache_hit_rate"`
}

// addUsage adds to a list that is sorted by route.
func addUsage(models []Usage, more Usage) []Usage {
	i, found := slices.BinarySearchFunc(models, more.Route, func(u Usage, r contract.Route) int { return cmp.Compare(u.Route, r) })
	if !found {
		models = slices.Insert(models, i, Usage{Route: more.Route, Dollars: new(0.0), Tokens: &contract.Tokens{}})
	}
	u := &models[i]
	u.Turns, u.Dollars, u.CacheHits = u.Turns+more.Turns, plus(u.Dollars, more.Dollars), nil
	if u.Tokens == nil || more.Tokens == nil {
		u.Tokens = nil
	} else if u.Tokens = new(u.Tokens.Plus(1, *more.Tokens)); u.Tokens.Input+u.Tokens.Cached > 0 {
		u.CacheHits = new(float64(u.Tokens.Cached) / float64(u.Tokens.Input+u.Tokens.Cached))
	}
	return models
}

func plus(a, b *float64) *float64 {
	if a == nil || b == nil {
		return nil
	}
	return new(*a + *b)
}

// Attempt is an executor's try at a step that was then sealed or rejected.
type Attempt struct {
	Route   contract.Route `json:"route"`
	Phase   string         `json:"phase,omitempty"`
	Risk    string         `json:"risk,omitempty"`
	Sealed  bool           `json:"sealed"`
	Seconds float64        `json:"seconds"`
	Dollars *float64       `json:"cost_usd"`
}

// ColdStart is what an executor with no session to continue spent before its
// first edit. Both figures are nil if it made none.
type ColdStart struct {
	Route   contract.Route   `json:"route"`
	Seconds *float64         `json:"seconds"`
	Tokens  *contract.Tokens `json:"tokens"`
}

func seconds(d contract.Duration) float64 { return time.Duration(d).Seconds() }

// Measure reads a task's figures from its tickets, oldest first, and its inbox.
func Measure(tickets []contract.Ticket, inbox []contract.Item) Figures {
	f := Figures{Counts: Counts{Escalations: len(inbox)}}
	var counted time.Time               // parallel rounds overlap
	working := map[int]contract.Route{} // by slot
	failed := map[contract.StepID]int{} // audits since the step was last sealed
	done := map[string]contract.Turn{}  // by the tree that it left, which a later round may judge
	for _, ticket := range tickets {
		round := ticket.Round
		if round == nil {
			if ticket.Source != "" && ticket.Source != ticket.Target && slices.ContainsFunc(ticket.Transitions, acknowledged) {
				f.Switches++
			}
			continue
		}
		if from, to := ticket.Transitions[0].At, ticket.Transitions[len(ticket.Transitions)-1].At; to.After(counted) {
			f.Seconds = f.Seconds + min(to.Sub(from), to.Sub(counted)).Seconds()
			counted = to
		}
		for _, turn := range round.Turns {
			f.count(turn)
			if turn.Role == contract.Executor {
				if last := working[round.Slot]; last != "" && last != turn.Route {
					f.Switches++
				}
				working[round.Slot] = turn.Route
				done[round.Tree] = turn
			}
		}
		rejections := len(slices.DeleteFunc(slices.Clone(round.Audits), func(a contract.Audit) bool { return a.Pass }))
		f.AuditRejections = f.AuditRejections + rejections
		failed[round.Step] = failed[round.Step] + rejections
		sealed := round.Ending == contract.RoundSealed
		if sealed {
			f.AcceptedRetries = f.AcceptedRetries + failed[round.Step]
			failed[round.Step] = 0
		}
		if round.Cause == contract.ByScope {
			f.ScopeViolations++
		}
		if turn, ok := done[round.Tree]; ok && round.Step != 0 && (sealed || round.Ending == contract.RoundRejected) {
			f.Attempts = append(f.Attempts, Attempt{turn.Route, round.Phase, round.Risk, sealed, seconds(turn.Duration), turn.Dollars})
		}
	}
	if f.Spend.Unknown == 0 && f.Spend.Known > 0 {
		f.Dollars = new(f.Spend.Dollars)
	}
	return f
}

func acknowledged(r contract.Transition) bool { return r.Status == contract.Acknowledged }

func (f *Figures) count(turn contract.Turn) {
	f.Spend = f.Spend.With(turn)
	f.Models = addUsage(f.Models, Usage{Route: turn.Route, Turns: 1, Dollars: turn.Dollars, Tokens: turn.Tokens})
	if turn.Role != contract.Executor || turn.Resumed {
		return
	}
	start := ColdStart{Route: turn.Route}
	if edit := turn.FirstEdit; edit != nil {
		start.Seconds = new(seconds(edit.Duration))
		start.Tokens = edit.Tokens
	}
	f.ColdStarts = append(f.ColdStarts, start)
}
