package claudecode

import (
	"testing"

	"github.com/stepseal/stepseal/session/harness"
)

func TestReady(t *testing.T) {
	plain := func(text string) harness.Line { return harness.Line{Text: text, Typed: text} }
	rule := plain("────────")
	footer := plain("  ⏸ manual mode on")
	box := func(rows ...harness.Line) []harness.Line {
		return append(append([]harness.Line{plain("❯ an earlier prompt"), rule}, rows...), rule, footer)
	}
	for name, c := range map[string]struct {
		screen []harness.Line
		want   bool
	}{
		"empty":                 {box(plain("❯\u00a0")), true},
		"named session":         {[]harness.Line{plain("──── login ─"), plain("❯"), rule}, true},
		"suggestion":            {box(harness.Line{Text: "❯ run the tests", Typed: "❯"}), true},
		"cursor on suggestion":  {box(harness.Line{Text: "❯ run the tests", Typed: "❯ r"}), true},
		"draft":                 {box(plain("❯ half typed")), false},
		"one letter":            {box(plain("❯ r")), false},
		"completion of a slash": {box(harness.Line{Text: "❯ /compact", Typed: "❯ /"}), false},
		"draft on a later line": {box(plain("❯"), plain("  more")), false},
		"shell mode":            {box(plain("!")), false},
		"dialog":                {[]harness.Line{rule, plain(" Do you want to proceed?"), plain(" ❯ 1. Yes"), plain("   2. No"), rule}, false},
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
