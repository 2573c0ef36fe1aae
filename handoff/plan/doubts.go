package plan

import (
	"slices"
	"strings"

	"github.com/stepseal/stepseal/handoff/contract"
	"github.com/stepseal/stepseal/handoff/lazy"
)

// This file reports the commands whose score is too near zero to be trusted.

const (
	sureCheck  = 1.0   // A check with a lower score is warned of.
	sureScript = 1.75  // So is a script whose name says nothing, unless the text says how it should end.
	sureOther  = -1.25 // So is a command with a higher score that is not a check.
)

// reportDoubtfulCommands lists each command that looks like a check and is nobody's check. It
// warns of those that the text may be asking to run, and of checks that rest on thin evidence.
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

	var guessed, changing, refused, invalid, passedOver, forWindows []mention
	for _, m := range strongestMentions(b.mentions) {
		switch {
		case isImported[m.line]:
			if m.alsoChanges {
				changing = append(changing, m)
			} else if isForWindows(m.line) {
				forWindows = append(forWindows, m)
			} else if m.isCheck() && !m.isSureCheck() {
				guessed = append(guessed, m)
			}
		case m.isRefused():
			refused = append(refused, m)
		case m.score >= sureCheck && !isValidCheck(m.line) && m.effect > unknown:
			invalid = append(invalid, m)
		case m.score > 0 && m.shouldFail:
			// It is already listed.
		case m.score > sureOther || m.effect >= builds || m.isToldToRun():
			b.skip(m.passage.line, "the command %q, which is not taken for a check", excerpt(m.line))
			isNamed := slices.ContainsFunc(checks, func(check string) bool { return strings.Contains(check, m.line) })
			if m.score > sureOther && m.couldBeCheck() && !isNamed && m.isWorthAsking() {
				passedOver = append(passedOver, m)
			}
		}
	}
	b.warnOfCommands(passedOver, "may be a check, but is not imported as one")
	b.warnOfCommands(refused, "changes things, so it is not imported as a check")
	b.warnOfCommands(invalid, "is not valid sh, so it is not imported as a check")
	b.warnOfCommands(changing, "is imported as a check, but also changes things")
	b.warnOfCommands(forWindows, "is written for Windows, but checks run in sh")
	b.warnOfCommands(guessed, "is imported as a check, but may not be one")
}

// isSureCheck reports whether a check needs no warning. Beyond a high score, that takes a command
// whose effect is known, or a statement of how it should end.
func (m mention) isSureCheck() bool {
	if m.score < sureCheck || m.isFragment || m.explainsAnother() {
		return false
	}
	mayExpectNothing := m.effect == searches && treeSearchRE().MatchString(m.line) && m.after == ""
	isUnderstood := m.isKnown && (m.effect > runs || (m.effect == runs && m.score >= sureScript))
	return m.isExplained() || (isUnderstood && !mayExpectNothing)
}

// treeSearchRE matches a search of whole folders, which is as often for what should be gone as for what should be there.
var treeSearchRE = lazy.Regexp(`^(?:rg|git grep|grep -\w*[rR]\w*) `)

// isWorthAsking reports whether it would matter that the command was passed over. It would not if
// it only prints or needs a server, or if the text is plainly about something else.
func (m mention) isWorthAsking() bool {
	isAboutOther := slices.ContainsFunc(plainClues, func(applies func(mention) bool) bool { return applies(m) })
	return m.effect != shows && m.effect != asks && m.effect != unknown && !isAboutOther
}

// plainClues leave no doubt that a command is not meant as a check.
var plainClues = []func(mention) bool{
	mention.isInRecord, mention.isByHand, mention.isOutput, mention.isSpokenOf, mention.isPartOfExpectation, mention.isDelegated,
	mention.isRemedy, mention.isValueOfKey, mention.isDescribed, mention.isDenied, mention.isInteractive,
}

// strongestMentions returns, for each command, the mention with the highest score.
func strongestMentions(mentions []mention) []mention {
	var strongest []mention
	indexOf := map[string]int{}
	for _, m := range mentions {
		i, isRepeat := indexOf[m.line]
		switch {
		case !isRepeat:
			indexOf[m.line] = len(strongest)
			strongest = append(strongest, m)
		case m.score > strongest[i].score:
			strongest[i] = m
		}
	}
	return strongest
}

// warnOfCommands gives one warning for all the commands, and names the first.
func (b *builder) warnOfCommands(mentions []mention, doubt string) {
	if len(mentions) == 0 {
		return
	}
	others := ""
	if len(mentions) > 1 {
		others = " The same goes for " + contract.Count(len(mentions)-1, "other command") + "."
	}
	b.warn("The command %q on line %d %s.%s", excerpt(mentions[0].line), mentions[0].passage.line, doubt, others)
}
