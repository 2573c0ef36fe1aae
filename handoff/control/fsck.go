package control

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"github.com/stepseal/stepseal/handoff/contract"
	"github.com/stepseal/stepseal/handoff/view"
	"github.com/stepseal/stepseal/handoff/workspace"
)

// The commands that a finding can name.
const (
	byRepair = "stepseal fsck --repair"
	byBackup = "stepseal recover FILE"
)

// inspection gathers findings. It holds no lock: records are read before the
// refs and files that were written ahead of them, so a write under way is no damage.
type inspection struct {
	ctl  *Controller
	call *Call
	view.Holdings
	defects []defect
}

// defect is a finding, and the repair if it needs no backup.
type defect struct {
	view.Finding
	mend func(context.Context) error
}

// Fsck checks the store, every task's log, the refs and objects of its
// checkpoints, and its evidence. On request it makes the repairs that it can.
func (ctl *Controller) Fsck(ctx context.Context, call *Call, repair bool) (view.Health, error) {
	if err := call.Actor.MustBePerson("repair the state"); repair && err != nil {
		return view.Health{}, err
	}
	in := &inspection{ctl: ctl, call: call}
	if err := ctl.store.Dump(io.Discard); err != nil {
		in.damage(0, "%v", err)
	} else if err := in.tasks(ctx); err != nil {
		return view.Health{}, err
	}
	health := view.Health{Holdings: in.Holdings}
	for _, d := range in.defects {
		if repair && d.mend != nil {
			if err := d.mend(ctx); err != nil {
				return view.Health{}, fmt.Errorf("%s, and the repair failed: %w", d.Problem, err)
			}
			d.Repaired = true
		}
		health.Findings = append(health.Findings, d.Finding)
	}
	health.OK = health.Sound()
	return health, nil
}

// damage adds a finding that only a backup can put right.
func (in *inspection) damage(task contract.TaskID, format string, args ...any) {
	in.defects = append(in.defects, defect{Finding: view.Finding{
		Task: task, Problem: fmt.Sprintf(format, args...), Repair: byBackup, Effect: "goes back to a backup",
	}})
}

func (in *inspection) mendable(f view.Finding, mend func(context.Context) error) {
	f.Repair = byRepair
	in.defects = append(in.defects, defect{f, mend})
}

func (in *inspection) tasks(ctx context.Context) error {
	for _, c := range in.ctl.store.Contracts() {
		in.Tasks++
		r, err := in.ctl.records(c)
		if err != nil {
			in.damage(c.ID, "%v", err)
			continue
		}
		in.Checkpoints = in.Checkpoints + len(r.checkpoints)
		in.Evidence = in.Evidence + len(r.evidence)
		in.log(&c)
		in.seals(r)
		in.files(r)
		if err := in.objects(ctx, r); err != nil {
			return err
		}
	}
	return in.strangers(ctx)
}

// records are a task's contract and what is kept beside it.
type records struct {
	contract.Contract
	checkpoints []contract.Checkpoint
	evidence    []contract.Evidence
	tickets     []contract.Ticket
}

func (ctl *Controller) records(c contract.Contract) (*records, error) {
	r := &records{Contract: c}
	var errs [3]error
	r.checkpoints, errs[0] = ctl.store.Checkpoints(c.ID)
	r.evidence, errs[1] = ctl.allEvidence(c.ID)
	r.tickets, errs[2] = ctl.store.Tickets(c.ID)
	return r, errors.Join(errs[:]...)
}

// log replays a task's events, which must give its contract.
func (in *inspection) log(c *contract.Contract) {
	events, err := in.ctl.store.Events(c.ID, 0)
	events = slices.DeleteFunc(events, func(ev contract.Event) bool { return ev.Version > c.Version })
	in.Events += len(events)
	var replayed contract.Contract
	for i := 0; i < len(events) && err == nil; i++ {
		replayed, err = contract.Apply(replayed, events[i])
	}
	if err != nil || replayed.Version != c.Version {
		in.damage(c.ID, "the log cannot be replayed past version %d of %d", replayed.Version, c.Version)
		return
	}
	if !bytes.Equal(canonical(replayed), canonical(*c)) {
		in.damage(c.ID, "the contract is not what its log gives")
	}
}

// canonical is a contract's JSON, in which an empty list and no list are the same.
func canonical(c contract.Contract) []byte {
	text, _ := json.Marshal(c) // It has been stored as JSON.
	return bytes.ReplaceAll(text, []byte(":null"), []byte(":[]"))
}

// seals looks for the records that the contract rests on.
func (in *inspection) seals(r *records) {
	for _, id := range slices.Compact([]contract.CheckpointID{r.First, r.Accepted}) {
		if !slices.ContainsFunc(r.checkpoints, func(cp contract.Checkpoint) bool { return cp.ID == id }) {
			in.damage(r.ID, "the store has no record of checkpoint %s", id)
		}
	}
	stored := map[contract.EvidenceID]bool{}
	for _, e := range r.evidence {
		stored[e.ID] = true
	}
	for _, s := range r.Steps {
		if s.Seal != nil && slices.ContainsFunc(s.Seal.Evidence, func(id contract.EvidenceID) bool { return !stored[id] }) {
			in.damage(r.ID, "the store lacks evidence that the seal of %s rests on", s.ID)
		}
	}
}

// files looks for the files that records point to.
func (in *inspection) files(r *records) {
	want := func(name, what string) {
		if name != "" && missing(filepath.Join(in.ctl.dir, name)) {
			in.mendable(view.Finding{Task: r.ID, Problem: what + " is missing", Effect: "leaves a note in its place; only a backup has its text"},
				func(context.Context) error { return in.ctl.writeFile(name, "["+what+" was lost]\n") })
		}
	}
	for _, e := range r.evidence {
		if e.From == "" {
			want(e.Log, "the output of "+e.ID.String())
		}
	}
	for _, ticket := range r.tickets {
		want(ticket.Packet, "the packet of "+ticket.ID.String())
		if ticket.Round != nil {
			for _, turn := range ticket.Round.Turns {
				want(turn.Log, fmt.Sprintf("the %s's output in %s", turn.Role, ticket.ID))
			}
		}
	}
}

// strangers names the refs of tasks that the store does not have: those of a
// state folder that was deleted, or of the repository that this is a copy of.
func (in *inspection) strangers(ctx context.Context) error {
	refs, err := in.call.Worktree.Refs(ctx, workspace.Namespace)
	count := map[string]int{}
	for ref := range refs {
		uid, _, _ := strings.Cut(strings.TrimPrefix(ref, workspace.Namespace), "/")
		count[uid]++
	}
	for _, c := range in.ctl.store.Contracts() {
		delete(count, c.UID)
	}
	for _, uid := range slices.Sorted(maps.Keys(count)) {
		in.defects = append(in.defects, defect{Finding: view.Finding{
			Problem:  fmt.Sprintf("%s%s/ holds %s of a task that the store does not have", workspace.Namespace, uid, contract.Count(count[uid], "ref")),
			Harmless: true, Repair: byBackup, Effect: "brings the task back, if you have a backup; git can still read its checkpoints",
		}})
	}
	return err
}
