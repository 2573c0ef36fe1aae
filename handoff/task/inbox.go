package task

import (
	"cmp"
	"context"
	"slices"

	"github.com/stepseal/stepseal/handoff/contract"
	"github.com/stepseal/stepseal/handoff/control"
	"github.com/stepseal/stepseal/handoff/fault"
	"github.com/stepseal/stepseal/handoff/verify"
	"github.com/stepseal/stepseal/handoff/view"
	"github.com/stepseal/stepseal/handoff/workspace"
)

// Inbox lists what waits for a person. It covers every task, unless the call names one.
func Inbox(ctl *control.Controller, call *control.Call) ([]view.Item, error) {
	if call.Task != 0 {
		c, err := ctl.Task(call)
		if err != nil {
			return nil, err
		}
		return control.OpenItems(&c), nil
	}
	var items []view.Item
	for _, c := range ctl.Records.Contracts() {
		items = append(items, control.OpenItems(&c)...)
	}
	slices.SortFunc(items, func(a, b view.Item) int { return cmp.Compare(a.ID, b.ID) })
	return items, nil
}

// findItem returns an inbox item and the task that it belongs to.
func findItem(ctl *control.Controller, id contract.ItemID) (contract.Contract, *contract.Item, error) {
	for _, c := range ctl.Records.Contracts() {
		if item, ok := c.Item(id); ok {
			return c, item, nil
		}
	}
	return contract.Contract{}, nil, fault.New(fault.NotFound, "there is no inbox item %s", id).Try("run `stepseal inbox`")
}

// ItemDiff returns the exact change that an item asks about, or "" if it is not about files.
func ItemDiff(ctx context.Context, ctl *control.Controller, call *control.Call, id contract.ItemID) (string, error) {
	c, item, err := findItem(ctl, id)
	if err != nil {
		return "", err
	}
	if len(item.Files) == 0 {
		return "", nil
	}
	types, err := call.Worktree.ObjectTypes(ctx, []string{item.From, item.To})
	if err != nil {
		return "", err
	}
	if slices.Contains(types, "") {
		return "Git no longer has these versions of the files, as after `stepseal forget`. Verify again to see the present ones.\n", nil
	}
	names := make([]string, len(item.Files))
	for i, file := range item.Files {
		names[i] = string(file.Path)
	}
	patch, err := call.Worktree.Patch(ctx, item.From, item.To, names)
	if err != nil {
		return "", err
	}
	return call.Cleaner(&c).Clean(patch), nil
}

// Decision is a person's answer to inbox items.
type Decision struct {
	Items   []contract.ItemID
	All     bool // also answer every open item of the call's task
	Approve bool
	Why     string
	// Steps, if there are any, are the only steps of one proposal to approve. Its other steps are dropped.
	Steps []contract.StepID
	// Corrections change or leave out commands of the one item that is approved.
	Corrections []contract.Correction
}

// Decide answers inbox items. A step whose seal waited only for those is then verified again.
func Decide(ctx context.Context, ctl *control.Controller, verifier *verify.Verifier, call *control.Call, decision Decision) (view.Decided, error) {
	var decided view.Decided
	if err := call.Actor.MustBePerson("approve or reject"); err != nil {
		return decided, err
	}
	if err := contract.CheckLength(decision.Why); err != nil {
		return decided, err
	}
	itemsByTask, err := groupByTask(ctl, call, decision)
	if err != nil {
		return decided, err
	}
	if len(decision.Steps) > 0 && (!decision.Approve || decision.All || len(decision.Items) != 1) {
		return decided, fault.New(fault.Usage, "steps can be chosen only when approving one proposal").
			Try("run `stepseal approve ID --steps s1,s2`")
	}
	if len(decision.Corrections) > 0 && len(itemsByTask) != 1 {
		return decided, fault.New(fault.Usage, "commands can be left out only when approving the one item that lists them").
			Try("run `stepseal inbox`")
	}

	for _, c := range ctl.Records.Contracts() {
		if len(itemsByTask[c.ID]) == 0 {
			continue
		}
		taskCall := *call
		taskCall.Task = c.ID
		cleaner := call.Cleaner(&c)
		if err := cleaner.CheckCorrections(decision.Corrections); err != nil {
			return decided, err
		}
		op := &contract.DecideItems{
			Items: itemsByTask[c.ID], Approve: decision.Approve, Why: cleaner.Clean(decision.Why), Corrections: decision.Corrections,
		}
		items, freedSteps, err := applyDecision(ctx, ctl, &taskCall, op, decision.Steps)
		if err != nil {
			return decided, err
		}
		decided.Items = append(decided.Items, items...)
		decided.Verdicts = append(decided.Verdicts, verifyAgain(ctx, ctl, verifier, call.ForTask(c.ID), freedSteps)...)
	}
	return decided, nil
}

