package gemini

import (
	"bytes"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/stepseal/stepseal/handoff/lazy"
	"github.com/stepseal/stepseal/handoff/record"
	"github.com/stepseal/stepseal/session/harness"
	"github.com/stepseal/stepseal/session/harness/internal/entry"
	"github.com/stepseal/stepseal/session/harness/internal/jsonl"
)

const (
	// summaryReply follows the summary in a compacted conversation. Gemini CLI writes it in the model's role.
	summaryReply      = "Got it. Thanks for the additional context!"
	interruptedReply  = "[The previous response was interrupted before it completed.]"
	userCommandPrefix = "I ran the following shell command:\n"
	// copyInterval is the longest gap between two rows of a copy, which Gemini CLI writes all at once.
	copyInterval = time.Second
)

// progress is what later rows depend on. It is stored in the cursor.
type progress struct {
	// HasBegun is set once the transcript has a turn of its own. A copy before that is a saved conversation being loaded.
	HasBegun bool `json:"begun,omitempty"`
}

// reader turns rows into entries. What a message means depends on the one after it, so
// the reader holds each message back until the next one, or until the end of the read.
type reader struct {
	progress
	dir  string // where the conversation took place, if known
	held row
	plan draft
	add  func(message row, e record.Entry) error
}

// ReadTranscript implements [harness.TranscriptReader].
func (adapter) ReadTranscript(native harness.NativeSession, from harness.Cursor, add func(record.Entry) error) (harness.TranscriptRead, error) {
	r := reader{
		dir: projectRoot(filepath.Join(native.Transcript, "../..")),
		add: func(_ row, e record.Entry) error { return add(e) },
	}
	if filepath.Ext(native.Transcript) == documentExtension {
		return r.readDocument(native.Transcript, from)
	}
	var rewindEnd int64
	read, err := jsonl.Follow(native.Transcript, from, &r.progress, func(line *jsonl.Line) error {
		var current row
		if isIdlePatch(line) || isRepeatedResult(line) || !line.Decode(&current) {
			return nil
		}
		if current.RewindTo != "" {
			rewindEnd = line.Offset + int64(len(line.Bytes))
		}
		return r.take(current)
	})
	if err == nil {
		err = r.release(row{})
	}
	if err == nil && rewindEnd > 0 {
		read.Rewound, err = rewoundKeys(native.Transcript, rewindEnd)
	}
	return read, err
}

// isIdlePatch reports whether a line is a patch with no summary. Such a line may repeat the whole conversation.
func isIdlePatch(line *jsonl.Line) bool {
	return bytes.HasPrefix(line.Bytes, []byte(`{"$set":`)) && !line.Contains(summaryReply)
}

// isRepeatedResult reports whether a line only passes the results of tool calls to the model. The calls hold them too.
func isRepeatedResult(line *jsonl.Line) bool {
	start := line.Bytes[:min(len(line.Bytes), 200)]
	return bytes.HasPrefix(start, []byte(`{"id":`)) && bytes.Contains(start, []byte(`"type":"user","content":[{"functionResponse":`))
}

// take reads the next row.
func (r *reader) take(current row) error {
	if current.ID == "" || current.ID != r.held.ID {
		if err := r.release(current); err != nil {
			return err
		}
	}
	r.held = current
	if current.isFromModel() || len(current.Display) > 0 {
		r.HasBegun = true
	}
	r.plan.follow(current.Calls)
	return nil
}

// release adds the entries of the row that was held back.
func (r *reader) release(next row) error {
	held := r.held
	r.held = row{}
	switch {
	case len(held.Set.Messages) > 0:
		return r.emitSummary(held.Set.Messages)
	case held.Type == "user" && isSummaryReply(next):
		return r.emitSummary([]row{held, next})
	case held.Type == "user" && (!r.HasBegun || !isCopy(held, next)):
		return r.emit(held, held.ID+held.Content.text(), userEntries(held)...)
	case held.isFromModel() || (held.Type == "gemini" && !r.HasBegun && !isSummaryReply(held)):
		return r.releaseReply(held, next)
	}
	return nil
}

