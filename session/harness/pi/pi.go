package pi

import (
	"slices"
	"strings"

	"github.com/stepseal/stepseal/assets"
	"github.com/stepseal/stepseal/session/harness"
	"github.com/stepseal/stepseal/session/harness/internal/argv"
	"github.com/stepseal/stepseal/session/harness/internal/plugin"
)

const program = "pi"

type adapter struct {
	plugin.Format
	plugin.Driver
}

// New returns the adapter for pi.
func New() harness.Adapter { return adapter{} }

// Extension returns the text of a file for pi's extensions folder. The file connects a
// pi that stepseal did not start to the stepseal binary at self.
func Extension(self string) string { return plugin.Standalone(assets.PluginPi, self, program) }

func (adapter) Info() harness.Info {
	return harness.Info{
		Name:            program,
		Title:           "pi",
		Command:         []string{program},
		Install:         "npm install -g @earendil-works/pi-coding-agent",
		MarkerVariables: []string{"PI_CODING_AGENT"},
		CompactCommand:  "/compact",
		TestedVersion:   "1.11.0",
		Models:          []string{"anthropic/claude-opus-5-5", "openai/gpt-6.2-sol", "deepseek/deepseek-v4-pro", "moonshotai/kimi-k3"},
		Instructions:    []string{"AGENTS.override.md", "AGENTS.md", "CLAUDE.md"},
		HasHooks:        true,
		IsPassthrough:   isPassthrough,
		Grammar:         grammar,
	}
}

// Parse reads one event. A prompt's text must match the transcript's, so it names its files in the same way.
func (a adapter) Parse(payload []byte) (harness.Event, error) {
	ev, err := a.Format.Parse(payload)
	if ev.Kind == harness.Prompted {
		ev.Text = typedText(ev.Text)
	}
	return ev, err
}

// Options such as -nt and -np are parsed as -n with a value, which does no harm.
var grammar = argv.Grammar{
	Valued: []string{
		"--agent-dir", "--api-key", "--append-system-prompt", "--exclude-tools", "--export", "-e", "--extension", "--fork",
		"--mode", "--model", "--models", "-n", "--name", "--prompt-template", "--provider", "--session", "--session-dir",
		"--session-id", "--skill", "--system-prompt", "--theme", "--thinking", "-t", "--tools", "--tui-mode", "--use-theme",
	},
}

var (
	passthroughOptions = []string{"-p", "--print", "-h", "--help", "-v", "--version", "--export", "--list-models"}
	subcommands        = []string{"auth", "config", "install", "list", "mcp", "remove", "uninstall", "update"}
	// conversationOptions choose which conversation to open.
	conversationOptions = []string{"-c", "--continue", "-r", "--resume", "--session", "--session-id", "--fork", "--no-session"}
)

// isPassthrough reports whether args ask for something other than a conversation in this terminal.
func isPassthrough(args []string) bool {
	line := grammar.Parse(args)
	isHeadless := slices.ContainsFunc(line.Values("--mode"), func(mode string) bool { return mode != "text" })
	isSubcommand := len(args) > 0 && slices.Contains(subcommands, args[0])
	return isHeadless || isSubcommand || line.Has(passthroughOptions...)
}

// Launch adds to the user's arguments. Each value is a separate word, because pi does not accept --option=value.
func (adapter) Launch(spec harness.Spec) (harness.Launch, error) {
	extension, err := plugin.Write(assets.PluginPi, spec)
	if err != nil {
		return harness.Launch{}, err
	}
	launcher, configuredArgs := argv.Split(spec.Command, program)
	line := grammar.Parse(slices.Concat(configuredArgs, spec.Args))

	options := []string{"--extension", extension}
	if spec.Model != "" && !grammar.Parse(spec.Args).Has("--model") {
		options = append(options, "--model", spec.Model)
	}
	if spec.Resume.Transcript != "" && !line.Has(conversationOptions...) {
		options = append(options, "--session", spec.Resume.Transcript)
	}
	prompt := spec.Prompt
	if len(line.Operands) > 0 {
		prompt = ""
	}
	return harness.Launch{
		Argv: slices.Concat(launcher, line.With(options, prompt)),
		Env:  []string{"PI_PROGRAM_STATUS=1", plugin.ResetOwnerEnv},
	}, nil
}

// Ready looks for an empty editor, which is one blank row between the last two
// horizontal lines. An open dialog replaces the editor.
func (adapter) Ready(screen []harness.Line) bool {
	isHorizontalLine := func(line harness.Line) bool { return strings.HasPrefix(line.Text, "──") }
	for y, line := range slices.Backward(screen) {
		if isHorizontalLine(line) {
			return y >= 2 && strings.TrimSpace(screen[y-1].Text) == "" && isHorizontalLine(screen[y-2])
		}
	}
	return false
}
