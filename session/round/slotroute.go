package round

import (
	"slices"

	"github.com/stepseal/stepseal/handoff/contract"
	"github.com/stepseal/stepseal/handoff/route"
)

// slotRoute is the executor that was chosen for a slot's next round.
type slotRoute struct {
	route   contract.Route
	session string // the native session to continue, if any
	query   route.Request
	advice  route.Advice
	reason  string // why the route won, if it was chosen from several
}

// slotHistory is what routing needs to know about a slot's earlier rounds. It comes
// from the tickets alone, so a later run continues just as this one would have.
type slotHistory struct {
	lastRound *contract.Round // the latest round in which an executor ran, or nil
	lastTurn  contract.Turn   // that round's last executor turn
	// failures is how many rounds in a row were rejected with that route in that phase.
	failures int
}

func readSlotHistory(tickets []contract.Ticket, worktree string, slot int) slotHistory {
	var history slotHistory
	for _, ticket := range slices.Backward(tickets) {
		round := ticket.Round
		if round == nil || round.Worktree != worktree || round.Slot != slot {
			continue
		}
		turn, ok := lastExecutorTurn(round)
		if !ok {
			continue
		}
		if history.lastRound == nil {
			history.lastRound = round
			history.lastTurn = turn
		}
		isSameWork := turn.Route == history.lastTurn.Route && round.Phase == history.lastRound.Phase
		if !isSameWork || round.Outcome != contract.RoundRejected {
			break
		}
		history.failures++
	}
	return history
}

func lastExecutorTurn(round *contract.Round) (contract.Turn, bool) {
	for _, turn := range slices.Backward(round.Turns) {
		if turn.Role == contract.Executor {
			return turn, true
		}
	}
	return contract.Turn{}, false
}

// routeForSlot chooses the executor of a step. A slot keeps its route and its native
// session until the phase ends, the route keeps failing, or the risk changes. Every
// round starts from the last seal, so a switch always happens at a seal.
func (r *router) routeForSlot(task *contract.Contract, step *contract.Step, history slotHistory) (slotRoute, error) {
	previous := history.lastTurn
	isSamePhase := history.lastRound != nil && history.lastRound.Phase == step.Phase
	keepsFailing := isSamePhase && history.failures > 0 && history.failures%r.policy.Failures == 0
	isWarm := isSamePhase && !keepsFailing

	query := executorQuery(task, step)
	if isWarm {
		query.Warm = previous.Route
	}
	advice := r.chooseExecutor(query, func(name contract.Route) string {
		if keepsFailing && name == previous.Route {
			return "it failed " + contract.Count(history.failures, "round") + " in a row"
		}
		return r.limitReason(name)
	})

	previousIsOffered := slices.ContainsFunc(advice.Options, func(option route.Option) bool { return option.Use == previous.Route })
	reason := ""
	switch {
	case isWarm && previousIsOffered && isSameRisk(history.lastRound.Risk, step.Risk):
		advice.Choice = previous.Route
		advice.Why = "a phase keeps its route until it ends, fails or changes in risk"
	case advice.Choice == "":
		return slotRoute{}, noRouteError(advice)
	case len(advice.Options)+len(advice.Unavailable) > 1:
		reason = advice.Summary()
	}

	chosen := slotRoute{route: advice.Choice, query: query, advice: advice, reason: reason}
	if chosen.route == query.Warm && previous.Problem == "" {
		chosen.session = previous.Session
	}
	return chosen, nil
}

// chooseExecutor chooses with filter, and relaxes the conditions step by step if that leaves no route.
func (r *router) chooseExecutor(query route.Request, filter routeFilter) route.Advice {
	if advice := r.choose(query, filter); advice.Choice != "" {
		return advice
	}
	// A route that keeps failing is better than none.
	if advice := r.choose(query, r.limitReason); advice.Choice != "" {
		return advice
	}
	// Every route that the policy offers is at a usage limit. Use a failover route if
	// one is free, and otherwise try a limited route again.
	advice := r.choose(query, nil)
	if fallback := r.fallbackRoute(query, nil); fallback != "" && advice.Choice != "" {
		advice.Options = nil
		advice.Choice = fallback
	}
	return advice
}
