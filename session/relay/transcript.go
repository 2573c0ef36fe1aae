package relay

import (
	"context"
	"errors"
	"io/fs"
	"slices"
	"strings"

	"github.com/stepseal/stepseal/handoff/control"
	"github.com/stepseal/stepseal/handoff/conversation"
	"github.com/stepseal/stepseal/handoff/record"
	"github.com/stepseal/stepseal/handoff/redact"
	"github.com/stepseal/stepseal/session/api"
	"github.com/stepseal/stepseal/session/catalog"
	"github.com/stepseal/stepseal/session/harness"
)

// isOwnPrompt reports whether stepseal sent a prompt, rather than the user.
func isOwnPrompt(prompt string) bool {
	return strings.HasPrefix(strings.TrimSpace(prompt), api.PromptPrefix)
}

// NewTranscript returns a native session's transcript as the record reads it,
// during a session and for `adopt` alike. It reports false if there is none.
// warn is told, once each, of the parts that cannot be read.
func NewTranscript(adapter harness.Adapter, native harness.NativeSession, warn func(string)) (conversation.Transcript, bool) {
	t := conversation.Transcript{
		Conversation: record.Conversation{Harness: adapter.Info().Name, ID: native.ID, Transcript: native.Transcript},
	}
	reader, ok := adapter.(harness.TranscriptReader)
	if !ok || native.ID == "" || native.Transcript == "" {
		return t, false
	}

	if meter, ok := adapter.(harness.UsageReader); ok {
		t.ReadUsage = func(cursor string, add func(record.Usage)) (string, error) {
			next, err := meter.ReadUsage(native, harness.Cursor(cursor), add)
			return string(next), err
		}
	}
	var warned []string
	t.Read = func(cursor string, add func(record.Entry) error) (string, []string, error) {
		read, err := reader.ReadTranscript(native, harness.Cursor(cursor), func(e record.Entry) error {
			if e.Kind == record.Prompt && isOwnPrompt(e.Text) {
				return nil
			}
			return add(e)
		})
		for _, warning := range read.Warnings {
			if !slices.Contains(warned, warning) {
				warned = append(warned, warning)
				warn(redact.Line(warning))
			}
		}
		return string(read.Next), read.Rewound, err
	}
	return t, true
}

// follow reads a transcript into the record of the call's task. A transcript that
// does not exist has not been begun yet, or has been deleted, and neither is an error.
func follow(ctx context.Context, ctl *control.Controller, call *control.Call, t conversation.Transcript) error {
	if err := conversation.Follow(ctx, ctl, call, t); !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	return nil
}

// CatchUp reads what the transcripts of the active task's latest conversations have
// gained since their last hooks. No hook follows a refusal, for example. It needs no
// relay, so it also covers an agent that ran under an earlier host. A failure is only a warning.
func CatchUp(ctx context.Context, ctl *control.Controller, call *control.Call, harnesses catalog.Catalog) {
	const maxConversations = 4
	current, isActive := ctl.ActiveTask(call)
	if !isActive {
		return
	}
	log, err := ctl.Record(current.ID)
	if err != nil {
		return // Whatever the caller reads next reports this.
	}
	positions := slices.DeleteFunc(log.Positions(), func(p record.Position) bool { return p.MovedTo != 0 })
	for _, p := range positions[max(0, len(positions)-maxConversations):] {
		entry, err := harnesses.Find(p.Conversation.Harness)
		if err != nil {
			continue
		}
		warn := func(warning string) { call.Progressf("warning: %s", warning) }
		native := harness.NativeSession{ID: p.Conversation.ID, Transcript: p.Conversation.Transcript}
		if t, ok := NewTranscript(entry.Adapter, native, warn); ok {
			if err := follow(ctx, ctl, call.ForTask(current.ID), t); err != nil {
				call.Progressf("warning: cannot read the conversation with %s: %v", entry.Info().Title, err)
			}
		}
	}
}
