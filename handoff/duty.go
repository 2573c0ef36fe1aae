package handoff

import (
	"fmt"

	"github.com/stepseal/stepseal/handoff/contract"
	"github.com/stepseal/stepseal/handoff/view"
)

// RolePacket compiles the brief for one part in a round. step is nil for a
// planner. It holds no agent's claims, and an auditor hears nothing of earlier
// attempts either, so that it judges the work and not the story.
func RolePacket(s State, duty contract.AgentRole, step *contract.Step) string {
	head := fmt.Sprintf("# stepseal packet for task %s\n", s.Task.ID)
	sections := []section{
		{title: s.objectiveTitle(), entries: []string{quote(s.Task.Objective)}, share: 16},
		{title: "Constraints", entries: append(s.unread(), s.constraints()...), share: 16},
		{title: "Requirements", entries: s.requirements(), share: 6},
		{title: "What the user said (later wins)", entries: s.prompts(), share: 12, keep: keepEnds},
		{title: "Verified", entries: s.verified(), share: 6, keep: keepLast},
		{title: "Decisions", entries: s.decisions(), share: 8, keep: keepLast},
	}
	if duty != contract.Auditor {
		sections = append(sections,
			section{title: "Failed approaches (do not retry)", entries: s.failures(), share: 14},
			section{title: "Steps not yet sealed", entries: s.open(), share: 6},
			section{title: "Blockers, risks and approvals", entries: append(s.risks(), s.inbox()...), share: 4},
		)
	}
	if step != nil {
		sections = append(sections, section{title: "The step", entries: assignment(step), share: 12, first: true})
	}
	return s.withLessons(head+fit(sections, DefaultBudget-len(head)), DefaultBudget)
}

func assignment(step *contract.Step) []string {
	entries := []string{bullet("%s %s", step.ID, step.Title)}
	add := func(label string, values []string) {
		if len(values) > 0 {
			entries = append(entries, bullet("%s: %s", label, view.Codes(values)))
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
