package control

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/stepseal/stepseal/handoff/contract"
	"github.com/stepseal/stepseal/handoff/redact"
	"github.com/stepseal/stepseal/handoff/view"
	"github.com/stepseal/stepseal/handoff/workspace"
)

// Arrival is the part of a write that a pull brings. Its records replace any of
// the same id, and its events lead up to the write's own.
type Arrival struct {
	Over        int64 // the stored version, which Events may begin below
	Events      []contract.Event
	Checkpoints []contract.Checkpoint
	Evidence    []contract.Evidence
	Prompts     []contract.Prompt
}

// intake joins a parcel with what this clone has of its task.
type intake struct {
	Arrival
	theirs *parcel
	remote string
	// ours has the zero contract if the task is new here.
	ours   parcel
	rebase contract.Rebase
}

// takeIn stores a parcel. The refs of its checkpoints come first, as ever, and
// the one that lets this clone push comes last.
func (ctl *Controller) takeIn(ctx context.Context, call *Call, remote *workspace.Remote, o offer, pulled *view.Pulled) (contract.Contract, error) {
	release, err := ctl.takeTurn(ctx, call) // A running check counts on its step's id.
	if err != nil {
		return contract.Contract{}, err
	}
	defer release()
	w := call.Worktree
	t, err := ctl.transact(ctx, call, func(t *txn) error {
		in, err := ctl.newIntake(o.parcel, remote.Name)
		if err != nil {
			return err
		}
		if err := in.fill(t, pulled); err != nil {
			return damaged(remote, o.ref, err)
		}
		refs := map[string]string{}
		for _, cp := range in.Checkpoints {
			refs[cp.Ref] = cp.Commit
		}
		return errors.Join(w.SetRefs(ctx, refs), t.makeCurrent())
	})
	if err != nil {
		return contract.Contract{}, err
	}
	return t.Contract, remember(context.WithoutCancel(ctx), w, &t.Contract, o.commit, o.Line)
}

// remember records that this clone has a parcel. One from another remote, or
// one that replaced a deleted ref, may not descend from the last, and is joined to it.
func remember(ctx context.Context, w *workspace.Worktree, c *contract.Contract, commit, line string) error {
	refs, err := w.Refs(ctx, refPrefix(c))
	last := refs[parcelRef(c)]
	if err != nil || w.Contains(ctx, last, commit) {
		return err
	}
	if last != "" && !w.Contains(ctx, commit, last) {
		commit, err = w.Join(ctx, commit+"^{tree}", "stepseal: two parcels", commit, last)
		if err != nil {
			return err
		}
	}
	if shared := refs[sharedRef(c)]; w.Contains(ctx, shared, line) { // That remote is behind.
		line = shared
	}
	return w.SetRefs(ctx, map[string]string{parcelRef(c): commit, sharedRef(c): line})
}

func (ctl *Controller) newIntake(theirs *parcel, remote string) (*intake, error) {
	all := ctl.store.Contracts()
	in := &intake{theirs: theirs, remote: remote}
	in.rebase = contract.Rebase{Theirs: theirs.Log, Task: contract.TaskID(len(all) + 1), NextItem: ctl.nextItem()}
	i := slices.IndexFunc(all, func(c contract.Contract) bool { return c.UID == theirs.Contract.UID })
	if i < 0 {
		return in, nil
	}
	id := all[i].ID
	var errs [4]error
	in.ours.Contract = all[i]
	in.Over = all[i].Version
	in.rebase.Task = id
	in.rebase.Ours, errs[0] = ctl.store.Events(id, 0)
	in.ours.Checkpoints, errs[1] = ctl.store.Checkpoints(id)
	in.ours.Evidence, errs[2] = ctl.allEvidence(id)
	in.ours.Prompts, errs[3] = ctl.store.Prompts(id, latestPrompts)
	return in, errors.Join(errs[:]...)
}

// fill puts in t all that is new. An error means that the parcel is damaged.
func (in *intake) fill(t *txn, pulled *view.Pulled) error {
	in.numberCheckpoints()
	in.numberEvidence()
	in.numberPrompts()
	joined, err := in.rebase.Run()
	if err != nil {
		return fmt.Errorf("its log does not replay: %w", err)
	}
	pulled.Checkpoint = in.rebase.Checkpoints[in.theirs.Checkpoints[len(in.theirs.Checkpoints)-1].ID]
	t.Task = in.rebase.Task
	t.Contract = in.ours.Contract
	if len(joined.Taken) > 0 {
		t.Contract, in.Events = joined.Contract, slices.Concat(joined.Taken, joined.Replayed)
		in.renumberSteps(joined.Steps)
		report(pulled, &joined)
	}
	c := &t.Contract
	known := slices.Concat(in.ours.Checkpoints, in.Checkpoints)
	for _, id := range []contract.CheckpointID{c.First, c.Accepted} {
		if c.UID != in.theirs.Contract.UID || !slices.ContainsFunc(known, func(cp contract.Checkpoint) bool { return cp.ID == id }) {
			return errors.New("its log does not agree with the rest of it")
		}
	}
	pulled.UpToDate = len(in.Events)+len(in.Checkpoints)+len(in.Evidence)+len(in.Prompts) == 0
	if pulled.UpToDate {
		return nil
	}
	op := in.doubts(c)
	for _, command := range op.Commands {
		if redact.Plain(command) != command {
			return fmt.Errorf("the command %q holds control characters, which could hide what it does", command)
		}
	}
	t.Arrival = &in.Arrival
	return t.apply(op)
}

