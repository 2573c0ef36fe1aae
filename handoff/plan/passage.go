package plan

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

// withText returns a passage in p's place that has only some of p's text.
func (p *passage) withText(text string) *passage {
	piece := *p
	piece.block = &block{line: p.line, lines: []string{text}}
	piece.end = p.index + 1
	return &piece
}

func byIndex(a, b *passage) int { return a.index - b.index }

func isCode(p *passage) bool { return p.isCode }

// isNumberedItem reports whether p is an item of a numbered list that is nested in no other list.
func isNumberedItem(p *passage) bool { return p.ordinal > 0 && p.outer == nil }

func isListItem(p *passage) bool { return p.isListItem }

func isOutermostItem(p *passage) bool { return p.isListItem && p.outer == nil }

// isPlainBullet reports whether p is a list item with neither a number nor a checkbox.
func isPlainBullet(p *passage) bool { return p.isListItem && p.ordinal == 0 && p.checkbox == "" }
