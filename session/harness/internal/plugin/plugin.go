// Package plugin is the Go side of the JavaScript that stepseal puts inside
// OpenCode and pi, which have no hooks that run a command.
//
// A plugin reports through `stepseal hook`, in one format for both harnesses,
// and takes orders from a file in the launch's private directory. So it opens
// no port, and needs no secret.
package plugin

import (
	"encoding/json"
	"os"
	"path/filepath"

	"github.com/stepseal/stepseal/assets"
	"github.com/stepseal/stepseal/session/harness"
	"github.com/stepseal/stepseal/session/harness/hooks"
)

// Unclaimed belongs in a launch's environment. The first process to load the
// plugin puts its id there, and any harness that its agent starts stands back.
const Unclaimed = "STEPSEAL_PLUGIN_PID="

// settings is what a plugin is told.
type settings struct {
	Self        string   `json:"self"`
	Flags       []string `json:"flags"` // for `stepseal hook` and `stepseal mcp`
	Server      string   `json:"server"`
	HookTimeout int64    `json:"hookTimeout"` // in milliseconds
	ToolTimeout int64    `json:"toolTimeout"` // likewise
	Orders      string   `json:"orders,omitempty"`
	Session     string   `json:"session,omitempty"`
	CompactAt   struct {
		Percent int `json:"percent"`
		Tokens  int `json:"tokens"`
	} `json:"compactAt"`
}

// Standalone is the text of a plugin for a harness that stepseal does not start.
func Standalone(source, self, name string) string {
	return settings{Self: self, Flags: []string{"--harness", name}}.above(source)
}

// Write writes the plugin of one launch, and returns its path.
func Write(source string, spec harness.Spec) (string, error) {
	s := settings{Self: spec.Self, Flags: []string{}, Orders: ordersFile(spec.RunDir), Session: spec.Resume.ID}
	s.CompactAt.Percent = spec.CompactAt.Percent
	s.CompactAt.Tokens = spec.CompactAt.Tokens
	path := filepath.Join(spec.RunDir, "stepseal.js")
	return path, os.WriteFile(path, []byte(s.above(source)), 0o600)
}

func (s settings) above(source string) string {
	s.Server, s.HookTimeout, s.ToolTimeout = harness.Server, hooks.Timeout.Milliseconds(), harness.ToolTimeout.Milliseconds()
	data, _ := json.Marshal(s) // Strings and numbers always encode.
	return "// Written by stepseal.\nconst settings = " + string(data) + "\n\n" + assets.PluginRelay + "\n" + source
}
