package pi

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"github.com/stepseal/stepseal/handoff/lazy"
	"github.com/stepseal/stepseal/handoff/record"
	"github.com/stepseal/stepseal/session/harness"
	"github.com/stepseal/stepseal/session/harness/hooks"
	"github.com/stepseal/stepseal/session/harness/internal/entry"
	"github.com/stepseal/stepseal/session/harness/internal/jsonl"
)

// progress is what later rows depend on. It is stored in the cursor, so it points to text instead of holding it.
type progress struct {
	Dir     string `json:"dir,omitempty"`
	Leaf    string `json:"leaf,omitempty"`  // the id of the latest row
	ReplyAt int64  `json:"reply,omitempty"` // the offset of the latest reply
	// NoteAt is the offset of a note from stepseal's extension that says what the user typed for the next prompt.
	NoteAt int64 `json:"note,omitempty"`
}

// reader turns rows into entries.
type reader struct {
	progress
	path  string
	reply content // the latest reply; nil if it has yet to be read again
}

// ReadTranscript implements [harness.TranscriptReader].
func (adapter) ReadTranscript(native harness.NativeSession, from harness.Cursor, add func(record.Entry) error) (harness.TranscriptRead, error) {
	r := reader{path: native.Transcript}
	tree := branches{path: native.Transcript}
	read, err := jsonl.Follow(native.Transcript, from, &r.progress, func(line *jsonl.Line) error {
		var current row
		if !line.Decode(&current) {
			return nil
		}
		if current.Type != headerType && current.ID != "" {
			if err := tree.observe(line, current.Parent, r.progress, add); err != nil {
				return err
			}
			r.Leaf = current.ID
		}
		return addAll(add, r.entriesOf(line.Offset, current))
	})
	if err == nil && tree.hasMoved {
		read.Rewound, err = tree.rewound(r.progress)
	}
	return read, err
}

func addAll(add func(record.Entry) error, list []record.Entry) error {
	for _, e := range list {
		if err := add(e); err != nil {
			return err
		}
	}
	return nil
}

// entriesOf returns a row's entries. Their keys do not use the row's id, because
// pi makes up new ids when it migrates a file from version 1.
func (r *reader) entriesOf(offset int64, current row) []record.Entry {
	switch {
	case current.Message.Role == "assistant":
		r.ReplyAt = offset
		r.reply = current.Message.Content
	case current.CustomType == noteType:
		r.NoteAt = offset
	}
	list := slices.DeleteFunc(r.translate(current), entry.IsEmpty)
	for i := range list {
		e := &list[i]
		e.At = entry.Time(current.Time)
		e.Key = entry.Key(current.Time, strconv.Itoa(i), string(e.Kind), cmp.Or(current.Message.CallID, current.Message.Content.text(), e.About+e.Text))
	}
	return list
}

func (r *reader) translate(current row) []record.Entry {
	switch current.Type {
	case headerType:
		r.Dir = current.Dir
	case "message":
		return r.translateMessage(current.Message)
	case "compaction":
		return []record.Entry{{Kind: record.Summary, Text: strings.TrimSpace(current.Summary)}}
	case "branch_summary": // It tells of an abandoned attempt, and does not replace a compaction's summary.
		return []record.Entry{{Kind: record.Reply, Text: strings.TrimSpace(current.Summary)}}
	case "custom", "custom_message":
		return r.translateCustom(current)
	}
	return nil
}

func (r *reader) translateMessage(m message) []record.Entry {
	switch m.Role {
	case "user":
		text := typedText(m.Content.text())
		if r.NoteAt > 0 {
			text = typedText(jsonl.RowAt[row](r.path, r.NoteAt).Data.Typed)
			r.NoteAt = 0
		}
		return []record.Entry{{Kind: record.Prompt, Text: text}}
	case "assistant":
		return []record.Entry{{Kind: record.Reply, Text: m.Content.text(), Final: m.StopReason == "stop"}}
	case "toolResult":
		return append(r.translateResult(m), r.nestedEdits(m))
	case "bashExecution":
		if !m.IsPrivate {
			return []record.Entry{{Kind: record.Command, About: m.Command, Text: strings.TrimSpace(m.Output), Exit: m.Exit}}
		}
	}
	return nil
}

