package gemini

import (
	"encoding/json"
	"path/filepath"

	"github.com/stepseal/stepseal/session/harness"
	"github.com/stepseal/stepseal/session/harness/hooks"
	"github.com/stepseal/stepseal/session/internal/userfile"
)

var hookEvents = []string{"SessionStart", "BeforeAgent", "BeforeTool", "AfterTool", "AfterAgent", "PreCompress"}

const (
	shellTool = "run_shell_command"
	// noResponse is the response of a turn that failed or was cancelled.
	noResponse = "[no response text]"
)

type payload struct {
	Event      string `json:"hook_event_name"`
	Session    string `json:"session_id"`
	Transcript string `json:"transcript_path"`
	Dir        string `json:"cwd"`
	Source     string `json:"source"`
	Trigger    string `json:"trigger"`
	Prompt     string `json:"prompt"`
	Response   string `json:"prompt_response"`
	Tool       string `json:"tool_name"`

	Input hooks.ToolInput `json:"tool_input"`
}

// Parse fails only on text that is not JSON.
func (adapter) Parse(data []byte) (harness.Event, error) {
	var p payload
	if err := hooks.Decode(data, &p); err != nil {
		return harness.Event{}, err
	}
	ev := harness.Event{Name: p.Event, Dir: p.Dir, Native: p.native()}
	switch p.Event {
	case "SessionStart":
		ev.Kind = harness.Started
	case "BeforeAgent":
		ev.Text = typedText(p.Prompt)
		if ev.Text != "" {
			ev.Kind = harness.Prompted
			ev.State = harness.Working
			ev.NeedsPacket = p.isAboutToCompact() || hasLostPacket(p.Transcript)
		}
	case "BeforeTool":
		ev.Kind = harness.BeforeTool
		ev.Command = p.command()
		ev.Paths = p.paths()
		hooks.GuardUnknownTool(&ev, p.Tool, p.Input)
	case "AfterTool":
		ev.Kind = harness.AfterTool
		ev.Command = p.command()
		ev.Paths = p.paths()
		ev.NeedsPacket = p.isAboutToCompact()
	case "AfterAgent":
		ev.Kind = harness.TurnEnded
		if p.Response != noResponse {
			ev.Text = lastMessage(ev.Native.Transcript, p.Response)
		}
	case "PreCompress":
		if p.Trigger == "manual" { // "auto" is sent before every request, usually with no compaction.
			ev.Kind = harness.Compacting
		}
	}
	return ev, nil
}

// isAboutToCompact predicts an automatic compaction, using the same rule as Gemini CLI.
func (p payload) isAboutToCompact() bool {
	usage := adapter{}.Measure(harness.NativeSession{Transcript: p.Transcript}).Usage
	if usage == nil || usage.Used == 0 {
		return false
	}
	// The transcript is .gemini/tmp/NAME/chats/FILE, so its path leads to the settings that this launch uses.
	launchSettings := filepath.Join(p.Transcript, "../../../..", settingsName)
	fraction := configuredThreshold(launchSettings, settingsFile(p.Dir))
	return float64(usage.Used) >= fraction*float64(usage.Window)
}

// native identifies the conversation. It resolves the transcript's path through
// the overlay's links, so that the path is still valid after the overlay is removed.
func (p payload) native() harness.NativeSession {
	native := harness.NativeSession{ID: p.Session, Transcript: p.Transcript}
	if native.Transcript != "" {
		native.Transcript = userfile.ResolveLinks(native.Transcript)
	}
	if p.Source == "resume" {
		native.Transcript = findResumedTranscript(native)
	}
	return native
}

func (p payload) command() string {
	if p.Tool != shellTool {
		return ""
	}
	return string(p.Input.Command)
}

func (p payload) paths() []string {
	if !isEditTool(p.Tool) {
		return nil
	}
	return hooks.AbsolutePaths(p.Dir, p.Input.File)
}

// Reply differs from the shared format only in how it refuses a tool.
func (adapter) Reply(ev harness.Event, answer harness.Answer) []byte {
	if ev.Kind != harness.BeforeTool || answer.Deny == "" {
		return hooks.Reply(ev, answer)
	}
	data, _ := json.Marshal(struct { // Strings always encode.
		Decision string `json:"decision"`
		Reason   string `json:"reason"`
	}{"deny", answer.Deny})
	return data
}
