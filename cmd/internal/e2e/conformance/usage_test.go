//go:build conformance

package conformance

import (
	"testing"

	"github.com/stepseal/stepseal/cmd/internal/rig"
	"github.com/stepseal/stepseal/handoff/view"
)

func TestASessionsUsageIsCounted(t *testing.T) {
	forAgents(t, allAgents(), func(s *story, a *agent) {
		s.plan()
		s.open(a)
		s.send(a, "Begin the work")
		s.endTurnUsing(a, "One.", 20_000)
		s.send(a, "Carry on with it")
		s.endTurnUsing(a, "Two.", 30_000)

		reportsCost := a == s.claude // The others know no price for the mock model.
		var used view.Usage
		defer func() { s.t.Log("\n" + s.Must("usage")) }()
		rig.Eventually(s.t, "both responses to be counted", func() bool {
			used = rig.JSON[view.Usage](s.World, "usage")
			if len(used.ByStep) != 1 {
				return false
			}
			tokens := used.ByStep[0].Tokens
			return tokens.Input+tokens.Cached+tokens.Output >= 50_000 && used.Total.CostIsPartial != reportsCost
		})
		// Some harnesses leave the output out of the context's size.
		row := used.ByStep[0]
		if row.Step != 1 || row.Harness != a.name || row.Tokens.Input+row.Tokens.Cached > 50_000 || row.Tokens.Cached == 0 || row.Seconds <= 0 {
			s.t.Errorf("got %+v with %+v", row, row.Tokens)
		}
	})
}
