package plan

import (
	"strings"
	"unicode"
)

// This file weighs the evidence that a command is meant to verify the work. A mention's score starts
// from what the command does, and each clue in the text adds to it or takes from it. The weights are
// log odds, fitted to model-labelled public plans and rounded, so a score above zero means a check.

var effectWeights = map[effect]float64{
	shows:    -4.25,
	unknown:  -3.75,
	runs:     -2.25,
	searches: -0.5,
	asks:     -6.25,
	asserts:  1.5,
	builds:   1.25,
	tests:    1.75,
}

type clue struct {
	weight  float64
	applies func(mention) bool
}

var clues = []clue{
	// Where the command stands.
	{2.75, mention.isInCriteria},
	{1.25, mention.isInChecklist},
	{0.75, mention.isInVerifyingStep},
	{0.5, mention.isInCode},
	{-1.25, mention.isInTable},
	{-2, mention.isBesideChores},
	{-2.75, mention.isInBackground},
	{-3, mention.isTextToWrite},
	// What comes before it.
	{4.5, mention.isNamedAsCheck},
	{1.25, mention.followsCue},
	{0.5, mention.isCalledACheck},
	{0.25, mention.isToldToRun},
	{-0.5, mention.isConditional},
	{-1.5, mention.explainsAnother},
	{-1.75, mention.isPartOfExpectation},
	{-1.75, mention.isReported},
	{-2.75, mention.isByHand},
	{-2.75, mention.isInsideSentence},
	{-3.75, mention.isSpokenOf},
	// What comes after it.
	{2.75, mention.hasExpectation},
	{1.75, mention.hasStatedResult},
	{1.5, mention.isSaidToPass},
	{-1.5, mention.isIdleSearch},
	{-2, mention.isDescribed},
	// Its own shape.
	{-1.75, mention.isOneWord},
	{-4, mention.isOnlyAPath},
}

func (m mention) weigh() float64 {
	score := effectWeights[m.effect]
	for _, c := range clues {
		if c.applies(m) {
			score += c.weight
		}
	}
	return score
}

func (m mention) isInCriteria() bool { return m.passage.role.judgesWork() }

// isInBackground reports whether the command is in a section like "Context", and nothing says to run it.
// A step that is named like such a section, as "2. Dependencies" is, does not count.
func (m mention) isInBackground() bool {
	if m.passage.role != roleAside || m.isToldToRun() {
		return false
	}
	heading := m.passage.heading
	return !m.isInStep || (heading != nil && heading.ownRole == roleAside && heading.number.id == "")
}

func (m mention) isInChecklist() bool {
	return m.passage.checkbox != "" || (m.passage.outer != nil && m.passage.outer.checkbox != "")
}

// isInVerifyingStep reports whether the step has a title like "Run the tests".
func (m mention) isInVerifyingStep() bool {
	return !m.passage.role.judgesWork() && cueRE().MatchString(excerpt(m.title))
}

func (m mention) isToldToRun() bool { return runIntroRE().MatchString(m.before) }

func (m mention) isCalledACheck() bool { return checkIntroRE().MatchString(m.before) }

func (m mention) followsCue() bool { return cueRE().MatchString(m.before) }

// isSetApart reports whether the command starts its sentence or follows a colon, as an entry in a list of commands does.
func (m mention) isSetApart() bool {
	_, words := cutNumbering(m.before)
	_, words = cutLeadingID(words)
	words = strings.TrimRight(words, " *")
	return !m.isInCode() && (!strings.ContainsFunc(words, unicode.IsLetter) || strings.HasSuffix(words, ":") || strings.HasSuffix(words, "："))
}

func (m mention) isInsideSentence() bool {
	isInBrackets := strings.HasSuffix(m.before, "(") && strings.HasPrefix(m.after, ")") && m.effect.isTest() && !m.isOneWord() && !m.followsTest
	isInBrackets = isInBrackets && (m.isInCriteria() || m.isInChecklist())
	return !m.isInCode() && !m.isSetApart() && !m.isToldToRun() && !m.isCalledACheck() && !isInBrackets
}

func (m mention) isInCode() bool { return m.passage.isCode }

func (m mention) isSaidToPass() bool {
	return passRE().MatchString(m.after) || passRE().MatchString(m.expectation)
}

func (m mention) hasStatedResult() bool {
	return !m.isSaidToPass() && resultRE().MatchString(m.after)
}

func (m mention) hasExpectation() bool { return m.expectation != "" && !m.isInsideSentence() }

// isDescribed reports whether the command is the subject of a sentence that says what it does.
func (m mention) isDescribed() bool {
	return m.isSetApart() && !m.isToldToRun() && !m.isSaidToPass() && !m.hasStatedResult() && verbAfterRE().MatchString(m.after)
}

// isNamedAsCheck reports whether the very words before the command call it a check.
func (m mention) isNamedAsCheck() bool { return namedCheckRE().MatchString(m.before) }

func (m mention) isSpokenOf() bool {
	return !m.isInCode() && (spokenBeforeRE().MatchString(m.before) || spokenAfterRE().MatchString(m.after))
}

func (m mention) isOneWord() bool { return !strings.ContainsAny(m.line, " /") && !m.isInCode() }

func (m mention) isByHand() bool {
	return byHandRE().MatchString(m.before) || byHandRE().MatchString(m.lead) || byHandRE().MatchString(excerpt(m.title))
}

func (m mention) isBesideChores() bool { return m.isAmongChores }

func (m mention) isInTable() bool { return m.passage.cells != nil }

// isOnlyAPath reports whether the command is a script with no arguments, which the text may only name as a file.
func (m mention) isOnlyAPath() bool {
	return !strings.Contains(m.line, " ") && strings.Contains(m.line, "/") && !m.isToldToRun() && !m.isSaidToPass() &&
		(!strings.HasPrefix(m.line, "./") || m.isInsideSentence()) && (!m.isInCode() || !m.isInStep)
}

// explainsAnother reports whether the command is in a remark on one that comes before it.
func (m mention) explainsAnother() bool { return m.followsTest && m.isInsideSentence() }

func (m mention) isConditional() bool {
	return conditionRE().MatchString(m.before) || conditionRE().MatchString(m.lead)
}

// isTextToWrite reports whether the command is in a list or a block that is to be put in a file.
func (m mention) isTextToWrite() bool {
	return !m.isInsideSentence() && !m.isToldToRun() && writeRE().MatchString(m.lead)
}

// isIdleSearch reports whether the command searches, and nothing says what it should find.
func (m mention) isIdleSearch() bool {
	return m.effect == searches && !m.isSaidToPass() && !m.hasStatedResult() && !m.passage.role.judgesWork()
}

func (m mention) isPartOfExpectation() bool {
	return !m.isInCode() && expectationRE().MatchString(m.before)
}

func (m mention) isReported() bool { return reportedRE().MatchString(m.before) }

// isForbidden reports whether the text says not to run the command. No other clue outweighs that.
func (m mention) isForbidden() bool { return !m.isInCode() && forbiddenRE().MatchString(m.before) }
