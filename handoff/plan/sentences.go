package plan

import (
	"strings"
	"unicode"
)

// This file holds the clues in the words before and after a command. clues.go weighs them.

// isSetApart reports whether the command starts its sentence or follows a colon, as an entry in a list of commands does.
func (m mention) isSetApart() bool {
	_, words := cutNumbering(m.before)
	_, words = cutLeadingID(words)
	words = strings.TrimRight(words, " *")
	return !m.isInCode() && (!strings.ContainsFunc(words, unicode.IsLetter) || strings.TrimRight(words, ":：—–") != words)
}

func (m mention) isInsideSentence() bool {
	return !m.isInCode() && !m.isSetApart() && !m.isToldToRun() && !m.isCalledACheck() && !m.isInBrackets()
}

func (m mention) isToldToRun() bool { return runIntroRE().MatchString(m.before) && !m.isDelegated() }

// isForbidden reports whether the text says not to run the command. No other clue outweighs that.
func (m mention) isForbidden() bool { return !m.isInCode() && forbiddenRE().MatchString(m.before) }

// isNamedAsCheck reports whether the very words before the command call it a check.
func (m mention) isNamedAsCheck() bool { return namedCheckRE().MatchString(m.before) }

// isCalledACheck reports whether words like "Test:" or "verify it with" come before the command.
func (m mention) isCalledACheck() bool {
	return checkIntroRE().MatchString(m.before) && !m.isSpokenOf()
}

// isOrdered reports whether the command is somewhere in a sentence like "Run the linter and then …".
func (m mention) isOrdered() bool {
	return (m.isInsideSentence() || m.isInBrackets()) && orderRE().MatchString(m.before)
}

func (m mention) followsCue() bool { return cueRE().MatchString(m.before) && !m.isSpokenOf() }

// isInBrackets reports whether the command is the whole of a remark, as in "The tests pass (`make test`)".
func (m mention) isInBrackets() bool {
	return strings.HasSuffix(m.before, "(") && strings.HasPrefix(m.after, ")") && m.effect.isTest() && !m.isOneWord() && !m.followsTest
}

// isInRemark reports whether the command is anywhere between brackets.
func (m mention) isInRemark() bool {
	return strings.Count(m.before, "(") > strings.Count(m.before, ")")
}

// standsAlone reports whether the command is set apart, with no words after it.
func (m mention) standsAlone() bool { return m.isSetApart() && strings.Trim(m.after, " .") == "" }

func (m mention) isPartOfExpectation() bool {
	return !m.isInCode() && expectationRE().MatchString(m.before)
}

// isReported reports whether the sentence tells of the past.
func (m mention) isReported() bool { return reportedRE().MatchString(m.before) }

// isSpokenOf reports whether the command is a thing that the work adds, changes or compares with.
func (m mention) isSpokenOf() bool {
	return !m.isInCode() && (spokenBeforeRE().MatchString(m.before) || (spokenAfterRE().MatchString(m.after) && !m.isToldToRun()))
}

// isDelegated reports whether a script, a job or a user is to run the command, and not whoever follows the plan.
func (m mention) isDelegated() bool {
	return delegatedRE().MatchString(m.before) && !ownDutyRE().MatchString(m.before)
}

// isInPassing reports whether the command is inside a sentence that says nothing of how it should end.
func (m mention) isInPassing() bool {
	return m.isInsideSentence() && !m.isExplained() && (m.followsTest || !passRE().MatchString(m.before))
}

// isRemedy reports whether the command is to be run only if something goes wrong.
func (m mention) isRemedy() bool {
	return remedyRE().MatchString(m.before) || remedyRE().MatchString(m.lead)
}

// explainsAnother reports whether the command is in a remark on one that comes before it.
func (m mention) explainsAnother() bool {
	isNext := strings.HasSuffix(m.before, "then ") || strings.HasSuffix(m.before, "→ ")
	return m.followsTest && !isNext && !m.isSaidToPass() && (m.isInsideSentence() || strings.HasSuffix(m.before, "— "))
}

// isValueOfKey reports whether the command is what a script or a setting is defined as.
func (m mention) isValueOfKey() bool { return keyRE().MatchString(m.before) && !m.isSaidToPass() }

// isExplained reports whether the text says how the command should end.
func (m mention) isExplained() bool {
	return m.isSaidToPass() || m.hasStatedResult() || m.hasExpectation()
}

// hasExpectation reports whether a line like "Expected: PASS" follows. After several commands, it is about the tests and the last one.
func (m mention) hasExpectation() bool {
	return m.expectation != "" && !m.isInsideSentence() && (m.isLast || m.effect.isTest())
}

// isHeldToResult reports whether a command that is no test by its own words is asked for, with a result to be judged by.
func (m mention) isHeldToResult() bool {
	return !m.effect.isTest() && (m.isInCriteria() || m.isToldToRun()) && (m.isExplained() || m.effect == searches)
}

func (m mention) isSearchWithResult() bool { return m.effect == searches && m.isExplained() }

func (m mention) hasStatedResult() bool {
	return !m.isSaidToPass() && resultRE().MatchString(m.after)
}

// isSaidToPass reports whether the text says that the command succeeds. Inside a sentence, what comes
// after a comma is probably about something else.
func (m mention) isSaidToPass() bool {
	after := m.after
	if m.isInsideSentence() && !strings.HasPrefix(after, ", which") {
		after, _, _ = strings.Cut(after, ", ")
	}
	return passRE().MatchString(after) || passRE().MatchString(m.expectation)
}

// isInteractive reports whether the command is said to open a window, or to go on until a person stops it.
func (m mention) isInteractive() bool {
	if m.effect.isTest() || m.effect == searches || m.effect == tries {
		return false
	}
	return interactiveRE().MatchString(m.after + " " + m.expectation + " " + m.title)
}

// isWatcher reports whether a comment says that the command watches the files, and so never ends.
func (m mention) isWatcher() bool {
	return m.isInCode() && strings.Contains(strings.ToLower(m.after), "watch mode")
}

// isDescribed reports whether the command is the subject of a sentence that says what it does.
func (m mention) isDescribed() bool {
	return m.isSetApart() && !m.isToldToRun() && !m.isSaidToPass() && !m.hasStatedResult() && verbAfterRE().MatchString(m.after)
}

// isDenied reports whether the text goes on to say something like "was not run".
func (m mention) isDenied() bool { return deniedRE().MatchString(m.after) }
