package codex

import (
	"cmp"
	"path/filepath"
	"strings"

	"github.com/stepseal/stepseal/handoff/record"
	"github.com/stepseal/stepseal/session/harness/internal/entry"
	"github.com/stepseal/stepseal/session/harness/internal/home"
)

// approvalPrompt is what Codex sends when the user approves the plan that it has just proposed.
const approvalPrompt = "Implement the plan."

// planInPrompt returns the plan in a prompt that Codex sends to begin work on an approved
// plan, usually with a cleared context. Each version words that prompt in its own way.
func planInPrompt(prompt string) (plan string, ok bool) {
	if strings.HasPrefix(prompt, "A previous agent produced the plan below") {
		_, plan, ok = strings.Cut(prompt, "\n\n")
		return plan, ok
	}
	rest, hasOpening := strings.CutPrefix(prompt, "Read the approved plan at ")
	file, hasClosing := strings.CutSuffix(rest, " and implement it.")
	if hasOpening && hasClosing && filepath.Base(file) == "approved-plan.md" {
		return cmp.Or(string(home.Read(file)), "The plan in "+file), true
	}
	return strings.CutPrefix(prompt, "PLEASE IMPLEMENT THIS PLAN:\n")
}

// answerPlan adds the plan that a prompt approves or refuses. It reports whether Codex wrote the prompt.
func (r *reader) answerPlan(row *row, prompt string) (isCodexs bool) {
	approved, isCodexs := planInPrompt(prompt)
	switch {
	case isCodexs:
		r.addPlan(row, approved, true)
	case r.Plan == nil:
		return false
	case prompt == approvalPrompt, r.IsPlanning:
		isCodexs = prompt == approvalPrompt
		r.addPlan(row, r.Plan.row().Payload.Item.Text, isCodexs)
	default:
		// The user left plan mode and typed something else, so the plan stays the agent's word.
		r.addProposal()
		r.Plan = nil
	}
	if isCodexs {
		r.emit(row, "", record.Entry{Kind: record.Injected, Text: prompt})
	}
	return isCodexs
}

func (r *reader) addPlan(row *row, plan string, approved bool) {
	if r.Plan != nil {
		r.rewound = append(r.rewound, proposalKey(r.Plan.row()))
	}
	r.Plan = nil
	plan = strings.TrimSpace(plan)
	if plan != "" {
		r.emit(row, "", record.Entry{Kind: record.Plan, About: entry.PlanTitle(plan), Text: plan, Approved: approved})
	}
}

// addProposal adds a plan that still waits for the user as a reply, because they may
// switch to another agent without answering. An answer takes that reply back.
func (r *reader) addProposal() {
	row := r.Plan.row()
	if plan := strings.TrimSpace(row.Payload.Item.Text); plan != "" {
		r.emit(row, "", record.Entry{Kind: record.Reply, Key: proposalKey(row), Text: plan, Final: true})
	}
}

func proposalKey(row *row) string {
	return entry.Key("proposal", row.Payload.Item.ID, row.Payload.Item.Text)
}
