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

func width(s string) int { return ansi.StringWidth(s) }

func blanks(n int) string { return strings.Repeat(" ", max(n, 0)) }

// clip cuts s to at most w cells, and marks the cut.
func clip(s string, w int) string {
	if w <= 0 {
		return ""
	}
	return ansi.Truncate(s, w, "…")
}

// clipLeft keeps the end of s, which for a path is the part that matters.
func clipLeft(s string, w int) string {
	if over := width(s) - w; over > 0 {
		return clip(ansi.TruncateLeft(s, over+1, "…"), w)
	}
	return s
}

// fit makes s exactly w cells wide.
func fit(s string, w int) string {
	s = clip(s, w)
	return s + blanks(w-width(s))
}

// spread puts two texts at the ends of w cells. The left one gives way.
func spread(left, right string, w int) string {
	right = clip(right, w)
	if right == "" {
		return fit(left, w)
	}
	room := w - width(right)
	return fit(clip(left, room-1), room) + right
}

// dotted joins the parts that are not empty.
func dotted(parts ...string) string {
	return strings.Join(slices.DeleteFunc(parts, func(s string) bool { return s == "" }), muted.of(" · "))
}

// wrap makes untrusted text into lines of at most w cells, broken between words.
func wrap(text string, w int) []string {
	w = max(w, 2)
	var lines []string
	for _, paragraph := range plainLines(text) {
		line := ""
		for word := range strings.FieldsSeq(paragraph) {
			switch {
			case line == "":
				line = word
			case width(line)+1+width(word) <= w:
				line += " " + word
			default:
				lines = append(lines, line)
				line = word
			}
			if width(line) > w {
				pieces := fold(line, w)
				lines = append(lines, pieces[:len(pieces)-1]...)
				line = pieces[len(pieces)-1]
			}
		}
		lines = append(lines, line)
	}
	return lines
}

// fold makes untrusted text into lines of at most w cells, keeping every
// character: what a person approves must be seen exactly.
func fold(text string, w int) []string {
	return strings.Split(ansi.Hardwrap(strings.Join(plainLines(text), "\n"), max(w, 2), true), "\n")
}

func plainLines(text string) []string {
	return strings.Split(strings.ReplaceAll(strings.TrimRight(redact.Plain(text), "\n"), "\t", "    "), "\n")
}

// brief wraps untrusted text to at most n lines.
func brief(text string, w, n int) []string {
	lines := wrap(clip(redact.Line(text), (w+1)*(n+1)), w)
	if len(lines) > n {
		lines[n-1] = clip(lines[n-1]+" "+lines[n], w-1)
		lines[n-1] = strings.TrimSuffix(lines[n-1], "…") + "…"
	}
	return lines[:min(len(lines), n)]
}

// hang puts a lead before the first line, and indents the others to match.
func hang(lead string, lines []string) []string {
	hung := make([]string, len(lines))
	for i, line := range lines {
		hung[i] = lead + line
		lead = blanks(width(lead))
	}
	return hung
}

// fact is untrusted text beside a label, or nothing if there is no text.
func fact(label string, column int, r role, text string, w int) []string {
	if text == "" {
		return nil
	}
	return hang(muted.of(fit(label, column)), r.each(wrap(text, w-column)))
}

// sentence makes one of the host's messages, which are written as Go errors
// are, into a sentence. One that starts with an id or a path keeps its case.
func sentence(text string) string {
	text = redact.Line(text)
	if text == "" {
		return ""
	}
	word, _, _ := strings.Cut(text, " ")
	if !strings.ContainsFunc(strings.TrimRight(word, ",:;"), func(r rune) bool { return !unicode.IsLower(r) }) {
		first, size := utf8.DecodeRuneInString(text)
		text = string(unicode.ToUpper(first)) + text[size:]
	}
	if last, _ := utf8.DecodeLastRuneInString(text); strings.ContainsRune(".?!…", last) || strings.Contains(lastWord(text), "/") {
		return text
	}
	return text + "."
}

func lastWord(text string) string { return text[strings.LastIndexByte(text, ' ')+1:] }

// clock says when something was. Unlike "4 min ago", it stays true without a timer.
func clock(at, now time.Time) string {
	at = at.In(now.Location())
	if at.Format(time.DateOnly) == now.Format(time.DateOnly) {
		return at.Format("15:04")
	}
	return at.Format("2 Jan 15:04")
}
