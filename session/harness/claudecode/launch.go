package claudecode

import (
	"encoding/json"
	"slices"

	"github.com/stepseal/stepseal/handoff/env"
	"github.com/stepseal/stepseal/session/harness"
	"github.com/stepseal/stepseal/session/harness/internal/argv"
)

var grammar = argv.Grammar{
	Valued: []string{
		"--agent", "--agents", "--append-system-prompt", "--append-system-prompt-file", "--autocompact",
		"--debug-file", "--effort", "--environment", "--fallback-model", "--input-format", "--json-schema",
		"--max-budget-usd", "--max-turns", "--model", "-n", "--name", "--output-format", "--permission-mode",
		"--permission-prompt-tool", "--permission-prompts", "--plugin-dir", "--plugin-url",
		"--remote-control-session-name-prefix", "--session-id", "--setting-sources", "--settings",
		"--system-prompt", "--system-prompt-file", "--system-prompt-snapshot",
	},
	Optional: []string{
		"--cloud", "-d", "--debug", "--from-pr", "--prompt-suggestions", "--remote-control",
		"-r", "--resume", "--teleport", "-w", "--worktree",
	},
	Variadic: []string{
		"--add-dir", "--allowedTools", "--allowed-tools", "--betas", "--disallowedTools", "--disallowed-tools",
		"--file", "--mcp-config", "--tools",
	},
}

var (
	// passthroughOptions make the harness print and exit, or move the conversation out of this terminal.
	passthroughOptions = []string{
		"-p", "--print", "-h", "--help", "-v", "--version",
		"--bg", "--background", "--cloud", "--desktop", "--environment", "--tmux",
	}
	subcommands = []string{
		"agents", "attach", "auth", "auto-mode", "doctor", "gateway", "import", "install", "kill", "logs", "mcp",
		"plugin", "plugins", "purge", "respawn", "rm", "setup-token", "stop", "ultrareview", "update", "upgrade",
	}
	// conversationOptions choose which conversation to open.
	conversationOptions = []string{"-c", "--continue", "-r", "--resume", "--session-id", "--from-pr", "--teleport"}
)

// stayInTerminalEnv turns off the view that moves a conversation to a daemon, which all of the user's
// sessions share. There a switch could not stop this agent, and could stop another.
const stayInTerminalEnv = "CLAUDE_CODE_DISABLE_AGENT_VIEW=1"

// isPassthrough reports whether args ask for something other than a conversation in this terminal.
func isPassthrough(args []string) bool {
	line := grammar.Parse(args)
	return line.Has(passthroughOptions...) || slices.Contains(subcommands, line.Verb)
}

// Launch adds to the user's arguments. Claude Code combines repeated --mcp-config options,
// but uses only the last --settings. Ours therefore comes last and includes the user's.
func (adapter) Launch(spec harness.Spec) (harness.Launch, error) {
	servers, err := writeServers(spec)
	if err != nil {
		return harness.Launch{}, err
	}
	// --mcp-config goes before the user's arguments. If the configured command ends with an
	// option that takes a list, this ends the list, which would otherwise absorb the user's prompt.
	launcher, configuredArgs := argv.Split(spec.Command, program)
	line := grammar.Parse(slices.Concat(configuredArgs, []string{"--mcp-config=" + servers}, spec.Args))

	settings, userSettings, err := writeSettings(spec, line)
	if err != nil {
		return harness.Launch{}, err
	}
	options := []string{"--settings", settings}
	if spec.Model != "" && !grammar.Parse(spec.Args).Has("--model") {
		options = append(options, "--model="+spec.Model)
	}
	if spec.Resume.ID != "" && !line.Has(conversationOptions...) {
		options = append(options, "--resume="+spec.Resume.ID)
	}
	hooksOff := whatTurnsHooksOff(spec.Env, line, userSettings)
	if hooksOff != "" && !line.Has("--append-system-prompt", "--append-system-prompt-file") {
		options = append(options, "--append-system-prompt-file="+spec.Packet)
	}
	prompt := spec.Prompt
	if len(line.Operands) > 0 {
		prompt = ""
	}
	launch := harness.Launch{Argv: slices.Concat(launcher, line.With(options, prompt)), Env: []string{stayInTerminalEnv}, HooksOff: hooksOff}
	if !line.Has("--autocompact") && !userSetsCompaction(spec.Env, userSettings) {
		launch.Env = append(launch.Env, compactionEnv(spec.CompactAt)...)
	}
	return launch, nil
}

// whatTurnsHooksOff names the option, variable or setting that keeps Claude Code from running our hooks, or returns "".
func whatTurnsHooksOff(environ []string, line argv.Line, userSettings settingsLayers) string {
	var merged struct {
		IsDisabled bool `json:"disableAllHooks"`
	}
	for _, layer := range userSettings {
		_ = json.Unmarshal(layer, &merged) // Claude Code also ignores a broken file.
	}
	switch {
	case line.Has("--bare"):
		return "--bare"
	case line.Has("--safe-mode"):
		return "--safe-mode"
	case env.Get(environ, "CLAUDE_CODE_SIMPLE") == "1":
		return "CLAUDE_CODE_SIMPLE"
	case merged.IsDisabled:
		return "disableAllHooks"
	}
	return ""
}
