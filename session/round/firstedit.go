package round

import (
	"cmp"
	"context"
	"time"

	"github.com/stepseal/stepseal/handoff/contract"
	"github.com/stepseal/stepseal/session/harness"
)

// editPollInterval is how often the copy is checked for an edit. The time of the edit
// comes from the file itself, so the interval matters only if a file is written twice within it.
const editPollInterval = 2 * time.Second

// firstEditWatcher measures the time and tokens that an executor in a new session
// uses before its first edit, which is the cost of rebuilding context. It watches
// the files instead of the agent's tool calls, because any shell command may edit a file.
type firstEditWatcher struct {
	started   time.Time
	samples   []tokenSample
	turnEnded chan struct{}
	editTime  chan time.Time // yields one value, which is zero if there was no edit
}

// tokenSample is the number of tokens that the harness had reported at some time.
type tokenSample struct {
	at     time.Time
	tokens contract.Tokens
}

// watchFirstEdit starts watching. For any other turn than an executor's in a new
// session, it returns a watcher that reports no edit.
func watchFirstEdit(ctx context.Context, req request, started time.Time) *firstEditWatcher {
	w := &firstEditWatcher{started: started, turnEnded: make(chan struct{}), editTime: make(chan time.Time, 1)}
	if req.role != contract.Executor || req.session != "" {
		close(w.editTime)
		return w
	}
	go func() { w.editTime <- w.pollForEdit(ctx, req.dir) }()
	return w
}

// pollForEdit returns the time of the first edit, or zero if the turn ended without one.
func (w *firstEditWatcher) pollForEdit(ctx context.Context, dir *sandboxDir) time.Time {
	for {
		isLastPoll := false
		select {
		case <-w.turnEnded:
			isLastPoll = true
		case <-time.After(editPollInterval):
		}
		editTime, _ := dir.FirstEdit(ctx, w.started) // An error only leaves this figure unknown.
		if isLastPoll || !editTime.IsZero() {
			return editTime
		}
	}
}

// recordTokens notes the report's token count, if it has changed.
func (w *firstEditWatcher) recordTokens(report *harness.Report, now time.Time) {
	reported := cmp.Or(report.InterimTokens, report.Tokens)
	if reported == nil {
		return
	}
	tokens := contract.Tokens(*reported)
	if len(w.samples) == 0 || w.samples[len(w.samples)-1].tokens != tokens {
		w.samples = append(w.samples, tokenSample{at: now, tokens: tokens})
	}
}

// finish returns what was used before the first edit, or nil if there was no edit.
// Call it after the harness has exited.
func (w *firstEditWatcher) finish() *contract.TurnUsage {
	close(w.turnEnded)
	editTime := <-w.editTime
	if editTime.IsZero() {
		return nil
	}
	used := &contract.TurnUsage{Duration: contract.Duration(editTime.Sub(w.started).Round(time.Millisecond))}
	for _, sample := range w.samples {
		if sample.at.Before(editTime) {
			used.Tokens = &sample.tokens
		}
	}
	return used
}
