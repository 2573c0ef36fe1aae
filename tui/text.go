package tui

import (
	"slices"
	"strings"
	"time"
	"unicode"
	"unicode/utf8"

	"github.com/charmbracelet/x/ansi"

	"github.com/stepseal/stepseal/handoff/redact"
)

// width returns the number of terminal cells that s takes.
func width(s string) int { return ansi.StringWidth(s) }

func spaces(n int) string { return strings.Repeat(" ", max(n, 0)) }

// truncate cuts s to at most cols cells, and marks the cut with "…".
func truncate(s string, cols int) string {
	if cols <= 0 {
		return ""
	}
	return ansi.Truncate(s, cols, "…")
}

// truncateLeft is like [truncate], but keeps the end of s, which is the useful part of a path.
func truncateLeft(s string, cols int) string {
	if over := width(s) - cols; over > 0 {
		return truncate(ansi.TruncateLeft(s, over+1, "…"), cols)
	}
	return s
}

// fitWidth truncates or pads s to exactly cols cells.
func fitWidth(s string, cols int) string {
	s = truncate(s, cols)
	return s + spaces(cols-width(s))
}

// justify puts two texts at the two ends of cols cells. If they do not fit, the left one is
// truncated.
func justify(left, right string, cols int) string {
	right = truncate(right, cols)
	if right == "" {
		return fitWidth(left, cols)
	}
	room := cols - width(right)
	return fitWidth(truncate(left, room-1), room) + right
}

// dotCols is the width of the separator that [joinDots] uses.
const dotCols = 3

// joinDots joins the parts that are not empty with " · ".
func joinDots(parts ...string) string {
	return strings.Join(slices.DeleteFunc(parts, func(s string) bool { return s == "" }), muted.render(" · "))
}

// wordWrap makes untrusted text safe to draw, and breaks it between words into lines of at most
// cols cells.
func wordWrap(text string, cols int) []string {
	cols = max(cols, 2)
	var lines []string
	for _, paragraph := range plainLines(text) {
		line := ""
		for word := range strings.FieldsSeq(paragraph) {
			switch {
			case line == "":
				line = word
			case width(line)+1+width(word) <= cols:
				line += " " + word
			default:
				lines = append(lines, line)
				line = word
			}
			if width(line) > cols {
				pieces := hardWrap(line, cols)
				lines = append(lines, pieces[:len(pieces)-1]...)
				line = pieces[len(pieces)-1]
			}
		}
		lines = append(lines, line)
	}
	return lines
}

// wrapIndented is like [wordWrap], but wraps each line under its own indent or bullet.
func wrapIndented(text string, cols int) []string {
	var lines []string
	for _, line := range plainLines(text) {
		body := strings.TrimLeft(line, " ")
		body = strings.TrimPrefix(body, "- ")
		indent := truncate(line[:len(line)-len(body)], cols/2)
		lines = append(lines, hangIndent(indent, wordWrap(body, cols-width(indent)))...)
	}
	return lines
}

// hardWrap makes untrusted text safe to draw, and breaks it into lines of at most cols cells.
// Unlike [wordWrap], it keeps every space, because a person must see exactly what they approve.
func hardWrap(text string, cols int) []string {
	return strings.Split(ansi.Hardwrap(strings.Join(plainLines(text), "\n"), max(cols, 2), true), "\n")
}

// plainLines splits untrusted text into lines without escape sequences or tabs.
func plainLines(text string) []string {
	return strings.Split(strings.ReplaceAll(strings.TrimRight(redact.Plain(text), "\n"), "\t", "    "), "\n")
}

// wrapAtMost wraps untrusted text to at most maxLines lines, and ends with "…" if some is left out.
func wrapAtMost(text string, cols, maxLines int) []string {
	// Truncating first avoids wrapping a long text that would not be shown.
	lines := wordWrap(truncate(redact.Line(text), (cols+1)*(maxLines+1)), cols)
	if len(lines) <= maxLines {
		return lines
	}
	last := truncate(lines[maxLines-1]+" "+lines[maxLines], cols-1)
	lines[maxLines-1] = strings.TrimSuffix(last, "…") + "…"
	return lines[:maxLines]
}

// hangIndent puts a prefix before the first line, and indents the other lines by its width.
func hangIndent(prefix string, lines []string) []string {
	indented := make([]string, len(lines))
	for i, line := range lines {
		indented[i] = prefix + line
		prefix = spaces(width(prefix))
	}
	return indented
}

// labeledLines draws untrusted text beside a label. It returns nil if the text is empty.
func labeledLines(label string, labelCols int, style textStyle, text string, cols int) []string {
	if text == "" {
		return nil
	}
	return hangIndent(muted.render(fitWidth(label, labelCols)), style.renderAll(wordWrap(text, cols-labelCols)))
}

// asSentence turns a message from the host, which is written like a Go error, into a sentence. An
// id or a path at the start keeps its case, and a path at the end gets no full stop.
func asSentence(text string) string {
	text = redact.Line(text)
	if text == "" {
		return ""
	}

	firstWord, _, _ := strings.Cut(text, " ")
	firstWord = strings.TrimRight(firstWord, ",:;")
	isOrdinaryWord := !strings.ContainsFunc(firstWord, func(r rune) bool { return !unicode.IsLower(r) })
	if isOrdinaryWord {
		first, size := utf8.DecodeRuneInString(text)
		text = string(unicode.ToUpper(first)) + text[size:]
	}

	last, _ := utf8.DecodeLastRuneInString(text)
	endsWithPath := strings.Contains(lastWord(text), "/")
	if strings.ContainsRune(".?!…", last) || endsWithPath {
		return text
	}
	return text + "."
}

func lastWord(text string) string { return text[strings.LastIndexByte(text, ' ')+1:] }

// quoted puts a title in quotation marks, and shortens it so that it can stand in a heading.
func quoted(title string) string {
	const maxTitleCols = 40
	return "“" + truncate(redact.Line(title), maxTitleCols) + "”"
}

// formatTime returns the time of day, with the date if that is not today. Unlike "4 min ago", the
// result stays correct without a timer to redraw it.
func formatTime(at, now time.Time) string {
	at = at.In(now.Location())
	if at.Format(time.DateOnly) == now.Format(time.DateOnly) {
		return at.Format("15:04")
	}
	return at.Format("2 Jan 15:04")
}
