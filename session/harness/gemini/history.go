package gemini

import (
	"cmp"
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
	headerMarker  = `"projectHash"`
	shortIDLength = 8
)

// Resumable requires a prompt in the transcript, because Gemini CLI does.
func (adapter) Resumable(native harness.NativeSession) bool {
	return native.ID != "" && firstPrompt(native.Transcript) != ""
}

func (adapter) Conversations(ctx context.Context, where harness.Installation) ([]harness.Conversation, error) {
	projectsDir := filepath.Join(userHome(where.Env, where.Dir), configFolder, "tmp")
	projects, err := os.ReadDir(projectsDir)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	var list []harness.Conversation
	for _, entry := range projects {
		project := filepath.Join(projectsDir, entry.Name())
		if !isProjectOf(project, where.Dir) {
			continue
		}
		for _, path := range listTranscripts(filepath.Join(project, "chats"), "") {
			if c, ok := readConversation(path); ok {
				list = append(list, c)
			}
		}
	}
	return list, errors.Join(err, ctx.Err())
}

func (a adapter) Replay(_ context.Context, _ harness.Installation, native harness.NativeSession) ([]string, harness.RecentActivity, error) {
	if !a.Resumable(native) {
		return nil, harness.RecentActivity{}, fmt.Errorf("%s holds no conversation", native.Transcript)
	}
	return slices.Collect(userPrompts(native.Transcript)), a.Recall(native), nil
}

// isProjectOf reports whether a project folder holds the conversations of dir.
func isProjectOf(project, dir string) bool {
	return userfile.SameFile(strings.TrimSpace(string(home.Read(filepath.Join(project, ".project_root")))), dir)
}

// listTranscripts lists the transcripts in a chats folder, oldest first.
// If shortID is not empty, it lists only those whose names end in it.
func listTranscripts(chats, shortID string) (paths []string) {
	entries, _ := os.ReadDir(chats) // A project may have had no conversation.
	for _, entry := range entries {
		if name := entry.Name(); strings.HasPrefix(name, "session-") && strings.HasSuffix(name, shortID+".jsonl") {
			paths = append(paths, filepath.Join(chats, name))
		}
	}
	return paths
}

// findResumedTranscript finds the transcript to which a resumed conversation is appended.
// The first hook after a resume names a new transcript instead, which stays empty.
func findResumedTranscript(native harness.NativeSession) string {
	shortID := native.ID[:min(len(native.ID), shortIDLength)]
	for _, path := range listTranscripts(filepath.Dir(native.Transcript), shortID) {
		if c, ok := readConversation(path); ok && c.Native.ID == native.ID {
			return path
		}
	}
	return native.Transcript
}

func readConversation(path string) (c harness.Conversation, ok bool) {
	info, err := os.Stat(path)
	if err != nil {
		return c, false
	}
	for header := range jsonl.All[row](path, headerMarker) {
		native := harness.NativeSession{ID: header.Session, Transcript: path}
		c = harness.Conversation{Native: native, Updated: info.ModTime(), FirstPrompt: firstPrompt(path)}
		return c, header.Session != "" && header.Kind != "subagent" && c.FirstPrompt != ""
	}
	return c, false
}

func firstPrompt(transcript string) string {
	for prompt := range userPrompts(transcript) {
		return prompt
	}
	return ""
}

// userPrompts yields what the user typed, oldest first. After a cancelled turn, Gemini CLI
// writes the whole conversation again. A prompt in that copy can be recognised only by the
// answer after it, which names no model, so each prompt is held back until the next row.
func userPrompts(transcript string) iter.Seq[string] {
	return func(yield func(string) bool) {
		pending := ""
		for r := range jsonl.All[row](transcript, userMarker, modelMarker) {
			isCopy := r.Type == "gemini" && !r.isFromModel()
			if pending != "" && !isCopy && !yield(pending) {
				return
			}
			pending = ""
			if r.Type == "user" {
				pending = typedText(cmp.Or(r.Display.text(), r.Content.text()))
			}
		}
		if pending != "" {
			yield(pending)
		}
	}
}
