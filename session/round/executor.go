package round

import (
	"context"
	"fmt"
	"slices"

	"github.com/stepseal/stepseal/assets"
	"github.com/stepseal/stepseal/handoff/contract"
	"github.com/stepseal/stepseal/handoff/control"
	"github.com/stepseal/stepseal/handoff/workspace"
)

// execute has a step done, and hands the result to the controller.
func (p *pass) execute(ctx context.Context, lane lane) error {
	var err error
	if work := p.Inherited; work != nil {
		p.say("taking up the work of %s", work.Source)
		p.executor, err = work.Executor, p.Submit(ctx, *work)
	} else {
		err = p.attempt(ctx, lane)
	}
	if err != nil || !p.Ticket.Open() {
		return err
	}
	panel := control.Panel{Check: p.check, Promoting: p.promoting}
	if _, ok := p.auditorFor(p.Step, p.executor); ok {
		panel.Audit = p.audit
	}
	p.doing("", "", "judging its changes")
	return p.Judge(ctx, panel)
}

func (p *pass) attempt(ctx context.Context, lane lane) error {
	base := p.Ticket.Round.Base
	at := p.place(fmt.Sprintf("%s-%d", slug(p.Step.Phase), p.Ticket.Round.Slot))
	if err := p.furnish(ctx, at, base); err != nil {
		return setupFault(err)
	}
	turn, stopped := p.take(ctx, errand{
		duty: contract.Executor, route: lane.route, session: lane.session, at: at, question: lane.question,
		prompt: func(w *worker) string {
			return assets.Executor + "\n" + p.packet(contract.Executor, w) + quoted("The end of the output that failed last time", p.LastFailure())
		},
	})
	p.executor = turn.Route
	// Even work that was cut short is kept where it can be seen.
	keep := context.WithoutCancel(ctx)
	tree, err := p.harvest(keep, at, base)
	if err != nil && stopped == nil {
		return p.Reject(ctx, contract.ByExecutor, contract.FailedAttempt{Reason: "its copy cannot be read: " + err.Error()})
	}
	work := control.Work{Tree: tree, Claim: claimIn(turn.answer)}
	if stopped == nil && turn.Problem == "" {
		work.Executor = turn.Route
	}
	if err == nil && (stopped == nil || tree != base) {
		err = p.Submit(keep, work)
	}
	switch {
	case stopped != nil:
		return stopped
	case err == nil && turn.Problem != "":
		return p.Reject(ctx, contract.ByExecutor, contract.FailedAttempt{Reason: "the executor failed: " + turn.Problem})
	}
	return err
}

// harvest returns base with the executor's changes, and without the set-up's.
func (p *pass) harvest(ctx context.Context, at *place, base string) (string, error) {
	tree, skipped, err := at.SnapshotCopy(ctx, p.Omitted())
	if err != nil {
		return "", err
	}
	for _, s := range slices.DeleteFunc(skipped, func(s workspace.Skipped) bool { return slices.Contains(at.skipped, s) }) {
		p.say("%s is left out of its work: %s", contract.Path(s.Path), s.Reason)
	}
	tree, _, err = p.Call.Worktree.Merge(ctx, at.furnished, tree, base) // Where both changed a file, the executor's stands.
	return tree, err
}
