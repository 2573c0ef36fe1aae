package control

import (
	"context"
	"errors"
	"io"
	"os"
	"path/filepath"
	"strings"

	"github.com/stepseal/stepseal/handoff/contract"
	"github.com/stepseal/stepseal/handoff/workspace"
)

// Recover finishes what a host that died left undone: refs are made to agree
// with the store, handoffs to sessions that died with it are failed, and
// handoff.md is rewritten. Call it before serving anyone.
func (ctl *Controller) Recover(ctx context.Context, call *Call) error {
	errs := []error{os.RemoveAll(filepath.Join(ctl.dir, copiesDir)), call.Worktree.ClearStaleLocks(ctx)}
	refs, err := call.Worktree.Refs(ctx, workspace.Namespace)
	if err != nil {
		return err
	}
	for _, c := range ctl.store.Contracts() {
		errs = append(errs, ctl.recoverRefs(ctx, call, &c, refs), ctl.recoverTickets(c.ID))
	}
	places, err := ctl.store.Places()
	for _, place := range places {
		if w, ok := place.Find(ctx, call.Worktree); ok && place.Task != 0 {
			there := call.following(place.Task)
			there.Worktree = w
			errs = append(errs, ctl.finishAllRounds(ctx, there))
			_, err := ctl.Look(ctx, there)
			errs = append(errs, err)
		}
	}
	return errors.Join(append(errs, err)...)
}

// recoverRefs leaves alone the refs of tasks that this store does not know,
// which a copied repository brings with it.
func (ctl *Controller) recoverRefs(ctx context.Context, call *Call, c *contract.Contract, refs map[string]string) error {
	checkpoints, err := ctl.store.Checkpoints(c.ID)
	if err != nil {
		return err
	}
	var errs []error
	recorded := map[string]bool{}
	for _, cp := range checkpoints {
		recorded[cp.Ref] = true
		if refs[cp.Ref] != cp.Commit {
			errs = append(errs, call.Worktree.SetRef(ctx, cp.Ref, cp.Commit))
		}
	}
	var orphans []string
	for ref := range refs {
		if strings.HasPrefix(ref, refPrefix(c)+"c") && !recorded[ref] {
			orphans = append(orphans, ref)
		}
	}
	return errors.Join(append(errs, call.Worktree.DeleteRefs(ctx, orphans))...)
}

func (ctl *Controller) recoverTickets(task contract.TaskID) error {
	tickets, err := ctl.store.Tickets(task)
	if err != nil {
		return err
	}
	w := Write{Task: task}
	for _, ticket := range handoffs(tickets) {
		if ticket.Status == contract.Launched && ticket.Advance(contract.TicketFailed, "the host stopped before the packet arrived", ctl.now()) {
			w.Tickets = append(w.Tickets, ticket)
		}
	}
	return ctl.store.Commit(w)
}

// Dump writes every record, and returns the refs as they should be at that moment.
func (ctl *Controller) Dump(ctx context.Context, call *Call, out io.Writer) (map[string]string, error) {
	ctl.writing.Lock()
	defer ctl.writing.Unlock()
	refs, err := call.Worktree.Refs(ctx, workspace.Namespace)
	if err != nil {
		return nil, err
	}
	for _, c := range ctl.store.Contracts() {
		checkpoints, err := ctl.store.Checkpoints(c.ID)
		if err != nil {
			return nil, err
		}
		for _, cp := range checkpoints {
			refs[cp.Ref] = cp.Commit
		}
	}
	return refs, ctl.store.Dump(out)
}
