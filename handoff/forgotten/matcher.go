package forgotten

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"io"
	"slices"
	"strings"
)

// Matcher finds forgotten texts and replaces them with their markers. The zero value finds nothing.
type Matcher struct {
	fingerprints []fingerprint
	text         Text
	findsCuts    bool
}

// span is where a text was found.
type span struct {
	start, end int
	marker     string
}

// And returns a matcher that also finds the texts of a list.
func (m Matcher) And(list *List) Matcher {
	m.fingerprints = list.Matcher().fingerprints
	return m
}

func (m Matcher) isEmpty() bool { return len(m.fingerprints) == 0 && len(m.text.forms) == 0 }

// find returns the spans of content to replace, in order.
func (m Matcher) find(content []byte) []span {
	if m.isEmpty() {
		return nil
	}
	spans := m.findInReading(content, false)
	if bytes.IndexByte(content, '\\') >= 0 {
		spans = append(spans, m.findInReading(content, true)...)
	}
	return mergeOverlaps(spans)
}

func (m Matcher) findInReading(content []byte, unescape bool) []span {
	squeezed := squeeze(content, unescape)
	spans := m.text.find(squeezed)
	if m.findsCuts {
		spans = append(spans, m.text.findCuts(squeezed)...)
	}
	for _, f := range m.fingerprints {
		spans = append(spans, f.find(squeezed)...)
	}
	return unsqueeze(content, unescape, mergeOverlaps(spans))
}

// mergeOverlaps sorts spans, and makes one of each group that overlaps.
func mergeOverlaps(spans []span) []span {
	slices.SortFunc(spans, func(a, b span) int { return cmp.Or(cmp.Compare(a.start, b.start), cmp.Compare(b.end, a.end)) })
	var merged []span
	for _, next := range spans {
		last := len(merged) - 1
		if last >= 0 && next.start < merged[last].end {
			merged[last].end = max(merged[last].end, next.end)
		} else {
			merged = append(merged, next)
		}
	}
	return merged
}

// Holds reports whether content has a forgotten text.
func (m Matcher) Holds(content []byte) bool { return len(m.find(content)) > 0 }

// StreamHolds is [Matcher.Holds] for content of any size. It reads to the end of the stream.
func (m Matcher) StreamHolds(stream io.Reader) (bool, error) {
	// The chunks overlap by enough for the longest text, with room for its escapes.
	const chunkSize, overlap = 8 << 20, 8 * MaxLength
	var window bytes.Buffer
	isFound := false
	for {
		_, err := io.CopyN(&window, stream, chunkSize)
		isFound = isFound || m.Holds(window.Bytes())
		if errors.Is(err, io.EOF) {
			return isFound, nil
		}
		if err != nil {
			return false, err
		}
		window.Next(window.Len() - overlap)
	}
}

// Mask returns content with each forgotten text replaced by its marker.
func (m Matcher) Mask(content []byte) []byte {
	spans := m.find(content)
	if len(spans) == 0 {
		return content
	}
	var masked []byte
	consumed := 0
	for _, found := range spans {
		masked = append(masked, content[consumed:max(consumed, found.start)]...)
		masked = append(masked, found.marker...)
		consumed = found.end
	}
	return append(masked, content[consumed:]...)
}

// MaskText is [Matcher.Mask] for a string.
func (m Matcher) MaskText(text string) string {
	if m.isEmpty() {
		return text
	}
	return string(m.Mask([]byte(text)))
}

// structuralFields are the fields of stored records that hold an id, a time, a word of the
// format or the name of something on disk. A record would be unusable if one of them changed.
var structuralFields = strings.Fields(`id uid kind status role outcome ending cause basis proof fate method
	at created updated converted_up_to duration timeout harness platform conversation cursor key transcript
	commit tree trees head line blob from to base_tree from_tree to_tree ref branch target root worktree log packet`)

// MaskJSON is [Matcher.Mask] for one JSON value. It changes only strings, and no
// structural field. Content that is not JSON, such as a torn line, is masked as text.
func (m Matcher) MaskJSON(content []byte) []byte {
	if !m.Holds(content) {
		return content
	}
	if !json.Valid(content) {
		return m.Mask(content)
	}

	var masked []byte
	field := ""
	for rest := content; ; {
		start := bytes.IndexByte(rest, '"')
		if start < 0 {
			return append(masked, rest...)
		}
		literal := stringLiteralAt(rest[start:])
		masked = append(masked, rest[:start]...)
		rest = rest[start+len(literal):]

		if bytes.HasPrefix(bytes.TrimLeft(rest, " \t\r\n"), []byte(":")) {
			field = string(literal[1 : len(literal)-1])
		} else if !slices.Contains(structuralFields, field) {
			literal = m.maskLiteral(literal)
		}
		masked = append(masked, literal...)
	}
}

// stringLiteralAt returns the string that starts valid JSON, with its quotes.
func stringLiteralAt(content []byte) []byte {
	end := 1
	for content[end] != '"' {
		if content[end] == '\\' {
			end++
		}
		end++
	}
	return content[:end+1]
}

func (m Matcher) maskLiteral(literal []byte) []byte {
	var text string
	_ = json.Unmarshal(literal, &text) // The literal comes from valid JSON.
	masked := m.MaskText(text)
	if masked == text {
		return literal
	}
	encoded, _ := json.Marshal(masked) // A string can always be encoded.
	return encoded
}
