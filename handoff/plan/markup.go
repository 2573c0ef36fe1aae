package plan

import (
	"strings"

	"github.com/stepseal/stepseal/handoff/lazy"
)

// This file handles bold text and code within a line.

var (
	// boldLeadRE matches a line like "**Verify**: it runs". Its groups are the text in stars or in underscores, a colon and the rest.
	boldLeadRE = lazy.Regexp(`^(?:\*\*(.+?)\*\*|__(.+?)__)([:：]?)\s*(.*)`)
	// boldMarkRE matches the stars around bold text, and in its group those of a pattern such as docs/**/*.md.
	boldMarkRE = lazy.Regexp(`(/\*\*|\*\*/)|\*\*`)
	// emphasisRE matches the stars of bold text, or a whole piece of code so that the stars in it are passed over.
	emphasisRE = lazy.Regexp("`[^`]*`|\\*\\*")
)

// withoutEmphasis removes the stars of bold text, but not those in code or in a glob.
func withoutEmphasis(text string) string {
	hasBareGlob := strings.Contains(text, "**/") && !strings.Contains(text, "`")
	if !strings.Contains(text, "**") || hasBareGlob {
		return text
	}
	return emphasisRE().ReplaceAllStringFunc(text, func(found string) string { return strings.TrimPrefix(found, "**") })
}

// withoutBold is like withoutEmphasis, for text that has no code in backticks but may have both bold words and a glob.
func withoutBold(text string) string { return boldMarkRE().ReplaceAllString(text, "$1") }

// cutCodeSpans returns the pieces of code between backticks, and the text around them, of
// which there is one piece more.
func cutCodeSpans(text string) (spans, around []string) {
	for {
		start := strings.Index(text, "`")
		if start < 0 {
			return spans, append(around, text)
		}
		backticks := leadingRun(text[start:], "`")
		code, after, isClosed := strings.Cut(text[start+len(backticks):], backticks)
		if !isClosed {
			return spans, append(around, text)
		}
		spans = append(spans, strings.TrimSpace(code))
		around = append(around, text[:start])
		text = after
	}
}

// withoutCode puts one backtick in place of each piece of code.
func withoutCode(text string) string {
	_, around := cutCodeSpans(text)
	return strings.Join(around, "`")
}
