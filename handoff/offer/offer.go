// Package offer gets a task its steps and its check with no typing. It offers the plan
// that the user approved, the agent's to-do list and the project's test command. Once
// steps are adopted, it takes the agent's ticks as claims.
//
// Offers are worked out from the task's record each time. Only the answers are stored.
package offer

import (
	"cmp"
	"context"
	"slices"

	"github.com/stepseal/stepseal/handoff"
	"github.com/stepseal/stepseal/handoff/contract"
	"github.com/stepseal/stepseal/handoff/control"
	"github.com/stepseal/stepseal/handoff/digest"
	"github.com/stepseal/stepseal/handoff/fault"
	"github.com/stepseal/stepseal/handoff/titles"
	"github.com/stepseal/stepseal/handoff/view"
)

// candidate is an offer together with the changes that taking it makes.
type candidate struct {
	view.Offer
	ops []contract.Op
}

// finder works out the offers for one version of a task.
type finder struct {
	call    *control.Call
	task    contract.Contract
	record  *digest.Digest
	choices choices
}

func newFinder(ctl *control.Controller, call *control.Call, task contract.Contract) (*finder, error) {
	record, err := ctl.Digest(task.ID)
	if err != nil {
		return nil, err
	}
	return &finder{call: call, task: task, record: record, choices: readChoices(ctl)}, nil
}

// List returns what is on offer for a task, the most important first.
func List(ctl *control.Controller, call *control.Call, state *handoff.State) view.Offers {
	f := finder{call: call, task: state.Task.Contract, record: state.Record, choices: readChoices(ctl)}
	offers := view.Offers{AutoVerify: f.choices.AutoVerify}
	for _, kind := range view.OfferKinds {
		if found := f.find(kind); found != nil {
			offers.Offers = append(offers.Offers, found.Offer)
		}
	}
	return offers
}

// find returns the offer of a kind, or nil if there is none.
func (f *finder) find(kind view.OfferKind) *candidate {
	if f.task.Status != contract.TaskActive {
		return nil
	}
	var steps *contract.Import
	offer := view.Offer{Kind: kind}
	switch kind {
	case view.OfferPlan:
		steps = f.planSteps(&offer)
	case view.OfferList:
		steps = f.listSteps(&offer)
	case view.OfferCheck:
		return f.checkOffer()
	}
	if steps == nil {
		return nil
	}

	var ops []contract.Op
	lacksCheck := func(step contract.ImportedStep) bool { return len(step.Checks) == 0 }
	if slices.ContainsFunc(steps.Steps, lacksCheck) && !f.choices.isDeclined(view.OfferCheck) {
		ops = f.checkOps()
	}
	return f.describe(offer, append(ops, steps))
}

// checkOffer offers a check to a task that nothing checks yet.
func (f *finder) checkOffer() *candidate {
	isChecked := func(step contract.Step) bool { return step.IsAccepted() && len(step.Checks) > 0 }
	if slices.ContainsFunc(f.task.Steps, isChecked) {
		return nil
	}
	ops := f.checkOps()
	if ops == nil {
		return nil
	}
	return f.describe(view.Offer{Kind: view.OfferCheck}, ops)
}

// checkOps returns the change that gives the task its check. It returns nil if the
// task has one, or if no test command is known.
func (f *finder) checkOps() []contract.Op {
	if len(f.task.Checks) > 0 {
		return nil
	}
	command := f.testCommand()
	if command == "" {
		return nil
	}
	return []contract.Op{&contract.AddPlan{Plan: contract.Plan{Checks: []string{command}}}}
}

