package pi

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/stepseal/stepseal/handoff/env"
	"github.com/stepseal/stepseal/session/harness"
	"github.com/stepseal/stepseal/session/harness/internal/home"
	"github.com/stepseal/stepseal/session/harness/internal/jsonl"
	"github.com/stepseal/stepseal/session/internal/userfile"
)

// entryMarker is on every line of a session file except the first.
const entryMarker = `"parentId"`

// Resumable must be checked, because pi starts a new session if it is given a missing file.
func (adapter) Resumable(native harness.NativeSession) bool { return jsonl.Exists(native.Transcript) }

func (adapter) Conversations(_ context.Context, where harness.Installation) ([]harness.Conversation, error) {
	if dir, err := filepath.EvalSymlinks(where.Dir); err == nil {
		where.Dir = dir
	}
	folder := sessionFolder(where)
	files, err := os.ReadDir(folder)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	var list []harness.Conversation
	for _, file := range files {
		if c, ok := readConversation(filepath.Join(folder, file.Name()), where.Dir); ok {
			list = append(list, c)
		}
	}
	return list, err
}

// sessionFolder returns the folder in which pi keeps the sessions of where.Dir.
// A folder that the user configured may also hold other directories' sessions.
func sessionFolder(where harness.Installation) string {
	line := grammar.Parse(where.Command)
	// resolve takes a path from an option, else from a variable, else from fallback, and makes it absolute.
	resolve := func(option, variable, fallback string) string {
		path := cmp.Or(append(line.Values(option), env.Get(where.Env, variable), fallback)...)
		path = userfile.ExpandHome(path, env.Get(where.Env, "HOME"))
		if filepath.IsAbs(path) {
			return path
		}
		return filepath.Join(where.Dir, path)
	}

	agentDir := resolve("--agent-dir", "PI_CODING_AGENT_DIR", "~/.pi/agent")
	encodedDir := strings.NewReplacer("/", "-", `\`, "-", ":", "-").Replace(strings.TrimPrefix(where.Dir, "/"))
	fallback := cmp.Or(
		configuredSessionFolder(filepath.Join(where.Dir, ".pi")),
		configuredSessionFolder(agentDir),
		filepath.Join(agentDir, "sessions", "--"+encodedDir+"--"),
	)
	return resolve("--session-dir", "PI_CODING_AGENT_SESSION_DIR", fallback)
}

func configuredSessionFolder(dir string) string {
	var settings struct {
		SessionDir string `json:"sessionDir"`
	}
	_ = json.Unmarshal(home.Read(filepath.Join(dir, "settings.json")), &settings) // pi also ignores a broken file.
	return settings.SessionDir
}

// readConversation reads a session file up to its first prompt. It returns false
// if the session has no prompt or belongs to a directory other than dir.
func readConversation(path, dir string) (c harness.Conversation, ok bool) {
	info, err := os.Stat(path)
	if err != nil || filepath.Ext(path) != ".jsonl" {
		return c, false
	}
	for e := range jsonl.All[entry](path, `"session"`, `"user"`) {
		switch {
		case e.Type == "session" && userfile.SameFile(e.Dir, dir):
			c = harness.Conversation{Native: harness.NativeSession{ID: e.ID, Transcript: path}, Updated: info.ModTime()}
		case c.Native.ID == "": // The file does not start with a header for dir.
			return c, false
		case e.Message.Role == "user":
			c.FirstPrompt = e.Message.Content.text()
			return c, true
		}
	}
	return c, false
}

func (adapter) Recall(native harness.NativeSession) harness.RecentActivity {
	_, memory := summarize(currentBranch(jsonl.Tail[entry](native.Transcript, entryMarker)))
	return memory
}

func (adapter) Replay(_ context.Context, _ harness.Installation, native harness.NativeSession) ([]string, harness.RecentActivity, error) {
	all := slices.Collect(jsonl.All[entry](native.Transcript, entryMarker))
	if len(all) == 0 {
		return nil, harness.RecentActivity{}, fmt.Errorf("cannot read a conversation in %s", native.Transcript)
	}
	prompts, memory := summarize(currentBranch(all))
	return prompts, memory, nil
}
