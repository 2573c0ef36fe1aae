package testedit

import (
	"cmp"
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/stepseal/stepseal/handoff/lazy"
)

// region is a range of lines that may hold tests, in a file of code.
type region struct {
	key        string // the same in each version of the file
	start, end int
	// isDoc is true for an item's documentation, which may be empty and cannot stand without the item.
	isDoc bool
}

var (
	rustTestAttribute = lazy.Regexp(`^\s*#\[(cfg\((all\()?test\b|(\w+::)*(test|rstest|test_case)\b)`)
	rustItem          = lazy.Regexp(`^\s*(?:pub(?:\([^)]*\))?\s+)?(?:(?:async|unsafe|const|extern)\s+)*` +
		`(fn|mod|struct|enum|trait|type|impl|const|static|use|macro_rules!)[\s<]+(\w+)`)
	pythonItem     = lazy.Regexp(`^\s*(?:async\s+)?(?:def|class)\s+(\w+)`)
	pythonTest     = lazy.Regexp(`^(def test_|class \w+\(.*TestCase\))`)
	inlineTest     = lazy.Regexp("(?m)^\\s*(>>> |#\\[.*test|//[/!].*(```|~~~))|^def test_|^class .*TestCase\\)")
	inSourceVitest = lazy.Regexp(`(?m)^if \(import\.meta\.vitest\)`)
	example        = lazy.Regexp("(?m)^\\s*>>> |```|~~~")
)

func hasInlineTests(file File) bool {
	extension := path.Ext(file.Path)
	if isSource(file.Path) && (inSourceVitest().MatchString(file.Old) || inSourceVitest().MatchString(file.New)) {
		return true
	}
	return (extension == ".rs" || extension == ".py") && (inlineTest().MatchString(file.Old) || inlineTest().MatchString(file.New))
}

// spliceRegions replaces the regions of code with those of tests that have the same keys.
func spliceRegions(code, tests string, find func(lines []string) []region) string {
	codeLines := strings.SplitAfter(code, "\n")
	testLines := strings.SplitAfter(tests, "\n")
	testRegions := numbered(find(testLines))
	replacements := map[string]string{}
	for _, r := range testRegions {
		replacements[r.key] = strings.Join(testLines[r.start:r.end], "")
	}

	var spliced strings.Builder
	next := 0
	for _, r := range numbered(find(codeLines)) {
		own := strings.Join(codeLines[r.start:r.end], "")
		replacement, isInBoth := replacements[r.key]
		delete(replacements, r.key)
		if r.isDoc && (!isInBoth || !example().MatchString(own+replacement)) {
			continue
		}
		spliced.WriteString(strings.Join(codeLines[next:r.start], ""))
		spliced.WriteString(replacement)
		next = r.end
	}
	spliced.WriteString(strings.Join(codeLines[next:], ""))
	for _, r := range testRegions {
		if text, isLeft := replacements[r.key]; isLeft && !r.isDoc {
			spliced.WriteString("\n" + text)
		}
	}
	return spliced.String()
}

// numbered makes repeated keys distinct.
func numbered(regions []region) []region {
	seen := map[string]int{}
	for i, r := range regions {
		seen[r.key]++
		regions[i].key = fmt.Sprint(r.key, " ", seen[r.key])
	}
	return regions
}

// rustRegions finds the items that exist only in tests, and each other item's documentation.
func rustRegions(lines []string) []region {
	start := max(slices.IndexFunc(lines, func(line string) bool {
		return hasPrefix(line, "//!", "///") || (strings.TrimSpace(line) != "" && !hasPrefix(line, "//", "#!["))
	}), 0)
	next := skipLines(lines, start, "//!")
	regions := []region{{key: "crate", start: start, end: next, isDoc: true}}
	for next < len(lines) {
		start = next
		docEnd := skipLines(lines, start, "///")
		item := docEnd
		for item < len(lines) && hasPrefix(lines[item], "#[", "//") && !rustItem().MatchString(afterAttributes(lines[item])) {
			item++
		}
		if item == len(lines) {
			break
		}
		next = item + 1
		name := rustItem().FindStringSubmatch(afterAttributes(lines[item]))
		if name == nil {
			continue
		}
		r := region{key: name[1] + " " + name[2], start: start, end: docEnd, isDoc: true}
		if slices.ContainsFunc(lines[docEnd:next], rustTestAttribute().MatchString) {
			next = rustItemEnd(lines, item)
			r = region{key: "test " + r.key, start: start, end: next}
		}
		regions = append(regions, r)
	}
	return regions
}

