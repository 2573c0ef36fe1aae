package hooks

import (
	"encoding/json"

	"github.com/stepseal/stepseal/session/harness"
)

type reply struct {
	Output output `json:"hookSpecificOutput"`
}

type output struct {
	Event    string `json:"hookEventName"`
	Context  string `json:"additionalContext,omitempty"`
	Decision string `json:"permissionDecision,omitempty"`
	Reason   string `json:"permissionDecisionReason,omitempty"`
}

// Reply returns what the hook prints for an answer, or nil if no part of the answer
// applies to this kind of event. It never explicitly allows a tool, because that would
// bypass the user's own permission rules.
func Reply(ev harness.Event, answer harness.Answer) []byte {
	var out output
	switch ev.Kind {
	case harness.Started, harness.Prompted, harness.AfterTool:
		out.Context = answer.Context
	case harness.BeforeTool:
		if answer.Deny != "" {
			out.Decision = "deny"
			out.Reason = answer.Deny
		}
	}
	if out == (output{}) {
		return nil
	}
	out.Event = ev.Name
	data, _ := json.Marshal(reply{out}) // Strings always encode.
	return data
}
