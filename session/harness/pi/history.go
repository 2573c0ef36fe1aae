package pi

import (
	"bufio"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"io"
	"io/fs"
	"iter"
	"os"
	"path/filepath"
	"strings"

	"github.com/stepseal/stepseal/session/config"
	"github.com/stepseal/stepseal/session/harness"
	"github.com/stepseal/stepseal/session/harness/internal/jsonl"
)

// Resumable matters the more since pi makes a session of a file that is missing.
func (adapter) Resumable(native harness.Native) bool { return jsonl.Exists(native.Transcript) }

func (adapter) Conversations(_ context.Context, where harness.Where) ([]harness.Conversation, error) {
	where.Dir = resolved(where.Dir)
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

func resolved(dir string) string {
	path, _ := filepath.EvalSymlinks(dir) // One that is gone keeps its name.
	return cmp.Or(path, dir)
}

// sessionFolder is where pi keeps the sessions of a directory, perhaps among others.
func sessionFolder(where harness.Where) string {
	expand := func(path string) string {
		if rest, ok := strings.CutPrefix(path, "~/"); ok {
			return filepath.Join(config.Getenv(where.Env, "HOME"), rest)
		}
		if filepath.IsAbs(path) {
			return path
		}
		return filepath.Join(where.Dir, path)
	}
	line := grammar.Parse(where.Command)
	choose := func(option, variable, fallback string) string {
		return cmp.Or(append(line.Values(option), config.Getenv(where.Env, variable), fallback)...)
	}
	home := expand(choose("--agent-dir", "PI_CODING_AGENT_DIR", "~/.pi/agent"))
	name := "--" + strings.NewReplacer("/", "-", `\`, "-", ":", "-").Replace(strings.TrimPrefix(where.Dir, "/")) + "--"
	usual := cmp.Or(configuredFolder(filepath.Join(where.Dir, ".pi")), configuredFolder(home), filepath.Join(home, "sessions", name))
	return expand(choose("--session-dir", "PI_CODING_AGENT_SESSION_DIR", usual))
}

func configuredFolder(dir string) string {
	var settings struct {
		SessionDir string `json:"sessionDir"`
	}
	if path := filepath.Join(dir, "settings.json"); jsonl.Exists(path) {
		data, _ := os.ReadFile(path) // pi, too, does without settings that it cannot read.
		_ = json.Unmarshal(data, &settings)
	}
	return settings.SessionDir
}

// conversation reads a session file as far as its first prompt.
func conversation(path, dir string) (c harness.Conversation, ok bool) {
	info, err := os.Stat(path)
	if err != nil || filepath.Ext(path) != ".jsonl" || !jsonl.Exists(path) {
		return c, false
	}
	for e := range entries(path) {
		switch {
		case e.Type == "session" && resolved(e.Dir) == dir:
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
	_, memory := follow(branch(jsonl.Tail[entry](native.Transcript, `"parentId"`)))
	return memory
}

func (adapter) Replay(_ context.Context, _ harness.Where, native harness.Native) ([]string, harness.Memory, error) {
	var all []entry
	for e, err := range entries(native.Transcript) {
		if err != nil {
			return nil, harness.Memory{}, err
		}
		all = append(all, e)
	}
	prompts, memory := follow(branch(all))
	return prompts, memory, nil
}

func entries(path string) iter.Seq2[entry, error] {
	return func(yield func(entry, error) bool) {
		f, err := os.Open(path)
		if err != nil {
			yield(entry{}, err)
			return
		}
		defer f.Close()
		for in := bufio.NewReader(f); err == nil; {
			var line []byte
			var e entry
			if line, err = in.ReadBytes('\n'); json.Unmarshal(line, &e) == nil && !yield(e, nil) {
				return
			}
		}
		if err != io.EOF {
			yield(entry{}, err)
		}
	}
}
