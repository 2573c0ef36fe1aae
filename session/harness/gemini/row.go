package gemini

import (
	"encoding/json"
	"strings"

	"github.com/stepseal/stepseal/session/harness/internal/entry"
	"github.com/stepseal/stepseal/session/harness/internal/jsonl"
)

// row is one line of a transcript: its header, a message, a patch or a rewind.
// Gemini CLI writes a message again whenever it adds something to it.
type row struct {
	Session string `json:"sessionId"` // set only in the header
	Kind    string `json:"kind"`

	ID      string  `json:"id"`
	Time    string  `json:"timestamp"`
	Type    string  `json:"type"`
	Content content `json:"content"`
	Display content `json:"displayContent"` // a prompt as it was typed, if Gemini CLI changed it
	Model   string  `json:"model"`
	Tokens  struct {
		Input    int `json:"input"` // includes the cached tokens
		Cached   int `json:"cached"`
		Output   int `json:"output"`
		Thoughts int `json:"thoughts"`
	} `json:"tokens"`
	Calls []call `json:"toolCalls"`

	Set struct {
		Session  string `json:"sessionId"`
		Messages []row  `json:"messages"` // the whole conversation, as it now stands
	} `json:"$set"`
	// Patch follows the rows of a rewritten conversation, in the versions that do not set Messages.
	Patch struct {
		Removed []string `json:"removeIds"`
	} `json:"$patch"`
	RewindTo string `json:"$rewindTo"` // the id of the first message that the user took back
}

// isFromModel reports whether the model wrote the row. When Gemini CLI rewrites a
// conversation, it also writes rows of type "gemini", but those name no model and hold a list of parts.
func (r row) isFromModel() bool {
	return r.Type == "gemini" && (r.Model != "" || (len(r.Content) == 1 && r.Content[0].isPlain))
}

// typedText returns what the user typed for this row, or "" if it is not their prompt.
func (r row) typedText() string {
	if r.Type != "user" {
		return ""
	}
	sent := typedText(r.Content.text())
	shown := r.Display.text()
	switch {
	case sent == "" || shown == "":
		return sent
	case sent == "Please continue." && shown != sent: // Gemini CLI's own nudge shows the prompt that began the turn.
		return ""
	}
	return typedText(shown)
}

// content is a list of parts. A plain string is decoded as one text part.
type content []part

type part struct {
	isPlain bool // the content was a string

	Text    string `json:"text"`
	Thought bool   `json:"thought"`
	Result  *struct {
		ID       string `json:"id"`
		Response struct {
			Output string `json:"output"`
			Error  string `json:"error"`
		} `json:"response"`
	} `json:"functionResponse"`
}

// UnmarshalJSON keeps what it can. An error would also lose the rest of the row.
func (c *content) UnmarshalJSON(data []byte) error {
	*c, _ = jsonl.DecodeContent(data, func(text string) part { return part{Text: text, isPlain: true} })
	return nil
}

// text joins the parts' text, without the model's thoughts or the context that Gemini CLI and its hooks added.
func (c content) text() string {
	var b strings.Builder
	for _, p := range c {
		if !p.Thought && !p.isWrappedIn("hook_context") && !p.isWrappedIn("session_context") && !isEditorContext(p.Text) {
			b.WriteString(p.Text)
		}
	}
	return strings.TrimSpace(b.String())
}

func (p part) isWrappedIn(tag string) bool {
	return strings.HasPrefix(p.Text, "<"+tag+">") && strings.HasSuffix(p.Text, "</"+tag+">")
}

// hasResult reports whether the content answers a tool call. Any text beside the result is then the tool's.
func (c content) hasResult() bool {
	for _, p := range c {
		if p.Result != nil {
			return true
		}
	}
	return false
}

type call struct {
	ID     string  `json:"id"`
	Name   string  `json:"name"`
	Status string  `json:"status"`
	Result content `json:"result"`
	// Shown is what the user saw of the result. Its shape depends on the tool.
	Shown json.RawMessage `json:"resultDisplay"`
	Args  struct {
		Command   string           `json:"command"`
		File      string           `json:"file_path"`
		Content   string           `json:"content"`
		Old       string           `json:"old_string"`
		New       string           `json:"new_string"`
		Todos     []entry.Todo     `json:"todos"`
		Questions []entry.Question `json:"questions"`
	} `json:"args"`
}

// output returns what the model was told of the call, without the context that hooks added.
func (c call) output() string {
	for _, p := range c.Result {
		if p.Result != nil && (p.Result.ID == c.ID || len(c.Result) == 1) {
			output, _, _ := strings.Cut(p.Result.Response.Output+p.Result.Response.Error, "\n\n<hook_context>")
			output = strings.TrimPrefix(strings.TrimSpace(output), "<untrusted_context>")
			return strings.TrimSpace(strings.TrimSuffix(output, "</untrusted_context>"))
		}
	}
	return ""
}
