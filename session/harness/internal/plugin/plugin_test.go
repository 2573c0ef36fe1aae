package plugin

import (
	"context"
	"fmt"
	"os"
	"runtime"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/stepseal/stepseal/handoff/fault"
	"github.com/stepseal/stepseal/session/harness"
)

var now = time.Date(2026, 1, 2, 12, 0, 0, 0, time.UTC)

func TestParse(t *testing.T) {
	native := harness.NativeSession{ID: "s", Transcript: "/t"}
	for payload, want := range map[string]harness.Event{
		`{"event": "prompted", "session": "s", "transcript": "/t", "state": "working", "text": "Hi"}`: {
			Kind: harness.Prompted, Native: native, State: harness.Working, Text: "Hi",
		},
		`{"event": "turn_ended", "text": "Bye", "used": 12, "window": 100}`: {
			Kind: harness.TurnEnded, Text: "Bye", Reading: harness.Reading{Usage: &harness.Usage{Used: 12, Window: 100}},
		},
		`{"event": "before_tool", "dir": "/r", "paths": ["a", "/r/./a", "../b", "", null]}`: {
			Kind: harness.BeforeTool, Dir: "/r", Paths: []string{"/r/a", "/b"},
		},
		`{"event": "after_tool", "session": "s", "nested": true, "command": "make"}`: {Kind: harness.AfterTool, Command: "make"},
		`{"event": "before_tool", "tool": "term_run", "input": {"cmd": "make"}}`:     {Kind: harness.BeforeTool, Command: "make"},
		// Zero would read as a context that has shrunk.
		`{"event": "measured", "used": 0, "window": 100}`:               {Kind: harness.Measured},
		`{"event": "measured", "used": "many", "state": "daydreaming"}`: {Kind: harness.Measured},
		`{"event": "teleported", "session": "s", "state": "idle"}`:      {},
		`{"hook_event_name": "Stop"}`:                                   {},
		`[]`:                                                            {},
	} {
		got, err := parse([]byte(payload), now)
		got.Name = ""
		if diff := cmp.Diff(want, got); err != nil || diff != "" {
			t.Errorf("%s: %v (-want +got):\n%s", payload, err, diff)
		}
	}
	if _, err := parse([]byte("{"), now); err == nil {
		t.Error("text that is not JSON is no error")
	}
}

func TestOnlyASpentAllowanceIsALimit(t *testing.T) {
	in := func(d time.Duration) *harness.Limit { return &harness.Limit{Reset: now.Add(d)} }
	next := func(d time.Duration) string {
		return fmt.Sprintf(`"event": "retrying", "next": %d`, now.Add(d).UnixMilli())
	}
	const failed = `"event": "turn_failed", `
	for fields, want := range map[string]*harness.Limit{
		next(time.Hour):                              in(time.Hour),
		next(40 * time.Second):                       nil,
		failed + `"status": 429, "retryAfter": "90"`: in(90 * time.Second),
		failed + `"status": 429, "retryAfter": "Fri, 02 Jan 2026 13:00:00 GMT"`:         in(time.Hour),
		failed + `"status": 429, "retryAfter": "-1"`:                                    {},
		failed + `"text": "429: slow down"`:                                             {},
		failed + `"text": "You have hit your usage limit (plus). Try again in ~5 min."`: in(5 * time.Minute),
		failed + `"status": 500, "retryAfter": "90", "text": "request 429 failed"`:      nil,
		`"event": "turn_ended", "text": "I hit a usage limit"`:                          nil,
	} {
		ev, err := parse([]byte("{"+fields+"}"), now)
		if diff := cmp.Diff(want, ev.Reading.Limit); err != nil || diff != "" {
			t.Errorf("%s: %v (-want +got):\n%s", fields, err, diff)
		}
	}
}

func TestReply(t *testing.T) {
	for answer, want := range map[harness.Answer]string{{}: "", {Context: "a"}: `{"context":"a"}`, {Deny: "b"}: `{"deny":"b"}`} {
		if got := (Format{}).Reply(harness.Event{}, answer); string(got) != want {
			t.Errorf("got %s, want %s", got, want)
		}
	}
}

func TestAPathCannotBecomeCode(t *testing.T) {
	text := Standalone("", "/a\"b\n`c`\u2028", "pi")
	if want := `"self":"/a\"b\n` + "`c`" + `\u2028","flags":["--harness","pi"]`; !strings.Contains(text, want) {
		t.Errorf("no %s in:\n%.300s", want, text)
	}
}

func TestAnOrderReturnsOnceItIsTaken(t *testing.T) {
	dir := t.TempDir()
	done := make(chan error, 1)
	go func() { done <- Driver{}.Prompt(t.Context(), dir, "Go on") }()
	for os.Rename(ordersFile(dir), dir+"/taken") != nil {
		select {
		case err := <-done:
			t.Fatalf("it returned first: %v", err)
		default:
			runtime.Gosched()
		}
	}
	if order, _ := os.ReadFile(dir + "/taken"); string(order) != `{"prompt":"Go on"}` {
		t.Errorf("the order is %s", order)
	}
	if err := <-done; err != nil {
		t.Error(err)
	}
}

func TestAnOrderThatIsNotTakenIsWithdrawn(t *testing.T) {
	dir := t.TempDir()
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	if err := (Driver{}).Compact(ctx, dir); !fault.Is(err, fault.Failed) {
		t.Errorf("got %v", err)
	}
	if left, _ := os.ReadDir(dir); len(left) > 0 {
		t.Errorf("%v is left", left)
	}
}

func TestAnOrderNeverReplacesAnother(t *testing.T) {
	dir := t.TempDir()
	if err := (Order{Prompt: "first"}).Queue(dir); err != nil {
		t.Fatal(err)
	}
	err := Driver{}.Prompt(t.Context(), dir, "second")
	if order, _ := os.ReadFile(ordersFile(dir)); !fault.Is(err, fault.Conflict) || !strings.Contains(string(order), "first") {
		t.Errorf("got %v, and the order is %s", err, order)
	}
}
