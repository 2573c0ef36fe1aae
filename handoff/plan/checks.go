package plan

import (
	"slices"
	"strings"
)

// This file decides which of the commands in a step's text verify that step. commands.go judges
// a command by itself, and this file by what the text around it says.

var (
	// checkCueRE matches words that show a command to be run for its result, and not just mentioned.
	checkCueRE = lazyRegexp(`(?i)\b(?:re-?run|runs?|running|verif\w+|validat\w+|confirm\w*|ensure|pass(?:es|ed|ing)?|succe\w+|green|` +
		`clean(?:ly)?|exits?|checks?|typecheck|tests?|expect\w*|no errors)\b|` +
		`验证|运行|通过|実行|確認|실행|통과|ejecut|execut[ae]r|rodar|ausführen|запус|проход`)
	// asideRE matches the words before a command that is spoken of, and is not to be run.
	asideRE = lazyRegexp(`(?i)\b(?:before|during|(?:that|which) runs|instead of|than|(?:not|never|n.t|without) (?:run|running|use)|` +
		`(?:add|create|define|install|configure|set up)(?: an?| the)?)\s*$`)
	expectationRE = lazyRegexp(`(?i)^[^\pL]*(?:expect|should|(?:it|this|they|the tests?) (?:should|must|will)|result\b|预期|期望)`)
	// failureRE matches an expected result with which a command does not exit 0.
	failureRE = lazyRegexp(`(?i)\bfail(?:s|ing|ures?)?\b|\b(?-i:RED)\b|失败|\bnon-?zero\b|\bwill error\b|\bexits? (?:with )?(?:code |status )?[1-9]|` +
		`^[^\pL]*expect\w*[^\pL]*(?:an? )?(?:\w+ )?\w*errors?\b`)
	// noFailureRE matches the ways in which a good result mentions failure.
	noFailureRE = lazyRegexp(`(?i)\b(?:no|0|zero|without|not|never|if|when|any|previously|fix)\b(?: [\w-]+){0,3}? (?:fail\w*|errors?)|` +
		`^[^\pL]*expect\w*(?: output| result)?[^\pL]*(?:all )?(?:tests? )?(?:pass|succe).*`)
	// noMatchRE matches the result of a search that is meant to find nothing, and so exits 1.
	noMatchRE = lazyRegexp(`(?i)\b(?:no|zero|0) (?:\w+ )?(?:match|result|hit|output|line|occurrence|reference|importer)|` +
		`\b(?:nothing|empty|not found)\b|(?:returns?|prints?|outputs?|is|→|=) *0\b`)
	searchRE = lazyRegexp(`(?:^|\| *|&& *)(?:git )?(?:grep|rg) [^|&;]*$|^(?:grep|rg) `)
	// redStepRE matches the title of a step whose test is meant to fail.
	redStepRE = lazyRegexp(`(?i)\b(?:verify|confirm|watch|see|ensure|sure|expect|should|must)\b[^.;]{0,40}\bfail(?:s|ure)?\b[^\pL]*(?:$|as |with|for )|` +
		`\b(?:write|add|create)\b[^.;]{0,20}\bfailing\b|\b(?-i:RED)\b|确认.*失败|失败的?测试`)
	// resultRE matches the words after a command that is not in backticks, as in "make test passes".
	resultRE = lazyRegexp(`(?i)(?:\s+(?:[—–→]|-\s|\(|(?:still |all )?(?:pass(?:es)?|succeeds|completes|compiles|builds|runs|works|returns|` +
		`shows|exits|outputs|prints|produces|reports|finds|lists|has|is|should|must|to|and|with|without)\b)|[:,.]\s).*|\.$`)
	programRE        = lazyRegexp(`^(?:\./\S|(?:python3?|node|npx|uv|poetry|bun|deno|ruby|php|cargo|go|npm|pnpm|yarn|make) |docker(?:[ -]compose)? build)`)
	worksRE          = lazyRegexp(`(?i)^[^\pL]*(?:works|passes|succeeds|exits (?:with )?0|(?:runs|completes) (?:without|with no|clean))`)
	absoluteChangeRE = lazyRegexp(`^cd "?(?:[/~]|[A-Za-z]:[\\/])`)
	passesRE         = lazyRegexp(`(?i)^[^\pL]*(?:passes|exits (?:with )?0)`)
	// commandShapeRE matches any lower-case name with arguments, which is not an assignment or a call.
	commandShapeRE = lazyRegexp(`^[a-z][\w-]* [\w./-][^=(){}]*$`)
	bareLeadRE     = lazyRegexp(`^(?:[Rr]un:? +|\$ )`)
)

var shellLanguages = []string{"", "bash", "sh", "shell", "zsh", "console", "terminal", "text", "powershell"}

