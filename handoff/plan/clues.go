package plan

import "strings"

// This file weighs the evidence that a command is meant to verify the work. A mention's score starts
// from what the command does, and each clue in the text adds to it or takes from it. The weights are
// log odds, fitted to model-labelled public plans and rounded, so a score above zero means a check.

var effectWeights = map[effect]float64{
	shows:    -7,
	unknown:  -5,
	runs:     -3,
	tries:    1.75,
	searches: -2.25,
	asks:     -7.5,
	asserts:  2,
	builds:   1,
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
	{2.75, mention.isInCriteria},
	{1.25, mention.isInChecklist},
	{0.75, mention.isInVerifyingStep},
	{1.25, mention.hasCueInLead},
	{1, mention.isBesideTests},
	{0.5, mention.isInCode},
	{-1.75, mention.isInBackground},
	{-2, mention.isInTable},
	{-2.25, mention.isInChore},
	{-2.5, mention.isBesideChores},
	{-3, mention.isInRecord},
	{-3, mention.isByHand},
	{-3.25, mention.isTextToWrite},
	{-3.25, mention.isExploring},
	{-5, mention.isOutput},
	// What comes before it; see sentences.go.
	{3.75, mention.isNamedAsCheck},
	{2.25, mention.isCalledACheck},
	{2, mention.isOrdered},
	{1, mention.followsCue},
	{-0.75, mention.isInBrackets},
	{-1.5, mention.isPartOfExpectation},
	{-3, mention.isReported},
	{-3.25, mention.isSpokenOf},
	{-2.75, mention.isDelegated},
	{-3, mention.isInPassing},
	{-3.75, mention.isRemedy},
	{-3.75, mention.explainsAnother},
	{-4.25, mention.isValueOfKey},
	// What comes after it.
	{3, mention.hasExpectation},
	{1.25, mention.isHeldToResult},
	{0.5, mention.hasStatedResult},
	{0.75, mention.isSaidToPass},
	{-3, mention.isInteractive},
	{-4, mention.isDescribed},
	{-5.5, mention.isDenied},
	// Its own shape.
	{-2, mention.needsVariable},
	{-3.25, mention.isUnfamiliar},
	{-2.5, mention.isOneWord},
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

// isOnlyAPath reports whether the command is a script with no arguments, which the text may only name as a file.
func (m mention) isOnlyAPath() bool {
	return !strings.Contains(m.line, " ") && strings.Contains(m.line, "/") && !m.isToldToRun() && !m.isOrdered() && !m.isSaidToPass() &&
		(!strings.HasPrefix(m.line, "./") || m.isInsideSentence()) && (!m.isInCode() || !m.isInStep || !m.hasCueInLead())
}

// needsVariable reports whether the command uses a variable that something else has to set.
func (m mention) needsVariable() bool { return m.hasUnsetVariable }
