package control

import (
	"context"
	"slices"

	"github.com/stepseal/stepseal/handoff/contract"
	"github.com/stepseal/stepseal/handoff/fault"
)

// pruneBatch keeps one write well within the size of a store's transaction.
const pruneBatch = 1000

// Prune forgets a task's checkpoints, but for the latest few and those that
// the contract, evidence or a ticket cites. It returns the ones that went.
func (ctl *Controller) Prune(ctx context.Context, call *Call, keep int) ([]contract.CheckpointID, error) {
	if err := call.Actor.MustBePerson("prune checkpoints"); err != nil {
		return nil, err
	}
	if keep < 0 {
		return nil, fault.New(fault.Usage, "cannot keep %d checkpoints", keep).Try("give --keep a number from 0")
	}
	var pruned []contract.CheckpointID
	for {
		var refs []string
		t, err := ctl.write(ctx, call, func(t *txn) error {
			batch, err := ctl.prunable(&t.Contract, keep)
			for _, cp := range batch {
				t.Prune = append(t.Prune, cp.ID)
				refs = append(refs, cp.Ref)
			}
			return err
		})
		if err != nil {
			return pruned, err
		}
		pruned = append(pruned, t.Prune...)
		call = call.following(t.Task)
		if err := call.Worktree.DeleteRefs(context.WithoutCancel(ctx), refs); err != nil || len(refs) < pruneBatch {
			return pruned, err
		}
	}
}

// prunable lists the oldest checkpoints that may go, up to a batch of them.
func (ctl *Controller) prunable(c *contract.Contract, keep int) ([]contract.Checkpoint, error) {
	all, err := ctl.store.Checkpoints(c.ID)
	if err != nil {
		return nil, err
	}
	cited, err := ctl.cited(c)
	if err != nil {
		return nil, err
	}
	var batch []contract.Checkpoint
	// The latest always stays: drift is measured from it.
	for _, cp := range all[:max(0, len(all)-max(keep, 1))] {
		if cp.Verified || slices.Contains(cited, cp.ID) || len(batch) == pruneBatch {
			continue
		}
		evidence, err := ctl.store.EvidenceOn(c.ID, cp.Tree)
		if err != nil {
			return nil, err
		}
		if len(evidence) == 0 {
			batch = append(batch, cp)
		}
	}
	return batch, nil
}

func (ctl *Controller) cited(c *contract.Contract) ([]contract.CheckpointID, error) {
	cited, err := ctl.parked(c.ID)
	if err != nil {
		return nil, err
	}
	cited = append(cited, c.First, c.Accepted, c.Parked)
	tickets, err := ctl.store.Tickets(c.ID)
	for _, ticket := range tickets {
		cited = append(cited, ticket.Checkpoint)
	}
	return cited, err
}
