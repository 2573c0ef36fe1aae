package gemini

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"iter"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/stepseal/stepseal/session/harness"
	"github.com/stepseal/stepseal/session/harness/internal/home"
	"github.com/stepseal/stepseal/session/harness/internal/jsonl"
	"github.com/stepseal/stepseal/session/internal/userfile"
)

// A project's conversations are in tmp/NAME/chats/session-TIME-SHORTID.jsonl.
const (
	headerMark = `"projectHash"`
	shortID    = 8
)

// Resumable asks for a prompt, as Gemini CLI does.
func (adapter) Resumable(native harness.Native) bool {
	return native.ID != "" && opening(native.Transcript) != ""
}

func (adapter) Conversations(ctx context.Context, where harness.Where) ([]harness.Conversation, error) {
	store := filepath.Join(userHome(where.Env, where.Dir), folder, "tmp")
	projects, err := os.ReadDir(store)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	var list []harness.Conversation
	for _, entry := range projects {
		project := filepath.Join(store, entry.Name())
		if !belongsTo(project, where.Dir) {
			continue
		}
		for _, path := range transcripts(filepath.Join(project, "chats"), "") {
			if c, ok := conversation(path); ok {
				list = append(list, c)
			}
		}
	}
	return list, errors.Join(err, ctx.Err())
}

func (a adapter) Replay(_ context.Context, _ harness.Where, native harness.Native) ([]string, harness.Memory, error) {
	if !a.Resumable(native) {
		return nil, harness.Memory{}, fmt.Errorf("%s holds no conversation", native.Transcript)
	}
	return slices.Collect(prompts(native.Transcript)), a.Recall(native), nil
}

// belongsTo reports whether a project's folder is that of a directory.
func belongsTo(project, dir string) bool {
	return userfile.Same(strings.TrimSpace(string(home.Read(filepath.Join(project, ".project_root")))), dir)
}

// transcripts lists those in a folder whose short id ends as given, oldest first.
func transcripts(chats, id string) (paths []string) {
	entries, _ := os.ReadDir(chats) // A project may have had no conversation.
	for _, entry := range entries {
		if name := entry.Name(); strings.HasPrefix(name, "session-") && strings.HasSuffix(name, id+".jsonl") {
			paths = append(paths, filepath.Join(chats, name))
		}
	}
	return paths
}

// original finds the transcript that a resumed conversation goes on in. Its
// first hook names a new one, which stays empty.
func original(native harness.Native) string {
	for _, path := range transcripts(filepath.Dir(native.Transcript), native.ID[:min(len(native.ID), shortID)]) {
		if c, ok := conversation(path); ok && c.Native.ID == native.ID {
			return path
		}
	}
	return native.Transcript
}

func conversation(path string) (c harness.Conversation, ok bool) {
	info, err := os.Stat(path)
	if err != nil {
		return c, false
	}
	for header := range jsonl.All[row](path, headerMark) {
		c = harness.Conversation{Native: harness.Native{ID: header.Session, Transcript: path}, Updated: info.ModTime(), Opening: opening(path)}
		return c, header.Session != "" && header.Kind != "subagent" && c.Opening != ""
	}
	return c, false
}

func opening(transcript string) string {
	for prompt := range prompts(transcript) {
		return prompt
	}
	return ""
}

// prompts yields what the user typed, oldest first. After a cancelled turn,
// Gemini CLI writes the conversation out again; a prompt in that copy is known
// by the answer after it, which names no model.
func prompts(transcript string) iter.Seq[string] {
	return func(yield func(string) bool) {
		held := ""
		for r := range jsonl.All[row](transcript, userMark, modelMark) {
			if copied := r.Type == "gemini" && !r.answered(); held != "" && !copied && !yield(held) {
				return
			}
			held = ""
			if r.Type == "user" {
				held = r.Display.text()
				if held == "" {
					held = r.Content.text()
				}
				held = spoken(held)
			}
		}
		if held != "" {
			yield(held)
		}
	}
}
