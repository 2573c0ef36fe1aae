package plan

import (
	"slices"
	"strings"
	"unicode"

	"github.com/stepseal/stepseal/handoff/lazy"
)

// This file finds the entries of a handoff note that are in no list: those in a heading, on a
// label's own line or in a paragraph.

// titledParagraphs returns the paragraphs that start with a title in bold, each with the text up to
// the next. A short label like "**Status:**" is no title.
func titledParagraphs(passages []*passage) []*passage {
	var titled []*passage
	for _, p := range passages {
		lead := boldLeadRE().FindStringSubmatch(p.lines[0])
		isParagraph := !p.isListItem && !p.isCode && p.cells == nil
		if isParagraph && lead != nil && (p.label == "" || strings.Count(p.label, " ") > 1) {
			titled = append(titled, p.withText(p.text()))
		} else if len(titled) > 0 {
			titled[len(titled)-1].end = p.end
		}
	}
	return titled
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
		if strings.ContainsFunc(title, unicode.IsLetter) { // "Completed: 2026-03-01" is a date and no entry.
			entries = append(entries, s.opener.withText(title))
		}
	}
	return entries
}

// asAnchor returns the anchor of a step that has the given title, and is the whole section.
func (s *section) asAnchor(title string) *passage {
	if s.isHeading() && title == s.name {
		return s.opener
	}
	anchor := s.opener.withText(title)
	for _, p := range s.passages() {
		anchor.end = max(anchor.end, p.end)
	}
	return anchor
}

// pointerRE matches a paragraph that only says where the work is listed, or that there is none.
var pointerRE = lazy.Regexp(`(?i)^[^\pL]*(?:see|refer to|none|nothing|no|n/a)\b`)

// factRE matches the start of a statement like "12 pages lack a title" or "The desk is small".
var factRE = lazy.Regexp(`^[\d~]|^(?:\S+ ){1,4}(?:is|are|was|were|has|have) `)

// statesFact reports whether a bullet starts like "12 pages lack a title" or "The desk is small".
func statesFact(p *passage) bool {
	return isPlainBullet(p) && !givesOrder(p) && factRE().MatchString(p.lines[0])
}

var singularRE = lazy.Regexp(`\b(?:step|task|action)$`)

// describesOneOrder reports whether a section like "Next step" starts with a sentence that gives the
// order. Any bullets after it only tell more.
func (s *section) describesOneOrder() bool {
	if len(s.body) == 0 || s.body[0].isListItem || s.kind != kindNext || !singularRE().MatchString(normalize(s.name)) {
		return false
	}
	dividesWork := func(p *passage) bool { return p.ordinal > 0 || p.isHeading() || isBox(p) }
	return givesOrder(s.body[0]) && !slices.ContainsFunc(s.passages(), dividesWork)
}

// addProse adds the entries of a section that has no list. That is the work which its heading names,
// or else its first paragraph and any others that give an order.
func (l *listing) addProse(s *section, like entry) {
	if s.subject() != "" {
		l.add(like, s.asAnchor(s.subject()))
		return
	}
	paragraphs := filter(s.body, func(p *passage) bool { return !p.isCode && !isOutermostItem(p) })
	if len(paragraphs) == 0 && len(s.subs) > 0 && !s.subs[0].isHeading() && givesOrder(s.subs[0].opener) {
		paragraphs = []*passage{s.subs[0].opener} // It is like "Run the migration:", above a command.
	}
	if len(paragraphs) == 0 || !s.kind.holdsSteps() {
		return
	}
	first := paragraphs[0]
	isBareLabel := !strings.Contains(normalize(s.name), " ")
	isAccount := (like.kind == kindDone && !isBareLabel) || (like.kind == kindNow && s.parent.holdsNoWork())
	if isAccount || (s.isWeak && !givesOrder(first)) || pointerRE().MatchString(first.text()) {
		return
	}
	for _, p := range paragraphs {
		if p == first || givesOrder(p) {
			l.add(like, p.withText(strings.TrimRight(p.text(), ".。:")))
		}
	}
	if s == l.section {
		l.rank = inProse
	}
	if !givesOrder(first) && !isBareLabel && like.kind != kindNow {
		l.doubts("The text on line %d is imported as a step, but may only describe how things stand.", first.line)
	}
}
