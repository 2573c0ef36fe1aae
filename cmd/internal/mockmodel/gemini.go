package mockmodel

import (
	"cmp"
	"encoding/json"
	"fmt"
	"net/http"
	"strings"
	"time"

	"github.com/stepseal/stepseal/session/harness"
)

// mountGemini serves Google's format, whose path ends in "MODEL:METHOD".
func (s *Server) mountGemini(mux *http.ServeMux) {
	mux.HandleFunc("POST /v1beta/models/{call}", func(w http.ResponseWriter, r *http.Request) {
		model, method, _ := strings.Cut(r.PathValue("call"), ":")
		switch method {
		case "generateContent", "streamGenerateContent":
			s.handler(gemini{model: model, stream: method == "streamGenerateContent"})(w, r)
		default:
			http.NotFound(w, r)
		}
	})
}

// gemini is Google's generateContent format. Gemini CLI streams the turns of
// its conversation and nothing else.
type gemini struct {
	model  string
	stream bool
}

type geminiContent struct {
	Role  Role         `json:"role"`
	Parts []geminiPart `json:"parts"`
}

type geminiPart struct {
	Text   string        `json:"text,omitempty"`
	Call   *geminiCall   `json:"functionCall,omitempty"`
	Result *geminiResult `json:"functionResponse,omitempty"`
}

type geminiCall struct {
	ID   string          `json:"id"`
	Name string          `json:"name"`
	Args json.RawMessage `json:"args"`
}

type geminiResult struct {
	ID       string `json:"id"`
	Name     string `json:"name"`
	Response struct {
		Output string `json:"output"`
		Error  string `json:"error"`
	} `json:"response"`
}

type geminiAnswer struct {
	Candidates []geminiCandidate `json:"candidates"`
	Usage      geminiUsage       `json:"usageMetadata"`
}

type geminiCandidate struct {
	Content geminiContent `json:"content"`
	Finish  string        `json:"finishReason"`
}

type geminiUsage struct {
	Prompt int `json:"promptTokenCount"` // includes Cached
	Cached int `json:"cachedContentTokenCount"`
	Output int `json:"candidatesTokenCount"`
	Total  int `json:"totalTokenCount"`
}

// geminiModel is the format's name for the assistant.
const geminiModel Role = "model"

// geminiDefaultTokens is the default number of tokens in use. It exceeds the text of any test, because Gemini CLI
// discards a summary that it estimates to be larger than the last number it was given.
const geminiDefaultTokens = 9000

func (g gemini) read(_ http.Header, body []byte) (Request, error) {
	var in struct {
		System   geminiContent   `json:"systemInstruction"`
		Contents []geminiContent `json:"contents"`
	}
	if err := json.Unmarshal(body, &in); err != nil {
		return Request{}, err
	}
	in.System.Role = System
	r := Request{Model: g.model, IsSide: !g.stream}
	for _, c := range append([]geminiContent{in.System}, in.Contents...) {
		if c.Role == geminiModel {
			c.Role = Assistant
		}
		for _, p := range c.Parts {
			if result := p.Result; result != nil {
				// Gemini CLI may have put the tool's name before the id.
				id := strings.TrimPrefix(result.ID, result.Name+"__")
				r.addResult(id, content{{Text: result.Response.Output + result.Response.Error}})
			}
			r.add(c.Role, content{{Text: p.Text}})
		}
	}
	// Gemini CLI sends a second request that has the model check its summary. That one does not count.
	r.IsCompaction = r.IsSide && r.Contains("generate the updated <state_snapshot>")
	return r, nil
}

func (g gemini) write(w http.ResponseWriter, _ string, step Step) {
	if step.limited {
		g.writeLimitError(w, step.reset)
		return
	}
	message := geminiContent{Role: geminiModel}
	if step.text != "" {
		message.Parts = append(message.Parts, geminiPart{Text: step.text})
	}
	if step.call.kind != noCall {
		message.Parts = append(message.Parts, geminiPart{Call: g.toolCall(step.call)})
	}
	used := cmp.Or(step.contextTokens, geminiDefaultTokens)
	answer := encode(geminiAnswer{
		Candidates: []geminiCandidate{{Content: message, Finish: "STOP"}},
		Usage:      geminiUsage{Prompt: used, Cached: used / 2, Output: defaultUsage.Output, Total: used + defaultUsage.Output},
	})
	if g.stream {
		fmt.Fprintf(w, "data: %s\n\n", answer)
		return
	}
	w.Header().Set("Content-Type", "application/json")
	fmt.Fprintf(w, "%s", answer)
}

// writeLimitError answers as Google does when an account's quota is used up.
func (gemini) writeLimitError(w http.ResponseWriter, reset time.Time) {
	details := `{"@type": "type.googleapis.com/google.rpc.ErrorInfo", "reason": "QUOTA_EXHAUSTED", "domain": "cloudcode-pa.googleapis.com"}`
	if !reset.IsZero() {
		details += fmt.Sprintf(`, {"@type": "type.googleapis.com/google.rpc.RetryInfo", "retryDelay": "%.3fs"}`,
			time.Until(reset).Seconds())
	}
	writeTooManyRequests(w, `{"error": {"code": 429, "status": "RESOURCE_EXHAUSTED", "message": %q, "details": [%s]}}`, LimitText, details)
}

func (gemini) toolCall(c call) *geminiCall {
	out := &geminiCall{ID: c.id, Name: c.name, Args: c.input}
	switch c.kind {
	case shellCall:
		out.Name = "run_shell_command"
		out.Args = encode(map[string]string{"command": c.name})
	case writeCall:
		out.Name = "write_file"
		out.Args = encode(map[string]string{"file_path": c.name, "content": c.content})
	case serverCall:
		out.Name = "mcp_" + harness.MCPServerName + "_" + c.name
	}
	return out
}
