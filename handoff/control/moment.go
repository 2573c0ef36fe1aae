package control

import (
	"context"

	"github.com/stepseal/stepseal/handoff"
	"github.com/stepseal/stepseal/handoff/view"
)

// Moment orders looks, writes and news of the working tree. By it an old look
// never rewrites handoff.md, and a large tree is not read twice for one change.
type Moment int64

// Mark returns a moment later than every other so far.
func (ctl *Controller) Mark() Moment { return Moment(ctl.moments.Add(1)) }

// outdate puts every look so far out of date. It follows each change.
func (ctl *Controller) outdate() {
	ctl.mu.Lock()
	defer ctl.mu.Unlock()
	ctl.written = ctl.Mark()
}

// changed tells subscribers of a change that no look has seen.
func (ctl *Controller) changed() {
	ctl.outdate()
	ctl.notify(Changed)
}

// Seen returns what a look found of the worktree's current task, if one began
// after both a moment and the latest change. The caller must not modify it.
func (ctl *Controller) Seen(call *Call, after Moment) (handoff.State, bool) {
	ctl.mu.Lock()
	after = max(after, ctl.written)
	ctl.mu.Unlock()
	d := ctl.desk(call.Worktree)
	d.mu.Lock()
	defer d.mu.Unlock()
	return d.shown.state, d.projected > after
}

// writeAndShow is write and then show. Subscribers are told last, so that they
// can use its look. If fill takes a checkpoint of the working tree, read is the
// moment before that snapshot; otherwise it is zero.
func (ctl *Controller) writeAndShow(ctx context.Context, call *Call, read Moment, fill func(*txn) error) (*txn, view.Task, error) {
	t, err := ctl.write(ctx, call, func(t *txn) error {
		t.quiet = true
		return fill(t)
	})
	if err != nil {
		return t, view.Task{}, err
	}
	defer ctl.notify(Changed)
	// If the write's own moment is the only one since, the state at its checkpoint is the latest word.
	if read == 0 || t.Checkpoint == nil || ctl.Mark() != read+2 {
		return t, ctl.show(ctx, call, t.Contract), nil
	}
	ctl.publish(call, t.state, read+2)
	ctl.projectElsewhere(context.WithoutCancel(ctx), call, t.Task)
	return t, t.state.Task, nil
}
