package claudecode

import (
	"cmp"
	"strconv"
	"strings"

	"github.com/stepseal/stepseal/handoff/record"
	"github.com/stepseal/stepseal/session/harness"
	"github.com/stepseal/stepseal/session/harness/internal/entry"
	"github.com/stepseal/stepseal/session/harness/internal/jsonl"
)

// rowMarkers select the lines that are worth decoding.
var rowMarkers = []string{`"parentUuid"`, `"message"`, `"queue-operation"`, `"queued_command"`}

// state is what a reader keeps in its cursor.
type state struct {
	Calls []*call `json:"calls,omitempty"` // the tool calls that have no result yet
	Tasks []task  `json:"tasks,omitempty"`
	// PlanFile is the latest call that wrote to a plan's file.
	PlanFile *call `json:"plan_file,omitempty"`
	// Scheduled has the keys of the prompts that the model scheduled for itself.
	Scheduled []string `json:"scheduled,omitempty"`
	Queue     queue    `json:"queue,omitzero"`
	Branches  branches `json:"branches,omitzero"`
}

// reader turns the rows of one transcript into entries.
type reader struct {
	state
	path string
	add  func(record.Entry) error
	err  error // the first error from add

	// rewoundRanges are the parts of the file that the user took back.
	rewoundRanges [][2]int64
	rewound       []string
}

func (adapter) ReadTranscript(native harness.NativeSession, from harness.Cursor, add func(record.Entry) error) (harness.TranscriptRead, error) {
	r := &reader{path: native.Transcript, add: add}
	read, err := jsonl.Follow(r.path, from, &r.state, r.readLine)
	if err != nil {
		return read, err
	}
	if read.Next != from {
		r.addProposedPlans()
		r.addQueued(r.Queue.Waiting)
		r.addQueued(r.Queue.Taken)
	}
	read.Rewound = r.rewoundKeys()
	return read, r.err
}

func (r *reader) readLine(line *jsonl.Line) error {
	row := &row{offset: line.Offset}
	if !line.Contains(rowMarkers...) || !line.Decode(row) || row.IsSubAgent {
		return nil
	}
	r.Branches.follow(row)
	switch row.Type {
	case "assistant":
		r.readAssistant(row)
	case "user":
		if row.hasResults() {
			r.readResults(row)
		} else {
			r.readPrompt(row)
		}
	case "attachment":
		if row.Attachment.Type == "queued_command" {
			text := typedText(row.Attachment.Prompt)
			r.unqueue(text)
			r.addPrompt(row, row.Attachment.authorship, text)
		}
	case "queue-operation":
		r.readQueueChange(row)
	}
	return r.err
}

func (r *reader) readAssistant(row *row) {
	if row.Message.Model == syntheticModel {
		return
	}
	r.settleTaken(row)
	if text := strings.TrimSpace(row.Message.Content.text()); text != "" {
		r.emit(row, "", record.Entry{Kind: record.Reply, Text: text, Final: row.Message.StopReason == "end_turn"})
	}
	for _, b := range row.Message.Content {
		if b.Type == "tool_use" {
			r.readCall(row, b)
		}
	}
}

// emit adds an entry that comes from a row, and from one of its tool calls if callID is not empty.
func (r *reader) emit(row *row, callID string, e record.Entry) { r.pass(row.stamp(callID, e)) }

func (r *reader) pass(e record.Entry) {
	if r.err == nil {
		r.err = r.add(e)
	}
}

// stamp gives an entry its time, and a key if it has none. The key uses the row's id, which a fork of the conversation keeps.
func (r *row) stamp(callID string, e record.Entry) record.Entry {
	if e.Key == "" {
		id := cmp.Or(r.ID, r.Timestamp, r.Session+strconv.FormatInt(r.offset, 10))
		e.Key = entry.Key(id, callID, string(e.Kind), e.About, e.Text)
	}
	e.At = entry.Time(r.Timestamp)
	return e
}

// rewoundKeys reads the parts that were taken back once more, so that the cursor need not list every key.
func (r *reader) rewoundKeys() []string {
	keys := r.rewound
	for _, part := range r.rewoundRanges {
		again := &reader{path: r.path, add: func(e record.Entry) error {
			keys = append(keys, e.Key)
			return nil
		}}
		r.err = cmp.Or(r.err, jsonl.Between(r.path, part[0], part[1], again.readLine))
		again.addProposedPlans()
	}
	return keys
}
