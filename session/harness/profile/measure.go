package profile

import (
	"slices"
	"time"

	"github.com/stepseal/stepseal/handoff/record"
	"github.com/stepseal/stepseal/session/harness"
	"github.com/stepseal/stepseal/session/harness/internal/entry"
	"github.com/stepseal/stepseal/session/harness/internal/jsonl"
)

// usageRule finds the rows that give the size of the context after a response.
type usageRule struct {
	When condition `toml:"when"`
	// Used lists the numbers that add up to the size.
	Used   []field `toml:"used"`
	Window field   `toml:"window"`
}

// limitRule finds the rows that say that a request was refused for a usage limit.
type limitRule struct {
	When condition `toml:"when"`
	// AfterSeconds is for a harness that retries. A refusal counts only when so long has passed with no response.
	AfterSeconds int `toml:"after_seconds"`
}

// Measure implements [harness.Meter]. It reads backward as far as the latest response.
func (a adapter) Measure(native harness.NativeSession) (reading harness.Reading) {
	t := a.profile.Transcript
	if len(t.Usage.Used) == 0 && len(t.Limit.When) == 0 {
		return reading
	}
	patience := time.Duration(t.Limit.AfterSeconds) * time.Second
	isLatestTurn := true
	for row := range jsonl.Latest[object](native.Transcript, "{") {
		reading.Usage = t.Usage.read(row)
		if reading.Usage != nil {
			break
		}
		isLatestTurn = isLatestTurn && !t.isPrompt(row)
		if isLatestTurn && reading.Limit == nil && len(t.Limit.When) > 0 && t.Limit.When.holds(row) {
			at := entry.Time(t.Time.text(row))
			if patience == 0 || time.Since(at) >= patience {
				reading.Limit = &harness.Limit{At: at}
			}
		}
	}
	return reading
}

// read returns nil if the row gives no size.
func (u usageRule) read(row object) *harness.Usage {
	used := 0
	for _, part := range u.Used {
		used += part.count(row)
	}
	if used <= 0 || !u.When.holds(row) {
		return nil
	}
	return &harness.Usage{Used: used, Window: u.Window.count(row)}
}

func (t transcript) isPrompt(row object) bool {
	return slices.ContainsFunc(t.Entries, func(rule entryRule) bool { return rule.Kind == record.Prompt && len(rule.matches(row)) > 0 })
}
