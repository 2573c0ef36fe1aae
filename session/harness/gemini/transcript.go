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
	userMark  = `"type":"user"`
	modelMark = `"type":"gemini"`
	errorMark = `"type":"error"`
	// reopenMark is written when a conversation is resumed or compacted.
	reopenMark  = `{"$set":{"sessionId"`
	rewriteMark = `{"$set":{"messages"`
	packetMark  = "# stepseal packet"
)

// The transcript does not say how large the window is.
const (
	geminiWindow = 1 << 20
	gemmaWindow  = 256_000
)

var (
	exitCode = regexp.MustCompile(`\nExit Code: (\d+)\n(?:[A-Z][A-Za-z ]+: .*\n?)*(?:</untrusted_context>\s*)?$`)
	// spent is in the errors that Gemini CLI records when the user gives up at a limit.
	spent = regexp.MustCompile(`(?i)quota increase|exhausted your (daily )?quota|RESOURCE_EXHAUSTED`)
)

// row is one line of a transcript: its header, a message, or a patch. A message
// is written again whenever it gains something.
type row struct {
	Session string `json:"sessionId"` // of the header
	Kind    string `json:"kind"`

	Type    string  `json:"type"`
	Content content `json:"content"`
	Display content `json:"displayContent"` // a prompt as it was typed
	Model   string  `json:"model"`
	Tokens  struct {
		Input int `json:"input"` // the cached ones included
	} `json:"tokens"`
	Calls []call `json:"toolCalls"`

	Set struct {
		Session  string `json:"sessionId"`
		Messages []row  `json:"messages"` // the whole conversation, as it now stands
	} `json:"$set"`
}

// content is a list of parts, or a string that stands for one of text.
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

func (c *content) UnmarshalJSON(data []byte) error {
	if data[0] != '"' {
		return json.Unmarshal(data, (*[]part)(c))
	}
	*c = content{{}}
	return json.Unmarshal(data, &(*c)[0].Text)
}

// text leaves out thoughts, and what hooks added.
func (c content) text() string {
	var b strings.Builder
	for _, p := range c {
		added := strings.HasPrefix(p.Text, "<hook_context>") && strings.HasSuffix(p.Text, "</hook_context>")
		if !p.Thought && !added {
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

// answered reports whether the model wrote the row. Gemini CLI writes others in
// its name when it tidies a conversation.
func (r row) answered() bool { return r.Type == "gemini" && r.Model != "" }

// Measure reads back to the latest response, unless a compaction came after it.
func (adapter) Measure(native harness.Native) (reading harness.Reading) {
	latest := true
	summarised := false
	for r := range jsonl.Latest[row](native.Transcript, userMark, modelMark, errorMark, reopenMark) {
		if r.Type == "error" && latest && spent.MatchString(r.Content.text()) {
			reading.Limit = &harness.Limit{}
		}
		if r.answered() && r.Tokens.Input > 0 {
			reading.Usage = &harness.Usage{Used: r.Tokens.Input, Window: window(r.Model)}
			break
		}
		if r.Set.Session != "" && summarised {
			reading.Usage = &harness.Usage{}
			break
		}
		// A resume keeps the responses, and a compaction only copies of them.
		latest = false
		summarised = len(r.Set.Messages) > 0 && !slices.ContainsFunc(r.Set.Messages, row.answered)
	}
	return reading
}

func window(model string) int {
	if strings.HasPrefix(model, "gemma-4") {
		return gemmaWindow
	}
	return geminiWindow
}

// lostPacket reports whether the conversation was last written out without a
// packet, and has had none since. Gemini CLI takes back a turn that fails or is
// cancelled, and with it a packet that came with the prompt.
func lostPacket(transcript string) bool {
	for line := range jsonl.Latest[json.RawMessage](transcript, packetMark, rewriteMark) {
		return !bytes.Contains(line, []byte(packetMark))
	}
	return false
}

// closingWords prefers the transcript: the hook's version runs all the messages
// of the turn together, with a space between the pieces in which they arrived.
func closingWords(transcript, fallback string) string {
	for r := range jsonl.Latest[row](transcript, userMark, modelMark) {
		if !r.answered() {
			return "" // The turn was cut short.
		}
		return r.Content.text()
	}
	return strings.TrimSpace(fallback)
}

func (adapter) Recall(native harness.Native) (memory harness.Memory) {
	for _, r := range jsonl.Tail[row](native.Transcript, modelMark) {
		if text := r.Content.text(); r.answered() && text != "" {
			memory.LastWords = text
		}
		for _, c := range r.Calls {
			c.apply(&memory)
		}
	}
	return memory
}

func (c call) apply(memory *harness.Memory) {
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
		exit := 0 // That is not written down.
		output, _, _ := strings.Cut(c.Result[0].Result.Response.Output, "\n\n<hook_context>")
		if m := exitCode.FindStringSubmatch(output + "\n"); m != nil {
			exit, _ = strconv.Atoi(m[1])
		}
		memory.Ran(args.Command, exit)
	case "write_todos":
		memory.Todos = nil
		for _, todo := range args.Todos {
			if todo.Status != "cancelled" {
				memory.Todos = append(memory.Todos, harness.Todo{Text: todo.Description, Done: todo.Status == "completed"})
			}
		}
	}
}
