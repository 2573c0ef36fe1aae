package plan

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/stepseal/stepseal/handoff/contract"
	"github.com/stepseal/stepseal/handoff/lazy"
)

// This file reads a document as a handoff note, which is arranged by what is done and what is next.
// sections.go finds its sections, and cues.go says what each holds. listings.go and noteprose.go
// find the entries of a section, and notechoice.go chooses the sections whose entries are the steps.

// note is a document that is read as a handoff note.
type note struct {
	doc       *document
	root      *section
	sectionOf []*section // the innermost section of each passage, by the passage's index
	taken     []*listing // the sections whose entries are the steps
	left      []*listing // the sections that may hold work too, and were passed over
	entries   map[*passage]entry
}

// isTitledAsNote reports whether the document calls itself a handoff, a ledger or the like.
func (n *note) isTitledAsNote() bool {
	return noteTitleRE().MatchString(cmp.Or(n.doc.title, n.doc.passages[0].lines[0]))
}

// noteTitleRE matches a title like "Handoff" or "Session 4".
var noteTitleRE = lazy.Regexp(`(?i)hand[ -]?(?:off|over)|continuity|\bsession (?:\d|summary|notes|log|state)|next session|` + foreignHandoff)

// noteReading reads the document as a handoff note.
func noteReading(d *document) *reading {
	n := &note{doc: d, entries: map[*passage]entry{}}
	n.root, n.sectionOf = findSections(d)
	n.chooseListings()
	if len(n.taken) == 0 {
		return nil
	}

	r := &reading{structure: byLabels, note: n}
	for _, l := range n.taken {
		for _, e := range l.entries {
			if n.entries[e.anchor].anchor == nil { // A checkbox may be found both in its item and under a label.
				r.anchors = append(r.anchors, e.anchor)
			}
			n.entries[e.anchor] = e
		}
	}
	slices.SortStableFunc(r.anchors, byIndex)
	isPlan := wholly(r.anchors, isBox) || (wholly(r.anchors, (*passage).isHeading) && !n.isTitledAsNote())
	if isPlan && len(n.kinds()) < 2 {
		return nil // Reading it by its checkboxes or its headings gives the same steps.
	}
	return r
}

// kinds returns which of done, now and next the note plainly has.
func (n *note) kinds() map[sectionKind]bool {
	kinds := map[sectionKind]bool{}
	for _, l := range n.taken {
		if l.kind.holdsSteps() && !l.isWeak && (n.isTitledAsNote() || isPlainName(l.name)) {
			kinds[l.kind] = true
		}
	}
	return kinds
}

// placeInSections gives each step of a note what its section says of it.
func (s *stepReader) placeInSections(n *note) {
	for _, anchor := range s.anchors {
		it := s.itemAt[anchor]
		e := n.entries[anchor]
		it.Phase = e.group
		it.FormerTitle = oneLine(anchor.text())
		if anchor.checkbox == "" && isDigits(it.Key) {
			it.Key = "" // Each list counts from 1, and the next note will count again.
		}
		it.isOptional = it.isOptional || e.kind == kindLater
		switch {
		case it.Status != contract.Pending:
		case e.kind == kindNow:
			it.Status = contract.Active
		case e.kind == kindDone && !isMarkedOpen(anchor):
			it.Status = contract.Claimed
		}
	}
	s.omitRepeats(n)
}

// omitRepeats leaves out an entry that an earlier section of the same kind has in the same words,
// as "Next steps" may repeat "Pending". Other entries may be repeated in other words, so it warns.
func (s *stepReader) omitRepeats(n *note) {
	type wording struct {
		status contract.StepStatus
		words  string
	}
	firsts := map[wording]*passage{}
	hasWarned := false
	for _, anchor := range s.anchors {
		it := s.itemAt[anchor]
		key := wording{it.Status, sortedWords(it.Title)}
		if it.parent != nil || it.omitReason != "" || key.words == "" {
			continue
		}
		first := firsts[key]
		if first == nil {
			firsts[key] = anchor
		} else if n.entries[first].listing != n.entries[anchor].listing && len(findChecks(anchor.text())) == 0 {
			it.omitReason = fmt.Sprintf("it repeats line %d", first.line)
			if !hasWarned {
				s.warn("Line %d repeats line %d, so the lists that they are in may describe the same work twice.", it.Line, first.line)
			}
			hasWarned = true
		}
	}
}

// sortedWords returns what a title says, without its order and its smallest words.
func sortedWords(title string) string {
	fillers := []string{"the", "of", "with", "for", "and"}
	words := filter(strings.Fields(normalize(title)), func(word string) bool { return !slices.Contains(fillers, word) })
	slices.Sort(words)
	return strings.Join(words, " ")
}

// readRestOfNote keeps all that is no step, since a note's account of how things stand has no other home.
func (r markdownReader) readRestOfNote(n *note, passages []*passage) {
	r.readStrayChecks(passages, nil)
	if len(passages) > 0 && n.doc.title == "" {
		passages = r.takeTitle(n, passages)
	}

	// The subsections of a section like "Risks" belong to it. Elsewhere a label that says
	// nothing stays in the text under its heading.
	homeOf := func(p *passage) *section {
		s := n.sectionOf[p.index]
		return cmp.Or(
			s.closest(func(s *section) bool { return s.kind.holdsTerms() }),
			s.closest(func(s *section) bool { return s.level < labelLevel || s.kind != kindOther || !s.parent.isHeading() }),
		)
	}
	passages = filter(passages, func(p *passage) bool { return !p.isHeading() })
	for len(passages) > 0 {
		home := homeOf(passages[0])
		end := slices.IndexFunc(passages, func(p *passage) bool { return homeOf(p) != home })
		if end < 0 {
			end = len(passages)
		}
		isRequirement := func(p *passage) bool { return isBox(p) && p.role.judgesWork() }
		r.readCriteria(home.name, filter(passages[:end], isRequirement))
		r.readPart(newPart(home.kind, home.name, filter(passages[:end], func(p *passage) bool { return !isRequirement(p) })))
		passages = passages[end:]
	}
}

// takeTitle makes a title of the first line of a note that has no heading, and returns the other text.
func (r markdownReader) takeTitle(n *note, passages []*passage) []*passage {
	first := passages[0]
	if first.index > 0 || n.sectionOf[0] != n.root || first.isListItem || first.isCode {
		return passages
	}
	r.Title = cmp.Or(cleanTitle(strings.TrimRight(first.lines[0], ".:")), r.Title)
	if len(first.lines) == 1 {
		return passages[1:]
	}
	return append([]*passage{first.withText(strings.Join(first.lines[1:], "\n"))}, passages[1:]...)
}
