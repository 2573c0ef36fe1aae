package profile

import (
	"cmp"
	"errors"
	"slices"
	"strconv"
	"strings"

	"github.com/stepseal/stepseal/handoff/record"
	"github.com/stepseal/stepseal/session/harness"
	"github.com/stepseal/stepseal/session/harness/hooks"
	"github.com/stepseal/stepseal/session/harness/internal/entry"
	"github.com/stepseal/stepseal/session/harness/internal/jsonl"
)

// transcript says where a harness keeps its conversations, as JSON lines, and what their rows mean.
type transcript struct {
	// Files lists where a conversation may be. The first path whose variables are all set is used.
	Files []string `toml:"files"`
	// Session and Dir are fields of the first row.
	Session field `toml:"session"`
	Dir     field `toml:"dir"`
	// ID and Time are fields of every row.
	ID   field `toml:"id"`
	Time field `toml:"time"`

	Calls   callRule    `toml:"calls"`
	Entries []entryRule `toml:"entries"`
	Usage   usageRule   `toml:"usage"`
	Spent   spentRule   `toml:"spent"`
	Limit   limitRule   `toml:"limit"`
}

// callRule finds the tool calls, so that a later row can refer to one by its id.
type callRule struct {
	selector
	ID    field `toml:"id"`
	Tool  field `toml:"tool"`
	Input field `toml:"input"`
}

// entryRule makes an entry of the record from a row. Every rule that matches makes one.
type entryRule struct {
	selector
	Kind  record.Kind `toml:"kind"`
	Text  field       `toml:"text"`
	About field       `toml:"about"`
	Exit  field       `toml:"exit"`
	// Call is the id of the tool call that a command, an edit or a refusal is about.
	Call field `toml:"call"`
	// Approved says that the plans which the rule finds were approved, and not refused.
	Approved bool `toml:"approved"`
	// List names a to-do list. Text and Done then apply to each of its members, which they see as "item".
	List field     `toml:"list"`
	Done condition `toml:"done"`
}

func (t transcript) validate() error {
	for _, rule := range t.Entries {
		err := checkChoice("a kind in transcript.entries", rule.Kind,
			record.Prompt, record.Injected, record.Reply, record.Summary, record.Answer, record.Plan, record.Todos,
			record.Command, record.Edit, record.Refusal)
		if err != nil {
			return err
		}
		needsCall := rule.Kind == record.Command || rule.Kind == record.Edit || rule.Kind == record.Refusal
		if needsCall && (rule.Call == "" || t.Calls.ID == "") {
			return errors.New("a command, an edit or a refusal in transcript.entries needs call, and transcript.calls needs id")
		}
		if rule.Kind == record.Todos && (rule.List == "" || rule.Text == "" || len(rule.Done) == 0) {
			return errors.New("a to-do list in transcript.entries needs list, text and done")
		}
	}
	for _, path := range t.Files {
		if !strings.Contains(path, "{session}") {
			return errors.New("each path in transcript.files must contain {session}")
		}
	}
	return nil
}

// maxOpenCalls is how many of the latest tool calls a row can refer to.
const maxOpenCalls = 64

// callPlace is what a cursor keeps of a tool call. It has no text, because a cursor is not redacted.
type callPlace struct {
	ID     string `json:"id"`
	Offset int64  `json:"at"`
}

// reader is one read of a transcript.
type reader struct {
	profile *Profile
	path    string
	calls   []callPlace
}

// ReadTranscript implements [harness.TranscriptReader].
func (a adapter) ReadTranscript(native harness.NativeSession, from harness.Cursor, add func(record.Entry) error) (harness.TranscriptRead, error) {
	r := reader{profile: a.profile, path: native.Transcript}
	return jsonl.Follow(native.Transcript, from, &r.calls, func(line *jsonl.Line) error {
		var row object
		if !line.Decode(&row) {
			return nil
		}
		for _, e := range r.readRow(row, line.Offset) {
			if err := add(e); err != nil {
				return err
			}
		}
		return nil
	})
}

func (r *reader) readRow(row object, offset int64) (entries []record.Entry) {
	t := r.profile.Transcript
	for _, call := range t.Calls.matches(row) {
		if id := t.Calls.ID.text(call); id != "" {
			r.calls = entry.AppendBounded(r.calls, callPlace{ID: id, Offset: offset}, maxOpenCalls)
		}
	}

	rowID := t.rowID(row, r.path, offset)
	for _, rule := range t.Entries {
		for _, match := range rule.matches(row) {
			e := r.newEntry(rule, match)
			if entry.IsEmpty(e) {
				continue
			}
			e.Key = entry.Key(rowID, string(e.Kind), strconv.Itoa(len(entries)))
			e.At = entry.Time(t.Time.text(row))
			entries = append(entries, e)
		}
	}
	return entries
}

// rowID identifies a row by its place if it has no id.
func (t transcript) rowID(row object, path string, offset int64) string {
	return cmp.Or(t.ID.text(row), path+":"+strconv.FormatInt(offset, 10))
}

func (r *reader) newEntry(rule entryRule, row object) record.Entry {
	tools := r.profile.Tools
	e := record.Entry{Kind: rule.Kind, Text: strings.TrimSpace(rule.Text.text(row)), About: rule.About.text(row)}
	call := r.findCall(rule.Call.text(row))
	switch rule.Kind {
	case record.Prompt:
		e.Text = hooks.TypedText(e.Text)
	case record.Plan:
		e = entry.Plan(e.Text, rule.Approved)
	case record.Todos:
		e = rule.todos(row)
	case record.Command:
		e.About = tools.command(call)
		if code, ok := rule.Exit.value(row).(float64); ok {
			e.Exit = new(int(code))
		}
	case record.Edit:
		e.Paths = tools.files(call)
	case record.Refusal:
		subject := cmp.Or(tools.command(call), strings.Join(tools.files(call), " "))
		e = entry.Refusal(call.tool, subject, e.Text)
	}
	return e
}

// todos returns an empty entry if the row has no list, because an entry with no items says that the list was emptied.
func (rule entryRule) todos(row object) record.Entry {
	if _, isList := rule.List.value(row).([]any); !isList {
		return record.Entry{}
	}
	e := record.Entry{Kind: record.Todos}
	for _, item := range (selector{Each: rule.List}).matches(row) {
		e.Todos = append(e.Todos, record.Todo{Text: strings.TrimSpace(rule.Text.text(item)), Done: rule.Done.holds(item)})
	}
	return e
}

// findCall reads an earlier tool call again. The call is empty if it is not known.
func (r *reader) findCall(id string) toolCall {
	rule := r.profile.Transcript.Calls
	for _, place := range slices.Backward(r.calls) {
		if place.ID != id {
			continue
		}
		for _, call := range rule.matches(jsonl.RowAt[object](r.path, place.Offset)) {
			if rule.ID.text(call) == id {
				return toolCall{tool: rule.Tool.text(call), input: rule.Input.value(call)}
			}
		}
	}
	return toolCall{}
}
