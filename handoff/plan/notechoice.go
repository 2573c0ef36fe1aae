package plan

import (
	"cmp"
	"slices"
	"strings"

	"github.com/stepseal/stepseal/handoff/lazy"
)

// This file chooses the sections of a handoff note whose entries are its steps. A long note often
// tells of the same work twice, or keeps the lists of earlier sessions.

// rank orders the listings of one kind by how surely they hold the note's steps.
type rank int

const (
	inProse        rank = iota // It is a paragraph, or a passing "Next: a".
	weaklyNamed                // Its name is like "Recent changes" or "Resume checklist".
	inSummary                  // It is one line, is inside a section on another subject, or is like "Not done".
	numberedAsWork             // It has no label, but its headings are like "Step 1".
	plainlyNamed
)

func rankOf(s *section) rank {
	isOnOtherSubject := func(s *section) bool { return s.isHeading() && s.kind != kindState && !s.isSession() }
	isInOtherSubject := s.parent.closest(isOnOtherSubject) != nil
	switch {
	case s.inline != "" && isInOtherSubject:
		return inProse
	case s.isWeak && (s.kind == kindDone || isInOtherSubject || !isPlainName(s.name)):
		return weaklyNamed
	case s.inline != "", isInOtherSubject, s.isWeak:
		return inSummary
	}
	return plainlyNamed
}

// chooseListings takes, for each kind of work, the listings of the latest session that most surely hold it.
func (n *note) chooseListings() {
	// In a plan, a name like "Key changes" is about work that is still to do.
	listings := filter(n.listingsIn(n.root), func(l *listing) bool { return l.kind != kindDone || !l.isWeak || n.isTitledAsNote() })
	if len(listings) == 0 {
		return
	}
	listings = append(listings, n.unlabelledListings(listings)...)
	for _, kind := range []sectionKind{kindState, kindDone, kindNow, kindNext} {
		alike := filter(listings, func(l *listing) bool { return l.kind == kind })
		latest := latestSession(listings)
		if kind == kindDone {
			latest = latestSession(alike) // What was done stays true, and what was next does not.
		}
		isCurrent := func(l *listing) bool { return l.session() == nil || l.session() == latest }
		// Where marks already track the work, a passing word on it adds nothing.
		var best rank
		if len(n.taken) > 0 && n.taken[0].kind == kindState {
			best = weaklyNamed
			if kind == kindDone {
				best = plainlyNamed
			}
		}
		for _, l := range filter(alike, isCurrent) {
			best = max(best, l.rank)
		}
		for _, l := range alike {
			if isCurrent(l) && l.rank == best {
				n.taken = append(n.taken, l)
			} else {
				n.left = append(n.left, l)
			}
		}
	}
}

// listingsIn returns the outermost sections under s that hold work, with their entries.
func (n *note) listingsIn(s *section) []*listing {
	var found []*listing
	for _, sub := range s.subs {
		var own *listing
		switch {
		case sub.opener.number.namesWork() && !sub.isSession() && !sub.kind.holdsSteps(), sub.isPassingLabel():
			continue
		case sub.isWeak && slices.ContainsFunc(filter(sub.subs, (*section).isHeading), isPlainlyNamedWork):
			// It is like "Last session", above "Done" and "Next".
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
	const maxWords = 6
	if s.isHeading() || !s.kind.holdsSteps() {
		return false
	}
	around := s.closest((*section).isHeading)
	isSentence := len(strings.Fields(normalize(nameStartOf(s.name)))) > maxWords
	if around == nil || isSentence {
		return s.isWeak || isSentence
	}
	isInSubsection := around.level >= subsectionLevel && around.kind == kindOther && !around.isSession()
	return s.isWeak || (s.inline != "" && isInSubsection) || (around.kind == kindAside && !isPlainName(s.name))
}

// unlabelledListings returns the work that is outside the labelled sections. Checkboxes are work
// wherever they are. In a file that calls itself a note, so may be whatever looks like a plan.
func (n *note) unlabelledListings(labelled []*listing) []*listing {
	isLabelled := map[*section]bool{}
	for _, l := range labelled {
		isLabelled[l.section] = true
	}
	outside := filter(n.doc.passages, func(p *passage) bool {
		return n.sectionOf[p.index].closest(func(s *section) bool { return isLabelled[s] || s.holdsNoWork() }) == nil
	})
	hasNext := slices.ContainsFunc(labelled, func(l *listing) bool { return l.kind == kindNext && l.rank == plainlyNamed })
	hasMarks := slices.ContainsFunc(labelled, func(l *listing) bool { return l.kind == kindState })

	boxes := n.doc.newListing(&section{cue: cue{kind: kindState}}, plainlyNamed)
	boxes.add(boxes.model(), filter(outside, func(p *passage) bool {
		isRoutine := hasNext && p.heading != nil && checklistRE().MatchString(p.heading.text())
		return isOutermostBox(p) && !p.role.judgesWork() && !isRoutine
	})...)
	found := []*listing{boxes}
	if len(boxes.entries) == 0 && !hasMarks && !hasNext && n.isTitledAsNote() {
		found = n.plansAmong(filter(outside, (*passage).isHeading))
	}
	return filter(found, func(l *listing) bool { return len(l.entries) > 0 })
}

// plansAmong returns the headings like "Step 1", or else the first section like "Tasks" or
// "Known issues" whose entries give orders.
func (n *note) plansAmong(headings []*passage) []*listing {
	unlabelled := &section{cue: cue{kind: kindNext, isWeak: true}}
	series := n.doc.newListing(unlabelled, numberedAsWork)
	for _, h := range headings {
		s := n.sectionOf[h.index]
		isWork := h.number.namesWork() && h.headingLevel < boldHeadingLevel && !s.isSession() && !h.number.mayNumberChapters()
		if isWork && (h.heading == nil || !h.heading.isInNamedWork()) {
			series.addPiece(s, series.model())
		}
	}
	if len(series.entries) > 1 {
		return []*listing{series}
	}
	for _, h := range headings {
		if h.ownRole != roleSteps && !issuesRE().MatchString(h.text()) {
			continue
		}
		l := n.doc.newListing(unlabelled, weaklyNamed)
		l.addSection(n.sectionOf[h.index], l.model())
		if mostly(l.anchors(), givesOrder) {
			return []*listing{l}
		}
	}
	return nil
}

var (
	issuesRE = lazy.Regexp(`(?i)\b(?:issues|gaps|bugs)\b`)
	// checklistRE matches the name of a routine for any session, if the note lists its own work elsewhere.
	checklistRE = lazy.Regexp(`(?i)check ?list|清[单單]|チェックリスト|체크리스트|чек-?лист`)
	dateRE      = lazy.Regexp(`\b20\d\d[-/.]\d\d[-/.]\d\d\b`)
	// sessionRE matches a heading like "Session 4" or "2026-03-01".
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
