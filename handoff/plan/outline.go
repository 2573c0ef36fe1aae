package plan

import (
	"slices"
	"strings"
)

// section is a label in a handoff note, and the text under it.
type section struct {
	kind   sectionKind
	label  string
	line   int
	blocks []*block
	phase  string // the latest subheading inside the section
	entry  *block // the latest subheading that is itself an entry, or nil
}

// outline is a document cut into sections at its headings and labels. The first
// section has no label, and holds whatever comes before the others.
type outline struct {
	title    string
	sections []*section
	isLabel  map[*block]bool // the blocks in which a label was found
}

// newOutline cuts blocks into sections. If headingsOnly is true, it does not look for
// labels in paragraphs and list items.
func newOutline(blocks []*block, headingsOnly bool) *outline {
	o := &outline{sections: []*section{{line: 1}}, isLabel: map[*block]bool{}}
	sectionLevel := 0 // the level of the latest heading that opened a section
	for _, b := range blocks {
		if b.headingLevel > 0 {
			if o.addHeading(b, sectionLevel) {
				sectionLevel = b.headingLevel
			}
			continue
		}
		isInOrdinaryItem := o.current().entry != nil || (b.parent != nil && !o.isLabel[b.parent])
		if headingsOnly || b.checkbox != "" || b.isCode || isInOrdinaryItem {
			o.add(b)
		} else {
			o.splitAtLabels(b)
		}
	}
	return o
}

// addHeading reports whether the heading opens a section. It may instead be the
// document's title, or a phase within the current section.
func (o *outline) addHeading(b *block, sectionLevel int) (opensSection bool) {
	kind, known := parseLabel(b.text())
	current := o.current()
	isTitle := b.headingLevel == 1 && len(o.sections) == 1 && o.title == ""
	isOneLine := len(current.blocks) > 0 && current.isOnLabelLine(current.blocks[0]) && current.blocks[0].text() != ""
	isSubheading := sectionLevel > 0 && b.headingLevel > sectionLevel && !isOneLine
	if !known {
		switch {
		case hasStepLabel(b.text()): // as in "# Done: a. Next: b"
			o.splitAtLabels(b)
			return true
		case isTitle:
			o.title = b.text()
			return false
		case isSubheading && current.kind.holdsSteps() && isNumberedEntry(b.text()):
			current.entry = nil
			entry := &block{line: b.line, lines: b.lines, isListItem: true}
			o.add(entry)
			current.entry = entry
			return false
		case isSubheading && current.kind != kindOther && current.kind != kindGroup:
			current.entry = nil
			current.phase = oneLine(b.text())
			return false
		}
	}
	o.sections = append(o.sections, &section{kind: kind, label: b.text(), line: b.line})
	return true
}

// isNumberedEntry reports whether a heading is like "2. Add it" or "Task 2", and not like "Phase 2".
func isNumberedEntry(heading string) bool {
	number, _ := cutNumbering(heading)
	return number.isUnit() || (number.id != "" && number.word == "")
}

func (o *outline) current() *section { return o.sections[len(o.sections)-1] }

func (o *outline) add(b *block) {
	s := o.current()
	b.phase = s.phase
	b.entry = s.entry
	s.blocks = append(s.blocks, b)
}

// splitAtLabels adds the lines of b, and opens a new section at each label in them.
func (o *outline) splitAtLabels(b *block) {
	var open *block // the block that the next line is added to
	for i, fullLine := range b.lines {
		for _, line := range splitBeforeLabels(fullLine) {
			s, rest := o.sectionOpenedBy(line, b.isListItem)
			switch {
			case s != nil:
				s.line = b.line + i
				o.sections = append(o.sections, s)
				o.isLabel[b] = true
				open = &block{line: s.line, lines: []string{rest}}
				o.add(open)
			case open != nil:
				open.lines = append(open.lines, line)
			case b.isListItem: // A list item that does not start with a label stays whole.
				o.add(b)
				return
			default:
				open = &block{line: b.line + i, lines: []string{line}, parent: b.parent}
				o.add(open)
			}
		}
	}
}

// sectionOpenedBy returns the section that a line's label opens and the text after
// that label, or nil if the line opens no section.
func (o *outline) sectionOpenedBy(line string, inListItem bool) (s *section, rest string) {
	const maxUnknownLabelBytes = 40
	label, rest, hasLabelSyntax := cutLabel(line)
	kind, known := parseLabel(label)
	standsAlone := rest == "" && !inListItem

	isKnownLabel := known && (hasLabelSyntax || standsAlone)
	// An unknown label needs more evidence. It ends a section only after some text.
	isOtherLabel := hasLabelSyntax && standsAlone && len(label) < maxUnknownLabelBytes &&
		o.current().kind != kindGroup && o.current().hasText()
	if !isKnownLabel && !isOtherLabel {
		return nil, ""
	}
	return &section{kind: kind, label: label}, rest
}

// entries lists a section's list items and sentences. Nested text is joined to the
// entry that it is under.
func (s *section) entries() []string {
	var entries []string
	isEntry := map[*block]bool{}
	for _, b := range s.blocks {
		text := oneLine(b.text())
		if isPlaceholder(text) {
			continue
		}
		switch {
		case isEntry[b.parent]:
			entries[len(entries)-1] += "; " + text
			isEntry[b] = true
		case s.isOnLabelLine(b):
			entries = append(entries, slices.DeleteFunc(splitList(text, false), isPlaceholder)...)
		default:
			entries = append(entries, text)
			isEntry[b] = true
		}
	}
	return entries
}

func (s *section) isOnLabelLine(b *block) bool { return b.line == s.line }

func (s *section) hasText() bool {
	return slices.ContainsFunc(s.blocks, func(b *block) bool { return b.text() != "" })
}

// text joins the section's blocks. In a section of one or two blocks, list items
// lose their bullets.
func (s *section) text() string {
	var lines []string
	for _, b := range s.blocks {
		if b.isListItem && len(s.blocks) > 2 {
			lines = append(lines, "- "+b.text())
		} else if b.text() != "" {
			lines = append(lines, b.text())
		}
	}
	return strings.TrimSpace(strings.Join(lines, "\n"))
}

// isPlaceholder reports whether text is empty, or only says that its section is empty.
func isPlaceholder(text string) bool {
	const maxBytes = 30
	if strings.Trim(text, " \n-–—.*_") == "" {
		return true
	}
	placeholders := []string{"none", "n a", "nothing", "none yet", "nothing yet", "none recorded", "tbd"}
	return len(text) < maxBytes && slices.Contains(placeholders, normalize(text))
}
