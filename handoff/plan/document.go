package plan

import (
	"slices"
	"strings"

	"github.com/stepseal/stepseal/handoff/lazy"
)

// boldHeadingLevel is the level of a line such as "**Step 2: Add it**", which serves as a
// heading below all the real ones.
const boldHeadingLevel = 7

// passage is a block together with its place in the document.
type passage struct {
	*block
	index  int // its position in the document
	offset int // how many bytes of text come before it
	// end is the index after the last passage that belongs to this one: a heading's
	// section, or whatever is nested in a list item.
	end     int
	heading *passage // the heading of the section that it is in, or nil
	outer   *passage // the list item that it is nested in, or nil
	// label is the nearest label that introduces it, as "Verify:" does a list or a line.
	label     string
	labelRole role // the role of that label
	// role is the role of the nearest label or heading that has one. A heading's own name counts.
	role    role
	ownRole role      // for a heading, the role of its name
	cue     cue       // for a heading, what its name would announce in a handoff note
	number  numbering // for a heading
	columns []string  // for a row of a table, the normalized names of the columns
	cells   []string
}

func (p *passage) isHeading() bool { return p.headingLevel > 0 }

// isNumberedWork reports whether p is a heading like "Phase 2" or "3. Routes", and not like "4. Risks".
func (p *passage) isNumberedWork() bool { return p.number.id != "" && p.ownRole == roleUnknown }

// isInNamedWork reports whether p is, or is under, a heading like "Phase 2" or "Task 3".
func (p *passage) isInNamedWork() bool {
	return p.number.namesWork() || (p.heading != nil && p.heading.isInNamedWork())
}

// isTickedOff reports whether p is a ticked checkbox. A drawn tick does not count, since prose has those too.
func (p *passage) isTickedOff() bool { return isTicked(p.checkbox) && !p.isTick }

// name returns the first line of the passage, normalized.
func (p *passage) name() string { return normalize(p.lines[0]) }

// chapter returns the outermost heading above p, or nil.
func (p *passage) chapter() *passage {
	return p.headingWhere(func(h *passage) bool { return h.heading == nil })
}

// sectionRole returns the role of the section around p.
func sectionRole(p *passage) role {
	if p.heading == nil {
		return roleUnknown
	}
	return p.heading.role
}

func (p *passage) contains(other *passage) bool { return p.index <= other.index && other.index < p.end }

// headingWhere returns the innermost heading above p that matches, or nil.
func (p *passage) headingWhere(matches func(*passage) bool) *passage {
	for h := p.heading; h != nil; h = h.heading {
		if matches(h) {
			return h
		}
	}
	return nil
}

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

var (
	tableRuleRE = lazy.Regexp(`^\|?(?:\s*:?-+:?\s*\|)+(?:\s*:?-+:?\s*)?$`)
	boldLeadRE  = lazy.Regexp(`^(?:\*\*(.+?)\*\*|__(.+?)__)([:：]?)\s*(.*)`)
)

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

func splitCells(row string) []string {
	cells := splitTopLevel(strings.Trim(row, "| "), "|")
	for i, cell := range cells {
		cells[i] = strings.TrimSpace(cell)
	}
	return cells
}

var stepLineRE = lazy.Regexp(`^(?:\*\*|__)|^\S+[ -]\d[\d.]*(?:[:.]| [—–-]) \S|^\d+\.\d+ \p{Lu}.{0,100}$`)

// isStepLine reports whether a line of a paragraph begins like "**Step 2**" or "Task 3: ".
func isStepLine(line string) bool {
	if !stepLineRE().MatchString(line) {
		return false
	}
	number, _ := cutNumbering(line)
	return number.namesWork() || (number.id != "" && number.word == "")
}

