package digest

import (
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/stepseal/stepseal/handoff/redact"
)

// Weight says how much a piece of text matters to the next agent. The lightest is cut first.
type Weight uint8

// These are the weights, from the lightest to the heaviest.
const (
	Noise     Weight = iota // a pasted log, a "continue"
	Detail                  // the body of a long text
	Context                 // a question, a finding
	Statement               // the user's ordinary words; the agent's latest account
	Decision                // a choice, an answer, a refusal
	Rule                    // something demanded or forbidden
	Standing                // a rule for all later work; acceptance criteria
	Vital                   // what was asked last; a pinned entry
)

// Piece is a sentence or a line. A text is cut only between its pieces.
type Piece struct {
	// Space is the white space before Text. It is empty, a space, or line breaks and an indent.
	Space  string
	Text   string
	Weight Weight
	// Repeats is the same for pieces that say the same thing, of which only the latest
	// matters. It is zero for a piece that is not compared.
	Repeats uint64
}

// Pieces is a text that can be cut. It holds no escape sequences.
type Pieces []Piece

// String returns the whole text.
func (ps Pieces) String() string {
	var b strings.Builder
	for i, p := range ps {
		if i > 0 {
			b.WriteString(p.Space)
		}
		b.WriteString(p.Text)
	}
	return b.String()
}

// Heaviest returns the greatest weight of any piece.
func (ps Pieces) Heaviest() Weight {
	heaviest := Noise
	for _, p := range ps {
		heaviest = max(heaviest, p.Weight)
	}
	return heaviest
}

// Raised returns a copy in which the heaviest pieces, up to about size bytes of them,
// weigh at least weight. Noise is raised only if there is nothing else.
func (ps Pieces) Raised(weight Weight, size int) Pieces {
	raised := slices.Clone(ps)
	isAllNoise := ps.Heaviest() == Noise
	for lighter := range Vital + 1 {
		for i, p := range ps {
			if p.Weight == Vital-lighter && size > 0 && (p.Weight > Noise || isAllNoise) {
				raised[i].Weight = max(p.Weight, weight)
				raised[i].Repeats = 0
				size -= len(p.Text)
			}
		}
	}
	return raised
}

// AtMost returns a copy in which no piece weighs more than weight.
func (ps Pieces) AtMost(weight Weight) Pieces {
	lowered := slices.Clone(ps)
	for i := range lowered {
		lowered[i].Weight = min(lowered[i].Weight, weight)
	}
	return lowered
}

// ration lets only about size bytes keep a weight, half from each end of the text. The
// others get the next weight down. So one long text cannot crowd out many short ones.
func (ps Pieces) ration(weight Weight, size int) {
	total := 0
	for _, p := range ps {
		if p.Weight == weight {
			total += len(p.Text)
		}
	}
	before := 0
	for i, p := range ps {
		if p.Weight != weight {
			continue
		}
		after := total - before - len(p.Text)
		if before >= size/2 && after >= size/2 {
			ps[i].Weight--
		}
		before += len(p.Text)
	}
}

const (
	// maxPieceBytes is the length at which a sentence is divided even though it has not ended.
	maxPieceBytes = 320
	// maxIndent keeps the nesting of lists and code, and drops a terminal's margins.
	maxIndent = 12
	// minWrappedBytes is the shortest line that may have been wrapped to fit a width.
	minWrappedBytes = 50
)

// line is a line of a text that is not blank.
type line struct {
	space    string // as in [Piece]
	text     string
	isFenced bool // it is in a Markdown code block, or is one of its fences
}

// splitLines returns the lines of a text. A sentence that was wrapped stays one line.
func splitLines(text string) []line {
	var lines []line
	breaks := "\n"
	inFence := false
	previous := ""
	for raw := range strings.Lines(redact.Plain(text)) {
		trimmed := strings.TrimSpace(raw)
		if trimmed == "" {
			breaks = "\n\n"
			previous = ""
			continue
		}
		indent := len(raw) - len(strings.TrimLeft(raw, " \t"))
		isFence := strings.HasPrefix(trimmed, "```") && strings.Count(trimmed, "```") == 1
		space := breaks + raw[:min(indent, maxIndent)]
		switch {
		case inFence && (isFence || strings.HasPrefix(previous, "```")):
			lines[len(lines)-1].text += space + trimmed // A fence is no use without its code.
		case !inFence && isWrapped(previous, trimmed) && len(lines[len(lines)-1].text) < 2*maxPieceBytes:
			lines[len(lines)-1].text += "\n" + trimmed
		default:
			lines = append(lines, line{space: space, text: trimmed, isFenced: inFence || isFence})
		}
		inFence = inFence != isFence
		breaks = "\n"
		previous = trimmed
	}
	return lines
}

// isWrapped reports whether a line of prose goes on in the next.
func isWrapped(first, next string) bool {
	last, _ := utf8.DecodeLastRuneInString(first)
	start, _ := utf8.DecodeRuneInString(next)
	isUnfinished := len(first) >= minWrappedBytes && (unicode.IsLetter(last) || last == ',')
	return isUnfinished && unicode.IsLower(start) && listLabel(next) == "" && !looksPasted(first) && !looksPasted(next)
}

// pieces divides a line into sentences, and weighs each.
func (l line) pieces(weigh func(sentence string) Weight) Pieces {
	var pieces Pieces
	space := l.space
	for rest := l.text; rest != ""; {
		end := sentenceEnd(rest)
		pieces = append(pieces, Piece{Space: space, Text: rest[:end], Weight: weigh(rest[:end])})
		next := strings.TrimLeft(rest[end:], " \t\n")
		space = rest[end : len(rest)-len(next)]
		rest = next
	}
	return pieces
}

// sentenceEnd returns the length of the first sentence, or of its first part if it is very long.
func sentenceEnd(text string) int {
	const minSentenceBytes = 8 // A list's "1." is no sentence.
	lastSpace := 0
	for i, r := range text {
		end := i + utf8.RuneLen(r)
		switch {
		case end > maxPieceBytes && lastSpace > maxPieceBytes/2:
			return lastSpace
		case end > maxPieceBytes:
			return i
		case r == ' ':
			lastSpace = i
		case r == '。', r == '！', r == '？', r == '।':
			return end
		case r == '.', r == '!', r == '?', r == '؟':
			isBeforeSpace := end < len(text) && (text[end] == ' ' || text[end] == '\n')
			if isBeforeSpace && end >= minSentenceBytes && !endsInAbbreviation(text[:end]) {
				return end
			}
		}
	}
	return len(text)
}

func endsInAbbreviation(text string) bool {
	return slices.ContainsFunc([]string{"e.g.", "i.e.", " vs.", " etc.", "z.B.", ".."}, func(s string) bool { return strings.HasSuffix(text, s) })
}

// Split divides a text into pieces of one weight.
func Split(text string, weight Weight) Pieces {
	var pieces Pieces
	for _, l := range splitLines(text) {
		pieces = append(pieces, l.pieces(func(string) Weight { return weight })...)
	}
	return pieces
}

// Shorten returns a text as one line of at most about size bytes.
func Shorten(text string, size int) string {
	text = redact.Line(text)
	if len(text) <= size {
		return text
	}
	if space := strings.LastIndexByte(text[:size], ' '); space > size/2 {
		size = space
	}
	return strings.ToValidUTF8(text[:size], "") + "…"
}
