package claudecode

import (
	"slices"
	"strings"

	"github.com/stepseal/stepseal/handoff/record"
	"github.com/stepseal/stepseal/session/harness/internal/entry"
	"github.com/stepseal/stepseal/session/harness/internal/jsonl"
)

const (
	// attachesQueuedPromptsSince is the earliest release of 2.1 that was seen to give a queued prompt a row of its own.
	attachesQueuedPromptsSince = 98
	maxQueued                  = 20
)

// queue follows the prompts that were typed during a turn. The row that queued a prompt is
// the only trace of it in older versions, and in any version if the agent never got to it.
// So that row gives an entry, which is taken back if the prompt gains a row of its own.
type queue struct {
	// Waiting and Taken hold the offsets of such rows. A taken prompt has left the queue in the middle of a turn.
	Waiting []int64 `json:"waiting,omitempty"`
	Taken   []int64 `json:"taken,omitempty"`
	// IsDequeued says that the next turn's prompt comes from the queue.
	IsDequeued bool `json:"dequeued,omitempty"`
}

func (r *reader) readQueueChange(row *row) {
	q := &r.Queue
	text := typedText(row.Queued)
	isAll := len(row.Queued) == 0
	switch row.Operation {
	case "enqueue":
		if text != "" && !isSlashCommand(text) && !slices.Contains(r.Scheduled, entry.Key(text)) {
			q.Waiting = entry.AppendBounded(q.Waiting, row.offset, maxQueued)
		}
	case "dequeue":
		q.IsDequeued = true
	case "remove":
		q.Waiting = slices.DeleteFunc(q.Waiting, func(offset int64) bool {
			isTaken := isAll || r.queuedPrompt(offset).Text == text
			if isTaken {
				q.Taken = entry.AppendBounded(q.Taken, offset, maxQueued)
			}
			return isTaken
		})
	default: // The user took prompts back to edit them.
		q.Waiting = r.withdraw(q.Waiting, func(queued string) bool { return isAll || queued == text })
	}
}

// isSlashCommand tells a command from a prompt that begins with a path.
func isSlashCommand(text string) bool {
	return strings.LastIndex(strings.Fields(text)[0], "/") == 0
}

// unqueue notes a prompt that has a row of its own. Claude Code may join several queued prompts into it.
func (r *reader) unqueue(prompt string) {
	isDelivered := func(queued string) bool { return strings.Contains(prompt, queued) }
	r.Queue.Waiting = r.withdraw(r.Queue.Waiting, isDelivered)
	r.Queue.Taken = r.withdraw(r.Queue.Taken, isDelivered)
}

// beginTurnWith notes the prompt that begins a turn. Unless it came from the queue, anything
// still there was left by an earlier process and will never be sent.
func (r *reader) beginTurnWith(prompt string) {
	r.unqueue(prompt)
	if !r.Queue.IsDequeued {
		r.Queue.Waiting = nil
	}
	r.Queue.IsDequeued = false
}

// settleTaken deals with the taken prompts that have gained no row before the model's next reply.
func (r *reader) settleTaken(reply *row) {
	if reply.isSince(attachesQueuedPromptsSince) {
		r.withdraw(r.Queue.Taken, func(string) bool { return true })
	} else {
		r.addQueued(r.Queue.Taken)
	}
	r.Queue.Taken = nil
}

// withdraw takes back the queued prompts whose text matches, and returns the others.
func (r *reader) withdraw(offsets []int64, matches func(text string) bool) []int64 {
	return slices.DeleteFunc(offsets, func(offset int64) bool {
		prompt := r.queuedPrompt(offset)
		isMatch := matches(prompt.Text)
		if isMatch {
			r.rewound = append(r.rewound, prompt.Key)
		}
		return isMatch
	})
}

func (r *reader) addQueued(offsets []int64) {
	for _, offset := range offsets {
		r.pass(r.queuedPrompt(offset))
	}
}

func (r *reader) queuedPrompt(offset int64) record.Entry {
	queued := jsonl.RowAt[row](r.path, offset)
	queued.offset = offset
	return queued.stamp("", record.Entry{Kind: record.Prompt, Text: typedText(queued.Queued)})
}
