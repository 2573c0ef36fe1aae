package plan

import (
	"slices"
	"sync"
)

// This file weighs the evidence that a reading holds a document's steps. traits.go has the tests and
// the measures. A score above zero beats finding no steps, and each point of lead makes a reading about
// three times as likely as another.
//
// The weights are log odds, rounded to a quarter. They were fitted together, by logistic regression over the
// readings of about 2,000 model-labelled public plans and some hundreds of small written ones. So a weight
// makes sense only beside those of the signs that overlap it.

// A measure says how far something is true of a reading, from 0 to 1.
type measure func(*reading) float64

type sign struct {
	weight  float64
	measure measure
}

// sharedSigns apply to every reading.
var sharedSigns = sync.OnceValue(func() []sign {
	return []sign{
		// What the steps look like.
		{4.25, steps(namesWork)},
		{-0.75, steps(namesUnit)},
		{2, steps(hasStepID)},
		{-2.5, steps(isDrawnTick)},
		{1.25, anyStep(hasStatusMark)},
		{-1.75, anyStep(isNamedAs(roleSteps))},
		{1.5, (*reading).givesOrders},
		{0.75, holding(isCode)},
		// Where they are.
		{3.25, steps(isRightUnderSteps)},
		{1.75, steps(isUnderOrder)},
		{1.5, steps(isUnder(roleWork))},
		{-1.25, steps(isUnder(roleCriteria))},
		{-1, anyStep(isUnder(roleAside))},
		{-1.25, when((*reading).isInOneSubsection)},
		{-0.75, when((*reading).spansChapters)},
		// Whether they make a whole series.
		{-2, when((*reading).isSingle)},
		{1.75, (*reading).length},
		{-1, when((*reading).startsLate)},
		{-2.5, when((*reading).mixesLevels)},
		// How they fit the document.
		{4.25, (*reading).coverage},
		{-2, (*reading).stepLength},
		{1.5, when((*reading).isInJudgedPlan)},
		{1.75, when((*reading).isInTitledPlan)},
	}
})

// signsOf has the signs that apply to one structure. The first is what the structure itself promises.
var signsOf = sync.OnceValue(func() map[structure][]sign {
	return map[structure][]sign{
		byCheckboxes: {
			{1.5, always},
			{1.25, steps((*passage).isInNamedWork)},
			{-2.75, when((*reading).leavesCheckboxes)},
			{-2.5, (*reading).untrackedPhases},
		},
		byHeadings: {
			{-3.75, always},
			{-3, steps(isPlainChapter)},
			{-2.25, steps(isChoice)},
			{1.5, holding(isInstruction)},
			{-3.75, when((*reading).mixesNumbering)},
			{-2.75, when((*reading).isAmongChapters)},
			{-1.75, when((*reading).isPartOfLongerSeries)},
		},
		byList: {
			{-5.25, always},
			{2.25, steps(isNumberedItem)},
			{0.75, steps(startsBold)},
			{-1.75, steps(isInsideNumberedWork)},
			{2.75, when((*reading).isWholeFile)},
		},
		byTable: {
			{-3.5, always},
			{1.75, steps(hasStatusCell)},
			{2.25, steps(hasWorkColumn)},
			{-3.75, steps(namesWork)},
		},
		byTitle: {
			{-1.75, always},
			{1.25, when((*reading).isInJudgedPlan)},
		},
		byLabels: {
			{-2, always},
			{2.5, when((*reading).isTitledAsNote)},
			{2, when((*reading).hasSeveralKinds)},
			{-1.75, when((*reading).hasNoPlainKind)},
		},
	}
})

func (r *reading) weigh() float64 {
	score := 0.0
	for _, s := range slices.Concat(sharedSigns(), signsOf()[r.outlineStructure()]) {
		score += s.weight * s.measure(r)
	}
	return score
}

// These functions make measures of simpler tests.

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
