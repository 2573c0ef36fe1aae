package contract

import (
	"encoding/json"
	"errors"
	"fmt"
	"reflect"
	"slices"
)

// Rebase joins two logs of one task: what they share, then the rest of Theirs,
// then the rest of Ours. Short ids are local, so they are translated on the way.
type Rebase struct {
	Ours, Theirs []Event
	Task         TaskID // the task's id here
	NextItem     ItemID
	// Checkpoints and Evidence map the ids in Theirs to those here.
	Checkpoints map[CheckpointID]CheckpointID
	Evidence    map[EvidenceID]EvidenceID
}

// Rebased is the outcome of a [Rebase]. It has each event of the two logs once,
// so the version never falls. It is empty if Theirs holds nothing new.
type Rebased struct {
	Contract Contract
	Taken    []Event // theirs, from where the logs part
	Replayed []Event // ours after those; one that no longer applies is [Lapsed]
	// Steps maps the ids that steps had here to those that they have now.
	Steps map[StepID]StepID
}

// Run fails if Theirs is not a log that replays.
func (r Rebase) Run() (Rebased, error) {
	var ours, theirs Contract
	shared := 0
	for ; shared < min(len(r.Ours), len(r.Theirs)) && sameEvent(r.Ours[shared], r.Theirs[shared]); shared++ {
		var errOurs, errTheirs error
		ours, errOurs = Apply(ours, r.Ours[shared])
		theirs, errTheirs = Apply(theirs, r.Theirs[shared])
		if err := errors.Join(errOurs, errTheirs); err != nil {
			return Rebased{}, fmt.Errorf("version %d: %w", shared+1, err)
		}
	}
	if shared == 0 && len(r.Ours) > 0 {
		return Rebased{}, errors.New("its log does not begin as the task's does here")
	}
	if len(r.Theirs) > shared && Covers(r.Ours[shared:], r.Theirs[shared:]) {
		return Rebased{}, nil
	}
	// With two remotes, a change can be in both logs after they part.
	both := map[eventKey][]beforeAfter{}
	for _, ev := range r.Ours[shared:] {
		both[eventKeyOf(ev)] = nil
	}
	g := newIDMapper(theirs, ours, r.NextItem, both)
	g.task = r.Task
	g.checkpoints = r.Checkpoints
	g.evidence = r.Evidence
	taken, err := g.all(r.Theirs[shared:], false)
	if err != nil {
		return Rebased{}, err
	}
	g = newIDMapper(ours, g.onto, r.NextItem, both)
	replayed, err := g.all(r.Ours[shared:], true)
	return Rebased{Contract: g.onto, Taken: taken, Replayed: replayed, Steps: g.steps}, err
}

// eventKey is what a replay leaves as it was.
type eventKey struct {
	at    int64
	actor Actor
	kind  reflect.Type
}

func eventKeyOf(ev Event) eventKey {
	op := ev.Change.Op
	if lapsed, ok := op.(*SkippedChange); ok {
		op = lapsed.Was.Op
	}
	return eventKey{ev.At.UnixNano(), ev.Actor, reflect.TypeOf(op)}
}

// Covers reports whether a log has every event of another, in whatever order.
func Covers(log, other []Event) bool {
	have := map[eventKey]int{}
	for _, ev := range log {
		have[eventKeyOf(ev)]++
	}
	return !slices.ContainsFunc(other, func(ev Event) bool {
		have[eventKeyOf(ev)]--
		return have[eventKeyOf(ev)] < 0
	})
}

// sameEvent overlooks the ids that differ from clone to clone.
func sameEvent(a, b Event) bool {
	blank := func(ev Event) string {
		change, _ := copyAndVisitIDs(ev.Change, func(id any) {
			switch id.(type) {
			case *TaskID, *ItemID, *CheckpointID, *EvidenceID:
				reflect.ValueOf(id).Elem().SetZero()
			}
		})
		text, _ := json.Marshal(change) // What could not be written is the same as nothing stored.
		return string(text)
	}
	return a.At.Equal(b.At) && a.Actor == b.Actor && blank(a) == blank(b)
}

// copyAndVisitIDs copies a change, and calls visit with a pointer to each id in the
// copy. It goes by type, so that no op has to list its ids.
func copyAndVisitIDs(change Change, visit func(id any)) (Change, error) {
	var copied Change
	text, err := json.Marshal(change)
	if err == nil {
		err = json.Unmarshal(text, &copied)
	}
	if err == nil {
		visitIDs(reflect.ValueOf(copied.Op), visit)
	}
	return copied, err
}

func visitIDs(v reflect.Value, visit func(id any)) {
	switch v.Kind() {
	case reflect.Pointer, reflect.Interface:
		visitIDs(v.Elem(), visit)
	case reflect.Struct:
		for _, field := range v.Fields() {
			visitIDs(field, visit)
		}
	case reflect.Slice:
		for i := range v.Len() {
			visitIDs(v.Index(i), visit)
		}
	case reflect.Int:
		if v.CanSet() && !v.IsZero() {
			visit(v.Addr().Interface())
		}
	}
}
