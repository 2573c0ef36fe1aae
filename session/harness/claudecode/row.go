package claudecode

import (
	"encoding/json"
	"slices"
	"strconv"
	"strings"

	"github.com/stepseal/stepseal/session/harness/internal/jsonl"
)

// syntheticModel marks a row that Claude Code wrote itself, such as an API error.
const syntheticModel = "<synthetic>"

// row is one line of a transcript.
type row struct {
	Type       string          `json:"type"`
	ID         string          `json:"uuid"`
	Parent     json.RawMessage `json:"parentUuid"` // a string, null at the root, or absent
	Session    string          `json:"sessionId"`
	Timestamp  string          `json:"timestamp"`
	Version    string          `json:"version"`
	Dir        string          `json:"cwd"`
	IsSubAgent bool            `json:"isSidechain"`
	Message    struct {
		Model      string  `json:"model"`
		Content    content `json:"content"`
		StopReason string  `json:"stop_reason"`
	} `json:"message"`

	// These fields belong to a prompt.
	authorship
	IsSummary  bool   `json:"isCompactSummary"`
	Plan       string `json:"planContent"`
	Attachment struct {
		authorship
		Type   string  `json:"type"`
		Prompt content `json:"prompt"`
	} `json:"attachment"`

	// These belong to a tool's result.
	Result     json.RawMessage `json:"toolUseResult"` // its shape depends on the tool
	DenialKind string          `json:"toolDenialKind"`
	Feedback   string          `json:"userFeedback"`

	// These belong to a change in the queue of prompts.
	Operation string  `json:"operation"`
	Queued    content `json:"content"`

	// These belong to an API error.
	Error string `json:"error"`
	Quota struct {
		Reset int64 `json:"resetsAt"`
	} `json:"quotaLimits"`

	offset int64
}

// authorship says who really wrote a message that has the user's role.
type authorship struct {
	IsMeta bool `json:"isMeta"`
	Origin struct {
		Kind string `json:"kind"`
	} `json:"origin"`
	Source        string `json:"promptSource"`
	Mode          string `json:"commandMode"`
	ScheduledTask string `json:"scheduledTaskId"`
	SourceCall    string `json:"sourceToolUseID"`
}

// isHuman reports whether Claude Code vouches for the user. Older versions never do.
func (a authorship) isHuman() bool { return a.Origin.Kind == "human" }

// isAutomatic reports whether something other than the user submitted the message as a prompt.
func (a authorship) isAutomatic() bool {
	if a.isHuman() {
		return false
	}
	return a.Origin.Kind != "" || a.Source == "system" || a.ScheduledTask != "" || (a.Mode != "" && a.Mode != "prompt")
}

// block is a piece of a message: text, a tool call or a tool's result.
type block struct {
	Type   string          `json:"type"`
	Text   string          `json:"text"`
	ID     string          `json:"id"`
	Tool   string          `json:"name"`
	Input  json.RawMessage `json:"input"`
	CallID string          `json:"tool_use_id"`
	Failed bool            `json:"is_error"`
	Output json.RawMessage `json:"content"` // Most outputs are never decoded.
}

func (b block) outputText() string {
	var output content
	_ = output.UnmarshalJSON(b.Output) // An output that cannot be read has no text.
	return output.text()
}

// content is a list of blocks. A plain string is decoded as one text block.
type content []block

func (c *content) UnmarshalJSON(data []byte) (err error) {
	*c, err = jsonl.DecodeContent(data, func(text string) block { return block{Type: "text", Text: text} })
	return err
}

func (c content) text() string {
	var texts []string
	for _, b := range c {
		if b.Type == "text" {
			texts = append(texts, b.Text)
		}
	}
	return strings.Join(texts, "\n")
}

func (r *row) hasResults() bool {
	return slices.ContainsFunc(r.Message.Content, func(b block) bool { return b.Type == "tool_result" })
}

// isSince reports whether the row was written by version 2.1.patch or a later one.
func (r *row) isSince(patch int) bool {
	parts := strings.Split(r.Version, ".")
	for i, want := range []int{2, 1, patch} {
		if i >= len(parts) {
			return false
		}
		if got, _ := strconv.Atoi(parts[i]); got != want {
			return got > want
		}
	}
	return true
}
