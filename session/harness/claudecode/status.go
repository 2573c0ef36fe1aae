package claudecode

import (
	"encoding/json"
	"fmt"
	"strings"
	"time"

	"github.com/stepseal/stepseal/handoff/shell"
	"github.com/stepseal/stepseal/session/harness"
	"github.com/stepseal/stepseal/session/harness/hooks"
	"github.com/stepseal/stepseal/session/harness/internal/jsonl"
	"github.com/stepseal/stepseal/session/harness/internal/quota"
)

// statusLine is the setting that relays the status line's input as a hook, and
// then shows what the user's own command makes of it.
func statusLine(self string, theirs layers) object {
	var merged struct {
		Line object `json:"statusLine"`
	}
	for _, layer := range theirs {
		_ = json.Unmarshal(layer, &merged) // Claude Code too passes over a broken file.
	}
	if merged.Line == nil {
		merged.Line = object{}
	}
	command := hooks.Command(self) + " >/dev/null 2>&1"
	var own string
	if json.Unmarshal(merged.Line["command"], &own) == nil && strings.TrimSpace(own) != "" {
		const feed = `printf '%s\n' "$stepseal_input" | `
		command = fmt.Sprintf("stepseal_input=$(cat); %s%s; %[1]seval %[3]s", feed, command, shell.Quote(own))
	}
	merged.Line["type"] = json.RawMessage(`"command"`)
	merged.Line["command"], _ = json.Marshal(command) // Strings always encode.
	return merged.Line
}

// status is the input of the status line.
type status struct {
	Context *struct {
		Window int `json:"context_window_size"`
		// Latest is null before the first response, and zeros after a compaction.
		Latest usage `json:"current_usage"`
	} `json:"context_window"`
	// Allowances come with a subscription, one for each period.
	Allowances map[string]struct {
		Percent float64 `json:"used_percentage"`
		Reset   int64   `json:"resets_at"`
	} `json:"rate_limits"`
}

// Parse reads a hook's payload or the status line's. The latter names no
// conversation here, since one that was cleared may still be drawing.
func (adapter) Parse(payload []byte) (harness.Event, error) {
	ev, err := hooks.Parse(payload)
	if err != nil || ev.Name != "" {
		return ev, err
	}
	var s status
	_ = json.Unmarshal(payload, &s) // A field that has changed its type stays empty, which is unknown.
	if s.Context == nil {
		return harness.Event{}, nil
	}
	latest := s.Context.Latest
	reading := harness.Reading{Usage: &harness.Usage{Used: latest.Input + latest.Written + latest.Cached, Window: s.Context.Window}}
	for _, a := range s.Allowances {
		reading.Quota = quota.Tighter(reading.Quota, a.Percent, a.Reset)
	}
	return harness.Event{Kind: harness.Measured, Reading: reading}, nil
}

// Measure finds when a limit ends, which only the transcript says.
func (adapter) Measure(native harness.Native) harness.Reading {
	for row := range jsonl.Latest[row](native.Transcript, userMark, assistantMark) {
		if row.SubAgent || row.Type != "user" && row.Type != "assistant" {
			continue
		}
		if row.Error == hooks.RateLimit && row.Quota.Reset > 0 {
			return harness.Reading{Limit: &harness.Limit{Reset: time.Unix(row.Quota.Reset, 0)}}
		}
		break
	}
	return harness.Reading{}
}
