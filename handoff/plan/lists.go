package plan

import "slices"

// listReadings returns a reading for each list that is not nested in another.
func (d *document) listReadings() []*reading {
	lists := collectSeries(d.passages, func(p *passage) (int, bool) { return p.list, isOutermostItem(p) })
	lists = filter(lists, func(s series) bool { return !wholly(s, isBox) })
	lists = joinSeries(lists, func(earlier, later series) bool {
		a, b := earlier.last(), later.first()
		isSameSection := a.heading == b.heading && a.label == b.label && a.ordinal == 0 && b.ordinal == 0
		return isSameSection || (a.ordinal > 0 && b.ordinal == a.ordinal+1 && a.role == b.role)
	})
	for _, s := range lists {
		d.extendItems(s)
	}

	var readings []*reading
	for _, s := range slices.Concat(lists, joinSeries(lists, haveTheSameName), joinSeries(lists, divideOneSection)) {
		readings = append(readings, &reading{structure: byList, anchors: s})
	}
	return readings
}

// haveTheSameName reports whether two parts of a plan each have their own list of "Tasks".
func haveTheSameName(earlier, later series) bool {
	a, b := earlier.last(), later.first()
	if a.heading == b.heading || a.heading == nil || b.heading == nil {
		return false
	}
	return (a.heading.ownRole == roleSteps && a.heading.name() == b.heading.name()) || (a.labelRole == roleSteps && a.label == b.label)
}

// divideOneSection reports whether two like lists are under subheadings or labels of one section of work.
func divideOneSection(earlier, later series) bool {
	a, b := earlier.last(), later.first()
	isOneSection := a.heading == b.heading || (areUnderSiblings(earlier, later) && a.heading.heading != nil)
	return isOneSection && !a.isInNamedWork() && a.role.holdsWork() && a.role == b.role && (a.ordinal > 0) == (b.ordinal > 0)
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
	last := items[len(items)-1]
	if last.ordinal > 0 {
		for last.end < len(d.passages) && d.passages[last.end].followsItem(d.passages[last.end-1]) {
			last.end++
		}
	}
}

// followsItem reports whether p is code or a bullet that goes on from the end of a numbered list.
func (p *passage) followsItem(previous *passage) bool {
	isBullet := isPlainBullet(p) && p.line == previous.lastLine()+1
	return p.isCode || isBullet || p.outer != nil
}
