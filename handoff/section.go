package handoff

import (
	"fmt"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/stepseal/stepseal/handoff/digest"
	"github.com/stepseal/stepseal/handoff/redact"
)

// section is a heading and its entries. Neighbours with the same title share the heading.
type section struct {
	title   string
	entries []entry
	// keep says which entries go first among those of one weight.
	keep keepRule
	// share is the percentage of the budget that is reserved for the section.
	share int
	// priority says that the section gets its share before any other.
	priority bool
	// isUsers says that it holds the user's decisions, which come before other sections' shares.
	isUsers bool
	// rest finishes the line that counts the entries left out, and says where they are.
	rest string
}

type keepRule int

const (
	keepFirst keepRule = iota
	keepLast
)

// entry is one item of a section.
type entry struct {
	// isGround marks an entry from the start of the job. If it is a rule, it outlasts later ones.
	isGround bool
	// lead is stepseal's own introduction, on one line. It is shown if any piece is.
	lead   string
	pieces digest.Pieces
	// isQuoted says that the pieces are someone's words, which must not start a line.
	// Otherwise they are one line that is safe as it is.
	isQuoted bool
	// isWhole says that a part of a piece would be useless.
	isWhole bool
}

// quoted returns an entry for someone's words.
func quoted(lead string, pieces digest.Pieces) entry {
	return entry{lead: oneLine(lead), pieces: pieces, isQuoted: true}
}

// lineEntry returns an entry for one line. Of a long line, the ends have the weight, since
// people put the point of a message at either end.
func lineEntry(line string, weight digest.Weight) entry {
	const partBytes = 120
	if len(line) <= 2*partBytes {
		return entry{pieces: digest.Pieces{{Text: line, Weight: weight}}}
	}
	var pieces digest.Pieces
	for line != "" {
		end := len(line)
		if end > partBytes {
			end = wordStart(line, partBytes)
		}
		pieces = append(pieces, digest.Piece{Text: line[:end], Weight: max(weight, digest.Detail) - 1})
		line = line[end:]
	}
	pieces[0].Weight = weight
	pieces[len(pieces)-1].Weight = weight
	return entry{pieces: pieces}
}

// wordStart returns a place to cut a text, at or shortly before limit.
func wordStart(text string, limit int) int {
	if space := strings.LastIndexByte(text[:limit], ' '); space > limit/2 {
		return space
	}
	for limit > 1 && !utf8.RuneStart(text[limit]) {
		limit--
	}
	return limit
}

// lines returns an entry of one weight for each line.
func lines(weight digest.Weight, texts ...string) []entry {
	entries := make([]entry, len(texts))
	for i, text := range texts {
		entries[i] = lineEntry(text, weight)
	}
	return entries
}

// topLines is like [lines] for a list of any length. Only the few lines that it keeps first have the weight.
func topLines(weight digest.Weight, keep keepRule, texts []string) []entry {
	const few = 8
	if keep == keepLast {
		at := max(0, len(texts)-few)
		return slices.Concat(lines(digest.Detail, texts[:at]...), lines(weight, texts[at:]...))
	}
	at := min(len(texts), few)
	return slices.Concat(lines(weight, texts[:at]...), lines(digest.Detail, texts[at:]...))
}

const (
	// gap stands wherever text was left out.
	gap = " […]"
	// quoteMark starts each line of a quotation, and nestedQuoteMark one inside a list.
	quoteMark       = "> "
	nestedQuoteMark = "  > "
)

// lineMark returns what starts each line of the entry's text, or "" if it stays on the lead's line.
func (e *entry) lineMark() string {
	if !e.isQuoted {
		return ""
	}
	if e.lead == "" {
		return quoteMark
	}
	for i, p := range e.pieces {
		if strings.Contains(p.Text, "\n") || i > 0 && strings.Contains(p.Space, "\n") {
			return nestedQuoteMark
		}
	}
	return ""
}

// opening returns what comes before the entry's text.
func (e *entry) opening(mark string) string {
	switch {
	case e.lead == "":
		return mark
	case mark == "":
		return e.lead + " "
	}
	return e.lead + "\n" + mark
}

// write writes the entry with the pieces that are kept. It returns how many bytes it left out.
func (e *entry) write(b *strings.Builder, kept []bool) (cut int) {
	var text strings.Builder
	for i, p := range e.pieces {
		followsGap := i > 0 && !kept[i-1]
		switch {
		case kept[i] && followsGap && p.Space == "":
			text.WriteString(" " + p.Text)
		case kept[i] && i > 0:
			text.WriteString(p.Space + p.Text)
		case kept[i]:
			text.WriteString(p.Text)
		case !followsGap:
			text.WriteString(gap)
		}
		if !kept[i] {
			cut += len(p.Space) + len(p.Text)
		}
	}
	if cut > 0 {
		text.WriteString(cutNote(cut))
	}

	mark := e.lineMark()
	marked := strings.ReplaceAll(strings.TrimPrefix(text.String(), " "), "\n", "\n"+mark)
	if mark != "" {
		marked = strings.ReplaceAll(marked, mark+"\n", strings.TrimRight(mark, " ")+"\n")
	}
	b.WriteString(e.opening(mark) + marked + "\n")
	return cut
}

func cutNote(size int) string { return " (" + sizeText(size) + " cut)" }

// sizeText is never longer than it is for 999 bytes.
func sizeText(size int) string {
	const kilo = 1000
	switch {
	case size < kilo:
		return fmt.Sprintf("%d bytes", size)
	case size < kilo*kilo:
		return fmt.Sprintf("%.1f kB", float64(size)/kilo)
	}
	return fmt.Sprintf("%.1f MB", float64(size)/kilo/kilo)
}

func (s *section) heading() string {
	if s.title == "" {
		return "\n"
	}
	return "\n## " + s.title + "\n"
}

// restLine counts the entries that are left out.
func (s *section) restLine(count int) string { return fmt.Sprintf("[…] %d more%s\n", count, s.rest) }

// truncateMiddle shortens text to limit bytes by cutting out its middle.
func truncateMiddle(text string, limit int) string {
	if len(text) <= limit {
		return text
	}
	spare := limit - len(gap+" ")
	head := spare * 2 / 3
	tail := len(text) - spare/3
	for head > 0 && !utf8.RuneStart(text[head]) {
		head--
	}
	for tail < len(text) && !utf8.RuneStart(text[tail]) {
		tail++
	}
	return text[:head] + gap + " " + text[tail:]
}

// oneLine makes text one line. It keeps runs of spaces, which a command may need.
func oneLine(text string) string {
	return strings.ReplaceAll(strings.TrimSpace(redact.Plain(text)), "\n", " ")
}

func bullet(format string, args ...any) string { return "- " + oneLine(fmt.Sprintf(format, args...)) }
