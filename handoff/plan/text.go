package plan

import (
	"strings"
	"sync"
	"unicode"
	"unicode/utf8"

	"github.com/stepseal/stepseal/handoff/lazy"
)

// normalize reduces text to its words, in lower case and with one space between
// them. Names and labels are compared in this form.
func normalize(text string) string {
	text = strings.ToLower(text)
	text = strings.ReplaceAll(text, "'", "")
	text = strings.ReplaceAll(text, "’", "")
	isSeparator := func(r rune) bool { return !unicode.In(r, unicode.L, unicode.N, unicode.Mc) }
	return strings.Join(strings.FieldsFunc(text, isSeparator), " ")
}

// plainSpaces replaces the spaces that word processors insert with ordinary ones.
func plainSpaces(text string) string {
	return strings.NewReplacer("\u00a0", " ", "\u3000", "  ", "\u200b", "").Replace(text)
}

// wordList splits text into its words when they are first needed, so that no command pays for that at its start.
func wordList(text string) func() []string {
	return sync.OnceValue(func() []string { return strings.Fields(text) })
}

// commaList is like wordList, for names that may have spaces in them.
func commaList(text string) func() []string {
	return sync.OnceValue(func() []string { return strings.Split(text, ",") })
}

func oneLine(text string) string { return strings.Join(strings.Fields(text), " ") }

// excerpt shortens text for use in a message.
func excerpt(text string) string {
	const maxBytes = 60
	return truncate(oneLine(text), maxBytes)
}

func truncate(text string, maxBytes int) string {
	if len(text) <= maxBytes {
		return text
	}
	return strings.ToValidUTF8(text[:maxBytes], "") + "…"
}

// leadingRun returns the longest prefix of text that has only characters from set.
func leadingRun(text, set string) string { return text[:len(text)-len(strings.TrimLeft(text, set))] }

const digits = "0123456789"

func isDigits(text string) bool { return strings.Trim(text, digits) == "" }

// findMergeConflict returns the line on which git's conflict markers begin.
func findMergeConflict(text string) (line int, found bool) {
	start := strings.Index("\n"+text, "\n<<<<<<< ")
	if start < 0 || !strings.Contains(text[start:], "\n>>>>>>> ") {
		return 0, false
	}
	return 1 + strings.Count(text[:start], "\n"), true
}

// stripOuterFence removes a code fence around the whole file, which a plan has when
// it was copied from a chat. Every line keeps its number.
func stripOuterFence(text string) string {
	first, rest, _ := strings.Cut(strings.TrimSpace(text), "\n")
	inside, isClosed := strings.CutSuffix(rest, "\n```")
	isFenced := isClosed && strings.HasPrefix(first, "```")
	if !isFenced || strings.Contains("\n"+inside, "\n```") {
		return text
	}
	above, _, _ := strings.Cut(text, first)
	return above + "\n" + inside + "\n"
}

// sentenceRE matches text that is prose rather than a command: it starts with a
// capitalized word, or with a character outside ASCII.
var sentenceRE = lazy.Regexp(`^\p{Lu}\p{Ll}*,? |^[^\x00-\x7f]`)

// sentenceEnd returns the last sentence of text, which may be unfinished.
func sentenceEnd(text string) string {
	start := 0
	for _, stop := range []string{". ", "。", " | "} {
		at := strings.LastIndex(text, stop)
		if at >= 0 {
			start = max(start, at+len(stop))
		}
	}
	return text[start:]
}

// splitList cuts a line at its semicolons. If it has none and useCommas is true, it
// cuts at the commas.
func splitList(line string, useCommas bool) []string {
	items := splitTopLevel(line, ";；")
	if len(items) == 1 && useCommas {
		items = splitTopLevel(line, ",，、")
	}
	for i, text := range items {
		items[i] = strings.TrimRight(strings.TrimSpace(text), ".。")
		if i > 0 {
			items[i] = strings.TrimPrefix(items[i], "and ")
		}
	}
	return items
}

// splitTopLevel cuts a line at the separators that are outside brackets, backticks
// and numbers.
func splitTopLevel(line, separators string) []string {
	var items []string
	start := 0
	depth := 0
	inCode := false
	for i, c := range line {
		if c == '`' {
			inCode = !inCode
		}
		if inCode {
			continue
		}
		switch {
		case strings.ContainsRune("([{（", c):
			depth++
		case strings.ContainsRune(")]}）", c):
			depth = max(depth-1, 0)
		case depth == 0 && strings.ContainsRune(separators, c) && !isThousandsComma(line, i):
			items = append(items, line[start:i])
			start = i + utf8.RuneLen(c)
		}
	}
	return append(items, line[start:])
}

func isThousandsComma(line string, i int) bool {
	if line[i] != ',' || i == 0 || i == len(line)-1 {
		return false
	}
	return isDigits(line[i-1:i]) && isDigits(line[i+1:i+2])
}
