package plan

import "strings"

// This file weighs the evidence that a command is meant to verify the work. A mention's score starts
// from what the command does, and each clue in the text adds to it or takes from it. The weights are
// log odds, fitted to model-labelled public plans and rounded, so a score above zero means a check.

var effectWeights = map[effect]float64{
	shows:    -4.75,
	unknown:  -4.75,
	runs:     -3,
	tries:    0.5,
	searches: -2.25,
	asks:     -7,
	asserts:  1.5,
	builds:   0.75,
	tests:    1.25,
}

// leastScore is the lowest score of a check.
const leastScore = 0.25

type clue struct {
	weight  float64
	applies func(mention) bool
}

var clues = []clue{
	// Where the command stands; see places.go.
	{2.5, mention.isInCriteria},
	{1.25, mention.isInChecklist},
	{1, mention.isInVerifyingStep},
	{1, mention.hasCueInLead},
	{1, mention.isBesideTests},
	{0.5, mention.isInCode},
	{-1.5, mention.isInBackground},
	{-1.75, mention.isInTable},
	{-1.75, mention.isInChore},
	{-2.25, mention.isBesideChores},
	{-2.5, mention.isInRecord},
	{-2.75, mention.isByHand},
	{-2.75, mention.isTextToWrite},
	{-3, mention.isExploring},
	{-4.5, mention.isOutput},
	// What comes before it; see sentences.go.
	{3.75, mention.isNamedAsCheck},
	{1.75, mention.isCalledACheck},
	{1.75, mention.isOrdered},
	{0.75, mention.followsCue},
	{-0.75, mention.isInBrackets},
	{-1.5, mention.isPartOfExpectation},
	{-2.5, mention.isReported},
	{-2.5, mention.isSpokenOf},
	{-2.5, mention.isDelegated},
	{-2.75, mention.isInPassing},
	{-3.5, mention.isRemedy},
	{-3.75, mention.explainsAnother},
	{-4, mention.isValueOfKey},
	// What comes after it.
	{3, mention.hasExpectation},
	{1.25, mention.isHeldToResult},
	{0.75, mention.hasStatedResult},
	{0.75, mention.isSaidToPass},
	{-3.5, mention.isInteractive},
	{-3.75, mention.isDescribed},
	{-5, mention.isDenied},
	// Its own shape.
	{-2.25, mention.isUnfamiliar},
	{-3, mention.isOneWord},
	{-3.75, mention.isPartial},
	{-4.25, mention.isOnlyAPath},
}

func (m mention) weigh() float64 {
	score := effectWeights[m.effect]
	for _, c := range clues {
		if c.applies(m) {
			score += c.weight
		}
	}
	if m.isNamedAsCheck() && !m.isDescribed() && !m.isByHand() {
		return max(score, leastScore) // The author's word is enough.
	}
	return score
}

// isUnfamiliar reports whether only a word like "test" among its arguments says what an unknown program does.
func (m mention) isUnfamiliar() bool { return !m.isKnown && m.effect != unknown }

func (m mention) isOneWord() bool { return !strings.ContainsAny(m.line, " /") && !m.isInCode() }

func (m mention) isPartial() bool { return m.isFragment }

// isOnlyAPath reports whether the command is a script with no arguments, which the text may only name as a file.
func (m mention) isOnlyAPath() bool {
	return !strings.Contains(m.line, " ") && strings.Contains(m.line, "/") && !m.isToldToRun() && !m.isOrdered() && !m.isSaidToPass() &&
		(!strings.HasPrefix(m.line, "./") || m.isInsideSentence()) && (!m.isInCode() || !m.isInStep || !m.hasCueInLead())
}
