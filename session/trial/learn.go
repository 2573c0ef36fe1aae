package trial

import (
	"slices"
	"strconv"

	"github.com/stepseal/stepseal/handoff/contract"
	"github.com/stepseal/stepseal/handoff/fault"
	"github.com/stepseal/stepseal/handoff/route"
	"github.com/stepseal/stepseal/session/config"
)

// DefaultMinRounds is the smallest sample that is written to a policy unless the user says
// otherwise. With fewer rounds, one unlucky step could keep a route from being chosen again.
const DefaultMinRounds = 5

// pastRounds is the [measurements] of a repository's ordinary rounds.
type pastRounds struct {
	attempts  []route.Attempt
	minRounds int
}

// LearnPolicy proposes a policy in which each executor has the figures of its ordinary
// rounds, if there were at least minRounds. It writes nothing; see [PolicyRevision.Apply].
func LearnPolicy(repo config.Repository, attempts []route.Attempt, minRounds int) (*PolicyRevision, error) {
	if len(attempts) == 0 {
		return nil, fault.New(fault.Usage, "no round in this repository has been sealed or rejected yet").Try("`stepseal run` starts some")
	}
	return revisePolicy(repo, pastRounds{attempts, minRounds})
}

// missingEntries returns a general entry for each route that has enough rounds, and that the policy does not name as an executor.
func (p pastRounds) missingEntries(existing []route.Entry) []route.Entry {
	var missing []route.Entry
	for _, name := range route.RoutesOf(p.attempts) {
		isNamed := slices.ContainsFunc(existing, func(entry route.Entry) bool {
			return entry.Role == contract.Executor && resolveBuiltinAlias(entry.Use) == name
		})
		entry := route.Entry{Role: contract.Executor, Use: name}
		if !isNamed && len(p.measuredFields(entry)) > 0 {
			missing = append(missing, entry)
		}
	}
	return missing
}

// measuredFields leaves an entry alone if its figures come from a larger sample, such as a trial's or a teammate's.
func (p pastRounds) measuredFields(entry route.Entry) []policyField {
	entry.Use = resolveBuiltinAlias(entry.Use)
	observed := entry.Observe(p.attempts)
	if observed == nil || observed.Attempts < max(p.minRounds, entry.Trials, entry.Rounds) {
		return nil
	}
	if observed.Costed < p.minRounds {
		observed.Dollars = nil
	}
	fields := append(figureFields(observed), policyField{"rounds", strconv.Itoa(observed.Attempts)})
	if entry.Trials > 0 {
		fields = append(fields, policyField{"trials", "0"})
	}
	return fields
}
