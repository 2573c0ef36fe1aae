package plan

import (
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/stepseal/stepseal/handoff/lazy"
)

// This file decides which of the commands in a step's text verify that step. commands.go judges
// a command by itself, and this file by what the text around it says.

var (
	// checkCueRE matches words that show a command to be run for its result, and not just mentioned.
	checkCueRE = lazy.Regexp(`(?i)\b(?:re-?run|runs?|running|verif\w+|validat\w+|confirm\w*|ensure|pass(?:es|ed|ing)?|succe\w+|green|` +
		`clean(?:ly)?|exits?|checks?|typecheck|tests?|expect\w*|no errors)\b|` +
		`验证|运行|通过|実行|確認|실행|통과|ejecut|execut[ae]r|rodar|ausführen|запус|проход`)
	// outcomeRE matches the words after a command that say how it should end, and not what it is.
	outcomeRE = lazy.Regexp(`(?i)\b(?:pass(?:es|ed)?|succe\w+|green|clean(?:ly)?|exits?|expect\w*|no errors|to (?:verify|confirm|ensure|check))\b|` +
		`验证|通过|確認|通る|통과|проход`)
	// asideRE matches the words before a command that is spoken of, and is not to be run.
	asideRE = lazy.Regexp(`(?i)\b(?:before|during|(?:that|which) runs|instead of|than|(?:not|never|n.t|without) (?:run|running|use)|` +
		`(?:add|create|define|install|configure|set up|implement|extend|enhance|update|document|remove)(?: an?| the)?)\s*$`)
	// placedRE matches the words after a command that is to be put somewhere, and not to be run.
	placedRE      = lazy.Regexp(`(?i)^\)? ?(?:to|into) (?:the )?(?:CI\b|workflow|pipeline|package\.json|Makefile|README|pre-commit)`)
	expectationRE = lazy.Regexp(`(?i)^[^\pL]*(?:expect|should|(?:it|this|they|the tests?) (?:should|must|will)|result\b|预期|期望)`)
	// failureRE matches an expected result with which a command does not exit 0.
	failureRE = lazy.Regexp(`(?i)\bfail(?:s|ed|ing|ures?)?\b|\b(?-i:RED)\b|失败|\bnon-?zero\b|\bwill error\b|\bexits? (?:with )?(?:code |status )?[1-9]|` +
		`\b(?:prints|shows|gives) (?:\w+ ){0,2}error\b|^[^\pL]*expect\w*[^\pL]*(?:an? )?(?:\w+ )?\w*errors?\b`)
	// noFailureRE matches the ways in which a good result mentions failure.
	noFailureRE = lazy.Regexp(`(?i)\b(?:no|0|zero|without|not|never|if|when|any|previously|fix)\b(?: [\w-]+){0,3}? (?:fail\w*|errors?)|` +
		`^[^\pL]*expect\w*(?: output| result)?[^\pL]*(?:all )?(?:tests? )?(?:pass|succe).*`)
	// noMatchRE matches the result of a search that is meant to find nothing, and so exits 1.
	noMatchRE = lazy.Regexp(`(?i)\b(?:no|zero|0) (?:\w+ )?(?:match|result|hit|output|line|occurrence|reference|importer)|` +
		`\b(?:nothing|empty|not found)\b|(?:returns?|prints?|outputs?|is|→|=) *0\b|^[^\pL]*(?:(?:expect\w*|should \w+|shows|finds|returns)[^\pL]+)?(?:no|none|zero)\b`)
	// leftoverRE matches the title of a step that searches for what should be gone.
	leftoverRE = lazy.Regexp(`(?i)\b(?:(?:search|check|scan|grep|look)\w* for (?:any )?(?:stale|leftover|remaining|stray|old)|(?:verify|confirm|ensure) (?:that )?no)\b`)
	// absenceRE matches the words before a search that is meant to find nothing.
	absenceRE = lazy.Regexp(`(?i)\b(?:no|zero|none|removed|gone|absent)\b`)
	searchRE  = lazy.Regexp(`(?:^|\| *|&& *)(?:git )?(?:grep|rg) [^|&;]*$|^(?:grep|rg) `)
	// redStepRE matches the title of a step whose test is meant to fail.
	redStepRE = lazy.Regexp(`(?i)\b(?:verify|confirm|watch|see|ensure|sure|expect|should|must)\b[^.;]{0,40}\bfail(?:s|ure)?\b[^\pL]*(?:$|as |with|for )|` +
		`\b(?:write|add|create)\b[^.;]{0,20}\bfailing\b|\b(?-i:RED)\b|确认.*失败|失败的?测试`)
	// resultRE matches the words after a command that is not in backticks, as in "make test passes".
	resultRE = lazy.Regexp(`(?i)(?:\s+(?:[—–→]|-\s|\(|(?:still |all )?(?:pass(?:es)?|succeeds|completes|compiles|builds|runs|works|returns|` +
		`shows|exits|outputs|prints|produces|reports|finds|lists|has|is|should|must|to|and|with|without|for|in|after|before|from|clean|green|ok)\b|[^\x00-\x7f])|[:,.;]\s).*|[.)]$`)
	worksRE  = lazy.Regexp(`(?i)^[^\pL]*(?:works|passes|succeeds|exits (?:with )?(?:code )?0|(?:runs|completes|imports) (?:without|with no|clean|success))`)
	passesRE = lazy.Regexp(`(?i)^[^\pL]*(?:passes|succeeds|exits (?:with )?0)`)
	// commandShapeRE matches any lower-case name with arguments, which is not an assignment or a call.
	commandShapeRE = lazy.Regexp(`^[a-z][\w-]* [\w./-][^=(){}]*$`)
	bareLeadRE     = lazy.Regexp(`^(?:[Rr]un:? +|\$ )`)
)

