package opencode

import (
	"cmp"
	"encoding/json"
	"net/url"
	"os"
	"path/filepath"
	"slices"

	"github.com/stepseal/stepseal/handoff/env"
	"github.com/stepseal/stepseal/handoff/fault"
	"github.com/stepseal/stepseal/session/harness"
	"github.com/stepseal/stepseal/session/harness/internal/argv"
	"github.com/stepseal/stepseal/session/harness/internal/plugin"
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

// isPassthrough reports whether a line asks for something other than a conversation in this terminal.
func isPassthrough(line argv.Line) bool {
	return line.Has("-h", "--help", "-v", "--version") || slices.Contains(subcommands, line.Verb)
}

// Launch adds to the user's arguments. OpenCode reads a repeated option as a
// list, so no option is given twice.
func (a adapter) Launch(spec harness.Spec) (harness.Launch, error) {
	launcher, configuredArgs := argv.Split(spec.Command, a.program())
	line := grammar.Parse(slices.Concat(configuredArgs, spec.Args))

	var options []string
	if line.Has("-m", "--model") {
		spec.Model = ""
	}
	if spec.Model != "" {
		options = append(options, "--model="+spec.Model)
	}
	if line.Has("-c", "--continue", "-s", "--session", "--fork") {
		spec.Resume = harness.NativeSession{}
	}
	if spec.Resume.ID != "" {
		options = append(options, "--session="+spec.Resume.ID)
	}
	hasPrompt := spec.Prompt != "" && !line.Has("--prompt")
	if hasPrompt && spec.Resume.ID == "" {
		options = append(options, "--prompt="+spec.Prompt)
	} else if hasPrompt {
		// OpenCode ignores --prompt when it resumes, so the plugin submits the prompt.
		model := cmp.Or(append(line.Values("-m", "--model"), spec.Model)...)
		order := plugin.Order{Prompt: spec.Prompt, Session: spec.Resume.ID, Model: model}
		if err := order.Queue(spec.RunDir); err != nil {
			return harness.Launch{}, err
		}
	}

	path, err := plugin.Write(a.pluginSource(), spec)
	if err != nil {
		return harness.Launch{}, err
	}
	variable, err := a.pluginEnv(spec.Env, spec.RunDir, path)
	if err != nil {
		return harness.Launch{}, err
	}
	launch := harness.Launch{Argv: slices.Concat(launcher, line.With(options, "")), Env: []string{variable, plugin.ResetOwnerEnv}}
	if line.Has("--pure") {
		launch.HooksOff = "--pure"
	}
	return launch, nil
}

// pluginEnv returns a NAME=VALUE pair that makes OpenCode load the plugin at pluginPath as well as the user's own.
func (a adapter) pluginEnv(environ []string, runDir, pluginPath string) (string, error) {
	// OpenCode merges the configuration in each of these variables with its configuration files.
	inlineConfigVariable := a.variable("CONFIG_CONTENT")
	configFileVariable := a.variable("CONFIG")

	pluginURL := (&url.URL{Scheme: "file", Path: pluginPath}).String()
	merged, err := withPlugin(cmp.Or(env.Get(environ, inlineConfigVariable), "{}"), pluginURL)
	if err == nil {
		return inlineConfigVariable + "=" + string(merged), nil
	}

	// The user's inline configuration may have comments or substitutions that only
	// OpenCode can parse. Leave it as it is, and use the other variable if that is free.
	if env.Get(environ, configFileVariable) != "" {
		return "", fault.New(fault.Usage, "add a plugin to %s: %v", inlineConfigVariable, err).
			Try("make it plain JSON, or unset %s", configFileVariable)
	}
	path := filepath.Join(runDir, a.program()+".json")
	ours, _ := withPlugin("{}", pluginURL) // An empty object always decodes.
	if err := os.WriteFile(path, ours, 0o600); err != nil {
		return "", err
	}
	return configFileVariable + "=" + path, nil
}

// withPlugin adds a plugin to a JSON configuration. It does not decode the other
// members, because that would lose the order of the permissions, which matters.
func withPlugin(document, pluginURL string) ([]byte, error) {
	var members map[string]json.RawMessage
	if err := json.Unmarshal([]byte(document), &members); err != nil {
		return nil, err
	}
	var known struct {
		Plugins []any `json:"plugin"` // each is a name, or a name and its options
	}
	if err := json.Unmarshal([]byte(document), &known); err != nil {
		return nil, err
	}
	if members == nil {
		members = map[string]json.RawMessage{}
	}
	members["plugin"], _ = json.Marshal(append(known.Plugins, pluginURL)) // Decoded JSON always encodes.
	return json.Marshal(members)
}
