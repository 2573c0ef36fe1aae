package plan

import (
	"fmt"
	"slices"
	"strings"

	"github.com/stepseal/stepseal/handoff/lazy"
)

// This file finds the entries in a section of a handoff note.

// listing is a section that holds work, with the entries that were found in it.
type listing struct {
	*section
	doc     *document
	entries []entry
	rank    rank
	doubt   string // why a reader might find other entries, or ""
}

// entry is one piece of work in a note.
type entry struct {
	anchor  *passage
	kind    sectionKind // that of the closest section which says how far the work is
	group   string      // the name of the subheading that it is grouped under, or ""
	listing *listing
}

func (d *document) newListing(s *section, r rank) *listing {
	return &listing{section: s, doc: d, rank: r}
}

// model returns an entry with no anchor, which says what the listing's entries have in common.
func (l *listing) model() entry { return entry{kind: l.kind, listing: l} }

func (l *listing) anchors() []*passage {
	var anchors []*passage
	for _, e := range l.entries {
		anchors = append(anchors, e.anchor)
	}
	return anchors
}

// doubts keeps the first reason to doubt the entries.
func (l *listing) doubts(format string, args ...any) {
	if l.doubt == "" {
		l.doubt = fmt.Sprintf(format, args...)
	}
}

// listWork finds the entries of a section like "Done" or "Next steps".
func (d *document) listWork(s *section) *listing {
	l := d.newListing(s, rankOf(s))
	l.addSection(s, l.model())
	if s.kind == kindNext && mostly(l.anchors(), statesFact) {
		l.doubts("The list from line %d is imported as steps, but may only describe how things stand.", l.entries[0].anchor.line)
	}
	return l
}

// listMarkedWork finds the entries of a section like "Status", where only what carries a mark is work.
func (d *document) listMarkedWork(s *section) *listing {
	l := d.newListing(s, plainlyNamed)
	like := l.model()
	if slices.ContainsFunc(s.subs, isPlainlyNamedWork) {
		return l
	}
	all := s.passages()
	l.add(like, filter(all, isOutermostBox)...)
	if len(l.entries) == 0 {
		l.add(like, filter(all, func(p *passage) bool {
			return p.cells != nil && p.rowStatus() != "" && (p.cell(titleColumns()...) != "" || p.isNumberedRow())
		})...)
	}
	items := d.ownEntries(s)
	if len(l.entries) == 0 && mostly(items, isMarkedItem) && slices.ContainsFunc(items, isUnfinishedItem) {
		l.add(like, filter(items, isMarkedItem)...)
	}
	if len(l.entries) == 0 {
		l.add(like, filter(all, func(p *passage) bool { return p.heading == s.opener && p.number.namesWork() && hasStatusMark(p) })...)
	}
	return l
}

// add adds an entry for each anchor. The entries are like the given one in all else.
func (l *listing) add(like entry, anchors ...*passage) {
	for _, anchor := range anchors {
		if isPlaceholder(anchor.text()) || onlyLinkRE().MatchString(anchor.text()) {
			continue
		}
		e := like
		e.anchor = anchor
		if e.kind != kindDone && isPutOff(anchor) {
			e.kind = kindLater
		}
		l.entries = append(l.entries, e)
		if anchor.isListItem {
			for _, box := range filter(l.doc.inside(anchor), isBox) {
				e.anchor = box
				l.entries = append(l.entries, e)
			}
		}
	}
}

// isPutOff reports whether an entry starts with a label like "Optional extras:", or has a status
// or a remark like "(later)".
func isPutOff(p *passage) bool {
	_, title := cutNumbering(withoutEmphasis(p.lines[0]))
	return putOffRE().MatchString(title) || cueOfWords(p.cell(statusColumns()...)).kind == kindLater
}

// putOffRE matches a title like "Optional extras: themes" or "Themes (later)".
var putOffRE = lazy.Regexp(`(?i)^[^\pL]*(?:optional(?:ly)?|future|later|longer.term|long.term|` +
	`eventually|stretch|nice.to.have|if time)\b(?:[^:.]{0,20}[:,)]| \w+$)|` +
	`[(（](?:later|if time\b[^)]*|someday|未来|未來|将来)[)）]`)

// onlyLinkRE matches an entry that only points to another document, as "Next" may in a header.
var onlyLinkRE = lazy.Regexp(`^[^\pL\pN]*\[[^\]]*\]\([^)]*\)[^\pL\pN]*$`)

// addSection adds the entries of a section: its own list or table, and the subsections that are
// or group pieces of work. If it has none of those, its prose may be the entry.
func (l *listing) addSection(s *section, like entry) {
	before := len(l.entries)
	l.add(like, s.inlineEntries()...)
	if s.describesOneOrder() {
		l.addProse(s, like)
		return
	}
	// Bullets above numbered subheadings only introduce them.
	own := l.doc.ownEntries(s)
	isTracked := func(p *passage) bool { return p.ordinal > 0 || isBox(p) }
	if !slices.ContainsFunc(s.subs, (*section).isNumbered) || slices.ContainsFunc(own, isTracked) {
		l.add(like, own...)
	}

	// A list that is under no subheading is the work, and the subheadings after it tell more.
	hasOwnList := len(l.entries) > before
	hasList := hasOwnList
	for _, sub := range s.subs {
		if sub.isHeading() {
			l.addSubheading(sub, like, hasList)
		} else {
			l.addLabelled(sub, like, hasOwnList)
			hasList = hasList || (len(l.entries) > before && sub == s.subs[0])
		}
	}
	if len(l.entries) == before {
		l.addProse(s, like)
	}
}

