package pi

import (
	"encoding/json"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/stepseal/stepseal/session/harness"
	"github.com/stepseal/stepseal/session/harness/internal/jsonl"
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
		CallID  string  `json:"toolCallId"`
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

// content is a list of blocks. A plain string is decoded as one text block.
type content []block

func (c *content) UnmarshalJSON(data []byte) (err error) {
	*c, err = jsonl.DecodeContent(data, func(text string) block { return block{Type: "text", Text: text} })
	return err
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

// currentBranch drops the entries that the user has undone. A session is a tree, and
// its last line is the current leaf. If an entry's parent could not be read, the entry
// on the line before it is used as its parent.
func currentBranch(entries []entry) []entry {
	exists := map[string]bool{}
	for _, e := range entries {
		exists[e.ID] = true
	}
	var branch []entry
	parentID := ""
	for _, e := range slices.Backward(entries) {
		if e.ID == parentID || !exists[parentID] {
			branch = append(branch, e)
			parentID = e.Parent
			if parentID == "" {
				break
			}
		}
	}
	slices.Reverse(branch)
	return branch
}

// exitCodePattern matches the end of a failed command's result. A refused command has no exit code.
var exitCodePattern = regexp.MustCompile(`Command exited with code (\d{1,3})$`)

// summarize extracts the user's prompts and the agent's latest activity from a branch.
func summarize(branch []entry) (prompts []string, memory harness.RecentActivity) {
	commands := map[string]string{} // by the call's id
	for _, e := range branch {
		m := e.Message
		text := m.Content.text()
		command, isCommandResult := commands[m.CallID]
		switch {
		case m.Role == "user" && text != "":
			prompts = append(prompts, text)
		case m.Role == "assistant":
			if text != "" {
				memory.LastMessage = text
			}
			collectCommands(commands, m.Content)
		case isCommandResult && !m.Failed:
			memory.RecordCommand(command, 0)
		case isCommandResult && len(m.Content) > 0: // An extension may have added blocks after the first.
			if match := exitCodePattern.FindStringSubmatch(m.Content[:1].text()); match != nil {
				exit, _ := strconv.Atoi(match[1]) // The pattern matched only digits.
				memory.RecordCommand(command, exit)
			}
		}
	}
	return prompts, memory
}

// collectCommands adds the shell commands that a message calls to commands, by call id.
func collectCommands(commands map[string]string, c content) {
	for _, b := range c {
		var in struct {
			Command string `json:"command"`
		}
		if b.Tool == "bash" && b.ID != "" && json.Unmarshal(b.Arguments, &in) == nil {
			commands[b.ID] = in.Command
		}
	}
}
