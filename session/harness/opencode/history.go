package opencode

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"time"

	"github.com/stepseal/stepseal/session/harness"
)

// openingMessages is how far into a session the search for its first prompt goes.
const openingMessages = 10

func (adapter) Resumable(native harness.NativeSession) bool {
	store, err := openStorage(context.Background(), native.Transcript)
	if err != nil {
		return false
	}
	defer store.close()
	_, err = store.session(native.ID)
	return err == nil
}

func (a adapter) Conversations(ctx context.Context, where harness.Installation) ([]harness.Conversation, error) {
	path := a.storagePath(where.Env)
	store, err := openStorage(ctx, path)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	if err != nil {
		return nil, err
	}
	defer store.close()

	sessions, err := store.sessions()
	var list []harness.Conversation
	for _, s := range sessions {
		if !where.Covers(s.Dir) {
			continue
		}
		list = append(list, harness.Conversation{
			Native:  harness.NativeSession{ID: s.ID, Transcript: path},
			Dir:     s.Dir,
			Updated: time.UnixMilli(s.Time.Updated),
			// A model writes the title, so a conversation that began at a usage limit has no useful one.
			FirstPrompt: cmp.Or(readFirstPrompt(store, s.ID), s.Title),
		})
	}
	if err != nil {
		return list, fmt.Errorf("read %s: %w", path, err)
	}
	return list, nil
}

// readFirstPrompt returns "" if the session does not begin with a prompt that can be read.
func readFirstPrompt(store storage, sessionID string) string {
	messages, _ := store.messages(sessionID, position{}, openingMessages)
	for _, m := range messages {
		if m.Role != "user" {
			continue
		}
		parts, _ := store.parts(m.position.ID)
		if text := typedText(parts); text != "" {
			return text
		}
	}
	return ""
}
