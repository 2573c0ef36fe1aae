package cleanup

import (
	"context"
	"errors"
	"os"
	"slices"
	"strings"

	"github.com/stepseal/stepseal/handoff/changes"
	"github.com/stepseal/stepseal/handoff/contract"
	"github.com/stepseal/stepseal/handoff/control"
	"github.com/stepseal/stepseal/handoff/verify"
)

// IsSpareRef reports whether the last part of a task's ref, after [control.RefPrefix], names a
// snapshot that is no checkpoint: an agent's turn, a round's work, or a tree that a record refers to.
func IsSpareRef(name string) bool {
	kind, _, _ := strings.Cut(name, "/")
	return kind == "turns" || kind == "rounds" || kind == "trees"
}

// DeleteSpareRefs deletes refs of the call's task for which [IsSpareRef] is true. It first takes them
// out of their rounds' tickets and the lists of turns, so that nothing offers work that is gone.
func DeleteSpareRefs(ctx context.Context, ctl *control.Controller, call *control.Call, refs []string) error {
	if len(refs) == 0 {
		return nil
	}
	_, err := ctl.Update(ctx, call, func(txn *control.Txn) error {
		tickets, err := ctl.Records.Tickets(call.Task)
		for _, ticket := range tickets {
			if ticket.Round != nil && slices.Contains(refs, ticket.Round.Ref) {
				ticket.Round = new(*ticket.Round)
				ticket.Round.Ref = ""
				txn.Tickets = append(txn.Tickets, ticket)
			}
		}
		return err
	})
	if err != nil {
		return err
	}
	if err := changes.DropTurns(ctx, ctl, call, refs); err != nil {
		return err
	}
	return call.Worktree.DeleteRefs(ctx, refs)
}

// thinning is one pass over what a task's checks and rounds left.
type thinning struct {
	*collector
	task        *contract.Contract
	isMentioned func(name string) bool
	// isSpare says of each ref that a check or a round made whether it may go.
	isSpare map[string]bool
}

// thinOut shortens the logs of a task's old checks and rounds, and deletes their refs.
func (gc *collector) thinOut(ctx context.Context, c *contract.Contract, sortedRefs []string) error {
	t := &thinning{collector: gc, task: c, isMentioned: c.Mentions(), isSpare: map[string]bool{}}
	if err := errors.Join(t.thinEvidence(), t.thinRounds()); err != nil {
		return err
	}

	prefix := control.RefPrefix(c)
	first, _ := slices.BinarySearch(sortedRefs, prefix)
	var unneeded []string
	for _, ref := range sortedRefs[first:] {
		name, isTasks := strings.CutPrefix(ref, prefix)
		if !isTasks {
			break
		}
		isSpare, isKnown := t.isSpare[ref]
		if !isKnown {
			// In an open task, such a ref is a recent turn's, or its record is about to be stored.
			isSpare = !c.IsOpen() && IsSpareRef(name)
		}
		tree, isPin := strings.CutPrefix(name, "trees/")
		if isSpare && (!isPin || !t.isMentioned(tree)) {
			unneeded = append(unneeded, ref)
		}
	}
	gc.result.Refs += len(unneeded)
	if gc.DryRun {
		return nil
	}
	return DeleteSpareRefs(ctx, gc.ctl, gc.call.ForTask(c.ID), unneeded)
}

// thinEvidence deals with the old evidence that the contract does not cite.
func (t *thinning) thinEvidence() error {
	allEvidence, err := t.ctl.Records.AllEvidence(t.task.ID)
	errs := []error{err}
	_, cited := t.task.Cited()
	for _, evidence := range allEvidence {
		pin := control.TreeRef(t.task, evidence.Tree)
		if !t.isOld(evidence.At) || slices.Contains(cited, evidence.ID) {
			t.isSpare[pin] = false
			continue
		}
		if _, isKnown := t.isSpare[pin]; !isKnown {
			t.isSpare[pin] = true
		}
		errs = append(errs, t.shortenLog(evidence.Log))
		report := t.ctl.Path(verify.ReportFile(evidence))
		if _, err := os.Stat(report); err == nil {
			t.result.Reports++
			errs = append(errs, t.remove(report))
		}
	}
	return errors.Join(errs...)
}

// thinRounds deals with the rounds that ended long ago.
func (t *thinning) thinRounds() error {
	tickets, err := t.ctl.Records.Tickets(t.task.ID)
	errs := []error{err}
	for _, ticket := range tickets {
		round := ticket.Round
		if round == nil {
			continue
		}
		isOld := !ticket.IsOpen() && !slices.ContainsFunc(ticket.Transitions, func(rung contract.Transition) bool { return !t.isOld(rung.At) })
		t.isSpare[control.RoundRef(t.task, ticket.ID)] = isOld && !t.needsWorkOf(round)
		if !isOld {
			continue
		}
		for _, turn := range round.Turns {
			errs = append(errs, t.shortenLog(turn.Log))
		}
	}
	return errors.Join(errs...)
}

// needsWorkOf reports whether the contract cites a round's work, or the task may yet build on it.
func (t *thinning) needsWorkOf(round *contract.Round) bool {
	if round.Promotion != nil || t.isMentioned(round.Ref) || t.isMentioned(round.Tree) {
		return true
	}
	step, err := t.task.Step(round.Step)
	return t.task.IsOpen() && err == nil && step.Status != contract.Verified && step.Status != contract.Dropped
}
