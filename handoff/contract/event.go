package contract

import (
	"encoding/json"
	"fmt"
	"reflect"
	"time"

	"github.com/stepseal/stepseal/handoff/fault"
)

// Role is the kind of actor that makes a change. It decides the actor's rights.
type Role string

// A person may decide. An agent may only report and propose.
const (
	Person Role = "person"
	Agent  Role = "agent"
	// Controller is stepseal itself, acting during a run. It has no more rights
	// than an agent, but its notes are not labelled as an agent's word.
	Controller Role = "controller"
)

// Actor identifies who made a change.
type Actor struct {
	Role Role   `json:"role"`
	Name string `json:"name,omitempty"` // a login, or a harness
}

// IsPerson reports whether the actor has a person's rights. An unknown role
// does not have them.
func (a Actor) IsPerson() bool { return a.Role == Person }

func (a Actor) String() string {
	if a.Name == "" {
		return string(a.Role)
	}
	return a.Name
}

// MustBePerson returns an error that names the action, unless the actor is a person.
func (a Actor) MustBePerson(action string) error {
	if a.IsPerson() {
		return nil
	}
	return fault.New(fault.Forbidden, "an agent may not %s", action).
		Try("ask the user to do it, from the workbench or their own terminal")
}

// Op is one kind of change to a contract.
type Op interface {
	// Summary describes the op in one line, for the log.
	Summary() string
	// apply changes c, which is a copy. Apply discards the copy after an error.
	apply(c *Contract, ev Event) error
}

// Request is an op that a client may send. The other ops depend on evidence or
// on the working tree, so only the host creates them.
type Request interface {
	Op
	// Texts returns pointers to the op's free text, so that the host can redact
	// it before it is stored.
	Texts() []*string
	// Commands lists the op's shell commands, so that the host can refuse one
	// that holds a secret.
	Commands() []string
}

// AsRequest returns op as a Request, and reports whether a client may send it.
func AsRequest(op Op) (Request, bool) {
	// Create has a Request's methods, but the host must supply its checkpoint and id.
	_, isCreate := op.(*Create)
	request, ok := op.(Request)
	return request, ok && !isCreate
}

// Event is one entry of a task's log.
type Event struct {
	Version int64     `json:"version"` // the contract's version after this event
	At      time.Time `json:"at"`
	Actor   Actor     `json:"actor"`
	// NextItem is the repository's first free inbox id.
	NextItem ItemID `json:"next_item,omitempty"`
	Change   Change `json:"change"`
}

// Apply checks an event and returns the contract that results. It does not
// change c. The first event of a task is applied to the zero contract.
func Apply(c Contract, ev Event) (Contract, error) {
	if ev.Version != c.Version+1 {
		return c, VersionConflict(c.ID, ev.Version-1, c.Version)
	}
	if err := checkAllowed(&c, ev.Change.Op); err != nil {
		return c, err
	}
	next := c.clone()
	if err := ev.Change.apply(&next, ev); err != nil {
		return c, err
	}
	shareChecks(&next)
	next.Version = ev.Version
	next.Updated = ev.At
	return next, nil
}

// Preview returns the task as it would be after a person made these changes.
func (c *Contract) Preview(ops ...Op) (Contract, error) {
	after := *c
	for _, op := range ops {
		var err error
		after, err = Apply(after, Event{Version: after.Version + 1, Actor: Actor{Role: Person}, Change: Change{Op: op}})
		if err != nil {
			return Contract{}, err
		}
	}
	return after, nil
}

// VersionConflict returns the error for a write that expected another version of the task.
func VersionConflict(task TaskID, expected, actual int64) error {
	return fault.New(fault.Conflict, "task %s is at version %d, not %d; nothing was changed", task, actual, expected).
		Try("read it again with `stepseal task show`, then repeat the command")
}

// checkAllowed refuses an op that does not fit the stage of the task's life.
// A log starts with its only Create, and a task that has ended takes few ops.
func checkAllowed(c *Contract, op Op) error {
	_, isCreate := op.(*Create)
	isFirst := c.Version == 0
	if op == nil || isCreate != isFirst {
		return fault.New(fault.Usage, "a task's log begins with its creation, and only then")
	}
	switch op.(type) {
	case *UseTask, *Restored, *CheckpointsLost, *Pulled, *SkippedChange:
		return nil
	}
	if decidesOnlyLessons(c, op) {
		return nil
	}
	return c.CheckOpen()
}

