package tui

import (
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

// pushRunForm opens the form that starts an unattended run.
func (m *model) pushRunForm() {
	// An error is not shown here. The form works without the policy's advice, and starting the
	// run reports what is wrong.
	req := call(api.RouteExplain, api.ExplainParams{})
	tryRequest(m, jobBlocking, "Reading the policy", req, func(advice []route.Advice, _ error) {
		m.pushLayer(m.runForm(advice))
	})
}

// runForm asks which route plays each role, and for a budget. The routing policy fills any role
// that is left empty, so its advice is the placeholder.
func (m *model) runForm(advice []route.Advice) *form {
	routeField := func(label string, role contract.AgentRole, placeholder string) *field {
		i := slices.IndexFunc(advice, func(a route.Advice) bool { return a.Role == role && a.Choice != "" })
		if i >= 0 {
			placeholder = string(advice[i].Choice)
		}
		return textField(label, "", placeholder)
	}
	executor := routeField("Executor", contract.Executor, "a harness, or harness:model")
	auditor := routeField("Auditor", contract.Auditor, "none: checks alone decide")
	planner := routeField("Planner", contract.Planner, "none: only the steps listed")
	budget := textField("Budget $", "", "none")

	return &form{
		title:  "Run unattended",
		help:   "Agents work in sandboxed copies, and only work that passes reaches your tree. The run goes on if you detach.",
		fields: []*field{executor, auditor, planner, budget},
		save: func() {
			dollars, ok := parseBudget(budget.text())
			if !ok {
				m.showToast(warning, "The budget is an amount in dollars, such as 5.")
				return
			}
			m.confirmRun(api.RunParams{
				Executor:  contract.Route(executor.text()),
				Auditor:   contract.Route(auditor.text()),
				Planner:   contract.Route(planner.text()),
				BudgetUSD: dollars,
			})
		},
	}
}

// parseBudget reads a positive amount in dollars. An empty text means no budget, which is 0.
func parseBudget(text string) (dollars float64, ok bool) {
	if text == "" {
		return 0, true
	}
	dollars, err := strconv.ParseFloat(strings.TrimPrefix(text, "$"), 64)
	if err != nil {
		return 0, false
	}
	return dollars, dollars > 0 && !math.IsInf(dollars, 0) // NaN is not greater than 0.
}

// confirmRun starts a run. If the worktree has unsealed work, it asks the user first.
func (m *model) confirmRun(params api.RunParams) {
	start := func() {
		sendRequest(m, jobBlocking, "Preparing the run", call(api.RunStart, params), func(run view.Rounds) {
			// If the board already shows this run, its copy is at least as new as the reply.
			if m.board.Rounds == nil || !m.board.Rounds.Started.Equal(run.Started) {
				m.board.Rounds = &run
			}
			m.openLayer(&roundsView{})
		})
	}
	sendRequest(m, jobBlocking, "Looking for unsealed work", call(api.Drift, api.None{}), func(drift view.Drift) {
		params.FromCheckpoint = len(drift.UnverifiedWork()) > 0
		if !params.FromCheckpoint {
			start()
			return
		}
		m.pushLayer(&confirmation{
			title:    "Unsealed work",
			text:     asSentence(redact.Line(drift.UnverifiedWorkText())),
			yesLabel: "start",
			onYes:    start,
		})
	})
}
