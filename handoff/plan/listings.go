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
	isProse bool   // Its entry is a paragraph.
	doubt   string // why a reader might find other entries, or ""
}

// entry is one piece of work in a note.
type entry struct {
	anchor  *passage
	kind    sectionKind // that of the closest section which says how far the work is
	group   string      // the name of the subheading that it is grouped under, or ""
	listing *listing
}

func (l *listing) doubts(format string, args ...any) {
	if l.doubt == "" {
		l.doubt = fmt.Sprintf(format, args...)
	}
}

// listWork finds the entries of a section like "Done" or "Next steps".
func (d *document) listWork(s *section) *listing {
	l := &listing{section: s, doc: d}
	l.addSection(s, entry{kind: s.kind, listing: l})
	return l
}

// listMarkedWork finds the entries of a section like "Status", where only what carries a mark is work.
func (d *document) listMarkedWork(s *section) *listing {
	l := &listing{section: s, doc: d}
	like := entry{kind: kindState, listing: l}
	if slices.ContainsFunc(s.subs, func(sub *section) bool { return sub.kind.holdsSteps() && !sub.isWeak && sub.inline == "" }) {
		return l
	}
	all := s.passages()
	l.add(like, filter(all, isWorkBox)...)
	if len(l.entries) == 0 {
		l.add(like, filter(all, func(p *passage) bool {
			return p.cells != nil && p.rowStatus() != "" && (p.cell(titleColumns...) != "" || p.isNumberedRow())
		})...)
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
	return putOffRE().MatchString(title) || cueOfWords(p.cell(statusColumns...)).kind == kindLater
}

var putOffRE = lazy.Regexp(`(?i)^[^\pL]*(?:optional(?:ly)?|future|later|longer.term|long.term|eventually|stretch|nice.to.have|if time)\b(?:[^:.]{0,20}[:,)]| \w+$)|` +
	`[(（](?:later|if time\b[^)]*|someday|未来|未來|将来)[)）]`)

// onlyLinkRE matches an entry that only points to another document, as "Next" may in a header.
var onlyLinkRE = lazy.Regexp(`^[^\pL\pN]*\[[^\]]*\]\([^)]*\)[^\pL\pN]*$`)

// isBox reports whether p has a checkbox. A drawn tick does not count, since prose has those too.
func isBox(p *passage) bool { return p.checkbox != "" && !p.isTick }

func isWorkBox(p *passage) bool { return isBox(p) && !isCriterion(p) }

// addSection adds the entries of a section: its own list or table, and the subsections that are
// or group pieces of work. If it has none of those, its prose may be the entry.
func (l *listing) addSection(s *section, like entry) {
	before := len(l.entries)
	l.add(like, s.inlineEntries()...)
	hasNumberedSubs := slices.ContainsFunc(s.subs, (*section).isNumbered)
	own := l.doc.ownEntries(s)
	if !hasNumberedSubs || slices.ContainsFunc(own, func(p *passage) bool { return p.ordinal > 0 || isBox(p) }) {
		l.add(like, own...)
	}
	hasOwn := len(l.entries) > before
	hasList := hasOwn
	areSubsNumbered := len(filter(s.subs, (*section).isNumbered)) > 1

	for _, sub := range s.subs {
		if len(l.entries) > 0 && l.entries[len(l.entries)-1].anchor.contains(sub.opener) && len(filter(sub.body, isNumberedItem)) == 0 {
			continue
		}
		inner := like
		if sub.isHeading() {
			inner.group = sub.name
		}
		switch {
		case sub.isNumbered() && !sub.onlyGroups():
			l.addPiece(sub, like)
		case sub.kind.holdsSteps() && (isPlainName(sub.name) || (!sub.isWeak && !hasStatusMark(sub.opener))), sub.kind == kindLater:
			if like.kind != kindLater && (!sub.isWeak || like.kind != kindNext) {
				inner.kind = sub.kind
			}
			inner.group = like.group
			l.addSection(sub, inner)
		case sub.isBeside():
		case sub.onlyGroups(), !sub.isHeading() && !hasOwn && !areSubsNumbered:
			l.addSection(sub, inner)
			hasList = hasList || (!sub.isHeading() && len(l.entries) > before)
		case !sub.isHeading():
			l.add(like, l.continuation(sub)...)
		case !hasList && !areSubsNumbered && s.subject() == "" || hasStatusMark(sub.opener):
			l.addPiece(sub, like)
		}
	}
	if len(l.entries) == before {
		l.addProse(s, like)
	}
}

func isNumberedItem(p *passage) bool { return p.ordinal > 0 && p.outer == nil }

// continuation returns the items under a label whose numbers go on from the latest entry's.
func (l *listing) continuation(s *section) []*passage {
	items := filter(s.body, isNumberedItem)
	if len(items) == 0 || items[0].ordinal != l.entries[len(l.entries)-1].anchor.ordinal+1 {
		return filter(s.topLevel(), isWorkBox)
	}
	return items
}

func (s *section) isNumbered() bool { return s.isHeading() && s.opener.number.id != "" }

// isBeside reports whether a subsection tells about the work around it, and is no part of that work.
func (s *section) isBeside() bool {
	return s.kind == kindAside || s.kind.holdsTerms() || s.opener.ownRole == roleCriteria || (!s.isHeading() && s.opener.role.judgesWork())
}

// areaRE matches a name that only says in which part of a system the work under it is.
var areaRE = lazy.Regexp(`^(?:back ?end|front ?end|server|client|api|ui|web|mobile|infra(?:structure)?|database|docs|documentation|code|other)$|\btasks$`)

// onlyGroups reports whether a subsection only ranks or sorts the entries under it.
func (s *section) onlyGroups() bool {
	hasEntries := len(s.subs) > 0 || slices.ContainsFunc(s.body, func(p *passage) bool { return p.isListItem || p.cells != nil })
	name, _, _ := strings.Cut(s.name, "(")
	return hasEntries && (isPlainName(s.name) || (!s.isNumbered() && areaRE().MatchString(normalize(name))))
}

// addPiece adds a subheading on a subject of its own. It is one piece of work, unless what is
// under it is ticked off or numbered as the work.
func (l *listing) addPiece(s *section, like entry) {
	inner := like
	inner.group = s.name
	own := l.doc.ownEntries(s)
	hasBoxes := slices.ContainsFunc(s.passages(), isWorkBox)
	hasNumberedParts := slices.ContainsFunc(s.subs, func(sub *section) bool {
		return sub.isNumbered() && (!s.isNumbered() || (s.opener.number.namesWork() && !s.opener.number.isUnit() && sub.opener.number.word == ""))
	})
	isOpen := like.kind != kindDone
	switch {
	case hasBoxes && !s.opener.number.isUnit():
		l.add(inner, filter(s.passages(), func(p *passage) bool { return isWorkBox(p) && p.outer == nil })...)
	case isOpen && hasNumberedParts:
		l.addSection(s, inner)
	case isOpen && len(own) > 0 && own[0].cells != nil && own[0].rowTitle() != "":
		l.add(inner, own...)
	case isOpen && !s.isNumbered() && !isInstruction(s.opener) && len(own) > 0:
		l.add(inner, own...)
	default:
		l.add(like, s.opener)
		if !s.isNumbered() && len(own) > 1 {
			l.doubts("The heading on line %d is imported as one step, but each item under it may be one.", s.opener.line)
		}
	}
}

// ownEntries returns the items of a section's list, or else the rows of its table, or else
// its paragraphs that start in bold or with a number.
func (d *document) ownEntries(s *section) []*passage {
	top := s.topLevel()
	items := filter(top, func(p *passage) bool { return p.isListItem })
	if numbered := filter(items, func(p *passage) bool { return p.ordinal > 0 }); len(numbered) > 0 {
		d.extendItems(numbered)
		// Bullets between and after numbered items only tell more about them.
		return filter(items, func(p *passage) bool { return p.ordinal > 0 || (isBox(p) && anchorAround(numbered, p) == nil) })
	}
	if len(items) > 0 {
		return items
	}
	return filter(top, func(p *passage) bool { return p.cells != nil })
}

// subject returns the work that a heading names after its label, as in "Next: the search page", or "".
func (s *section) subject() string {
	if !s.isHeading() || s.kind == kindDone {
		return ""
	}
	at := subjectBreakRE().FindStringIndex(s.name)
	if at == nil || !isPlainName(s.name[:at[0]]) || isPlainName(s.name[at[1]:]) {
		return ""
	}
	return strings.TrimSpace(s.name[at[1]:])
}

var subjectBreakRE = lazy.Regexp(`[:：—–]| -+ `)

// inlineEntries returns the entries on a label's own line, as in "Done: the model, the routes".
func (s *section) inlineEntries() []*passage {
	const maxWordsInList = 8 // Longer stretches between commas are prose.
	if s.inline == "" || !s.kind.holdsSteps() {
		return nil
	}
	text := oneLine(s.inline)
	titles := splitList(text, s.kind != kindNow)
	if slices.ContainsFunc(titles, func(title string) bool { return len(strings.Fields(title)) > maxWordsInList }) {
		titles = splitList(text, false)
	}
	var entries []*passage
	for _, title := range titles {
		entries = append(entries, s.opener.withText(title))
	}
	return entries
}

// withText returns a passage in p's place that has only some of p's text.
func (p *passage) withText(text string) *passage {
	piece := *p
	piece.block = &block{line: p.line, lines: []string{text}}
	piece.end = p.index + 1
	return &piece
}

// pointerRE matches a paragraph that only says where the work is listed, or that there is none.
var pointerRE = lazy.Regexp(`(?i)^[^\pL]*(?:see|refer to|none|nothing|no|n/a)\b`)

// addProse adds the entry of a section that has no list. That is the work which its heading names,
// or else its first paragraph.
func (l *listing) addProse(s *section, like entry) {
	if s.subject() != "" {
		l.add(like, s.opener)
		return
	}
	paragraphs := filter(s.body, func(p *passage) bool { return !p.isCode })
	if len(paragraphs) == 0 || s.isWeak || !s.kind.holdsSteps() {
		return
	}
	first := paragraphs[0]
	isBareLabel := !strings.Contains(normalize(s.name), " ")
	if (like.kind == kindDone && !isBareLabel) || pointerRE().MatchString(first.text()) {
		return
	}
	l.isProse = s == l.section
	l.add(like, first.withText(strings.TrimRight(first.text(), ".。")))
	if !isInstruction(first) && like.kind != kindNow {
		l.doubts("The text on line %d is imported as a step, but may only describe how things stand.", first.line)
	}
}

// firstWordyCell returns the first cell of a row that is more than an id, a date or a hash.
func (p *passage) firstWordyCell() string {
	return firstWhere(p.cells, func(cell string) bool { return !onlyIDRE().MatchString(cell) })
}

var onlyIDRE = lazy.Regexp(`^[^\pL]*(?:[[:alpha:]]{0,4}-?\d[\w.-]*|[[:xdigit:]]{7,})?[^\pL]*$`)
