package plan

import (
	"slices"
	"strings"
)

// Labels divide a section as headings do, at levels below every heading.
const (
	labelLevel    = boldHeadingLevel + 1 // "Next:"
	subLabelLevel = labelLevel + 1       // "High priority:", which divides what is under another label
)

// section is a heading or a label, and what is under it. The root has neither.
type section struct {
	cue
	opener *passage
	name   string
	inline string // the text after a label on its own line
	level  int
	parent *section
	body   []*passage // the passages before the first subsection
	subs   []*section
}

func (s *section) isHeading() bool { return s.opener != nil && s.opener.isHeading() }

// holdsNoWork reports whether the section's name says that it has nothing for the steps.
func (s *section) holdsNoWork() bool {
	return s.kind == kindAside || s.kind == kindLater || s.kind.holdsTerms()
}

// closest returns the innermost section that matches, from s outwards, or nil.
func (s *section) closest(matches func(*section) bool) *section {
	for s != nil && !matches(s) {
		s = s.parent
	}
	return s
}

// findSections arranges a document by its headings and its labels. It returns the root, and the
// innermost section of each passage, by the passage's index.
func findSections(d *document) (root *section, sectionOf []*section) {
	root = &section{}
	current := root
	for _, p := range d.passages {
		for current.endsBefore(p) {
			current = current.parent
		}
		opened := sectionOpenedBy(p, current)
		if opened == nil {
			current.body = append(current.body, p)
		} else {
			for current.level >= opened.level && (p.outer == nil || p.outer != current.opener) {
				current = current.parent
			}
			opened.parent = current
			current.subs = append(current.subs, opened)
			current = opened
		}
		sectionOf = append(sectionOf, current)
	}
	return root, sectionOf
}

// endsBefore reports whether a label's section is over, although no other label has come. A list
// item covers what is nested in it, and a label with text on its line covers only a list below it.
func (s *section) endsBefore(p *passage) bool {
	switch {
	case s.level < labelLevel:
		return false
	case s.opener.isListItem && (s.inline != "" || s.opener.end > s.opener.index+1):
		return !s.opener.contains(p)
	}
	return s.inline != "" && !isOutermostItem(p)
}

// sectionOpenedBy returns the section that p opens, or nil.
func sectionOpenedBy(p *passage, current *section) *section {
	if p.isHeading() {
		return &section{cue: p.cue, opener: p, name: oneLine(p.text()), level: p.headingLevel}
	}
	isInItem := p.outer != nil && current.closest(func(s *section) bool { return s.opener == p.outer }) == nil
	if p.isCode || p.cells != nil || p.checkbox != "" || isInItem {
		return nil
	}
	label, rest, hasLabel := cutLabel(p.lines[0])
	if len(label) > maxNoteLabelBytes {
		return nil
	}
	s := &section{opener: p, name: label, level: labelLevel}
	s.inline = strings.TrimSpace(strings.Join(append([]string{rest}, p.lines[1:]...), "\n"))
	isAlone := s.inline == "" && !p.isListItem
	if !hasLabel && !isAlone {
		return nil
	}
	hasLabel = hasLabel || isKnownCaption(label)
	isPlain := isPlainName(label)
	if !isPlain && (!hasLabel || rest != "" || p.isListItem) {
		return nil
	}

	s.cue = cueOfName(label)
	isKnown := s.kind.holdsSteps() || s.kind.holdsTerms() || (s.kind == kindState && s.inline == "")
	switch {
	case p.isListItem && current.closest(isHeadingOfSteps) != nil && (!s.kind.holdsSteps() || s.inline != ""):
		return nil // It is an entry that happens to start like a label.
	case isKnown:
		return s
	case !isAlone || !hasLabel:
		return nil
	case isPlain || (current.level == labelLevel && len(current.body) == 0 && current.inline == ""):
		s.level = subLabelLevel
	case current.level == subLabelLevel && !isPlainName(current.name):
		s.level = subLabelLevel
	}
	return s
}

func isPlainlyNamedWork(s *section) bool { return s.kind.holdsSteps() && !s.isWeak && s.inline == "" }

func isHeadingOfSteps(s *section) bool { return s.isHeading() && s.kind.holdsSteps() }

// passages returns the section's body and all that is in its subsections.
func (s *section) passages() []*passage {
	all := slices.Clone(s.body)
	for _, sub := range s.subs {
		all = append(append(all, sub.opener), sub.passages()...)
	}
	slices.SortFunc(all, byIndex)
	return all
}

// topLevel returns the passages of the body that are not nested in an item of that body.
func (s *section) topLevel() []*passage {
	return filter(s.body, func(p *passage) bool { return p.outer == nil || p.outer == s.opener })
}
