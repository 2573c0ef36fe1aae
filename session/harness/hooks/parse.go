package hooks

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"

	"github.com/stepseal/stepseal/session/harness"
)

var kindByEvent = map[string]harness.Kind{
	SessionStart:       harness.Started,
	UserPromptSubmit:   harness.Prompted,
	PreToolUse:         harness.BeforeTool,
	PostToolUse:        harness.AfterTool,
	PostToolUseFailure: harness.AfterTool,
	PermissionRequest:  harness.PermissionAsked,
	Stop:               harness.TurnEnded,
	Interrupt:          harness.TurnEnded,
	StopFailure:        harness.TurnFailed,
	PreCompact:         harness.Compacting,
	PostCompact:        harness.Compacted,
}

// RateLimit is the error of a turn that a usage limit stopped.
const RateLimit = "rate_limit"

// billingError is the error of a turn that stopped because the credit is spent.
const billingError = "billing_error"

// claimTool is the name that the harnesses give the MCP tool that claims a step.
const claimTool = "mcp__" + harness.MCPServerName + "__claim_step"

type payload struct {
	Event       string    `json:"hook_event_name"`
	Session     string    `json:"session_id"`
	Transcript  string    `json:"transcript_path"`
	Dir         string    `json:"cwd"`
	SubAgent    string    `json:"agent_id"`
	Source      string    `json:"source"`
	Prompt      string    `json:"prompt"`
	LastMessage string    `json:"last_assistant_message"`
	Error       string    `json:"error"`
	Tool        string    `json:"tool_name"`
	Input       ToolInput `json:"tool_input"`
}

// Decode reads a payload, and fails only on text that is not JSON. Tools define
// their own input and versions differ, so a field may have an unexpected type.
// Such a field stays empty, and the others are still filled in.
func Decode(data []byte, into any) error {
	err := json.Unmarshal(data, into)
	if _, isTypeMismatch := errors.AsType[*json.UnmarshalTypeError](err); err == nil || isTypeMismatch {
		return nil
	}
	return fmt.Errorf("read hook payload: %w", err)
}

// Parse reads one payload. It fails only on text that is not JSON.
func Parse(data []byte) (harness.Event, error) {
	var p payload
	if err := Decode(data, &p); err != nil {
		return harness.Event{}, err
	}
	ev := harness.Event{Kind: p.kind(), Name: p.Event, Dir: p.Dir}
	if p.SubAgent == "" {
		ev.Native = harness.NativeSession{ID: p.Session, Transcript: p.Transcript}
	}
	switch ev.Kind {
	case harness.Started:
		ev.WasCleared = p.Source == "clear"
	case harness.Prompted:
		ev.Text = TypedText(p.Prompt)
	case harness.TurnEnded:
		ev.Text = p.LastMessage
	case harness.TurnFailed:
		ev.Text = cmp.Or(p.LastMessage, p.Error)
		if p.Error == RateLimit || p.Error == billingError {
			ev.Reading.Limit = &harness.Limit{}
		}
	case harness.BeforeTool, harness.AfterTool, harness.PermissionAsked:
		ev.Command = p.command()
		ev.IsClaim = ev.Kind == harness.BeforeTool && p.Tool == claimTool
		ev.MayTick = p.Event == PostToolUse && p.mayTick()
		ev.Paths = AbsolutePaths(p.Dir, p.writtenFiles()...)
		GuardUnknownTool(&ev, p.Tool, p.Input)
	}
	return ev, nil
}

func (p payload) kind() harness.Kind {
	kind := kindByEvent[p.Event]
	switch {
	case kind == harness.BeforeTool, kind == harness.AfterTool, kind == harness.PermissionAsked:
		return kind
	case p.SubAgent != "":
		// A sub-agent's tool calls matter, because they change the worktree. Its turns and
		// prompts do not, because they are not part of the user's conversation.
		return harness.Ignored
	case kind == harness.Prompted && p.Prompt != "" && TypedText(p.Prompt) == "":
		return harness.Ignored
	default:
		return kind
	}
}
