package plan

import (
	"strings"
	"unicode/utf8"

	"github.com/stepseal/stepseal/handoff/lazy"
)

// This file rewrites what people type as the standard Markdown that they meant. indent.go repairs indentation and fences.

const (
	// checkboxPattern matches brackets around at most one character. That character
	// is no digit and no letter but an x, because [P] is a tag and [1] a footnote.
	checkboxPattern = `[\[［【]\s*([xXхХｘＸ]|[^\pL\pN\s\]］】]\x{FE0F}?|)\s*[\]］】]`
	// checkboxSentinel marks the end of a checkbox that normalizeListItem found. It is
	// doubled after a drawn one, and also starts a heading that was a bold line. It cannot
	// come from the file, because decoded text never holds a NUL.
	checkboxSentinel = "\x00"

	// People also draw checkboxes with these characters.
	emptyBoxSymbols  = `☐□⬜🔲`
	tickedBoxSymbols = `☑✅✔✓☒`
)

var (
	anyCheckboxRE = lazy.Regexp(`(?m)(?:^|[-*+|.)])[ \t]*\[[ xX]\](?:\s|$)`)
	// linePrefixRE matches what may come before a line's text. Its groups are the
	// fields of linePrefix.
	linePrefixRE = lazy.Regexp(`^([ \t>]*)([-*+•◦▪▫‣⁃●○■·–—・]|\d{1,9}[.)])?([ \t]*)` +
		`(?:(` + checkboxPattern + `)|([` + emptyBoxSymbols + tickedBoxSymbols + `])\x{FE0F}?)?`)
	htmlWrapperRE = lazy.Regexp(`(?i)^\s*</?(?:details|summary|div|section)\b`)
)

func hasCheckbox(text string) bool {
	return strings.Contains(text, "[") && anyCheckboxRE().MatchString(text)
}

// normalizeSource rewrites the bullets, checkboxes and spaces that people and word
// processors produce as standard Markdown. Every line keeps its number.
func (r markdownReader) normalizeSource(source string) (string, error) {
	lines := strings.Split(plainSpaces(source), "\n")
	indent := commonIndent(lines)
	for i, line := range lines {
		line = strings.TrimPrefix(line, indent)
		if isNestedTooDeeply(line) {
			return "", r.errorAt(i+1, "the line is nested too deeply")
		}
		if htmlWrapperRE().MatchString(line) && !hasCheckbox(line) {
			lines[i] = "" // Markdown would read the list under such a tag as HTML.
		} else {
			lines[i] = normalizeListItem(line)
		}
	}
	separateLists(lines)
	separateLabels(lines)
	lengthenOuterFences(lines)
	outdentCheckboxes(lines)
	return strings.Join(lines, "\n"), nil
}

// separateLists keeps a list that starts from "0." or goes on from "5." apart from the line above it. Markdown
// would otherwise take that list for more of the same paragraph. A line like "**Phase 2**" becomes a heading.
func separateLists(lines []string) {
	for i := 1; i < len(lines); i++ {
		number := leadingRun(lines[i], digits)
		if number == "" || strings.TrimLeft(number, "0") == "1" || !strings.HasPrefix(lines[i][len(number):], ". ") {
			continue
		}
		if strings.HasPrefix(lines[i-1], "**") && isStepLine(lines[i-1]) {
			lines[i-1] = "# " + checkboxSentinel + lines[i-1]
		} else if number == "0" && strings.HasSuffix(lines[i-1], ":") {
			lines[i] = "1" + lines[i][1:]
		}
	}
}

// separateLabels makes a list item of a line like "Now: a" that stands below a checkbox and is not indented
// under it. Markdown would otherwise take that line for more of the checkbox's text.
func separateLabels(lines []string) {
	itemIndent := -1 // that of the line above, if it is a checkbox or has become an item
	for i, line := range lines {
		text := strings.TrimLeft(line, " \t")
		switch {
		case strings.Contains(line, checkboxSentinel):
			itemIndent = indentWidth(line)
		case indentWidth(line) <= itemIndent && bulletWidth(text) == 0 && !strings.HasPrefix(text, "#") && plainLabelKind(text).holdsSteps():
			lines[i] = "- " + text
			itemIndent = indentWidth(line)
		default:
			itemIndent = -1
		}
	}
}

