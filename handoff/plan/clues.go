package plan

import (
	"math"
	"strings"

	"github.com/stepseal/stepseal/handoff/lazy"
)

// This file weighs the evidence that a command is meant to verify the work. A mention's score starts
// from what the command does, and each clue in the text adds to it or takes from it. The weights are
// log odds, fitted to model-labelled public plans and rounded, so a score above zero means a check. A few
// that have little data behind them are set by the cases in clues_test.go.

var effectWeights = map[effect]float64{
	shows:    -7.25,
	unknown:  -5,
	runs:     -3.5,
	tries:    0,
	searches: -3,
	asks:     -7.75,
	asserts:  2,
	builds:   1.25,
	tests:    0.75,
}

// leastScore is the lowest score of a command that the author calls a check.
const leastScore = 0.25

type clue struct {
	weight  float64
	applies func(mention) bool
}

var clues = []clue{
	// Where the command stands; see places.go.
	{2, mention.isInCriteria},
	{1.5, mention.isInChecklist},
	{0.5, mention.isInVerifyingStep},
	{0.25, mention.hasCueInLead},
	{1, mention.isUnderWordOfTesting},
	{0.75, mention.isBesideTests},
	{1, mention.isInCode},
	{-2, mention.isInBackground},
	{-1.25, mention.isInTable},
	{-1.5, mention.isInWritingStep},
	{-2, mention.isUnaskedBuild},
	{-1, mention.isInChore},
	{-2, mention.isBesideChores},
	{-2.25, mention.isInRecord},
	{-2.5, mention.isByHand},
	{-3.25, mention.isTextToWrite},
	{-3.25, mention.isExploring},
	{-4.75, mention.isOutput},
	// What comes before it; see sentences.go.
	{4, mention.isNamedAsCheck},
	{1, mention.isCalledACheck},
	{1.5, mention.isOrdered},
	{1, mention.followsCue},
	{1, mention.standsAlone},
	{-1, mention.isInRemark},
	{-3, mention.isPartOfExpectation},
	{-4.25, mention.isReported},
	{-3.25, mention.isSpokenOf},
	{-3, mention.isDelegated},
	{-2.25, mention.isInPassing},
	{-3, mention.isRemedy},
	{-4, mention.isValueOfKey},
	{-1.5, mention.explainsAnother},
	// What comes after it.
	{1.5, mention.hasExpectation},
	{1.75, mention.isHeldToResult},
	{0.75, mention.isSaidToPass},
	{2, mention.isSearchWithResult},
	{-3.5, mention.isInteractive},
	{-3, mention.isDescribed},
	{-4.5, mention.isDenied},
	// Its own shape.
	{-2.5, mention.needsVariable},
	{-2.75, mention.isUnfamiliar},
	{-3.25, mention.isOneWord},
	{-4.5, mention.isOnlyAPath},
	{-5.5, mention.namesATool},
}

// weigh returns the mention's score, which is above zero for a check.
func (m mention) weigh() float64 {
	score, mayVerify := effectWeights[m.effect]
	if !mayVerify {
		return math.Inf(-1)
	}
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
	if strings.Contains(m.line, " ") || !strings.Contains(m.line, "/") {
		return false
	}
	isAskedFor := m.isToldToRun() || m.isOrdered() || m.isSaidToPass() || (m.isInCode() && m.isInStep && m.hasCueInLead())
	looksTyped := strings.HasPrefix(m.line, "./") && !m.isInsideSentence()
	return !isAskedFor && !looksTyped
}

// taskLineRE matches a command that is whole with only the name of a task.
var taskLineRE = lazy.Regexp(`^(?:npm|pnpm|yarn|bun|npx|cargo|make|just|dotnet|flutter|swift|mvn) | run | && `)

// namesATool reports whether a sentence says something like "go vet", with nothing for the tool to work on.
func (m mention) namesATool() bool {
	isWhole := m.isInCode() || m.isOneWord() || argumentRE().MatchString(maskQuotes(m.line)) || taskLineRE().MatchString(m.line)
	if isWhole || !m.effect.isTest() || m.isToldToRun() || m.standsAlone() {
		return false
	}
	return m.isBare || (strings.HasPrefix(m.line, "go ") && m.isInsideSentence())
}

// needsVariable reports whether the command uses a variable that something else has to set.
func (m mention) needsVariable() bool { return m.hasUnsetVariable }
