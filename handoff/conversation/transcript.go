package conversation

import (
	"context"
	"os"
	"sync"
	"time"

	"github.com/stepseal/stepseal/handoff/contract"
	"github.com/stepseal/stepseal/handoff/control"
	"github.com/stepseal/stepseal/handoff/record"
	"github.com/stepseal/stepseal/handoff/statedir"
)

// Transcript is a harness's own record of a conversation.
type Transcript struct {
	record.Conversation
	// Read gives entries as the harness wrote them. They are redacted here.
	Read record.Reader
	// ReadUsage is nil if the transcript does not say what was used.
	ReadUsage record.UsageReader
}

// Follow adds to the record of the call's task what a transcript has gained.
func Follow(ctx context.Context, ctl *control.Controller, call *control.Call, t Transcript) error {
	return change(ctx, ctl, call, func(r taskRecord) error {
		position, _ := r.log.Position(t.Conversation)
		if position.Cursor != "" && (position.UsageCursor != "" || t.ReadUsage == nil) {
			return r.read(t, nil)
		}
		return r.read(t, belongsElsewhere(ctl, r.task.ID, t.Harness))
	})
}

// read adds a transcript's new entries and usage, except those that skip, if set, accepts.
func (r taskRecord) read(t Transcript, skip func(record.Entry) bool) error {
	if err := r.readEntries(t, skip); err != nil || t.ReadUsage == nil {
		return err
	}
	return r.log.ReadUsage(t.Conversation, func(cursor string, add func(record.Usage)) (string, error) {
		return t.ReadUsage(cursor, func(u record.Usage) {
			if skip == nil || !skip(record.Entry{Key: u.Key, At: u.At}) {
				add(u)
			}
		})
	})
}

// AddUsage stores usage that a hook reported, in the task that its conversation feeds now.
func AddUsage(ctl *control.Controller, task contract.TaskID, u record.Usage) error {
	task, err := TaskOf(ctl, record.Conversation{Harness: u.Harness, ID: u.Conversation}, task)
	if err != nil {
		return err
	}
	log, err := ctl.Record(task)
	if err != nil {
		return err
	}
	return log.AddUsage(u)
}

func (r taskRecord) readEntries(t Transcript, skip func(record.Entry) bool) error {
	return r.log.ReadTranscript(t.Conversation, func(cursor string, add func(record.Entry) error) (string, []string, error) {
		var plan record.Entry
		return t.Read(cursor, func(e record.Entry) error {
			if e.Kind == record.Plan {
				plan = e
			}
			// With the record off, plans are left out, but not one that came as a prompt.
			if r.call.PromptsOnly && e.CarriesPlan(plan) {
				e.Kind = record.Prompt
				e.Key = plan.Key
			}
			// The key is looked up first, because redacting is the slow part.
			if r.log.HasKey(t.Harness, e.Key) || (skip != nil && skip(e)) {
				return nil
			}
			if e, ok := r.prepare(e); ok {
				return add(e)
			}
			return nil
		})
	})
}

// belongsElsewhere returns a test for the entries that another task holds. A
// conversation that is resumed or forked must not bring that task's orders with it.
func belongsElsewhere(ctl *control.Controller, task contract.TaskID, harness string) func(record.Entry) bool {
	lastWritten := sync.OnceValue(func() map[contract.TaskID]time.Time {
		times := map[contract.TaskID]time.Time{}
		for _, c := range ctl.Records.Contracts() {
			if info, err := os.Stat(statedir.Record(ctl.StateDir(), c.ID.String())); err == nil && c.ID != task {
				times[c.ID] = info.ModTime()
			}
		}
		return times
	})
	return func(e record.Entry) bool {
		const clockSlack = 2 * time.Second
		for other, written := range lastWritten() {
			// A record cannot hold what is newer than its file, so most are never opened.
			if e.At.After(written.Add(clockSlack)) {
				continue
			}
			if log, err := ctl.Record(other); err == nil && log.HasKey(harness, e.Key) {
				return true
			}
		}
		return false
	}
}

// TaskOf returns the task that a conversation feeds now, given one that it has fed or may have.
func TaskOf(ctl *control.Controller, c record.Conversation, task contract.TaskID) (contract.TaskID, error) {
	// Only a kill in the middle of a move could leave a loop, and the bound ends that.
	for range ctl.Records.Contracts() {
		log, err := ctl.Record(task)
		if err != nil {
			return task, err
		}
		position, _ := log.Position(c)
		if position.MovedTo == 0 {
			break
		}
		task = position.MovedTo
	}
	return task, nil
}

// Move makes a conversation feed another task, from where its transcript was last read.
func Move(ctl *control.Controller, c record.Conversation, from, to contract.TaskID) error {
	source, err := ctl.Record(from)
	if err != nil {
		return err
	}
	target, err := ctl.Record(to)
	if err != nil {
		return err
	}
	position, _ := source.Position(c)
	position.MovedTo = 0
	if err := target.SetPosition(position); err != nil {
		return err
	}
	return source.SetPosition(record.Position{Conversation: c, MovedTo: to})
}

// MovePrompt moves the prompt that begins a task out of the earlier task's record, where
// it is if the harness wrote it to the transcript before running its hook.
// It looks only at the entries after an id.
func MovePrompt(ctx context.Context, ctl *control.Controller, call *control.Call, prompt string, after record.ID, to contract.TaskID) error {
	target, err := ctl.Record(to)
	if err != nil {
		return err
	}
	return change(ctx, ctl, call, func(r taskRecord) error {
		last, err := r.log.Entries(max(after, r.log.Version().Last-1))
		heard, _ := r.prepare(record.Entry{Kind: record.Prompt, Text: prompt})
		if err != nil || len(last) == 0 || !record.IsCopy(heard, last[0]) {
			return err
		}
		return r.log.MoveTo(target, last[0].ID)
	})
}
