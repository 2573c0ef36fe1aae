package gemini

import (
	"strings"
	"testing"
	"time"

	"github.com/stepseal/stepseal/session/harness"
)

func TestScreens(t *testing.T) {
	const ready, working, asking = "◇  Ready (repo)", "✦  Working… (repo)", "✋  Action Required (repo)"
	fixture := func(name string) string { return read(t, "testdata/"+name+".txt") }
	for _, c := range []struct {
		name, title, screen string
		state               harness.State
		limited, ready      bool
	}{
		{"idle", ready, fixture("idle"), harness.Idle, false, true},
		{"working", working, fixture("working"), harness.Working, false, true},
		{"a draft", ready, fixture("draft"), harness.Idle, false, false},
		{"a draft below a quoted prompt", ready, fixture("idle") + fixture("draft"), harness.Idle, false, false},
		{"compacting", ready, fixture("compressing"), harness.Idle, false, false},
		{"compacted", ready, fixture("compressed"), harness.Idle, false, true},
		{"permission", asking, fixture("dialog"), harness.Blocked, false, false},
		{"a dialog that the title hides", ready, fixture("dialog"), harness.Blocked, false, false},
		{"a limit", working, fixture("limit"), harness.Blocked, true, false},
		{"a limit that the agent printed", working, fixture("limit") + fixture("working"), harness.Working, false, true},
		{"an unknown title", "Gemini CLI (repo)", fixture("limit"), "", false, false},
	} {
		var screen []harness.Line
		for text := range strings.SplitSeq(c.screen, "\n") {
			screen = append(screen, harness.Line{Text: text})
		}
		state, limit := adapter{}.Watch(c.title, screen)
		if ready := New().Ready(screen); state != c.state || (limit != nil) != c.limited || ready != c.ready {
			t.Errorf("%s: state %q, limit %v, ready %t", c.name, state, limit, ready)
		}
	}
}

func TestResetIsTheNextSuchTime(t *testing.T) {
	now := time.Date(2026, 3, 1, 10, 0, 30, 0, time.FixedZone("EST", -5*3600))
	for shown, want := range map[string]string{
		"4:39\u202fPM UTC": "2026-03-01T16:39:00Z",
		"9:39 AM UTC":      "2026-03-02T09:39:00Z",
		"10:00 AM EST":     "2026-03-01T15:00:00Z",
		"1:00 AM GMT+5:30": "2026-03-01T19:30:00Z",
		"1:00 PM GMT-3:30": "2026-03-01T16:30:00Z",
		"dawn":             "0001-01-01T00:00:00Z",
	} {
		if got := parseResetTime([]string{"Access resets at " + shown + "."}, now).UTC().Format(time.RFC3339); got != want {
			t.Errorf("%s is %s, want %s", shown, got, want)
		}
	}
}
