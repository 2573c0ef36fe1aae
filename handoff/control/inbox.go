package control

import (
	"context"
	"slices"

	"github.com/stepseal/stepseal/handoff/contract"
	"github.com/stepseal/stepseal/handoff/fault"
	"github.com/stepseal/stepseal/handoff/view"
)

// Inbox lists what waits for a person: in every task, unless the call names one.
func (ctl *Controller) Inbox(call *Call) ([]view.Item, error) {
	if _, err := ctl.task(call); call.Task != 0 && err != nil {
		return nil, err
	}
	return ctl.waiting(call.Task), nil
}

func (ctl *Controller) waiting(task contract.TaskID) []view.Item {
	var items []view.Item
	for _, c := range ctl.store.Contracts() {
		for _, it := range c.Inbox {
			if it.Status == contract.ItemOpen && (task == 0 || task == c.ID) {
				items = append(items, view.NewItem(&c, it))
			}
		}
	}
	slices.SortFunc(items, func(a, b view.Item) int { return int(a.ID - b.ID) })
	return items
}

func (ctl *Controller) item(id contract.ItemID) (contract.Contract, *contract.Item, error) {
	for _, c := range ctl.store.Contracts() {
		if it, ok := c.Item(id); ok {
			return c, it, nil
		}
	}
	return contract.Contract{}, nil, fault.New(fault.NotFound, "there is no inbox item %s", id).Try("run `stepseal inbox`")
}

// ItemDiff is the exact change that an item asks about; empty if it has none.
func (ctl *Controller) ItemDiff(ctx context.Context, call *Call, id contract.ItemID) (string, error) {
	c, it, err := ctl.item(id)
	if err != nil || len(it.Files) == 0 {
		return "", err
	}
	names := make([]string, len(it.Files))
	for i, f := range it.Files {
		names[i] = string(f.Path)
	}
	patch, err := call.Worktree.Patch(ctx, it.From, it.To, names)
	return call.cleaner(c.Scope.Secrets...).clean(patch), err
}

// Decide answers inbox items: those of op, or with all, every open one of the
// call's task. A step whose seal waited only for these is then verified again.
func (ctl *Controller) Decide(ctx context.Context, call *Call, op contract.Decide, all bool) (view.Decided, error) {
	if err := call.Actor.MustBePerson("approve or reject"); err != nil {
		return view.Decided{}, err
	}
	if err := contract.Bounded(op.Why); err != nil {
		return view.Decided{}, err
	}
	byTask, err := ctl.chosen(call, op.Items, all)
	if err != nil {
		return view.Decided{}, err
	}
	var decided view.Decided
	for _, c := range ctl.store.Contracts() {
		if len(byTask[c.ID]) == 0 {
			continue
		}
		one := *call
		one.Task = c.ID
		why := call.cleaner(c.Scope.Secrets...).clean(op.Why)
		if err := ctl.decide(ctx, &one, &contract.Decide{Items: byTask[c.ID], Approve: op.Approve, Why: why}, &decided); err != nil {
			return decided, err
		}
	}
	return decided, nil
}

// chosen finds every item before any is decided.
func (ctl *Controller) chosen(call *Call, ids []contract.ItemID, all bool) (map[contract.TaskID][]contract.ItemID, error) {
	if all {
		c, err := ctl.expected(call)
		if err != nil {
			return nil, err
		}
		for _, it := range ctl.waiting(c.ID) {
			ids = append(ids, it.ID)
		}
	}
	byTask := map[contract.TaskID][]contract.ItemID{}
	for _, id := range ids {
		c, _, err := ctl.item(id)
		if err != nil {
			return nil, err
		}
		if !slices.Contains(byTask[c.ID], id) {
			byTask[c.ID] = append(byTask[c.ID], id)
		}
	}
	if len(byTask) > 1 && call.Expect != nil {
		return nil, fault.New(fault.Usage, "those items belong to several tasks, so no one version fits").Try("decide each task's items apart")
	}
	return byTask, nil
}

func (ctl *Controller) decide(ctx context.Context, call *Call, op *contract.Decide, decided *view.Decided) error {
	var before []contract.Item
	t, err := ctl.write(ctx, call, func(t *txn) error {
		before = t.Contract.Inbox
		proposed := t.Contract.Status == contract.TaskProposed
		if err := t.apply(op); err != nil {
			return err
		}
		if err := t.keepApproved(ctx, op); err != nil || !proposed || t.Contract.Status != contract.TaskActive {
			return err
		}
		return t.makeCurrent()
	})
	if err != nil {
		return err
	}
	c := t.Contract
	ctl.show(ctx, call, c)
	var freed []contract.StepID
	for i, it := range c.Inbox {
		if it.Status == contract.ItemWithdrawn || it.Status == before[i].Status {
			continue
		}
		decided.Items = append(decided.Items, view.NewItem(&c, it))
		if op.Approve && it.Step != 0 && len(c.Holding(it.Step)) == 0 && !slices.Contains(freed, it.Step) {
			freed = append(freed, it.Step)
		}
	}
	if len(freed) == 0 {
		return nil
	}
	there, ok := ctl.whereCurrent(ctx, call.following(c.ID))
	if !ok {
		return nil // Its work is in no tree that we know; a later verify finds the approval.
	}
	for _, step := range freed {
		verdict, err := ctl.Verify(ctx, there, Verification{Step: step})
		if err != nil {
			call.say("warning: approved, but %s could not be verified: %v", step, err)
			continue
		}
		decided.Verdicts = append(decided.Verdicts, verdict)
	}
	return nil
}

// whereCurrent moves a call to the worktree that works on its task, which is
// the caller's own if it can be.
func (ctl *Controller) whereCurrent(ctx context.Context, call *Call) (*Call, bool) {
	if here, err := ctl.store.Place(call.Worktree.ID); err == nil && here.Task == call.Task {
		return call, true
	}
	places, _ := ctl.store.Places() // With none, it is current nowhere.
	for _, place := range places {
		if place.Task != call.Task {
			continue
		}
		if w, ok := place.Find(ctx, call.Worktree); ok {
			there := *call
			there.Worktree = w
			return &there, true
		}
	}
	return nil, false
}
