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

	return prune(ctx, ctl, call, keep, func(contract.CheckpointID) bool { return true })
}

// Drop deletes those of a task's given checkpoints that are still [Prunable].
func Drop(ctx context.Context, ctl *control.Controller, call *control.Call, ids []contract.CheckpointID) error {
	if len(ids) == 0 {
		return nil
	}
	sorted := slices.Sorted(slices.Values(ids))
	_, err := prune(ctx, ctl, call, 0, func(id contract.CheckpointID) bool {
		_, isGiven := slices.BinarySearch(sorted, id)
		return isGiven
	})
	return err
}

// prune deletes the prunable checkpoints that isChosen accepts, as many at a time as one write holds.
func prune(
	ctx context.Context, ctl *control.Controller, call *control.Call, keep int, isChosen func(contract.CheckpointID) bool,
) (pruned []contract.CheckpointID, err error) {
	for {
		txn, err := ctl.Update(ctx, call, func(txn *control.Txn) error {
			ids, err := Prunable(ctl.Records, &txn.Contract, keep)
			ids = slices.DeleteFunc(ids, func(id contract.CheckpointID) bool { return !isChosen(id) })
			txn.Prune = ids[:min(len(ids), control.PruneBatch)]
			return err
		})
		if err != nil {
			return pruned, err
		}
		pruned = append(pruned, txn.Prune...)

		var refs []string
		for _, id := range txn.Prune {
			refs = append(refs, control.CheckpointRef(&txn.Contract, id))
		}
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

// Prunable lists the checkpoints that a task can do without, oldest first. It leaves out the latest keep.
func Prunable(records control.Records, c *contract.Contract, keep int) ([]contract.CheckpointID, error) {
	all, err := records.Checkpoints(c.ID)
	if err != nil {
		return nil, err
	}
	cited, err := citedCheckpoints(records, c)
	if err != nil {
		return nil, err
	}

	keep = max(keep, 1) // Drift is measured from the latest checkpoint.
	var prunable []contract.CheckpointID
	for _, cp := range all[:max(0, len(all)-keep)] {
		if cp.Verified || slices.Contains(cited, cp.ID) {
			continue
		}
		evidence, err := records.EvidenceOn(c.ID, cp.Tree)
		if err != nil {
			return nil, err
		}
		if len(evidence) == 0 {
			prunable = append(prunable, cp.ID)
		}
	}
	return prunable, nil
}

func citedCheckpoints(records control.Records, c *contract.Contract) ([]contract.CheckpointID, error) {
	cited, err := records.ParkedCheckpoints(c.ID)
	if err != nil {
		return nil, err
	}
	citedByContract, _ := c.Cited()
	cited = append(cited, citedByContract...)
	tickets, err := records.Tickets(c.ID)
	if err != nil {
		return nil, err
	}
	for _, ticket := range tickets {
		cited = append(cited, ticket.Checkpoint)
	}
	return cited, nil
}
