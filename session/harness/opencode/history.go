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

	"github.com/stepseal/stepseal/handoff/env"
	"github.com/stepseal/stepseal/session/harness"
	"github.com/stepseal/stepseal/session/harness/internal/sqlite"
)

// recallBytes limits how much Recall reads, so that its cost does not grow with the session.
const recallBytes = 8 << 20

// Each query for messages or parts selects a message's id and a JSON document.
// Their orders match OpenCode's indexes, so SQLite does not have to sort a whole session.
const (
	selectFirstMessage = `SELECT id, data FROM message WHERE session_id = ? ORDER BY time_created, id LIMIT 1`
	selectMessages     = `SELECT id, data FROM message WHERE session_id = ? ORDER BY time_created DESC, id DESC`
	selectMessageParts = `SELECT message_id, data FROM part WHERE message_id = ? ORDER BY id DESC`
	selectSessionParts = `SELECT message_id, data FROM part WHERE session_id = ? ORDER BY rowid DESC`

	selectSessionExists = `SELECT EXISTS (SELECT 1 FROM session WHERE id = ?)`
	// A session with a parent belongs to a sub-agent.
	selectSessions = `SELECT id, title, time_updated FROM session
		WHERE directory = ? AND ifnull(parent_id, '') = '' AND ifnull(time_archived, 0) = 0 ORDER BY rowid DESC`
	selectTodos = `SELECT content, status = 'completed' FROM todo WHERE session_id = ? AND status != 'cancelled' ORDER BY position`
)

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

// row is a message or a part, with its JSON decoded.
type row[Data any] struct {
	messageID string
	data      Data
}

// databasePath returns the file in which an OpenCode with this environment keeps its conversations.
func databasePath(environ []string) string {
	name := cmp.Or(env.Get(environ, "OPENCODE_DB"), "opencode.db")
	if filepath.IsAbs(name) {
		return name
	}
	dataDir := cmp.Or(env.Get(environ, "XDG_DATA_HOME"), filepath.Join(env.Get(environ, "HOME"), ".local/share"))
	return filepath.Join(dataDir, program, name)
}

func (adapter) Resumable(native harness.NativeSession) bool {
	db, err := sqlite.Open(context.Background(), native.Transcript)
	if err != nil {
		return false
	}
	defer db.Close()
	var exists bool
	err = db.QueryRow(selectSessionExists, native.ID).Scan(&exists)
	return err == nil && exists
}

func (adapter) Conversations(ctx context.Context, where harness.Installation) ([]harness.Conversation, error) {
	path := databasePath(where.Env)
	db, err := sqlite.Open(ctx, path)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	if err != nil {
		return nil, err
	}
	defer db.Close()

	dir := where.Dir
	if resolved, err := filepath.EvalSymlinks(dir); err == nil {
		dir = resolved
	}
	list, err := readConversations(db, path, dir)
	if err != nil {
		return list, fmt.Errorf("read %s: %w", path, err)
	}
	return list, nil
}

func readConversations(db *sqlite.Reader, path, dir string) ([]harness.Conversation, error) {
	rows, err := db.Query(selectSessions, dir)
	if err != nil {
		return nil, err
	}
	defer rows.Close()
	var list []harness.Conversation
	for rows.Next() {
		var id, title string
		var updated int64
		if err := rows.Scan(&id, &title, &updated); err != nil {
			return list, err
		}
		list = append(list, harness.Conversation{
			Native:  harness.NativeSession{ID: id, Transcript: path},
			Updated: time.UnixMilli(updated),
			// A model writes the title, so a conversation that began at a usage limit has no useful one.
			FirstPrompt: cmp.Or(readFirstPrompt(db, id), title),
		})
	}
	return list, rows.Err()
}

