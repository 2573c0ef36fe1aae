package plan

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/stepseal/stepseal/handoff/contract"
)

// This file checks a reading against the rest of its document. It warns of whatever looks like
// work and is not a step, and of steps that are unlike the others.

// warnOfMisfits gives at most one warning, and none if the reading is already in doubt or was chosen by the user.
func (r markdownReader) warnOfMisfits(d *document, chosen *reading) {
	if r.readingWasGiven || chosen.isDeclared() || len(r.Warnings) > 0 {
		return
	}
	if chosen.note != nil {
		r.warnOfNote(chosen.note)
		return
	}
	isStep := d.coveredBy(chosen.anchors)
	for _, misfit := range []struct {
		passage *passage
		warning string
	}{
		{d.sectionLikeTheSteps(chosen, isStep), "The section on line %d looks like a step, but is not among the steps."},
		{d.listLikeTheSteps(chosen, isStep), "The list from line %d looks like work, but is not among the steps."},
		{chosen.emptyBoxInDonePhase(), "The checkbox on line %d is empty, although its phase is marked as done."},
		{chosen.strayCheckbox(), "The checkboxes from line %d are imported as steps, but are in another kind of section than the rest."},
	} {
		if misfit.passage != nil {
			r.warn(misfit.warning, misfit.passage.line)
			return
		}
	}
}

// coveredBy says, for the index of each passage, whether it is one of the anchors, is inside one or has one inside it.
func (d *document) coveredBy(anchors []*passage) []bool {
	isCovered := make([]bool, len(d.passages))
	for _, anchor := range anchors {
		for i := anchor.index; i < anchor.end; i++ {
			isCovered[i] = true
		}
		for h := anchor.heading; h != nil; h = h.heading {
			isCovered[h.index] = true
		}
	}
	return isCovered
}

// sectionLikeTheSteps returns a heading that has no step in it, although its number or its place
// says that it is work. It returns nil if there is none.
func (d *document) sectionLikeTheSteps(chosen *reading, isStep []bool) *passage {
	isTracked := map[numbering]bool{}
	hasStepBelow := map[*passage]bool{} // the headings that have a subheading with a step in it
	for _, p := range d.passages {
		if isStep[p.index] {
			isTracked[p.number] = true
			isTracked[p.namedWork()] = true
			hasStepBelow[p.heading] = hasStepBelow[p.heading] || p.isHeading()
		}
	}
	isSmall := chosen.share < smallShare
	hasTaskIDs := wholly(chosen.anchors, hasTaskID)
	return firstWhere(d.passages, func(h *passage) bool {
		isElsewhere := h.role == roleLater || h.role.judgesWork() || sectionRole(h) == roleAside
		if !h.isHeading() || isStep[h.index] || h.headingLevel == boldHeadingLevel || isElsewhere || hasTaskIDs {
			return false
		}
		switch {
		case h.number.namesWork():
			return !isTracked[h.number] && !h.number.mayNumberChapters() && (hasStepBelow[h.heading] || isSmall)
		case h.isNumberedWork():
			return hasStepBelow[h.heading] && isSmall && chosen.structure == byCheckboxes
		}
		isLikeAStep := h.ownRole == roleUnknown || slices.ContainsFunc(d.inside(h), (*passage).isHeading)
		isBesideSteps := chosen.structure == byHeadings && h.heading != nil && h.heading == chosen.anchors[0].heading
		return isLikeAStep && isBesideSteps && sectionRole(h).holdsWork()
	})
}

// smallShare is the part of a document below which the steps may be only an appendix to the work.
const smallShare = 0.25

// listLikeTheSteps returns the first of the numbered items that are outside the steps, if there are at least
// half as many of those as there are steps, or nil. Background, criteria and later work do not count.
func (d *document) listLikeTheSteps(chosen *reading, isStep []bool) *passage {
	const minItems = 3
	items := filter(d.passages, func(p *passage) bool {
		isWork := p.role.holdsWork() || (p.role == roleUnknown && isInstruction(p))
		return isNumberedItem(p) && !isStep[p.index] && isWork
	})
	isLoose := chosen.structure == byCheckboxes && !mostly(chosen.anchors, isTrackedWork)
	if !isLoose || len(items) < max(minItems, chosen.stepCount()/2) {
		return nil
	}
	return items[0]
}

// emptyBoxInDonePhase returns a step whose own box disagrees with the mark on its phase, or nil.
func (r *reading) emptyBoxInDonePhase() *passage {
	isDonePhase := func(h *passage) bool {
		return h.number.namesWork() && doneRE().MatchString(h.statusMark()) && !strings.HasPrefix(h.lines[0], "✅")
	}
	return firstWhere(r.anchors, func(p *passage) bool { return p.checkbox == " " && p.headingWhere(isDonePhase) != nil })
}

