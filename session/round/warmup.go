package round

import (
	"cmp"
	"context"
	"time"

	"github.com/stepseal/stepseal/handoff/contract"
	"github.com/stepseal/stepseal/session/harness"
)

// editPoll is how often a copy is looked at. A file's own time dates the edit,
// so this only bounds the error when one file is written twice in a row.
const editPoll = 2 * time.Second

// warmup measures what an executor spends on rebuilding context after a cold
// start. It watches the copy, since any shell command may be an edit.
type warmup struct {
	began  time.Time
	counts []count
	over   chan struct{}
	edited chan time.Time // one value, which is zero if there was no edit
}

// count is the tokens that had been reported at some time.
type count struct {
	at     time.Time
	tokens contract.Tokens
}

func watchWarmup(ctx context.Context, t errand, began time.Time) *warmup {
	w := &warmup{began: began, over: make(chan struct{}), edited: make(chan time.Time, 1)}
	if t.duty != contract.Executor || t.session != "" {
		close(w.edited)
		return w
	}
	go func() {
		var first time.Time
		for last := false; !last && first.IsZero(); {
			select {
			case <-w.over:
				last = true
			case <-time.After(editPoll):
			}
			first, _ = t.at.FirstEdit(ctx, began) // Then the figure is missing.
		}
		w.edited <- first
	}()
	return w
}

func (w *warmup) hear(report *harness.Report, now time.Time) {
	said := cmp.Or(report.Interim, report.Tokens)
	if said != nil && (len(w.counts) == 0 || w.counts[len(w.counts)-1].tokens != contract.Tokens(*said)) {
		w.counts = append(w.counts, count{now, contract.Tokens(*said)})
	}
}

// end is called once the harness has exited.
func (w *warmup) end() *contract.Effort {
	close(w.over)
	edited := <-w.edited
	if edited.IsZero() {
		return nil
	}
	effort := &contract.Effort{Duration: contract.Duration(edited.Sub(w.began).Round(time.Millisecond))}
	for _, c := range w.counts {
		if c.at.Before(edited) {
			effort.Tokens = &c.tokens
		}
	}
	return effort
}
