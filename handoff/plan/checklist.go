package plan

import (
	"cmp"
	"slices"
	"strings"

	"github.com/stepseal/stepseal/handoff/lazy"
)

// checkboxReading makes a step of each checkbox that is work, and not a criterion for judging
// the work. It is given the readings by headings, to which checkboxes may only be an appendix.
func (d *document) checkboxReading(byHeading []*reading) *reading {
	boxes := d.checkboxes()
	work := slices.DeleteFunc(slices.Clone(boxes), isCriterion)
	if len(work) == 0 {
		return &reading{structure: byCheckboxes, likelihood: possible, anchors: d.extendCheckboxes(boxes)}
	}
	if mostly(work, func(p *passage) bool { return p.isInNamedWork() || p.role.holdsWork() }) {
		// Where phases or sections hold the work, a checkbox in the background around them is no part of it.
		work = slices.DeleteFunc(work, func(p *passage) bool { return p.role == roleAside && !p.isInNamedWork() && !hasStepID(p) })
	}
	r := &reading{structure: byCheckboxes, likelihood: tracked, anchors: d.withNumberedSiblings(work)}
	clearWork := slices.DeleteFunc(slices.Clone(work), func(p *passage) bool {
		isElsewhere := p.role == roleTesting || p.role == roleAside || p.role == roleLater
		return isElsewhere && !hasStepID(p)
	})
	if len(clearWork) == 0 || !slices.ContainsFunc(work, func(p *passage) bool { return !p.isTick }) && !d.hasEmptyBox() {
		r.likelihood = possible
		return r
	}

	for _, headings := range byHeading {
		if headings.likelihood < likely {
			continue
		}
		switch {
		case mostly(clearWork, func(p *passage) bool { return p.isTick }) && mostly(headings.anchors, hasStatusMark):
			r.likelihood = possible // The headings are what the author ticks off.
		case headings.groups(&reading{anchors: clearWork}):
			if fraction(work, hasTaskID) < 1 {
				r.anchors = append(r.anchors, withoutCheckboxes(headings.anchors, work)...)
			}
			slices.SortFunc(r.anchors, func(a, b *passage) int { return cmp.Compare(a.index, b.index) })
			r.likelihood = tracked
			d.extendCheckboxes(work)
			return r
		case len(clearWork) < headings.count() && (&reading{anchors: clearWork}).isInside(headings):
			r.likelihood = possible // They track only a few of the headings.
		case mostly(clearWork, isTrackedWork), len(filter(clearWork, (*passage).isTickedOff)) > 2*headings.count():
			// The checkboxes track the work that the headings describe.
		case len(clearWork) < headings.count():
			r.likelihood = possible
		default:
			r.likelihood = min(r.likelihood, likely)
		}
	}
	d.extendCheckboxes(work)
	return r
}

// withNumberedSiblings adds the items that have no box in a numbered list where others have one.
func (d *document) withNumberedSiblings(boxes []*passage) []*passage {
	isBox := map[*passage]bool{}
	hasBox := map[int]bool{}
	for _, p := range boxes {
		isBox[p] = true
		hasBox[p.list] = hasBox[p.list] || (p.ordinal > 0 && p.outer == nil)
	}
	return filter(d.passages, func(p *passage) bool { return isBox[p] || (p.isListItem && hasBox[p.list] && !isCriterion(p)) })
}

// withoutCheckboxes returns the tasks and phases that no checkbox tracks. They are still work.
func withoutCheckboxes(headings, boxes []*passage) []*passage {
	isTracked := map[*passage]bool{}
	hasTrackedNumber := map[numbering]bool{} // "Phase 1 findings" is no second phase 1.
	for _, box := range boxes {
		for h := box.heading; h != nil; h = h.heading {
			isTracked[h] = true
			hasTrackedNumber[h.number] = true
		}
	}
	namesWork := func(h *passage) bool { return h.number.namesWork() }
	return filter(headings, func(h *passage) bool {
		work := h
		if !namesWork(h) {
			work = h.headingWhere(namesWork)
		}
		return work != nil && !isTracked[work] && (work.number.isUnit() || !hasTrackedNumber[work.number])
	})
}

