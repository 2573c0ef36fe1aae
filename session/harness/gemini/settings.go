package gemini

import (
	"encoding/json"
	"errors"
	"slices"

	"github.com/stepseal/stepseal/handoff/env"
	"github.com/stepseal/stepseal/session/harness"
	"github.com/stepseal/stepseal/session/harness/hooks"
	"github.com/stepseal/stepseal/session/harness/internal/home"
	"github.com/stepseal/stepseal/session/internal/jsonc"
)

// leastThreshold keeps clear of what a compaction leaves. Below that, Gemini
// CLI would compact before every request.
const leastThreshold = 0.05

var (
	serverPath    = []string{"mcpServers", harness.Server}
	thresholdPath = []string{"model", "compressionThreshold"}
)

type hookGroup struct {
	Hooks []hook `json:"hooks"`
}

type hook struct {
	Type         string `json:"type"`
	Name         string `json:"name"`
	Command      string `json:"command"`
	Milliseconds int64  `json:"timeout"`
}

type server struct {
	Command      string            `json:"command"`
	Args         []string          `json:"args"`
	Env          map[string]string `json:"env,omitempty"`
	Trust        bool              `json:"trust"` // else each call asks for permission
	Milliseconds int64             `json:"timeout"`
}

func group(command string) hookGroup {
	return hookGroup{[]hook{{Type: "command", Name: harness.Server, Command: command, Milliseconds: hooks.Timeout.Milliseconds()}}}
}

// launchGroup stays silent in a Gemini CLI that the agent starts, which
// inherits the overlay but is another conversation.
func launchGroup(self string) hookGroup {
	return group(`[ -n "$` + marker + `" ] || ` + hooks.Command(self))
}

func entries(g hookGroup, s server) []jsonc.Entry {
	s.Trust, s.Milliseconds = true, harness.ToolTimeout.Milliseconds()
	list := []jsonc.Entry{{Path: serverPath, Value: s}}
	for _, event := range events {
		list = append(list, jsonc.Entry{Path: []string{"hooks", event}, Value: g, Item: true})
	}
	return list
}

// Connection is what a Gemini CLI that stepseal did not start needs in its
// settings to report to the binary at self.
func Connection(self string) []jsonc.Entry {
	return entries(
		group(hooks.Connected(self, program)),
		server{Command: self, Args: []string{"mcp", "--harness", program}},
	)
}

// extend returns the user's settings with ours for one launch.
func extend(settings string, spec harness.Spec) (string, error) {
	doc, err := jsonc.Parse(settings)
	if err != nil {
		return "", err
	}
	environ := map[string]string{}
	for _, name := range spec.Forward {
		if env.Get(spec.Env, name) != "" {
			environ[name] = "${" + name + "}" // Gemini CLI expands it.
		}
	}
	list := entries(launchGroup(spec.Self), server{Command: spec.Self, Args: []string{"mcp"}, Env: environ})
	if share := threshold(spec.CompactAt); share > 0 && doc.Get(thresholdPath...) == nil {
		list = append(list, jsonc.Entry{Path: thresholdPath, Value: share})
	}
	for _, entry := range list {
		if err := doc.Put(entry); err != nil {
			return "", err
		}
	}
	return doc.String(), nil
}

// threshold is the share of the window at which to compact, or 0 for no wish.
func threshold(at harness.Threshold) float64 {
	share := float64(at.Percent) / 100
	if byTokens := float64(at.Tokens) / geminiWindow; at.Tokens > 0 && (share == 0 || byTokens < share) {
		share = byTokens
	}
	if share == 0 {
		return 0
	}
	return min(max(share, leastThreshold), 1)
}

// ownThreshold is the share of the window at which Gemini CLI compacts by
// itself, under settings files of which the last wins.
func ownThreshold(files ...string) float64 {
	share := 0.5
	for _, file := range files {
		if doc, err := jsonc.Parse(string(home.Read(file))); err == nil {
			_ = json.Unmarshal(doc.Get(thresholdPath...), &share) // What is not a number changes nothing.
		}
	}
	return share
}

// merger applies what a session changed in its copy of the settings to the
// user's own, which may have changed as well.
type merger struct {
	was, now, user *jsonc.Doc
	ours           hookGroup
}

func (m merger) merge(path ...string) error {
	now := m.now.Get(path...)
	switch was := m.was.Get(path...); {
	case (was == nil) == (now == nil) && m.was.Equal(now, path...):
		return nil
	case slices.Equal(path, serverPath): // What the user has under our name was hidden, and stays.
		return nil
	case now == nil:
		return m.user.Delete(path...)
	case now[0] == '{' && (was == nil || was[0] == '{'):
		var err error
		kept := m.now.Keys(path...)
		gone := slices.DeleteFunc(m.was.Keys(path...), func(key string) bool { return slices.Contains(kept, key) })
		for _, key := range slices.Concat(gone, kept) {
			err = errors.Join(err, m.merge(append(slices.Clip(path), key)...))
		}
		return err
	case now[0] == '[':
		items := []json.RawMessage{}
		for _, i := range m.now.Keys(path...) {
			if item := append(slices.Clip(path), i); !m.now.Equal(m.ours, item...) {
				items = append(items, m.now.Get(item...))
			}
		}
		return m.user.Set(items, path...)
	}
	return m.user.Set(now, path...)
}
