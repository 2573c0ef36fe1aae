package handoff

import (
	"github.com/stepseal/stepseal/handoff/contract"
	"github.com/stepseal/stepseal/handoff/digest"
	"github.com/stepseal/stepseal/handoff/view"
)

// RolePacket compiles the brief for one role in a round. step is nil for a
// planner. The brief has no agent's claims. An auditor's brief also leaves out
// earlier attempts, so that the auditor judges only the work itself.
func RolePacket(s State, role contract.AgentRole, step *contract.Step) string {
	u := s.usersHalf()
	sections := append(s.terms(u, role == contract.Auditor), u.messageSection())
	if role != contract.Auditor {
		sections = append(sections,
			s.failuresSection("Failed approaches (do not retry)"),
			s.stepsSection("Steps not yet sealed"),
			s.risksSection("Blockers, risks and approvals"),
		)
	}
	if step != nil {
		entries := lines(digest.Vital, stepEntries(step)...)
		sections = append(sections, section{title: "The step", entries: entries, share: 25, priority: true, rest: restInTask})
	}
	return s.compile(DefaultBudget, sections)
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
	if step.Reopened != nil {
		entries = append(entries, bullet("the same work will not do, because %s", step.Reopened.Text()))
	}
	if step.Risk == contract.HighRisk {
		entries = append(entries, bullet("high risk"))
	}
	return entries
}
