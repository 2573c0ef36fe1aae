package gemini

import (
	"encoding/json"
	"slices"

	"github.com/stepseal/stepseal/handoff/env"
	"github.com/stepseal/stepseal/session/harness"
	"github.com/stepseal/stepseal/session/harness/hooks"
	"github.com/stepseal/stepseal/session/harness/internal/home"
	"github.com/stepseal/stepseal/session/internal/jsonc"
)

// defaultThreshold is the fraction of the window at which Gemini CLI compacts if no setting says otherwise.
const defaultThreshold = 0.5

// minThreshold is above the size of a context that was just compacted. With a
// lower threshold, Gemini CLI would compact before every request.
const minThreshold = 0.05

var (
	serverPath    = []string{"mcpServers", harness.MCPServerName}
	thresholdPath = []string{"model", "compressionThreshold"}
)

type hookGroup struct {
	Hooks []hook `json:"hooks"`
}

type hook struct {
	Type          string `json:"type"`
	Name          string `json:"name"`
	Command       string `json:"command"`
	TimeoutMillis int64  `json:"timeout"`
}

type server struct {
	Command       string            `json:"command"`
	Args          []string          `json:"args"`
	Env           map[string]string `json:"env,omitempty"`
	Trust         bool              `json:"trust"` // without this, each call asks for permission
	TimeoutMillis int64             `json:"timeout"`
}

func newHookGroup(command string) hookGroup {
	return hookGroup{[]hook{{Type: "command", Name: harness.MCPServerName, Command: command, TimeoutMillis: hooks.Timeout.Milliseconds()}}}
}

// launchHookGroup returns the hook for a hosted launch. The hook does nothing in a Gemini CLI
// that the agent starts, which inherits the overlay but has a conversation of its own.
func launchHookGroup(self string) hookGroup {
	return newHookGroup(hooks.OutermostCommand(self, agentVariable))
}

func settingsEntries(g hookGroup, s server) []jsonc.Entry {
	s.Trust = true
	s.TimeoutMillis = harness.ToolTimeout.Milliseconds()
	list := []jsonc.Entry{{Path: serverPath, Value: s}}
	for _, event := range hookEvents {
		list = append(list, jsonc.Entry{Path: []string{"hooks", event}, Value: g, IsElement: true})
	}
	return list
}

// Connection returns the settings that connect a Gemini CLI that stepseal did not
// start to the stepseal binary at self.
func Connection(self string) []jsonc.Entry {
	return settingsEntries(
		newHookGroup(hooks.ConnectedCommand(self, program)),
		server{Command: self, Args: []string{"mcp", "--harness", program}},
	)
}

// extendSettings returns the user's settings with ours added, for one launch.
func extendSettings(settings string, spec harness.Spec) (string, error) {
	doc, err := jsonc.Parse(settings)
	if err != nil {
		return "", err
	}
	environ := map[string]string{}
	for _, name := range spec.ForwardEnv {
		if env.Get(spec.Env, name) != "" {
			environ[name] = "${" + name + "}" // Gemini CLI expands it.
		}
	}
	list := settingsEntries(launchHookGroup(spec.Self), server{Command: spec.Self, Args: []string{"mcp"}, Env: environ})
	if fraction := thresholdFraction(spec.CompactAt); fraction > 0 && doc.Get(thresholdPath...) == nil {
		list = append(list, jsonc.Entry{Path: thresholdPath, Value: fraction})
	}
	for _, entry := range list {
		if err := doc.Put(entry); err != nil {
			return "", err
		}
	}
	return doc.String(), nil
}

// thresholdFraction returns the fraction of the window at which to compact, or 0 if at sets no threshold.
func thresholdFraction(at harness.Threshold) float64 {
	fraction := float64(at.Percent) / 100
	byTokens := float64(at.Tokens) / geminiWindow
	if at.Tokens > 0 && (fraction == 0 || byTokens < fraction) {
		fraction = byTokens
	}
	if fraction == 0 {
		return 0
	}
	return min(max(fraction, minThreshold), 1)
}

// configuredThreshold returns the fraction of the window at which Gemini CLI compacts
// by itself. Each of the settings files overrides those before it.
func configuredThreshold(files ...string) float64 {
	fraction := defaultThreshold
	for _, file := range files {
		if doc, err := jsonc.Parse(string(home.Read(file))); err == nil {
			_ = json.Unmarshal(doc.Get(thresholdPath...), &fraction) // A value that is not a number is ignored.
		}
	}
	return fraction
}

// settingsMerger does a three-way merge. It applies the changes that a session made to its
// copy of the settings to the user's own file, which may also have changed in the meantime.
type settingsMerger struct {
	atLaunch, atExit *jsonc.Doc // the session's copy
	user             *jsonc.Doc
	ourHooks         hookGroup // is never copied to the user's file
}

// merge applies the changes at and below path.
func (m settingsMerger) merge(path ...string) error {
	before, after := m.atLaunch.Get(path...), m.atExit.Get(path...)
	isAddedOrRemoved := (before == nil) != (after == nil) // Equal treats a missing value as null.
	switch {
	case !isAddedOrRemoved && m.atLaunch.Equal(after, path...):
		return nil
	case slices.Equal(path, serverPath):
		return nil // The copy held our server here, so a server of the user's with the same name stays as it is.
	case after == nil:
		return m.user.Delete(path...)
	case after[0] == '{' && (before == nil || before[0] == '{'):
		return m.mergeMembers(path)
	case after[0] == '[':
		return m.copyArray(path)
	}
	return m.user.Set(after, path...)
}

func (m settingsMerger) mergeMembers(path []string) error {
	kept := m.atExit.Keys(path...)
	removed := slices.DeleteFunc(m.atLaunch.Keys(path...), func(key string) bool { return slices.Contains(kept, key) })
	for _, key := range slices.Concat(removed, kept) {
		if err := m.merge(jsonc.ChildPath(path, key)...); err != nil {
			return err
		}
	}
	return nil
}

// copyArray replaces the user's array with the session's, without our hooks.
func (m settingsMerger) copyArray(path []string) error {
	items := []json.RawMessage{}
	for _, index := range m.atExit.Keys(path...) {
		item := jsonc.ChildPath(path, index)
		if !m.atExit.Equal(m.ourHooks, item...) {
			items = append(items, m.atExit.Get(item...))
		}
	}
	return m.user.Set(items, path...)
}
