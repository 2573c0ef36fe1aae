package plan

import (
	"slices"
	"strings"

	"github.com/yuin/goldmark/ast"
	"github.com/yuin/goldmark/parser"
	"github.com/yuin/goldmark/text"

	"github.com/stepseal/stepseal/handoff"
	"github.com/stepseal/stepseal/handoff/redact"
)

// block is a heading, a paragraph or the first paragraph of a list item.
type block struct {
	line    int
	lines   []string
	heading int    // its level, if it is one
	bullet  bool   // it opens a list item
	box     string // the mark in its checkbox, if it has one; " " for none
	code    bool
	phase   string // the heading that groups it within its section of a note
	owner   *block // the list item that it is inside
}

func (b *block) text() string { return strings.Join(b.lines, "\n") }

const (
	// boxMark is one character, but no letter or digit other than a cross:
	// those are tags and footnotes, like [P] and [1].
	boxMark = `[\[［【]\s*([xXхХｘＸ]|[^\pL\pN\s\]］】]\x{FE0F}?|)\s*[\]］】]`
	// boxEnd follows a box that tidyLine has found. No decoded text holds it.
	boxEnd = "\x00"
	glyphs = `☐□⬜🔲☑✅✔✓☒`
)

var (
	anyBox = pattern(`(?m)(?:^|[-*+|.)])[ \t]*\[[ xX]\](?:\s|$)`)
	// opening is what may stand before a line's text: indent, bullet and box.
	opening = pattern(`^([ \t>]*)([-*+•◦▪▫‣⁃●○■·–—・]|\d{1,9}[.)])?([ \t]*)(?:(` + boxMark + `)|([` + glyphs + `])\x{FE0F}?)?`)
	boxed   = pattern(`^\[(\S*| )\] `)
	wrapper = pattern(`(?i)^\s*</?(?:details|summary|div|section)\b`)
)

func hasBox(text string) bool { return strings.Contains(text, "[") && anyBox().MatchString(text) }

func (r *reader) markdown(source string) error {
	own := strings.HasPrefix(strings.TrimSpace(source), handoff.Marker)
	if strings.Contains(source, "\x1b") { // It was copied from a terminal.
		source = redact.Plain(source)
	}
	source, err := r.tidy(source)
	if err != nil {
		return err
	}
	blocks := r.blocks([]byte(source))
	if isNote(blocks) {
		return r.note(blocks, own)
	}
	return r.checklist(blocks)
}

// tidy rewrites the bullets and boxes that people type, or that word processors
// put in, as Markdown has them. Every line keeps its number.
func (r *reader) tidy(source string) (string, error) {
	const deepest = 200 // The parser's time grows with the square of the depth.
	lines := strings.Split(strings.NewReplacer("\u00a0", " ", "\u3000", "  ", "\u200b", "").Replace(source), "\n")
	margin := commonIndent(lines)
	for i, line := range lines {
		line = strings.TrimPrefix(line, margin)
		if rest := strings.TrimLeft(line, " \t>*+-0123456789.)"); len(line)-len(rest) > deepest && (rest != "" || strings.Trim(line, " \t-*") != "") {
			return "", r.broken(i+1, "the line is nested too deeply")
		}
		lines[i] = tidyLine(line)
		if wrapper().MatchString(line) && !hasBox(line) {
			lines[i] = "" // It would take the list under it for HTML.
		}
	}
	outdent(lines)
	return strings.Join(lines, "\n"), nil
}

func tidyLine(line string) string {
	m := opening().FindStringSubmatch(line[:min(len(line), 300)])
	indent := m[1]
	bullet := m[2]
	gap := m[3]
	box := m[4]
	mark := m[5]
	glyph := m[6]
	rest := line[len(m[0]):]
	foreign := len(bullet) > 1 && bullet[0] >= 0x80
	if foreign || bullet == "" {
		bullet = "-"
	}
	switch {
	case box != "" && (strings.HasPrefix(rest, "(") || strings.HasPrefix(rest, ":")): // A link.
		return line
	case glyph != "" && labelled(rest): // An ornament.
		return indent + m[2] + gap + rest
	case glyph != "" && !strings.ContainsAny(glyph, "☐□⬜🔲"):
		mark = "x"
	case box == "" && glyph == "" && foreign:
		return indent + "- " + rest
	case box == "" && glyph == "":
		return line
	}
	if mark == "" {
		mark = " "
	}
	if digits := len(bullet) - 1; digits > 0 { // Only a list that starts at 1 may follow a line of text.
		bullet = strings.Repeat("0", digits-1) + "1" + bullet[digits:]
	}
	return indent + bullet + " [" + mark + "] " + boxEnd + strings.TrimLeft(rest, " \t")
}