// groupByTask finds every item of a decision before any is decided.
func groupByTask(ctl *control.Controller, call *control.Call, decision Decision) (map[contract.TaskID][]contract.ItemID, error) {
	ids := slices.Clone(decision.Items)
	if decision.All {
		c, err := ctl.ExpectedTask(call)
		if err != nil {
			return nil, err
		}
		for _, item := range control.OpenItems(&c) {
			ids = append(ids, item.ID)
		}
	}

	byTask := map[contract.TaskID][]contract.ItemID{}
	for _, id := range ids {
		c, _, err := findItem(ctl, id)
		if err != nil {
			return nil, err
		}
		if !slices.Contains(byTask[c.ID], id) {
			byTask[c.ID] = append(byTask[c.ID], id)
		}
	}
	if len(byTask) > 1 && call.Expect != nil {
		return nil, fault.New(fault.Usage, "those items belong to several tasks, so no one version fits").
			Try("decide each task's items apart")
	}
	return byTask, nil
}

// applyDecision saves a decision on one task. It returns the items that were
// decided, and the steps whose seal no longer waits for anything.
func applyDecision(ctx context.Context, ctl *control.Controller, call *control.Call, op *contract.DecideItems, chosen []contract.StepID) (items []view.Item, freedSteps []contract.StepID, err error) {
	var before contract.Contract
	txn, err := ctl.Update(ctx, call, func(txn *control.Txn) error {
		before = txn.Contract
		if err := dropUnchosenSteps(txn, op.Items[0], chosen); err != nil {
			return err
		}
		if err := txn.Apply(op); err != nil {
			return err
		}
		if err := writeApprovedLessons(ctx, ctl, call, &txn.Contract, op); err != nil {
			return err
		}
		if before.Status == contract.TaskProposed && txn.Contract.Status == contract.TaskActive {
			return txn.MakeCurrent()
		}
		return nil
	})
	if err != nil {
		return nil, nil, err
	}

	after := &txn.Contract
	for i, item := range after.Inbox {
		if item.Status == contract.ItemWithdrawn || item.Status == before.Inbox[i].Status {
			continue
		}
		items = append(items, view.NewItem(after, item))
		if op.Approve && item.Lesson != nil {
			ctl.ReportTreeChanged(call) // The lesson's file is here, even if its task is current elsewhere.
		}
		isFreed := op.Approve && item.Step != 0 && len(after.BlockingItems(item.Step)) == 0
		if isFreed && !slices.Contains(freedSteps, item.Step) {
			freedSteps = append(freedSteps, item.Step)
		}
	}
	return items, freedSteps, nil
}

// dropUnchosenSteps drops the steps of a proposal that a person did not choose, if they chose any.
func dropUnchosenSteps(txn *control.Txn, id contract.ItemID, chosen []contract.StepID) error {
	if len(chosen) == 0 {
		return nil
	}
	item, _ := txn.Contract.Item(id)
	proposed := slices.DeleteFunc(slices.Clone(item.Steps), func(id contract.StepID) bool {
		step, err := txn.Contract.Step(id)
		return err != nil || step.Status != contract.Proposed
	})
	if len(proposed) == 0 {
		return fault.New(fault.Usage, "%s proposes no steps to choose from", id).Try("run `stepseal inbox`")
	}
	for _, step := range chosen {
		if !slices.Contains(proposed, step) {
			return fault.New(fault.Usage, "%s does not propose step %s", id, step).Try("choose among %s", contract.Join(proposed))
		}
	}
	for _, step := range proposed {
		if slices.Contains(chosen, step) {
			continue
		}
		if err := txn.Apply(&contract.Drop{Step: step, Why: "not chosen from the proposal"}); err != nil {
			return err
		}
	}
	return nil
}

// verifyAgain verifies steps in the worktree that holds their work. The approval
// stands whatever happens here, and a later verification will find it.
func verifyAgain(ctx context.Context, ctl *control.Controller, verifier *verify.Verifier, call *control.Call, steps []contract.StepID) []view.Verdict {
	if len(steps) == 0 {
		return nil
	}
	w, ok := worktreeOfTask(ctx, ctl, call)
	if !ok {
		return nil
	}
	var verdicts []view.Verdict
	for _, step := range steps {
		verdict, err := verifier.Verify(ctx, call.In(w), verify.Request{Step: step})
		if err != nil {
			call.Progressf("warning: approved, but %s could not be verified: %v", step, err)
			continue
		}
		verdicts = append(verdicts, verdict)
	}
	return verdicts
}

// worktreeOfTask finds a worktree where the call's task is current. It prefers the caller's own.
func worktreeOfTask(ctx context.Context, ctl *control.Controller, call *control.Call) (*workspace.Worktree, bool) {
	records, _ := ctl.Records.WorktreesOn(call.Task) // Without them, the task counts as current nowhere.
	if slices.ContainsFunc(records, func(record control.WorktreeRecord) bool { return record.ID == call.Worktree.ID }) {
		return call.Worktree, true
	}
	for _, record := range records {
		if w, ok := record.Open(ctx, call.Worktree); ok {
			return w, true
		}
	}
	return nil, false
}