// mention is a command as a document gives it.
type mention struct {
	command string
	result  string // what the text after it says will happen
	isGuess bool   // It is not known to test anything, and the text does not say what it should do.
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
	if !p.isCode && !p.role.judgesWork() && !strings.Contains(p.text(), "`") && p.checkbox == "" {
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
		if m.isGuess {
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
	isSaidToPass := expectation != "" || strings.Contains(strings.ToLower(m.result), "pass")
	return !isSaidToPass && redStepRE().MatchString(lead)
}

// mentionsInText returns the commands in a paragraph or a list item that look like checks.
func mentionsInText(p *passage, hasExpectation bool) []mention {
	isChecklist := p.checkbox != "" || (p.outer != nil && p.outer.checkbox != "")
	text := strings.Join(p.lines, " ")
	var found []mention
	rest := text
	for before, code := range codeSpans(text) {
		_, rest, _ = strings.Cut(rest[strings.Index(rest, before)+len(before):], code)
		result := strings.TrimLeft(rest, "` ")
		if next := strings.Index(result, "`"); next >= 0 && !strings.HasPrefix(strings.TrimLeft(result, ",and "), "`") {
			result = result[:next]
		}
		result, _, _ = strings.Cut(result, ". ")
		if after := strings.TrimLeft(rest, "`. "); expectationRE().MatchString(after) {
			result = after
		}
		// In the criteria, a program of the project counts if it is said to work, and any other if it is said to pass.
		isProgram := programRE().MatchString(code) || (commandShapeRE().MatchString(code) && passesRE().MatchString(result))
		isSaidToWork := p.role.judgesWork() && isProgram && !isSetup(code) && worksRE().MatchString(result)
		if (!isSaidToWork && !looksLikeCheck(before, code)) || asideRE().MatchString(introOf(before)) {
			continue
		}

		isAlone := strings.Trim(text, "`.") == code
		hasCue := isChecklist || isAlone || hasExpectation || p.role.judgesWork() || checkCueRE().MatchString(sentenceEnd(before)+" "+result)
		isKnown := checkCommandRE().MatchString(code) || isIntroducedAsCheck(before)
		if (isKnown && hasCue) || isChecklist || hasExpectation || isSaidToWork {
			isNamedInFull := isKnown && (strings.Contains(code, " ") || strings.HasPrefix(code, "./") || isCheckCommand(code))
			isGuess := !isNamedInFull && !hasExpectation && !isSaidToWork
			found = append(found, mention{command: code, result: result, isGuess: isGuess})
		}
	}
	if len(found) == 0 && (p.role.judgesWork() || p.checkbox != "") && !strings.Contains(text, "`") {
		return bareMentions(p)
	}
	return found
}

// sentenceEnd returns the last sentence of text, which may be unfinished.
func sentenceEnd(text string) string { return text[strings.LastIndex(text, ". ")+1:] }

// bareMentions returns the lines that are commands without backticks, as "make test passes" is.
func bareMentions(p *passage) []mention {
	var found []mention
	for _, line := range p.lines {
		if _, rest := cutLeadingLabel(line); rest != "" {
			line = rest
		}
		line = bareLeadRE().ReplaceAllString(line, "")
		if !checkCommandRE().MatchString(line) {
			continue
		}
		command := line
		for _, at := range resultRE().FindAllStringIndex(maskQuotes(line), 1) {
			command = line[:at[0]]
		}
		// A checkbox may be a sentence that starts with a word like "test" or "make".
		isSentence := command == line && !p.role.judgesWork()
		if !isSentence && isCheckCommand(command) && !proseCommandRE().MatchString(command) {
			found = append(found, mention{command: command, result: line[len(command):]})
		}
	}
	return found
}

var (
	quotedRE = lazyRegexp(`"(?:[^"\\]|\\.)*"|'[^']*'`)
	// proseCommandRE matches English that begins with the name of a program.
	proseCommandRE = lazyRegexp(`^(?:(?:test|diff|grep|bash|sh) [\pL ]+$|test \pL|(?:make|go|just) (?:sure|to|the|a|it|through)\b)`)
)

// maskQuotes hides quoted text from patterns, and keeps every offset.
func maskQuotes(line string) string {
	return quotedRE().ReplaceAllStringFunc(line, func(quoted string) string { return strings.Repeat("_", len(quoted)) })
}

// mentionsInCode returns the checks in a block of shell commands. Without a cue that they verify
// anything, they count only if the block has nothing else.
func mentionsInCode(p *passage, hasCue bool) []mention {
	code := p.text()
	if !isShellBlock(p) || strings.Contains(code, "<<") {
		return nil
	}
	var found []mention
	var moves []string // each "cd" that the later lines depend on
	hasOthers := false
	wasCheck := false
	for _, line := range commandLines(code) {
		command, comment := cutComment(strings.TrimPrefix(line, "$ "))
		switch {
		case command == "":
			if wasCheck && expectationRE().MatchString(comment) {
				found[len(found)-1].result += comment
			}
			continue
		case strings.HasPrefix(command, "cd ") && !strings.ContainsAny(command, "&;"):
			// A path from the root of the author's machine stands for the project's own root.
			if !absoluteChangeRE().MatchString(command) {
				moves = append(moves, command)
			}
		case isCheckCommand(command) && !proseCommandRE().MatchString(command):
			whole := strings.Join(slices.Concat(moves, []string{command}), " && ")
			found = append(found, mention{command: whole, result: comment})
			wasCheck = true
			continue
		default:
			hasOthers = true
		}
		wasCheck = false
	}
	if hasOthers && !hasCue {
		return nil
	}
	return found
}

// isShellBlock reports whether a block of code may hold commands to type, and is not a script to save.
func isShellBlock(p *passage) bool {
	return slices.Contains(shellLanguages, p.language) && !strings.HasPrefix(p.lines[0], "#!")
}

// commandLines splits code into lines, and joins a line that ends in a backslash or an open
// quotation to the next.
func commandLines(code string) []string {
	const maxJoinedBytes = 2000
	var lines []string
	isOpen := false
	for line := range strings.SplitSeq(strings.ReplaceAll(code, " \\\n", " "), "\n") {
		if isOpen {
			lines[len(lines)-1] += "\n" + line
		} else {
			lines = append(lines, line)
		}
		last := lines[len(lines)-1]
		command, _ := cutComment(last)
		isOpen = strings.Contains(maskQuotes(command), `"`) && len(last) < maxJoinedBytes
	}
	return lines
}

func cutComment(line string) (command, comment string) {
	at := strings.Index(" "+maskQuotes(line), " #")
	if at < 0 {
		return strings.TrimSpace(line), ""
	}
	return strings.TrimSpace(line[:at]), line[at:]
}
