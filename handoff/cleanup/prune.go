package cleanup

import (
	"context"
	"os"
	"slices"

	"github.com/stepseal/stepseal/handoff/contract"
	"github.com/stepseal/stepseal/handoff/control"
	"github.com/stepseal/stepseal/handoff/fault"
)

// Prune deletes a task's checkpoints, except the latest keep and those that the
// contract, evidence or a ticket cites. It returns the ones that it deleted.
func Prune(ctx context.Context, ctl *control.Controller, call *control.Call, keep int) ([]contract.CheckpointID, error) {
	if err := call.Actor.MustBePerson("prune checkpoints"); err != nil {
		return nil, err
	}
	if keep < 0 {
		return nil, fault.New(fault.Usage, "cannot keep %d checkpoints", keep).Try("give --keep a number from 0")
	}

	var pruned []contract.CheckpointID
	for {
		var refs []string
		txn, err := ctl.Update(ctx, call, func(txn *control.Txn) error {
			batch, err := nextBatch(ctl.Records, &txn.Contract, keep)
			if err != nil {
				return err
			}
			for _, cp := range batch {
				txn.Prune = append(txn.Prune, cp.ID)
				refs = append(refs, cp.Ref)
			}
			return nil
		})
		if err != nil {
			return pruned, err
		}
		pruned = append(pruned, txn.Prune...)
		if err := call.Worktree.DeleteRefs(context.WithoutCancel(ctx), refs); err != nil {
			return pruned, err
		}
		for _, id := range txn.Prune {
			if err := os.RemoveAll(ctl.OriginalsDir(txn.Task, id)); err != nil {
				return pruned, err
			}
		}
		if len(refs) < control.PruneBatch {
			return pruned, nil
		}
		call = call.ForTask(txn.Task)
	}
}

// nextBatch lists the oldest checkpoints that may be deleted, as many as one write holds.
func nextBatch(records control.Records, c *contract.Contract, keep int) ([]contract.Checkpoint, error) {
	all, err := records.Checkpoints(c.ID)
	if err != nil {
		return nil, err
	}
	cited, err := citedCheckpoints(records, c)
	if err != nil {
		return nil, err
	}

	keep = max(keep, 1) // Drift is measured from the latest checkpoint.
	var batch []contract.Checkpoint
	for _, cp := range all[:max(0, len(all)-keep)] {
		if len(batch) == control.PruneBatch {
			break
		}
		if cp.Verified || slices.Contains(cited, cp.ID) {
			continue
		}
		evidence, err := records.EvidenceOn(c.ID, cp.Tree)
		if err != nil {
			return nil, err
		}
		if len(evidence) == 0 {
			batch = append(batch, cp)
		}
	}
	return batch, nil
}

func citedCheckpoints(records control.Records, c *contract.Contract) ([]contract.CheckpointID, error) {
	cited, err := records.ParkedCheckpoints(c.ID)
	if err != nil {
		return nil, err
	}
	cited = append(cited, c.FirstCheckpoint, c.Accepted, c.Parked)
	tickets, err := records.Tickets(c.ID)
	if err != nil {
		return nil, err
	}
	for _, ticket := range tickets {
		cited = append(cited, ticket.Checkpoint)
	}
	return cited, nil
}