// isNestedTooDeeply protects the Markdown parser, whose time grows with the square
// of the depth. A long horizontal rule is not nesting.
func isNestedTooDeeply(line string) bool {
	const maxPrefixBytes = 200
	isRule := strings.Trim(line, " \t-*") == ""
	return !isRule && len(leadingRun(line, " \t>*+-0123456789.)")) > maxPrefixBytes
}

// linePrefix is what comes before a line's text. Any field may be empty.
type linePrefix struct {
	indent   string
	bullet   string // a bullet or a number
	gap      string // the spaces after the bullet
	brackets string // a checkbox in brackets, such as "[x]"
	mark     string // the character inside those brackets
	symbol   string // a drawn checkbox, such as "☐"
}

func cutLinePrefix(line string) (prefix linePrefix, rest string) {
	const maxScanBytes = 300
	m := linePrefixRE().FindStringSubmatch(line[:min(len(line), maxScanBytes)])
	prefix = linePrefix{indent: m[1], bullet: m[2], gap: m[3], brackets: m[4], mark: m[5], symbol: m[6]}
	return prefix, line[len(m[0]):]
}

// secondBulletRE matches an item like "1. - [x]".
var secondBulletRE = lazy.Regexp(`^(\s*\d+[.)] +)[-*+] +(\[[ xX]\])`)

// boldCheckboxRE matches an item like "- **[x] Title**".
var boldCheckboxRE = lazy.Regexp(`^(\s*(?:[-*+]|\d+[.)]) +)\*\*(\[[ xX]\])(?:\*\*| *(.))`)

// withPlainCheckbox moves a list item's checkbox out of the bold text that it starts, and removes
// a bullet between the item's number and its checkbox.
func withPlainCheckbox(line string) string {
	if !strings.Contains(line, "[") {
		return line
	}
	line = strings.Replace(line, `]\* `, "]* ", 1) // A formatter has escaped the star of an optional task.
	line = secondBulletRE().ReplaceAllString(line, "$1$2")
	match := boldCheckboxRE().FindStringSubmatch(line)
	switch {
	case match == nil:
		return line
	case match[3] == "":
		return match[1] + match[2] + line[len(match[0]):]
	}
	return match[1] + match[2] + " **" + match[3] + line[len(match[0]):]
}

// normalizeListItem gives a line a Markdown bullet in place of a typographic one. It
// rewrites any checkbox as "- [x] " or the like, followed by checkboxSentinel.
func normalizeListItem(line string) string {
	prefix, rest := cutLinePrefix(withPlainCheckbox(line))
	isTypographic := prefix.bullet != "" && prefix.bullet[0] >= utf8.RuneSelf
	if prefix.brackets == "" && prefix.symbol == "" {
		if isTypographic {
			return prefix.indent + "- " + rest
		}
		return line
	}
	if prefix.brackets != "" && (strings.HasPrefix(rest, "(") || strings.HasPrefix(rest, ":")) {
		return line // The brackets are a link.
	}
	if prefix.symbol != "" && hasStepLabel(rest) {
		return prefix.indent + prefix.bullet + prefix.gap + rest // The symbol only decorates the label.
	}

	mark := prefix.mark
	if strings.ContainsAny(prefix.symbol, tickedBoxSymbols) {
		mark = "x"
	} else if mark == "" {
		mark = " "
	}

	bullet := prefix.bullet
	number := leadingRun(bullet, digits)
	if number != "" && prefix.symbol != "" && mark == "x" {
		// A tick in a numbered list only marks one of its items, which keeps its number.
		return prefix.indent + bullet + " [x] " + checkboxSentinel + checkboxSentinel + strings.TrimLeft(rest, " \t")
	}
	if number != "" {
		// Only a list that starts at 1 may follow a line of text. The zeros keep the
		// number's width, on which nesting depends.
		bullet = strings.Repeat("0", len(number)-1) + "1" + bullet[len(number):]
	} else if isTypographic || bullet == "" {
		bullet = "-"
	}
	sentinel := checkboxSentinel
	if prefix.symbol != "" {
		sentinel += checkboxSentinel
	}
	return prefix.indent + bullet + " [" + mark + "] " + sentinel + strings.TrimLeft(rest, " \t")
}
