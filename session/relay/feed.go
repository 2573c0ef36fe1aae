package relay

import (
	"cmp"
	"context"
	"log"
	"strings"

	"github.com/stepseal/stepseal/handoff/contract"
	"github.com/stepseal/stepseal/handoff/control"
	"github.com/stepseal/stepseal/handoff/conversation"
	"github.com/stepseal/stepseal/handoff/record"
	"github.com/stepseal/stepseal/session/harness"
)

// feed takes one conversation into the record of the task that it is about. The
// relay's lock guards it.
type feed struct {
	ctl     *control.Controller
	call    *control.Call
	adapter harness.Adapter
	native  harness.NativeSession

	// task is the task that the conversation feeds, or zero before it has joined one.
	// It stays after that task has ended, so that the last turn is recorded with the rest.
	task contract.TaskID
	// lastBeforeRead is the task's last entry as it was before the latest read.
	lastBeforeRead record.ID
	// closingWords is the last message of the turn that has just ended, if the hook gave one.
	closingWords string
	cost         costMark
}

func (f *feed) transcript() (conversation.Transcript, bool) {
	return NewTranscript(f.adapter, f.native, func(warning string) { log.Printf("transcript of %s: %s", f.call.Harness, warning) })
}

// read adds what the transcript has gained. Neither a hook nor a switch may depend
// on a harness's files, so a failure is only logged, and the next read tries again.
func (f *feed) read(ctx context.Context) {
	if err := f.tryRead(ctx); err != nil {
		log.Printf("read the transcript of %s: %v", f.call.Harness, err)
	}
}

func (f *feed) tryRead(ctx context.Context) (err error) {
	t, ok := f.transcript()
	if !ok || f.task == 0 {
		return nil
	}
	// A split may have moved the conversation.
	f.task, err = conversation.TaskOf(f.ctl, t.Conversation, f.task)
	if err != nil {
		return err
	}
	stored, err := f.ctl.Record(f.task)
	if err != nil {
		return err
	}
	f.lastBeforeRead = stored.Version().Last
	t.Read = markingFinal(t.Read, f.closingWords)
	return follow(ctx, f.ctl, f.call.ForTask(f.task), t)
}

// markingFinal marks the reply that a hook says ended its turn. Not every transcript says so.
func markingFinal(read record.Reader, closingWords string) record.Reader {
	closingWords = strings.TrimSpace(closingWords)
	return func(cursor string, add func(record.Entry) error) (string, []string, error) {
		return read(cursor, func(e record.Entry) error {
			e.Final = e.Final || (e.Kind == record.Reply && strings.TrimSpace(e.Text) == closingWords)
			return add(e)
		})
	}
}

// join makes the conversation feed a task from now on. If a prompt is the cause,
// that prompt belongs to the task too.
func (f *feed) join(ctx context.Context, task contract.TaskID, prompt string) error {
	previous := f.task
	if task == 0 || task == previous {
		return nil
	}
	f.task = task
	t, ok := f.transcript()
	if !ok {
		return nil
	}

	var err error
	if previous == 0 {
		// Under an earlier host, the conversation may have left this task for another.
		previous, err = conversation.TaskOf(f.ctl, t.Conversation, task)
	} else if prompt != "" {
		err = conversation.MovePrompt(ctx, f.ctl, f.call.ForTask(previous), prompt, f.lastBeforeRead, task)
	}
	if previous != task {
		err = cmp.Or(conversation.Move(f.ctl, t.Conversation, previous, task), err)
	}
	f.read(ctx)
	return err
}

// hear adds what a hook reported to the record, if the conversation has a task.
func (f *feed) hear(ctx context.Context, ev harness.Event, entry record.Entry) error {
	if f.task == 0 {
		return nil
	}
	entry.Conversation = ev.Native.ID
	return conversation.Hear(ctx, f.ctl, f.call.ForTask(f.task), entry)
}

// isUsers reports whether a hook's prompt is the user's own, as far as can be told yet.
// If the transcript later shows that it is not, the record drops it.
func (f *feed) isUsers(prompt string) bool {
	if isOwnPrompt(prompt) {
		return false
	}
	if f.task == 0 {
		return true
	}
	stored, err := f.ctl.Record(f.task)
	return err != nil || !stored.IsInjected(prompt)
}

// showsInjected reads the whole transcript to see whether a prompt is not the user's.
// It is for a prompt that is about to begin a task, when no record has read the transcript.
func (f *feed) showsInjected(prompt string) bool {
	isInjected := false
	var plan record.Entry
	if t, ok := f.transcript(); ok {
		_, _, _ = t.Read("", func(e record.Entry) error { // What cannot be read shows nothing.
			if e.Kind == record.Plan {
				plan = e
			}
			if (e.Kind == record.Injected || e.Kind == record.Prompt) && strings.TrimSpace(e.Text) == strings.TrimSpace(prompt) {
				isInjected = e.Kind == record.Injected && !e.CarriesPlan(plan)
			}
			return nil
		})
	}
	return isInjected
}

// isNew reports whether the conversation has nothing in its transcript yet.
func (f *feed) isNew() bool {
	isNew := true
	if t, ok := f.transcript(); ok {
		_, _, _ = t.Read("", func(e record.Entry) error { // What cannot be read shows nothing.
			if e.Kind == record.Reply {
				isNew = false
				return record.ErrStop
			}
			return nil
		})
	}
	return isNew
}
