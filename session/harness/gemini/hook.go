package gemini

import (
	"encoding/json"
	"path/filepath"
	"strings"

	"github.com/stepseal/stepseal/session/harness"
	"github.com/stepseal/stepseal/session/harness/hooks"
	"github.com/stepseal/stepseal/session/internal/userfile"
)

var events = []string{"SessionStart", "BeforeAgent", "BeforeTool", "AfterTool", "AfterAgent", "PreCompress"}

const (
	shellTool = "run_shell_command"
	// noResponse is the response of a turn that failed or was cancelled.
	noResponse = "[no response text]"
	// attached follows a prompt that names files with "@".
	attached = "\n--- Content from referenced files ---"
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
	Input      struct {
		Command string `json:"command"`
		File    string `json:"file_path"`
	} `json:"tool_input"`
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
		ev.Text = spoken(p.Prompt)
		if ev.Text != "" {
			ev.Kind = harness.Prompted
			ev.State = harness.Working
		}
	case "BeforeTool":
		ev.Kind = harness.BeforeTool
		ev.Command = p.command()
		ev.Paths = p.paths()
	case "AfterTool":
		ev.Kind = harness.AfterTool
		ev.Command = p.command()
		ev.Paths = p.paths()
	case "AfterAgent":
		ev.Kind = harness.TurnEnded
		if p.Response != noResponse {
			ev.Text = closingWords(ev.Native.Transcript, p.Response)
		}
	case "PreCompress":
		if p.Trigger == "manual" { // "auto" comes before every request, and mostly leads to nothing.
			ev.Kind = harness.Compacting
		}
	}
	if ev.Kind == harness.Prompted || ev.Kind == harness.AfterTool {
		ev.Full = p.full() || ev.Kind == harness.Prompted && lostPacket(p.Transcript)
	}
	return ev, nil
}

// full foresees an automatic compaction by the rule that Gemini CLI follows.
// The transcript, in tmp/NAME/chats, shows which settings it was started with.
func (p payload) full() bool {
	usage := adapter{}.Measure(harness.Native{Transcript: p.Transcript}).Usage
	if usage == nil || usage.Used == 0 {
		return false
	}
	share := ownThreshold(filepath.Join(p.Transcript, "../../../..", settingsName), settingsFile(p.Dir))
	return float64(usage.Used) >= share*float64(usage.Window)
}

// native names the transcript by a path that outlasts the overlay.
func (p payload) native() harness.Native {
	native := harness.Native{ID: p.Session, Transcript: p.Transcript}
	if native.Transcript != "" {
		native.Transcript = userfile.Target(native.Transcript)
	}
	if p.Source == "resume" {
		native.Transcript = original(native)
	}
	return native
}

// spoken is what the user typed of a prompt: nothing, if Gemini CLI wrote it.
func spoken(prompt string) string {
	prompt, _, _ = strings.Cut(prompt, attached)
	// A headless run puts what SessionStart added in front.
	for strings.HasPrefix(prompt, "<hook_context>") {
		_, prompt, _ = strings.Cut(prompt, "</hook_context>")
	}
	prompt = strings.TrimSpace(prompt)
	for _, opening := range []string{"[System: You ", "System: Potential loop detected", "<session_context>"} {
		if strings.HasPrefix(prompt, opening) {
			return ""
		}
	}
	return prompt
}

func (p payload) command() string {
	if p.Tool != shellTool {
		return ""
	}
	return p.Input.Command
}

func (p payload) paths() []string {
	if p.Tool != "write_file" && p.Tool != "replace" {
		return nil
	}
	return hooks.Absolute(p.Dir, p.Input.File)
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
