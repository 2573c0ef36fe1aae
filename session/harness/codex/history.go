package codex

import (
	"context"
	"encoding/json"
	"errors"
	"io/fs"
	"iter"
	"os"
	"path/filepath"
	"slices"

	"github.com/stepseal/stepseal/session/harness"
	"github.com/stepseal/stepseal/session/harness/hooks"
	"github.com/stepseal/stepseal/session/harness/internal/jsonl"
	"github.com/stepseal/stepseal/session/internal/userfile"
)

const promptItem = "UserMessage"

// header is the first row of a transcript.
type header struct {
	Payload struct {
		ID  string `json:"id"`
		Dir string `json:"cwd"`
		// Source is a string, such as "cli", unless this is a sub-agent's.
		Source json.RawMessage `json:"source"`
	} `json:"payload"`
}

// Conversations reads the head of every transcript, since they are filed by date.
func (adapter) Conversations(ctx context.Context, where harness.Where) ([]harness.Conversation, error) {
	sessions := filepath.Join(codexHome(where.Env, where.Dir), "sessions")
	if _, err := os.Stat(sessions); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	paths, err := fs.Glob(os.DirFS(sessions), "*/*/*/rollout-*.jsonl")
	var list []harness.Conversation
	for _, path := range paths {
		if ctx.Err() != nil {
			return nil, ctx.Err()
		}
		if c, ok := conversation(filepath.Join(sessions, path), where.Dir); ok {
			list = append(list, c)
		}
	}
	return list, err
}

// conversation describes a transcript, if it is of a person's prompts in dir.
func conversation(path, dir string) (harness.Conversation, bool) {
	h := first(jsonl.All[header](path, "")).Payload
	info, err := os.Stat(path)
	if err != nil || h.ID == "" || json.Unmarshal(h.Source, new(string)) != nil || !userfile.Same(h.Dir, dir) {
		return harness.Conversation{}, false
	}
	opening := first(prompts(path))
	return harness.Conversation{Native: harness.Native{ID: h.ID, Transcript: path}, Updated: info.ModTime(), Opening: opening}, opening != ""
}

func (a adapter) Replay(ctx context.Context, _ harness.Where, native harness.Native) ([]string, harness.Memory, error) {
	return slices.Collect(prompts(native.Transcript)), a.Recall(native), ctx.Err()
}

// prompts yields what the user typed.
func prompts(transcript string) iter.Seq[string] {
	return func(yield func(string) bool) {
		for row := range jsonl.All[row](transcript, promptItem) {
			item := row.Payload.Item
			if text := item.text(); item.Type == promptItem && text != "" && !hooks.Synthetic(text) && !yield(text) {
				return
			}
		}
	}
}

func first[T any](values iter.Seq[T]) (value T) {
	for value = range values {
		break
	}
	return value
}
