package plan

import (
	"slices"
	"strings"

	"github.com/stepseal/stepseal/handoff/lazy"
)

// This file recognizes a run that the plan expects to fail. As a check, it could never pass.

var (
	// failureRE matches an expected result with which a command does not exit 0.
	failureRE = lazy.Regexp(`(?i)\bfail(?:s|ed|ing|ures?)?\b|\b(?-i:RED)\b|\bnon-?zero\b|` + foreignFail + `|` +
		`(?:\bnot|n.t) (?:yet )?(?:pass|compile|build)\b|(?:\b(?:go|goes|is|are|be) |\()red\b|❌|\bexits? (?:with )?(?:code |status )?\x60?[1-9]`)
	// errorRE matches a result that means failure, unless the text also says that the command passes.
	errorRE = lazy.Regexp(`(?i)\b(?:prints|shows|gives|exits with|raises|throws) (?:\w+ ){0,2}error\b|` +
		`^\W*(?:it )?(?:(?:should|must|now) )?(?:reject|complain|refuse)|` +
		`^[^\pL]*expect\w*[^\pL]*(?:(?:an? )?(?:\w+ )?\w*errors?\b|undefined|cannot |\w+ is not defined|编译错误)|` +
		`\b(?:may|might|will) (?:still )?(?:have |show |report )?(?:\w+ )?errors?\b|\berrors? (?:are|is) expected`)
	// noFailureRE matches the ways in which a good result mentions failure.
	noFailureRE = lazy.Regexp(`(?i)\b(?:no|0|zero|without|not|never|if|when|any|previously|sem|sin|si|se|nenhuma?|ninguna?|including|covering)\b` +
		`(?: [\w\x60-]+){0,3}? (?:fa(?:il|l[lh])\w*|errors?)|` +
		`\b(?:fix|resolve|address)\b[^.;:]{0,40}?(?:fail\w*|errors?)|(?:errors?|失敗).{0,30}(?:なし|ない)|` +
		`\bfail\w* (?:\w+ ){0,3}before\b.*\bafter\b|\bfails? (?:if|when|unless)\b|` +
		`\bfail\w*(?:-\w+| (?:paths?|rate|messages?|logs?|cases?|modes?|handling|tests? now))|/ ?fail\w*|` +
		`(?:[无没0]|修复).{0,3}失败|\b(?:fail\w*|errors?)[:=]? ?0\b`)
	// plainPassRE matches a result like "Expected: PASS", after which words of failure only describe the tests.
	plainPassRE = lazy.Regexp(`^[^\pL]*\pL+[^\pL]+PASS\b`)
	remarkRE    = lazy.Regexp(`\([^)]*\)`)
	// otherwiseRE matches the start of what is said about another outcome than the expected one.
	otherwiseRE = lazy.Regexp(`(?i)\b(?:if|or|otherwise|except|apart from|failures? (?:here )?(?:indicates?|means?))\b`)
	// noMatchRE matches the result of a search that is meant to find nothing, and so exits 1.
	noMatchRE = lazy.Regexp(`(?i)\b(?:no|zero|0) (?:\w+ )?(?:match|result|hit|output|line|occurrence|reference|importer)|` +
		`(?:^|[^-])\b(?:nothing|empty|clean|no such|not (?:found|match|find|appear|exist|return))\b|` + foreignNone + `|` +
		`(?:returns?|prints?|outputs?|expected:?|be|is|→|->|=) *0\b|^[^\pL]*(?:(?:expect\w*|should \w+|shows|finds|returns)[^\pL]+)?(?:no|none|zero)\b`)
	quietSearchRE = lazy.Regexp(`\b(?:grep|rg) -\w*q`)
	// leftoverRE matches the title of a step that searches for what should be gone.
	leftoverRE = lazy.Regexp(`(?i)\b(?:(?:search|check|scan|grep|look)\w* for (?:any )?(?:stale|leftover|remaining|stray|old)|` +
		`(?:verify|confirm|ensure) (?:that )?no)\b`)
	// absenceRE matches the words before a search that is meant to find nothing.
	absenceRE = lazy.Regexp(`(?i)\b(?:no|zero|none|removed|gone|absent|remain\w*|stale|leftover)\b`)
	// redStepRE matches the title of a step whose test is meant to fail.
	redStepRE = lazy.Regexp(`(?i)\b(?:verify|confirm|watch|see|ensure|sure|expect\w*|should|must|run)\b[^.;]{0,50}` +
		`\bfail(?:s|ures?|ing)?\b[^\pL]*(?:$|[(\x60]|as |with|for |because|first|before)|` +
		`\b(?:write|add|create)\b[^.;]{0,20}\bfailing\b|\b(?-i:RED)\b|(?:\b(?:verify|confirm|expect) |\d\W+)red\W*(?:$|\()|(?:\bnot|n.t) pass yet|` +
		`(?:确认|\b(?:deb|dev|doi|muss|soll|confirmar|ver\b)|долж|убеди|` + foreignRun + `|` + foreignVerify + `).*` +
		`(?:` + foreignFail + `)|失败的?测试|(?:실패|失敗).*(?:확인|確認)`)
	// reproductionRE matches the words before a command that is run to see a fault.
	reproductionRE = lazy.Regexp(`(?i)\b(?:to reproduce|on purpose|deliberately|intentionally)\b`)
	// againRE matches the words that ask for an earlier run to be repeated.
	againRE = lazy.Regexp(`(?i)\b(?:run (?:the )?same|same command|re-?run|run\b[^.]{0,30}\bagain)\b`)
)

