package claudecode

import (
	"encoding/json"
	"strings"
	"time"

	"github.com/stepseal/stepseal/handoff/shell"
	"github.com/stepseal/stepseal/session/harness"
	"github.com/stepseal/stepseal/session/harness/hooks"
	"github.com/stepseal/stepseal/session/harness/internal/jsonl"
	"github.com/stepseal/stepseal/session/harness/internal/quota"
)

// statusLine returns a status line setting whose command relays its input to stepseal as
// a hook. The command then runs the user's own, if there is one, on the same input.
func statusLine(self string, userSettings settingsLayers) rawObject {
	var merged struct {
		Line rawObject `json:"statusLine"`
	}
	for _, layer := range userSettings {
		_ = json.Unmarshal(layer, &merged) // Claude Code also ignores a broken file.
	}
	if merged.Line == nil {
		merged.Line = rawObject{}
	}

	command := hooks.Command(self) + " >/dev/null 2>&1"
	var userCommand string
	if json.Unmarshal(merged.Line["command"], &userCommand) == nil && strings.TrimSpace(userCommand) != "" {
		const pipeInput = `printf '%s\n' "$stepseal_input" | `
		command = "stepseal_input=$(cat); " + pipeInput + command + "; " + pipeInput + "eval " + shell.Quote(userCommand)
	}
	merged.Line["type"] = json.RawMessage(`"command"`)
	merged.Line["command"], _ = json.Marshal(command) // Strings always encode.
	return merged.Line
}

// statusInput is what Claude Code sends to the status line command.
type statusInput struct {
	Session string `json:"session_id"`
	Cost    struct {
		Dollars *float64 `json:"total_cost_usd"`
	} `json:"cost"`
	Context *struct {
		Window int `json:"context_window_size"`
		// Latest is null before the first response, and zeros after a compaction.
		Latest usage `json:"current_usage"`
	} `json:"context_window"`
	// Allowances are reported only with a subscription, which has one for each period.
	Allowances map[string]struct {
		Percent float64 `json:"used_percentage"`
		Reset   int64   `json:"resets_at"`
	} `json:"rate_limits"`
}

// Parse reads a hook's payload or the status line's input. An event from the status line
// names no conversation, because a conversation that was cleared may still be updating it.
func (adapter) Parse(payload []byte) (harness.Event, error) {
	ev, err := hooks.Parse(payload)
	if err != nil {
		return harness.Event{}, err
	}
	if ev.Name != "" { // Only a hook's payload names an event.
		return ev, nil
	}

	var s statusInput
	_ = json.Unmarshal(payload, &s) // A field of an unexpected type stays empty, which means unknown.
	if s.Context == nil {
		return harness.Event{}, nil
	}
	latest := s.Context.Latest
	used := latest.Input + latest.CacheWrite + latest.Cached
	reading := harness.Reading{Usage: &harness.Usage{Used: used, Window: s.Context.Window}}
	if s.Cost.Dollars != nil && s.Session != "" {
		reading.Cost = &harness.RunningCost{Conversation: s.Session, Dollars: *s.Cost.Dollars}
	}
	for _, a := range s.Allowances {
		reading.Quota = quota.Tighter(reading.Quota, a.Percent, a.Reset)
	}
	return harness.Event{Kind: harness.Measured, Reading: reading}, nil
}

// Measure finds when a usage limit resets, which Claude Code records only in the transcript.
func (adapter) Measure(native harness.NativeSession) harness.Reading {
	for row := range jsonl.Latest[row](native.Transcript, `"type":"user"`, `"type":"assistant"`) {
		isMessage := row.Type == "user" || row.Type == "assistant"
		if row.IsSubAgent || !isMessage {
			continue
		}
		if row.Error == hooks.RateLimit && row.Quota.Reset > 0 {
			return harness.Reading{Limit: &harness.Limit{Reset: time.Unix(row.Quota.Reset, 0)}}
		}
		break // Only the latest message counts.
	}
	return harness.Reading{}
}
