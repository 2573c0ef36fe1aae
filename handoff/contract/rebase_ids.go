package contract

import (
	"fmt"
	"slices"
)

// idMapper moves events from one contract onto another. It applies each event to
// both, and compares what they gain to learn which of their ids correspond.
type idMapper struct {
	from, onto Contract
	nextItem   ItemID
	// duplicates has a key for each of our events. If their log has the event
	// too, the value says what it did when their copy was applied.
	duplicates map[eventKey][]beforeAfter

	task         TaskID
	steps        map[StepID]StepID
	notes        map[NoteID]NoteID
	requirements map[RequirementID]RequirementID
	items        map[ItemID]ItemID
	checkpoints  map[CheckpointID]CheckpointID
	evidence     map[EvidenceID]EvidenceID
}

// beforeAfter is a contract before and after an event.
type beforeAfter struct{ before, after Contract }

// newIDMapper returns a mapper between two contracts. onto must have started as
// a copy of from, apart from ids, and may have gained more since.
func newIDMapper(from, onto Contract, nextItem ItemID, duplicates map[eventKey][]beforeAfter) *idMapper {
	m := &idMapper{
		from: from, onto: onto, nextItem: nextItem, duplicates: duplicates, task: onto.ID,
		steps: map[StepID]StepID{}, notes: map[NoteID]NoteID{},
		requirements: map[RequirementID]RequirementID{}, items: map[ItemID]ItemID{},
	}
	m.learn(nil, beforeAfter{after: from}, beforeAfter{after: onto})
	return m
}

// learn pairs, in order, the ids that an op added to each of the two contracts.
func (m *idMapper) learn(op Op, from, onto beforeAfter) {
	if imported, ok := op.(*Import); ok {
		m.learnImport(imported, from, &onto.after)
		return
	}
	pairIDs(m.steps, len(from.before.Steps), len(from.after.Steps), len(onto.before.Steps), len(onto.after.Steps))
	pairIDs(m.notes, len(from.before.Notes), len(from.after.Notes), len(onto.before.Notes), len(onto.after.Notes))
	pairIDs(m.requirements, len(from.before.Requirements), len(from.after.Requirements),
		len(onto.before.Requirements), len(onto.after.Requirements))
	gained := onto.after.Inbox[len(onto.before.Inbox):]
	for i, it := range from.after.Inbox[len(from.before.Inbox):] {
		if i < len(gained) && gained[i].Kind == it.Kind {
			m.items[it.ID] = gained[i].ID
		}
	}
}

