// Package plugin is the Go side of the JavaScript plugins that stepseal loads into
// OpenCode and pi. Those harnesses have no hooks that run a command.
//
// A plugin reports events through `stepseal hook`, in one format for both harnesses.
// It takes orders (submit a prompt, or compact) from a file in the launch's private
// directory. It therefore opens no port and needs no secret.
package plugin

import (
	"encoding/json"
	"os"
	"path/filepath"

	"github.com/stepseal/stepseal/assets"
	"github.com/stepseal/stepseal/session/harness"
	"github.com/stepseal/stepseal/session/harness/hooks"
)

// ResetOwnerEnv must be in every launch's environment. The first process that loads the
// plugin stores its id in this variable. A harness that the agent starts inherits that id,
// and so its copy of the plugin stays inactive.
const ResetOwnerEnv = "STEPSEAL_PLUGIN_PID="

// settings is the `settings` constant at the top of a plugin.
type settings struct {
	Self        string   `json:"self"`
	Flags       []string `json:"flags"` // for `stepseal hook` and `stepseal mcp`
	Server      string   `json:"server"`
	HookTimeout int64    `json:"hookTimeout"` // in milliseconds
	ToolTimeout int64    `json:"toolTimeout"` // in milliseconds
	InputFields []string `json:"inputFields"` // of an unknown tool, which the guard judges
	Orders      string   `json:"orders,omitempty"`
	Session     string   `json:"session,omitempty"`
	// MaxRetryWait, if set, is the longest wait for a retry that does not end the turn. It is in milliseconds.
	MaxRetryWait int64 `json:"maxRetryWait,omitempty"`
	CompactAt    struct {
		Percent int `json:"percent"`
		Tokens  int `json:"tokens"`
	} `json:"compactAt"`
}

// Standalone returns the text of a plugin for a harness that stepseal does not start.
func Standalone(source, self, name string) string {
	return settings{Self: self, Flags: []string{"--harness", name}}.render(source)
}

// Write writes the plugin of one launch, and returns its path.
func Write(source string, spec harness.Spec) (string, error) {
	s := settings{Self: spec.Self, Flags: []string{}, Orders: ordersFile(spec.RunDir), Session: spec.Resume.ID}
	s.CompactAt.Percent = spec.CompactAt.Percent
	s.CompactAt.Tokens = spec.CompactAt.Tokens
	if spec.StopAtLimit {
		s.MaxRetryWait = MaxBackoff.Milliseconds()
	}
	path := filepath.Join(spec.RunDir, "stepseal.js")
	return path, os.WriteFile(path, []byte(s.render(source)), 0o600)
}

// render returns the plugin's full text: its settings, the shared code, and then source.
func (s settings) render(source string) string {
	s.Server = harness.MCPServerName
	s.InputFields = hooks.InputFields()
	s.HookTimeout = hooks.Timeout.Milliseconds()
	s.ToolTimeout = harness.ToolTimeout.Milliseconds()
	data, _ := json.Marshal(s) // Strings and numbers always encode.
	return "// Written by stepseal.\nconst settings = " + string(data) + "\n\n" + assets.PluginRelay + "\n" + source
}
