package opencode

import (
	"context"
	"encoding/json"
	"fmt"
	"time"

	"github.com/stepseal/stepseal/handoff/contract"
	"github.com/stepseal/stepseal/handoff/record"
	"github.com/stepseal/stepseal/session/harness"
	"github.com/stepseal/stepseal/session/harness/internal/entry"
	"github.com/stepseal/stepseal/session/harness/internal/jsonl"
)

// usage is what one response used.
type usage struct {
	Cost   float64
	Tokens struct {
		Input, Output, Reasoning int
		Cache                    struct{ Read, Write int }
	}
}

func (u usage) tokens() harness.Tokens {
	t := u.Tokens
	return harness.Tokens{Input: t.Input + t.Cache.Write, Cached: t.Cache.Read, Output: t.Output + t.Reasoning}
}

// ReadUsage implements [harness.UsageReader]. Sub-agents have sessions of their own, which are not read.
func (adapter) ReadUsage(native harness.NativeSession, from harness.Cursor, add func(record.Usage)) (harness.Cursor, error) {
	store, err := openStorage(context.Background(), native.Transcript)
	if err != nil {
		return from, err
	}
	defer store.close()
	var after position
	jsonl.Unmarshal([]byte(from), &after) // A cursor that cannot be read means the start.

	// The cursor stays just before the latest response, which may not be complete yet.
	next := after
	for {
		page, err := store.messages(native.ID, after, pageSize)
		if err != nil {
			return from, err
		}
		for _, m := range page {
			if m.Role == "assistant" {
				next = after
			}
			if m.usage != (usage{}) {
				add(m.used())
			}
			after = m.position
		}
		if len(page) < pageSize {
			cursor, err := json.Marshal(next)
			return harness.Cursor(cursor), err
		}
	}
}

// used returns what a response used. Its time includes that of the tools that it called.
func (m message) used() record.Usage {
	ended := max(m.Time.Completed, m.Time.Created)
	return record.Usage{
		Key:      entry.Key(fmt.Sprint(m.Time.Created), m.Model), // A fork gives its copies new ids, but keeps their times.
		Model:    m.Model,
		At:       time.UnixMilli(ended),
		Duration: contract.Duration(time.Duration(ended-m.Time.Created) * time.Millisecond),
		Tokens:   contract.Tokens(m.tokens()),
		Dollars:  m.Cost,
	}
}