func isTrackedWork(p *passage) bool { return p.role == roleSteps || p.heading == nil || hasStepID(p) }

func (d *document) hasEmptyBox() bool {
	return slices.ContainsFunc(d.passages, func(p *passage) bool { return p.checkbox == " " })
}

// checkboxes returns the document's checkboxes. Prose uses a drawn tick for "yes" too, so
// ticks count only beside checkboxes of other kinds, or if the document has nothing else.
func (d *document) checkboxes() []*passage {
	all := filter(d.passages, func(p *passage) bool { return p.checkbox != "" })
	sectionsWithBoxes := map[*passage]bool{}
	drawsEmptyBoxes := false
	for _, p := range all {
		if !p.isTick {
			sectionsWithBoxes[p.heading] = true
			drawsEmptyBoxes = drawsEmptyBoxes || p.isDrawn
		}
	}
	if drawsEmptyBoxes {
		return all
	}
	return filter(all, func(p *passage) bool {
		if len(sectionsWithBoxes) == 0 {
			return p.heading == nil || p.role.holdsWork()
		}
		return !p.isTick || (p.outer == nil && (sectionsWithBoxes[p.heading] || hasStepID(p)))
	})
}

// isCriterion reports whether a checkbox says how work is judged. One that is numbered like the
// steps, or is under a numbered heading of its own, is work whatever the heading says.
func isCriterion(box *passage) bool {
	if !box.role.judgesWork() || hasStepID(box) {
		return false
	}
	if box.role == roleTesting && strings.HasPrefix(normalize(box.label), "validat") {
		return true
	}
	if box.role == roleTesting {
		// "Tests" may be a part of the work. A "Test plan" or "Manual testing" beside the work is not.
		isTestPlan := func(h *passage) bool {
			return h.ownRole == roleTesting && testPlanRE().MatchString(normalize(h.text()))
		}
		return box.headingWhere(isTestPlan) != nil && !box.isInNamedWork() && (box.heading.number.id == "" || box.heading.ownRole == roleTesting)
	}
	isOwnHeading := box.heading != nil && box.heading.ownRole == roleCriteria
	isNumberedPhase := isOwnHeading && box.heading.number.id != "" && !criteriaNameRE().MatchString(normalize(box.heading.text()))
	return !isNumberedPhase
}

var (
	testPlanRE     = lazy.Regexp(`\b(?:plan|strategy|manual|cases|scenarios)\b|用例`)
	criteriaNameRE = lazy.Regexp(`\b(?:criteria|checklist|done|metrics)\b|标准|標準|条件|기준`)
)

func hasStepID(p *passage) bool {
	id, _ := cutLeadingID(p.lines[0])
	number, _ := cutNumbering(p.lines[0])
	isCriterionID := strings.HasPrefix(id, "AC") || strings.HasPrefix(id, "SC")
	return (id != "" && !isCriterionID) || number.isUnit() || timestampRE().MatchString(p.lines[0])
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
		for box.end < len(d.passages) && !d.passages[box.end].isHeading() && !d.passages[box.end].endsCheckbox() {
			box.end++
		}
	}
	return boxes
}

func (p *passage) endsCheckbox() bool { return p.checkbox != "" && !p.isTick && !isCriterion(p) }

// hasTaskID reports whether a checkbox starts like "T012". In such a plan, all the work has an id.
func hasTaskID(p *passage) bool {
	id, _ := cutLeadingID(p.lines[0])
	return strings.HasPrefix(id, "T")
}

func hasStatusMark(p *passage) bool {
	_, mark := cutStatusMark(withoutEmphasis(p.lines[0]))
	return mark != ""
}
