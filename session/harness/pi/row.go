package pi

import (
	"strings"

	"github.com/stepseal/stepseal/handoff/lazy"
	"github.com/stepseal/stepseal/handoff/record"
	"github.com/stepseal/stepseal/session/harness/hooks"
	"github.com/stepseal/stepseal/session/harness/internal/jsonl"
)

const (
	headerType = "session"
	// noteType marks the rows that stepseal's extension writes.
	noteType = "stepseal-prompt"
)

// row is one line of a session file. In version 1 of the format, only the header has an id.
type row struct {
	Type    string  `json:"type"`
	ID      string  `json:"id"`
	Parent  string  `json:"parentId"`
	Time    string  `json:"timestamp"`
	Dir     string  `json:"cwd"` // in the header
	Message message `json:"message"`
	Summary string  `json:"summary"`

	// An extension writes these.
	CustomType string  `json:"customType"`
	Content    content `json:"content"`
	Data       struct {
		Typed string `json:"typed"`
		Todos []struct {
			Text      string `json:"text"`
			Completed bool   `json:"completed"`
		} `json:"todos"`
	} `json:"data"`
}

type message struct {
	Role       string  `json:"role"`
	Content    content `json:"content"`
	StopReason string  `json:"stopReason"`

	// These describe a tool's result.
	CallID  string  `json:"toolCallId"`
	Tool    string  `json:"toolName"`
	Failed  bool    `json:"isError"`
	Details details `json:"details"`
	Nested  struct {
		Calls []block `json:"calls"`
	} `json:"nestedCalls"`

	// These describe a command that the user ran with "!". With "!!" it is private.
	Command   string `json:"command"`
	Output    string `json:"output"`
	Exit      *int   `json:"exitCode"`
	IsPrivate bool   `json:"excludeFromContext"`
}

// details is what the question, questionnaire and todo tools report. They are extensions that come with pi.
type details struct {
	Question  string `json:"question"`
	Answer    string `json:"answer"`
	Questions []struct {
		ID     string `json:"id"`
		Prompt string `json:"prompt"`
	} `json:"questions"`
	Answers []struct {
		ID    string `json:"id"`
		Label string `json:"label"`
	} `json:"answers"`
	Cancelled bool          `json:"cancelled"`
	Todos     []record.Todo `json:"todos"`
}

// block is a piece of a message: text, thinking, an image or a tool call.
type block struct {
	Type      string    `json:"type"`
	Text      string    `json:"text"`
	ID        string    `json:"id"`
	Tool      string    `json:"name"`
	Arguments arguments `json:"arguments"`
	Status    string    `json:"status"` // of a call that another tool made
}

type arguments struct {
	Command string `json:"command"`
	Path    string `json:"path"`
}

// content is a list of blocks. A plain string is decoded as one text block.
type content []block

// UnmarshalJSON keeps what it can. An error would also lose the rest of the row.
func (c *content) UnmarshalJSON(data []byte) error {
	*c, _ = jsonl.DecodeContent(data, func(text string) block { return block{Type: "text", Text: text} })
	return nil
}

func (c content) text() string {
	var texts []string
	for _, b := range c {
		if b.Type == "text" {
			texts = append(texts, b.Text)
		}
	}
	return strings.TrimSpace(strings.Join(texts, "\n"))
}

var (
	// skillPattern matches the text that replaces "/skill:NAME" at the start of a prompt.
	skillPattern = lazy.Regexp(`(?s)^<skill name="([^"]+)" location="[^"]+">\n.*?\n</skill>(?:\n\n|$)`)
	// filePattern matches the text that an "@FILE" argument puts at the start of a prompt.
	filePattern = lazy.Regexp(`(?s)^<file name="([^"]+)">.*?</file>(?:\n|$)`)
)

// typedText turns the skill and the files that pi put into a prompt back into their names.
func typedText(prompt string) string {
	if match := skillPattern().FindStringSubmatch(prompt); match != nil {
		return strings.TrimSpace("/skill:" + match[1] + " " + prompt[len(match[0]):])
	}
	if match := filePattern().FindStringSubmatch(prompt); match != nil {
		return strings.TrimSpace("@" + match[1] + " " + typedText(prompt[len(match[0]):]))
	}
	return hooks.TypedText(prompt)
}
