package supervisor

import (
	"cmp"
	"context"
	"errors"
	"time"

	"github.com/stepseal/stepseal/handoff/control"
	"github.com/stepseal/stepseal/handoff/conversation"
	"github.com/stepseal/stepseal/handoff/record"
	"github.com/stepseal/stepseal/session/api"
)

// collectNotes has the session's agent write its notes for the next one, and stores
// them. An error says in a clause why there are none. The caller must not hold
// sup.changing, or nothing could stop the session during the wait.
func (sup *Supervisor) collectNotes(ctx context.Context, call *control.Call, timeout time.Duration) (record.ID, error) {
	s := sup.Session()
	if s == nil || s.Info().IsPerson {
		return 0, errors.New("no agent is running")
	}
	if _, isActive := sup.ctl.ActiveTask(call); !isActive {
		return 0, errors.New("there is no task to hand over")
	}

	progress := func(line string) { call.Progressf("%s", line) }
	text, err := s.AskForNotes(ctx, cmp.Or(timeout, api.DefaultAskTimeout), progress)
	if err != nil {
		return 0, err
	}
	notes, err := conversation.Add(ctx, sup.ctl, s.Relay.Call(), record.Entry{Kind: record.Notes, Text: text})
	return notes.ID, err
}
