package codex

import (
	"cmp"
	"strconv"

	"github.com/stepseal/stepseal/handoff/contract"
	"github.com/stepseal/stepseal/handoff/record"
	"github.com/stepseal/stepseal/session/harness"
	"github.com/stepseal/stepseal/session/harness/internal/entry"
	"github.com/stepseal/stepseal/session/harness/internal/jsonl"
)

// usageState is what ReadUsage keeps in its cursor.
type usageState struct {
	entry.Clock
	Turn  string `json:"turn,omitempty"` // or the conversation's id, if turns have none
	Model string `json:"model,omitempty"`
	// Total is the conversation's latest count of tokens. A count that repeats it is no new response.
	Total int `json:"total,omitempty"`
	// HasRecords is set if this version writes a row for each response, which replaces the counts.
	HasRecords bool `json:"records,omitempty"`
}

// ReadUsage implements [harness.UsageReader]. Sub-agents have transcripts of their own, which are not read.
func (adapter) ReadUsage(native harness.NativeSession, from harness.Cursor, add func(record.Usage)) (harness.Cursor, error) {
	state := usageState{Turn: native.ID}
	read, err := jsonl.Follow(native.Transcript, from, &state, func(line *jsonl.Line) error {
		var r usageRow
		if !line.Contains(turnStarted, "turn_context", responseUsage, tokenCount) || !line.Decode(&r) {
			return nil
		}
		emit := func(key string, used tokens) {
			add(state.Stamp(r.Timestamp, record.Usage{
				Key:    entry.Key(state.Turn, key),
				Model:  state.Model,
				Tokens: contract.Tokens{Input: used.Input - used.Cached, Cached: used.Cached, Output: used.Output},
			}))
		}
		switch p := r.Payload; {
		case p.Type == turnStarted || r.Type == "turn_context":
			// A turn that is under way repeats its context, for example after a compaction.
			if p.Turn == "" || p.Turn != state.Turn {
				state.Prompt(r.Timestamp)
			}
			state.Turn = cmp.Or(p.Turn, state.Turn)
			state.Model = cmp.Or(p.Model, state.Model)
		case r.Type == responseUsage:
			state.HasRecords = true
			emit(cmp.Or(p.Response, r.Timestamp), p.Usage)
		case p.Type == tokenCount && !state.HasRecords && p.Info != nil && p.Info.Latest.Input > 0 && p.Info.Total.Total != state.Total:
			state.Total = p.Info.Total.Total
			emit(strconv.Itoa(state.Total), p.Info.Latest)
		}
		return nil
	})
	return read.Next, err
}
