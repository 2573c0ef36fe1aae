package plan

import "strings"

// listLevel is a list item that later lines may be nested in.
type listLevel struct {
	indent        int // the column of its bullet, as typed
	contentIndent int // the column of its text, after the shift
	shift         int // how far it was moved to the left
}

// outdentCheckboxes moves a checkbox to the left if it is indented so far that
// Markdown would read it as code, or as part of the line above. The lines that are
// nested in that checkbox move with it.
func outdentCheckboxes(lines []string) {
	const codeIndent = 4
	open := []listLevel{{indent: -1}}
	fence := "" // the opening fence, while inside a code block
	for i, line := range lines {
		rest := strings.TrimLeft(line, " \t")
		if rest == "" {
			continue
		}
		indent := indentWidth(line)
		for fence == "" && open[len(open)-1].indent >= indent {
			open = open[:len(open)-1]
		}
		parent := open[len(open)-1]
		shift := min(parent.shift, indent)

		bullet := bulletWidth(rest)
		switch {
		case fence != "":
			if strings.HasPrefix(rest, fence) {
				fence = ""
			}
		case opensFence(rest):
			fence = leadingRun(rest, rest[:1])
		case bullet > 0:
			isTooDeep := indent-shift >= parent.contentIndent+codeIndent
			if isTooDeep && strings.Contains(rest, checkboxSentinel) {
				shift = indent - parent.contentIndent
			}
			open = append(open, listLevel{indent: indent, contentIndent: indent - shift + bullet, shift: shift})
		}
		if shift > 0 {
			lines[i] = strings.Repeat(" ", indent-shift) + rest
		}
	}
}

// lengthenOuterFences repairs a fenced block that quotes other fenced blocks with a fence of
// the same length. Markdown would end it at the first inner block, and read the quoted headings
// as the document's own.
func lengthenOuterFences(lines []string) {
	const fence = "```"
	start, depth := 0, 0
	quotesFences := false
	for i, line := range lines {
		text := strings.TrimSpace(line)
		if !strings.HasPrefix(text, fence) || !opensFence(text) {
			continue
		}
		ticks := leadingRun(text, "`")
		switch {
		case depth == 0:
			start, depth, quotesFences = i, 1, false
		case len(ticks) < len(leadingRun(strings.TrimSpace(lines[start]), "`")):
			// A shorter fence is quoted correctly.
		case text != ticks:
			depth++
			quotesFences = true
		default:
			depth--
			if depth == 0 && quotesFences {
				lines[start] = strings.Replace(lines[start], fence, fence+fence, 1)
				lines[i] = strings.Replace(line, fence, fence+fence, 1)
			}
		}
	}
}

// opensFence reports whether text opens a fenced code block. Backticks that close on
// the same line are a code span instead.
func opensFence(text string) bool {
	if strings.HasPrefix(text, "~~~") {
		return true
	}
	return strings.HasPrefix(text, "```") && !strings.Contains(strings.TrimLeft(text, "`"), "`")
}

// indentWidth returns the number of columns that a line's spaces and tabs take.
func indentWidth(line string) int {
	const tabWidth = 4
	width := 0
	for _, c := range leadingRun(line, " \t") {
		if c == '\t' {
			width += tabWidth - width%tabWidth
		} else {
			width++
		}
	}
	return width
}

// bulletWidth returns the width of the bullet or number that text starts with,
// including the space after it. It returns zero if text is not a list item.
func bulletWidth(text string) int {
	number := leadingRun(text, digits)
	rest := text[len(number):]
	marks := "-*+"
	if number != "" {
		marks = ".)"
	}
	if len(rest) < 2 || !strings.Contains(marks, rest[:1]) || rest[1] != ' ' {
		return 0
	}
	return len(number) + 2
}

// commonIndent returns the indentation that all lines share, as a pasted plan often has.
func commonIndent(lines []string) string {
	common := ""
	isFirst := true
	for _, line := range lines {
		indent := leadingRun(line, " \t")
		if indent == line {
			continue // The line is blank.
		}
		if isFirst {
			common = indent
			isFirst = false
		}
		for !strings.HasPrefix(line, common) {
			common = common[:len(common)-1]
		}
	}
	return common
}
