package tui

import (
	"cmp"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/stepseal/stepseal/handoff/contract"
	"github.com/stepseal/stepseal/handoff/redact"
	"github.com/stepseal/stepseal/handoff/route"
	"github.com/stepseal/stepseal/handoff/view"
	"github.com/stepseal/stepseal/session/api"
)

// pushRunForm asks who is to do what. A field left empty is left to the policy.
func (m *model) pushRunForm() {
	// Without the advice the form still serves, and starting says what is wrong.
	attempt(m, holding, "Reading the policy", call(api.RouteExplain, api.ExplainParams{}), func(advice []route.Advice, _ error) {
		who := func(label string, duty contract.AgentRole, otherwise string) *field {
			if i := slices.IndexFunc(advice, func(a route.Advice) bool { return a.Role == duty && a.Choice != "" }); i >= 0 {
				otherwise = string(advice[i].Choice)
			}
			return textField(label, "", otherwise)
		}
		executor := who("Executor", contract.Executor, "a harness, or harness:model")
		auditor := who("Auditor", contract.Auditor, "none: checks alone decide")
		planner := who("Planner", contract.Planner, "none: only the steps listed")
		budget := textField("Budget $", "", "none")
		m.push(&form{
			title:  "Run unattended",
			about:  "Agents work in sandboxed copies, and only work that passes reaches your tree. The run goes on if you detach.",
			fields: []*field{executor, auditor, planner, budget},
			save: func() {
				dollars, err := strconv.ParseFloat(cmp.Or(strings.TrimPrefix(budget.text(), "$"), "0"), 64)
				if err != nil || budget.text() != "" && !(dollars > 0) || math.IsInf(dollars, 0) {
					m.tell(warning, "The budget is an amount in dollars, such as 5.")
					return
				}
				m.confirmRun(api.RunParams{
					Executor: contract.Route(executor.text()), Auditor: contract.Route(auditor.text()),
					Planner: contract.Route(planner.text()), BudgetUSD: dollars,
				})
			},
		})
	})
}

func (m *model) confirmRun(params api.RunParams) {
	start := func() {
		ask(m, holding, "Preparing the run", call(api.RunStart, params), func(run view.Rounds) {
			if m.board.Rounds == nil || !m.board.Rounds.Started.Equal(run.Started) {
				m.board.Rounds = &run
			}
			m.open(&rounds{})
		})
	}
	ask(m, holding, "Looking for unsealed work", call(api.Drift, api.None{}), func(drift view.Drift) {
		params.FromCheckpoint = len(drift.Unsealed()) > 0
		if !params.FromCheckpoint {
			start()
			return
		}
		m.push(&confirmation{title: "Unsealed work", text: sentence(redact.Line(drift.UnsealedText())), verb: "start", then: start})
	})
}
