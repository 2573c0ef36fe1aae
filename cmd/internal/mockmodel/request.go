package mockmodel

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"
)

// Role says who a text is from.
type Role string

// The roles. All system and developer messages are [System].
const (
	System    Role = "system"
	User      Role = "user"
	Assistant Role = "assistant"
	Tool      Role = "tool"
)

// Message is one text in a request.
type Message struct {
	Role Role
	Text string
}

// Request is what the model received: the whole conversation so far.
type Request struct {
	Model string
	// IsSide is set if the request is not a turn of the conversation, but the harness's own, such as for a title.
	IsSide bool
	// IsCompaction is set if this side request asks for the summary that compacts the conversation.
	IsCompaction bool
	// IsSubagent is set if this side request is a turn of one of OpenCode's sub-agents.
	IsSubagent bool
	Messages   []Message
	Results    map[string]string // the text of each tool result, by the call's id
}

// Text joins the texts of the given roles, or of every role if none is given.
func (r Request) Text(roles ...Role) string {
	var texts []string
	for _, m := range r.Messages {
		if len(roles) == 0 || slices.Contains(roles, m.Role) {
			texts = append(texts, m.Text)
		}
	}
	return strings.Join(texts, "\n")
}

// Contains reports whether any message contains text.
func (r Request) Contains(text string) bool { return r.Latest(text) != "" }

// Latest returns the last message that contains text, or "" if none does.
func (r Request) Latest(text string) string {
	for _, m := range slices.Backward(r.Messages) {
		if strings.Contains(m.Text, text) {
			return m.Text
		}
	}
	return ""
}

func (r *Request) add(role Role, c content) {
	if role == "developer" {
		role = System
	}
	for _, p := range c {
		switch {
		case p.Call != "":
			r.addResult(p.Call, p.Content)
		case p.Text != "":
			r.Messages = append(r.Messages, Message{role, p.Text})
		}
	}
}

func (r *Request) addResult(id string, c content) {
	var result Request
	result.add(Tool, c)
	if r.Results == nil {
		r.Results = map[string]string{}
	}
	r.Results[id] = result.Text()
	r.Messages = append(r.Messages, result.Messages...)
}

// content is a list of parts. Most formats also allow a plain string, which stands for a single part.
type content []part

type part struct {
	Text    string  `json:"text"`
	Call    string  `json:"tool_use_id"` // set on a tool's result
	Content content `json:"content"`
}

func (c *content) UnmarshalJSON(data []byte) error {
	if data[0] != '"' {
		return json.Unmarshal(data, (*[]part)(c))
	}
	*c = content{{}}
	return json.Unmarshal(data, &(*c)[0].Text)
}

// describeLatest shows the end of the conversation's latest request, for the message of a failed test.
func describeLatest(requests []Request) string {
	const shown = 8
	var b strings.Builder
	fmt.Fprintf(&b, "it received %d in all", len(requests))
	for _, r := range slices.Backward(requests) {
		if r.IsSide {
			continue
		}
		b.WriteString(", and the conversation ends:")
		for _, m := range r.Messages[max(0, len(r.Messages)-shown):] {
			fmt.Fprintf(&b, "\n[%s] %.2000s", m.Role, m.Text)
		}
		break
	}
	return b.String()
}
