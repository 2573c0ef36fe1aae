package opencode

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"math"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/stepseal/stepseal/session/config"
	"github.com/stepseal/stepseal/session/harness"
	"github.com/stepseal/stepseal/session/harness/internal/sqlite"
)

// recallBytes keeps the cost of Recall the same however long a session runs.
const recallBytes = 8 << 20

type message struct {
	Role  string `json:"role"`
	Agent string `json:"agent"`
}

// part is a piece of a message: text, or a tool call and its result.
type part struct {
	Type      string `json:"type"`
	Text      string `json:"text"`
	Synthetic bool   `json:"synthetic"` // OpenCode or a plugin wrote it
	Ignored   bool   `json:"ignored"`
	Tool      string `json:"tool"`
	State     struct {
		Input struct {
			Command string `json:"command"`
		} `json:"input"`
		Metadata struct {
			Exit *int `json:"exit"`
		} `json:"metadata"`
	} `json:"state"`
}

// stored is a row whose data has been decoded.
type stored[Data any] struct {
	id, message string
	data        Data
}

// database is where an OpenCode with this environment keeps its conversations.
func database(env []string) string {
	name := cmp.Or(config.Getenv(env, "OPENCODE_DB"), "opencode.db")
	if filepath.IsAbs(name) {
		return name
	}
	data := cmp.Or(config.Getenv(env, "XDG_DATA_HOME"), filepath.Join(config.Getenv(env, "HOME"), ".local/share"))
	return filepath.Join(data, program, name)
}

func (adapter) Resumable(native harness.Native) bool {
	db, err := sqlite.Open(native.Transcript)
	if err != nil {
		return false
	}
	defer db.Close()
	for _, err := range db.Where("session", "id", native.ID) {
		return err == nil
	}
	return false
}

func (adapter) Conversations(_ context.Context, where harness.Where) ([]harness.Conversation, error) {
	path := database(where.Env)
	db, err := sqlite.Open(path)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	} else if err != nil {
		return nil, err
	}
	defer db.Close()
	dir := where.Dir
	if resolved, err := filepath.EvalSymlinks(dir); err == nil {
		dir = resolved
	}
	var list []harness.Conversation
	for row, err := range db.Where("session", "directory", dir) {
		if err != nil {
			return list, fmt.Errorf("read %s: %w", path, err)
		}
		if row["parent_id"].Text != "" || row["time_archived"].Int != 0 {
			continue
		}
		list = append(list, harness.Conversation{
			Native:  harness.Native{ID: row["id"].Text, Transcript: path},
			Updated: time.UnixMilli(row["time_updated"].Int), Opening: opening(db, row),
		})
	}
	return list, nil
}

// opening is a conversation's first prompt. Its title is a model's work, so one
// that began at a usage limit has none to speak of.
func opening(db *sqlite.DB, session sqlite.Row) string {
	messages, _ := latest[message](db, "message", "session_id", session["id"].Text, math.MaxInt) // The title will do.
	if len(messages) > 0 {
		parts, _ := latest[part](db, "part", "message_id", messages[0].id, recallBytes)
		if prompts, _ := follow(messages[:1], parts); len(prompts) > 0 {
			return prompts[0]
		}
	}
	return session["title"].Text
}

func (adapter) Recall(native harness.Native) harness.Memory {
	_, memory, _ := replay(native, recallBytes) // What cannot be read stays empty.
	return memory
}

func (adapter) Replay(_ context.Context, _ harness.Where, native harness.Native) ([]string, harness.Memory, error) {
	return replay(native, math.MaxInt)
}

func replay(native harness.Native, budget int) (prompts []string, memory harness.Memory, err error) {
	db, err := sqlite.Open(native.Transcript)
	if err != nil {
		return nil, memory, err
	}
	defer db.Close()
	messages, messagesErr := latest[message](db, "message", "session_id", native.ID, budget)
	parts, partsErr := latest[part](db, "part", "session_id", native.ID, budget)
	prompts, memory = follow(messages, parts)
	memory.Todos = todos(db, native.ID)
	if err := cmp.Or(messagesErr, partsErr); err != nil {
		return prompts, memory, fmt.Errorf("read %s: %w", native.Transcript, err)
	}
	return prompts, memory, nil
}

// latest decodes the last budget bytes of the matching rows, and returns them
// oldest first. A field of another type than ours stays empty.
func latest[Data any](db *sqlite.DB, table, column, key string, budget int) (rows []stored[Data], err error) {
	for row, rowErr := range db.Where(table, column, key) {
		if err = rowErr; err != nil || budget <= 0 {
			break
		}
		s := stored[Data]{id: row["id"].Text, message: row["message_id"].Text}
		_ = json.Unmarshal([]byte(row["data"].Text), &s.data)
		rows = append(rows, s)
		budget = budget - len(row["data"].Text)
	}
	slices.Reverse(rows)
	return rows, err
}

func follow(messages []stored[message], parts []stored[part]) (prompts []string, memory harness.Memory) {
	from := map[string]message{}
	for _, m := range messages {
		from[m.id] = m.data
	}
	for _, p := range parts {
		author := from[p.message]
		state := p.data.State
		text := strings.TrimSpace(p.data.Text)
		switch {
		case p.data.Tool == "bash" && state.Metadata.Exit != nil:
			memory.Ran(state.Input.Command, *state.Metadata.Exit)
		case p.data.Type != "text" || p.data.Synthetic || p.data.Ignored || text == "":
		case author.Role == "user":
			prompts = append(prompts, text)
		case author.Role == "assistant" && author.Agent != "compaction":
			memory.LastWords = text
		}
	}
	return prompts, memory
}

func todos(db *sqlite.DB, session string) []harness.Todo {
	var rows []sqlite.Row
	for row, err := range db.Where("todo", "session_id", session) {
		if err == nil && row["status"].Text != "cancelled" {
			rows = append(rows, row)
		}
	}
	slices.SortFunc(rows, func(a, b sqlite.Row) int { return cmp.Compare(a["position"].Int, b["position"].Int) })
	var list []harness.Todo
	for _, row := range rows {
		list = append(list, harness.Todo{Text: row["content"].Text, Done: row["status"].Text == "completed"})
	}
	return list
}
