package pi

import (
	"encoding/json"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/stepseal/stepseal/session/harness"
)

// entry is one line of a session file.
type entry struct {
	Type    string `json:"type"`
	ID      string `json:"id"`
	Parent  string `json:"parentId"`
	Dir     string `json:"cwd"` // on the first line
	Message struct {
		Role    string  `json:"role"`
		Content content `json:"content"`
		Call    string  `json:"toolCallId"`
		Failed  bool    `json:"isError"`
	} `json:"message"`
}

// block is a piece of a message: text, thinking, an image or a tool call.
type block struct {
	Type      string          `json:"type"`
	Text      string          `json:"text"`
	ID        string          `json:"id"`
	Tool      string          `json:"name"`
	Arguments json.RawMessage `json:"arguments"`
}

// content is a list of blocks, or a string that stands for one of text.
type content []block

func (c *content) UnmarshalJSON(data []byte) error {
	if data[0] != '"' {
		return json.Unmarshal(data, (*[]block)(c))
	}
	*c = content{{Type: "text"}}
	return json.Unmarshal(data, &(*c)[0].Text)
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

// branch leaves out what the user has gone back on. A session is a tree, and
// its last line is the leaf. A parent that could not be read is taken to have
// followed the line before it.
func branch(all []entry) []entry {
	known := map[string]bool{}
	for _, e := range all {
		known[e.ID] = true
	}
	var path []entry
	wanted := ""
	for _, e := range slices.Backward(all) {
		if e.ID == wanted || !known[wanted] {
			path = append(path, e)
			wanted = e.Parent
			if wanted == "" {
				break
			}
		}
	}
	slices.Reverse(path)
	return path
}

// exitLine ends the result of a command that failed. One that was refused has none.
var exitLine = regexp.MustCompile(`Command exited with code (\d{1,3})$`)

func follow(path []entry) (prompts []string, memory harness.Memory) {
	commands := map[string]string{} // by the call's id
	for _, e := range path {
		m := e.Message
		text := m.Content.text()
		switch command, ran := commands[m.Call]; {
		case m.Role == "user" && text != "":
			prompts = append(prompts, text)
		case m.Role == "assistant":
			if text != "" {
				memory.LastWords = text
			}
			noteCommands(commands, m.Content)
		case ran && !m.Failed:
			memory.Ran(command, 0)
		case ran && len(m.Content) > 0: // An extension may have added blocks after the first.
			if match := exitLine.FindStringSubmatch(m.Content[:1].text()); match != nil {
				exit, _ := strconv.Atoi(match[1]) // It is a few digits.
				memory.Ran(command, exit)
			}
		}
	}
	return prompts, memory
}

func noteCommands(commands map[string]string, c content) {
	for _, b := range c {
		var in struct {
			Command string `json:"command"`
		}
		if b.Tool == "bash" && b.ID != "" && json.Unmarshal(b.Arguments, &in) == nil {
			commands[b.ID] = in.Command
		}
	}
}
