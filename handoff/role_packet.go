package handoff

import (
	"fmt"

	"github.com/stepseal/stepseal/handoff/contract"
	"github.com/stepseal/stepseal/handoff/view"
)

// RolePacket compiles the brief for one role in a round. step is nil for a
// planner. The brief has no agent's claims. An auditor's brief also leaves out
// earlier attempts, so that the auditor judges only the work itself.
func RolePacket(s State, role contract.AgentRole, step *contract.Step) string {
	head := fmt.Sprintf("# stepseal packet for task %s\n", s.Task.ID)
	sections := []section{
		{title: s.objectiveTitle(), entries: []string{quote(s.Task.Objective)}, share: 16},
		{title: "Constraints", entries: append(s.instructionFiles(), s.constraints()...), share: 16},
		{title: "Requirements", entries: s.requirements(), share: 6},
		{title: "What the user said (later wins)", entries: s.prompts(), share: 12, keep: keepEnds},
		{title: "Verified", entries: s.sealedSteps(), share: 6, keep: keepLast},
		{title: "Decisions", entries: s.decisions(), share: 8, keep: keepLast},
	}
	if role != contract.Auditor {
		sections = append(sections,
			section{title: "Failed approaches (do not retry)", entries: s.failures(), share: 14},
			section{title: "Steps not yet sealed", entries: s.unsealedSteps(), share: 6},
			section{title: "Blockers, risks and approvals", entries: append(s.risks(), s.inbox()...), share: 4},
		)
	}
	if step != nil {
		sections = append(sections, section{title: "The step", entries: stepEntries(step), share: 12, priority: true})
	}
	return s.withLessons(head+fit(sections, DefaultBudget-len(head)), DefaultBudget)
}

// stepEntries describes the step that a round works on.
func stepEntries(step *contract.Step) []string {
	entries := []string{bullet("%s %s", step.ID, step.Title)}
	add := func(label string, values []string) {
		if len(values) > 0 {
			entries = append(entries, bullet("%s: %s", label, view.CodeSpans(values)))
		}
	}
	add("check", step.Checks)
	add("change only", step.Scope)
	if step.ExpectFail != "" {
		add("the check must fail, with output that matches", []string{step.ExpectFail})
	}
	if step.Risk == contract.HighRisk {
		entries = append(entries, bullet("high risk"))
	}
	return entries
}
