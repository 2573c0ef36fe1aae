package harness

import (
	"time"

	"github.com/stepseal/stepseal/session/harness/internal/argv"
)

// The MCP server that every launch offers to its agent.
const (
	// MCPServerName is the server's name, and the prefix of its tools' names.
	MCPServerName = "stepseal"
	// ToolTimeout is how long a harness must let one of its tools run.
	ToolTimeout = 2 * time.Minute
)

// Adapter is what stepseal needs from every harness.
type Adapter interface {
	// Info describes the harness.
	Info() Info
	// Launch plans the command line. It may write files in spec.RunDir only.
	Launch(spec Spec) (Launch, error)
	// Parse reads one hook payload. If the payload is irrelevant, or comes from a
	// version that the adapter does not understand, the event's kind is Ignored.
	Parse(payload []byte) (Event, error)
	// Reply returns what the hook prints for an answer, or nil for an empty answer.
	Reply(ev Event, answer Answer) []byte
	// Resumable reports whether the native session still exists.
	Resumable(native NativeSession) bool
	// Ready reports whether the screen shows an empty prompt and no dialog. Callers
	// use it only to avoid typing, and never to infer the harness's state.
	Ready(screen []Line) bool
}

// Info describes a harness.
type Info struct {
	Name    string   // as typed and stored: "claude-code"
	Aliases []string // other accepted names: "claude"
	Title   string   // as shown: "Claude Code"
	Command []string // the program and any fixed arguments
	Install string   // the command that installs it
	// MarkerVariables are the variables that the harness sets for the commands it runs.
	MarkerVariables []string
	// CompactCommand is the text that asks the harness to compact its context, or "" if it cannot.
	CompactCommand string
	// TestedVersion is the version that the conformance tests run, as --version prints it.
	TestedVersion string
	// Models are a few names to offer in the menu. The user may name any other model.
	Models []string
	// Instructions are the project files that the harness loads by itself, in order
	// of preference. It reads the first one that exists.
	Instructions []string
	// SlowEnter is true if Enter submits only after the text before it has been drawn.
	SlowEnter bool
	// SlowExit is true if the harness may need more than a few seconds to end once it is asked to.
	SlowExit bool
	// PacketOnPrompt is true if the harness loses context that is given at the start.
	// The packet then goes with the next prompt or tool result instead.
	PacketOnPrompt bool
	// HasHooks is true if the harness reports its events and receives the packet through hooks.
	HasHooks bool
	// IsPerson is true if commands in this harness come from a person, not from an agent.
	IsPerson bool
	// IsPassthrough reports whether the user's arguments ask for something other than a
	// conversation in this terminal, such as `claude -p` or `codex login`.
	// stepseal runs such a command without a session. A nil function means false.
	// It need know only what the harness's --help does not tell.
	IsPassthrough func(args []string) bool
	// Grammar lists the options that the adapter knows to take values.
	Grammar argv.Grammar
	// ConversationCommands are the commands in the harness's --help that do open a conversation.
	ConversationCommands []string
}

// Spec is what a session wants launched. If Args name a model, a prompt or a
// conversation, they take precedence over Model, Prompt and Resume.
type Spec struct {
	Command []string      // Info.Command or the configured one, with the program resolved
	Args    []string      // the user's own arguments
	Env     []string      // the environment that the harness will get
	Dir     string        // its working directory
	RunDir  string        // a private directory for this launch
	Self    string        // the absolute path of the stepseal binary
	Packet  string        // the path of the packet, which is kept current
	Model   string        // optional
	Prompt  string        // optional: a short first message, submitted at once
	Resume  NativeSession // optional: the native session to continue
	// CompactAt is passed to the harness's own auto-compaction, if that can be configured
	// and the user has not configured it. stepseal itself compacts only an idle harness,
	// so it cannot help during a long turn.
	CompactAt Threshold
	// ForwardEnv names the variables of Env that `stepseal mcp` needs.
	ForwardEnv []string
	// StopAtLimit is true if the harness must not continue by itself once a usage limit has reset.
	StopAtLimit bool
	// Ask, if set, runs the harness with arguments that only make it print, once for each version.
	Ask func(args ...string) ([]byte, error)
}

// Launch is a planned command.
type Launch struct {
	Argv []string
	Env  []string // added to Spec.Env
	// HooksOff names the user's option or setting that turns stepseal's hooks off, if there is one.
	HooksOff string
	// DefersPrompt is true if Argv leaves out Spec.Prompt, which the session must type once the harness is ready.
	DefersPrompt bool
	// LoadsLate is true if the harness takes a prompt before it has loaded the conversation that it resumes.
	LoadsLate bool
}

// NativeSession points at a harness's own conversation.
type NativeSession struct {
	ID         string `json:"id"`
	Transcript string `json:"transcript"`
}

// Line is one row of a harness's screen.
type Line struct {
	Text string
	// Typed is Text with its dim cells blanked, so that a placeholder or a
	// suggestion is not mistaken for a draft.
	Typed string
}
