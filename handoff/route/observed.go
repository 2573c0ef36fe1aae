package route

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"github.com/stepseal/stepseal/handoff/contract"
)

// Attempt is an executor's work on a step that was then sealed or rejected.
type Attempt struct {
	Route   contract.Route `json:"route"`
	Phase   string         `json:"phase,omitempty"`
	Risk    string         `json:"risk,omitempty"`
	Sealed  bool           `json:"sealed"`
	Seconds float64        `json:"seconds"`
	Dollars *float64       `json:"cost_usd"` // nil unless it was measured for every turn
}

// AttemptsIn lists the attempts in one task's tickets, which come oldest first. A round
// that was stopped or held is no attempt, until a later round judges its work.
func AttemptsIn(tickets []contract.Ticket) []Attempt {
	type work struct {
		step contract.StepID
		tree string
	}
	var attempts []Attempt
	unjudged := map[work]Attempt{}
	for _, ticket := range tickets {
		round := ticket.Round
		if round == nil || round.Step == 0 {
			continue
		}
		key := work{round.Step, round.Tree}
		if turns := executorTurns(round); len(turns) > 0 {
			delete(unjudged, key)
			turns = slices.DeleteFunc(turns, func(turn contract.Turn) bool { return !ReachedModel(turn) })
			if len(turns) > 0 {
				unjudged[key] = newAttempt(round, turns)
			}
		}

		attempt, ok := unjudged[key]
		attempt.Sealed = round.Outcome == contract.RoundSealed
		if ok && (attempt.Sealed || round.Outcome == contract.RoundRejected) {
			attempts = append(attempts, attempt)
			delete(unjudged, key)
		}
	}
	return attempts
}

// executorTurns returns the turns of the route that ended a round as its executor.
func executorTurns(round *contract.Round) []contract.Turn {
	var turns []contract.Turn
	for _, turn := range round.Turns {
		if turn.Role != contract.Executor {
			continue
		}
		if len(turns) > 0 && turns[0].Route != turn.Route {
			turns = nil
		}
		turns = append(turns, turn)
	}
	return turns
}

func newAttempt(round *contract.Round, turns []contract.Turn) Attempt {
	attempt := Attempt{Route: turns[0].Route, Phase: round.Phase, Risk: round.Risk, Dollars: new(0.0)}
	for _, turn := range turns {
		attempt.Seconds += time.Duration(turn.Duration).Seconds()
		if turn.Dollars == nil {
			attempt.Dollars = nil
		} else if attempt.Dollars != nil {
			*attempt.Dollars += *turn.Dollars
		}
	}
	return attempt
}

// ReachedModel reports whether a turn succeeded, or at least did something before it
// failed. Any other turn says nothing about how well its route works.
func ReachedModel(turn contract.Turn) bool {
	spentMoney := turn.Dollars != nil && *turn.Dollars > 0
	wroteOutput := turn.Tokens != nil && turn.Tokens.Output > 0
	return turn.Problem == "" || turn.FirstEdit != nil || spentMoney || wroteOutput
}

// Covers reports whether the entry offers the attempt's route for the attempt's kind of work.
func (e *Entry) Covers(a Attempt) bool {
	return e.Use == a.Route && e.matches(Request{Role: contract.Executor, Phase: a.Phase, Risk: cmp.Or(a.Risk, "low")})
}

// Observed sums up the attempts of one route.
type Observed struct {
	Route    contract.Route `json:"route"`
	Attempts int            `json:"attempts"`
	Sealed   int            `json:"sealed"`
	Minutes  float64        `json:"minutes"` // the mean length of an attempt
	// Dollars is the mean cost of the Costed attempts, whose cost was measured. It is nil if there are none.
	Dollars *float64 `json:"dollars"`
	Costed  int      `json:"costed"`
}

// Observe sums up the attempts that an entry covers. It returns nil if there are none.
func (e *Entry) Observe(attempts []Attempt) *Observed {
	observed := &Observed{Route: e.Use}
	var seconds, dollars float64
	for _, attempt := range attempts {
		if !e.Covers(attempt) {
			continue
		}
		observed.Attempts++
		seconds += attempt.Seconds
		if attempt.Sealed {
			observed.Sealed++
		}
		if attempt.Dollars != nil {
			observed.Costed++
			dollars += *attempt.Dollars
		}
	}
	if observed.Attempts == 0 {
		return nil
	}
	observed.Minutes = seconds / 60 / float64(observed.Attempts)
	if observed.Costed > 0 {
		observed.Dollars = new(dollars / float64(observed.Costed))
	}
	return observed
}

// String gives the figures with their sample sizes.
func (o *Observed) String() string {
	cost := "cost unknown"
	if o.Dollars != nil {
		cost = contract.FormatDollars(*o.Dollars) + " each"
	}
	if o.Costed > 0 && o.Costed < o.Attempts {
		cost += fmt.Sprintf(" (known for %d)", o.Costed)
	}
	return fmt.Sprintf("%d of %s sealed, %.1f min each, %s", o.Sealed, contract.Count(o.Attempts, "round"), o.Minutes, cost)
}

// RoutesOf lists the routes that made the attempts, sorted.
func RoutesOf(attempts []Attempt) []contract.Route {
	var routes []contract.Route
	for _, attempt := range attempts {
		routes = append(routes, attempt.Route)
	}
	slices.Sort(routes)
	return slices.Compact(routes)
}

// AddObserved sets what past rounds showed beside the policy's figures. It does not change the choice.
func (a *Advice) AddObserved(attempts []Attempt) {
	for i := range a.Options {
		a.Options[i].Observed = a.Options[i].Observe(attempts)
	}
	for _, name := range RoutesOf(attempts) {
		if slices.ContainsFunc(a.Options, func(o Option) bool { return o.Use == name }) {
			continue
		}
		entry := Entry{Use: name, Role: a.Role}
		if observed := entry.Observe(attempts); observed != nil {
			a.AlsoTried = append(a.AlsoTried, *observed)
		}
	}
}

// HasObserved reports whether any past round is shown in the advice.
func (a *Advice) HasObserved() bool {
	return len(a.AlsoTried) > 0 || slices.ContainsFunc(a.Options, func(o Option) bool { return o.Observed != nil })
}