// learnImport pairs ids by content instead of by order. The other clone may have
// imported the same file already. This import then adds nothing there, although
// that contract has everything in the file.
func (m *idMapper) learnImport(op *Import, from beforeAfter, onto *Contract) {
	ontoIndexes := op.matchSteps(onto)
	for i, fromIndex := range op.matchSteps(&from.after) {
		if fromIndex < 0 || ontoIndexes[i] < 0 {
			continue
		}
		id := from.after.Steps[fromIndex].ID
		isNew := int(id) > len(from.before.Steps)
		if isNew {
			m.steps[id] = onto.Steps[ontoIndexes[i]].ID
		}
	}
	for _, n := range from.after.Notes[len(from.before.Notes):] {
		isSame := func(o Note) bool { return o.Kind == n.Kind && o.Text == n.Text && o.Step == m.steps[n.Step] }
		if match, ok := findLast(onto.Notes, isSame); ok {
			m.notes[n.ID] = match.ID
		}
	}
	for _, r := range from.after.Requirements[len(from.before.Requirements):] {
		isSame := func(o Requirement) bool { return o.Text == r.Text }
		if match, ok := findLast(onto.Requirements, isSame); ok {
			m.requirements[r.ID] = match.ID
		}
	}
	for _, it := range from.after.Inbox[len(from.before.Inbox):] {
		isSame := func(o Item) bool {
			return o.Kind == it.Kind && o.Note == m.notes[it.Note] && slices.Equal(o.Commands, it.Commands)
		}
		if match, ok := findLast(onto.Inbox, isSame); ok {
			m.items[it.ID] = match.ID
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

// pairIDs maps the ids that one list gained to those that another gained, given
// the lengths of each list before and after. If the second list gained fewer, it
// is not known which ones correspond, so none is mapped.
func pairIDs[K IDKind](ids map[ID[K]]ID[K], fromBefore, fromAfter, ontoBefore, ontoAfter int) {
	gained := fromAfter - fromBefore
	if gained > ontoAfter-ontoBefore {
		return
	}
	for i := 1; i <= gained; i++ {
		ids[ID[K](fromBefore+i)] = ID[K](ontoBefore + i)
	}
}

// replay applies events to both contracts, and returns them with their new ids
// and versions. One of our events is left out if their log had it too, and
// becomes a SkippedChange if it no longer applies.
func (m *idMapper) replay(events []Event, areOurs bool) ([]Event, error) {
	var replayed []Event
	for _, ev := range events {
		from, err := Apply(m.from, ev)
		if err != nil {
			return nil, fmt.Errorf("version %d: %w", m.from.Version+1, err)
		}

		original := ev.Change
		key := eventKeyOf(ev)
		duplicates, isInOurLog := m.duplicates[key]
		if areOurs && len(duplicates) > 0 {
			m.learn(original.Op, beforeAfter{m.from, from}, duplicates[0])
			m.from = from
			m.duplicates[key] = duplicates[1:]
			continue
		}

		ev.Version = m.onto.Version + 1
		ev.NextItem = m.nextItem
		var onto Contract
		ev.Change, err = m.translate(original)
		if err == nil {
			onto, err = Apply(m.onto, ev)
		}
		if err != nil && areOurs {
			ev.Change = Change{&SkippedChange{Original: original, Why: err.Error()}}
			onto, err = Apply(m.onto, ev)
		}
		if err != nil {
			return nil, fmt.Errorf("version %d: %w", from.Version, err)
		}

		if !areOurs && isInOurLog {
			m.duplicates[key] = append(duplicates, beforeAfter{m.onto, onto})
		}
		m.learn(ev.Change.Op, beforeAfter{m.from, from}, beforeAfter{m.onto, onto})
		m.from, m.onto = from, onto
		replayed = append(replayed, ev)
	}
	return replayed, nil
}

// translate returns a copy of the change with the ids of the onto contract. It
// fails if a step, note, requirement or item has no counterpart there.
func (m *idMapper) translate(change Change) (Change, error) {
	if _, isSkipped := change.Op.(*SkippedChange); isSkipped {
		return change, nil
	}
	var unmapped []fmt.Stringer
	change, err := copyAndVisitIDs(change, func(id any) {
		found := true
		switch id := id.(type) {
		case *TaskID:
			*id = m.task
		case *StepID:
			// An id past the last step belongs to a step that this change adds.
			if offset := int(*id) - len(m.from.Steps); offset > 0 {
				*id = StepID(len(m.onto.Steps) + offset)
			} else {
				found = translateID(m.steps, id)
			}
		case *NoteID:
			found = translateID(m.notes, id)
		case *RequirementID:
			found = translateID(m.requirements, id)
		case *ItemID:
			found = translateID(m.items, id)
		case *CheckpointID:
			translateID(m.checkpoints, id)
		case *EvidenceID:
			translateID(m.evidence, id)
		}
		if name, ok := id.(fmt.Stringer); ok && !found {
			unmapped = append(unmapped, name)
		}
	})
	if len(unmapped) > 0 {
		return Change{}, fmt.Errorf("%s did not carry over", Join(slices.Compact(unmapped)))
	}
	return change, err
}

// translateID replaces *id if the map has it, and reports whether it did.
func translateID[K IDKind](ids map[ID[K]]ID[K], id *ID[K]) bool {
	to, ok := ids[*id]
	if ok {
		*id = to
	}
	return ok
}
