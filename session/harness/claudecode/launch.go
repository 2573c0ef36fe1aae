package claudecode

import (
	"slices"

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
	// directOptions print and exit, or hold the conversation somewhere else.
	directOptions = []string{
		"-p", "--print", "-h", "--help", "-v", "--version",
		"--bg", "--background", "--cloud", "--desktop", "--environment", "--tmux",
	}
	subcommands = []string{
		"agents", "attach", "auth", "auto-mode", "doctor", "gateway", "import", "install", "kill", "logs", "mcp",
		"plugin", "plugins", "purge", "respawn", "rm", "setup-token", "stop", "ultrareview", "update", "upgrade",
	}
	// conversationOptions choose which conversation to hold.
	conversationOptions = []string{"-c", "--continue", "-r", "--resume", "--session-id", "--from-pr", "--teleport"}
)

func direct(args []string) bool {
	line := grammar.Parse(args)
	return line.Has(directOptions...) || slices.Contains(subcommands, line.Verb)
}

// Launch adds to the user's arguments. Several --mcp-config add up, but of
// several --settings only the last counts, so ours comes last and holds theirs.
func (adapter) Launch(spec harness.Spec) (harness.Launch, error) {
	servers, err := writeServers(spec)
	if err != nil {
		return harness.Launch{}, err
	}
	// In this place, the option also ends any list that the configured command
	// ends in, which would otherwise swallow the user's prompt.
	launcher, fixed := argv.Split(spec.Command, program)
	line := grammar.Parse(slices.Concat(fixed, []string{"--mcp-config=" + servers}, spec.Args))

	settings, theirs, err := writeSettings(spec, line)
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
	prompt := spec.Prompt
	if len(line.Operands) > 0 {
		prompt = ""
	}
	launch := harness.Launch{Argv: slices.Concat(launcher, line.With(options, prompt))}
	if !line.Has("--autocompact") && !setsCompaction(spec.Env, theirs) {
		launch.Env = compactionEnv(spec.CompactAt)
	}
	return launch, nil
}