// cutLeadingLabel splits a line such as "**Verify:** it runs", "**Verify**" or "Verify:".
// The label is empty if the line has none.
func cutLeadingLabel(line string) (label, rest string) {
	const maxLabelBytes = 40
	if match := boldLeadRE().FindStringSubmatch(line); match != nil {
		label, rest = match[1]+match[2]+match[3], match[4]
		if strings.HasSuffix(label, ":") || strings.HasSuffix(label, "：") || rest == "" {
			return strings.TrimRight(label, ":："), rest
		}
		return "", line
	}
	label, rest, hasColon := strings.Cut(line, ":")
	isShort := len(label) <= maxLabelBytes && !strings.ContainsAny(label, "`.,") && (rest == "" || rest[0] == ' ')
	if !hasColon || !isShort || !sentenceRE().MatchString(label+" ") {
		return "", line
	}
	return label, strings.TrimSpace(rest)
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

// criteriaOfWorkRE matches a name like "Phase 2 exit criteria", which judges that phase and is not another.
var criteriaOfWorkRE = lazy.Regexp(`^\pL+ \w+ (?:\w+ )?(?:criteria|when|verification|acceptance|gate|checkpoint|验收\pL*)$`)

// readHeading finds a heading's number and role. followsWork says whether a phase or a task came before it.
func (p *passage) readHeading(followsWork bool) {
	number, name := cutNumbering(p.text())
	p.number = number
	p.ownRole = roleOfName(p.text())
	if !number.isUnit() {
		p.cue = cueOfName(p.text())
	}
	if inner, _ := cutNumbering(name); number.word == "" && inner.word != "" && inner.namesWork() {
		p.number = inner // In "3.1 Phase 2", the first number is only that of the document's section.
	}
	if p.number.id != "" && p.ownRole != roleLater && p.ownRole != roleSteps && strings.ContainsAny(strings.TrimRight(name, ":* "), "`:") {
		p.ownRole = roleUnknown // "2. Worker: plan updates" is on a subject of its own.
	}
	if criteriaOfWorkRE().MatchString(normalize(p.text())) && p.number.namesWork() && !strings.ContainsAny(strings.TrimRight(p.text(), ":*"), ":—–") {
		p.number = numbering{}
		p.ownRole = roleCriteria
	}
	if followsWork && strings.HasPrefix(normalize(p.text()), "checkpoint") {
		// A checkpoint between tasks judges them, and is no work of its own.
		p.number = numbering{}
		p.ownRole = roleCriteria
	}
	if p.ownRole == roleAside && p.number.id != "" && p.heading != nil && p.heading.isInNamedWork() {
		p.ownRole = roleUnknown // "2.3 Payment flow" is a part of its phase like any other.
	}
	switch {
	case p.role == roleLater:
		// Everything under such a heading is for later.
	case p.number.namesWork() && p.ownRole != roleLater && !p.isChapter():
		p.ownRole = roleUnknown // "Phase 4: Verification" is work like any other phase.
		if p.role != roleCriteria {
			p.role = roleWork
		}
	case (p.ownRole == roleTesting || p.ownRole.holdsWork()) && p.role.judgesWork():
		// A heading like "After the changes" or "Checklist" only divides up the section.
		p.ownRole = roleUnknown
	case p.ownRole != roleUnknown:
		p.role = p.ownRole
	}
}

// isChapter reports whether a heading is like "Part 5: Tasks" or "2. Context", which divide a
// document and not the work.
func (p *passage) isChapter() bool {
	const maxWords = 6 // A longer heading only happens to have a word like "plan" or "context".
	return p.number.mayNumberChapters() && len(strings.Fields(normalize(p.text()))) <= maxWords && (p.ownRole == roleAside || p.ownRole == roleSteps)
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
			if _, rest := cutLeadingLabel(p.text()); p.label != "" && rest == "" {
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

// takeLabel gives p the label that is over it, unless p has its own, and the role of that label.
func (p *passage) takeLabel(inherited string) {
	if p.isListItem && p.checkbox == "" {
		own, _ := cutLeadingLabel(p.lines[0])
		if roleOfName(own).judgesWork() {
			p.label = own
		}
	}
	if p.label == "" {
		p.label = inherited
	}
	p.labelRole = roleOfName(p.label)
	// A label inside a section of criteria or of later work only divides it up.
	if p.label == "" || p.role == roleLater || p.role == roleCriteria {
		return
	}
	// In the background, a label like "Before the change:" does not announce work.
	if p.labelRole != roleUnknown && (p.labelRole != roleWork || p.role != roleAside) {
		p.role = p.labelRole
	}
}
