package gemini

import (
	"path/filepath"

	"github.com/stepseal/stepseal/handoff/contract"
	"github.com/stepseal/stepseal/handoff/record"
	"github.com/stepseal/stepseal/session/harness"
	"github.com/stepseal/stepseal/session/harness/internal/entry"
	"github.com/stepseal/stepseal/session/harness/internal/jsonl"
)

// ReadUsage implements [harness.UsageReader]. It does not read the older transcripts that are one JSON document.
func (adapter) ReadUsage(native harness.NativeSession, from harness.Cursor, add func(record.Usage)) (harness.Cursor, error) {
	if filepath.Ext(native.Transcript) == documentExtension {
		return from, nil
	}
	var clock entry.Clock
	read, err := jsonl.Follow(native.Transcript, from, &clock, func(line *jsonl.Line) error {
		var r row
		if isIdlePatch(line) || isRepeatedResult(line) || !line.Decode(&r) {
			return nil
		}
		if r.Type == "user" && !r.Content.hasResult() {
			clock.Prompt(r.Time)
		}
		if used := r.Tokens; r.isFromModel() && used.Input > 0 {
			add(clock.Stamp(r.Time, record.Usage{
				Key:    entry.Key(r.ID, r.Time),
				Model:  r.Model,
				Tokens: contract.Tokens{Input: used.Input - used.Cached, Cached: used.Cached, Output: used.Output + used.Thoughts},
			}))
		}
		return nil
	})
	return read.Next, err
}