func (m mention) isExpectedToFail() bool {
	if strings.HasPrefix(m.line, "!") {
		return false
	}
	if m.endsInSearch() && m.isExpectedToFindNothing() {
		return true
	}
	if meansFailure(m.after) || meansFailure(m.expectation) {
		return true
	}
	return !m.isSaidToPass() && (reproductionRE().MatchString(m.before) || slices.ContainsFunc([]string{m.title, m.lead, m.before}, asksForFailure))
}

// asksForFailure reports whether a title or a lead is like "Run it and see it fail", and not like "Run it and fix failures".
func asksForFailure(text string) bool {
	return redStepRE().MatchString(text) && redStepRE().MatchString(noFailureRE().ReplaceAllString(text, ""))
}

// endsInSearch reports whether the command fails if it finds nothing.
func (m mention) endsInSearch() bool {
	if len(m.parts) > 0 && m.parts[len(m.parts)-1] == searches {
		return true
	}
	return m.effect == searches && !strings.Contains(m.line, " || ")
}

func (m mention) isExpectedToFindNothing() bool {
	if quietSearchRE().MatchString(m.line) && strings.HasPrefix(m.after, "returns 0") {
		return false // It prints no count, so this is its exit status.
	}
	saysNoMore := strings.Trim(m.after, " .)") == ""
	return noMatchRE().MatchString(m.after) || noMatchRE().MatchString(m.expectation) || leftoverRE().MatchString(m.title) ||
		(saysNoMore && m.expectation == "" && absenceRE().MatchString(m.before+" "+m.lead))
}

// asksToRunAgain reports whether the passage is like "Run the same command. Expected: PASS".
func (s setting) asksToRunAgain() bool {
	text := s.passage.text()
	return !s.passage.isCode && againRE().MatchString(text) && strings.Contains(strings.ToLower(text+s.expectation), "pass") && !s.passage.isHeading()
}

// meansFailure reports whether a stated result is a failure, in whole or in part.
func meansFailure(result string) bool {
	if plainPassRE().MatchString(result) && !strings.Contains(result, "FAIL") {
		return false
	}
	isPass := passRE().MatchString(result)
	result = noFailureRE().ReplaceAllString(result, "")
	if isPass {
		result = remarkRE().ReplaceAllString(result, "")
		at := otherwiseRE().FindStringIndex(result)
		if at != nil && passRE().MatchString(result[:at[0]]) {
			result = result[:at[0]]
		}
	}
	return failureRE().MatchString(result) || (!isPass && errorRE().MatchString(result))
}
