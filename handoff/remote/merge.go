package remote

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/stepseal/stepseal/handoff/contract"
	"github.com/stepseal/stepseal/handoff/control"
	"github.com/stepseal/stepseal/handoff/redact"
	"github.com/stepseal/stepseal/handoff/view"
	"github.com/stepseal/stepseal/handoff/workspace"
)

// merge joins the records of a pulled bundle with what this clone has of its task.
type merge struct {
	remote string
	theirs *bundle
	ours   bundle // it has the zero contract if the task is new here
	rebase contract.Rebase
	added  control.PulledRecords
}

// storeBundle saves what is new in a bundle, and makes its task current. The refs
// of its checkpoints are written first, as always. The ref that allows this clone
// to push is written last.
func storeBundle(ctx context.Context, ctl *control.Controller, call *control.Call, remote *workspace.Remote, task remoteTask, pulled *view.Pulled) (contract.Contract, error) {
	// A pull can renumber steps, which a running check must not see.
	unlock, err := ctl.LockWorktree(ctx, call)
	if err != nil {
		return contract.Contract{}, err
	}
	defer unlock()

	w := call.Worktree
	txn, err := ctl.UpdateAny(ctx, call, func(txn *control.Txn) error {
		txn.RefreshLater = true
		m, err := newMerge(ctl.Records, task.bundle, remote.Name)
		if err != nil {
			return err
		}
		if err := m.addTo(txn, pulled); err != nil {
			return damagedError(remote, task.ref, err)
		}
		refs := map[string]string{}
		for _, cp := range m.added.Checkpoints {
			refs[cp.Ref] = cp.Commit
		}
		if err := w.SetRefs(ctx, refs); err != nil {
			return err
		}
		return txn.MakeCurrent()
	})
	if err != nil {
		return contract.Contract{}, err
	}
	hasAdded, err := storeRecord(ctl, call, &txn.Contract, task.bundle)
	if err != nil {
		return contract.Contract{}, err
	}
	pulled.UpToDate = pulled.UpToDate && !hasAdded
	return txn.Contract, rememberBundle(context.WithoutCancel(ctx), w, &txn.Contract, task.commit, task.Chain)
}

func newMerge(records control.Records, theirs *bundle, remote string) (*merge, error) {
	m := &merge{
		remote: remote,
		theirs: theirs,
		rebase: contract.Rebase{Theirs: theirs.Log, Task: records.NextTaskID(), NextItem: records.NextItemID()},
	}
	contracts := records.Contracts()
	i := slices.IndexFunc(contracts, func(c contract.Contract) bool { return c.UID == theirs.Contract.UID })
	if i < 0 {
		return m, nil
	}

	ours, err := storedBundle(records, contracts[i])
	if err != nil {
		return nil, err
	}
	m.ours = ours
	m.added.StoredVersion = ours.Contract.Version
	m.rebase.Task = ours.Contract.ID
	m.rebase.Ours = ours.Log
	return m, nil
}

// addTo puts all that is new in a transaction. An error means that the bundle is damaged.
func (m *merge) addTo(txn *control.Txn, pulled *view.Pulled) error {
	m.numberCheckpoints()
	m.numberEvidence()
	rebased, err := m.rebase.Run()
	if err != nil {
		return fmt.Errorf("its log does not replay: %w", err)
	}

	pulled.Checkpoint = m.rebase.Checkpoints[m.theirs.latestCheckpoint().ID]
	txn.Task = m.rebase.Task
	txn.Contract = m.ours.Contract
	if len(rebased.Pulled) > 0 {
		txn.Contract = rebased.Contract
		m.added.Events = slices.Concat(rebased.Pulled, rebased.Replayed)
		m.renumberSteps(rebased.Steps)
		describeRebase(pulled, &rebased)
	}
	c := &txn.Contract
	if c.UID != m.theirs.Contract.UID || !m.hasCheckpoint(c.FirstCheckpoint) || !m.hasCheckpoint(c.Accepted) {
		return errors.New("its log does not agree with the rest of it")
	}

	added := &m.added
	pulled.UpToDate = len(added.Events)+len(added.Checkpoints)+len(added.Evidence) == 0
	if pulled.UpToDate {
		return nil
	}
	op := m.untrusted(c)
	for _, command := range op.Unaccepted {
		if redact.Plain(command) != command {
			return fmt.Errorf("the command %q holds control characters, which could hide what it does", command)
		}
	}
	txn.Pulled = added
	return txn.Apply(op)
}

func (m *merge) hasCheckpoint(id contract.CheckpointID) bool {
	known := slices.Concat(m.ours.Checkpoints, m.added.Checkpoints)
	return slices.ContainsFunc(known, func(cp contract.Checkpoint) bool { return cp.ID == id })
}

