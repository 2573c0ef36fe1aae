package harness

// Kind is what happened in a harness.
type Kind string

// The events that adapters report.
const (
	Ignored    Kind = ""
	Started    Kind = "started"     // a conversation began, resumed, or was cleared or compacted
	Prompted   Kind = "prompted"    // a prompt was submitted
	BeforeTool Kind = "before_tool" // a tool is about to run
	AfterTool  Kind = "after_tool"  // a tool ran, well or badly
	Asking     Kind = "asking"      // a permission dialog opened
	TurnEnded  Kind = "turn_ended"
	TurnFailed Kind = "turn_failed"
	Compacting Kind = "compacting"
	Compacted  Kind = "compacted" // a compaction succeeded, whoever asked for it
	Measured   Kind = "measured"  // nothing happened but the Reading or the State
)

// Event is a hook payload in the words that all harnesses share.
type Event struct {
	Kind Kind
	Name string // the harness's own name for the event
	// Native is the conversation. It is empty for a sub-agent's event.
	Native Native
	Dir    string // the harness's working directory
	// Text is the prompt, the closing words of a turn, or why a turn failed.
	Text    string
	Command string   // the shell command of a tool event
	Paths   []string // the absolute paths that a tool event writes
	// Reading and State are for a harness that pushes them with its events.
	Reading Reading
	State   State
	// Full says that the harness will compact, unannounced, before it sends this
	// prompt or tool result. The packet goes with it, and so outlasts that. It is also
	// set on a prompt when the harness has dropped the packet that it had.
	Full bool
}

// Answer is what stepseal tells a harness about an event.
type Answer struct {
	Context string // text for the model, on Started, Prompted and AfterTool
	Deny    string // why the tool may not run, on BeforeTool
}
