package claudecode

import (
	"cmp"
	"os"
	"path/filepath"
	"strings"

	"github.com/stepseal/stepseal/handoff/record"
	"github.com/stepseal/stepseal/session/harness/internal/entry"
	"github.com/stepseal/stepseal/session/harness/internal/home"
	"github.com/stepseal/stepseal/session/harness/internal/jsonl"
)

const (
	// planPromptOpening begins the prompt that Claude Code writes when a plan is approved with a cleared context.
	planPromptOpening = "Implement the following plan:\n"
	// noPlanOpening begins the result when the agent left plan mode without writing a plan.
	noPlanOpening = "User has approved exiting plan mode"
	maxPlanFile   = 1 << 20
)

func (r *reader) addPlan(row *row, plan string, approved bool) {
	if plan != "" {
		r.emit(row, "", record.Entry{Kind: record.Plan, About: entry.PlanTitle(plan), Text: plan, Approved: approved})
	}
}

func (r *reader) addPlanPrompt(row *row, text string) {
	plan, comment, _ := strings.Cut(strings.TrimPrefix(text, planPromptOpening), "\n\nUser feedback on this plan: ")
	plan = cutAtAny(cmp.Or(row.Plan, plan),
		"\n\nIf you need specific details from before exiting plan mode",
		"\n\nIf this plan can be broken down into multiple independent tasks")
	r.addPlan(row, plan, true)
	if comment != "" {
		r.emit(row, "", record.Entry{Kind: record.Answer, About: "Approve the plan?", Text: comment})
	}
	r.emit(row, "", record.Entry{Kind: record.Injected, Text: text})
}

// addApprovedPlan prefers the plan in the result, because the user may have edited the one in the call.
func (r *reader) addApprovedPlan(row *row, c *call, output string) {
	var result struct {
		Plan string `json:"plan"`
		File string `json:"filePath"`
	}
	jsonl.Unmarshal(row.Result, &result)
	_, quoted, _ := strings.Cut(output, "\n## Approved Plan")
	_, quoted, _ = strings.Cut(quoted, "\n")
	plan := strings.TrimSpace(cmp.Or(result.Plan, quoted))
	if plan == "" {
		plan = r.planText(c, result.File)
	}
	if plan == "" && result.File != "" && !strings.HasPrefix(output, noPlanOpening) {
		plan = "The plan in " + result.File
	}
	r.addPlan(row, plan, true)
}

// planText finds the plan that a call put to the user. The plan's file comes last,
// because a later plan of the same session overwrites it.
func (r *reader) planText(c *call, file string) string {
	if c.input.Plan != "" {
		return strings.TrimSpace(c.input.Plan)
	}
	file = cmp.Or(file, c.input.PlanFile)
	if r.PlanFile != nil {
		written := r.load(r.PlanFile).input
		file = cmp.Or(file, written.File)
		if written.File == file && written.Content != "" {
			return strings.TrimSpace(written.Content)
		}
	}
	if filepath.Ext(file) != ".md" {
		return ""
	}
	if info, err := os.Stat(file); err != nil || info.Size() > maxPlanFile {
		return ""
	}
	return strings.TrimSpace(string(home.Read(file)))
}

// addProposedPlans adds a plan that still waits for the user as a reply, because they may
// switch to another agent without answering. An answer takes that reply back.
func (r *reader) addProposedPlans() {
	for _, c := range r.Calls {
		if !c.IsPlan {
			continue
		}
		if plan := r.planText(r.load(c), ""); plan != "" {
			proposal := jsonl.RowAt[row](r.path, c.Offset)
			r.emit(&proposal, c.ID, record.Entry{Kind: record.Reply, Key: proposalKey(c), Text: plan, Final: true})
		}
	}
}

func proposalKey(c *call) string { return entry.Key("proposal", c.ID) }
