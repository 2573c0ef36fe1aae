package plan

import "slices"

// This file weighs the evidence that a reading holds a document's steps. The weights are log odds,
// fitted to model-labelled public plans and rounded. A score above zero beats finding no steps.
// traits.go has the tests and the measures.

// A measure says how far something is true of a reading, from 0 to 1.
type measure func(*reading) float64

type sign struct {
	weight  float64
	measure measure
}

// sharedSigns apply to every reading.
var sharedSigns = []sign{
	// What the steps look like.
	{4.5, steps(namesWork)},
	{-0.75, steps(namesUnit)},
	{2, steps(hasStepID)},
	{-1, steps(isChoice)},
	{-1.75, steps(isDrawnTick)},
	{1.25, anyStep(hasStatusMark)},
	{-2.5, anyStep(isNamedAs(roleSteps))},
	{1.5, (*reading).givesOrders},
	{0.5, holding(isCode)},
	// Where they are.
	{3.75, steps(isRightUnderSteps)},
	{2.25, steps(isUnderOrder)},
	{1.5, steps(isUnder(roleWork))},
	{-4.25, steps(isUnder(roleCriteria))},
	{-0.75, anyStep(isUnder(roleAside))},
	{-1.5, when((*reading).isInOneSubsection)},
	{-0.75, when((*reading).spansChapters)},
	// Whether they make a whole series.
	{-2, when((*reading).isSingle)},
	{-1.75, when((*reading).startsLate)},
	{-2.5, when((*reading).mixesLevels)},
	// How they fit the document.
	{5.5, (*reading).coverage},
	{-2.5, (*reading).stepLength},
	{2, when((*reading).isInJudgedPlan)},
	{1.5, when((*reading).isInTitledPlan)},
}

// signsOf has the signs that apply to one structure. The first is what the structure itself promises.
var signsOf = map[structure][]sign{
	byCheckboxes: {
		{0.75, always},
		{2, steps((*passage).isInNamedWork)},
		{-3, when((*reading).leavesCheckboxes)},
		{-2.5, (*reading).untrackedPhases},
	},
	byHeadings: {
		{-5, always},
		{0.75, steps(isNumberedWithOtherWord)},
		{-3, steps(isPlainChapter)},
		{0.75, steps(namesCode)},
		{1.25, holding(isInstruction)},
		{-3.25, when((*reading).mixesNumbering)},
		{-3, when((*reading).isAmongChapters)},
		{-2.75, when((*reading).isPartOfLongerSeries)},
	},
	byList: {
		{-6.25, always},
		{2, steps(isNumberedItem)},
		{1.25, steps(startsBold)},
		{-1.5, steps(namesWork)},
		{-1, steps(isInsideNumberedWork)},
		{0.75, when((*reading).endsInChecking)},
		{2.25, when((*reading).isWholeFile)},
	},
	byTable: {
		{-4, always},
		{2, steps(hasStatusCell)},
		{2.25, steps(hasWorkColumn)},
		{-3.75, steps(namesWork)},
	},
	byTitle: {
		{-2.75, always},
	},
	byLabels: {
		{-3, always},
		{3.25, when((*reading).isTitledAsNote)},
		{1.75, when((*reading).hasSeveralKinds)},
		{-1.25, when((*reading).hasNoPlainKind)},
		{1.5, when((*reading).leavesCheckboxes)},
	},
}

func (r *reading) weigh() float64 {
	score := 0.0
	for _, s := range slices.Concat(sharedSigns, signsOf[r.outlineStructure()]) {
		score += s.weight * s.measure(r)
	}
	return score
}

func always(*reading) float64 { return 1 }

func when(isSo func(*reading) bool) measure {
	return func(r *reading) float64 {
		if isSo(r) {
			return 1
		}
		return 0
	}
}

// steps measures the part of a reading's outline that matches.
func steps(matches func(*passage) bool) measure {
	return func(r *reading) float64 { return fraction(r.outline, matches) }
}

func anyStep(matches func(*passage) bool) measure {
	return when(func(r *reading) bool { return slices.ContainsFunc(r.outline, matches) })
}

// holding measures the part of a reading's outline that has a matching passage inside it. Checkboxes do not count.
func holding(matches func(*passage) bool) measure {
	return func(r *reading) float64 {
		return fraction(r.outline, func(p *passage) bool { return p.checkbox == "" && slices.ContainsFunc(r.doc.inside(p), matches) })
	}
}
