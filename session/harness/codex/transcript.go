package codex

import (
	"cmp"
	"strconv"
	"strings"

	"github.com/stepseal/stepseal/handoff/record"
	"github.com/stepseal/stepseal/session/harness"
	"github.com/stepseal/stepseal/session/harness/hooks"
	"github.com/stepseal/stepseal/session/harness/internal/entry"
	"github.com/stepseal/stepseal/session/harness/internal/jsonl"
)

const (
	promptItem  = "UserMessage"
	messageItem = "AgentMessage"

	// summaryOpening begins the sentences that Codex puts before a summary.
	summaryOpening = "Another language model started to solve this problem"
	maxPrompts     = 200
)

// state is what a reader keeps in its cursor.
type state struct {
	Dir string `json:"dir,omitempty"`
	counter
	IsPlanning bool    `json:"planning,omitempty"` // the turn is in plan mode
	Plan       *place  `json:"plan,omitempty"`     // a plan that the user has not answered
	Goal       string  `json:"goal,omitempty"`     // the key of the conversation's goal
	Calls      []*call `json:"calls,omitempty"`    // the tool calls that have no result yet
	// Prompts are where an older version's rewind can go back to.
	Prompts []rewindPoint `json:"prompts,omitempty"`
}

// counter identifies a message, because older versions give it no id. A fork keeps the ids of turns.
type counter struct {
	Turn     string `json:"turn,omitempty"` // or the conversation's id, if turns have none
	Messages int    `json:"messages,omitempty"`
}

// reader turns the rows of one conversation into entries.
type reader struct {
	state
	add func(record.Entry) error
	err error // the first error from add

	rewound  []string
	warnings []string
	// isRereading is set while keys are being collected from rows that were taken back.
	isRereading bool
}

func (adapter) ReadTranscript(native harness.NativeSession, from harness.Cursor, add func(record.Entry) error) (harness.TranscriptRead, error) {
	r := &reader{add: add}
	read, err := jsonl.Follow(native.Transcript, from, &r.state, func(line *jsonl.Line) error {
		row, ok := decodeRow(native.Transcript, line)
		if ok && line.Offset == 0 && row.Payload.Base != nil {
			r.inherit(row)
		}
		if ok {
			r.readRow(row)
		}
		return r.err
	})
	if err != nil {
		return read, err
	}
	if r.Plan != nil && read.Next != from {
		r.addProposal()
	}
	read.Rewound = r.rewound
	read.Warnings = append(r.warnings, read.Warnings...)
	return read, r.err
}

func (r *reader) readRow(row *row) {
	p := &row.Payload
	switch cmp.Or(p.Type, row.Type) {
	case "session_meta", "":
		r.beginTurn(p.ID)
		r.Dir = cmp.Or(p.Dir, r.Dir)
	case "turn_context":
		r.Dir = cmp.Or(p.Dir, r.Dir)
	case turnStarted, "turn_started":
		r.beginTurn(p.Turn)
		r.IsPlanning = p.Mode == "plan"
	case "item_completed":
		r.readItem(row)
	case "user_message":
		r.addPrompt(row, p.Message)
	case "agent_message":
		r.addReply(row, p.Message, p.Phase)
	case "message":
		r.readBareMessage(row)
	case "exec_command_end":
		r.addCommand(row, p.CallID, p.outcome)
	case "patch_apply_end":
		r.addEdit(row, p.CallID, p.outcome)
	case "function_call", "custom_tool_call", "local_shell_call":
		r.readCall(row)
	case "function_call_output", "custom_tool_call_output":
		r.readOutput(row)
	case "compacted":
		r.addSummary(row)
	case "thread_goal_updated":
		r.addGoal(row)
	case "thread_rolled_back":
		r.rollBack(row)
	}
}

func (r *reader) readItem(row *row) {
	switch item := &row.Payload.Item; item.Type {
	case promptItem:
		r.addPrompt(row, item.Content.text())
	case messageItem:
		r.addReply(row, item.Content.text(), item.Phase)
	case "CommandExecution":
		r.addCommand(row, item.ID, item.outcome)
	case "FileChange":
		r.addEdit(row, item.ID, item.outcome)
	case "Plan":
		r.Plan = &row.place
	}
}

// readBareMessage reads a message as the model saw it, in the oldest format only. Later
// formats report the user's own prompts as events, apart from all else that has their role.
func (r *reader) readBareMessage(row *row) {
	switch p := &row.Payload; {
	case row.isBare && p.Role == "user":
		r.Dir = cmp.Or(dirInContext(p.Content.text()), r.Dir)
		r.addPrompt(row, p.Content.text())
	case row.isBare && p.Role == "assistant":
		r.addReply(row, p.Content.text(), "")
	}
}

func (r *reader) beginTurn(id string) {
	if id != "" && id != r.Turn {
		r.counter = counter{Turn: id}
	}
}

func (r *reader) addPrompt(row *row, prompt string) {
	point := rewindPoint{Offset: row.place.Offset, counter: r.counter, Plan: r.Plan, IsPlanning: r.IsPlanning}
	r.Prompts = entry.AppendBounded(r.Prompts, point, maxPrompts)
	if row.Ordinal != nil {
		r.Prompts = nil // This version begins a new file at a rewind.
	}
	r.Messages++
	if text := hooks.TypedText(prompt); text == "" {
		r.addAnswersInPrompt(row, prompt)
	} else if !r.answerPlan(row, text) {
		r.emit(row, "", record.Entry{Kind: record.Prompt, Text: text})
	}
}

func (r *reader) addReply(row *row, text, phase string) {
	r.Messages++
	text = strings.TrimSpace(text)
	if text != "" {
		r.emit(row, "", record.Entry{Kind: record.Reply, Text: text, Final: phase == "final_answer"})
	}
}

// addSummary adds nothing if the provider compacted the conversation, because its summary is encrypted.
func (r *reader) addSummary(row *row) {
	text := row.Payload.Message
	if strings.HasPrefix(text, summaryOpening) {
		_, text, _ = strings.Cut(text, "\n")
	}
	text = strings.TrimSpace(text)
	if text != "" {
		r.emit(row, "", record.Entry{Kind: record.Summary, Text: text})
	}
}

// addGoal adds a goal that the user set with /goal. A goal that the model set names its turn.
func (r *reader) addGoal(row *row) {
	objective := hooks.TypedText(row.Payload.Goal.Objective)
	key := entry.Key(objective)
	if objective != "" && key != r.Goal && row.Payload.GoalTurn == "" {
		r.emit(row, "", record.Entry{Kind: record.Prompt, Text: "/goal " + objective})
	}
	r.Goal = key
}

// emit adds an entry that comes from a row. The entries of one kind that one call of a tool gives share a key.
func (r *reader) emit(row *row, callID string, e record.Entry) {
	switch {
	case e.Key != "":
	case callID != "":
		e.Key = entry.Key(callID, string(e.Kind), e.About)
	default:
		e.Key = entry.Key(r.Turn, strconv.Itoa(r.Messages), string(e.Kind), e.About, e.Text)
	}
	e.At = entry.Time(row.Timestamp)
	if r.err == nil {
		r.err = r.add(e)
	}
}
