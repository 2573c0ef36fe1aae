package plan

import "strings"

// outdent moves left each checkbox that is indented so far that Markdown would
// take it for code or for the line above, and with it what stands under it.
func outdent(lines []string) {
	type level struct{ indent, content, shift int } // of a list item; content is after the shift
	const codeIndent = 4
	open := []level{{indent: -1}}
	fence := ""
	for i, line := range lines {
		rest := strings.TrimLeft(line, " \t")
		if rest == "" {
			continue
		}
		indent := columns(line[:len(line)-len(rest)])
		for fence == "" && open[len(open)-1].indent >= indent {
			open = open[:len(open)-1]
		}
		parent := open[len(open)-1]
		shift := min(parent.shift, indent)
		switch bullet := bulletWidth(rest); {
		case fence != "":
			if strings.HasPrefix(rest, fence) {
				fence = ""
			}
		case strings.HasPrefix(rest, "~~~"), strings.HasPrefix(rest, "```") && !strings.Contains(strings.TrimLeft(rest, "`"), "`"):
			fence = rest[:len(rest)-len(strings.TrimLeft(rest, rest[:1]))]
		case bullet > 0:
			if indent-shift >= parent.content+codeIndent && strings.Contains(rest, boxEnd) {
				shift = indent - parent.content
			}
			open = append(open, level{indent, indent - shift + bullet, shift})
		}
		if shift > 0 {
			lines[i] = strings.Repeat(" ", indent-shift) + rest
		}
	}
}

func columns(indent string) (n int) {
	for _, c := range indent {
		n++
		if c == '\t' {
			n = (n + 3) / 4 * 4
		}
	}
	return n
}

// bulletWidth is that of the bullet or number and the space after it, or zero.
func bulletWidth(text string) int {
	rest := strings.TrimLeft(text, "0123456789")
	marks := "-*+"
	if len(rest) < len(text) {
		marks = ".)"
	}
	if len(rest) < 2 || !strings.Contains(marks, rest[:1]) || rest[1] != ' ' {
		return 0
	}
	return len(text) - len(rest) + 2
}
