package plan

import (
	"slices"
	"strings"

	"github.com/stepseal/stepseal/handoff/lazy"
)

// document is a Markdown file as a tree of sections, laid out flat.
type document struct {
	title         string
	passages      []*passage
	size          int       // the bytes of text in the passages
	knownProgress *progress // the result of progress, once that has been called
}

func (d *document) inside(p *passage) []*passage { return d.passages[p.index+1 : p.end] }

// share returns the part of the document's text that belongs to the anchors, from 0 to 1.
func (d *document) share(anchors []*passage) float64 {
	bytes, next := 0, 0
	for _, p := range anchors {
		if p.index < next {
			continue // It is nested in the anchor before it.
		}
		last := d.passages[p.end-1]
		bytes += last.offset + len(last.text()) - p.offset
		next = p.end
	}
	return float64(bytes) / float64(max(d.size, 1))
}

func newDocument(blocks []*block) *document {
	d := &document{}
	blocks = splitSharedLines(blocks)
	byBlock := map[*block]*passage{}
	var lastTopHeading *block
	for _, b := range blocks {
		if b.headingLevel == 1 {
			lastTopHeading = b
		}
	}
	for _, b := range blocks {
		// A second title may follow the first, if it is the last heading of its level.
		isTitle := b.headingLevel == 1 && (d.title == "" || b == lastTopHeading) && !slices.ContainsFunc(d.passages, startsBody)
		if isTitle && !opensSeries(b, blocks) {
			d.title = b.text()
			// A whole note may be in its title, and a title like "TODO" labels the lists under it.
			isLabel := todoNameRE().MatchString(normalize(d.title)) && !slices.ContainsFunc(blocks, func(b *block) bool { return b.checkbox != "" })
			if !hasStepLabel(d.title) && !isLabel {
				continue
			}
		}
		for i, p := range splitBlock(b) {
			p.index = len(d.passages)
			p.offset = d.size
			d.size += len(p.text())
			p.outer = byBlock[b.parent]
			d.passages = append(d.passages, p)
			if i == 0 {
				byBlock[b] = p
			}
		}
	}
	d.nestSections()
	d.spreadLabels()
	return d
}

func startsBody(p *passage) bool { return p.isHeading() || p.checkbox != "" }

// opensSeries reports whether a heading is the first of several like "# Step 1" and "# Step 2".
func opensSeries(heading *block, blocks []*block) bool {
	first, _ := cutNumbering(heading.text())
	return first.id != "" && slices.ContainsFunc(blocks, func(b *block) bool {
		if b == heading || b.headingLevel != heading.headingLevel {
			return false
		}
		other, _ := cutNumbering(b.text())
		return other.id != "" && other.word == first.word
	})
}

// splitBlock cuts a paragraph where one of its lines is a label, a heading in all but
// form, or a row of a table. Any other block stays whole.
func splitBlock(b *block) []*passage {
	if b.isCode || b.isListItem || b.headingLevel > 0 {
		return []*passage{{block: b}}
	}
	var (
		passages []*passage
		columns  []string
		isOpen   bool // The next line may continue the last passage.
	)
	for i, line := range b.lines {
		p := &passage{block: &block{line: b.line + i, lines: []string{line}, parent: b.parent}}
		switch {
		case i+1 < len(b.lines) && tableRuleRE().MatchString(b.lines[i+1]):
			columns = splitCells(line)
			for n, name := range columns {
				columns[n] = normalize(name)
			}
			continue
		case tableRuleRE().MatchString(line):
			continue
		case columns != nil && strings.Contains(line, "|"):
			p.columns = columns
			p.cells = splitCells(line)
		case b.parent == nil && isStepLine(line):
			p.headingLevel = boldHeadingLevel
		default:
			p.label, _ = cutLeadingLabel(line)
			if isOpen && p.label == "" && !opensNoteSection(line) {
				last := passages[len(passages)-1]
				last.lines = append(last.lines, line)
				continue
			}
		}
		isOpen = p.cells == nil && !p.isHeading()
		passages = append(passages, p)
	}
	return passages
}

// stepLineRE matches a line that starts in bold, or like "Task 3: Add it" or "1.2 Add it".
var stepLineRE = lazy.Regexp(`^(?:\*\*|__)|^\S+[ -]\d[\d.]*(?:[:.]| [—–-]) \S|^\d+\.\d+ \p{Lu}.{0,100}$`)

// isStepLine reports whether a line of a paragraph begins like "**Step 2**" or "Task 3: ".
func isStepLine(line string) bool {
	if !stepLineRE().MatchString(line) {
		return false
	}
	number, _ := cutNumbering(line)
	return number.namesWork() || (number.id != "" && number.word == "")
}

// nestSections gives each passage its heading, its extent and the role of its section.
func (d *document) nestSections() {
	var current *passage
	hasWork := false // There has been a heading like "Phase 1" or "Task 1".
	for _, p := range d.passages {
		for p.isHeading() && current != nil && current.headingLevel >= p.headingLevel {
			current = current.heading
		}
		p.heading = current
		if current != nil {
			p.role = current.role
		}
		if p.isHeading() {
			p.readHeading(hasWork)
			hasWork = hasWork || (p.number.namesWork() && p.number.word != "checkpoint")
			current = p
		}

		p.end = p.index + 1
		for h := p.heading; h != nil; h = h.heading {
			h.end = p.end
		}
		for item := p.outer; item != nil; item = item.outer {
			item.end = p.end
		}
	}
}

// spreadLabels extends each label that stands alone on its line to the list, the code or
// the paragraph below it. A list item that is a label covers what is nested in it.
func (d *document) spreadLabels() {
	var label, first *passage // the open label, and the first passage under it
	for _, p := range d.passages {
		switch {
		case p.outer != nil:
			p.role = p.outer.role
			p.takeLabel(p.outer.label)
		case p.isHeading() || p.label != "":
			label, first = nil, nil
			_, rest := cutLeadingLabel(p.text())
			if p.label != "" && rest == "" {
				label = p
			}
			p.takeLabel("")
		case label != nil && (first == nil || p.continues(first)):
			if first == nil {
				first = p
			}
			p.takeLabel(label.label)
		default:
			label = nil
			p.takeLabel("")
		}
	}
}

// continues reports whether p is part of the same list, table or run of code as first.
func (p *passage) continues(first *passage) bool {
	return p.isCode || (p.isListItem && p.list == first.list) || (p.cells != nil && first.cells != nil)
}
