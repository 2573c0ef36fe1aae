package mockmodel

import (
	"cmp"
	"encoding/json"
	"net/http"
	"strconv"
	"strings"
)

// responses is OpenAI's Responses format, as Codex speaks it.
type responses struct{}

func (responses) read(header http.Header, body []byte) (Request, error) {
	var in struct {
		Model        string  `json:"model"`
		Instructions content `json:"instructions"`
		Input        []struct {
			Type    string  `json:"type"`
			Role    Role    `json:"role"`
			Content content `json:"content"`
			Call    string  `json:"call_id"`
			Output  content `json:"output"`
		} `json:"input"`
	}
	if err := json.Unmarshal(body, &in); err != nil {
		return Request{}, err
	}
	var turn struct {
		Kind   string `json:"request_kind"`
		Source string `json:"thread_source"`
	}
	if metadata := header.Get("X-Codex-Turn-Metadata"); metadata != "" {
		if err := json.Unmarshal([]byte(metadata), &turn); err != nil {
			return Request{}, err
		}
	}
	r := Request{Model: in.Model, IsCompaction: turn.Kind == "compaction"}
	r.IsSide = r.IsCompaction || turn.Source == "thread_title"
	r.add(System, in.Instructions)
	for _, item := range in.Input {
		if strings.HasSuffix(item.Type, "_call_output") {
			r.addResult(item.Call, item.Output)
		} else {
			r.add(item.Role, item.Content)
		}
	}
	return r, nil
}

type responseEvent struct {
	Type     string    `json:"type"`
	Response *response `json:"response,omitempty"`
	Item     *item     `json:"item,omitempty"`
}

type response struct {
	ID    string        `json:"id"`
	Usage responseUsage `json:"usage"`
}

// responseUsage counts cached tokens as part of the input.
type responseUsage struct {
	usage
	Details struct {
		Cached int `json:"cached_tokens"`
	} `json:"input_tokens_details"`
}

type item struct {
	Type      string  `json:"type"`
	ID        string  `json:"id,omitempty"`
	Role      Role    `json:"role,omitempty"`
	Content   []block `json:"content,omitempty"`
	Call      string  `json:"call_id,omitempty"`
	Namespace string  `json:"namespace,omitempty"`
	Name      string  `json:"name,omitempty"`
	Arguments string  `json:"arguments,omitempty"`
	Input     string  `json:"input,omitempty"`
}

func (r responses) write(w http.ResponseWriter, id string, step Step) {
	r.setQuotaHeaders(w.Header(), step)
	if step.limited {
		writeTooManyRequests(w, `{"error": {"type": "usage_limit_reached", "message": %q, "resets_at": %d}}`, LimitText, step.reset.Unix())
		return
	}
	total := cmp.Or(step.contextTokens, defaultUsage.Total)
	used := responseUsage{usage: usage{Input: total - defaultUsage.Output, Output: defaultUsage.Output, Total: total}}
	used.Details.Cached = total / 2
	emit := func(e responseEvent) { writeEvent(w, e.Type, e) }
	envelope := &response{ID: "resp_" + id, Usage: used}

	emit(responseEvent{Type: "response.created", Response: envelope})
	if step.text != "" {
		emit(responseEvent{Type: "response.output_item.done", Item: &item{
			Type: "message", ID: "msg_" + id, Role: Assistant, Content: []block{{Type: "output_text", Text: step.text}},
		}})
	}
	if step.call.kind != noCall {
		emit(responseEvent{Type: "response.output_item.done", Item: r.toolCall(step.call)})
	}
	emit(responseEvent{Type: "response.completed", Response: envelope})
}

func (responses) setQuotaHeaders(header http.Header, step Step) {
	if step.quotaPercent > 0 {
		header.Set("X-Codex-Primary-Used-Percent", strconv.Itoa(step.quotaPercent))
		header.Set("X-Codex-Primary-Window-Minutes", "300")
		header.Set("X-Codex-Primary-Reset-At", strconv.FormatInt(step.reset.Unix(), 10))
	}
}

func (responses) toolCall(c call) *item {
	out := &item{Type: "function_call", Call: c.id, Name: c.name, Arguments: string(c.input)}
	switch c.kind {
	case shellCall:
		out.Name = "exec_command"
		out.Arguments = string(encode(map[string]string{"cmd": c.name}))
	case writeCall:
		out.Type = "custom_tool_call"
		out.Name = "apply_patch"
		out.Input = addFilePatch(c.name, c.content)
	case serverCall:
		out.Namespace = namespace
	}
	return out
}

// addFilePatch returns a patch that writes a whole file, whether or not the file exists.
func addFilePatch(path, content string) string {
	var b strings.Builder
	b.WriteString("*** Begin Patch\n*** Add File: " + path + "\n")
	for line := range strings.Lines(content) {
		b.WriteString("+" + line)
	}
	b.WriteString("*** End Patch\n")
	return b.String()
}
