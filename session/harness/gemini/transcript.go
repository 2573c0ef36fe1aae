package gemini

import (
	"bytes"
	"encoding/json"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/stepseal/stepseal/session/harness"
	"github.com/stepseal/stepseal/session/harness/internal/jsonl"
)

const (
	userMarker  = `"type":"user"`
	modelMarker = `"type":"gemini"`
	errorMarker = `"type":"error"`
	// reopenMarker is written when a conversation is resumed or compacted.
	reopenMarker  = `{"$set":{"sessionId"`
	rewriteMarker = `{"$set":{"messages"`
	packetMarker  = "# stepseal packet"
)

// The transcript does not say how large the window is.
const (
	geminiWindow = 1 << 20
	gemmaWindow  = 256_000
)

var (
	exitCodePattern = regexp.MustCompile(`\nExit Code: (\d+)\n(?:[A-Z][A-Za-z ]+: .*\n?)*(?:</untrusted_context>\s*)?$`)
	// limitPattern matches the errors that Gemini CLI records when the user gives up at a usage limit.
	limitPattern = regexp.MustCompile(`(?i)quota increase|exhausted your (daily )?quota|RESOURCE_EXHAUSTED`)
)

// row is one line of a transcript: its header, a message, or a patch. Gemini CLI
// writes a message again whenever it adds something to it.
type row struct {
	Session string `json:"sessionId"` // set only in the header
	Kind    string `json:"kind"`

	Type    string  `json:"type"`
	Content content `json:"content"`
	Display content `json:"displayContent"` // a prompt as it was typed
	Model   string  `json:"model"`
	Tokens  struct {
		Input int `json:"input"` // includes the cached tokens
	} `json:"tokens"`
	Calls []call `json:"toolCalls"`

	Set struct {
		Session  string `json:"sessionId"`
		Messages []row  `json:"messages"` // the whole conversation, as it now stands
	} `json:"$set"`
}

// content is a list of parts. A plain string is decoded as one text part.
type content []part

type part struct {
	Text    string `json:"text"`
	Thought bool   `json:"thought"`
	Result  struct {
		Response struct {
			Output string `json:"output"`
		} `json:"response"`
	} `json:"functionResponse"`
}

func (c *content) UnmarshalJSON(data []byte) (err error) {
	*c, err = jsonl.DecodeContent(data, func(text string) part { return part{Text: text} })
	return err
}

// text joins the parts' text, without the model's thoughts or the context that hooks added.
func (c content) text() string {
	var b strings.Builder
	for _, p := range c {
		isFromHook := strings.HasPrefix(p.Text, "<hook_context>") && strings.HasSuffix(p.Text, "</hook_context>")
		if !p.Thought && !isFromHook {
			b.WriteString(p.Text)
		}
	}
	return strings.TrimSpace(b.String())
}

type call struct {
	Name   string          `json:"name"`
	Status string          `json:"status"`
	Args   json.RawMessage `json:"args"` // their shape depends on the tool
	Result content         `json:"result"`
}

// isFromModel reports whether the model wrote the row. When Gemini CLI rewrites a
// conversation, it also writes rows of type "gemini", but those name no model.
func (r row) isFromModel() bool { return r.Type == "gemini" && r.Model != "" }

// Measure reports the usage of the latest response. If a compaction came after
// that response, the usage is unknown.
func (adapter) Measure(native harness.NativeSession) (reading harness.Reading) {
	isLatestRow := true
	nextRowIsSummary := false
	for r := range jsonl.Latest[row](native.Transcript, userMarker, modelMarker, errorMarker, reopenMarker) {
		if r.Type == "error" && isLatestRow && limitPattern.MatchString(r.Content.text()) {
			reading.Limit = &harness.Limit{}
		}
		if r.isFromModel() && r.Tokens.Input > 0 {
			reading.Usage = &harness.Usage{Used: r.Tokens.Input, Window: windowOf(r.Model)}
			break
		}
		if r.Set.Session != "" && nextRowIsSummary {
			reading.Usage = &harness.Usage{}
			break
		}
		isLatestRow = false
		// Both a resume and a compaction rewrite the conversation. Only a resume keeps the model's own rows.
		nextRowIsSummary = len(r.Set.Messages) > 0 && !slices.ContainsFunc(r.Set.Messages, row.isFromModel)
	}
	return reading
}

func windowOf(model string) int {
	if strings.HasPrefix(model, "gemma-4") {
		return gemmaWindow
	}
	return geminiWindow
}

// hasLostPacket reports whether the conversation was last rewritten without a packet, and
// has not received one since. Gemini CLI removes a turn that fails or is cancelled,
// and that also removes a packet that came with the turn's prompt.
func hasLostPacket(transcript string) bool {
	for line := range jsonl.Latest[json.RawMessage](transcript, packetMarker, rewriteMarker) {
		return !bytes.Contains(line, []byte(packetMarker))
	}
	return false
}

// lastMessage returns the model's last message in a turn. It prefers the transcript to
// fallback, the hook's version, which joins all of the turn's messages and puts a space
// between the chunks in which they were streamed.
func lastMessage(transcript, fallback string) string {
	for r := range jsonl.Latest[row](transcript, userMarker, modelMarker) {
		if !r.isFromModel() {
			return "" // The turn was cut short.
		}
		return r.Content.text()
	}
	return strings.TrimSpace(fallback)
}

func (adapter) Recall(native harness.NativeSession) (memory harness.RecentActivity) {
	for _, r := range jsonl.Tail[row](native.Transcript, modelMarker) {
		if text := r.Content.text(); r.isFromModel() && text != "" {
			memory.LastMessage = text
		}
		for _, c := range r.Calls {
			c.apply(&memory)
		}
	}
	return memory
}

// apply records a successful tool call's exit code or to-do list in memory.
func (c call) apply(memory *harness.RecentActivity) {
	var args struct {
		Command string `json:"command"`
		Todos   []struct {
			Description string `json:"description"`
			Status      string `json:"status"`
		} `json:"todos"`
	}
	if c.Status != "success" || len(c.Result) == 0 || json.Unmarshal(c.Args, &args) != nil {
		return
	}
	switch c.Name {
	case shellTool:
		exit := 0 // The output does not mention an exit code of 0.
		output, _, _ := strings.Cut(c.Result[0].Result.Response.Output, "\n\n<hook_context>")
		if m := exitCodePattern.FindStringSubmatch(output + "\n"); m != nil {
			exit, _ = strconv.Atoi(m[1])
		}
		memory.RecordCommand(args.Command, exit)
	case "write_todos":
		memory.Todos = nil
		for _, todo := range args.Todos {
			if todo.Status != "cancelled" {
				memory.Todos = append(memory.Todos, harness.Todo{Text: todo.Description, Done: todo.Status == "completed"})
			}
		}
	}
}