// translateCustom reads the rows of the plan mode that comes with pi.
func (r *reader) translateCustom(current row) []record.Entry {
	switch current.CustomType {
	case "plan-mode-execute":
		_, steps, _ := strings.Cut(current.Content.text(), "Remaining steps:\n")
		steps, _, _ = strings.Cut(steps, "\n\nStart with: ")
		return []record.Entry{entry.Plan(steps, true)}
	case "plan-mode":
		e := record.Entry{Kind: record.Todos}
		for _, todo := range current.Data.Todos {
			e.Todos = append(e.Todos, record.Todo{Text: todo.Text, Done: todo.Completed})
		}
		return []record.Entry{e}
	}
	return nil
}

var (
	// exitCodePattern matches the last line of a failed command's result.
	exitCodePattern = lazy.Regexp(`^Command exited with code (\d{1,3})$`)
	// refusalPattern matches the reason that an extension gives when the user says no. pi itself never asks.
	refusalPattern = lazy.Regexp(`(?i)^(blocked|denied|refused|rejected) by (the )?user\.?$`)
)

func (r *reader) translateResult(m message) []record.Entry {
	args := r.argumentsOf(m.CallID)
	output := m.Content[:min(1, len(m.Content))].text() // An extension, such as stepseal's, may have added blocks.
	switch {
	case m.Failed && refusalPattern().MatchString(output):
		return []record.Entry{entry.Refusal(m.Tool, cmp.Or(args.Command, args.Path), "")}
	case m.Tool == "bash":
		return []record.Entry{commandEntry(args.Command, output, m.Failed)}
	case m.Failed:
		return nil
	case isEditTool(m.Tool):
		return []record.Entry{r.editEntry(args.Path)}
	case m.Tool == "todo" && m.Details.Todos != nil:
		return []record.Entry{{Kind: record.Todos, Todos: m.Details.Todos}}
	case m.Tool == "question" || m.Tool == "questionnaire":
		return m.Details.answers()
	}
	return nil
}

// argumentsOf finds a call in the latest reply. pi saves all of a reply's results before the next reply.
func (r *reader) argumentsOf(callID string) arguments {
	if r.reply == nil {
		r.reply = jsonl.RowAt[row](r.path, r.ReplyAt).Message.Content
	}
	for _, b := range r.reply {
		if b.ID == callID {
			return b.Arguments
		}
	}
	return arguments{}
}

// commandEntry leaves the exit code unknown if the command was blocked, stopped or timed out.
func commandEntry(command, output string, failed bool) record.Entry {
	e := record.Entry{Kind: record.Command, About: command, Text: output}
	lastLineStart := strings.LastIndexByte(output, '\n') + 1
	if !failed {
		e.Exit = new(0)
	} else if match := exitCodePattern().FindStringSubmatch(output[lastLineStart:]); match != nil {
		exit, _ := strconv.Atoi(match[1]) // The pattern matched only digits.
		e.Exit = &exit
		e.Text = strings.TrimSpace(output[:lastLineStart])
	}
	return e
}

func isEditTool(name string) bool { return name == "edit" || name == "write" }

func (r *reader) editEntry(paths ...string) record.Entry {
	for i, path := range paths {
		paths[i] = strings.TrimPrefix(path, "@") // pi accepts a mention as a path.
	}
	return record.Entry{Kind: record.Edit, Paths: hooks.AbsolutePaths(r.Dir, paths...)}
}

// nestedEdits lists the files that a tool wrote by calling other tools.
func (r *reader) nestedEdits(m message) record.Entry {
	var paths []string
	for _, call := range m.Nested.Calls {
		if isEditTool(call.Tool) && call.Status == "ok" {
			paths = append(paths, call.Arguments.Path)
		}
	}
	return r.editEntry(paths...)
}

func (d details) answers() []record.Entry {
	if d.Cancelled {
		return nil
	}
	list := []record.Entry{{Kind: record.Answer, About: d.Question, Text: d.Answer}}
	for _, question := range d.Questions {
		for _, answer := range d.Answers {
			if answer.ID == question.ID {
				list = append(list, record.Entry{Kind: record.Answer, About: question.Prompt, Text: answer.Label})
			}
		}
	}
	return list
}