// strayCheckbox returns a step that is outside the sections of work in which most steps are, or nil.
func (r *reading) strayCheckbox() *passage {
	isPlain := func(p *passage) bool {
		isOptional := p.role == roleLater || strings.HasPrefix(p.lines[0], "* ")
		return isOptional || p.isInNamedWork() || hasStepID(p) || p.role == roleSteps
	}
	isInWork := func(p *passage) bool {
		return isPlain(p) || p.role == roleWork || (p.heading != nil && normalize(p.heading.text()) == "tests")
	}
	switch {
	case r.structure != byCheckboxes:
		return nil
	case mostly(r.anchors, isPlain):
		return firstWhere(r.anchors, func(p *passage) bool { return !isPlain(p) && p.outer == nil })
	case slices.ContainsFunc(r.anchors, isInWork):
		isHalfInWork := halfOrMore(r.anchors, isInWork)
		return firstWhere(r.anchors, func(p *passage) bool { return !isInWork(p) && (isHalfInWork || p.role == roleTesting) })
	}
	return nil
}

// warnOfGaps warns if numbered headings pass over a number, since that step was probably missed.
func (s *stepReader) warnOfGaps() {
	for i := 1; i < len(s.anchors); i++ {
		previous, next := s.anchors[i-1], s.anchors[i]
		from, hasFrom := previous.number.whole()
		to, hasTo := next.number.whole()
		isRound := to%10 == 0 // Some plans start each phase at a round number.
		isGap := hasFrom && hasTo && to > from+1 && !isRound
		if isGap && previous.number.word == next.number.word {
			s.warn("The numbers jump from %d on line %d to %d on line %d, so a step may be missing.", from, previous.line, to, next.line)
			return
		}
	}
}

// warnOfUnread warns if the text that is not imported is most of the file, or if it says
// something about progress that the steps do not show.
func (r markdownReader) warnOfUnread(d *document, chosen *reading, unread []*passage) {
	boxes := filter(unread, isBox)
	if len(boxes) > 0 && !chosen.isDeclared() && len(r.Warnings) == 0 && !r.readingWasGiven {
		r.warn("The checkboxes from line %d are not among the steps.", boxes[0].line)
	}
	if !slices.ContainsFunc(r.items, func(it *item) bool { return it.Status == contract.Claimed }) {
		r.warnOfUnreadProgress(d, unread)
	}
	r.reportUnreadShare(d, chosen, unread)
}

// warnOfUnreadProgress warns if the text outside the steps calls something done. It is for a plan with no step marked so.
func (r markdownReader) warnOfUnreadProgress(d *document, unread []*passage) {
	header := filter(unread, func(p *passage) bool { return p.heading == nil })
	_, titleMark := cutStatusMark(d.title)
	if doneRE().MatchString(cmp.Or(statusIn(header), titleMark, r.statedStatus)) {
		r.warn("The file calls itself done, but marks no step as done.")
	}
	report := firstWhere(unread, func(p *passage) bool {
		isInSubsection := p.heading != nil && p.heading.heading != nil
		if isInSubsection && p.role != roleAside && doneRE().MatchString(p.heading.statusMark()) {
			return true
		}
		return p.isListItem && p.checkbox == "" && (isDoneLabel(partName(p)) || (p.role.holdsWork() && doneRE().MatchString(p.statusMark())))
	})
	if report != nil {
		r.warn("Line %d says that something is done, but no step is marked as done.", report.line)
	}
}

// reportUnreadShare says so if most of the text is not imported. That is a warning only if the
// rest could hide steps. The surer the reading, the more text that takes.
func (r markdownReader) reportUnreadShare(d *document, chosen *reading, unread []*passage) {
	const minUnreadBytes = 500
	total := d.size
	for _, it := range chosen.items {
		total += len(it.Title) + len(it.Detail)
	}
	left, unexplained := 0, 0
	isGuess := chosen.isGuess()
	for _, p := range unread {
		left += len(p.text())
		if isGuess || (p.role != roleAside && p.role != roleLater && !p.isCode) {
			unexplained += len(p.text())
		}
	}
	if 2*left <= total || left < minUnreadBytes {
		return
	}
	r.Unread = fmt.Sprintf("Most of the file is not imported: %d%% of its text is outside the steps and the task's terms.", 100*left/total)
	isSure := chosen.score >= sureScore || mostly(chosen.outline, isRightUnderSteps) || mostly(chosen.outline, namesWork)
	if !isSure && 2*unexplained > total {
		r.warnOfUnreadShare()
	}
}

// warnOfUnreadShare turns Unread, if it is set, into the first warning.
func (r markdownReader) warnOfUnreadShare() {
	if r.Unread != "" {
		r.Warnings = slices.Insert(r.Warnings, 0, r.Unread)
		r.Unread = ""
	}
}
