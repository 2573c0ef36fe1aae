package codex

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stepseal/stepseal/handoff/record"
	"github.com/stepseal/stepseal/session/harness"
)

func TestRepeatedCountsAreOneResponse(t *testing.T) {
	const used = `{"input_tokens":100,"cached_input_tokens":60,"output_tokens":5}`
	row := func(second int, kind, payload string) string {
		return fmt.Sprintf(`{"timestamp":"2026-01-01T00:00:%02dZ","type":%q,"payload":%s}`, second, kind, payload)
	}
	count := func(second, total int) string {
		return row(second, "event_msg", fmt.Sprintf(`{"type":"token_count","info":{"last_token_usage":%s,"total_token_usage":{"total_tokens":%d}}}`, used, total))
	}
	rows := []string{
		row(0, "turn_context", `{"turn_id":"a","model":"old"}`), count(2, 105), count(3, 105), count(5, 210),
		// After an upgrade, each response has a row of its own as well as a count.
		row(30, "turn_context", `{"turn_id":"b","model":"new"}`), count(30, 210),
		row(31, "token_usage_record", `{"response_id":"r","usage":`+used+`}`), count(32, 315),
	}

	native := harness.NativeSession{ID: "thread", Transcript: filepath.Join(t.TempDir(), "rollout.jsonl")}
	var got []string
	var cursor harness.Cursor
	for i := range rows {
		err := os.WriteFile(native.Transcript, []byte(strings.Join(rows[:i+1], "\n")+"\n"), 0o600)
		if err == nil {
			cursor, err = adapter{}.ReadUsage(native, cursor, func(u record.Usage) {
				got = append(got, fmt.Sprint(u.Model, u.Tokens, time.Duration(u.Duration)))
			})
		}
		if err != nil {
			t.Fatal(err)
		}
	}
	if want := []string{"old{40 60 5} 2s", "old{40 60 5} 3s", "new{40 60 5} 1s"}; !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}
