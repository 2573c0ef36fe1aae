package codex

import (
	"encoding/json"
	"io/fs"
	"strings"

	"github.com/stepseal/stepseal/session/harness/internal/jsonl"
)

// row is one line of a transcript, which Codex calls a rollout.
type row struct {
	Timestamp string  `json:"timestamp"`
	Type      string  `json:"type"`
	Ordinal   *int64  `json:"ordinal"`
	Payload   payload `json:"payload"`

	// isBare marks a row of the oldest format, which is a payload with nothing around it.
	isBare bool
	place  place
}

// payload has the fields that matter of every type of row.
type payload struct {
	Type string `json:"type"`
	Turn string `json:"turn_id"`

	// These fields belong to the first row.
	ID  string `json:"id"`
	Dir string `json:"cwd"`
	// Source is a string, such as "cli", in a user's conversation. It is an object in a sub-agent's.
	Source json.RawMessage `json:"source"`
	Base   *historyBase    `json:"history_base"`

	// These belong to events. Newer versions report an item where older ones have an event of each kind.
	Item      item   `json:"item"`
	Message   string `json:"message"`
	Phase     string `json:"phase"`
	Mode      string `json:"collaboration_mode_kind"`
	TurnCount int    `json:"num_turns"`
	GoalTurn  string `json:"turnId"`
	Goal      struct {
		Objective string `json:"objective"`
	} `json:"goal"`
	outcome

	// These belong to what the model sent or was sent.
	Role      string          `json:"role"`
	Content   content         `json:"content"`
	CallID    string          `json:"call_id"`
	Tool      string          `json:"name"`
	Arguments string          `json:"arguments"` // JSON
	Input     string          `json:"input"`     // a patch, or a script that calls tools
	Action    json.RawMessage `json:"action"`
	Output    json.RawMessage `json:"output"` // Most outputs are never decoded.
}

// item is something that Codex showed to the user.
type item struct {
	Type    string  `json:"type"`
	ID      string  `json:"id"`
	Content content `json:"content"`
	Text    string  `json:"text"`
	Phase   string  `json:"phase"`
	outcome
}

// outcome is the result of a command or of a patch.
type outcome struct {
	Status  string  `json:"status"`
	Command command `json:"command"`
	Printed string  `json:"aggregated_output"`
	Exit    *int    `json:"exit_code"`
	Changes map[string]struct {
		MovedTo string `json:"move_path"`
	} `json:"changes"`
}

type part struct {
	Text string `json:"text"`
}

// content is a list of parts. A plain string is decoded as one part.
type content []part

func (c *content) UnmarshalJSON(data []byte) (err error) {
	*c, err = jsonl.DecodeContent(data, func(text string) part { return part{Text: text} })
	return err
}

func (c content) text() string {
	var b strings.Builder
	for _, part := range c {
		b.WriteString(part.Text)
	}
	return b.String()
}

// command is a command as the agent wrote it, without the shell that Codex put around it.
type command string

func (c *command) UnmarshalJSON(data []byte) error {
	words, err := jsonl.DecodeContent(data, func(text string) string { return text })
	if len(words) == 3 && (words[1] == "-c" || words[1] == "-lc") {
		words = words[2:]
	}
	*c = command(strings.Join(words, " "))
	return err
}

// place is where a row is. A cursor holds places, from which the rows are read again.
type place struct {
	Path   string `json:"path"`
	Offset int64  `json:"offset"`
}

func (p place) row() *row {
	found := &row{}
	_ = jsonl.Between(p.Path, p.Offset, p.Offset+1, func(line *jsonl.Line) error { // A lost row is empty.
		var ok bool
		found, ok = decodeRow(p.Path, line)
		if ok {
			return fs.SkipAll
		}
		return nil
	})
	return found
}

func decodeRow(path string, line *jsonl.Line) (*row, bool) {
	r := &row{place: place{Path: path, Offset: line.Offset}}
	if !line.Contains(`"payload"`) {
		r.isBare = true
		ok := line.Decode(&r.Payload)
		return r, ok
	}
	return r, line.Decode(r)
}
