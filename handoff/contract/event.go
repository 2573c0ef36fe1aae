package contract

import (
	"encoding/json"
	"fmt"
	"reflect"
	"time"

	"github.com/stepseal/stepseal/handoff/fault"
)

// Role says whose word a change is.
type Role string

// A person decides; an agent reports and proposes.
const (
	Person Role = "person"
	Agent  Role = "agent"
)

// Actor is who asked for something.
type Actor struct {
	Role Role   `json:"role"`
	Name string `json:"name,omitempty"` // a login, or a harness
}

// IsPerson reports whether the actor has a person's rights. They are granted,
// never assumed: an unknown role is not a person.
func (a Actor) IsPerson() bool { return a.Role == Person }

func (a Actor) String() string {
	if a.Name == "" {
		return string(a.Role)
	}
	return a.Name
}

// MustBePerson refuses an action to anyone else.
func (a Actor) MustBePerson(action string) error {
	if a.IsPerson() {
		return nil
	}
	return fault.New(fault.Forbidden, "an agent may not %s", action).
		Try("ask the user to do it, from the workbench or their own terminal")
}

// Op is one kind of change to a contract.
type Op interface {
	// Summary says in a line what the op does.
	Summary() string
	apply(c *Contract, ev Event) error
}

// Request is an op that a client may ask for. The others rest on evidence or
// on the working tree, so only the controller makes them.
type Request interface {
	Op
	// Texts points at the op's free text, and Commands lists its shell
	// commands, so that both can be vetted before they are stored.
	Texts() []*string
	Commands() []string
}

// AsRequest returns op if a client may ask for it.
func AsRequest(op Op) (Request, bool) {
	_, creates := op.(*Create) // It needs a checkpoint, and an id that is free.
	request, ok := op.(Request)
	return request, ok && !creates
}

// Event is one entry of a task's log.
type Event struct {
	Version int64     `json:"version"` // the version that it made
	At      time.Time `json:"at"`
	Actor   Actor     `json:"actor"`
	// NextItem is the repository's first free inbox id.
	NextItem ItemID `json:"next_item,omitempty"`
	Change   Change `json:"change"`
}

// Apply decides an event and returns the next contract. It leaves c untouched.
// The first event of a task is applied to the zero contract.
func Apply(c Contract, ev Event) (Contract, error) {
	if ev.Version != c.Version+1 {
		return c, Stale(c.ID, ev.Version-1, c.Version)
	}
	if err := c.checkAllowed(ev.Change.Op); err != nil {
		return c, err
	}
	next := c.clone()
	if err := ev.Change.apply(&next, ev); err != nil {
		return c, err
	}
	next.Version = ev.Version
	next.Updated = ev.At
	return next, nil
}

// Stale is the refusal of a write that was meant for another version.
func Stale(task TaskID, expected, actual int64) error {
	return fault.New(fault.Conflict, "task %s is at version %d, not %d; nothing was changed", task, actual, expected).
		Try("read it again with `stepseal task show`, then repeat the command")
}

func (c *Contract) checkAllowed(op Op) error {
	if _, creates := op.(*Create); op == nil || creates != (c.Version == 0) {
		return fault.New(fault.Usage, "a task's log begins with its creation, and only then")
	}
	switch op.(type) {
	case *Use, *Restored, *Lost, *Pulled, *SkippedChange:
		return nil
	}
	if c.decidesOnlyLessons(op) {
		return nil
	}
	return c.Writable()
}

// Writable refuses a task that has ended.
func (c *Contract) Writable() error {
	if c.Open() {
		return nil
	}
	return fault.New(fault.Usage, "task %s is %s", c.ID, c.Status).
		Try("reopen it with `stepseal task use %s`, or run `stepseal task create`", c.ID)
}

// Change is an op in a form that can be stored and sent.
type Change struct{ Op }

// opsByKind names each op in the stored format.
var opsByKind = map[string]Op{
	"task.create":         (*Create)(nil),
	"task.edit":           (*Edit)(nil),
	"task.use":            (*Use)(nil),
	"task.pause":          (*Pause)(nil),
	"task.close":          (*Close)(nil),
	"task.done":           (*Done)(nil),
	"task.restored":       (*Restored)(nil),
	"checkpoints.lost":    (*Lost)(nil),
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
	"step.drop":           (*Drop)(nil),
	"step.confirm":        (*Confirm)(nil),
	"step.sealed":         (*Sealed)(nil),
	"step.unsealed":       (*Unsealed)(nil),
	"changes.held":        (*Held)(nil),
	"requirement.confirm": (*ConfirmRequirement)(nil),
	"requirement.drop":    (*DropRequirement)(nil),
	"note.add":            (*AddNote)(nil),
	"note.resolve":        (*Resolve)(nil),
	"inbox.ask":           (*Ask)(nil),
	"inbox.decide":        (*Decide)(nil),
	"round.planned":       (*Planned)(nil),
	"round.sealed":        (*SealRound)(nil),
	"round.refused":       (*Refused)(nil),
	"round.held":          (*HoldRound)(nil),
	"inbox.spent":         (*ApprovalUsed)(nil),
}

// Kind is the op's name in the log.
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

// UnmarshalJSON undoes MarshalJSON.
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

// noText is embedded by requests that carry no text.
type noText struct{}

func (noText) Texts() []*string   { return nil }
func (noText) Commands() []string { return nil }

// noCommands is embedded by requests that carry no command.
type noCommands struct{}

func (noCommands) Commands() []string { return nil }

func pointersTo(list []string) []*string {
	out := make([]*string, len(list))
	for i := range list {
		out[i] = &list[i]
	}
	return out
}
