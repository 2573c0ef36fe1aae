package contract

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/stepseal/stepseal/handoff/fault"
)

// ItemKind is what an inbox item asks for.
type ItemKind string

// These are the kinds of inbox item.
const (
	ItemPlan       ItemKind = "plan"         // a proposed task, or additions to one
	ItemDecision   ItemKind = "decision"     // a proposed decision
	ItemOutOfScope ItemKind = "out_of_scope" // changes outside the scope, which block a seal
	ItemGate       ItemKind = "gate"         // an edit to what a check executes
	ItemConfirm    ItemKind = "confirm"      // a claimed step with no check
	ItemTests      ItemKind = "tests"        // accepted tests that now fail, or no longer run
	ItemUnchanged  ItemKind = "unchanged"    // an agent's claim with no work, on checks that passed before

	// An agent creates these kinds when it requests an approval.
	ItemScope       ItemKind = "scope" // permission to change more files
	ItemDestructive ItemKind = "destructive"
	ItemProduction  ItemKind = "production"
	ItemMigration   ItemKind = "migration"

	// A run creates these kinds. Each such item is about one step, which is in Steps.
	ItemCheck ItemKind = "check" // a command that a planner proposed
	ItemRound ItemKind = "round" // work that a round could not seal by itself

	// ItemCommands asks about imported or pulled checks. They are already in the
	// contract, but are listed in Unaccepted and cannot run until it is approved.
	ItemCommands ItemKind = "commands"
	// ItemPermissions asks about what a pulled task allows. See [Permissions].
	ItemPermissions ItemKind = "permissions"
	// ItemLesson proposes a lesson. A person can decide it even after the task has ended.
	ItemLesson ItemKind = "lesson"
)

// ItemStatus is the state of an inbox item.
type ItemStatus string

// An item is open until a person decides it or it no longer applies.
const (
	ItemOpen      ItemStatus = "open"
	ItemApproved  ItemStatus = "approved"
	ItemRejected  ItemStatus = "rejected"
	ItemWithdrawn ItemStatus = "withdrawn"
	ItemUsed      ItemStatus = "spent" // approved, and its command has run
)

// Item is a question in the inbox that waits for a person. The question never
// changes, so a person approves exactly what they were shown.
type Item struct {
	ID      ItemID     `json:"id"`
	Kind    ItemKind   `json:"kind"`
	Summary string     `json:"summary"`
	Why     string     `json:"why,omitempty"`
	By      Actor      `json:"by"`
	At      time.Time  `json:"at"`
	Status  ItemStatus `json:"status"`
	Answer  string     `json:"answer,omitempty"`

	Permissions *Permissions `json:"permissions,omitempty"`

	Plan    *Plan         `json:"plan,omitempty"`
	Steps   []StepID      `json:"steps,omitempty"` // the steps that it proposes
	Note    NoteID        `json:"note,omitempty"`
	Step    StepID        `json:"step,omitempty"` // the step whose seal waits for it
	Files   []FileVersion `json:"files,omitempty"`
	From    string        `json:"from_tree,omitempty"` // Files differ between these trees
	To      string        `json:"to_tree,omitempty"`
	Globs   Globs         `json:"globs,omitempty"`
	Command string        `json:"command,omitempty"`
	Checks  []string      `json:"checks,omitempty"` // the checks proposed for the step in Steps

	Commands []string    `json:"commands,omitempty"` // checks that are not yet accepted
	Lesson   *LessonSpec `json:"lesson,omitempty"`

	Tests    []LostTest `json:"tests,omitempty"`    // the tests that a change to Files concerns
	Evidence EvidenceID `json:"evidence,omitempty"` // the run that showed it
}

// HoldsWork reports whether the item is for a round's work that is not in the tree yet, and so exists only under its ref.
func (it *Item) HoldsWork() bool {
	if it.Kind == ItemBlocked {
		return it.Status == ItemOpen && len(it.Files) > 0 // An executor stopped in the middle of its work to ask.
	}
	return it.Kind == ItemRound && (it.Status == ItemOpen || it.Status == ItemApproved)
}

// blocksSeal reports whether the item must be approved before the step is sealed.
// If step is zero, it reports whether the item blocks finishing the task.
func (it *Item) blocksSeal(step StepID) bool {
	if it.Kind == ItemRound {
		return it.Steps[0] == step
	}
	return it.Step == step && (it.isAboutFiles() || it.Kind == ItemConfirm || it.Kind == ItemUnchanged)
}

