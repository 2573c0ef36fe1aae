package plugin

import (
	"encoding/json"
	"slices"
	"time"

	"github.com/stepseal/stepseal/session/harness"
	"github.com/stepseal/stepseal/session/harness/hooks"
)

// retrying is sent while the harness waits to repeat a failed request.
// Every other event is named after its [harness.Kind].
const retrying = "retrying"

var (
	knownKinds = []harness.Kind{
		harness.Started, harness.Prompted, harness.BeforeTool, harness.AfterTool, harness.TurnEnded, harness.TurnFailed,
		harness.Compacting, harness.Compacted, harness.Measured,
	}
	knownStates = []harness.State{harness.Idle, harness.Working, harness.Blocked}
)

type payload struct {
	Event      string        `json:"event"`
	Dir        string        `json:"dir"`
	Session    string        `json:"session"`
	Transcript string        `json:"transcript"`
	Nested     bool          `json:"nested"` // a sub-agent or another tool made the call
	State      harness.State `json:"state"`
	Text       string        `json:"text"`

	Command string   `json:"command"`
	Paths   []string `json:"paths"`
	// Tool and Input are sent for a tool that the plugin does not know.
	Tool  string          `json:"tool"`
	Input hooks.ToolInput `json:"input"`

	Used   int `json:"used"`
	Window int `json:"window"`

	Status     int    `json:"status"` // of the HTTP response that failed the turn
	RetryAfter string `json:"retryAfter"`
	Next       int64  `json:"next"` // when it will retry, in Unix milliseconds
}

// Format gives an adapter that embeds it the Parse and Reply methods of
// [harness.Adapter].
type Format struct{}

// Parse reads one event from a plugin. It fails only on text that is not JSON.
func (Format) Parse(data []byte) (harness.Event, error) { return parse(data, time.Now()) }

func parse(data []byte, now time.Time) (harness.Event, error) {
	var p payload
	if err := hooks.Decode(data, &p); err != nil {
		return harness.Event{}, err
	}
	ev := harness.Event{Kind: harness.Kind(p.Event), Name: p.Event, Dir: p.Dir}
	switch ev.Kind {
	case retrying:
		ev.Kind = harness.Measured
		ev.Reading.Limit = p.limitFromRetry(now)
	case harness.TurnFailed:
		ev.Text = p.Text
		ev.Reading.Limit = p.limitFromFailure(now)
	case harness.Prompted:
		ev.Text = hooks.TypedText(p.Text)
	case harness.TurnEnded:
		ev.Text = p.Text
	case harness.BeforeTool, harness.AfterTool:
		ev.Command = p.Command
		ev.Paths = hooks.AbsolutePaths(p.Dir, p.Paths...)
		hooks.GuardUnknownTool(&ev, p.Tool, p.Input)
	}
	if !slices.Contains(knownKinds, ev.Kind) {
		return harness.Event{Name: p.Event}, nil
	}
	if !p.Nested && p.Session != "" {
		ev.Native = harness.NativeSession{ID: p.Session, Transcript: p.Transcript}
	}
	if slices.Contains(knownStates, p.State) {
		ev.State = p.State
	}
	if p.Used > 0 {
		ev.Reading.Usage = &harness.Usage{Used: p.Used, Window: max(p.Window, 0)}
	}
	return ev, nil
}

// Reply encodes the answer for the plugin.
func (Format) Reply(_ harness.Event, answer harness.Answer) []byte {
	if answer == (harness.Answer{}) {
		return nil
	}
	data, _ := json.Marshal(struct { // Strings always encode.
		Context string `json:"context,omitempty"`
		Deny    string `json:"deny,omitempty"`
	}(answer))
	return data
}
