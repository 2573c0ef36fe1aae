package pi

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"testing"
	"time"

	"github.com/stepseal/stepseal/handoff/record"
	"github.com/stepseal/stepseal/session/harness"
)

func TestResponsesAndCompactionsHaveTheirCost(t *testing.T) {
	const rows = `{"type":"message","timestamp":"2026-01-01T00:00:00Z","message":{"role":"user","content":"Go"}}
{"type":"message","timestamp":"2026-01-01T00:00:04Z","message":{"role":"assistant","usage":{"input":8,"cacheWrite":1,"cacheRead":4,"output":5,"cost":{"total":0.5}}}}
{"type":"compaction","timestamp":"2026-01-01T09:00:00Z","usage":{"input":20,"output":2,"cost":{"total":0.25}}}
`
	native := harness.NativeSession{Transcript: filepath.Join(t.TempDir(), "session.jsonl")}
	if err := os.WriteFile(native.Transcript, []byte(rows), 0o600); err != nil {
		t.Fatal(err)
	}
	var got []string
	_, err := adapter{}.ReadUsage(native, "", func(u record.Usage) {
		got = append(got, fmt.Sprint(u.Tokens, u.Dollars, time.Duration(u.Duration)))
	})
	if want := []string{"{9 4 5} 0.5 4s", "{20 0 2} 0.25 0s"}; err != nil || !slices.Equal(got, want) {
		t.Errorf("got %q and %v, want %q", got, err, want)
	}
}
