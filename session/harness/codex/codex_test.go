package codex

import (
	"testing"

	"github.com/stepseal/stepseal/session/harness"
)

func TestReady(t *testing.T) {
	plain := func(text string) harness.Line { return harness.Line{Text: text, Typed: text} }
	past := harness.Line{Text: "› an earlier prompt", Typed: "  an earlier prompt"}
	empty := harness.Line{Text: "› Ask Codex to do anything", Typed: "›"}
	for name, c := range map[string]struct {
		screen []harness.Line
		want   bool
	}{
		"empty":                 {[]harness.Line{past, empty, plain(""), plain("  ? for shortcuts")}, true},
		"draft":                 {[]harness.Line{past, plain("› half typed")}, false},
		"draft on a later line": {[]harness.Line{past, plain("›"), plain("  more")}, false},
		"dialog":                {[]harness.Line{empty, plain("› 1. Yes, proceed"), plain("  2. No")}, false},
		"no composer":           {[]harness.Line{past}, false},
		"nothing drawn":         {nil, false},
	} {
		if got := New().Ready(c.screen); got != c.want {
			t.Errorf("%s: Ready = %v", name, got)
		}
	}
}

func TestOnlyAConversationWithATranscriptIsResumable(t *testing.T) {
	for name, want := range map[string]bool{"died": true, "missing": false} {
		if got := New().Resumable(harness.NativeSession{ID: "id", Transcript: "testdata/" + name + ".jsonl"}); got != want {
			t.Errorf("%s: Resumable = %v", name, got)
		}
	}
}
