package plan

import (
	"cmp"

	"github.com/stepseal/stepseal/handoff/lazy"
)

// This file chooses the sections of a handoff note whose entries are its steps. A long note often
// tells of the same work twice, or keeps the lists of earlier sessions.

// chooseListings takes, for each kind of work, the listings that most surely hold it.
func (n *note) chooseListings() {
	listings := n.listingsIn(n.root)
	if len(listings) == 0 {
		return
	}
	listings = append(listings, n.unlabelledListings(listings)...)
	latest := latestSession(listings)
	isCurrent := func(l *listing) bool { return l.session() == nil || l.session() == latest }
	bestRanks := map[sectionKind]int{}
	for _, l := range filter(listings, isCurrent) {
		bestRanks[l.kind] = max(bestRanks[l.kind], l.rank())
	}
	for _, l := range listings {
		if isCurrent(l) && l.rank() == bestRanks[l.kind] {
			n.taken = append(n.taken, l)
		} else {
			n.left = append(n.left, l)
		}
	}
}

// rank orders the listings of one kind by how surely they hold the note's steps.
func (l *listing) rank() int {
	isOnOtherSubject := func(s *section) bool { return s.isHeading() && s.kind != kindState && !s.isSession() }
	switch {
	case l.kind == kindState:
		return 0
	case l.isProse, l.inline != "" && l.parent.closest(isOnOtherSubject) != nil:
		return 1
	case l.isWeak:
		return 2
	case l.inline != "", l.parent.closest(isOnOtherSubject) != nil:
		return 3
	}
	return 4
}

// listingsIn returns the outermost sections under s that hold work, with their entries.
func (n *note) listingsIn(s *section) []*listing {
	var found []*listing
	for _, sub := range s.subs {
		var own *listing
		switch {
		case sub.opener.number.namesWork() && !sub.isSession() && !sub.kind.holdsSteps(), sub.isPassingLabel():
			continue
		case sub.kind.holdsSteps():
			own = n.doc.listWork(sub)
		case sub.kind == kindState:
			own = n.doc.listMarkedWork(sub)
		}
		if own != nil && len(own.entries) > 0 {
			found = append(found, own)
		} else {
			found = append(found, n.listingsIn(sub)...)
		}
	}
	return found
}

// isPassingLabel reports whether s is a label that only happens to have a cue word, or that is about
// something smaller than the whole document, as "Next: a" is in a subsection on another subject.
func (s *section) isPassingLabel() bool {
	const subsectionLevel = 3
	if s.isHeading() || !s.kind.holdsSteps() {
		return false
	}
	around := s.closest((*section).isHeading)
	if around == nil {
		return s.isWeak
	}
	isInSubsection := around.level >= subsectionLevel && around.kind == kindOther && !around.isSession()
	return s.isWeak || (s.inline != "" && isInSubsection) || (around.kind == kindAside && !isPlainName(s.name))
}

// unlabelledListings returns the work that is outside the labelled sections: checkboxes, and
// headings like "Step 1" in a note that has no list of what is next.
func (n *note) unlabelledListings(labelled []*listing) []*listing {
	isLabelled := map[*section]bool{}
	for _, l := range labelled {
		isLabelled[l.section] = true
	}
	outside := filter(n.doc.passages, func(p *passage) bool {
		return n.sectionOf[p.index].closest(func(s *section) bool {
			return isLabelled[s] || s.kind == kindAside || s.kind == kindLater || s.kind.holdsTerms()
		}) == nil
	})

	boxes := &listing{section: &section{cue: cue{kind: kindState}}, doc: n.doc}
	boxes.add(entry{kind: kindState, listing: boxes}, filter(outside, func(p *passage) bool {
		return isWorkBox(p) && !p.role.judgesWork() && (p.outer == nil || !isBox(p.outer))
	})...)
	if len(boxes.entries) > 0 {
		return []*listing{boxes}
	}

	headings := &listing{section: &section{cue: cue{kindNext, true}}, doc: n.doc}
	for _, p := range outside {
		isWork := p.number.namesWork() && p.headingLevel < boldHeadingLevel && p.number.word != "session" && !p.number.mayNumberChapters()
		if isWork && (p.heading == nil || !p.heading.isInNamedWork()) {
			headings.addPiece(n.sectionOf[p.index], entry{kind: kindNext, listing: headings})
		}
	}
	if len(headings.entries) > 1 && n.isTitledAsNote() {
		return []*listing{headings}
	}
	return nil
}

var (
	dateRE    = lazy.Regexp(`\b20\d\d[-/.]\d\d[-/.]\d\d\b`)
	sessionRE = lazy.Regexp(`(?i)^[^\pL\pN]*(?:20\d\d[-/.]\d\d[-/.]\d\d|(?:session|update|checkpoint|handoff|entry|iteration)\b[^\pL\pN]*\d)`)
)

// isSession reports whether s is one entry in a log of sessions, such as "Session 4" or "2026-03-01".
func (s *section) isSession() bool { return s.isHeading() && sessionRE().MatchString(s.name) }

// session returns the entry of a log that the listing is in, or nil.
func (l *listing) session() *section { return l.closest((*section).isSession) }

// latestSession returns the newest of the sessions that have listings, or nil. A log may grow
// at either end, and its dates or numbers tell which.
func latestSession(listings []*listing) *section {
	listings = filter(listings, func(l *listing) bool { return l.session() != nil })
	if len(listings) == 0 {
		return nil
	}
	first, last := listings[0].session(), listings[len(listings)-1].session()
	age := func(s *section) string { return cmp.Or(dateRE().FindString(s.name), s.opener.number.id) }
	if follows(age(first), age(last)) || (age(first) == age(last) && follows(first.opener.number.id, last.opener.number.id)) {
		return last
	}
	return first
}
