package session

import (
	"cmp"
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"github.com/stepseal/stepseal/handoff/record"
	"github.com/stepseal/stepseal/session/doctor"
	"github.com/stepseal/stepseal/session/harness"
	"github.com/stepseal/stepseal/session/terminal"
)

// TryReport says what worked in one short turn of a harness.
type TryReport struct {
	Harness  string           `json:"harness"`
	Findings []doctor.Finding `json:"findings"`
	Hooks    []HeardHook      `json:"hooks"`
	// Screen is the harness's last screen, if anything did not work.
	Screen string `json:"screen,omitempty"`
}

// HeardHook is a hook's payload, and the kind of event that the adapter took it for. The kind is empty if it was ignored.
type HeardHook struct {
	Kind    harness.Kind    `json:"kind"`
	Payload json.RawMessage `json:"payload"`
}

// Worked reports whether every part was seen to work.
func (r TryReport) Worked() bool {
	return !slices.ContainsFunc(r.Findings, func(f doctor.Finding) bool { return f.Status != doctor.Proven })
}

// observation is what a tryout has shown so far.
type observation struct {
	hasEnded  bool
	isBlocked bool
	failure   string

	heardPrompt   bool
	calledMCP     bool
	heardCommand  bool
	ranCommand    bool
	knowsCodeWord bool
	usage         harness.Usage
	isRecorded    bool // the transcript has the prompt and a reply
	isResumable   bool
	isReady       bool
}

// isSettled reports whether the things that may come a moment after the end of a turn have come.
func (o observation) isSettled() bool {
	return o.usage.Used > 0 && o.isRecorded && o.isResumable && o.isReady
}

func isTryCommand(ev harness.Event) bool { return strings.Contains(ev.Command, tryCommand) }

func (t *tryout) observe(term *terminal.Terminal) observation {
	t.mu.Lock()
	events := slices.Clone(t.events)
	native := t.native
	seen := observation{calledMCP: t.calledMCP, knowsCodeWord: strings.Contains(term.Text(), t.codeWord)}
	t.mu.Unlock()
	for _, ev := range events {
		seen.addEvent(ev)
	}

	shown := readScreen(t.adapter, term)
	seen.isReady = t.adapter.Ready(shown.lines)
	if _, ok := t.adapter.(harness.Watcher); ok {
		seen.isBlocked = shown.state == harness.Blocked
		seen.isReady = seen.isReady && shown.state == harness.Idle
		seen.addReading(harness.Reading{Limit: shown.limit})
	}
	if native.ID == "" {
		return seen
	}
	if meter, ok := t.adapter.(harness.Meter); ok {
		seen.addReading(meter.Measure(native))
	}
	seen.isResumable = t.adapter.Resumable(native)
	seen.isRecorded = hasPromptAndReply(t.adapter, native)
	return seen
}

func (o *observation) addEvent(ev harness.Event) {
	if ev.Kind != harness.Measured || ev.State != "" {
		o.isBlocked = ev.Kind == harness.PermissionAsked || ev.State == harness.Blocked
	}
	switch ev.Kind {
	case harness.Prompted:
		o.heardPrompt = o.heardPrompt || strings.Contains(ev.Text, tryCommand)
	case harness.BeforeTool:
		o.heardCommand = o.heardCommand || isTryCommand(ev)
	case harness.AfterTool:
		o.ranCommand = o.ranCommand || isTryCommand(ev)
	case harness.TurnEnded:
		o.hasEnded = true
	case harness.TurnFailed:
		o.failure = cmp.Or(ev.Text, "no reason was given")
	}
	o.addReading(ev.Reading)
}

func (o *observation) addReading(reading harness.Reading) {
	if reading.Usage != nil && reading.Usage.Used > 0 {
		o.usage = *reading.Usage
	}
	if reading.Limit != nil {
		o.failure = "it hit a usage limit"
	}
}

func hasPromptAndReply(adapter harness.Adapter, native harness.NativeSession) bool {
	reader, ok := adapter.(harness.TranscriptReader)
	if !ok {
		return false
	}
	found := map[record.Kind]bool{}
	_, _ = reader.ReadTranscript(native, "", func(e record.Entry) error { // What cannot be read is reported as missing.
		found[e.Kind] = true
		return nil
	})
	return found[record.Prompt] && found[record.Reply]
}

// report judges each part. problem says why the turn did not end, if it did not.
func (t *tryout) report(term *terminal.Terminal, problem string) TryReport {
	seen := t.observe(term)
	t.mu.Lock()
	defer t.mu.Unlock()
	r := TryReport{Harness: t.adapter.Info().Name, Hooks: append([]HeardHook{}, t.hooks...), Screen: strings.TrimSpace(term.Text())}
	add := func(proof doctor.Proof, worked bool, ifWorked, ifNot, fix string) {
		finding := doctor.Finding{Proof: proof, Status: doctor.Proven, Detail: ifWorked}
		if !worked {
			finding = doctor.Finding{Proof: proof, Status: doctor.Failed, Detail: ifNot, Fix: fix}
		}
		r.Findings = append(r.Findings, finding)
	}

	guardProblem := "no hook announced the command"
	if seen.heardCommand {
		guardProblem = "the command ran although it was refused"
	}
	hookProblem := "none came"
	if len(t.hooks) > 0 {
		hookProblem = fmt.Sprintf("%d came, and none was understood", len(t.hooks))
	}
	add(doctor.HookReceived, len(t.events) > 0, fmt.Sprintf("%d of %d were understood", len(t.events), len(t.hooks)),
		hookProblem, "see [launch] and hooks.events")
	add("prompt heard", seen.heardPrompt, "a hook gave its text", "no hook gave its text", "see launch.prompt and hooks.events")
	add(doctor.PacketDelivered, seen.knowsCodeWord, "the model gave the packet's code word",
		"the model did not give the packet's code word", "see hooks.context_reply")
	add(doctor.MCPCalled, seen.calledMCP, "the model called `resume`", "the model did not call `resume`", "see [launch]")
	add("command guarded", seen.heardCommand && !seen.ranCommand, "it was refused", guardProblem, "see [tools] and hooks.deny_reply")
	add("turn ended", problem == "", "a hook said so", problem, "see its last screen")
	add("usage read", seen.usage.Used > 0, fmt.Sprintf("%d tokens", seen.usage.Used), "no figure was found", "see transcript.usage")
	add("transcript read", seen.isRecorded, "it has the prompt and the reply", "the prompt or the reply is missing", "see [transcript]")
	add("resumable", seen.isResumable, "its conversation was found", "it cannot be resumed", "see launch.resume and transcript.files")
	add("prompt recognised", seen.isReady, "stepseal can type into it", "no empty prompt was seen", "see [screen]")
	return r
}
