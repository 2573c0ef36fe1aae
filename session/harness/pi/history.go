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

// entryMark is on every line but the first.
const entryMark = `"parentId"`

// Resumable matters the more since pi makes a session of a file that is missing.
func (adapter) Resumable(native harness.Native) bool { return jsonl.Exists(native.Transcript) }

func (adapter) Conversations(_ context.Context, where harness.Where) ([]harness.Conversation, error) {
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
		if c, ok := conversation(filepath.Join(folder, file.Name()), where.Dir); ok {
			list = append(list, c)
		}
	}
	return list, err
}

// sessionFolder is where pi keeps the sessions of a directory, perhaps among others.
func sessionFolder(where harness.Where) string {
	expand := func(path string) string {
		path = userfile.Expand(path, env.Get(where.Env, "HOME"))
		if filepath.IsAbs(path) {
			return path
		}
		return filepath.Join(where.Dir, path)
	}
	line := grammar.Parse(where.Command)
	choose := func(option, variable, fallback string) string {
		return cmp.Or(append(line.Values(option), env.Get(where.Env, variable), fallback)...)
	}
	agent := expand(choose("--agent-dir", "PI_CODING_AGENT_DIR", "~/.pi/agent"))
	name := "--" + strings.NewReplacer("/", "-", `\`, "-", ":", "-").Replace(strings.TrimPrefix(where.Dir, "/")) + "--"
	usual := cmp.Or(configuredFolder(filepath.Join(where.Dir, ".pi")), configuredFolder(agent), filepath.Join(agent, "sessions", name))
	return expand(choose("--session-dir", "PI_CODING_AGENT_SESSION_DIR", usual))
}

func configuredFolder(dir string) string {
	var settings struct {
		SessionDir string `json:"sessionDir"`
	}
	_ = json.Unmarshal(home.Read(filepath.Join(dir, "settings.json")), &settings) // pi, too, does without what it cannot read.
	return settings.SessionDir
}

// conversation reads a session file as far as its first prompt.
func conversation(path, dir string) (c harness.Conversation, ok bool) {
	info, err := os.Stat(path)
	if err != nil || filepath.Ext(path) != ".jsonl" {
		return c, false
	}
	for e := range jsonl.All[entry](path, `"session"`, `"user"`) {
		switch {
		case e.Type == "session" && userfile.Same(e.Dir, dir):
			c = harness.Conversation{Native: harness.Native{ID: e.ID, Transcript: path}, Updated: info.ModTime()}
		case c.Native.ID == "":
			return c, false
		case e.Message.Role == "user":
			c.Opening = e.Message.Content.text()
			return c, true
		}
	}
	return c, false
}

func (adapter) Recall(native harness.Native) harness.Memory {
	_, memory := follow(branch(jsonl.Tail[entry](native.Transcript, entryMark)))
	return memory
}

func (adapter) Replay(_ context.Context, _ harness.Where, native harness.Native) ([]string, harness.Memory, error) {
	all := slices.Collect(jsonl.All[entry](native.Transcript, entryMark))
	if len(all) == 0 {
		return nil, harness.Memory{}, fmt.Errorf("cannot read a conversation in %s", native.Transcript)
	}
	prompts, memory := follow(branch(all))
	return prompts, memory, nil
}