// isAboutFiles reports whether the item asks a person to accept certain versions of files.
func (it *Item) isAboutFiles() bool {
	return it.Kind == ItemOutOfScope || it.Kind == ItemGate || it.Kind == ItemTests
}

// Item returns the inbox item with that id. The pointer points into c.
func (c *Contract) Item(id ItemID) (*Item, bool) {
	i := slices.IndexFunc(c.Inbox, func(it Item) bool { return it.ID == id })
	if i < 0 {
		return nil, false
	}
	return &c.Inbox[i], true
}

// BlockingItems lists the open items that block the step's seal.
func (c *Contract) BlockingItems(step StepID) []Item {
	return slices.DeleteFunc(slices.Clone(c.Inbox), func(it Item) bool {
		return it.Status != ItemOpen || !it.blocksSeal(step)
	})
}

// LatestDecisions maps each version of a file to the latest item of a kind in which a
// person approved or rejected it.
func (c *Contract) LatestDecisions(kind ItemKind) map[FileVersion]*Item {
	decisions := map[FileVersion]*Item{}
	for i := range c.Inbox {
		it := &c.Inbox[i]
		if it.Kind != kind || (it.Status != ItemApproved && it.Status != ItemRejected) {
			continue
		}
		for _, file := range it.Files {
			decisions[file] = it
		}
	}
	return decisions
}

// addItem appends an open item to the inbox, with the next free id.
func (c *Contract) addItem(ev Event, it Item) {
	it.ID = max(ev.NextItem, 1)
	it.By = ev.Actor
	it.At = ev.At
	it.Status = ItemOpen
	if n := len(c.Inbox); n > 0 {
		it.ID = max(it.ID, c.Inbox[n-1].ID+1)
	}
	c.Inbox = append(c.Inbox, it)
}

// withdrawItems withdraws each open item that is obsolete, and discards what it proposed.
func (c *Contract) withdrawItems(isObsolete func(*Item) bool) {
	for i := range c.Inbox {
		it := &c.Inbox[i]
		if it.Status == ItemOpen && isObsolete(it) {
			it.Status = ItemWithdrawn
			discardProposal(c, it)
		}
	}
}

// withdrawSealItems withdraws the open items that block the step's seal.
func (c *Contract) withdrawSealItems(step StepID) {
	c.withdrawItems(func(it *Item) bool {
		return it.blocksSeal(step)
	})
}

func (c *Contract) hasOpenItem(matches func(*Item) bool) bool {
	return slices.ContainsFunc(c.Inbox, func(it Item) bool { return it.Status == ItemOpen && matches(&it) })
}

// HoldSeal records that the checks passed and the seal now waits for a person. If
// Step is zero, finishing the task is what waits.
type HoldSeal struct {
	Step       StepID        `json:"step,omitempty"`
	OutOfScope []FileVersion `json:"out_of_scope,omitempty"`
	Gate       []FileVersion `json:"gate,omitempty"`
	Confirm    bool          `json:"confirm,omitempty"`
	Work       []FileVersion `json:"work,omitempty"` // the changes that a person is asked to confirm
	Tests      *ChangedTests `json:"tests,omitempty"`
	NoWork     bool          `json:"no_work,omitempty"` // nothing changed, and the checks passed before
	From       string        `json:"from_tree"`
	To         string        `json:"to_tree"`
	Outputs    []FileVersion `json:"outputs,omitempty"`
	// GoneOutputs is as in [SealEvidence].
	GoneOutputs []Path `json:"gone_outputs,omitempty"`
}

// Summary implements [Op].
func (op *HoldSeal) Summary() string {
	if op.Step == 0 {
		return "the end of the task waits for a person"
	}
	return op.Step.String() + " waits for a person"
}