// describe completes an offer by trying its changes on a copy of the task, so that it
// shows exactly what they do. It returns nil if the task would refuse them.
func (f *finder) describe(offer view.Offer, ops []contract.Op) *candidate {
	after, err := f.task.Preview(ops...)
	if err != nil {
		return nil
	}

	known := f.task.Commands()
	offer.Commands = slices.DeleteFunc(after.Commands(), func(command string) bool { return slices.Contains(known, command) })
	ticks := ticksIn(f.record, &after)
	for _, step := range after.Steps {
		if int(step.ID) > len(f.task.Steps) {
			offer.Steps = append(offer.Steps, view.OfferedStep{Title: step.Title, Checks: step.Checks, Ticked: ticks[titles.Key(step.Title)]})
		}
	}
	offer.State = f.choices.stateOf(&f.task, &offer, f.record.Prompts)
	return &candidate{Offer: offer, ops: ops}
}

// mustFind is [finder.find] for a request, which gets an error if there is no such offer.
func (f *finder) mustFind(kind view.OfferKind) (*candidate, error) {
	if !slices.Contains(view.OfferKinds, kind) {
		return nil, fault.New(fault.Usage, "%q is not a kind of offer", kind).Try("name plan, list or check")
	}
	found := f.find(kind)
	if found == nil {
		return nil, fault.New(fault.NotFound, "no %s is on offer for task %s", kind, f.task.ID).Try("run `stepseal offer list`")
	}
	return found, nil
}

// Accept takes an offer, and so accepts its commands. seen, if set, is the offer as the person
// saw it. They are refused if it has since come to hold other commands, or another plan.
func Accept(ctx context.Context, ctl *control.Controller, call *control.Call, kind view.OfferKind, seen *view.Offer, corrections ...contract.Correction) (view.Accepted, error) {
	if err := call.Actor.MustBePerson("take an offer"); err != nil {
		return view.Accepted{}, err
	}
	task, err := ctl.ExpectedTask(call)
	if err != nil {
		return view.Accepted{}, err
	}
	f, err := newFinder(ctl, call, task)
	if err != nil {
		return view.Accepted{}, err
	}

	var taken *candidate
	txn, err := ctl.Update(ctx, call, func(txn *control.Txn) (err error) {
		if txn.Task != task.ID {
			return errChanged
		}
		f.task = txn.Contract
		taken, err = f.mustFind(kind)
		if err != nil {
			return err
		}
		if seen != nil && (!slices.Equal(seen.Commands, taken.Commands) || kind == view.OfferPlan && seen.Source != taken.Source) {
			return errChanged
		}
		taken, err = f.correct(taken, corrections)
		if err != nil {
			return err
		}
		for _, op := range taken.ops {
			if err := txn.Apply(op); err != nil {
				return err
			}
		}
		return nil
	})
	if err != nil {
		return view.Accepted{}, err
	}
	return view.Accepted{Task: txn.View(ctx), Offer: taken.Offer}, nil
}

// correct returns an offer as a person's corrections of its commands leave it.
func (f *finder) correct(offered *candidate, corrections []contract.Correction) (*candidate, error) {
	if len(corrections) == 0 {
		return offered, nil
	}
	err := cmp.Or(contract.CheckCorrections(corrections, offered.Commands), f.call.Cleaner(&f.task).CheckCorrections(corrections))
	if err != nil {
		return nil, err
	}

	var ops []contract.Op
	for _, op := range offered.ops {
		switch op := op.(type) {
		case *contract.AddPlan:
			op.Checks = contract.Corrected(op.Checks, corrections)
			if len(op.Checks) > 0 {
				ops = append(ops, op)
			}
		case *contract.Import:
			op.Corrections = corrections
			ops = append(ops, op)
		}
	}
	corrected := f.describe(view.Offer{Kind: offered.Kind, Source: offered.Source, Warnings: offered.Warnings}, ops)
	if corrected == nil || len(ops) == 0 {
		return nil, fault.New(fault.Usage, "nothing is left of the offer without that command").
			Try("decline it with `stepseal offer decline %s`", offered.Kind)
	}
	return corrected, nil
}

var errChanged = fault.New(fault.Conflict, "the offer has just changed, so nothing was accepted").Try("read it again")
