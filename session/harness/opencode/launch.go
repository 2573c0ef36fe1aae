package opencode

import (
	"cmp"
	"encoding/json"
	"net/url"
	"os"
	"path/filepath"
	"slices"

	"github.com/stepseal/stepseal/assets"
	"github.com/stepseal/stepseal/handoff/env"
	"github.com/stepseal/stepseal/handoff/fault"
	"github.com/stepseal/stepseal/session/harness"
	"github.com/stepseal/stepseal/session/harness/internal/argv"
	"github.com/stepseal/stepseal/session/harness/internal/plugin"
)

// OpenCode adds both of these to its configuration files.
const (
	inlineVariable = "OPENCODE_CONFIG_CONTENT"
	fileVariable   = "OPENCODE_CONFIG"
)

var grammar = argv.Grammar{
	Valued: []string{
		"--agent", "--cors", "--hostname", "--log-level", "--mdns-domain", "-m", "--model", "--port", "--prompt",
		"--replay-limit", "-s", "--session",
	},
}

var subcommands = []string{
	"acp", "agent", "attach", "auth", "completion", "console", "db", "debug", "export", "generate", "github", "import", "mcp",
	"models", "plug", "plugin", "pr", "providers", "run", "serve", "session", "stats", "uninstall", "upgrade", "web",
}

func direct(args []string) bool {
	line := grammar.Parse(args)
	return line.Has("-h", "--help", "-v", "--version") || slices.Contains(subcommands, line.Verb)
}

// Launch adds to the user's arguments. OpenCode reads a repeated option as a
// list, so none is given twice.
func (adapter) Launch(spec harness.Spec) (harness.Launch, error) {
	launcher, fixed := argv.Split(spec.Command, program)
	line := grammar.Parse(slices.Concat(fixed, spec.Args))
	var options []string
	if line.Has("-m", "--model") {
		spec.Model = ""
	}
	if spec.Model != "" {
		options = append(options, "--model="+spec.Model)
	}
	if line.Has("-c", "--continue", "-s", "--session", "--fork") {
		spec.Resume = harness.Native{}
	}
	if spec.Resume.ID != "" {
		options = append(options, "--session="+spec.Resume.ID)
	}
	switch {
	case spec.Prompt == "" || line.Has("--prompt"):
	case spec.Resume.ID == "":
		options = append(options, "--prompt="+spec.Prompt)
	default: // It drops --prompt when it resumes.
		model := cmp.Or(append(line.Values("-m", "--model"), spec.Model)...)
		if err := (plugin.Order{Prompt: spec.Prompt, Session: spec.Resume.ID, Model: model}).Leave(spec.RunDir); err != nil {
			return harness.Launch{}, err
		}
	}
	path, err := plugin.Write(assets.PluginOpenCode, spec)
	if err != nil {
		return harness.Launch{}, err
	}
	variable, err := configure(spec, (&url.URL{Scheme: "file", Path: path}).String())
	return harness.Launch{Argv: slices.Concat(launcher, line.With(options, "")), Env: []string{variable, plugin.Unclaimed}}, err
}

// configure returns the variable that names our plugin beside the user's own.
func configure(spec harness.Spec, location string) (string, error) {
	merged, err := withPlugin(cmp.Or(env.Get(spec.Env, inlineVariable), "{}"), location)
	if err == nil {
		return inlineVariable + "=" + string(merged), nil
	}
	// Theirs may have comments or substitutions, which only OpenCode reads.
	if env.Get(spec.Env, fileVariable) != "" {
		return "", fault.New(fault.Usage, "add a plugin to %s: %v", inlineVariable, err).
			Try("make it plain JSON, or unset %s", fileVariable)
	}
	path := filepath.Join(spec.RunDir, "opencode.json")
	ours, _ := withPlugin("{}", location) // That is an object.
	return fileVariable + "=" + path, os.WriteFile(path, ours, 0o600)
}

// withPlugin leaves the other members undecoded: the order of permissions matters.
func withPlugin(document, location string) ([]byte, error) {
	members := map[string]json.RawMessage{}
	var known struct {
		Plugins []any `json:"plugin"` // each a name, or a name and its options
	}
	if err := cmp.Or(json.Unmarshal([]byte(document), &members), json.Unmarshal([]byte(document), &known)); err != nil {
		return nil, err
	}
	if members == nil {
		members = map[string]json.RawMessage{}
	}
	members["plugin"], _ = json.Marshal(append(known.Plugins, location)) // They have just been decoded.
	return json.Marshal(members)
}
