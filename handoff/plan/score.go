package plan

import (
	"cmp"
	"fmt"
	"slices"
)

// This file ranks a document's readings, and says when the choice among them is close.

const (
	// declaredScore is the score of steps that are data, written for a program to read. Nothing beats it.
	declaredScore = 100
	// sureScore is the least score at which steps that the document does not announce are no guess.
	sureScore = 4
	// sureLead is the least lead over the next reading that needs no warning.
	sureLead = 2
)

// rank scores the readings, and returns the best few of each structure with the best first.
// Each has a name of its own.
func (d *document) rank(readings []*reading) []*reading {
	const maxOfStructure = 3
	readings = filter(readings, func(r *reading) bool { return r != nil && !r.isEmpty() })
	d.score(readings)
	slices.SortStableFunc(readings, func(a, b *reading) int { return cmp.Compare(b.score, a.score) })
	readings = append(readings, wholePhases(readings)...)
	contenders := filter(readings, (*reading).isContender)
	others := slices.DeleteFunc(readings, (*reading).isContender)
	readings = slices.Concat(contenders, others)

	var ranked []*reading
	uses := map[string]int{}
	for _, r := range readings {
		if uses[r.name] == maxOfStructure || slices.ContainsFunc(ranked, r.repeats) {
			continue
		}
		uses[r.name]++
		if uses[r.name] > 1 {
			r.isSecond = true
			r.name = fmt.Sprintf("%s-%d", r.name, uses[r.name])
		}
		ranked = append(ranked, r)
	}
	return ranked
}

func (d *document) score(readings []*reading) {
	for _, r := range readings {
		if r.outline == nil {
			r.outline = r.anchors
		}
	}
	facts := newSurvey(d, readings)
	for _, r := range readings {
		r.doc = d
		r.survey = facts
		r.share = d.share(r.outline)
		r.score = declaredScore
		if !r.isDeclared() {
			r.score = r.weigh()
		}
	}
}

// wholePhases returns, for each reading that divides phases into their parts, one that leaves them
// whole. The user may prefer that, but it is never the first choice.
func wholePhases(readings []*reading) []*reading {
	var whole []*reading
	for _, r := range readings {
		if r.outlineStructure() == byHeadings && !slices.Equal(r.outline, r.anchors) {
			phases := *r
			phases.structure = byPhases
			phases.anchors = r.outline
			whole = append(whole, &phases)
		}
	}
	return whole
}

// isContender reports whether a reading may be the first choice while there are others.
func (r *reading) isContender() bool { return r.score > 0 && !r.onlyRestatesWork() }

// onlyRestatesWork reports whether a reading only groups or repeats finer steps: the parts of its phases, the
// checkboxes or to-dos under its headings, the items in its one section, or the sections that its list names.
// Checkboxes that only judge the work restate it too.
func (r *reading) onlyRestatesWork() bool {
	switch r.outlineStructure() {
	case byPhases:
		return true
	case byHeadings:
		return holding(isPlainWorkBox)(r) >= half || wholly(r.outline, r.doc.onlySortsTodos)
	case byCheckboxes:
		return wholly(r.outline, isCriterion)
	case byTitle:
		section := r.outline.first()
		parts := filter(r.doc.inside(section), func(p *passage) bool {
			isPart := isNumberedItem(p) || (p.isHeading() && namesCode(p)) || (isOutermostItem(p) && isInstruction(p))
			return isPart && p.heading == section
		})
		return len(parts) > 1
	case byList, byTable:
		const mostNamed = 0.75
		return fraction(r.outline, func(p *passage) bool { return r.survey.hasSection[p.namedWork()] }) > mostNamed
	}
	return false
}

// isWorthOffering reports whether the user is to be told of a reading.
// The other ranked readings can be selected all the same.
func (r *reading) isWorthOffering(best *reading) bool {
	const offeredLead = 3 * sureLead
	isOutline := !r.isSecond && (r.structure == byHeadings || r.structure == byPhases)
	switch {
	case r.score <= 0:
		return false
	case isOutline:
		return true
	case r.isSecond:
		return best.isRivalledBy(r)
	}
	return !r.onlyRestatesWork() && (best.isDeclared() || best.score-r.score < offeredLead)
}

// repeats reports whether two readings give the same steps.
func (r *reading) repeats(other *reading) bool {
	return !r.isDeclared() && slices.Equal(r.anchors, other.anchors)
}

// warnOfDoubt warns if the first reading is a guess, or if another scores nearly as high.
func (b *builder) warnOfDoubt(ranked []*reading) {
	best := ranked[0]
	if best.isGuess() {
		b.warn("Nothing in the file says where its steps are. Reading it as %s is a guess.", best.summary())
	}
	rival := firstWhere(ranked[1:], best.isRivalledBy)
	if rival != nil {
		b.warn("The file can be read in two ways: as %s, or as %s.", best.summary(), rival.summary())
	}
}

// isGuess reports whether a reading has a low score, and nothing calls its steps that or tracks them.
func (r *reading) isGuess() bool {
	isAnnounced := func(p *passage) bool {
		isTracked := isWorkBox(p) || hasBoxInTitle(p) || (hasStatusCell(p) && (p.isNumberedRow() || hasWorkColumn(p)))
		isOrderedWork := (p.role == roleWork || (p.heading == nil && p.ordinal > 0)) && isInstruction(p)
		return isTracked || isOrderedWork || namesWork(p) || isRightUnderSteps(p) || (isNumberedWithOtherWord(p) && r.isInTitledPlan())
	}
	if wholly(r.outline, isCriterion) && r.structure == byCheckboxes {
		return true
	}
	isPlainNote := r.note != nil && !r.hasNoPlainKind() && (r.isTitledAsNote() || r.hasSeveralKinds() || !r.note.kinds()[kindDone])
	return r.score < sureScore && !isPlainNote && r.structure != byTitle && !mostly(r.outline, isAnnounced)
}

// isRivalledBy reports whether another reading scores nearly as high as r. The lead must be twice as great
// over one that has more steps or more text, from another part of the document, since a mistake would then lose more.
func (r *reading) isRivalledBy(other *reading) bool {
	const nearlyAll = 0.9
	isWholeNote := r.note != nil && r.hasSeveralKinds() && other.structure == byList && other.share > nearlyAll
	if r.isDeclared() || isWholeNote || !other.isContender() {
		return false
	}
	lead := r.score - other.score
	if lead >= 2*sureLead {
		return false
	}
	isCovered := r.doc.coveredBy(r.anchors)
	isTracked := map[numbering]bool{}
	for _, p := range r.anchors {
		isTracked[p.namedWork()] = namesWork(p)
	}
	isElsewhere := mostly(other.outline, func(p *passage) bool { return !isCovered[p.index] && !isTracked[p.number] })
	if !isElsewhere && other.stepCount() < r.stepCount() && other.structure != r.structure {
		return false // It is only a detail of some steps.
	}
	return lead < sureLead || (isElsewhere && (other.stepCount() > r.stepCount() || other.share > r.share))
}