// mention is a command as a document gives it.
type mention struct {
	command string
	result  string // what the text after it says will happen
}

// isSure reports whether there is evidence that the command verifies something: it is known to
// test, lint or build, it is a script or an inspection, or the text says how it should end. Any other
// check is warned of.
func (m mention) isSure(expectation string) bool {
	return isCheckCommand(m.command) || isToolCheck(m.command) || isScript(m.command) || isInspection(m.command) ||
		expectation != "" || outcomeRE().MatchString(m.result) || worksRE().MatchString(m.result) || isSaidToExist(m.command, m.result)
}

func isSaidToExist(command, result string) bool {
	return strings.HasPrefix(command, "ls ") && strings.Contains(result, "exist") && !strings.Contains(result, "no")
}

// checksIn returns the checks in a step's passages. The first passage is the step's own title.
func (r markdownReader) checksIn(step string, passages []*passage) []string {
	var checks []string
	for i := range passages {
		checks = append(checks, r.checksAt(step, passages, i)...)
	}
	return checks
}

// checksAt returns the checks in passages[i], and reports those that are expected to fail.
func (r markdownReader) checksAt(step string, passages []*passage, i int) []string {
	p := passages[i]
	if !p.isCode && !p.role.judgesWork() && !strings.Contains(p.text(), "`") && p.checkbox == "" && !endsInCommand(p) {
		return nil
	}
	expectation := expectationAfter(passages, i)
	lead := leadOf(passages, i)
	var mentions []mention
	if p.isCode {
		hasCue := p.role.judgesWork() || expectation != "" || checkCueRE().MatchString(lead) ||
			(i > 0 && !passages[i-1].isCode && checkCueRE().MatchString(passages[i-1].text()))
		mentions = mentionsInCode(p, hasCue)
	} else {
		mentions = mentionsInText(p, expectation != "")
	}

	var checks []string
	for _, m := range mentions {
		if expectsFailure(m, expectation, lead) {
			r.skip(p.line, "%s: the command %q, which is expected to fail", excerpt(step), excerpt(m.command))
			r.doubts.failing = append(r.doubts.failing, m.command)
			continue
		}
		checks = append(checks, m.command)
		if !m.isSure(expectation) {
			r.doubts.guessed = append(r.doubts.guessed, sighting{m.command, p.line})
		}
	}
	return checks
}

