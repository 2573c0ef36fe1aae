package plan

import (
	"strings"
	"unicode/utf8"

	"github.com/stepseal/stepseal/handoff"
	"github.com/stepseal/stepseal/handoff/redact"
)

const (
	// checkboxPattern matches brackets around at most one character. That character
	// is no digit and no letter but an x, because [P] is a tag and [1] a footnote.
	checkboxPattern = `[\[［【]\s*([xXхХｘＸ]|[^\pL\pN\s\]］】]\x{FE0F}?|)\s*[\]］】]`
	// checkboxSentinel marks the end of a checkbox that normalizeListItem found. It
	// cannot come from the file, because decoded text never holds a NUL.
	checkboxSentinel = "\x00"

	// People also draw checkboxes with these characters.
	emptyBoxSymbols  = `☐□⬜🔲`
	tickedBoxSymbols = `☑✅✔✓☒`
)

var (
	anyCheckboxRE = lazyRegexp(`(?m)(?:^|[-*+|.)])[ \t]*\[[ xX]\](?:\s|$)`)
	// linePrefixRE matches what may come before a line's text. Its groups are the
	// fields of linePrefix.
	linePrefixRE = lazyRegexp(`^([ \t>]*)([-*+•◦▪▫‣⁃●○■·–—・]|\d{1,9}[.)])?([ \t]*)` +
		`(?:(` + checkboxPattern + `)|([` + emptyBoxSymbols + tickedBoxSymbols + `])\x{FE0F}?)?`)
	htmlWrapperRE = lazyRegexp(`(?i)^\s*</?(?:details|summary|div|section)\b`)
)

func hasCheckbox(text string) bool {
	return strings.Contains(text, "[") && anyCheckboxRE().MatchString(text)
}

// markdownReader reads a checklist (checklist.go), a handoff note (note.go) or
// stepseal's own handoff.md (handoff.go).
type markdownReader struct{ *builder }

func (r markdownReader) read(source string) error {
	fromStepseal := strings.HasPrefix(strings.TrimSpace(source), handoff.Marker)
	if strings.Contains(source, "\x1b") { // The text was copied from a terminal.
		source = redact.Plain(source)
	}
	if fromStepseal {
		source = shieldQuotations(source)
	}
	source, err := r.normalizeSource(source)
	if err != nil {
		return err
	}
	blocks := parseBlocks([]byte(source), r.builder)
	if !isHandoffNote(blocks) {
		return r.readChecklist(blocks)
	}
	r.readNote(blocks, fromStepseal)
	return nil
}

// normalizeSource rewrites the bullets, checkboxes and spaces that people and word
// processors produce as standard Markdown. Every line keeps its number.
func (r markdownReader) normalizeSource(source string) (string, error) {
	source = strings.NewReplacer("\u00a0", " ", "\u3000", "  ", "\u200b", "").Replace(source)
	lines := strings.Split(source, "\n")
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
	outdentCheckboxes(lines)
	return strings.Join(lines, "\n"), nil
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

// normalizeListItem gives a line a Markdown bullet in place of a typographic one. It
// rewrites any checkbox as "- [x] " or the like, followed by checkboxSentinel.
func normalizeListItem(line string) string {
	prefix, rest := cutLinePrefix(line)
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
	if number != "" {
		// Only a list that starts at 1 may follow a line of text. The zeros keep the
		// number's width, on which nesting depends.
		bullet = strings.Repeat("0", len(number)-1) + "1" + bullet[len(number):]
	} else if isTypographic || bullet == "" {
		bullet = "-"
	}
	return prefix.indent + bullet + " [" + mark + "] " + checkboxSentinel + strings.TrimLeft(rest, " \t")
}
