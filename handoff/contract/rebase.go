package contract

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"reflect"
)

// Rebase joins two logs of one task. The result has their common start, then the
// rest of Theirs, and then the rest of Ours. Short ids differ between clones, so
// it translates them.
type Rebase struct {
	Ours, Theirs []Event
	Task         TaskID // the task's id here
	NextItem     ItemID
	// Checkpoints and Evidence map the ids in Theirs to those here.
	Checkpoints map[CheckpointID]CheckpointID
	Evidence    map[EvidenceID]EvidenceID
}

// Rebased is the result of a [Rebase]. The joined log has each event of the two
// logs once, so the version never falls. Rebased is empty if Ours already has all
// of the events that Theirs has after the common start.
type Rebased struct {
	Contract Contract
	Pulled   []Event // their events after the common start
	Replayed []Event // our events, which follow; one that no longer applies is a [SkippedChange]
	// Steps maps the ids that steps had here to those that they have now.
	Steps map[StepID]StepID
}

// Run joins the logs. It fails if Theirs cannot be replayed.
func (r Rebase) Run() (Rebased, error) {
	var ours, theirs Contract
	shared := 0
	for shared < min(len(r.Ours), len(r.Theirs)) && sameEvent(r.Ours[shared], r.Theirs[shared]) {
		var errOurs, errTheirs error
		ours, errOurs = Apply(ours, r.Ours[shared])
		theirs, errTheirs = Apply(theirs, r.Theirs[shared])
		if err := errors.Join(errOurs, errTheirs); err != nil {
			return Rebased{}, fmt.Errorf("version %d: %w", shared+1, err)
		}
		shared++
	}
	if shared == 0 && len(r.Ours) > 0 {
		return Rebased{}, errors.New("its log does not begin as the task's does here")
	}
	ourRest, theirRest := r.Ours[shared:], r.Theirs[shared:]
	if len(theirRest) > 0 && ContainsEvents(ourRest, theirRest) {
		return Rebased{}, nil
	}

	// With two remotes, a change can be in both logs even after the common start.
	duplicates := map[eventKey][]beforeAfter{}
	for _, ev := range ourRest {
		duplicates[eventKeyOf(ev)] = nil
	}

	mapper := newIDMapper(theirs, ours, r.NextItem, duplicates)
	mapper.task = r.Task
	mapper.checkpoints = r.Checkpoints
	mapper.evidence = r.Evidence
	taken, err := mapper.replay(theirRest, false)
	if err != nil {
		return Rebased{}, err
	}

	mapper = newIDMapper(ours, mapper.onto, r.NextItem, duplicates)
	replayed, err := mapper.replay(ourRest, true)
	if err != nil {
		return Rebased{}, err
	}
	return Rebased{Contract: mapper.onto, Pulled: taken, Replayed: replayed, Steps: mapper.steps}, nil
}

// eventKey identifies an event by the fields that a rebase does not change.
type eventKey struct {
	at    int64
	actor Actor
	kind  reflect.Type
}

func eventKeyOf(ev Event) eventKey {
	op := ev.Change.Op
	if skipped, ok := op.(*SkippedChange); ok {
		op = skipped.Original.Op
	}
	return eventKey{ev.At.UnixNano(), ev.Actor, reflect.TypeOf(op)}
}

// ContainsEvents reports whether log has every event of other, in any order.
func ContainsEvents(log, other []Event) bool {
	counts := map[eventKey]int{}
	for _, ev := range log {
		counts[eventKeyOf(ev)]++
	}
	for _, ev := range other {
		key := eventKeyOf(ev)
		if counts[key] == 0 {
			return false
		}
		counts[key]--
	}
	return true
}

// sameEvent reports whether two events are equal apart from the ids that differ
// between clones. An event that cannot be encoded equals no other.
func sameEvent(a, b Event) bool {
	if !a.At.Equal(b.At) || a.Actor != b.Actor {
		return false
	}
	textA, errA := encodeWithoutLocalIDs(a.Change)
	textB, errB := encodeWithoutLocalIDs(b.Change)
	if errA != nil || errB != nil {
		return false
	}
	// One clone may have been told to forget a text that the other still has.
	if bytes.Contains(textA, []byte(ForgottenMark)) || bytes.Contains(textB, []byte(ForgottenMark)) {
		return eventKeyOf(a) == eventKeyOf(b)
	}
	return bytes.Equal(textA, textB)
}

// ForgottenMark begins the marker that stands in the place of a forgotten text.
const ForgottenMark = "[forgotten"

func encodeWithoutLocalIDs(change Change) ([]byte, error) {
	change, err := copyAndVisitIDs(change, func(id any) {
		switch id.(type) {
		case *TaskID, *ItemID, *CheckpointID, *EvidenceID:
			reflect.ValueOf(id).Elem().SetZero()
		}
	})
	if err != nil {
		return nil, err
	}
	return json.Marshal(change)
}

// copyAndVisitIDs makes a deep copy of a change, and calls visit with a pointer to
// each id in the copy. It finds them by reflection, so no op has to list its ids.
func copyAndVisitIDs(change Change, visit func(id any)) (Change, error) {
	text, err := json.Marshal(change)
	if err != nil {
		return Change{}, err
	}
	var copied Change
	if err := json.Unmarshal(text, &copied); err != nil {
		return Change{}, err
	}
	visitIDs(reflect.ValueOf(copied.Op), visit)
	return copied, nil
}

// visitIDs calls visit with a pointer to every non-zero int under v. The visitor
// tells the ids from other numbers by the pointer's type.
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
