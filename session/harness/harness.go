// Package harness is the boundary between stepseal and an agent's own CLI.
//
// An adapter knows one CLI: how to launch it with hooks and an MCP server for
// this launch only, and how to read what it reports. Adapters keep no state
// and start no process; a session does that.
package harness

import "time"

// The MCP server that every launch offers to its agent.
const (
	// Server is its name, and the prefix of its tools.
	Server = "stepseal"
	// ToolTimeout is how long a harness must let one of its tools run.
	ToolTimeout = 2 * time.Minute
)

// Adapter speaks for one harness.
type Adapter interface {
	// Info describes the harness.
	Info() Info
	// Launch plans the command line. It may write files in spec.RunDir only.
	Launch(spec Spec) (Launch, error)
	// Parse reads one hook payload. A payload of no interest, or from a
	// version that it does not understand, is an event of kind Ignored.
	Parse(payload []byte) (Event, error)
	// Reply is what the hook prints for an answer; nil for an empty one.
	Reply(ev Event, answer Answer) []byte
	// Recall reads what hooks do not report from the native transcript. It is
	// best effort: what cannot be read stays empty.
	Recall(native Native) Memory
	// Resumable reports whether the native session still exists.
	Resumable(native Native) bool
	// Ready reports whether the screen shows an empty prompt with no dialog.
	// It is a veto on typing, never a source of state.
	Ready(screen []Line) bool
}

// Info describes a harness.
type Info struct {
	Name    string   // as typed and stored: "claude-code"
	Aliases []string // other accepted names: "claude"
	Title   string   // as shown: "Claude Code"
	Command []string // the program and any fixed arguments
	Install string   // the command that installs it
	// Markers are the variables that the harness sets for the commands it runs.
	Markers []string
	// Compact is the text that asks it to compact its context, if it can.
	Compact string
	// Tested is the version that the conformance tests run, as --version prints it.
	Tested string
	// Models are a few names for the menu. Any that the harness knows will do.
	Models []string
	// Instructions are the project files that it loads by itself, in order
	// of preference: it reads the first that exists.
	Instructions []string
	// SlowEnter says that Enter submits only once the text before it is drawn.
	SlowEnter bool
	// BriefOnPrompt says that context given at the start is lost, so the packet
	// goes with the next prompt or tool result instead.
	BriefOnPrompt bool
	// Hooks says that it reports its events, and takes the packet, by hook.
	Hooks bool
	// Person says that whoever types here is a person, not an agent.
	Person bool
	// Direct reports whether the user's arguments ask for something other
	// than a conversation in this terminal, such as `claude -p` or
	// `codex login`. Such a command is simply run. Nil means never.
	Direct func(args []string) bool
}

// Spec is what a session wants launched. Where Args name a model, a prompt or
// a conversation, they win over Model, Prompt and Resume.
type Spec struct {
	Command []string // Info.Command or the configured one, with the program resolved
	Args    []string // the user's own arguments
	Env     []string // the environment that the harness will get
	Dir     string   // its working directory
	RunDir  string   // a private directory for this launch
	Self    string   // the absolute path of the stepseal binary
	Packet  string   // the path of the packet, which is kept current
	Model   string   // optional
	Prompt  string   // optional: a short first message, submitted at once
	Resume  Native   // optional: the native session to continue
	// CompactAt goes to the harness's own auto-compaction, if that can be set
	// and the user has not set it, since a long turn is never idle.
	CompactAt Threshold
	// Forward names the variables of Env that `stepseal mcp` needs.
	Forward []string
}

// Launch is a planned command.
type Launch struct {
	Argv []string
	Env  []string // added to Spec.Env
}

// Native points at a harness's own conversation.
type Native struct {
	ID         string `json:"id"`
	Transcript string `json:"transcript"`
}

// Memory is what a transcript says about the agent's last doings.
type Memory struct {
	LastWords   string   // its latest message to the user
	Todos       []Todo   // its latest to-do list
	LastFailure *Failure // its latest failing command, unless that later passed
}

// Ran notes how a command ended. Commands are noted oldest first.
func (m *Memory) Ran(command string, exit int) {
	switch {
	case exit != 0:
		m.LastFailure = &Failure{Command: command, Exit: exit}
	case m.LastFailure != nil && m.LastFailure.Command == command:
		m.LastFailure = nil
	}
}

// Todo is one entry of an agent's own to-do list.
type Todo struct {
	Text string
	Done bool
}

// Failure is a command that an agent saw fail.
type Failure struct {
	Command string
	Exit    int
}

// Line is one row of a harness's screen.
type Line struct {
	Text string
	// Typed is Text with dim cells blanked, so that a placeholder or a
	// suggestion is not taken for a draft.
	Typed string
}
