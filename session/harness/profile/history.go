package profile

import (
	"context"
	"os"
	"path/filepath"
	"strings"

	"github.com/stepseal/stepseal/session/harness"
	"github.com/stepseal/stepseal/session/harness/internal/entry"
	"github.com/stepseal/stepseal/session/harness/internal/jsonl"
)

func (a adapter) Resumable(native harness.NativeSession) bool {
	return len(a.profile.Launch.Resume.Args) > 0 && jsonl.Exists(native.Transcript)
}

// Conversations implements [harness.SessionLister].
func (a adapter) Conversations(ctx context.Context, where harness.Installation) ([]harness.Conversation, error) {
	t := a.profile.Transcript
	var list []harness.Conversation
	for _, path := range t.find(where.Env, "*") {
		if ctx.Err() != nil {
			break
		}
		first := jsonl.RowAt[object](path, 0)
		c := harness.Conversation{Native: harness.NativeSession{ID: t.Session.text(first), Transcript: path}, Dir: t.Dir.text(first)}
		info, err := os.Stat(path)
		if err != nil || c.Native.ID == "" || !where.Covers(c.Dir) {
			continue
		}
		c.Updated = info.ModTime()
		c.FirstPrompt = entry.Opening(a, c.Native)
		if c.FirstPrompt != "" {
			list = append(list, c)
		}
	}
	return list, ctx.Err()
}

// location returns the path of a session's transcript, in which "*" may stand for a name.
func (t transcript) location(environ []string, session string) string {
	paths := expandPaths(environ, t.Files)
	if len(paths) == 0 {
		return ""
	}
	return strings.ReplaceAll(paths[0], "{session}", session)
}

// find lists the transcripts of a session, or of all sessions for "*".
func (t transcript) find(environ []string, session string) []string {
	onlyStars := strings.NewReplacer(`\`, `\\`, "[", `\[`, "?", `\?`)
	paths, _ := filepath.Glob(onlyStars.Replace(t.location(environ, session))) // The pattern is always well formed.
	return paths
}

// pathOf returns where a session's transcript is or will be, or "" if that is not known.
func (t transcript) pathOf(environ []string, session string) string {
	if !filepath.IsLocal(session) || strings.Contains(session, "*") {
		return ""
	}
	path := t.location(environ, session)
	if !strings.Contains(path, "*") {
		return path
	}
	if found := t.find(environ, session); len(found) > 0 {
		return found[0]
	}
	return ""
}
