package plan

import (
	"strings"

	"github.com/stepseal/stepseal/handoff/lazy"
)

// This file holds the clues in the section, the list or the block of code that a command is in. clues.go weighs them.

var (
	// recordRE matches the name of a section that tells what has happened.
	recordRE = lazy.Regexp(`(?i)\b(?:surprises|discoveries|outcomes|retrospective|evidence|artifacts|` +
		`log|ledger|results?|output|summary|status|findings|completed)\b`)
	// outputRE matches the introduction of what a command prints.
	outputRE = lazy.Regexp(`(?i)\b(?:output|results?|transcripts?|prints|you should see|observed|expected)\b[^.]{0,40}:\W*$`)
	// configRE matches the name of a file that holds commands, or of work on one.
	configRE = lazy.Regexp(`\b(?:CI|README|Makefile|Dockerfile|[Jj]ustfile|package\.json|` +
		`(?:CLAUDE|AGENTS)\.md|GitHub Actions|pre-commit)\b|\.ya?ml\b|` +
		`(?i:\b(?:workflows?|pipelines?|hooks?|config\w*|settings|document\w*|docs|scripts|targets)\b)`)
	// choreRE matches the name of work that is done by running commands.
	choreRE = lazy.Regexp(`(?i)\b(?:install\w*|set ?up|deploy\w*|start|launch\w*|(?:re)?generate|rebuild|sync|export|train|` +
		`seed|back ?up|release|publish|bootstrap|usage|how to (?:run|use)|examples?|download|apply)\b`)
	// exploringRE matches words that ask to look for something, with no result in mind.
	exploringRE = lazy.Regexp(`(?i)\b(?:find|locate|search|identify|audit|inspect|read|explore|investigate|discover\w*|inventory|review|list)\b`)
	// byHandRE matches words that leave a command to the reader's choice.
	byHandRE = lazy.Regexp(`(?i)\b(?:manual(?:ly)?|optional(?:ly)?|by hand|if needed)\b`)
	// writeRE matches the introduction of text that is to be put in a file.
	writeRE = lazy.Regexp(`(?i)^[^\pL]*(?:add|append|create|write|document|update|replace|insert|record|include|examples?|usage|files?|contents?)\b|` +
		`\b(?:add|append|insert|becomes|replace\b.* with|documenting|containing)[*:]+$`)
	// writingStepRE matches the title of a step that makes or changes a file.
	writingStepRE = lazy.Regexp(`(?i)^\W*(?:step [\d.]+\W+)?(?:add|create|write|edit|update|document|configure|generate|clean)`)
	// testingRE matches a word of testing, which is a weaker sign than those of cueRE.
	testingRE = lazy.Regexp(`(?i)verif|validat|confirm|smoke|sanity|quality|\b(?:QA\b|check|gate|test|lint)|` + foreignVerify)
	// logRowRE matches the start of a row in a log.
	logRowRE = lazy.Regexp(`^\W*\d{4}-\d\d-\d\d`)
)

func (m mention) isInCriteria() bool { return m.passage.role.judgesWork() }

func (m mention) isInChecklist() bool {
	return m.passage.checkbox != "" || (m.passage.outer != nil && m.passage.outer.checkbox != "")
}

// isInVerifyingStep reports whether the step has a title like "Run the tests".
func (m mention) isInVerifyingStep() bool {
	return !m.passage.role.judgesWork() && isCue(excerpt(m.title))
}

func (m mention) hasCueInLead() bool {
	return (m.isInCode() || m.isSetApart()) && isCue(m.lead)
}

func (m mention) isUnderWordOfTesting() bool { return testingRE().MatchString(m.title + " " + m.lead) }

// isInWritingStep reports whether the step has a title like "Update the README", and nothing says to run the command.
func (m mention) isInWritingStep() bool {
	return writingStepRE().MatchString(m.title) && !m.isToldToRun() && !m.hasCueInLead()
}

// isUnaskedBuild reports whether the command builds or asserts with no sign of checking, as a part of the work would.
func (m mention) isUnaskedBuild() bool {
	isAskedFor := m.isInCriteria() || m.isInVerifyingStep() || m.isExplained() || m.hasCueInLead() || (m.isInCode() && m.isAmongTests)
	return m.effect.isTest() && m.effect != tests && !isAskedFor
}

func (m mention) isBesideTests() bool { return m.isAmongTests && !m.explainsAnother() }

func (m mention) isInCode() bool { return m.passage.isCode }

// isInBackground reports whether the command is in a section like "Context", and nothing says to run it.
// A step that is named like such a section, as "2. Dependencies" is, does not count.
func (m mention) isInBackground() bool {
	if m.passage.role != roleAside || m.isToldToRun() {
		return false
	}
	heading := m.passage.heading
	return !m.isInStep || (heading != nil && heading.ownRole == roleAside && heading.number.id == "")
}

func (m mention) isInTable() bool { return m.passage.cells != nil }

// isInChore reports whether the command is part of work like "Deploy" or "Set up", which is done by running commands.
func (m mention) isInChore() bool {
	return m.effect != tests && choreRE().MatchString(excerpt(m.title)+" "+m.lead) && !isCue(excerpt(m.title))
}

// isBesideChores reports whether the command is in a list of commands of every kind, and nothing singles it out.
func (m mention) isBesideChores() bool {
	return m.isAmongChores && (m.isInCode() || m.isSetApart()) && !m.hasCueInLead() && !m.isSaidToPass()
}

// isInRecord reports whether the command is in a section like "Outcomes" or in a dated row, which tell of runs that are over.
func (m mention) isInRecord() bool {
	if m.passage.checkbox == "" && logRowRE().MatchString(m.passage.lines[0]) {
		return true
	}
	return !m.isInStep && m.passage.heading != nil && recordRE().MatchString(m.passage.heading.text())
}

func (m mention) isByHand() bool {
	return byHandRE().MatchString(m.before) || byHandRE().MatchString(m.lead) || (m.effect != tests && byHandRE().MatchString(excerpt(m.title)))
}

// isTextToWrite reports whether the command is in a list or a block that is to be put in a file.
func (m mention) isTextToWrite() bool {
	isInFile := m.followsFileName && !m.hasCueInLead() && !m.isInCriteria()
	isToWrite := writeRE().MatchString(m.lead)
	if m.isToldToRun() && !strings.Contains(m.before, " command") {
		return isToWrite && isInFile
	}
	return !m.isInsideSentence() && (isToWrite || isInFile)
}

// isExploring reports whether a search is only a way to find the places to change.
func (m mention) isExploring() bool {
	return m.effect == searches && !m.isInCriteria() && exploringRE().MatchString(m.title+" "+m.lead+" "+m.before)
}

// isOutput reports whether the block of code shows what something prints.
func (m mention) isOutput() bool {
	return m.isInCode() && outputRE().MatchString(m.lead) && !runIntroRE().MatchString(m.lead)
}

// isCue reports whether a title or a lead shows work being checked. "How to run" only explains a program.
func isCue(text string) bool {
	return cueRE().MatchString(text) && !strings.Contains(strings.ToLower(text), "how to run")
}
