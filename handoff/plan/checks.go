package plan

import (
	"slices"
	"strings"

	"github.com/stepseal/stepseal/handoff/contract"
	"github.com/stepseal/stepseal/handoff/shell"
)

// This file makes checks of the commands that a plan mentions.

// isCheck reports whether the mention is to be a check.
func (m mention) isCheck() bool { return m.score > 0 && m.couldBeCheck() }

// couldBeCheck reports whether the command can be run as it stands, and would pass once the work is done.
func (m mention) couldBeCheck() bool {
	return isValidCheck(m.line) && m.passage.role != roleLater && !m.isForbidden() && !m.isWatcher() && !m.shouldFail
}

// isValidCheck reports whether a command is valid sh, and short enough to store.
func isValidCheck(command string) bool {
	return contract.CheckLength(command) == nil && shell.Validate(command) == nil
}

// isRefused reports whether the author calls the command a check, although it changes things.
func (m mention) isRefused() bool { return m.effect == changes && m.isNamedAsCheck() }

// checksIn returns the checks in the passages of the named step.
func (b *builder) checksIn(step string, passages []*passage) []string {
	var checks []string
	isInTitle := map[string]bool{}
	var redTests []string // the tests that were last expected to fail
	for i := range passages {
		s := settingOf(passages, i, true)
		mentions := s.mentions()
		for _, check := range b.checksAmong(step, mentions) {
			checks = append(checks, check)
			isInTitle[check] = i == 0 || s.passage.isHeading()
		}
		if slices.ContainsFunc(mentions, func(m mention) bool { return m.effect == tests }) {
			redTests = redTestsAmong(mentions)
		} else if s.asksToRunAgain() {
			checks = append(checks, redTests...)
		}
	}
	return withoutAnnouncements(checks, isInTitle)
}

// withoutAnnouncements leaves out a command that only a title names, if the text below gives it with its arguments.
func withoutAnnouncements(checks []string, isInTitle map[string]bool) []string {
	const maxCompared = 20
	var kept []string
	for i, check := range checks {
		isFullForm := func(other string) bool { return strings.HasPrefix(other, check+" ") && !isInTitle[other] }
		if !isInTitle[check] || !slices.ContainsFunc(checks[i:min(len(checks), i+maxCompared)], isFullForm) {
			kept = append(kept, check)
		}
	}
	return kept
}

func redTestsAmong(mentions []mention) []string {
	var lines []string
	for _, m := range mentions {
		if m.effect == tests && m.shouldFail {
			lines = append(lines, m.line)
		}
	}
	return lines
}

// checksAmong returns the checks among the mentions in the named step or section. It reports the
// commands that are expected to fail, and keeps every mention for the report of doubts.
func (b *builder) checksAmong(owner string, mentions []mention) []string {
	var checks []string
	for _, m := range mentions {
		if m.isInStep {
			m.owner = owner
		}
		b.mentions = append(b.mentions, m)
		if m.isCheck() {
			checks = append(checks, m.line)
		} else if m.score > 0 && m.shouldFail {
			b.skip(m.passage.line, "%s: the command %q, which is expected to fail", excerpt(owner), excerpt(m.line))
		}
	}
	return checks
}

// findChecks returns the checks in the title or the acceptance criteria of a step that is given as data.
// No doubt about them is reported, so only a known kind of command counts, or one that the text asks for.
func findChecks(texts ...string) []string {
	var found []string
	for _, text := range texts {
		s := setting{passage: &passage{block: &block{lines: strings.Split(text, "\n")}, role: roleCriteria}, isInStep: true}
		for _, m := range s.mentions() {
			isPlain := m.effect.isTest() || m.effect == searches || m.isNamedAsCheck() || m.isToldToRun()
			if isPlain && m.isCheck() && !m.isBare && !m.alsoChanges {
				found = append(found, m.line)
			}
		}
	}
	return found
}

// hasLongerForm reports whether a command is short for one of the latest of some others.
func hasLongerForm(command string, others []string) bool {
	const maxCompared = 200
	return slices.ContainsFunc(others[max(0, len(others)-maxCompared):], func(other string) bool { return isShortFor(command, other) })
}

// isShortFor reports whether one command is the way in which a sentence refers to another, as
// "tsc --noEmit" does to "cd web && npx tsc --noEmit | tail". Fewer arguments make it a different command.
func isShortFor(short, full string) bool {
	if len(short) >= len(full) || !strings.Contains(full, short) {
		return false
	}
	before, after, isPart := strings.Cut(" "+full+" ", " "+short+" ")
	isOneWord := !strings.Contains(short, " ") && short != "make"
	isAtEnd := after == "" || strings.HasPrefix(after, "&&") || strings.HasPrefix(after, "2>&1")
	isAfterRunner := before != "" && !strings.HasSuffix(before, "&&")
	return full == "./"+short || (isPart && (isAtEnd || isAfterRunner || isOneWord))
}

// validChecks returns an item's checks without repeats. It skips any check that
// is too long or is not valid sh.
func (b *builder) validChecks(it *item) []string {
	var valid []string
	for _, command := range it.Checks {
		if slices.Contains(valid, command) || hasLongerForm(command, it.Checks) {
			continue
		}
		if !isValidCheck(command) {
			b.skip(it.Line, "%s: the command %q, which is not valid sh", it.name(), excerpt(command))
			continue
		}
		valid = append(valid, command)
	}
	return valid
}