// readFirstPrompt returns "" if the session's first message is not a prompt or cannot be read.
func readFirstPrompt(db *sqlite.Reader, sessionID string) string {
	messages, _ := readLatest[message](db, selectFirstMessage, sessionID, recallBytes)
	if len(messages) == 0 {
		return ""
	}
	parts, _ := readLatest[part](db, selectMessageParts, messages[0].messageID, recallBytes)
	prompts, _ := summarize(messages, parts)
	return cmp.Or(prompts...)
}

func (adapter) Recall(native harness.NativeSession) harness.RecentActivity {
	_, memory, _ := replay(context.Background(), native, recallBytes) // Recall is best effort.
	return memory
}

func (adapter) Replay(ctx context.Context, _ harness.Installation, native harness.NativeSession) ([]string, harness.RecentActivity, error) {
	return replay(ctx, native, math.MaxInt)
}

// replay reads the last maxBytes of a conversation. After an error, it still returns what it could read.
func replay(ctx context.Context, native harness.NativeSession, maxBytes int) (prompts []string, memory harness.RecentActivity, err error) {
	db, err := sqlite.Open(ctx, native.Transcript)
	if err != nil {
		return nil, memory, err
	}
	defer db.Close()
	messages, messagesErr := readLatest[message](db, selectMessages, native.ID, maxBytes)
	parts, partsErr := readLatest[part](db, selectSessionParts, native.ID, maxBytes)
	prompts, memory = summarize(messages, parts)
	memory.Todos = readTodos(db, native.ID)
	if err := cmp.Or(messagesErr, partsErr); err != nil {
		return prompts, memory, fmt.Errorf("read %s: %w", native.Transcript, err)
	}
	return prompts, memory, nil
}

// readLatest runs a query that selects the newest row first, and decodes rows until it has read maxBytes.
// It returns them oldest first. After an error, it still returns the rows that it had read.
func readLatest[Data any](db *sqlite.Reader, query, id string, maxBytes int) ([]row[Data], error) {
	rows, err := db.Query(query, id)
	if err != nil {
		return nil, err
	}
	defer rows.Close()
	var decoded []row[Data]
	for maxBytes > 0 && rows.Next() {
		var r row[Data]
		var document []byte
		err = rows.Scan(&r.messageID, &document)
		if err != nil {
			break
		}
		_ = json.Unmarshal(document, &r.data) // A field of an unexpected type stays empty.
		decoded = append(decoded, r)
		maxBytes -= len(document)
	}
	slices.Reverse(decoded)
	return decoded, cmp.Or(err, rows.Err())
}

// summarize extracts the user's prompts and the agent's latest activity from parts, which are oldest first.
func summarize(messages []row[message], parts []row[part]) (prompts []string, memory harness.RecentActivity) {
	messageByID := map[string]message{}
	for _, m := range messages {
		messageByID[m.messageID] = m.data
	}
	for _, p := range parts {
		state := p.data.State
		if p.data.Tool == "bash" && state.Metadata.Exit != nil {
			memory.RecordCommand(state.Input.Command, *state.Metadata.Exit)
			continue
		}
		text := strings.TrimSpace(p.data.Text)
		if p.data.Type != "text" || p.data.Synthetic || p.data.Ignored || text == "" {
			continue
		}
		author := messageByID[p.messageID]
		switch {
		case author.Role == "user":
			prompts = append(prompts, text)
		case author.Role == "assistant" && author.Agent != "compaction":
			memory.LastMessage = text
		}
	}
	return prompts, memory
}

// readTodos returns as much of a session's to-do list as can be read. A conversation is useful without one.
func readTodos(db *sqlite.Reader, sessionID string) []harness.Todo {
	rows, err := db.Query(selectTodos, sessionID)
	if err != nil {
		return nil
	}
	defer rows.Close()
	var todos []harness.Todo
	for rows.Next() {
		var todo harness.Todo
		if rows.Scan(&todo.Text, &todo.Done) == nil {
			todos = append(todos, todo)
		}
	}
	return todos
}
