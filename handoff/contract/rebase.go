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

// Rebased is the outcome of a [Rebase]. It has an event for each of the two
// logs', so the version never falls.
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
	g := newGraft(theirs, ours, r.NextItem)
	g.task, g.checkpoints, g.evidence = r.Task, r.Checkpoints, r.Evidence
	taken, err := g.all(r.Theirs[shared:], false)
	if err != nil {
		return Rebased{}, err
	}
	g = newGraft(ours, g.onto, r.NextItem)
	replayed, err := g.all(r.Ours[shared:], true)
	return Rebased{Contract: g.onto, Taken: taken, Replayed: replayed, Steps: g.steps}, err
}

// sameEvent overlooks the ids that differ from clone to clone.
func sameEvent(a, b Event) bool {
	blank := func(ev Event) string {
		change, _ := renumber(ev.Change, func(id any) {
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

// graft applies events both to the contract that they were made for and to
// another, and learns from that which step, note or item is which.
type graft struct {
	from, onto Contract
	nextItem   ItemID

	task         TaskID
	steps        map[StepID]StepID
	notes        map[NoteID]NoteID
	requirements map[RequirementID]RequirementID
	items        map[ItemID]ItemID
	checkpoints  map[CheckpointID]CheckpointID
	evidence     map[EvidenceID]EvidenceID
}

// newGraft needs onto to have grown from a contract like from.
func newGraft(from, onto Contract, nextItem ItemID) *graft {
	g := &graft{
		nextItem: nextItem, task: onto.ID,
		steps: map[StepID]StepID{}, notes: map[NoteID]NoteID{},
		requirements: map[RequirementID]RequirementID{}, items: map[ItemID]ItemID{},
	}
	g.advance(from, onto)
	return g
}

// advance pairs what the two contracts have gained, in order.
func (g *graft) advance(from, onto Contract) {
	pair(g.steps, len(g.from.Steps), len(from.Steps), len(g.onto.Steps), len(onto.Steps))
	pair(g.notes, len(g.from.Notes), len(from.Notes), len(g.onto.Notes), len(onto.Notes))
	pair(g.requirements, len(g.from.Requirements), len(from.Requirements), len(g.onto.Requirements), len(onto.Requirements))
	gained := onto.Inbox[len(g.onto.Inbox):]
	for i, it := range from.Inbox[len(g.from.Inbox):] {
		if i < len(gained) && gained[i].Kind == it.Kind {
			g.items[it.ID] = gained[i].ID
		}
	}
	g.from, g.onto = from, onto
}

// pair maps the ids after a, up to aEnd, to those after b. If one side gained
// fewer than the other there is no telling which is which, and it maps none.
func pair[K Kind](ids map[ID[K]]ID[K], a, aEnd, b, bEnd int) {
	for i := 1; i <= aEnd-a && aEnd-a <= bEnd-b; i++ {
		ids[ID[K](a+i)] = ID[K](b + i)
	}
}

func (g *graft) all(events []Event, lenient bool) ([]Event, error) {
	var grafted []Event
	for _, ev := range events {
		from, err := Apply(g.from, ev)
		if err != nil {
			return nil, fmt.Errorf("version %d: %w", g.from.Version+1, err)
		}
		was := ev.Change
		ev.Version, ev.NextItem = g.onto.Version+1, g.nextItem
		var onto Contract
		if ev.Change, err = g.translate(was); err == nil {
			onto, err = Apply(g.onto, ev)
		}
		if err != nil && lenient {
			ev.Change = Change{&Lapsed{Was: was, Why: err.Error()}}
			onto, err = Apply(g.onto, ev)
		}
		if err != nil {
			return nil, fmt.Errorf("version %d: %w", from.Version, err)
		}
		g.advance(from, onto)
		grafted = append(grafted, ev)
	}
	return grafted, nil
}

func (g *graft) translate(change Change) (Change, error) {
	if _, lapsed := change.Op.(*Lapsed); lapsed {
		return change, nil
	}
	var lost []fmt.Stringer
	change, err := renumber(change, func(id any) {
		found := true
		switch id := id.(type) {
		case *TaskID:
			*id = g.task
		case *StepID:
			if made := int(*id) - len(g.from.Steps); made > 0 { // by this very change
				*id = StepID(len(g.onto.Steps) + made)
			} else {
				found = lookUp(g.steps, id)
			}
		case *NoteID:
			found = lookUp(g.notes, id)
		case *RequirementID:
			found = lookUp(g.requirements, id)
		case *ItemID:
			found = lookUp(g.items, id)
		case *CheckpointID:
			lookUp(g.checkpoints, id)
		case *EvidenceID:
			lookUp(g.evidence, id)
		}
		if name, ok := id.(fmt.Stringer); ok && !found {
			lost = append(lost, name)
		}
	})
	if len(lost) > 0 {
		err = fmt.Errorf("%s did not carry over", Join(slices.Compact(lost)))
	}
	return change, err
}

// lookUp replaces an id that the map has, and reports whether it did.
func lookUp[K Kind](ids map[ID[K]]ID[K], id *ID[K]) bool {
	to, ok := ids[*id]
	if ok {
		*id = to
	}
	return ok
}

// renumber copies a change, and calls visit with a pointer to each id in the
// copy. It goes by type, so that no op has to list its ids.
func renumber(change Change, visit func(id any)) (Change, error) {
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