// within returns the entry to imitate inside a subsection that says for itself how far its work is.
func (e entry) within(s *section) entry {
	if e.kind != kindLater {
		e.kind = s.kind
	}
	return e
}

// hasOwnKind reports whether a subsection is like "Done" or "Later". A piece of work that has such
// a word in its name, or as its mark, is not.
func (s *section) hasOwnKind(around sectionKind) bool {
	switch {
	case !s.kind.holdsSteps() && s.kind != kindLater:
		return false
	case s.isNumbered():
		return isPlainName(s.name) && s.hasList()
	}
	return isPlainName(s.name) || (s.kind != around && cueOfWords(nameStartOf(s.name)) == cue{kind: s.kind})
}

// addLabelled adds the list under a label or an introduction. isAfterList says that its section has a list of its own.
func (l *listing) addLabelled(s *section, like entry, isAfterList bool) {
	switch {
	case s.hasOwnKind(like.kind):
		l.addSection(s, like.within(s))
	case len(l.entries) > 0 && l.continuesNumbers(s):
		l.add(like, l.doc.ownEntries(s)...)
	case s.isBeside(), len(l.entries) > 0 && l.entries[len(l.entries)-1].anchor.contains(s.opener):
		// It only tells about the work.
	case isPlainName(s.name), s.isCountedThrough():
		l.addSection(s, like)
	case isAfterList, slices.ContainsFunc(s.parent.subs, (*section).isNumbered):
		l.add(like, filter(s.topLevel(), isWorkBox)...)
	case strings.HasPrefix(s.opener.lines[0], "**") && (givesOrder(s.opener) || !strings.ContainsAny(s.opener.lines[0], ":：")):
		l.addPiece(s, like) // It is a subheading in all but form.
	default:
		l.addSection(s, like)
	}
}

// addSubheading adds a subheading's section. isAfterList says that the section around it has a list of its own.
func (l *listing) addSubheading(s *section, like entry, isAfterList bool) {
	const mostNumbered = 0.75
	grouped := like
	grouped.group = s.name
	// Work that is done is told at one level: by all the subheadings, or by the items of them all.
	isGroup := s.onlyGroups() || l.doc.onlySortsTodos(s.opener)
	if like.kind == kindDone && !s.isNumbered() {
		isGroup = s.hasList() && s.shareOfSiblings((*section).onlyGroups) >= half
	}
	isGroup = isGroup || (len(s.parent.subs) == 1 && !s.isNumbered() && !isAfterList && slices.ContainsFunc(s.body, isNumberedItem))
	isMarked := hasStatusMark(s.opener)
	switch {
	case s.hasOwnKind(like.kind) && (s.kind != kindDone || like.kind != kindDone || isGroup):
		l.addSection(s, like.within(s))
	case s.isBeside() && !s.isNumbered() && !isMarked:
		// It only tells about the work.
	case isGroup, s.isCountedThrough():
		l.addSection(s, grouped)
	case s.isNumbered(), isMarked, s.parent.subject() != "" && slices.ContainsFunc(s.subs, (*section).isNumbered):
		l.addPiece(s, like)
	case isAfterList, s.parent.subject() != "", s.shareOfSiblings((*section).isNumbered) > mostNumbered:
		l.doubts("The section on line %d may be work, but is not among the steps.", s.opener.line)
	default:
		l.addPiece(s, like)
	}
}

// isCountedThrough reports whether the numbers of the section's items run on from the section before
// it or into the one after it, which shows that the author counts those items as the work.
func (s *section) isCountedThrough() bool {
	runsOn := func(earlier, later *section) bool {
		before, after := filter(earlier.body, isNumberedItem), filter(later.body, isNumberedItem)
		return len(before) > 0 && len(after) > 0 && after[0].ordinal == before[len(before)-1].ordinal+1
	}
	siblings := s.parent.subs
	i := slices.Index(siblings, s)
	return (i > 0 && runsOn(siblings[i-1], s)) || (i+1 < len(siblings) && runsOn(s, siblings[i+1]))
}

// shareOfSiblings returns the part of the subheadings beside s, and s itself, that match.
func (s *section) shareOfSiblings(matches func(*section) bool) float64 {
	const maxCompared = 50
	siblings := filter(s.parent.subs[:min(len(s.parent.subs), maxCompared)], (*section).isHeading)
	return fraction(siblings, matches)
}

