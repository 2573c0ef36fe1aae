package round

import (
	"slices"

	"github.com/stepseal/stepseal/handoff/contract"
	"github.com/stepseal/stepseal/handoff/route"
)

// lane is who executes the next step in a slot.
type lane struct {
	route    contract.Route
	session  string // the native session to continue
	question route.Question
	advice   route.Advice
	why      string // if the route was chosen afresh
}

// laneFor keeps a slot's route and its native session until the phase ends,
// fails or changes in risk. Every round starts from the last seal, so that is
// where any switch happens. The tickets are its only memory, so a later run
// carries on as this one would have.
func (r *Run) laneFor(c *contract.Contract, step *contract.Step, slot int) (lane, error) {
	tickets, err := r.Controller.Tickets(r.Call)
	if err != nil {
		return lane{}, err
	}
	last, turn, failures := latestIn(tickets, r.Call.Worktree.ID, slot)
	l := lane{question: question(contract.Executor, c, step)}
	samePhase := last != nil && last.Phase == step.Phase
	failing := samePhase && failures > 0 && failures%r.Policy.Failures == 0
	if samePhase && !failing {
		l.question.Warm = turn.Route
	}
	l.advice = r.choose(l.question, func(name contract.Route) string {
		if failing && name == turn.Route {
			return "it failed " + contract.Count(failures, "round") + " in a row"
		}
		return r.limitOf(name)
	})
	if l.advice.Choice == "" {
		l.advice = r.choose(l.question, r.limitOf)
	}
	if l.advice.Choice == "" {
		l.advice = r.choose(l.question, nil)
		if spare := r.standIn(errand{question: l.question}); spare != "" && l.advice.Choice != "" {
			l.advice.Options = nil
			l.advice.Choice = spare // Every route of the policy is at a limit.
		}
	}
	held := slices.ContainsFunc(l.advice.Options, func(o route.Option) bool { return o.Use == l.question.Warm }) && sameRisk(last.Risk, step.Risk)
	switch {
	case held:
		l.advice.Choice = turn.Route
		l.advice.Why = "a phase keeps its route until it ends, fails or changes in risk"
	case l.advice.Choice == "":
		return l, noRoute(l.advice)
	case len(l.advice.Options)+len(l.advice.Out) > 1:
		l.why = l.advice.Summary()
	}
	l.route = l.advice.Choice
	if l.route == l.question.Warm && turn.Problem == "" {
		l.session = turn.Session
	}
	return l, nil
}

// latestIn finds a slot's latest executor turn, and counts the rounds that its
// route has had rejected since it last had one sealed in that phase.
func latestIn(tickets []contract.Ticket, worktree string, slot int) (last *contract.Round, turn contract.Turn, failures int) {
	for _, ticket := range slices.Backward(tickets) {
		round := ticket.Round
		if round == nil || round.Worktree != worktree || round.Slot != slot {
			continue
		}
		turns := slices.DeleteFunc(slices.Clone(round.Turns), func(t contract.Turn) bool { return t.Role != contract.Executor })
		if len(turns) == 0 {
			continue
		}
		this := turns[len(turns)-1]
		if last == nil {
			last = round
			turn = this
		}
		if this.Route != turn.Route || round.Phase != last.Phase || round.Ending != contract.RoundRejected {
			break
		}
		failures++
	}
	return last, turn, failures
}