// emitSummary makes its key from the text, because a summary gets another id each time that the conversation is rewritten.
func (r *reader) emitSummary(messages []row) error {
	summary := summaryIn(messages)
	return r.emit(messages[0], summary, record.Entry{Kind: record.Summary, Text: summary})
}

func (r *reader) releaseReply(reply, next row) error {
	isFinal := len(reply.Calls) == 0 && next.typedText() != ""
	if text := reply.Content.text(); text != interruptedReply {
		if err := r.emit(reply, reply.ID+text, record.Entry{Kind: record.Reply, Text: text, Final: isFinal}); err != nil {
			return err
		}
	}
	for _, c := range reply.Calls {
		if err := r.emit(reply, reply.ID+" "+c.ID, r.callEntries(c)...); err != nil {
			return err
		}
	}
	return nil
}

// emit adds entries that come from a message. Their keys are made from source, which must be unique to them.
func (r *reader) emit(message row, source string, list ...record.Entry) error {
	for i, e := range slices.DeleteFunc(list, entry.IsEmpty) {
		e.At = entry.Time(message.Time)
		e.Key = entry.Key(source, strconv.Itoa(i), string(e.Kind))
		if err := r.add(message, e); err != nil {
			return err
		}
	}
	return nil
}

// isCopy reports whether a row in the user's role repeats an earlier one. After a cancelled turn, Gemini CLI
// writes the whole conversation again with new ids. The copy begins with the session's context,
// and its replies name no model.
func isCopy(prompt, next row) bool {
	if len(prompt.Display) > 0 {
		return false
	}
	hasContext := len(prompt.Content) > 0 && prompt.Content[0].isWrappedIn("session_context")
	hasCopiedReply := next.Type == "gemini" && !next.isFromModel() && entry.Time(next.Time).Sub(entry.Time(prompt.Time)) < copyInterval
	return hasContext || hasCopiedReply
}

func isSummaryReply(r row) bool {
	return r.Type == "gemini" && !r.isFromModel() && r.Content.text() == summaryReply
}

// summaryIn returns the summary with which a compacted conversation begins, or "".
func summaryIn(messages []row) string {
	i := slices.IndexFunc(messages, isSummaryReply)
	if i < 1 {
		return ""
	}
	summary := messages[i-1].Content.text()
	if _, snapshot, found := strings.Cut(summary, "<state_snapshot>"); found { // The model's own notes come before it.
		summary, _, _ = strings.Cut(snapshot, "</state_snapshot>")
	}
	return strings.TrimSpace(summary)
}

// userCommandPattern matches the message that tells the model of a command that the user ran with "!".
var userCommandPattern = lazy.Regexp("(?s)^" + userCommandPrefix + "```sh\n(.*?)\n```\n\nThis produced the following result:\n```\n(.*)\n```$")

// userEntries returns the entries of a row in the user's role.
func userEntries(message row) []record.Entry {
	if message.Content.hasResult() {
		return []record.Entry{{Kind: record.Prompt, Text: steeringHint(message.Content[0].Text)}}
	}
	sent := message.Content.text()
	if match := userCommandPattern().FindStringSubmatch(sent); match != nil {
		unescape := strings.NewReplacer(`\\`, `\`, "\\`", "`").Replace
		return []record.Entry{{Kind: record.Command, About: unescape(match[1]), Text: unescape(match[2])}}
	}
	prompt := record.Entry{Kind: record.Prompt, Text: message.typedText()}
	if strings.HasPrefix(prompt.Text, "/") && !strings.HasPrefix(sent, prompt.Text) {
		// This is a custom command. The prompt hook was given the text that it stands for.
		return []record.Entry{{Kind: record.Injected, Text: typedText(sent)}, prompt}
	}
	return []record.Entry{prompt}
}
