package gemini

import (
	"path/filepath"
	"slices"

	"github.com/stepseal/stepseal/session/harness"
	"github.com/stepseal/stepseal/session/harness/internal/argv"
	"github.com/stepseal/stepseal/session/harness/internal/home"
	"github.com/stepseal/stepseal/session/internal/jsonc"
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
	// passthroughOptions make the harness print and exit, or move the conversation out of this terminal.
	passthroughOptions = []string{
		"-p", "--prompt", "-h", "--help", "-v", "--version", "-l", "--list-extensions",
		"--list-sessions", "--delete-session", "--acp", "--experimental-acp",
	}
	subcommands = []string{"extension", "extensions", "gemma", "hook", "hooks", "mcp", "skill", "skills"}
	// conversationOptions choose which conversation to open.
	conversationOptions = []string{"-r", "--resume", "--session-id", "--session-file"}
)

// isPassthrough reports whether args ask for something other than a conversation in this terminal.
func isPassthrough(args []string) bool {
	line := grammar.Parse(args)
	return line.Has(passthroughOptions...) || slices.Contains(subcommands, line.Verb)
}

// Launch does not repeat an option that the user gave, because Gemini CLI reads a repeated option
// as a list. For the same reason, repeating serversOption adds our server to the user's list.
func (adapter) Launch(spec harness.Spec) (harness.Launch, error) {
	env, err := makeOverlay(spec)
	if err != nil {
		return harness.Launch{}, err
	}
	launcher, configuredArgs := argv.Split(spec.Command, program)
	line := grammar.Parse(slices.Concat(configuredArgs, spec.Args))

	var options []string
	if line.Has(serversOption) {
		options = append(options, serversOption+"="+harness.MCPServerName)
	}
	if spec.Model != "" && !line.Has("-m", "--model") {
		options = append(options, "--model="+spec.Model)
	}
	// Gemini CLI exits if it is asked to resume a conversation from another directory.
	project := filepath.Dir(filepath.Dir(spec.Resume.Transcript))
	resumes := spec.Resume.ID != "" && !line.Has(conversationOptions...) && isProjectOf(project, spec.Dir)
	if resumes {
		options = append(options, "--resume="+spec.Resume.ID)
	}
	launch := harness.Launch{Env: env, HooksOff: whatTurnsHooksOff(spec), LoadsLate: resumes}
	hasPrompt := spec.Prompt != "" && len(line.Operands) == 0 && !line.Has("-i", "--prompt-interactive")
	// Gemini CLI may submit its first prompt before it has loaded the conversation, and the model then gets no history.
	launch.DefersPrompt = hasPrompt && resumes && launch.HooksOff == ""
	if hasPrompt && !launch.DefersPrompt {
		options = append(options, "--prompt-interactive="+spec.Prompt)
	}
	launch.Argv = slices.Concat(launcher, line.With(options, ""))
	return launch, nil
}

// whatTurnsHooksOff names the user's setting that keeps Gemini CLI from running our hooks, or returns "".
func whatTurnsHooksOff(spec harness.Spec) string {
	for _, folder := range []string{spec.Dir, userHome(spec.Env, spec.Dir)} { // The project's settings override the user's.
		doc, err := jsonc.Parse(string(home.Read(settingsFile(folder))))
		if err != nil {
			continue
		}
		switch string(doc.Get("hooksConfig", "enabled")) {
		case "false":
			return "hooksConfig.enabled"
		case "true":
			return ""
		}
	}
	return ""
}
