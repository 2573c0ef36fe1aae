// Package cleanup removes leftovers: what a host that crashed left unfinished,
// and the checkpoints, refs and files that nothing needs any more.
package cleanup

import (
	"context"
	"errors"
	"strings"

	"github.com/stepseal/stepseal/handoff/contract"
	"github.com/stepseal/stepseal/handoff/control"
	"github.com/stepseal/stepseal/handoff/promote"
	"github.com/stepseal/stepseal/handoff/statedir"
	"github.com/stepseal/stepseal/handoff/workspace"
)

// AfterCrash finishes what a host that died left undone. Refs are made to agree
// with the store, handoffs to sessions that died with it are failed, open rounds
// are ended, and handoff.md is rewritten. Call it before serving anyone.
//
// The jobs are independent, so one that fails does not stop the others.
func AfterCrash(ctx context.Context, ctl *control.Controller, call *control.Call) error {
	copiesErr := workspace.RemoveAll(statedir.CheckCopies(ctl.StateDir()))
	locksErr := workspace.ClearStaleLocks(ctx, call.Worktree)
	tasksErr := repairTasks(ctx, ctl, call)
	movesErr := workspace.FinishInterruptedMoves(ctx, call.Worktree)
	worktreesErr := repairWorktrees(ctx, ctl, call)
	return errors.Join(copiesErr, locksErr, tasksErr, movesErr, worktreesErr)
}

func repairTasks(ctx context.Context, ctl *control.Controller, call *control.Call) error {
	refs, err := call.Worktree.Refs(ctx, workspace.Namespace)
	if err != nil {
		return err
	}
	var errs []error
	for _, c := range ctl.Records.Contracts() {
		errs = append(errs, repairRefs(ctx, ctl, call.Worktree, &c, refs))
		errs = append(errs, failLaunchedHandoffs(ctx, ctl, call.ForTask(c.ID)))
	}
	return errors.Join(errs...)
}

// repairRefs makes a task's checkpoint refs agree with its records. The refs of
// tasks that the store does not know, which a copied repository brings, are left alone.
func repairRefs(ctx context.Context, ctl *control.Controller, w *workspace.Worktree, c *contract.Contract, refs map[string]string) error {
	checkpoints, err := ctl.Records.Checkpoints(c.ID)
	if err != nil {
		return err
	}
	var errs []error
	isRecorded := map[string]bool{}
	for _, cp := range checkpoints {
		isRecorded[cp.Ref] = true
		if refs[cp.Ref] != cp.Commit {
			errs = append(errs, w.SetRef(ctx, cp.Ref, cp.Commit))
		}
	}
	// An unrecorded ref may be all that keeps the commit of a ref that could not be set.
	if err := errors.Join(errs...); err != nil {
		return err
	}

	var unrecorded []string
	for ref := range refs {
		if strings.HasPrefix(ref, control.RefPrefix(c)+"c") && !isRecorded[ref] {
			unrecorded = append(unrecorded, ref)
		}
	}
	return w.DeleteRefs(ctx, unrecorded)
}

func failLaunchedHandoffs(ctx context.Context, ctl *control.Controller, call *control.Call) error {
	_, err := ctl.Update(ctx, call, func(txn *control.Txn) error {
		tickets, err := ctl.Records.Handoffs(txn.Task)
		if err != nil {
			return err
		}
		for _, ticket := range tickets {
			if ticket.Status == contract.Launched {
				ticket.Advance(contract.TicketFailed, "the host stopped before the packet arrived", control.Now())
				txn.Tickets = append(txn.Tickets, ticket)
			}
		}
		return nil
	})
	return err
}

// repairWorktrees undoes a restore that was cut short, finishes each worktree's rounds, and rewrites its projections.
func repairWorktrees(ctx context.Context, ctl *control.Controller, call *control.Call) error {
	records, err := ctl.Records.Worktrees()
	if err != nil {
		return err
	}
	var errs []error
	for _, record := range records {
		w, ok := record.Open(ctx, call.Worktree)
		if !ok || record.Task == 0 {
			continue
		}
		if err := workspace.UndoInterruptedRestore(w); err != nil {
			errs = append(errs, err)
			continue
		}
		// A run need not have been on the current task.
		for _, c := range ctl.Records.Contracts() {
			errs = append(errs, promote.FinishRounds(ctx, ctl, call.In(w).ForTask(c.ID)))
		}
		_, err := ctl.ReadState(ctx, call.In(w).ForTask(record.Task))
		errs = append(errs, err)
	}
	return errors.Join(errs...)
}
