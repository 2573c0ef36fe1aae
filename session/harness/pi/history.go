package pi

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/stepseal/stepseal/handoff/env"
	"github.com/stepseal/stepseal/handoff/record"
	"github.com/stepseal/stepseal/session/harness"
	"github.com/stepseal/stepseal/session/harness/internal/home"
	"github.com/stepseal/stepseal/session/harness/internal/jsonl"
	"github.com/stepseal/stepseal/session/internal/userfile"
)

// Resumable must be checked, because pi starts a new session if it is given a missing file.
func (adapter) Resumable(native harness.NativeSession) bool { return jsonl.Exists(native.Transcript) }

func (adapter) Conversations(ctx context.Context, where harness.Installation) ([]harness.Conversation, error) {
	folders, err := sessionFolders(where)
	var list []harness.Conversation
	for _, folder := range folders {
		files, _ := os.ReadDir(folder) // Most directories have had no session.
		for _, file := range files {
			if c, ok := readConversation(filepath.Join(folder, file.Name()), where); ok {
				list = append(list, c)
			}
		}
	}
	return list, errors.Join(err, ctx.Err())
}

// sessionFolders lists the folders that may hold sessions of where.Dir or below it. By default pi
// has a folder for each directory, whose name begins with the names of the directories above it.
func sessionFolders(where harness.Installation) (folders []string, err error) {
	where.Dir = userfile.ResolveLinks(where.Dir)
	folder := sessionFolder(where)
	if filepath.Base(folder) != defaultFolderName(where.Dir) {
		return []string{folder}, nil
	}
	siblings, err := os.ReadDir(filepath.Dir(folder))
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	for _, sibling := range siblings {
		if path := filepath.Join(filepath.Dir(folder), sibling.Name()); strings.HasPrefix(path, strings.TrimSuffix(folder, "-")) {
			folders = append(folders, path)
		}
	}
	return folders, err
}

func defaultFolderName(dir string) string {
	return "--" + strings.NewReplacer("/", "-", `\`, "-", ":", "-").Replace(strings.TrimPrefix(dir, "/")) + "--"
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
	fallback := cmp.Or(
		configuredSessionFolder(filepath.Join(where.Dir, ".pi")),
		configuredSessionFolder(agentDir),
		filepath.Join(agentDir, "sessions", defaultFolderName(where.Dir)),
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
// if the session has no prompt or took place elsewhere.
func readConversation(path string, where harness.Installation) (c harness.Conversation, ok bool) {
	info, err := os.Stat(path)
	if err != nil || filepath.Ext(path) != ".jsonl" {
		return c, false
	}
	r := reader{path: path}
	_ = jsonl.Between(path, 0, jsonl.End, func(line *jsonl.Line) error { // A file that cannot be read is not listed.
		var current row
		if !line.Contains(headerType, `"user"`, noteType) || !line.Decode(&current) {
			return nil
		}
		if current.Type == headerType && where.Covers(current.Dir) {
			native := harness.NativeSession{ID: current.ID, Transcript: path}
			c = harness.Conversation{Native: native, Dir: current.Dir, Updated: info.ModTime()}
		}
		if c.Native.ID == "" {
			return fs.SkipAll
		}
		for _, e := range r.entriesOf(line.Offset, current) {
			if e.Kind == record.Prompt {
				c.FirstPrompt = e.Text
				return fs.SkipAll
			}
		}
		return nil
	})
	return c, c.FirstPrompt != ""
}
