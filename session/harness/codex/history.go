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
		// Source is a string, such as "cli", in a user's conversation. It is an object in a sub-agent's.
		Source json.RawMessage `json:"source"`
	} `json:"payload"`
}

// Conversations reads the start of every transcript, because Codex files them by date and not by directory.
func (adapter) Conversations(ctx context.Context, where harness.Installation) ([]harness.Conversation, error) {
	sessions := filepath.Join(codexHome(where.Env, where.Dir), "sessions")
	if _, err := os.Stat(sessions); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	paths, err := fs.Glob(os.DirFS(sessions), "*/*/*/rollout-*.jsonl")
	if err != nil {
		return nil, err
	}

	var list []harness.Conversation
	for _, path := range paths {
		if ctx.Err() != nil {
			return nil, ctx.Err()
		}
		if c, ok := readConversation(filepath.Join(sessions, path), where.Dir); ok {
			list = append(list, c)
		}
	}
	return list, nil
}

// readConversation describes a transcript. It returns false unless a person typed a prompt in it, in dir.
func readConversation(path, dir string) (harness.Conversation, bool) {
	info, err := os.Stat(path)
	if err != nil {
		return harness.Conversation{}, false
	}
	meta := first(jsonl.All[header](path, "")).Payload
	isSubAgent := json.Unmarshal(meta.Source, new(string)) != nil
	if meta.ID == "" || isSubAgent || !userfile.SameFile(meta.Dir, dir) {
		return harness.Conversation{}, false
	}
	prompt := first(userPrompts(path))
	native := harness.NativeSession{ID: meta.ID, Transcript: path}
	return harness.Conversation{Native: native, Updated: info.ModTime(), FirstPrompt: prompt}, prompt != ""
}

func (a adapter) Replay(ctx context.Context, _ harness.Installation, native harness.NativeSession) ([]string, harness.RecentActivity, error) {
	return slices.Collect(userPrompts(native.Transcript)), a.Recall(native), ctx.Err()
}

// userPrompts yields what the user typed.
func userPrompts(transcript string) iter.Seq[string] {
	return func(yield func(string) bool) {
		for row := range jsonl.All[row](transcript, promptItem) {
			item := row.Payload.Item
			text := item.text()
			isUserPrompt := item.Type == promptItem && text != "" && !hooks.IsSynthetic(text)
			if isUserPrompt && !yield(text) {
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
