package plan

import (
	"slices"
	"strings"
	"unicode"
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

// filter returns a new slice of the values that match.
func filter[T any](values []T, matches func(T) bool) []T {
	return slices.DeleteFunc(slices.Clone(values), func(v T) bool { return !matches(v) })
}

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

// firstWhere returns the first value that matches, or the zero value.
func firstWhere[T any](values []T, matches func(T) bool) (first T) {
	if i := slices.IndexFunc(values, matches); i >= 0 {
		return values[i]
	}
	return first
}
