package forgotten

import (
	"bytes"
	"slices"
	"strings"

	"github.com/stepseal/stepseal/handoff/contract"
	"github.com/stepseal/stepseal/handoff/fault"
)

const (
	// Marker replaces the first text that is forgotten. Later ones also have a number.
	Marker = contract.ForgottenMark + "]"

	// MaxLength is the size of the longest text, in bytes.
	MaxLength = 64 << 10
	// minLength keeps out a text that would occur by chance.
	minLength = 6
	// minLineLength is the shortest line of a text that is removed when it stands alone.
	minLineLength = 20
)

// Text is a text that is being forgotten. Unlike a [List], it knows what the text is.
type Text struct {
	marker string
	// forms are the ways in which the whole text can appear, without blanks.
	forms [][]byte
	// lines are the long lines of a text that has several, without blanks.
	lines [][]byte
}

func checkText(text string) error {
	plain := squeeze([]byte(text), true)
	switch {
	case len(text) > MaxLength:
		return fault.New(fault.Usage, "the text is over the limit of 64 KiB").Try("give only the secret part")
	case len(plain) == 0:
		return fault.New(fault.Usage, "there is no text to forget").Try("give it on standard input, as in `stepseal forget < token.txt`")
	case len(plain) < minLength:
		return fault.New(fault.Usage, "a text of under %d characters would also be found by chance", minLength).
			Try("give it with some of what stands around it")
	case strings.Contains(Marker, string(plain)), strings.Contains(text, contract.ForgottenMark):
		return fault.New(fault.Usage, "%s is what stands in the place of a forgotten text", Marker).Try("give the text itself")
	}
	return nil
}

func newText(marker, text string, otherForms []string) Text {
	t := Text{marker: marker}
	for _, form := range append([]string{text}, otherForms...) {
		t.forms = appendSqueezed(t.forms, form, minLength)
	}
	if strings.Contains(strings.TrimSpace(text), "\n") {
		for line := range strings.Lines(text) {
			t.lines = appendSqueezed(t.lines, line, minLineLength)
		}
	}
	return t
}

// appendSqueezed adds both readings of a text to a list, if they are new and long enough.
func appendSqueezed(list [][]byte, text string, shortest int) [][]byte {
	for _, unescape := range []bool{false, true} {
		form := squeeze([]byte(text), unescape)
		if len(form) >= shortest && !slices.ContainsFunc(list, func(known []byte) bool { return bytes.Equal(known, form) }) {
			list = append(list, form)
		}
	}
	return list
}

// Marker returns what is to stand in the text's place.
func (t Text) Marker() string { return t.marker }

// Whole returns a matcher for the whole text. It suits the user's own files.
func (t Text) Whole() Matcher { return Matcher{text: Text{marker: t.marker, forms: t.forms}} }

// WithPieces returns a matcher that also finds what stepseal's titles and packets keep
// of the text: one of its lines, or its start or its end beside the mark of a cut.
func (t Text) WithPieces() Matcher { return Matcher{text: t, findsCuts: true} }

// find returns where the text's forms and lines are in squeezed content.
func (t Text) find(content []byte) []span {
	var spans []span
	for _, needle := range slices.Concat(t.forms, t.lines) {
		for _, start := range indexAll(content, needle) {
			spans = append(spans, span{start, start + len(needle), t.marker})
		}
	}
	return spans
}

// findCuts returns where squeezed content has the text's start just before "…" or "[…]",
// or its end just after one.
func (t Text) findCuts(content []byte) []span {
	const ellipsis, minCutLength = "…", 8
	var spans []span
	for _, at := range indexAll(content, []byte(ellipsis)) {
		before := bytes.TrimSuffix(content[:at], []byte("["))
		after := bytes.TrimPrefix(content[at+len(ellipsis):], []byte("]"))
		for _, form := range t.forms {
			for n := minCutLength; n < len(form); n++ {
				if bytes.HasSuffix(before, form[:n]) {
					spans = append(spans, span{len(before) - n, len(before), t.marker})
				}
				if bytes.HasPrefix(after, form[len(form)-n:]) {
					start := len(content) - len(after)
					spans = append(spans, span{start, start + n, t.marker})
				}
			}
		}
	}
	return spans
}

// indexAll returns the offsets of a needle in content, including those that overlap.
func indexAll(content, needle []byte) []int {
	var offsets []int
	for from := 0; ; {
		i := bytes.Index(content[from:], needle)
		if i < 0 {
			return offsets
		}
		offsets = append(offsets, from+i)
		from += i + 1
	}
}
