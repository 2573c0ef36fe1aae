// Package fsck finds damage to a repository's state, and repairs what needs no backup.
package fsck

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"slices"

	"github.com/stepseal/stepseal/handoff/contract"
	"github.com/stepseal/stepseal/handoff/control"
	"github.com/stepseal/stepseal/handoff/view"
)

// A finding names one of these commands as its repair.
const (
	repairCommand  = "stepseal fsck --repair"
	recoverCommand = "stepseal recover FILE"
)

// inspection collects findings. It holds no lock. Refs and files are written
// before their records and read after them, so a write under way does not look like damage.
type inspection struct {
	ctl      *control.Controller
	call     *control.Call
	counts   view.StoreCounts
	problems []problem
}

// problem is a finding, with its repair if that needs no backup.
type problem struct {
	view.Finding
	repair func(context.Context) error
}

// Run checks the store, every task's log, the refs and objects of its
// checkpoints, and its evidence. On request it makes the repairs that it can.
func Run(ctx context.Context, ctl *control.Controller, call *control.Call, repair bool) (view.Health, error) {
	if repair {
		if err := call.Actor.MustBePerson("repair the state"); err != nil {
			return view.Health{}, err
		}
	}
	in := &inspection{ctl: ctl, call: call}
	if err := in.checkAll(ctx); err != nil {
		return view.Health{}, err
	}

	health := view.Health{StoreCounts: in.counts}
	for _, p := range in.problems {
		if repair && p.repair != nil {
			if err := p.repair(ctx); err != nil {
				return view.Health{}, fmt.Errorf("%s, and the repair failed: %w", p.Problem, err)
			}
			p.Repaired = true
		}
		health.Findings = append(health.Findings, p.Finding)
	}
	health.OK = health.IsHealthy()
	return health, nil
}

// addDamage adds a finding that only a backup can put right.
func (in *inspection) addDamage(task contract.TaskID, format string, args ...any) {
	in.problems = append(in.problems, problem{Finding: view.Finding{
		Task:    task,
		Problem: fmt.Sprintf(format, args...),
		Repair:  recoverCommand,
		Effect:  "goes back to a backup",
	}})
}

func (in *inspection) addRepairable(finding view.Finding, repair func(context.Context) error) {
	finding.Repair = repairCommand
	in.problems = append(in.problems, problem{finding, repair})
}

func (in *inspection) checkAll(ctx context.Context) error {
	if !in.checkStore() {
		return nil
	}
	for _, c := range in.ctl.Records.Contracts() {
		in.counts.Tasks++
		task, err := loadTask(in.ctl.Records, c)
		if err != nil {
			in.addDamage(c.ID, "%v", err)
			continue
		}
		in.counts.Checkpoints += len(task.checkpoints)
		in.counts.Evidence += len(task.evidence)
		in.checkLog(&c)
		in.checkCitedRecords(task)
		in.checkFiles(task)
		in.checkRecord(c.ID)
		if err := in.checkObjects(ctx, task); err != nil {
			return err
		}
	}
	return in.checkUnknownRefs(ctx)
}

// checkStore reports whether every stored record can be read.
func (in *inspection) checkStore() bool {
	err := in.ctl.Records.Dump(io.Discard)
	if err != nil {
		in.addDamage(0, "%v", err)
	}
	return err == nil
}

// storedTask is a contract and the records that are kept beside it.
type storedTask struct {
	contract.Contract
	checkpoints []contract.Checkpoint
	evidence    []contract.Evidence
	tickets     []contract.Ticket
}

func loadTask(records control.Records, c contract.Contract) (task *storedTask, err error) {
	task = &storedTask{Contract: c}
	task.checkpoints, err = records.Checkpoints(c.ID)
	if err != nil {
		return nil, err
	}
	task.evidence, err = records.AllEvidence(c.ID)
	if err != nil {
		return nil, err
	}
	task.tickets, err = records.Tickets(c.ID)
	if err != nil {
		return nil, err
	}
	return task, nil
}

// checkLog replays a task's events, which must produce its contract.
func (in *inspection) checkLog(c *contract.Contract) {
	events, err := in.ctl.Records.Events(c.ID, 0)
	// Later events are from writes that were made during the inspection.
	events = slices.DeleteFunc(events, func(event contract.Event) bool { return event.Version > c.Version })
	in.counts.Events += len(events)

	if err != nil {
		events = nil
	}
	if err := CheckReplay(c, events); err != nil {
		in.addDamage(c.ID, "%v", err)
	}
}

// CheckReplay returns an error unless replaying the events gives the contract.
func CheckReplay(c *contract.Contract, events []contract.Event) error {
	var replayed contract.Contract
	var err error
	for i := 0; i < len(events) && err == nil; i++ {
		replayed, err = contract.Apply(replayed, events[i])
	}
	switch {
	case err != nil || replayed.Version != c.Version:
		return fmt.Errorf("the log cannot be replayed past version %d of %d", replayed.Version, c.Version)
	case !bytes.Equal(canonicalJSON(replayed), canonicalJSON(*c)):
		return errors.New("the contract is not what its log gives")
	}
	return nil
}

// canonicalJSON encodes a contract so that an empty list and no list are the same.
func canonicalJSON(c contract.Contract) []byte {
	text, _ := json.Marshal(c) // It cannot fail, because the contract was stored as JSON.
	return bytes.ReplaceAll(text, []byte(":null"), []byte(":[]"))
}

// checkCitedRecords looks for the checkpoints and the evidence that the contract rests on.
func (in *inspection) checkCitedRecords(task *storedTask) {
	for _, id := range slices.Compact([]contract.CheckpointID{task.FirstCheckpoint, task.Accepted}) {
		if !slices.ContainsFunc(task.checkpoints, func(cp contract.Checkpoint) bool { return cp.ID == id }) {
			in.addDamage(task.ID, "the store has no record of checkpoint %s", id)
		}
	}
	isStored := map[contract.EvidenceID]bool{}
	for _, evidence := range task.evidence {
		isStored[evidence.ID] = true
	}
	isMissing := func(id contract.EvidenceID) bool { return !isStored[id] }
	for _, step := range task.Steps {
		if step.Seal != nil && slices.ContainsFunc(step.Seal.Evidence, isMissing) {
			in.addDamage(task.ID, "the store lacks evidence that the seal of %s rests on", step.ID)
		}
	}
}

// checkFiles looks for the logs and packets that records point to.
func (in *inspection) checkFiles(task *storedTask) {
	for _, evidence := range task.evidence {
		if evidence.From == "" {
			in.checkFile(task.ID, evidence.Log, "the output of "+evidence.ID.String())
		}
	}
	for _, ticket := range task.tickets {
		in.checkFile(task.ID, ticket.Packet, "the packet of "+ticket.ID.String())
		if ticket.Round == nil {
			continue
		}
		for _, turn := range ticket.Round.Turns {
			in.checkFile(task.ID, turn.Log, fmt.Sprintf("the %s's output in %s", turn.Role, ticket.ID))
		}
	}
}

func (in *inspection) checkFile(task contract.TaskID, name, description string) {
	if name == "" {
		return
	}
	if _, err := os.Lstat(in.ctl.Path(name)); !errors.Is(err, fs.ErrNotExist) {
		return
	}
	in.addRepairable(view.Finding{
		Task:    task,
		Problem: description + " is missing",
		Effect:  "leaves a note in its place; only a backup has its text",
	}, func(context.Context) error { return in.ctl.WriteFile(name, "["+description+" was lost]\n") })
}
