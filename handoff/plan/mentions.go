package plan

import (
	"slices"
	"strings"

	"github.com/stepseal/stepseal/handoff/lazy"
)

// This file finds the commands in a passage, and what is said of each. It reads those between
// backticks itself. bare.go finds those without any, and shellblocks.go those in blocks of code.

// mention is a command as a document gives it.
type mention struct {
	command
	setting
	// before is its sentence up to it. In that, each piece of code is one backtick.
	before string
	// after is what the text goes on to say of it, or the comment on its line.
	after  string
	isBare bool // It is in prose, with no backticks around it.
	// followsTest says that its passage has already given a command, which this one may only explain.
	followsTest bool
	// isAmongChores says that its passage also has a command that changes things or starts a server.
	isAmongChores bool
	isAmongTests  bool // Its passage has another command that tests or builds.
	isLast        bool // It is the last command of its passage.

	owner      string  // the name of its step, or nothing if it is outside the steps
	score      float64 // how likely it is to be meant as a check; see clues.go
	shouldFail bool    // The plan expects it to fail.
}

// setting is where a mention stands.
type setting struct {
	passage    *passage
	isInStep   bool
	title      string     // the title of the smallest step or section that it is part of
	lead       string     // the sentence that introduces its list or block of code
	neighbours []*passage // the passages around it
	// followsFileName says that the lead introduces what is in a file such as a Makefile or a workflow.
	followsFileName bool
	expectation     string // a line like "Expected: PASS" that follows it
}

// settingOf describes the place of passages[i], where the passages follow each other.
func settingOf(passages []*passage, i int, isInStep bool) setting {
	const maxBytes, maxNeighbours = 400, 4
	title, lead := truncate(titleOver(passages, i), maxBytes), truncate(leadOf(passages, i), maxBytes)
	return setting{
		neighbours:      passages[max(0, i-maxNeighbours):min(len(passages), i+1+maxNeighbours)],
		followsFileName: strings.HasSuffix(strings.TrimRight(lead, "*"), ":") && configRE().MatchString(lead),
		passage:         passages[i],
		isInStep:        isInStep,
		title:           withoutCode(title),
		lead:            withoutCode(lead),
		expectation:     truncate(expectationAfter(passages, i), maxBytes),
	}
}

func titleOver(passages []*passage, i int) string {
	p := passages[i]
	switch {
	case p.isHeading() || p.checkbox != "":
		return p.lines[0]
	case passages[0].isListItem && passages[0].contains(p):
		return passages[0].lines[0]
	case p.outer != nil:
		return p.outer.lines[0]
	case p.heading != nil:
		return p.heading.text()
	}
	return ""
}

// leadOf returns the sentence or the heading that introduces a passage.
func leadOf(passages []*passage, i int) string {
	const maxLookBack = 30
	p := passages[i]
	for j := i - 1; j >= max(0, i-maxLookBack); j-- {
		earlier := passages[j]
		if earlier.heading != p.heading && p.heading != nil {
			return p.heading.text()
		}
		isSibling := earlier.isCode || (p.isListItem && earlier.isListItem && (earlier.list == p.list || !earlier.contains(p)))
		if isSibling {
			continue
		}
		text := strings.TrimRight(strings.Join(earlier.lines, " "), ". ")
		if p.isCode || p.isListItem || (j == i-1 && strings.HasSuffix(strings.TrimRight(text, "*"), ":")) {
			return sentenceEnd(text)
		}
		break
	}
	return ""
}

// expectationRE matches the start of a line like "Expected: PASS" or "It should fail".
var expectationRE = lazy.Regexp(`(?i)^[^\pL]*(?:expect|should|must |(?:it|this|they|the tests?) (?:should|must|will)|result\b|` +
	foreignExpect + `|(?:\w+ ){1,4}(?:should|must|will) fail|confirm (?:that )?(?:it|they) |fails |(?-i:FAIL)\b)`)

func expectationAfter(passages []*passage, i int) string {
	if i+1 == len(passages) || passages[i+1].isCode || !expectationRE().MatchString(passages[i+1].lines[0]) {
		return ""
	}
	text := passages[i+1].lines[0]
	_, rest := cutLeadingLabel(text)
	if rest == "" && i+2 < len(passages) {
		text += " " + passages[i+2].lines[0]
	}
	return text
}

// maxProseBytes is how much of one paragraph is searched for commands.
const maxProseBytes = 16 << 10