func (op *HoldSeal) apply(c *Contract, ev Event) error {
	recordOutputs(c, op.Outputs, op.GoneOutputs)
	op.syncItem(c, ev, len(op.OutOfScope) > 0, Item{
		Kind: ItemOutOfScope, Files: op.OutOfScope, Summary: "changed out of scope: " + FileNames(op.OutOfScope),
	})
	op.syncItem(c, ev, len(op.Gate) > 0, Item{
		Kind: ItemGate, Files: op.Gate, Summary: "edited what judges the work: " + FileNames(op.Gate),
	})
	tests := cmp.Or(op.Tests, &ChangedTests{})
	op.syncItem(c, ev, op.Tests != nil, Item{
		Kind: ItemTests, Files: tests.Files, Summary: tests.Summary(), From: tests.From, Tests: tests.Tests, Evidence: tests.Evidence,
	})
	if op.Step == 0 {
		return nil
	}
	s, err := c.acceptedStep(op.Step)
	if err != nil {
		return err
	}
	if s.Status == Verified {
		s.Status = Claimed
		s.Seal = nil
	}
	op.syncItem(c, ev, op.Confirm, Item{
		Kind: ItemConfirm, Files: op.Work, Summary: fmt.Sprintf("%s has no check; confirm that it is done: %s", s.ID, s.Title),
	})
	op.syncItem(c, ev, op.NoWork, Item{
		Kind:    ItemUnchanged,
		Summary: fmt.Sprintf("nothing changed for %s, and its check passed before; confirm that it is done: %s", s.ID, s.Title),
	})
	return nil
}

// syncItem makes sure that the step has exactly one open item of the question's
// kind if one is needed, and none otherwise. It keeps an item that is about the
// same files, so that a person is not asked twice.
func (op *HoldSeal) syncItem(c *Contract, ev Event, needed bool, question Item) {
	isSameKind := func(it *Item) bool { return it.Kind == question.Kind && it.Step == op.Step }
	isCurrent := func(it *Item) bool { return needed && isSameKind(it) && slices.Equal(it.Files, question.Files) }
	c.withdrawItems(func(it *Item) bool { return isSameKind(it) && !isCurrent(it) })
	if needed && !c.hasOpenItem(isCurrent) {
		question.Step = op.Step
		question.From = cmp.Or(question.From, op.From)
		question.To = op.To
		c.addItem(ev, question)
	}
}

// FileNames joins the paths of the first few files, and counts the rest.
func FileNames(files []FileVersion) string {
	const maxNames = 5
	var paths []Path
	for _, f := range files[:min(len(files), maxNames)] {
		paths = append(paths, f.Path)
	}
	if len(files) > maxNames {
		return fmt.Sprintf("%s and %d more", Join(paths), len(files)-maxNames)
	}
	return Join(paths)
}

// RequestApproval requests a person's approval for wider scope or a risky action.
type RequestApproval struct {
	noCommands
	Kind    ItemKind `json:"kind"`
	Text    string   `json:"text"`
	Globs   Globs    `json:"globs,omitempty"`   // for ItemScope
	Command string   `json:"command,omitempty"` // the agent may run it once; stepseal never runs it
}

// Summary implements [Op].
func (op *RequestApproval) Summary() string {
	return fmt.Sprintf("asked for approval (%s): %s", op.Kind, op.subject())
}

// Texts implements [Request].
func (op *RequestApproval) Texts() []*string { return []*string{&op.Text, &op.Command} }

func (op *RequestApproval) subject() string {
	switch {
	case op.Kind == ItemScope:
		return "also change " + strings.Join(op.Globs, ", ")
	case op.Command != "":
		return "run " + op.Command
	}
	return op.Text
}

// FindRequest returns the item that already makes this request, or nil. An approval
// that was used up or revoked does not count, so the agent has to ask again.
func (c *Contract) FindRequest(op *RequestApproval) *Item {
	for i, it := range slices.Backward(c.Inbox) {
		same := it.Kind == op.Kind && it.Summary == op.subject()
		if op.Command != "" {
			same = it.Command == op.Command
		}
		revoked := it.Status == ItemApproved && len(without(it.Globs, c.Scope.Granted)) > 0
		if same && !revoked && it.Status != ItemWithdrawn && it.Status != ItemUsed {
			return &c.Inbox[i]
		}
	}
	return nil
}

func (op *RequestApproval) apply(c *Contract, ev Event) error {
	if err := op.validate(); err != nil {
		return err
	}
	it := Item{Kind: op.Kind, Summary: op.subject(), Command: op.Command, Globs: op.Globs}
	if it.Summary != op.Text {
		it.Why = op.Text
	}
	c.addItem(ev, it)
	return nil
}

// ApprovalUsed records that an approved command was let through.
type ApprovalUsed struct {
	Item ItemID `json:"item"`
}

// Summary implements [Op].
func (op *ApprovalUsed) Summary() string { return "ran the command approved in " + op.Item.String() }

func (op *ApprovalUsed) apply(c *Contract, _ Event) error {
	it, ok := c.Item(op.Item)
	if !ok || it.Status != ItemApproved {
		return fault.New(fault.Waiting, "%s is not approved", op.Item)
	}
	it.Status = ItemUsed
	return nil
}