// continuesNumbers reports whether the numbers of a section's items go on from the latest entry's.
func (l *listing) continuesNumbers(s *section) bool {
	first := firstWhere(s.body, isNumberedItem)
	return first != nil && first.ordinal > 1 && first.ordinal == l.entries[len(l.entries)-1].anchor.ordinal+1
}

func (s *section) isNumbered() bool { return s.isHeading() && s.opener.number.id != "" }

// isBeside reports whether a subsection tells about the work around it, and is no part of that work.
func (s *section) isBeside() bool {
	const maxLabelBytes = 36
	switch {
	case s.opener.ownRole == roleCriteria, !s.isHeading() && s.opener.role.judgesWork():
		return true
	case s.kind != kindAside:
		return s.kind.holdsTerms()
	case s.isHeading():
		isWork := isInstruction(s.opener) || pastTenseRE().MatchString(s.name)
		return !isWork || strings.Count(normalize(s.name), " ") < 2 // "Add file upload" is work, and "Test results" is not.
	}
	// A sentence that introduces the section's first list may have any word in it.
	return s != s.parent.subs[0] || len(nameStartOf(s.name)) <= maxLabelBytes
}

// pastTenseRE matches the start of a report like "Added a form".
var pastTenseRE = lazy.Regexp(`(?i)^[^\pL]*(?:added|built|created|fixed|implemented|moved|refactored|removed|rewrote|updated|wrote) `)

// areaRE matches a name that only says in which part of a system the work under it is.
var areaRE = lazy.Regexp(`^(?:back ?end|front ?end|server|client|api|ui|web|mobile|` +
	`infra(?:structure)?|database|docs|documentation|code|other)$|\btasks$`)

// onlyGroups reports whether a subsection only ranks or sorts the entries under it.
func (s *section) onlyGroups() bool {
	if !s.hasList() {
		return false
	}
	start := nameStartOf(s.name)
	hasNumber := s.isNumbered() || strings.ContainsAny(start, digits)
	return isPlainName(s.name) || (!hasNumber && (isPlainName(start) || areaRE().MatchString(normalize(start))))
}

func (s *section) hasList() bool {
	return len(s.subs) > 0 || slices.ContainsFunc(s.body, func(p *passage) bool { return p.isListItem || p.cells != nil })
}

// addPiece adds a subheading on a subject of its own. It is one piece of work, unless what is
// under it is ticked off or numbered as the work.
func (l *listing) addPiece(s *section, like entry) {
	inner := like
	inner.group = s.name
	own := l.doc.ownEntries(s)
	if len(own) == 0 && len(s.subs) == 1 && !s.subs[0].isHeading() && !s.subs[0].isBeside() {
		own = l.doc.ownEntries(s.subs[0]) // The list has an introduction.
	}
	hasBoxes := slices.ContainsFunc(s.passages(), isWorkBox)
	isPhase := s.opener.number.namesWork() && !s.opener.number.isUnit()
	hasNumberedParts := slices.ContainsFunc(s.subs, func(sub *section) bool {
		return sub.isNumbered() && (!s.isNumbered() || (isPhase && sub.opener.number.word == ""))
	})
	isOpen := like.kind != kindDone
	switch {
	case hasBoxes && !s.opener.number.isUnit():
		l.add(inner, filter(s.passages(), isOutermostBox)...)
	case isOpen && hasNumberedParts:
		l.addSection(s, inner)
	case len(own) > 0 && own[0].rowTitle() != "" && (isOpen || (own[0].rowStatus() != "" && !s.isNumbered())):
		l.add(inner, own...)
	case isOpen && !s.isNumbered() && !givesOrder(s.opener) && len(own) > 0 && (own[0].ordinal > 0 || mostly(own, givesOrder)):
		l.add(inner, own...)
		l.doubts("Each item under the heading on line %d is imported as a step, but they may be only one.", s.opener.line)
	default:
		l.add(like, s.asAnchor(s.name))
		if isChoice(s.opener) {
			l.doubts("The heading on line %d is imported as a step, but may be one of several choices.", s.opener.line)
		} else if !s.isNumbered() && len(own) > 1 {
			l.doubts("The heading on line %d is imported as one step, but each item under it may be one.", s.opener.line)
		}
	}
}

// ownEntries returns the items of a section's list, or else the rows of its table, or else
// its paragraphs that start in bold or with a number.
func (d *document) ownEntries(s *section) []*passage {
	top := s.topLevel()
	items := filter(top, isListItem)
	titled := titledParagraphs(top)
	startsWithTitles := len(titled) > 1 && (len(items) == 0 || titled[0].index < items[0].index)
	if startsWithTitles && !slices.ContainsFunc(items, isBox) {
		return titled
	}
	numbered := filter(items, func(p *passage) bool { return p.ordinal > 0 })
	if len(numbered) > 0 {
		d.extendItems(numbered)
		// Bullets between and after numbered items only tell more about them.
		return filter(items, func(p *passage) bool { return p.ordinal > 0 || (isBox(p) && anchorAround(numbered, p) == nil) })
	}
	if len(items) > 0 {
		return items
	}
	return filter(top, func(p *passage) bool { return p.cells != nil })
}
