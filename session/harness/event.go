package harness

// Kind is what happened in a harness.
type Kind string

// The events that adapters report.
const (
	Ignored         Kind = ""
	Started         Kind = "started"     // a conversation began, resumed, or was cleared or compacted
	Prompted        Kind = "prompted"    // a prompt was submitted
	BeforeTool      Kind = "before_tool" // a tool is about to run
	AfterTool       Kind = "after_tool"  // a tool ran, whether or not it succeeded
	PermissionAsked Kind = "asking"      // a permission dialog opened
	TurnEnded       Kind = "turn_ended"
	TurnFailed      Kind = "turn_failed"
	Compacting      Kind = "compacting"
	Compacted       Kind = "compacted" // a compaction succeeded, whoever asked for it
	Measured        Kind = "measured"  // the event only carries a Reading or a State
)

// Event is a hook payload, translated into the form that all harnesses share.
type Event struct {
	Kind Kind
	Name string // the harness's own name for the event
	// Native identifies the conversation. It is empty for a sub-agent's event.
	Native NativeSession
	Dir    string // the harness's working directory
	// Text is the prompt, the last message of a turn, or the reason why a turn failed.
	Text    string
	Command string   // the shell command of a tool event
	Paths   []string // the absolute paths that a tool event writes
	// IsClaim is set on BeforeTool if the tool is stepseal's own, with which a step is claimed.
	IsClaim bool
	// MayTick is set on AfterTool if the tool may have ticked off a to-do, and the transcript will say so only later.
	MayTick bool
	// Reading and State are set if the harness sends them with its events.
	Reading Reading
	State   State
	// WasCleared is set on Started if the harness says that the user cleared the conversation.
	WasCleared bool
	// NeedsPacket asks for the packet to be sent with this prompt or tool result. It is set
	// when the harness is about to compact without announcing it, because a packet sent now
	// survives that compaction. It is also set on a prompt if the harness dropped its packet.
	NeedsPacket bool
}

// Answer is what stepseal tells a harness about an event.
type Answer struct {
	Context string // text for the model, on Started, Prompted and AfterTool
	Deny    string // why the tool may not run, on BeforeTool
}