// commonIndent is what all lines begin with, as when a plan was pasted.
func commonIndent(lines []string) string {
	margin := ""
	first := true
	for _, line := range lines {
		rest := strings.TrimLeft(line, " \t")
		if rest == "" {
			continue
		}
		if first {
			margin = line[:len(line)-len(rest)]
			first = false
		}
		for !strings.HasPrefix(line, margin) {
			margin = margin[:len(margin)-1]
		}
	}
	return margin
}

// blocks lists a document's text in order. It parses no inline markup, so that
// titles stay as they were typed.
func (r *reader) blocks(source []byte) []*block {
	w := &walker{reader: r, source: source}
	for i, c := range source {
		if c == '\n' {
			w.breaks = append(w.breaks, i)
		}
	}
	w.walk(parser.NewParser(parser.WithBlockParsers(parser.DefaultBlockParsers()...)).Parse(text.NewReader(source)), nil)
	return w.found
}

type walker struct {
	*reader
	source []byte
	breaks []int // the offset of each line's end
	found  []*block
}

func (w *walker) walk(parent ast.Node, owner *block) {
	for n := parent.FirstChild(); n != nil; n = n.NextSibling() {
		b := w.block(n, owner)
		switch n := n.(type) {
		case *ast.Heading:
			b.heading = n.Level
			if owner == nil && len(b.lines) > 1 { // A rule under a paragraph.
				b.heading = 0
			}
		case *ast.Paragraph, *ast.TextBlock:
		case *ast.FencedCodeBlock, *ast.CodeBlock, *ast.HTMLBlock:
			w.passOver(b, n.Kind() == ast.KindHTMLBlock)
			continue
		default:
			w.walk(n, owner)
			continue
		}
		if len(b.lines) == 0 {
			continue
		}
		if parent.Kind() == ast.KindListItem && n.PreviousSibling() == nil {
			b.bullet, b.heading, owner = true, 0, b
			if m := boxed().FindStringSubmatch(b.lines[0]); m != nil && strings.HasPrefix(b.lines[0][len(m[0]):], boxEnd) {
				b.box = m[1]
				b.lines[0] = b.lines[0][len(m[0]):]
			}
		}
		w.keep(b)
	}
}

func (w *walker) block(n ast.Node, owner *block) *block {
	b := &block{owner: owner}
	for i := range n.Lines().Len() {
		segment := n.Lines().At(i)
		if i == 0 {
			b.line, _ = slices.BinarySearch(w.breaks, segment.Start)
			b.line++
		}
		b.lines = append(b.lines, strings.TrimSpace(string(segment.Value(w.source))))
	}
	return b
}

// keep names the boxes that are in a block but begin no list item, as in a table.
func (w *walker) keep(b *block) {
	for i, line := range b.lines {
		b.lines[i] = strings.ReplaceAll(line, boxEnd, "")
		if (i > 0 || b.box == "") && hasBox(line) {
			w.skip(b.line+i, "a checkbox that begins no list item: %s", excerpt(b.lines[i]))
		}
	}
	w.found = append(w.found, b)
}

// passOver leaves out code and comments. Code under a step describes it.
func (w *walker) passOver(b *block, html bool) {
	code := strings.ReplaceAll(b.text(), boxEnd, "")
	switch boxes := hasBox(code); {
	case boxes && html:
		w.skip(b.line, "the checkboxes in a comment or in HTML: %s", excerpt(code))
	case boxes:
		w.skip(b.line, "the checkboxes in a block of code: %s", excerpt(code))
	case !html && code != "":
		b.lines = strings.Split(code, "\n")
		b.code = true
		w.found = append(w.found, b)
	}
}
