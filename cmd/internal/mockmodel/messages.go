package mockmodel

import (
	"cmp"
	"encoding/json"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"time"
)

// messages is Anthropic's Messages format, as Claude Code speaks it.
type messages struct{}

func (messages) read(header http.Header, body []byte) (Request, error) {
	var in struct {
		Model    string  `json:"model"`
		System   content `json:"system"`
		Messages []struct {
			Role    Role    `json:"role"`
			Content content `json:"content"`
		} `json:"messages"`
		Tools []struct{} `json:"tools"`
	}
	if err := json.Unmarshal(body, &in); err != nil {
		return Request{}, err
	}
	r := Request{Model: in.Model}
	r.add(System, in.System)
	for _, m := range in.Messages {
		r.add(m.Role, m.Content)
	}
	// Some side requests repeat the whole conversation, tools and all, and
	// differ from a turn only in their last message.
	last := lastMessage(r)
	r.IsCompaction = strings.Contains(last, "summary of the conversation")
	isSuggestion := strings.HasPrefix(last, "[SUGGESTION MODE")
	IsSubagent := header.Get("X-Claude-Code-Agent-Id") != ""
	r.IsSide = r.IsCompaction || isSuggestion || IsSubagent || len(in.Tools) == 0
	return r, nil
}

func lastMessage(r Request) string {
	for _, m := range slices.Backward(r.Messages) {
		if m.Role != System {
			return m.Text
		}
	}
	return ""
}

// messageUsage counts cached tokens separately from the rest of the input.
type messageUsage struct {
	Input   int `json:"input_tokens"`
	Written int `json:"cache_creation_input_tokens"`
	Read    int `json:"cache_read_input_tokens"`
	Output  int `json:"output_tokens"`
}

type messageEvent struct {
	Type    string        `json:"type"`
	Message *messageStart `json:"message,omitempty"`
	Index   int           `json:"index"`
	Block   *block        `json:"content_block,omitempty"`
	Delta   *delta        `json:"delta,omitempty"`
	Usage   *messageUsage `json:"usage,omitempty"`
}

type messageStart struct {
	ID      string       `json:"id"`
	Type    string       `json:"type"`
	Role    Role         `json:"role"`
	Model   string       `json:"model"`
	Content []block      `json:"content"`
	Usage   messageUsage `json:"usage"`
}

type block struct {
	Type string `json:"type"`
	Text string `json:"text"`
	ID   string `json:"id,omitempty"`
	Name string `json:"name,omitempty"`
}

type delta struct {
	Type       string `json:"type,omitempty"`
	Text       string `json:"text,omitempty"`
	JSON       string `json:"partial_json,omitempty"`
	StopReason string `json:"stop_reason,omitempty"`
}

func (m messages) write(w http.ResponseWriter, id string, step Step) {
	m.setQuotaHeaders(w.Header(), step)
	if step.limited {
		writeTooManyRequests(w, `{"type": "error", "error": {"type": "rate_limit_error", "message": %q}}`, LimitText)
		return
	}
	tokens := cmp.Or(step.contextTokens, defaultUsage.Input)
	used := messageUsage{Input: tokens - tokens/2 - tokens/4, Written: tokens / 4, Read: tokens / 2, Output: defaultUsage.Output}
	emit := func(e messageEvent) { writeEvent(w, e.Type, e) }
	index := 0
	emitBlock := func(b block, d delta) {
		emit(messageEvent{Type: "content_block_start", Index: index, Block: &b})
		emit(messageEvent{Type: "content_block_delta", Index: index, Delta: &d})
		emit(messageEvent{Type: "content_block_stop", Index: index})
		index++
	}

	emit(messageEvent{Type: "message_start", Message: &messageStart{
		ID: "msg_" + id, Type: "message", Role: Assistant, Model: "mock", Content: []block{}, Usage: used,
	}})
	stop := "end_turn"
	if step.text != "" {
		emitBlock(block{Type: "text"}, delta{Type: "text_delta", Text: step.text})
	}
	if step.call.kind != noCall {
		name, input := m.toolCall(step.call)
		emitBlock(block{Type: "tool_use", ID: step.call.id, Name: name}, delta{Type: "input_json_delta", JSON: string(input)})
		stop = "tool_use"
	}
	emit(messageEvent{Type: "message_delta", Delta: &delta{StopReason: stop}, Usage: &used})
	emit(messageEvent{Type: "message_stop"})
}

func (messages) setQuotaHeaders(header http.Header, step Step) {
	if step.quotaPercent == 0 {
		return
	}
	set := func(name string, value any) { header.Set("Anthropic-Ratelimit-Unified-"+name, fmt.Sprint(value)) }
	set("Status", "allowed")
	set("Representative-Claim", "five_hour")
	set("Reset", step.reset.Unix())
	set("5h-Reset", step.reset.Unix())
	set("5h-Utilization", float64(step.quotaPercent)/100)
	if step.limited {
		set("Status", "rejected")
		header.Set("Retry-After", fmt.Sprint(int(time.Until(step.reset).Seconds())))
	}
}

func (messages) toolCall(c call) (name string, input json.RawMessage) {
	switch c.kind {
	case shellCall:
		return "Bash", encode(map[string]string{"command": c.name})
	case writeCall:
		return "Write", encode(map[string]string{"file_path": c.name, "content": c.content})
	case serverCall:
		return namespace + "__" + c.name, c.input
	default:
		return c.name, c.input
	}
}