// mentions returns the commands in the passage that could verify something or are said to, whether
// or not they are checks.
func (s setting) mentions() []mention {
	var found []mention
	if s.passage.isCode {
		found = mentionsInCode(s.passage)
		if len(found) == 0 {
			found = unreadCommandIn(s.passage)
		}
	} else {
		text := truncate(strings.Join(s.passage.lines, " "), maxProseBytes)
		found = append(spanMentions(text), bareMentions(s.passage)...)
	}
	markNeighbours(found)
	var lines []string
	for _, m := range found {
		lines = append(lines, m.line)
	}
	var weighed []mention
	for _, m := range found {
		m.setting = s
		m.isAmongChores = m.isAmongChores || s.isInListOfChores()
		if !s.passage.isCode && hasLongerForm(m.line, lines) {
			continue
		}
		isOnlyAName := m.effect == unknown && m.isOneWord() && (!m.isNamedAsCheck() || looksLikeName(m.line))
		isOnlyAName = isOnlyAName || (m.isFragment && !m.isNamedAsCheck())
		if m.isRefused() || m.effect == noCommand || (m.effect.mayVerify() && !isOnlyAName) {
			m.score = m.weigh()
			m.shouldFail = m.isExpectedToFail()
			weighed = append(weighed, m)
		}
	}
	return weighed
}

// joinerRE matches the text between two pieces of code that are in one series. Each may have a short remark.
var joinerRE = lazy.Regexp(`^(?: ?\([^()]{0,30}\))?[\s,;+&/、，和]*(?:(?:and|then|and then|plus|y|et|und|и) )?\s*$`)

// spanMentions returns the commands between backticks. The words before and after a series,
// as in "Run `a` and `b`, which pass", apply to all of it.
func spanMentions(text string) []mention {
	spans, around := cutCodeSpans(text)
	for i := range around {
		around[i] = withoutBold(around[i])
	}
	var found []mention
	firstTest := -1
	for i, code := range spans {
		c := readCommand(strings.TrimPrefix(code, "$ "))
		isStatement := codeWordRE().MatchString(code) && verbAfterRE().MatchString(strings.TrimSpace(around[i+1]))
		if c.effect < shows && namedCheckRE().MatchString(around[i]) && !looksLikeName(code) && !isStatement {
			c.alsoChanges = c.alsoChanges || c.effect == rewrites
			c.effect = unknown // The author's word is enough.
			c.isKnown = false
		}
		isAskedFor := strings.Contains(code, " ") && runIntroRE().MatchString(sentenceEnd(around[i]))
		if c.effect == noCommand && !isAskedFor {
			continue
		}
		first, last := i, i
		for first > 0 && joinerRE().MatchString(around[first]) {
			first--
		}
		for last+1 < len(spans) && joinerRE().MatchString(around[last+1]) {
			last++
		}
		m := mention{command: c, before: sentenceEnd(strings.Join(around[:first+1], "`")), after: resultIn(around[last+1:], spans[last+1:])}
		if last > i && strings.Contains(around[i+1], "(") {
			m.after = around[i+1] // It has a remark of its own.
		}
		isSameClause := !strings.Contains(around[first], "; ") && sentenceEnd(around[first]) == around[first]
		m.followsTest = isSameClause && firstTest >= 0 && firstTest < first
		if firstTest < 0 && c.effect >= runs {
			firstTest = i
		}
		found = append(found, m)
	}
	return found
}

// looksLikeName reports whether code is probably a file's name, an identifier or a statement.
func looksLikeName(code string) bool {
	isIdentifier := !strings.Contains(code, " ") && (strings.ContainsAny(code, "./_(") || code != strings.ToLower(code))
	return isIdentifier || !commandShapeRE().MatchString(code)
}

// resultIn returns what the text after a command says will happen. It ends with the sentence,
// or at the next command.
func resultIn(around, spans []string) string {
	result := around[0]
	for i, code := range spans {
		if strings.Contains(result, ". ") || readCommand(code).effect >= runs {
			break
		}
		result += code + around[i+1]
	}
	sentence, next, _ := strings.Cut(strings.TrimLeft(result, " "), ". ")
	if expectationRE().MatchString(next) {
		return sentence + ". " + next
	}
	return sentence
}

// markNeighbours tells each command of a passage what the others do.
func markNeighbours(mentions []mention) {
	hasChores, testCount := false, 0
	for _, m := range mentions {
		hasChores = hasChores || m.effect.isChore()
		if m.effect.isTest() {
			testCount++
		}
	}
	for i, m := range mentions {
		mentions[i].isAmongChores = hasChores
		mentions[i].isAmongTests = testCount > 1 || (testCount == 1 && !m.effect.isTest())
		mentions[i].isLast = i == len(mentions)-1
	}
}

// isInListOfChores reports whether a nearby item of the same list starts with a command that changes things or starts a server.
func (s setting) isInListOfChores() bool {
	return isPlainBullet(s.passage) && slices.ContainsFunc(s.neighbours, func(p *passage) bool {
		spans, around := cutCodeSpans(p.lines[0])
		return p.list == s.passage.list && len(spans) > 0 && around[0] == "" && readCommand(spans[0]).effect.isChore()
	})
}

// unreadCommandIn returns the first line of a block that is marked as shell, for when none of its lines reads as a command.
func unreadCommandIn(p *passage) []mention {
	if !strings.Contains(p.language, "sh") || !isShellBlock(p) {
		return nil
	}
	for _, line := range commandLines(p.code) {
		text, _ := cutComment(line)
		if text != "" && !strings.HasPrefix(text, "cd ") {
			return []mention{{command: command{line: text}}}
		}
	}
	return nil
}
