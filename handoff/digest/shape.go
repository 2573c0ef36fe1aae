package digest

import (
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/stepseal/stepseal/handoff/lazy"
)

// The functions in this file judge a line by its form, and so work in any language.

var (
	// labelRE matches the label of a numbered or lettered item, as in "2.", "**B)**" and
	// "### Option 2:". One of its groups is the number or the letter.
	labelRE = lazy.Regexp(`^[-*#|\s]*(?:(?:(?i:option|approach|opción|opção|variante|вариант|issue)\s+#?|方案\s*|选项\s*|案)([0-9]{1,2}|[A-Ha-h])\b` +
		`|[(（#]?([0-9]{1,2}|[A-Ha-h])(?:[.):]\**\s|[）、：．]|\**\s+[|—–-]\s))`)
	// outputRE matches how the lines of logs, traces, diffs and terminals start.
	outputRE = lazy.Regexp(`^(?:\[?\d{4}[-/]\d\d[-/]\d\d|\[?\d\d:\d\d:\d\d|[A-Z][a-z]{2} +\d+ \d\d:|[{}<$❯⎿│├└+]|@@|--- |=== |at \S+ ?\(|File "|` +
		`\[?(?:DEBUG|INFO|WARN|WARNING|ERROR|FATAL|TRACE|FAIL|PASS)\b|(?:remote|fatal|panic|npm ERR|Traceback)\b|\S+\.\w+:\d+:)`)
)

// listLabel returns the number or the letter, in lower case, with which a line starts an item.
func listLabel(text string) string {
	const maxLabelBytes = 32
	match := labelRE().FindStringSubmatch(text[:min(len(text), maxLabelBytes)])
	if match == nil {
		return ""
	}
	return strings.ToLower(match[1] + match[2])
}

func isListItem(text string) bool {
	first, size := utf8.DecodeRuneInString(text)
	isBullet := strings.ContainsRune("-*•", first) && strings.HasPrefix(text[size:], " ")
	return isBullet || first == '・' || listLabel(text) != ""
}

func isHeading(text string) bool {
	isBold := strings.HasPrefix(text, "**") && strings.HasSuffix(text, "**") && strings.Count(text, "**") == 2
	return isBold || strings.HasPrefix(text, "#") && strings.HasPrefix(strings.TrimLeft(text, "#"), " ")
}

// introduces reports whether a line is about the lines that follow it.
func introduces(text string) bool { return isHeading(text) || endsIn(text, ":：") }

func isQuestion(text string) bool { return endsIn(text, "?？؟") }

// endsIn reports whether a text ends in one of the marks, apart from emphasis and brackets.
func endsIn(text, marks string) bool {
	last, _ := utf8.DecodeLastRuneInString(strings.TrimRight(text, "*_) \n"))
	return strings.ContainsRune(marks, last)
}

// looksPasted reports whether a line looks like a program's output or like code, and not like prose.
func looksPasted(text string) bool {
	const maxScanBytes = 400
	text = text[:min(len(text), maxScanBytes)]
	if outputRE().MatchString(text) || endsIn(text, "{") {
		return true
	}
	words, others := 0, 0
	for field := range strings.FieldsSeq(text) {
		if strings.ContainsFunc(field, isEastAsian) {
			return false
		}
		if isWord(field) {
			words++
		} else if utf8.RuneCountInString(field) > 2 && !strings.HasPrefix(field, "`") {
			others++
		}
	}
	// People name files and functions too, but they put words between them.
	return words == 0 || words < others && !isListItem(text) || strings.Count(text, "=") > 2 && words < 3*others
}

func isWord(field string) bool {
	field = strings.Trim(field, `.,;:!?()"'*_¿¡“”«»`)
	isOdd := func(r rune) bool {
		return !unicode.IsLetter(r) && !unicode.IsMark(r) && !strings.ContainsRune("'’-", r)
	}
	return strings.ContainsFunc(field, unicode.IsLetter) && !strings.ContainsFunc(field, isOdd)
}

// findPasted says of each line whether it was pasted. Besides the lines that look it, those
// are code blocks, and long runs of lines that differ only in their numbers.
func findPasted(lines []line) []bool {
	const minRun = 5
	shapes := make([]uint64, len(lines))
	counts := map[uint64]int{}
	for i, l := range lines {
		shapes[i] = fingerprint(l.text, false)
		counts[shapes[i]]++
	}
	pasted := make([]bool, len(lines))
	for i, l := range lines {
		isRepeated := counts[shapes[i]] >= minRun && !isListItem(l.text)
		pasted[i] = l.isFenced || isRepeated || looksPasted(l.text)
	}
	return pasted
}

// isShouted reports whether a sentence stresses several words in a row with capitals.
func isShouted(text string) bool {
	const minWords = 3
	run := 0
	for field := range strings.FieldsSeq(text) {
		if strings.ContainsFunc(field, unicode.IsUpper) && !strings.ContainsFunc(field, unicode.IsLower) && isWord(field) {
			run++
		} else {
			run = 0
		}
		if run == minWords {
			return true
		}
	}
	return false
}
