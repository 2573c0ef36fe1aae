package control

import (
	"context"
	"slices"

	"github.com/stepseal/stepseal/handoff/contract"
	"github.com/stepseal/stepseal/handoff/fault"
)

// Prune forgets a task's checkpoints, but for the latest few and those that
// the contract, evidence or a ticket cites. It returns the ones that went.
func (ctl *Controller) Prune(ctx context.Context, call *Call, keep int) ([]contract.CheckpointID, error) {
	if err := call.Actor.MustBePerson("prune checkpoints"); err != nil {
		return nil, err
	}
	if keep < 0 {
		return nil, fault.New(fault.Usage, "cannot keep %d checkpoints", keep).Try("give --keep a number from 0")
	}
	var refs []string
	t, err := ctl.write(ctx, call, func(t *txn) error {
		all, err := ctl.store.Checkpoints(t.Task)
		if err != nil {
			return err
		}
		cited, err := ctl.cited(&t.Contract)
		if err != nil {
			return err
		}
		// The latest always stays: drift is measured from it.
		for _, cp := range all[:max(0, len(all)-max(keep, 1))] {
			if cp.Verified || slices.Contains(cited, cp.ID) {
				continue
			}
			evidence, err := ctl.store.EvidenceOn(t.Task, cp.Tree)
			if err != nil {
				return err
			}
			if len(evidence) == 0 {
				t.Prune, refs = append(t.Prune, cp.ID), append(refs, cp.Ref)
			}
		}
		return nil
	})
	if err != nil {
		return nil, err
	}
	return t.Prune, call.Worktree.DeleteRefs(context.WithoutCancel(ctx), refs)
}

func (ctl *Controller) cited(c *contract.Contract) ([]contract.CheckpointID, error) {
	cited := []contract.CheckpointID{c.First, c.Accepted, c.Parked}
	tickets, err := ctl.store.Tickets(c.ID)
	for _, ticket := range tickets {
		cited = append(cited, ticket.Checkpoint)
	}
	return cited, err
}
