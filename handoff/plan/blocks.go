package plan

import (
	"slices"
	"strings"

	"github.com/yuin/goldmark/ast"
	"github.com/yuin/goldmark/parser"
	"github.com/yuin/goldmark/text"

	"github.com/stepseal/stepseal/handoff/lazy"
)

// block is a heading, a paragraph or a piece of code in a Markdown document.
type block struct {
	line         int
	lines        []string
	headingLevel int    // zero unless the block is a heading
	isListItem   bool   // The block is the first paragraph of a list item.
	checkbox     string // the mark in its checkbox: " " for an empty box, "" for no box
	isDrawn      bool   // The checkbox is a symbol, and has no brackets.
	isTick       bool   // That symbol is a tick.
	list         int    // for a list item, a number that the items of its list share
	ordinal      int    // for an item of a numbered list, its number
	isCode       bool
	code         string      // for code, its text with the indentation that its lines have lost
	language     string      // the language that a code fence names
	knownTitle   *titleFacts // the result of title, once that has been called
	parent       *block      // the list item that it is nested in
}

func (b *block) text() string { return strings.Join(b.lines, "\n") }

func (b *block) lastLine() int { return b.line + len(b.lines) - 1 }

// parseBlocks lists a document's blocks in order, and tells plan about checkboxes
// that cannot be steps. It parses no inline markup, so titles stay as they were typed.
func parseBlocks(source []byte, plan *builder) []*block {
	c := &blockCollector{plan: plan, source: source, lists: map[ast.Node]*listState{}}
	for i, char := range source {
		if char == '\n' {
			c.lineEnds = append(c.lineEnds, i)
		}
	}
	blockParser := parser.NewParser(parser.WithBlockParsers(parser.DefaultBlockParsers()...))
	c.walk(blockParser.Parse(text.NewReader(source)), nil)
	return c.blocks
}

// blockCollector flattens goldmark's syntax tree into blocks.
type blockCollector struct {
	plan     *builder
	source   []byte
	lineEnds []int // the offset of each newline
	blocks   []*block
	lists    map[ast.Node]*listState
}

// listState numbers a list, and counts its items.
type listState struct{ id, items int }

// walk collects the blocks in container. listItem is the list item around them, or nil.
func (c *blockCollector) walk(container ast.Node, listItem *block) {
	for n := container.FirstChild(); n != nil; n = n.NextSibling() {
		b := c.newBlock(n, listItem)
		switch n.Kind() {
		case ast.KindFencedCodeBlock, ast.KindCodeBlock:
			if fenced, ok := n.(*ast.FencedCodeBlock); ok {
				b.language = strings.ToLower(string(fenced.Language(c.source)))
			}
			c.addCode(b)
		case ast.KindHTMLBlock:
			c.skipHTML(b)
		case ast.KindHeading, ast.KindParagraph, ast.KindTextBlock:
			if len(b.lines) == 0 {
				continue
			}
			if container.Kind() == ast.KindListItem && n.PreviousSibling() == nil {
				b.markAsListItem()
				c.placeInList(b, container.Parent())
				listItem = b
				label := c.cutAtLabel(n, b)
				if label != nil {
					c.addText(b)
					b, listItem = label, nil
				}
			} else if heading, ok := n.(*ast.Heading); ok {
				// Markdown reads a paragraph above a horizontal rule as a heading.
				isParagraph := listItem == nil && len(b.lines) > 1
				if !isParagraph {
					b.headingLevel = heading.Level
				}
				if strings.HasPrefix(b.lines[0], checkboxSentinel) {
					b.headingLevel = boldHeadingLevel
				}
			}
			c.addText(b)
		default:
			c.walk(n, listItem)
		}
	}
}

func (c *blockCollector) newBlock(n ast.Node, listItem *block) *block {
	b := &block{parent: listItem}
	for i := range n.Lines().Len() {
		segment := n.Lines().At(i)
		if i == 0 {
			linesBefore, _ := slices.BinarySearch(c.lineEnds, segment.Start)
			b.line = linesBefore + 1
		}
		b.lines = append(b.lines, strings.TrimSpace(string(segment.Value(c.source))))
	}
	if n.Kind() == ast.KindFencedCodeBlock || n.Kind() == ast.KindCodeBlock {
		b.code = removeSentinels(string(n.Lines().Value(c.source)))
	}
	return b
}

// cutAtLabel ends a list item before a line like "Next:" that is not indented, and returns the rest
// as a paragraph, or nil. Markdown takes that line for more of the item if no blank line is above it.
func (c *blockCollector) cutAtLabel(n ast.Node, item *block) *block {
	for i := 1; i < len(item.lines); i++ {
		if c.source[n.Lines().At(i).Start-1] == '\n' && (opensNoteSection(item.lines[i]) || isKnownCaption(item.lines[i])) {
			rest := &block{line: item.line + i, lines: item.lines[i:]}
			item.lines = item.lines[:i:i]
			return rest
		}
	}
	return nil
}

func (c *blockCollector) placeInList(item *block, n ast.Node) {
	if c.lists[n] == nil {
		c.lists[n] = &listState{id: len(c.lists) + 1}
	}
	state := c.lists[n]
	item.list = state.id
	if list, ok := n.(*ast.List); ok && list.IsOrdered() {
		item.ordinal = max(list.Start, 1) + state.items
	}
	state.items++
}

var leadingCheckboxRE = lazy.Regexp(`^\[(\S*| )\] `)

// markAsListItem also moves the item's checkbox, if it has one, out of its text.
func (b *block) markAsListItem() {
	b.isListItem = true
	match := leadingCheckboxRE().FindStringSubmatch(b.lines[0])
	if match == nil {
		return
	}
	rest := b.lines[0][len(match[0]):]
	if strings.HasPrefix(rest, checkboxSentinel) {
		b.checkbox = match[1]
		b.lines[0] = rest
		b.isDrawn = strings.HasPrefix(rest, checkboxSentinel+checkboxSentinel)
		b.isTick = b.isDrawn && b.checkbox == "x"
	}
}

// addText adds a heading or a paragraph. It reports any checkbox in the text that
// does not begin a list item, such as one in a table.
func (c *blockCollector) addText(b *block) {
	for i, line := range b.lines {
		b.lines[i] = removeSentinels(line)
		isStepLine := i == 0 && b.checkbox != ""
		if !isStepLine && hasCheckbox(line) {
			c.plan.skip(b.line+i, "a checkbox that begins no list item: %s", excerpt(b.lines[i]))
		}
	}
	c.blocks = append(c.blocks, b)
}

// addCode keeps a code block, because code under a step is part of its description.
// A block with checkboxes is probably an example, so it is reported and left out.
func (c *blockCollector) addCode(b *block) {
	code := removeSentinels(b.text())
	if hasCheckbox(code) {
		c.plan.skip(b.line, "the checkboxes in a block of code: %s", excerpt(code))
	} else if code != "" {
		b.lines = strings.Split(code, "\n")
		b.isCode = true
		c.blocks = append(c.blocks, b)
	}
}

// skipHTML leaves out HTML and comments, and reports them if they have checkboxes.
func (c *blockCollector) skipHTML(b *block) {
	html := removeSentinels(b.text())
	if hasCheckbox(html) {
		c.plan.skip(b.line, "the checkboxes in a comment or in HTML: %s", excerpt(html))
	}
}

func removeSentinels(text string) string { return strings.ReplaceAll(text, checkboxSentinel, "") }
