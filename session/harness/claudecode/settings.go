package claudecode

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/stepseal/stepseal/handoff/fault"
	"github.com/stepseal/stepseal/session/harness"
	"github.com/stepseal/stepseal/session/harness/hooks"
	"github.com/stepseal/stepseal/session/harness/internal/argv"
)

var hookEvents = []string{
	hooks.SessionStart, hooks.UserPromptSubmit, hooks.PreToolUse, hooks.PostToolUse, hooks.PostToolUseFailure,
	hooks.PermissionRequest, hooks.Stop, hooks.StopFailure, hooks.PreCompact, hooks.PostCompact,
}

// rawObject is one of the user's JSON objects. Its members are passed on without being decoded.
type rawObject = map[string]json.RawMessage

type hookGroup struct {
	Hooks []hook `json:"hooks"`
}

type hook struct {
	Type           string `json:"type"`
	Command        string `json:"command"`
	TimeoutSeconds int    `json:"timeout"`
}

func newHookGroup(command string) hookGroup {
	return hookGroup{[]hook{{Type: "command", Command: command, TimeoutSeconds: int(hooks.Timeout.Seconds())}}}
}

type serverList struct {
	Servers map[string]server `json:"mcpServers"`
}

type server struct {
	Command       string            `json:"command"`
	Args          []string          `json:"args"`
	Env           map[string]string `json:"env"`
	AlwaysLoad    bool              `json:"alwaysLoad"` // without this, the agent must search for the tools
	TimeoutMillis int64             `json:"timeout"`
}

func newServer(self string, env map[string]string, flags ...string) server {
	return server{
		Command: self, Args: append([]string{"mcp"}, flags...), Env: env,
		AlwaysLoad: true, TimeoutMillis: harness.ToolTimeout.Milliseconds(),
	}
}

// writeServers writes the MCP configuration and returns its path.
func writeServers(spec harness.Spec) (string, error) {
	env := map[string]string{}
	for _, variable := range spec.Env {
		if name, _, _ := strings.Cut(variable, "="); slices.Contains(spec.ForwardEnv, name) {
			env[name] = "${" + name + "}" // Claude Code expands it, so the value is not written to disk.
		}
	}
	return writeJSON(spec.RunDir, "mcp.json", serverList{map[string]server{harness.MCPServerName: newServer(spec.Self, env)}})
}

// writeSettings writes a settings file that adds ours to the user's last --settings value.
// It returns the file's path, and all of the user's settings that apply to this launch.
func writeSettings(spec harness.Spec, line argv.Line) (path string, userSettings settingsLayers, err error) {
	settings := json.RawMessage("{}")
	if given := line.Values("--settings"); len(given) > 0 {
		settings, err = readSettings(spec.Dir, given[len(given)-1])
		if err != nil {
			return "", nil, badSettingsError(err)
		}
	}
	userSettings = append(readSettingsLayers(spec, line), settings)
	settings, err = addStepsealSettings(settings, spec, userSettings)
	if err != nil {
		return "", nil, badSettingsError(err)
	}
	path, err = writeJSON(spec.RunDir, "settings.json", settings)
	return path, userSettings, err
}

func badSettingsError(err error) error {
	return fault.New(fault.Usage, "read Claude Code's --settings: %v", err).
		Try("give --settings a JSON object, or a file that holds one")
}

// readSettings resolves a --settings value, which is JSON or a file's path.
func readSettings(dir, value string) ([]byte, error) {
	if strings.HasPrefix(strings.TrimSpace(value), "{") {
		return []byte(value), nil
	}
	if !filepath.IsAbs(value) {
		value = filepath.Join(dir, value)
	}
	return os.ReadFile(value)
}

// addStepsealSettings adds our hooks, the permission for our MCP tools, and our status line.
func addStepsealSettings(settings json.RawMessage, spec harness.Spec, userSettings settingsLayers) (json.RawMessage, error) {
	group := newHookGroup(hooks.Command(spec.Self))
	for _, event := range hookEvents {
		var err error
		settings, err = appendAt(settings, group, "hooks", event)
		if err != nil {
			return nil, err
		}
	}
	settings, err := appendAt(settings, "mcp__"+harness.MCPServerName, "permissions", "allow")
	if err != nil {
		return nil, err
	}

	var members rawObject
	if err := json.Unmarshal(settings, &members); err != nil {
		return nil, err
	}
	if spec.StopAtLimit {
		members["autoContinueAtUsageLimit"] = json.RawMessage("false")
	}
	members["statusLine"], err = json.Marshal(statusLine(spec.Self, userSettings))
	if err != nil {
		return nil, err
	}
	return json.Marshal(members)
}

// appendAt adds item to the array at path, and creates any missing objects or array
// on the way. The rest of the document is passed on without being decoded.
func appendAt(doc json.RawMessage, item any, path ...string) (json.RawMessage, error) {
	if doc == nil {
		doc = json.RawMessage("null")
	}
	if len(path) == 0 {
		var items []json.RawMessage
		if err := json.Unmarshal(doc, &items); err != nil {
			return nil, fmt.Errorf("not a JSON array: %w", err)
		}
		encoded, err := json.Marshal(item)
		if err != nil {
			return nil, err
		}
		return json.Marshal(append(items, encoded))
	}

	var members rawObject
	if err := json.Unmarshal(doc, &members); err != nil {
		return nil, fmt.Errorf("not a JSON object: %w", err)
	}
	member, err := appendAt(members[path[0]], item, path[1:]...)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path[0], err)
	}
	if members == nil {
		members = rawObject{}
	}
	members[path[0]] = member
	return json.Marshal(members)
}

func writeJSON(dir, name string, value any) (string, error) {
	data, err := json.MarshalIndent(value, "", "  ")
	if err != nil {
		return "", err
	}
	path := filepath.Join(dir, name)
	return path, os.WriteFile(path, data, 0o600)
}