// expectationAfter returns a line like "Expected: PASS" that follows passages[i], or "".
func expectationAfter(passages []*passage, i int) string {
	if i+1 == len(passages) || passages[i+1].isCode || !expectationRE().MatchString(passages[i+1].lines[0]) {
		return ""
	}
	text := passages[i+1].lines[0]
	if _, rest := cutLeadingLabel(text); rest == "" && i+2 < len(passages) {
		text += " " + passages[i+2].lines[0]
	}
	return text
}

// leadOf returns the title of the smallest step that passages[i] is part of.
func leadOf(passages []*passage, i int) string {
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

func expectsFailure(m mention, expectation, lead string) bool {
	for _, result := range []string{m.result, expectation} {
		if searchRE().MatchString(m.command) && noMatchRE().MatchString(result) && !strings.HasPrefix(m.command, "!") {
			return true
		}
		if failureRE().MatchString(noFailureRE().ReplaceAllString(result, "")) {
			return true
		}
	}
	if searchRE().MatchString(m.command) && !strings.HasPrefix(m.command, "!") && leftoverRE().MatchString(lead) {
		return true
	}
	isSaidToPass := expectation != "" || strings.Contains(strings.ToLower(m.result), "pass")
	return !isSaidToPass && redStepRE().MatchString(lead)
}

// mentionsInText returns the commands in a paragraph or a list item that look like checks.
func mentionsInText(p *passage, hasExpectation bool) []mention {
	text := strings.Join(p.lines, " ")
	if !strings.Contains(text, "`") && (p.role.judgesWork() || p.checkbox != "" || endsInCommand(p)) {
		return bareMentions(p)
	}
	_, title := cutNumbering(text)
	var found []mention
	rest := text
	for before, code := range codeSpans(text) {
		_, rest, _ = strings.Cut(rest[strings.Index(rest, before)+len(before):], code)
		span := codeSpan{before: before, code: code, result: resultIn(rest), isAlone: strings.Trim(strings.TrimRight(title, "."), "`") == code}
		if m, isCheck := span.asMention(p, hasExpectation); isCheck {
			found = append(found, m)
		}
	}
	return found
}

// resultIn returns what the text after a code span says will happen.
func resultIn(after string) string {
	if sentence := strings.TrimLeft(after, "`. "); expectationRE().MatchString(sentence) {
		return sentence
	}
	result := strings.TrimLeft(after, "` ")
	if next := strings.Index(result, "`"); next >= 0 && !strings.HasPrefix(strings.TrimLeft(result, ",and "), "`") {
		result = result[:next]
	}
	result, _, _ = strings.Cut(result, ". ")
	return result
}

// codeSpan is a piece of text in backticks, with the words around it.
type codeSpan struct {
	before, code, result string
	isAlone              bool // It is all that its passage says.
}

// asMention reports whether the span, which is in p, is a check.
func (s codeSpan) asMention(p *passage, hasExpectation bool) (m mention, isCheck bool) {
	m = mention{command: s.code, result: s.result}
	if searchRE().MatchString(s.code) && absenceRE().MatchString(sentenceEnd(s.before)) && strings.Trim(s.result, " .)") == "" {
		m.result = "nothing"
	}
	if asideRE().MatchString(introOf(s.before)) || placedRE().MatchString(s.result) {
		return m, false
	}
	// In the criteria, a script counts, a program if it is said to work, and anything else if it is said to pass.
	isProgram := programRE().MatchString(s.code) || (commandShapeRE().MatchString(s.code) && !strings.Contains(" "+s.code, " import ") &&
		passesRE().MatchString(s.result))
	isScriptToRun := isScript(s.code) && (s.standsApart() || checkCueRE().MatchString(withoutCode(p.text())))
	isSaidToWork := isProgram && !isSetup(s.code) && worksRE().MatchString(s.result)
	isToldToRun := isHarmlessProgram(s.code) && (s.isAlone || runIntroRE().MatchString(introOf(s.before)) || searchRE().MatchString(s.code))
	if p.role.judgesWork() && (isScriptToRun || isToldToRun || isSaidToExist(s.code, s.result) || isSaidToWork || (s.isAlone && isToolCheck(s.code))) {
		return m, true
	}
	if !looksLikeCheck(s.before, s.code) {
		return m, false
	}

	isKnown := checkCommandRE().MatchString(s.code) || isIntroducedAsCheck(s.before)
	isChecklist := p.checkbox != "" || (p.outer != nil && p.outer.checkbox != "")
	return m, (isChecklist && strings.ContainsAny(s.code, " /")) || hasExpectation || (isKnown && (p.role.judgesWork() || s.isToBeRun()))
}

// standsApart reports whether the span starts its passage or follows punctuation, and so is not
// just a word in a sentence.
func (s codeSpan) standsApart() bool {
	last, _ := utf8.DecodeLastRuneInString(strings.TrimSpace(s.before))
	return !unicode.IsLetter(last)
}

// isToBeRun reports whether the words around a command say to run it for its result.
func (s codeSpan) isToBeRun() bool {
	switch {
	case s.isAlone || isIntroducedAsCheck(s.before):
		return true
	case !strings.ContainsAny(s.code, " /"):
		// One word, such as "pytest", usually names a tool and does not run it.
		return runIntroRE().MatchString(introOf(s.before)) || worksRE().MatchString(s.result)
	}
	return checkCueRE().MatchString(sentenceEnd(s.before)) || outcomeRE().MatchString(s.result)
}

// sentenceEnd returns the last sentence of text, which may be unfinished.
func sentenceEnd(text string) string { return text[strings.LastIndex(text, ". ")+1:] }

// endsInCommand reports whether a passage is like "Run the tests: npm test".
func endsInCommand(p *passage) bool {
	label, rest := cutLeadingLabel(p.lines[0])
	at := unquotedTestRE().FindStringIndex(rest)
	return at != nil && at[0] == 0 && runLabelRE().MatchString(label)
}

var runLabelRE = lazy.Regexp(`(?i)^(?:run|verify|test|check|build|lint)\b`)

// bareMentions returns the lines that are commands without backticks, as "make test passes" is.
func bareMentions(p *passage) []mention {
	var found []mention
	isSetUp := startsServer(p)
	for _, line := range p.lines {
		if _, rest := cutLeadingLabel(line); rest != "" {
			line = rest
		}
		line = bareLeadRE().ReplaceAllString(line, "")
		if at := unquotedTestRE().FindStringIndex(line); at != nil && p.role.judgesWork() && !checkCommandRE().MatchString(line) {
			if asideRE().MatchString(introOf(line[:at[0]])) {
				continue
			}
			line = line[at[0]:]
		}
		if !checkCommandRE().MatchString(line) && !programRE().MatchString(line) {
			continue
		}
		command := line
		for _, at := range resultRE().FindAllStringIndex(maskQuotes(line), 1) {
			command = line[:at[0]]
		}
		// A checkbox may be a sentence that starts with a word like "test" or "make".
		isSentence := command == line && !p.role.judgesWork() && !endsInCommand(p)
		isListed := p.role.judgesWork() && isHarmlessProgram(command) && (isInspection(command) || argumentRE().MatchString(command)) &&
			!isSetUp
		if !isSentence && (isCheckCommand(command) || isListed) && !proseCommandRE().MatchString(command) {
			found = append(found, mention{command: command, result: line[len(command):]})
		}
	}
	return found
}

var (
	quotedRE = lazy.Regexp(`"(?:[^"\\]|\\.)*"|'[^']*'`)
	// proseCommandRE matches English that begins with the name of a program.
	proseCommandRE = lazy.Regexp(`^(?:(?:test|diff|grep|bash|sh) [\pL ]+$|test \pL|(?:make|go|just) (?:sure|to|the|a|it|through)\b)`)
)

// maskQuotes hides quoted text from patterns, and keeps every offset.
func maskQuotes(line string) string {
	return quotedRE().ReplaceAllStringFunc(line, func(quoted string) string { return strings.Repeat("_", len(quoted)) })
}
