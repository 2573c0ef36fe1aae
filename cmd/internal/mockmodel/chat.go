package mockmodel

import (
	"cmp"
	"encoding/json"
	"fmt"
	"math"
	"net/http"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/stepseal/stepseal/session/harness"
)

// chat is one exchange in OpenAI's Chat Completions format. Several harnesses
// use it but name their tools differently, so the answer uses the names of
// the tools that the request offered.
type chat struct{ offered []chatTool }

type chatTool struct {
	Function struct {
		Name       string `json:"name"`
		Parameters struct {
			Required []string `json:"required"`
		} `json:"parameters"`
	} `json:"function"`
}

func (s *Server) mountChat(mux *http.ServeMux) {
	mux.HandleFunc("POST /v1/chat/completions", func(w http.ResponseWriter, r *http.Request) { s.handler(&chat{})(w, r) })
}

var asksForSummary = regexp.MustCompile(`produce the <state_snapshot>|^Please create a detailed summary of the conversation`)

func (c *chat) read(header http.Header, body []byte) (Request, error) {
	var in struct {
		Model    string `json:"model"`
		Messages []struct {
			Role    Role    `json:"role"`
			Content content `json:"content"`
			Call    string  `json:"tool_call_id"`
		} `json:"messages"`
		Tools []chatTool `json:"tools"`
	}
	if err := json.Unmarshal(body, &in); err != nil {
		return Request{}, err
	}
	c.offered = in.Tools
	r := Request{Model: in.Model, IsSubagent: header.Get("X-Parent-Session-Id") != ""}
	r.IsSide = len(in.Tools) == 0 || r.IsSubagent
	for _, m := range in.Messages {
		if m.Role == Tool {
			r.addResult(m.Call, m.Content)
		} else {
			r.add(m.Role, m.Content)
		}
	}
	// The only other request without tools is OpenCode's for a title.
	r.IsCompaction = len(in.Tools) == 0 && !strings.Contains(r.Text(System), "title generator")
	// Qwen Code and Copilot CLI offer their tools even then, and ask in the last message.
	if len(r.Messages) > 0 && asksForSummary.MatchString(r.Messages[len(r.Messages)-1].Text) {
		r.IsSide = true
		r.IsCompaction = true
	}
	return r, nil
}

type chatChunk struct {
	Choices []chatChoice `json:"choices"`
	Usage   *chatUsage   `json:"usage,omitempty"`
}

type chatChoice struct {
	Index  int       `json:"index"`
	Delta  chatDelta `json:"delta"`
	Finish string    `json:"finish_reason,omitempty"`
}

type chatDelta struct {
	Text  string     `json:"content,omitempty"`
	Calls []chatCall `json:"tool_calls,omitempty"`
}

type chatCall struct {
	Index    int          `json:"index"`
	ID       string       `json:"id"`
	Type     string       `json:"type"`
	Function chatFunction `json:"function"`
}

type chatFunction struct {
	Name      string `json:"name"`
	Arguments string `json:"arguments"`
}

type chatUsage struct {
	Prompt     int `json:"prompt_tokens"` // includes the cached tokens
	Completion int `json:"completion_tokens"`
	Total      int `json:"total_tokens"`
	Details    struct {
		Cached int `json:"cached_tokens"`
	} `json:"prompt_tokens_details"`
}

func (c *chat) write(w http.ResponseWriter, _ string, step Step) {
	if step.limited {
		c.writeLimitError(w, step.reset)
		return
	}
	emit := func(chunk chatChunk) { fmt.Fprintf(w, "data: %s\n\n", encode(chunk)) }
	delta := chatDelta{Text: step.text}
	finish := "stop"
	if step.call.kind != noCall {
		name, input := c.toolCall(step.call)
		delta.Calls = []chatCall{{ID: step.call.id, Type: "function", Function: chatFunction{name, string(input)}}}
		finish = "tool_calls"
	}
	total := cmp.Or(step.contextTokens, defaultUsage.Total)
	spent := chatUsage{Prompt: total - defaultUsage.Output, Completion: defaultUsage.Output, Total: total}
	spent.Details.Cached = total / 3

	emit(chatChunk{Choices: []chatChoice{{Delta: delta}}})
	emit(chatChunk{Choices: []chatChoice{{Finish: finish}}})
	emit(chatChunk{Choices: []chatChoice{}, Usage: &spent})
	fmt.Fprint(w, "data: [DONE]\n\n")
}

func (*chat) writeLimitError(w http.ResponseWriter, reset time.Time) {
	if !reset.IsZero() {
		w.Header().Set("Retry-After", strconv.Itoa(int(max(1, math.Ceil(time.Until(reset).Seconds())))))
	}
	writeTooManyRequests(w, `{"error": {"message": %q, "type": "insufficient_quota", "code": "insufficient_quota"}}`, LimitText)
}

func (c *chat) toolCall(call call) (name string, input json.RawMessage) {
	switch call.kind {
	case shellCall:
		return c.firstOffered("run_shell_command", "bash"), encode(map[string]string{"command": call.name, "description": "Run a command"})
	case writeCall:
		name = c.firstOffered("write_file", "create", "write")
		tool, _ := c.findTool(name)
		path := tool.firstRequired("filePath", "file_path", "path")
		return name, encode(map[string]string{path: call.name, tool.firstRequired("file_text", "content"): call.content})
	case serverCall:
		const server = harness.MCPServerName
		return c.firstOffered(server+"_"+call.name, server+"-"+call.name, namespace+"__"+call.name), call.input
	default:
		return call.name, call.input
	}
}

// firstOffered returns the first of the tools that the request offered, or else the last.
func (c *chat) firstOffered(names ...string) string {
	for _, name := range names {
		if _, ok := c.findTool(name); ok {
			return name
		}
	}
	return names[len(names)-1]
}

// firstRequired returns the first of the parameters that the tool requires, or else the last.
func (t chatTool) firstRequired(names ...string) string {
	for _, name := range names {
		if slices.Contains(t.Function.Parameters.Required, name) {
			return name
		}
	}
	return names[len(names)-1]
}

func (c *chat) findTool(name string) (chatTool, bool) {
	for _, o := range c.offered {
		if o.Function.Name == name {
			return o, true
		}
	}
	return chatTool{}, false
}
