package gemini

import (
	"slices"
	"strings"

	"github.com/stepseal/stepseal/handoff/record"
	"github.com/stepseal/stepseal/session/harness/internal/jsonl"
)

// trace is what is needed of an entry to take it back.
type trace struct {
	key    string
	ids    []string // of its message, and of that message's copies
	prompt string
}

// rewoundKeys reads a transcript again, up to an offset, and returns the keys of all that the user took back.
func rewoundKeys(path string, end int64) (keys []string, err error) {
	var traces []trace
	var sinceResponse []row // A rewritten conversation is among these rows.
	r := reader{add: func(message row, e record.Entry) error {
		t := trace{key: e.Key, ids: []string{message.ID}}
		if e.Kind == record.Prompt {
			t.prompt = e.Text
		}
		traces = append(traces, t)
		return nil
	}}
	err = jsonl.Between(path, 0, end, func(line *jsonl.Line) error {
		var current row
		if isRepeatedResult(line) || !line.Decode(&current) {
			return nil
		}
		if err := r.take(current); err != nil {
			return err
		}
		matchCopies(traces, current.Set.Messages)
		switch {
		case len(current.Patch.Removed) > 0:
			matchCopies(traces, sinceResponse)
			sinceResponse = nil
		case current.isFromModel():
			sinceResponse = nil
		case current.Type == "user":
			sinceResponse = append(sinceResponse, current)
		}
		if current.RewindTo == "" {
			return nil
		}
		if first := slices.IndexFunc(traces, func(t trace) bool { return slices.Contains(t.ids, current.RewindTo) }); first >= 0 {
			for _, t := range traces[first:] {
				keys = append(keys, t.key)
			}
			traces = traces[:first]
		}
		return nil
	})
	return keys, err
}

// matchCopies finds the original of each prompt in a rewritten conversation, because a later rewind
// names the copy. It works backwards, since the conversation may have lost its start in a compaction.
func matchCopies(traces []trace, messages []row) {
	for _, message := range slices.Backward(messages) {
		text := message.typedText()
		if text == "" || message.Content.hasResult() {
			continue
		}
		for i, t := range slices.Backward(traces) {
			isKnown := slices.Contains(t.ids, message.ID)
			if isKnown || (t.prompt != "" && strings.HasSuffix(text, t.prompt)) { // A copy may join two prompts.
				if !isKnown {
					traces[i].ids = append(traces[i].ids, message.ID)
				}
				traces = traces[:i]
				break
			}
		}
	}
}
