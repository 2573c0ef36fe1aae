package codex

import (
	"fmt"
	"slices"

	"github.com/stepseal/stepseal/session/harness"
	"github.com/stepseal/stepseal/session/harness/internal/argv"
)

var grammar = argv.Grammar{
	Valued: []string{
		"--add-dir", "-a", "--ask-for-approval", "-C", "--cd", "-c", "--config", "--disable", "--enable",
		"--local-provider", "-m", "--model", "-p", "--profile", "--remote", "--remote-auth-token-env",
		"-s", "--sandbox",
	},
	Variadic: []string{"-i", "--image"},
}

var (
	// passthroughOptions make the harness print and exit, or move the conversation out of this terminal.
	passthroughOptions   = []string{"-h", "--help", "-V", "--version", "--remote", "--cloud"}
	conversationCommands = []string{"resume", "fork"}
	// subcommands open no conversation. Those of other versions are learnt from the help.
	subcommands = []string{
		"a", "agents", "app", "app-server", "apply", "archive", "cloud", "completion", "debug", "delete", "doctor",
		"e", "exec", "exec-server", "execpolicy", "features", "help", "login", "logout", "mcp", "mcp-server",
		"migrate-nfs-db", "migrate-rollouts", "plugin", "queue", "remote-control", "review", "sandbox",
		"unarchive", "update",
	}
)

// isPassthrough reports whether args ask for something other than a conversation in this terminal.
func isPassthrough(args []string) bool {
	line := grammar.Parse(args)
	return line.Has(passthroughOptions...) || slices.Contains(subcommands, line.Verb)
}

// Launch puts our options after the user's, because Codex uses the last override of each key.
func (adapter) Launch(spec harness.Spec) (harness.Launch, error) {
	launcher, configuredArgs := argv.Split(spec.Command, program)
	line := grammar.Parse(slices.Concat(configuredArgs, spec.Args))
	if spec.Resume.ID != "" && !resumesConversation(line) {
		line = grammar.Parse(slices.Concat([]string{"resume", spec.Resume.ID}, configuredArgs, spec.Args))
	}

	options, err := overrideOptions(spec, line.Values("-c", "--config"))
	if err != nil {
		return harness.Launch{}, err
	}
	if limit := compactionLimit(spec, line); limit > 0 {
		options = append(options, "-c", fmt.Sprintf("model_auto_compact_token_limit=%d", limit))
	}
	// In Codex's shared background server, the agent would outlive its session,
	// and its hooks would not see the session's environment.
	if !line.Has("--no-daemon") {
		options = append(options, "--no-daemon")
	}
	if spec.Model != "" && !line.Has("-m", "--model") {
		options = append(options, "--model="+spec.Model)
	}
	prompt := spec.Prompt
	if !takesPrompt(line) {
		prompt = ""
	}
	launch := harness.Launch{Argv: slices.Concat(launcher, line.With(options, prompt))}
	if slices.Contains(line.Values("--disable"), "hooks") {
		launch.HooksOff = "--disable hooks"
	}
	return launch, nil
}

// resumesConversation reports whether the line continues an earlier conversation.
func resumesConversation(line argv.Line) bool {
	return slices.Contains(conversationCommands, line.Verb)
}

// takesPrompt reports whether one more operand would be read as the prompt.
func takesPrompt(line argv.Line) bool {
	switch {
	case !resumesConversation(line):
		return len(line.Operands) == 0
	case line.Has("--last"):
		return len(line.Operands) == 1
	default:
		return len(line.Operands) == 2 // the verb and the conversation
	}
}