// numberCheckpoints keeps the sender's ids where they are free. A checkpoint
// that is already known here keeps the id that it has.
func (m *merge) numberCheckpoints() {
	idByCommit := map[string]contract.CheckpointID{}
	var last contract.CheckpointID
	for _, cp := range m.ours.Checkpoints {
		idByCommit[cp.Commit] = cp.ID
		last = cp.ID
	}

	m.rebase.Checkpoints = map[contract.CheckpointID]contract.CheckpointID{}
	for _, cp := range m.theirs.Checkpoints {
		theirID := cp.ID
		if idByCommit[cp.Commit] == 0 {
			last = max(last+1, theirID)
			cp.ID = last
			cp.Ref = control.CheckpointRef(&m.theirs.Contract, last)
			cp.From = m.remote
			idByCommit[cp.Commit] = last
			m.added.Checkpoints = append(m.added.Checkpoints, cp)
		}
		m.rebase.Checkpoints[theirID] = idByCommit[cp.Commit]
	}
}

// numberEvidence gives the next free ids to the evidence that is new here.
func (m *merge) numberEvidence() {
	identity := func(e *contract.Evidence) string {
		return fmt.Sprint(e.At.UnixNano(), e.By, e.Tree, e.Command, e.Outcome, e.Duration)
	}
	idByIdentity := map[string]contract.EvidenceID{}
	var last contract.EvidenceID
	for _, evidence := range m.ours.Evidence {
		idByIdentity[identity(&evidence)] = evidence.ID
		last = evidence.ID
	}

	m.rebase.Evidence = map[contract.EvidenceID]contract.EvidenceID{}
	for _, evidence := range m.theirs.Evidence {
		theirID := evidence.ID
		key := identity(&evidence)
		if idByIdentity[key] == 0 {
			last++
			evidence.ID = last
			evidence.From = m.remote
			evidence.Log = ""
			idByIdentity[key] = last
			m.added.Evidence = append(m.added.Evidence, evidence)
		}
		m.rebase.Evidence[theirID] = idByIdentity[key]
	}
}

// renumberSteps rewrites this clone's records whose steps have new ids.
func (m *merge) renumberSteps(newIDs map[contract.StepID]contract.StepID) {
	for _, cp := range m.ours.Checkpoints {
		if id := newIDs[cp.Step]; id != cp.Step {
			cp.Step = id
			m.added.Checkpoints = append(m.added.Checkpoints, cp)
		}
	}
	for _, evidence := range m.ours.Evidence {
		if id := newIDs[evidence.Step]; id != evidence.Step {
			evidence.Step = id
			m.added.Evidence = append(m.added.Evidence, evidence)
		}
	}
}

// untrusted returns the op that marks what this machine cannot rely on: commands
// that no one has accepted here, and seals whose checks did not run here.
func (m *merge) untrusted(c *contract.Contract) *contract.Pulled {
	op := &contract.Pulled{Remote: m.remote, Permissions: contract.PermissionsGained(&m.ours.Contract, c)}
	acceptedHere := m.ours.Contract.AllowedCommands()
	for _, command := range slices.Concat(c.AllowedCommands(), c.Unaccepted) {
		if !slices.Contains(acceptedHere, command) && !slices.Contains(op.Unaccepted, command) {
			op.Unaccepted = append(op.Unaccepted, command)
		}
	}

	ranHere := map[contract.EvidenceID]contract.Evidence{}
	for _, evidence := range m.ours.Evidence {
		if evidence.From == "" {
			ranHere[evidence.ID] = evidence
		}
	}
	for _, step := range c.Steps {
		ranElsewhere := func(id contract.EvidenceID) bool {
			return ranHere[id].Tree != step.Seal.Tree || !slices.Contains(step.Checks, ranHere[id].Command)
		}
		if step.Seal != nil && slices.ContainsFunc(step.Seal.Evidence, ranElsewhere) {
			op.SealedElsewhere = append(op.SealedElsewhere, step.ID)
		}
	}
	return op
}

// describeRebase tells the user what became of the changes that were made here.
func describeRebase(pulled *view.Pulled, rebased *contract.Rebased) {
	pulled.PulledChanges = len(rebased.Pulled)
	for _, event := range rebased.Replayed {
		switch op := event.Change.Op.(type) {
		case *contract.Pulled:
			// An earlier pull is no one's work.
		case *contract.SkippedChange:
			pulled.Skipped = append(pulled.Skipped, op.Summary())
		default:
			pulled.Replayed = append(pulled.Replayed, op.Summary())
		}
	}
	for _, oldID := range slices.Sorted(maps.Keys(rebased.Steps)) {
		if newID := rebased.Steps[oldID]; newID != oldID {
			pulled.Renumbered = append(pulled.Renumbered, fmt.Sprintf("%s is now %s", oldID, newID))
		}
	}
}
