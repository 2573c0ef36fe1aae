package verify

import (
	"context"
	"errors"
	"fmt"
	"regexp"
	"slices"

	"github.com/stepseal/stepseal/handoff/contract"
	"github.com/stepseal/stepseal/handoff/control"
	"github.com/stepseal/stepseal/handoff/tree"
	"github.com/stepseal/stepseal/handoff/workspace"
)

// Target is what a verification is about, together with the remarks made on it so far.
type Target struct {
	Contract contract.Contract
	Step     *contract.Step     // nil at the task's end
	Snapshot workspace.Snapshot // all evidence binds to this tree

	ctl        *control.Controller
	call       *control.Call
	comparison *tree.Comparison

	isUntracked map[string]bool // the set of Snapshot.Untracked
	hugeFolders []*hugeFolder   // none if the tree is not on disk
	goneOutputs []contract.Path // the outputs that the contract can drop

	remarks []string
	caveats []string // the remarks that stay with a seal
}

// Remark adds a line to the verdict.
func (t *Target) Remark(format string, args ...any) {
	t.remarks = append(t.remarks, fmt.Sprintf(format, args...))
}

// Caveats lists the reasons why a seal may show less than it seems to.
func (t *Target) Caveats() []string { return t.caveats }

func (t *Target) stepID() contract.StepID {
	if t.Step == nil {
		return 0
	}
	return t.Step.ID
}

// addCaveat adds a remark that stays with the seal. It says why the seal may
// show less than it seems to.
func (t *Target) addCaveat(text string) {
	if !slices.Contains(t.caveats, text) {
		t.caveats = append(t.caveats, text)
		t.remarks = append(t.remarks, text)
	}
}

// isExpectedFailure reports whether a result is the failure that the step is
// meant to cause. The new failing test excuses any suite that it turns red.
func (t *Target) isExpectedFailure(res *result) bool {
	if t.Step == nil || t.Step.ExpectFail == "" || res.Outcome != contract.Fail {
		return false
	}
	pattern, err := regexp.Compile("(?m)" + t.Step.ExpectFail)
	return err == nil && pattern.MatchString(res.output)
}

// scopeOfWork returns a function that reports whether the work may change a path.
func (t *Target) scopeOfWork() func(contract.Path) bool {
	isInOwnScope := t.Contract.ScopeOf(t.Step)
	if t.Step == nil || t.Step.Status != contract.Verified {
		return isInOwnScope
	}
	// The changes since a step's first seal may belong to the next step. Sealing
	// it again accepts them, so that step's scope allows them too.
	isInNextScope := t.Contract.ScopeOf(t.Contract.CurrentStep())
	return func(path contract.Path) bool { return isInOwnScope(path) || isInNextScope(path) }
}

// setOf returns the set of a list's values, so that looking up many of them stays fast.
func setOf[T comparable](list []T) map[T]bool {
	set := make(map[T]bool, len(list))
	for _, value := range list {
		set[value] = true
	}
	return set
}

func (t *Target) cleaner() control.Cleaner { return t.call.Cleaner(&t.Contract) }

// findGoneOutputs finds the outputs that the contract can drop. Call it only for the tree that is on disk.
func (t *Target) findGoneOutputs(ctx context.Context) error {
	if len(t.Contract.Outputs) == 0 {
		return nil
	}
	first, firstErr := t.ctl.Records.Checkpoint(t.Contract.ID, t.Contract.FirstCheckpoint)
	accepted, acceptedErr := t.ctl.Records.Checkpoint(t.Contract.ID, t.Contract.Accepted)
	latest, latestErr := t.ctl.Records.LastCheckpoint(t.Contract.ID)
	if err := errors.Join(firstErr, acceptedErr, latestErr); err != nil {
		return err
	}
	t.goneOutputs = t.comparison.GoneOutputs(ctx, first, accepted, latest)
	return nil
}
