package plan

// checkboxReadings returns the sets of checkboxes that could be the work. They range from every one that
// does not judge the work to those of a single section.
func (d *document) checkboxReadings() []*reading {
	boxes := d.checkboxes()
	work := filter(boxes, func(p *passage) bool { return !isCriterion(p) })
	if len(work) == 0 {
		return []*reading{{structure: byCheckboxes, anchors: d.extendCheckboxes(boxes)}}
	}
	d.extendCheckboxes(work)

	if mostly(work, func(p *passage) bool { return p.isInNamedWork() || p.role.holdsWork() }) {
		// Where phases or sections hold the work, a checkbox in the background around them is no part of it.
		work = filter(work, func(p *passage) bool { return p.role != roleAside || isPlainlyAStep(p) })
	}
	const maxTrackers = 4 // A document with more sections like "Tasks" is arranged in that way throughout.
	sets := []series{work, filter(work, isPlainlyAStep)}
	trackers := collectSeries(work, func(p *passage) (*passage, bool) { return p.chapter(), p.role == roleSteps })
	if len(trackers) <= maxTrackers {
		sets = append(sets, trackers...)
	}

	var readings []*reading
	for _, set := range sets {
		listed := d.withNumberedSiblings(set)
		readings = append(readings, &reading{structure: byCheckboxes, outline: listed, anchors: inOrder(listed, d.untrackedWork(set))})
	}
	return readings
}

// isPlainlyAStep reports whether a checkbox has an id, or is in a phase, a task or such a checkbox.
// Later work goes with those.
func isPlainlyAStep(p *passage) bool {
	return p.isInNamedWork() || hasStepID(p) || p.role == roleLater || (p.outer != nil && isPlainlyAStep(p.outer))
}

// withNumberedSiblings adds the items that have no box, but are numbered like those that have one.
func (d *document) withNumberedSiblings(boxes []*passage) []*passage {
	hasBox := map[int]bool{}
	for _, p := range boxes {
		hasBox[p.list] = hasBox[p.list] || isNumberedItem(p)
	}
	haveTaskIDs := mostly(boxes, hasTaskID)
	isTaken := map[string]bool{}
	for _, p := range boxes {
		id, _ := cutLeadingID(p.lines[0])
		isTaken[id] = true
	}
	return inOrder(boxes, filter(d.passages, func(p *passage) bool {
		if !p.isListItem || isCriterion(p) {
			return false
		}
		id, title := cutLeadingID(p.lines[0])
		hasLostItsBox := haveTaskIDs && p.outer == nil && p.role != roleAside && hasTaskID(p) && !isTaken[id] && startsWithVerb(title)
		return hasBox[p.list] || hasLostItsBox
	}))
}

// untrackedWork returns the tasks and phases that have no checkbox, although at least half of their siblings do.
// They are still work.
func (d *document) untrackedWork(boxes []*passage) []*passage {
	if wholly(boxes, hasTaskID) || !mostly(boxes, (*passage).isInNamedWork) {
		return nil
	}
	isTracked := map[*passage]bool{}
	hasTrackedNumber := map[numbering]bool{} // "Phase 1 findings" is no second phase 1.
	for _, box := range boxes {
		for h := box.heading; h != nil; h = h.heading {
			isTracked[h] = true
			hasTrackedNumber[h.number] = true
		}
	}
	var untracked []*passage
	keyOf := func(h *passage) (seriesKey, bool) { return h.seriesKey(), h.number.namesWork() }
	for _, siblings := range collectSeries(d.passages, keyOf) {
		if halfOrMore(siblings, func(h *passage) bool { return isTracked[h] }) {
			untracked = append(untracked, filter(siblings, func(h *passage) bool {
				return !isTracked[h] && (h.number.isUnit() || !hasTrackedNumber[h.number])
			})...)
		}
	}
	return d.smallestParts(untracked)
}

func isTrackedWork(p *passage) bool { return p.role == roleSteps || p.heading == nil || hasStepID(p) }

// checkboxes returns the document's checkboxes. Prose uses a drawn tick for "yes" too, so
// ticks count only beside checkboxes of other kinds, or if the document has nothing else.
func (d *document) checkboxes() []*passage {
	all := filter(d.passages, isBoxOrTick)
	type place struct {
		section *passage
		label   string
	}
	sectionsWithBoxes := map[place]bool{}
	drawsEmptyBoxes := false
	for _, p := range all {
		if !p.isTick {
			sectionsWithBoxes[place{p.heading, p.label}] = true
			drawsEmptyBoxes = drawsEmptyBoxes || p.isDrawn
		}
	}
	if drawsEmptyBoxes {
		return all
	}
	return filter(all, func(p *passage) bool {
		if len(sectionsWithBoxes) == 0 {
			return (p.heading == nil || p.role.holdsWork()) && p.ordinal == 0
		}
		return !p.isTick || (p.outer == nil && (sectionsWithBoxes[place{p.heading, p.label}] || hasStepID(p)))
	})
}

// extendCheckboxes gives a checkbox the text below it that is not indented, where that text is
// plainly its own: the checkbox is a "Step 2", or the text is code or says what to run.
func (d *document) extendCheckboxes(boxes []*passage) []*passage {
	for _, box := range boxes {
		if box.outer != nil || box.end == len(d.passages) {
			continue
		}
		number, _ := cutNumbering(box.lines[0])
		next := d.passages[box.end]
		if !number.isUnit() && !next.isCode && normalize(next.label) != "run" {
			continue
		}
		for box.end < len(d.passages) && !d.passages[box.end].isHeading() && !isWorkBox(d.passages[box.end]) {
			box.end++
		}
	}
	return boxes
}
