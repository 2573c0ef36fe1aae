package pi

import (
	"cmp"
	"fmt"

	"github.com/stepseal/stepseal/handoff/contract"
	"github.com/stepseal/stepseal/handoff/record"
	"github.com/stepseal/stepseal/session/harness"
	"github.com/stepseal/stepseal/session/harness/internal/entry"
	"github.com/stepseal/stepseal/session/harness/internal/jsonl"
)

// usage is what one response used.
type usage struct {
	Input, Output, CacheRead, CacheWrite int
	Cost                                 struct{ Total float64 }
}

func (u usage) tokens() harness.Tokens {
	return harness.Tokens{Input: u.Input + u.CacheWrite, Cached: u.CacheRead, Output: u.Output}
}

// usageRow is the part of a row that says what a response or a compaction used.
type usageRow struct {
	Timestamp string
	Usage     usage
	Message   struct {
		Role, Model string
		Usage       usage
	}
}

// ReadUsage implements [harness.UsageReader].
func (adapter) ReadUsage(native harness.NativeSession, from harness.Cursor, add func(record.Usage)) (harness.Cursor, error) {
	var clock entry.Clock
	read, err := jsonl.Follow(native.Transcript, from, &clock, func(line *jsonl.Line) error {
		var r usageRow
		if !line.Contains(`"usage"`, `"user"`) || !line.Decode(&r) {
			return nil
		}
		// A compaction has no prompt that would show when it began.
		if r.Message.Role == "user" || r.Usage != (usage{}) {
			clock.Prompt(r.Timestamp)
		}
		used := cmp.Or(r.Message.Usage, r.Usage)
		if used != (usage{}) {
			add(clock.Stamp(r.Timestamp, record.Usage{
				Key:     entry.Key(r.Timestamp, fmt.Sprint(used.tokens())),
				Model:   r.Message.Model,
				Tokens:  contract.Tokens(used.tokens()),
				Dollars: used.Cost.Total,
			}))
		}
		return nil
	})
	return read.Next, err
}
