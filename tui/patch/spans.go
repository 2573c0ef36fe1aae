package patch

import (
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"
)

// Span is a part of a line that is drawn in one style.
type Span struct {
	Text string
	Kind Kind
	// Changed marks the words in which a line differs from the line that it replaces, or that replaces it.
	Changed bool
}

// Spans splits each line of one of the file's hunks into spans.
func (f *File) Spans(hunk *Hunk) [][]Span {
	// A comment or a string can run over several lines, and the two sides need not agree on where it ends.
	oldSide := lexer{language: languageOf(f.Path)}
	newSide := oldSide
	words := make([][]Span, len(hunk.Lines))
	for i, line := range hunk.Lines {
		switch line.Sign {
		case Added:
			words[i] = newSide.split(line.Text)
		case Removed:
			words[i] = oldSide.split(line.Text)
		case Context:
			oldSide.split(line.Text)
			words[i] = newSide.split(line.Text)
		default:
			words[i] = []Span{{Text: line.Text, Kind: Comment}}
		}
	}

	var removed, added [][]Span
	for i, line := range hunk.Lines {
		switch line.Sign {
		case Removed:
			removed = append(removed, words[i])
		case Added:
			added = append(added, words[i])
		case Context:
			markReplacements(removed, added)
			removed, added = nil, nil
		}
	}
	markReplacements(removed, added)

	for i := range words {
		words[i] = joinWords(words[i])
	}
	return words
}

const (
	// minLikeness is the share of their text that two lines must have in common to count as one edited line.
	minLikeness = 0.5
	// maxCandidates is how many added lines are tried for each removed one.
	maxCandidates = 8
	// maxWords bounds the cost of comparing two lines, which grows with the product of their lengths.
	maxWords = 400
)

// markReplacements pairs removed lines with the added lines that are most like them, in
// order, and marks the words in which each pair differs. A line with no pair gets no marks.
func markReplacements(removed, added [][]Span) {
	for _, old := range removed {
		best := -1
		bestMatch := match{likeness: minLikeness}
		for i, candidate := range added[:min(len(added), maxCandidates)] {
			found := matchWords(old, candidate)
			if found.likeness > bestMatch.likeness || (best < 0 && found.likeness == minLikeness) {
				best = i
				bestMatch = found
			}
		}
		if best >= 0 {
			markOthers(old, bestMatch.keptOld)
			markOthers(added[best], bestMatch.keptNew)
			added = added[best+1:]
		}
	}
}

// match says which words two lines have in common.
type match struct {
	keptOld, keptNew []bool
	likeness         float64 // from 0 to 1; spaces do not count
}

// matchWords finds the longest sequence of words that two lines share.
func matchWords(before, after []Span) match {
	if len(before) > maxWords || len(after) > maxWords {
		return match{}
	}
	// shared[i][j] is the length in bytes of the longest sequence that before[i:] and after[j:] share.
	shared := make([][]int, len(before)+1)
	for i := range shared {
		shared[i] = make([]int, len(after)+1)
	}
	for i, oldWord := range slices.Backward(before) {
		for j, newWord := range slices.Backward(after) {
			shared[i][j] = max(shared[i+1][j], shared[i][j+1])
			if oldWord.Text == newWord.Text {
				shared[i][j] = shared[i+1][j+1] + len(oldWord.Text)
			}
		}
	}

	found := match{keptOld: make([]bool, len(before)), keptNew: make([]bool, len(after))}
	kept := 0
	for i, j := 0, 0; i < len(before) && j < len(after); {
		switch {
		case before[i].Text == after[j].Text:
			found.keptOld[i] = true
			found.keptNew[j] = true
			kept += visibleLength(before[i : i+1])
			i++
			j++
		case shared[i+1][j] >= shared[i][j+1]:
			i++
		default:
			j++
		}
	}
	found.likeness = float64(2*kept) / float64(max(visibleLength(before)+visibleLength(after), 1))
	return found
}

func visibleLength(words []Span) int {
	length := 0
	for _, word := range words {
		length += len(strings.TrimSpace(word.Text))
	}
	return length
}

// markOthers marks the words that were not kept, and any space between two of those.
func markOthers(words []Span, kept []bool) {
	for i := range words {
		isInsideChange := i > 0 && i+1 < len(words) && !kept[i-1] && !kept[i+1] && strings.TrimSpace(words[i].Text) == ""
		words[i].Changed = !kept[i] || isInsideChange
	}
}

// joinWords joins neighbours that look the same.
func joinWords(words []Span) []Span {
	var spans []Span
	for start := 0; start < len(words); {
		span := words[start]
		var text strings.Builder
		for start < len(words) && words[start].Kind == span.Kind && words[start].Changed == span.Changed {
			text.WriteString(words[start].Text)
			start++
		}
		span.Text = text.String()
		spans = append(spans, span)
	}
	return spans
}

func isWordRune(r rune) bool {
	return r == '_' || unicode.In(r, unicode.Letter, unicode.Digit, unicode.Mark)
}

// firstWord returns the run of letters and digits or of spaces that a text begins with, or else its first character.
func firstWord(text string) string {
	first, size := utf8.DecodeRuneInString(text)
	switch {
	case isWordRune(first):
		size = len(text) - len(strings.TrimLeftFunc(text, isWordRune))
	case first == ' ':
		size = len(text) - len(strings.TrimLeft(text, " "))
	}
	return text[:size]
}