// CheckOpen returns an error if the task has ended.
func (c *Contract) CheckOpen() error {
	if c.IsOpen() {
		return nil
	}
	return fault.New(fault.Usage, "task %s is %s", c.ID, c.Status).
		Try("reopen it with `stepseal task use %s`, or run `stepseal task create`", c.ID)
}

// Change wraps an op so that it can be encoded as JSON together with its kind.
type Change struct{ Op }

// opsByKind maps each kind of the stored format to its op's type.
var opsByKind = map[string]Op{
	"task.create":         (*Create)(nil),
	"task.edit":           (*Edit)(nil),
	"task.objective":      (*TakeObjective)(nil),
	"task.use":            (*UseTask)(nil),
	"task.pause":          (*Pause)(nil),
	"task.close":          (*Close)(nil),
	"task.done":           (*Done)(nil),
	"task.restored":       (*Restored)(nil),
	"checkpoints.lost":    (*CheckpointsLost)(nil),
	"task.imported":       (*Import)(nil),
	"task.pulled":         (*Pulled)(nil),
	"change.lapsed":       (*SkippedChange)(nil),
	"lesson.propose":      (*ProposeLesson)(nil),
	"plan.add":            (*AddPlan)(nil),
	"step.start":          (*Start)(nil),
	"step.claim":          (*Claim)(nil),
	"step.block":          (*Block)(nil),
	"step.edit":           (*EditStep)(nil),
	"step.move":           (*Move)(nil),
	"step.reopen":         (*Reopen)(nil),
	"step.drop":           (*Drop)(nil),
	"step.confirm":        (*Confirm)(nil),
	"step.sealed":         (*Sealed)(nil),
	"step.unsealed":       (*NotSealed)(nil),
	"changes.held":        (*HoldSeal)(nil),
	"requirement.confirm": (*ConfirmRequirement)(nil),
	"requirement.drop":    (*DropRequirement)(nil),
	"note.add":            (*AddNote)(nil),
	"note.resolve":        (*ResolveNote)(nil),
	"inbox.ask":           (*RequestApproval)(nil),
	"inbox.decide":        (*DecideItems)(nil),
	"round.planned":       (*AddPlannedSteps)(nil),
	"round.sealed":        (*SealRound)(nil),
	"round.refused":       (*RejectRound)(nil),
	"round.held":          (*HoldRound)(nil),
	"inbox.spent":         (*ApprovalUsed)(nil),
}

// Kind returns the op's name in the log.
func (c Change) Kind() string {
	for kind, op := range opsByKind {
		if reflect.TypeOf(op) == reflect.TypeOf(c.Op) {
			return kind
		}
	}
	return ""
}

type taggedOp[T any] struct {
	Kind string `json:"kind"`
	Op   T      `json:"op"`
}

// MarshalJSON writes the op beside its kind.
func (c Change) MarshalJSON() ([]byte, error) { return json.Marshal(taggedOp[Op]{c.Kind(), c.Op}) }

// UnmarshalJSON decodes the op into the type that its kind names.
func (c *Change) UnmarshalJSON(data []byte) error {
	var tagged taggedOp[json.RawMessage]
	if err := json.Unmarshal(data, &tagged); err != nil {
		return err
	}
	sample, ok := opsByKind[tagged.Kind]
	if !ok {
		return fmt.Errorf("unknown kind of change %q", tagged.Kind)
	}
	c.Op, _ = reflect.TypeAssert[Op](reflect.New(reflect.TypeOf(sample).Elem()))
	return json.Unmarshal(tagged.Op, c.Op)
}

// noText is embedded by requests that carry neither text nor commands.
type noText struct{}

func (noText) Texts() []*string   { return nil }
func (noText) Commands() []string { return nil }

// noCommands is embedded by requests that carry text but no commands.
type noCommands struct{}

func (noCommands) Commands() []string { return nil }

func pointersTo(list []string) []*string {
	out := make([]*string, len(list))
	for i := range list {
		out[i] = &list[i]
	}
	return out
}
