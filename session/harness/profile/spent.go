package profile

import (
	"github.com/stepseal/stepseal/handoff/contract"
	"github.com/stepseal/stepseal/handoff/record"
	"github.com/stepseal/stepseal/session/harness"
	"github.com/stepseal/stepseal/session/harness/internal/entry"
	"github.com/stepseal/stepseal/session/harness/internal/jsonl"
)

// spentFields name what one response used. Input includes Cached.
type spentFields struct {
	Input   field `toml:"input"`
	Cached  field `toml:"cached"`
	Output  field `toml:"output"`
	Dollars field `toml:"dollars"`
}

func (f spentFields) tokens(o object) harness.Tokens {
	cached := f.Cached.count(o)
	return harness.Tokens{Input: max(f.Input.count(o)-cached, 0), Cached: cached, Output: f.Output.count(o)}
}

// spentRule finds one row for each response that was paid for. Unlike a [usageRule], it should
// also match the responses to sub-agents and to requests for a summary.
type spentRule struct {
	When  condition `toml:"when"`
	Model field     `toml:"model"`
	spentFields
}

// ReadUsage implements [harness.UsageReader].
func (a adapter) ReadUsage(native harness.NativeSession, from harness.Cursor, add func(record.Usage)) (harness.Cursor, error) {
	t := a.profile.Transcript
	if t.Spent.spentFields == (spentFields{}) {
		return from, nil
	}
	var clock entry.Clock
	read, err := jsonl.Follow(native.Transcript, from, &clock, func(line *jsonl.Line) error {
		var row object
		if !line.Decode(&row) {
			return nil
		}
		if t.isPrompt(row) {
			clock.Prompt(t.Time.text(row))
		}
		used := record.Usage{Tokens: contract.Tokens(t.Spent.tokens(row)), Dollars: t.Spent.Dollars.amount(row)}
		if used != (record.Usage{}) && t.Spent.When.holds(row) {
			used.Key = entry.Key(t.rowID(row, native.Transcript, line.Offset))
			used.Model = t.Spent.Model.text(row)
			add(clock.Stamp(t.Time.text(row), used))
		}
		return nil
	})
	return read.Next, err
}