var (
	leadingAttributes = lazy.Regexp(`^\s*(#\[[^\]]*\]\s*)+`)
	rustToken         = lazy.Regexp(`(?s)//[^\n]*|/\*.*?\*/|r##".*?"##|r#".*?"#|\br"[^"]*"|"(?:\\.|[^"\\])*"|'(?:\\.|[^'\\])'|[{};]`)
)

func afterAttributes(line string) string { return leadingAttributes().ReplaceAllString(line, "") }

// rustItemEnd returns the line after the item that begins at a line.
func rustItemEnd(lines []string, start int) int {
	text := strings.Join(lines[start:], "")
	depth := 0
	for offset := 0; ; {
		match := rustToken().FindStringIndex(text[offset:])
		if match == nil {
			return len(lines)
		}
		token := text[offset+match[0] : offset+match[1]]
		offset += match[1]
		switch token {
		case "{":
			depth++
		case "}":
			depth--
		}
		if depth == 0 && (token == "}" || token == ";") {
			return start + strings.Count(text[:offset], "\n") + 1
		}
	}
}

// pythonRegions finds the tests in a module, and the docstrings of everything else.
func pythonRegions(lines []string) []region {
	first := max(slices.IndexFunc(lines, func(line string) bool { return strings.TrimSpace(line) != "" && !hasPrefix(line, "#") }), 0)
	next := docstringEnd(lines, first)
	regions := []region{{key: "module", start: first, end: next, isDoc: true}}
	class := ""
	for next < len(lines) {
		start := next
		next++
		name := pythonItem().FindStringSubmatch(lines[start])
		if name == nil {
			continue
		}
		if indentOf(lines[start]) == 0 {
			class = name[1]
		}
		// A function such as test_connection is no test unless it asserts something.
		if pythonTest().MatchString(lines[start]) && strings.Contains(strings.Join(lines[start:blockEnd(lines, start)], ""), "assert") {
			next = blockEnd(lines, start)
			for start > regions[len(regions)-1].end && hasPrefix(lines[start-1], "@") {
				start--
			}
			regions = append(regions, region{key: "test " + name[1], start: start, end: next})
			continue
		}
		body := signatureEnd(lines, start)
		if body < 0 {
			continue
		}
		next = docstringEnd(lines, body)
		regions = append(regions, region{key: class + "." + name[1], start: body, end: next, isDoc: true})
	}
	return regions
}

// vitestRegions finds the blocks that only Vitest runs.
func vitestRegions(lines []string) []region {
	var regions []region
	for i, text := range lines {
		if inSourceVitest().MatchString(text) {
			regions = append(regions, region{key: "vitest", start: i, end: blockEnd(lines, i)})
		}
	}
	return regions
}

// signatureEnd returns the line on which a definition's body begins, or -1 if it has no line of its own.
func signatureEnd(lines []string, start int) int {
	depth := 0
	for i := start; i < len(lines); i++ {
		line, _, _ := strings.Cut(lines[i], " #")
		depth += strings.Count(line, "(") - strings.Count(line, ")")
		if depth > 0 {
			continue
		}
		if strings.HasSuffix(strings.TrimSpace(line), ":") {
			return i + 1
		}
		break
	}
	return -1
}

var docstringStart = lazy.Regexp(`^\s*[rRuU]?("""|''')`)

// docstringEnd returns the line after a docstring, or start if none begins there.
func docstringEnd(lines []string, start int) int {
	if start >= len(lines) {
		return start
	}
	match := docstringStart().FindStringSubmatch(lines[start])
	if match == nil {
		return start
	}
	quotes := 0
	for i := start; i < len(lines); i++ {
		quotes += strings.Count(lines[i], match[1])
		if quotes >= 2 {
			return i + 1
		}
	}
	return len(lines)
}

// blockEnd returns the line after the last one that is indented below start, or that closes its brackets.
func blockEnd(lines []string, start int) int {
	last := start
	for i := start + 1; i < len(lines); i++ {
		if strings.TrimSpace(lines[i]) == "" {
			continue
		}
		depth := cmp.Compare(indentOf(lines[i]), indentOf(lines[start]))
		if depth < 0 || (depth == 0 && !hasPrefix(lines[i], ")", "}", "]")) {
			break
		}
		last = i
	}
	return last + 1
}

func skipLines(lines []string, start int, prefix string) int {
	for start < len(lines) && hasPrefix(lines[start], prefix) {
		start++
	}
	return start
}

// hasPrefix reports whether a line begins with one of the prefixes, after its indentation.
func hasPrefix(line string, prefixes ...string) bool {
	line = strings.TrimSpace(line)
	return slices.ContainsFunc(prefixes, func(prefix string) bool { return strings.HasPrefix(line, prefix) })
}

func indentOf(line string) int { return len(line) - len(strings.TrimLeft(line, " \t")) }
