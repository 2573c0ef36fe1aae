package gemini

import (
	"path/filepath"
	"slices"

	"github.com/stepseal/stepseal/session/harness"
	"github.com/stepseal/stepseal/session/harness/internal/argv"
)

const serversOption = "--allowed-mcp-server-names"

var grammar = argv.Grammar{
	Valued: []string{
		"--admin-policy", serversOption, "--allowed-tools", "--approval-mode", "--delete-session",
		"-e", "--extensions", "--fake-responses", "-i", "--prompt-interactive", "--include-directories",
		"-m", "--model", "-o", "--output-format", "--policy", "-p", "--prompt", "--record-responses",
		"--session-file", "--session-id",
	},
	Optional: []string{"-r", "--resume", "-w", "--worktree"},
}

var (
	// directOptions print and exit, or hold the conversation somewhere else.
	directOptions = []string{
		"-p", "--prompt", "-h", "--help", "-v", "--version", "-l", "--list-extensions",
		"--list-sessions", "--delete-session", "--acp", "--experimental-acp",
	}
	subcommands = []string{"extension", "extensions", "gemma", "hook", "hooks", "mcp", "skill", "skills"}
	// conversationOptions choose which conversation to hold.
	conversationOptions = []string{"-r", "--resume", "--session-id", "--session-file"}
)

func direct(args []string) bool {
	line := grammar.Parse(args)
	return line.Has(directOptions...) || slices.Contains(subcommands, line.Verb)
}

// Launch never repeats an option of the user's: Gemini CLI makes a list of the values.
func (adapter) Launch(spec harness.Spec) (harness.Launch, error) {
	env, err := makeOverlay(spec)
	if err != nil {
		return harness.Launch{}, err
	}
	launcher, fixed := argv.Split(spec.Command, program)
	line := grammar.Parse(slices.Concat(fixed, spec.Args))

	var options []string
	if line.Has(serversOption) {
		options = append(options, serversOption+"="+harness.Server)
	}
	if spec.Model != "" && !line.Has("-m", "--model") {
		options = append(options, "--model="+spec.Model)
	}
	// It exits if asked for a conversation that was held in another directory.
	project := filepath.Dir(filepath.Dir(spec.Resume.Transcript))
	if spec.Resume.ID != "" && !line.Has(conversationOptions...) && belongsTo(project, spec.Dir) {
		options = append(options, "--resume="+spec.Resume.ID)
	}
	if spec.Prompt != "" && len(line.Operands) == 0 && !line.Has("-i", "--prompt-interactive") {
		options = append(options, "--prompt-interactive="+spec.Prompt)
	}
	return harness.Launch{Argv: slices.Concat(launcher, line.With(options, "")), Env: env}, nil
}