// numberCheckpoints keeps the sender's ids where they are free. What is known
// here already keeps the id that it has.
func (in *intake) numberCheckpoints() {
	ids := map[string]contract.CheckpointID{}
	last := contract.CheckpointID(0)
	for _, cp := range in.ours.Checkpoints {
		ids[cp.Commit] = cp.ID
		last = cp.ID
	}
	in.rebase.Checkpoints = map[contract.CheckpointID]contract.CheckpointID{}
	for _, cp := range in.theirs.Checkpoints {
		theirs := cp.ID
		if ids[cp.Commit] == 0 {
			last = max(last+1, cp.ID)
			cp.ID = last
			cp.Ref = checkpointRef(&in.theirs.Contract, last)
			cp.From = in.remote
			ids[cp.Commit] = last
			in.Checkpoints = append(in.Checkpoints, cp)
		}
		in.rebase.Checkpoints[theirs] = ids[cp.Commit]
	}
}

func (in *intake) numberEvidence() {
	identity := func(e *contract.Evidence) string {
		return fmt.Sprint(e.At.UnixNano(), e.By, e.Tree, e.Command, e.Outcome, e.Duration)
	}
	ids := map[string]contract.EvidenceID{}
	last := contract.EvidenceID(0)
	for _, e := range in.ours.Evidence {
		ids[identity(&e)] = e.ID
		last = e.ID
	}
	in.rebase.Evidence = map[contract.EvidenceID]contract.EvidenceID{}
	for _, e := range in.theirs.Evidence {
		theirs := e.ID
		key := identity(&e)
		if ids[key] == 0 {
			last++
			e.ID = last
			e.From = in.remote
			e.Log = ""
			ids[key] = last
			in.Evidence = append(in.Evidence, e)
		}
		in.rebase.Evidence[theirs] = ids[key]
	}
}

// numberPrompts takes only prompts later than those here, since later ones win.
func (in *intake) numberPrompts() {
	var last contract.Prompt
	if n := len(in.ours.Prompts); n > 0 {
		last = in.ours.Prompts[n-1]
	}
	for _, p := range in.theirs.Prompts {
		if p.At.After(last.At) {
			p.N = last.N + len(in.Prompts) + 1
			in.Prompts = append(in.Prompts, p)
		}
	}
}

// renumberSteps keeps this clone's records with their steps.
func (in *intake) renumberSteps(steps map[contract.StepID]contract.StepID) {
	for _, cp := range in.ours.Checkpoints {
		if now := steps[cp.Step]; now != cp.Step {
			cp.Step = now
			in.Checkpoints = append(in.Checkpoints, cp)
		}
	}
	for _, e := range in.ours.Evidence {
		if now := steps[e.Step]; now != e.Step {
			e.Step = now
			in.Evidence = append(in.Evidence, e)
		}
	}
}

// doubts finds what of a contract no one has accepted or shown on this machine.
func (in *intake) doubts(c *contract.Contract) *contract.Pulled {
	op := &contract.Pulled{Remote: in.remote}
	granted := in.ours.Contract.Granted()
	for _, command := range slices.Concat(c.Granted(), c.Unaccepted) {
		if !slices.Contains(granted, command) && !slices.Contains(op.Commands, command) {
			op.Commands = append(op.Commands, command)
		}
	}
	ranHere := map[contract.EvidenceID]contract.Evidence{}
	for _, e := range in.ours.Evidence {
		if e.From == "" {
			ranHere[e.ID] = e
		}
	}
	for _, s := range c.Steps {
		foreign := func(id contract.EvidenceID) bool {
			return ranHere[id].Tree != s.Seal.Tree || !slices.Contains(s.Checks, ranHere[id].Command)
		}
		if s.Seal != nil && slices.ContainsFunc(s.Seal.Evidence, foreign) {
			op.Elsewhere = append(op.Elsewhere, s.ID)
		}
	}
	return op
}

// report leaves out earlier pulls, which are no one's work.
func report(pulled *view.Pulled, joined *contract.Rebased) {
	pulled.Taken = len(joined.Taken)
	for _, ev := range joined.Replayed {
		switch op := ev.Change.Op.(type) {
		case *contract.Pulled:
		case *contract.SkippedChange:
			pulled.Lapsed = append(pulled.Lapsed, op.Summary())
		default:
			pulled.Replayed = append(pulled.Replayed, op.Summary())
		}
	}
	for _, was := range slices.Sorted(maps.Keys(joined.Steps)) {
		if now := joined.Steps[was]; now != was {
			pulled.Renumbered = append(pulled.Renumbered, fmt.Sprintf("%s is now %s", was, now))
		}
	}
}
