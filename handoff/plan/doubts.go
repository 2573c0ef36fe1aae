package plan

import (
	"fmt"
	"slices"
	"strings"

	"github.com/stepseal/stepseal/handoff/contract"
	"github.com/stepseal/stepseal/handoff/lazy"
)

// This file warns of the commands that may have been misjudged. A judgement goes without a warning
// only if it is of a kind that is nearly always right in model-labelled public plans.

// reportDoubtfulCommands warns of the checks that may not be meant as such, and of the other commands that may be.
func (b *builder) reportDoubtfulCommands() {
	var checks []string
	for _, it := range b.items {
		checks = append(checks, it.Checks...)
	}
	for _, criterion := range b.Criteria {
		checks = append(checks, criterion.Check)
	}
	isImported := map[string]bool{}
	for _, check := range checks {
		isImported[check] = true
		for part := range strings.SplitSeq(check, " && ") {
			isImported[part] = true
		}
	}
	b.reportOtherCommands(filter(b.mentions, func(m mention) bool { return !isImported[m.line] }), checks)

	// A command may be plainly the check of one step, and only be spoken of in another.
	taken := filter(b.mentions, func(m mention) bool { return isImported[m.line] && m.isCheck() })
	b.reportChecks(strongestMentions(taken, func(m mention) string { return m.owner + "\n" + m.line }))
}

// reportChecks warns of the checks that may do harm, may not run, may not be meant as checks, or may be in the wrong place.
func (b *builder) reportChecks(mentions []mention) {
	var changing, forWindows, guessed, unowned []mention
	for _, m := range mentions {
		switch {
		case m.alsoChanges:
			changing = append(changing, m)
		case isForWindows(m.line):
			forWindows = append(forWindows, m)
		case !m.isSureCheck():
			guessed = append(guessed, m)
		case m.owner == "" && m.passage.isInNamedWork():
			unowned = append(unowned, m)
		}
	}
	b.warnOfCommands(changing, "is imported as a check, but also changes things")
	b.warnOfCommands(forWindows, "is written for Windows, but checks run in sh")
	b.warnOfCommands(guessed, "is imported as a check, but may not be one")
	b.warnOfCommands(unowned, "is imported as a check of the whole task, but may belong to one step")
}

// reportOtherCommands lists each command that looks like a check and is nobody's check, and warns of those in doubt.
func (b *builder) reportOtherCommands(mentions []mention, checks []string) {
	const plainlyMeant = 1 // This is a score.
	var refused, invalid, passedOver []mention
	for _, m := range strongestMentions(mentions, func(m mention) string { return m.line }) {
		isMissed := m.mayBeMissed() && !slices.ContainsFunc(checks, func(check string) bool { return strings.Contains(check, m.line) })
		wasReported := m.score > 0 && m.shouldFail // checksAmong has listed it.
		looksLikeCheck := m.effect.mayVerify() && (m.effect >= builds || m.isToldToRun())
		switch {
		case m.isRefused():
			refused = append(refused, m)
			continue
		case m.score >= plainlyMeant && !isValidCheck(m.line) && m.effect > unknown:
			invalid = append(invalid, m)
			continue
		case isMissed:
			passedOver = append(passedOver, m)
		}
		if !wasReported && (isMissed || looksLikeCheck) {
			b.skip(m.passage.line, "the command %q, which is not taken for a check", excerpt(m.line))
		}
	}
	b.warnOfCommands(passedOver, "may be a check, but is not imported as one")
	b.warnOfCommands(refused, "changes things, so it is not imported as a check")
	b.warnOfCommands(invalid, "is not valid sh, so it is not imported as a check")
}

// isSureCheck reports whether a check needs no warning. The less its own words say, the more the text has to.
func (m mention) isSureCheck() bool {
	const fair, good = 1, 2 // These are scores.
	switch {
	case m.isFragment, m.isTextToWrite() && !m.isNamedAsCheck():
		return false
	case m.effect < runs || !m.isKnown:
		return m.isNamedAsCheck() && m.isExplained() && !m.isOneWord()
	case m.effect == runs:
		return m.isNamedAsCheck()
	case m.effect == searches:
		mayExpectNothing := !m.isExplained() || absenceRE().MatchString(m.title+" "+m.after+" "+m.expectation)
		return m.score >= fair && (!mayExpectNothing || !treeSearchRE().MatchString(m.line))
	case m.effect == tests && (m.isToldToRun() || m.isSaidToPass() || passRE().MatchString(m.before) || (m.isInCode() && m.isInStep)):
		return m.score >= fair
	}
	return m.score >= good
}

// treeSearchRE matches a search of whole folders, which is as often for what should be gone as for what should be there.
var treeSearchRE = lazy.Regexp(`^(?:rg|git grep|grep -\w*[rR]\w*) `)

// mayBeMissed reports whether a reader might take a command for a check, although it is not imported as one.
func (m mention) mayBeMissed() bool {
	const near, far, farthest = -1, -2, -4 // These are scores.
	switch {
	case m.effect == shows, m.effect == asks, m.isPlainlyNoCheck():
		return false
	case m.effect == noCommand: // The text gives it as a command, but it does not read as one.
		return m.isInCriteria() || m.isInVerifyingStep() || m.isSaidToPass()
	case m.shouldFail:
		return m.score > near && m.mayStillPass()
	case !m.couldBeCheck() || m.isUnaskedBuild():
		return false
	case m.isUnderWordOfTesting():
		return m.score > far || (m.effect == runs && m.score > farthest)
	}
	return m.score > near
}

// mayStillPass reports whether an expected failure may be that of other tests, or of another search in the same block.
func (m mention) mayStillPass() bool {
	if m.effect == searches {
		return m.isInCode() && !m.isLast && m.after == ""
	}
	return m.isSaidToPass() && !asksForFailure(m.title)
}

// isPlainlyNoCheck reports whether a clue leaves no doubt that the command is not meant as a check.
func (m mention) isPlainlyNoCheck() bool {
	return m.isInRecord() || m.isByHand() || m.isOutput() || m.isSpokenOf() || m.isPartOfExpectation() || m.isDelegated() ||
		m.isRemedy() || m.isValueOfKey() || m.isDescribed() || m.isDenied() || m.isInteractive()
}

// strongestMentions returns, of the mentions that have the same key, the one with the highest score.
func strongestMentions(mentions []mention, keyOf func(mention) string) []mention {
	var strongest []mention
	indexOf := map[string]int{}
	for _, m := range mentions {
		i, isRepeat := indexOf[keyOf(m)]
		switch {
		case !isRepeat:
			indexOf[keyOf(m)] = len(strongest)
			strongest = append(strongest, m)
		case m.score > strongest[i].score:
			strongest[i] = m
		}
	}
	return strongest
}

// warnOfCommands gives one warning for all the commands, and names the first few.
func (b *builder) warnOfCommands(mentions []mention, doubt string) {
	const maxNamed = 3
	var names []string
	for _, m := range strongestMentions(mentions, func(m mention) string { return m.line }) {
		names = append(names, fmt.Sprintf("%q on line %d", excerpt(m.line), m.passage.line))
	}
	if len(names) > maxNamed {
		names = append(names[:maxNamed], contract.Count(len(names)-maxNamed, "other command"))
	}
	if len(names) == 1 {
		b.warn("The command %s %s.", names[0], doubt)
	} else if len(names) > 1 {
		b.warn("The command %s %s. The same goes for %s.", names[0], doubt, strings.Join(names[1:], ", and for "))
	}
}
