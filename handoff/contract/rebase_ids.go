package contract

import (
	"fmt"
	"slices"
)

// idMapper applies events both to the contract that they were made for and to
// another, and learns from that which step, note or item is which.
type idMapper struct {
	from, onto Contract
	nextItem   ItemID
	// both has a key for each event of ours, and what it did if it was among theirs.
	both map[eventKey][]beforeAfter

	task         TaskID
	steps        map[StepID]StepID
	notes        map[NoteID]NoteID
	requirements map[RequirementID]RequirementID
	items        map[ItemID]ItemID
	checkpoints  map[CheckpointID]CheckpointID
	evidence     map[EvidenceID]EvidenceID
}

// beforeAfter is a contract before an event and after it.
type beforeAfter struct{ was, now Contract }

// newIDMapper needs onto to have grown from a contract like from.
func newIDMapper(from, onto Contract, nextItem ItemID, both map[eventKey][]beforeAfter) *idMapper {
	g := &idMapper{
		from: from, onto: onto, nextItem: nextItem, both: both, task: onto.ID,
		steps: map[StepID]StepID{}, notes: map[NoteID]NoteID{},
		requirements: map[RequirementID]RequirementID{}, items: map[ItemID]ItemID{},
	}
	g.learn(nil, beforeAfter{now: from}, beforeAfter{now: onto})
	return g
}

// learn pairs what the two contracts have gained by an op, in order.
func (g *idMapper) learn(op Op, from, onto beforeAfter) {
	if imported, ok := op.(*Import); ok {
		g.learnImport(imported, from, &onto.now)
		return
	}
	pairIDs(g.steps, len(from.was.Steps), len(from.now.Steps), len(onto.was.Steps), len(onto.now.Steps))
	pairIDs(g.notes, len(from.was.Notes), len(from.now.Notes), len(onto.was.Notes), len(onto.now.Notes))
	pairIDs(g.requirements, len(from.was.Requirements), len(from.now.Requirements), len(onto.was.Requirements), len(onto.now.Requirements))
	gained := onto.now.Inbox[len(onto.was.Inbox):]
	for i, it := range from.now.Inbox[len(from.was.Inbox):] {
		if i < len(gained) && gained[i].Kind == it.Kind {
			g.items[it.ID] = gained[i].ID
		}
	}
}

// learnImport pairs by content: the other clone may have imported the same
// file, and then gains nothing by this import but has all that it brings.
func (g *idMapper) learnImport(op *Import, from beforeAfter, onto *Contract) {
	there := op.matchSteps(onto)
	for i, here := range op.matchSteps(&from.now) {
		if here >= 0 && there[i] >= 0 && int(from.now.Steps[here].ID) > len(from.was.Steps) {
			g.steps[from.now.Steps[here].ID] = onto.Steps[there[i]].ID
		}
	}
	for _, n := range from.now.Notes[len(from.was.Notes):] {
		if twin, ok := findLast(onto.Notes, func(o Note) bool { return o.Kind == n.Kind && o.Text == n.Text && o.Step == g.steps[n.Step] }); ok {
			g.notes[n.ID] = twin.ID
		}
	}
	for _, r := range from.now.Requirements[len(from.was.Requirements):] {
		if twin, ok := findLast(onto.Requirements, func(o Requirement) bool { return o.Text == r.Text }); ok {
			g.requirements[r.ID] = twin.ID
		}
	}
	for _, it := range from.now.Inbox[len(from.was.Inbox):] {
		same := func(o Item) bool {
			return o.Kind == it.Kind && o.Note == g.notes[it.Note] && slices.Equal(o.Commands, it.Commands)
		}
		if twin, ok := findLast(onto.Inbox, same); ok {
			g.items[it.ID] = twin.ID
		}
	}
}

func findLast[T any](list []T, wanted func(T) bool) (found T, ok bool) {
	for _, v := range slices.Backward(list) {
		if wanted(v) {
			return v, true
		}
	}
	return found, false
}

// pairIDs maps the ids after a, up to aEnd, to those after b. If one side gained
// fewer than the other there is no telling which is which, and it maps none.
func pairIDs[K Kind](ids map[ID[K]]ID[K], a, aEnd, b, bEnd int) {
	for i := 1; i <= aEnd-a && aEnd-a <= bEnd-b; i++ {
		ids[ID[K](a+i)] = ID[K](b + i)
	}
}

// all grafts events. Ours are left out if they were among theirs, and lapse if
// they no longer apply.
func (g *idMapper) all(events []Event, ours bool) ([]Event, error) {
	var grafted []Event
	for _, ev := range events {
		from, err := Apply(g.from, ev)
		if err != nil {
			return nil, fmt.Errorf("version %d: %w", g.from.Version+1, err)
		}
		was := ev.Change
		id := eventKeyOf(ev)
		twins, inOurs := g.both[id]
		if ours && len(twins) > 0 {
			g.learn(was.Op, beforeAfter{g.from, from}, twins[0])
			g.from = from
			g.both[id] = twins[1:]
			continue
		}
		ev.Version = g.onto.Version + 1
		ev.NextItem = g.nextItem
		var onto Contract
		ev.Change, err = g.translate(was)
		if err == nil {
			onto, err = Apply(g.onto, ev)
		}
		if err != nil && ours {
			ev.Change = Change{&SkippedChange{Was: was, Why: err.Error()}}
			onto, err = Apply(g.onto, ev)
		}
		if err != nil {
			return nil, fmt.Errorf("version %d: %w", from.Version, err)
		}
		if !ours && inOurs {
			g.both[id] = append(twins, beforeAfter{g.onto, onto})
		}
		g.learn(ev.Change.Op, beforeAfter{g.from, from}, beforeAfter{g.onto, onto})
		g.from = from
		g.onto = onto
		grafted = append(grafted, ev)
	}
	return grafted, nil
}

func (g *idMapper) translate(change Change) (Change, error) {
	if _, lapsed := change.Op.(*SkippedChange); lapsed {
		return change, nil
	}
	var lost []fmt.Stringer
	change, err := copyAndVisitIDs(change, func(id any) {
		found := true
		switch id := id.(type) {
		case *TaskID:
			*id = g.task
		case *StepID:
			if made := int(*id) - len(g.from.Steps); made > 0 { // by this very change
				*id = StepID(len(g.onto.Steps) + made)
			} else {
				found = translateID(g.steps, id)
			}
		case *NoteID:
			found = translateID(g.notes, id)
		case *RequirementID:
			found = translateID(g.requirements, id)
		case *ItemID:
			found = translateID(g.items, id)
		case *CheckpointID:
			translateID(g.checkpoints, id)
		case *EvidenceID:
			translateID(g.evidence, id)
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

// translateID replaces an id that the map has, and reports whether it did.
func translateID[K Kind](ids map[ID[K]]ID[K], id *ID[K]) bool {
	to, ok := ids[*id]
	if ok {
		*id = to
	}
	return ok
}
