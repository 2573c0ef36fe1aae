package plan

import (
	"cmp"
	"slices"
)

// listReadings returns a reading for each list that is not nested in another.
func (d *document) listReadings() []*reading {
	all := collectSeries(d, func(p *passage) (int, bool) {
		return p.list, p.isListItem && p.outer == nil && (p.checkbox == "" || p.isTick)
	})
	all = joinSeries(all, func(earlier, later *series) bool {
		a, b := earlier.last(), later.first()
		isSameSection := a.heading == b.heading && a.label == b.label && a.ordinal == 0 && b.ordinal == 0
		// Several parts of a plan may each have their own list of "Tasks".
		isSameName := a.heading != b.heading && a.heading != nil && b.heading != nil &&
			a.heading.ownRole == roleSteps && a.heading.text() == b.heading.text()
		return isSameSection || isSameName || (a.ordinal > 0 && b.ordinal == a.ordinal+1 && a.role == b.role)
	})

	var readings []*reading
	for _, s := range all {
		d.extendItems(s.members)
		r := &reading{structure: byList, likelihood: listLikelihood(s), anchors: s.members}
		isWholeFile := s.first().index == 0 && s.last().end == len(d.passages)
		if isWholeFile && len(s.members) > 1 {
			r.likelihood = max(r.likelihood, possible)
		}
		readings = append(readings, r)
	}
	// Of two lists that are equally likely, the longer is the fuller account.
	slices.SortStableFunc(readings, func(a, b *reading) int { return cmp.Compare(b.count(), a.count()) })
	return readings
}

// extendItems gives each item of a numbered list the text that comes between it and the next
// item. People often do not indent the code and the bullets that belong to an item.
func (d *document) extendItems(items []*passage) {
	for i, item := range items[:len(items)-1] {
		next := items[i+1]
		if item.ordinal > 0 && item.heading == next.heading {
			item.end = next.index
		}
	}
	if last := items[len(items)-1]; last.ordinal > 0 {
		for last.end < len(d.passages) && d.passages[last.end].followsItem(d.passages[last.end-1]) {
			last.end++
		}
	}
}

// followsItem reports whether p is code or a bullet that goes on from the end of a numbered list.
func (p *passage) followsItem(previous *passage) bool {
	isBullet := p.isListItem && p.ordinal == 0 && p.checkbox == "" && p.line == previous.lastLine()+1
	return p.isCode || isBullet || p.outer != nil
}

func listLikelihood(s *series) likelihood {
	first := s.first()
	isNumbered := first.ordinal > 0
	areInstructions := mostly(s.members, isInstruction)
	ownRole := roleOfName(first.label)
	if ownRole == roleUnknown && first.heading != nil {
		ownRole = first.heading.ownRole
	}
	spansSections := first.heading != s.last().heading
	isInStep := first.headingWhere((*passage).isNumberedWork) != nil
	switch {
	case isInStep && !spansSections, first.role != roleUnknown && !first.role.holdsWork():
		return unlikely
	case len(s.members) == 1 && ownRole != roleSteps:
		return unlikely
	case ownRole == roleWork && mostly(s.members, startsWithCode):
		return possible // It may only list the files that the work touches.
	case spansSections && s.last().ordinal >= len(s.members) && first.role.holdsWork():
		return named // Its numbers run on through the sections.
	case ownRole == roleSteps, ownRole == roleWork && (isNumbered || areInstructions):
		return likely
	case first.heading == nil && isNumbered && areInstructions:
		return likely
	case ownRole == roleWork, areInstructions && (isNumbered || first.heading == nil), isNumbered && first.heading == nil:
		return possible
	}
	return unlikely
}
