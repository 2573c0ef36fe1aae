package plan

import (
	"cmp"
	"slices"
	"strconv"
	"strings"
)

// readings returns every structure of the document that could hold its steps. Where two are
// equally likely, the one that is usually right comes first.
func (d *document) readings() []*reading {
	headings := d.headingReadings()
	return slices.Concat([]*reading{d.checkboxReading(headings)}, headings, d.listReadings(), d.tableReadings())
}

// series is a run of like passages: sibling headings, the items of a list or the rows of a table.
type series struct {
	members    []*passage
	likelihood likelihood
}

func (s *series) first() *passage { return s.members[0] }

func (s *series) last() *passage { return s.members[len(s.members)-1] }

// collectSeries groups the passages for which key returns the same value and true.
func collectSeries[K comparable](d *document, key func(*passage) (K, bool)) []*series {
	var all []*series
	byKey := map[K]*series{}
	for _, p := range d.passages {
		k, isMember := key(p)
		if !isMember {
			continue
		}
		if byKey[k] == nil {
			byKey[k] = &series{}
			all = append(all, byKey[k])
		}
		byKey[k].members = append(byKey[k].members, p)
	}
	return all
}

// joinSeries appends each series to the latest earlier one that it continues.
func joinSeries(all []*series, continues func(earlier, later *series) bool) []*series {
	const maxLookBack = 20
	var joined []*series
next:
	for _, s := range all {
		for _, earlier := range slices.Backward(joined[max(0, len(joined)-maxLookBack):]) {
			if earlier.last().end <= s.first().index && continues(earlier, s) {
				earlier.members = append(earlier.members, s.members...)
				earlier.likelihood = max(earlier.likelihood, s.likelihood)
				continue next
			}
		}
		joined = append(joined, s)
	}
	return joined
}

// mostly reports whether more than half of the passages match.
func mostly(passages []*passage, matches func(*passage) bool) bool {
	count := 0
	for _, p := range passages {
		if matches(p) {
			count++
		}
	}
	return 2*count > len(passages)
}

func isInstruction(p *passage) bool {
	_, title := cutNumbering(p.lines[0])
	return startsWithVerb(title)
}

// namesCode reports whether a heading names a file or something in one.
func namesCode(p *passage) bool {
	return strings.ContainsAny(p.lines[0], "`/") || fileNameRE().MatchString(p.lines[0])
}

func startsWithCode(p *passage) bool {
	return strings.HasPrefix(strings.TrimLeft(p.lines[0], "*["), "`")
}

var fileNameRE = lazyRegexp(`\w\.[a-z]{1,5}\b`)

// sectionRole returns the role of the section around p.
func sectionRole(p *passage) role {
	if p.heading == nil {
		return roleUnknown
	}
	return p.heading.role
}

// headingReadings returns a reading for each series of headings. Where the headings are
// phases with numbered parts, the parts are the steps and the phases are a second reading.
func (d *document) headingReadings() []*reading {
	type kind struct {
		section    *passage
		word       string
		isNumbered bool
	}
	all := collectSeries(d, func(p *passage) (kind, bool) {
		isNumbered := p.number.id != ""
		isPartOfWork := p.ownRole == roleUnknown && p.heading != nil && p.heading.ownRole.holdsWork()
		return kind{p.heading, p.number.word, isNumbered}, p.isHeading() && (isNumbered || isPartOfWork || isInstruction(p))
	})
	for _, s := range all {
		s.dropChapters()
		s.likelihood = d.headingLikelihood(s)
	}

	// Headings like "Task 1" come first, then those in a section on some other subject, then the rest.
	var worded, elsewhere, others []*reading
	var claimed []*reading // the likely series; a series inside one of them is only its parts
	for _, s := range joinSeries(all, continuesHeadings) {
		if len(s.members) == 1 {
			s.likelihood = min(s.likelihood, loneHeadingLikelihood(s.first()))
		}
		whole := &reading{structure: byPhases, likelihood: s.likelihood, anchors: s.members}
		if slices.ContainsFunc(claimed, whole.isInside) {
			continue
		}
		parts := &reading{structure: byHeadings, likelihood: s.likelihood, anchors: d.smallestParts(s.members)}
		if parts.anchors[0].number.isUnit() && s.likelihood > unlikely {
			parts.likelihood = max(parts.likelihood, d.headingLikelihood(&series{members: parts.anchors}))
		}
		if s.likelihood >= likely {
			claimed = append(claimed, whole)
		}
		switch {
		case !s.first().number.namesWork():
			others = append(others, parts, whole)
		case sectionRole(s.first()) == roleUnknown && s.first().heading != nil, s.first().number.word == "priority":
			elsewhere = append(elsewhere, parts, whole)
		default:
			worded = append(worded, parts, whole)
		}
	}
	return slices.Concat(worded, elsewhere, others)
}

// dropChapters removes headings like "1. Context" and "5. Risks" from a document's outermost
// numbered headings, if they are few and the rest may be steps.
func (s *series) dropChapters() {
	const maxShare = 3 // A third or fewer are chapters.
	if s.first().heading != nil || s.first().number.word != "" {
		return
	}
	rest := filter(s.members, func(p *passage) bool { return !namesChapter(p) })
	chapters := len(s.members) - len(rest)
	if chapters*maxShare <= len(s.members) || (len(rest) > 1 && mostly(rest, isInstruction)) {
		s.members = rest
	}
}

func namesChapter(h *passage) bool { return h.ownRole == roleAside || h.ownRole == roleSteps }

func loneHeadingLikelihood(h *passage) likelihood {
	switch {
	case h.number.isUnit():
		return likely
	case h.number.namesWork(), sectionRole(h).holdsWork():
		return possible
	}
	return unlikely
}

func (d *document) headingLikelihood(s *series) likelihood {
	number := s.first().number
	around := sectionRole(s.first())
	switch {
	case around == roleLater || around.judgesWork() || slices.Contains(choiceWords, number.word):
		return unlikely
	case number.namesWork() && around == roleAside:
		return possible
	case number.namesWork():
		return named
	case around == roleAside:
		return unlikely
	case s.first().heading == nil && slices.ContainsFunc(s.members, namesChapter):
		return unlikely // These are the numbered chapters of a document.
	case number.id != "" && around.holdsWork():
		return named
	case around.holdsWork() && len(d.numberedParts(s.first())) == 0:
		if around == roleSteps || mostly(s.members, isInstruction) || mostly(s.members, namesCode) {
			return likely
		}
		return possible
	case number.id != "" && mostly(s.members, isInstruction):
		return likely
	case around.holdsWork():
		return unlikely // They only group numbered headings, which are a series of their own.
	}
	return possible
}

// continuesHeadings reports whether two series are one that sections divide, as tasks may be
// divided between "Backend" and "Frontend".
func continuesHeadings(earlier, later *series) bool {
	a, b := earlier.last(), later.first()
	isAlike := a.headingLevel == b.headingLevel && a.number.word == b.number.word && (a.number.id == "") == (b.number.id == "")
	if !isAlike || (earlier.likelihood == unlikely) != (later.likelihood == unlikely) || a.heading == nil || b.heading == nil {
		return false
	}
	if follows(a.number.id, b.number.id) {
		return true
	}
	// Numbers may start again in a second section of changes, but a second list of phases is a summary.
	areSiblings := a.heading.heading == b.heading.heading && a.heading.ownRole == b.heading.ownRole
	return areSiblings && !a.number.namesWork() && earlier.likelihood == later.likelihood
}

// follows reports whether the id next comes later than the id previous, as 2.1 does after 1.3.
func follows(previous, next string) bool {
	numbers := func(id string) []int {
		var found []int
		for field := range strings.FieldsFuncSeq(id, func(r rune) bool { return r < '0' || r > '9' }) {
			n, _ := strconv.Atoi(field) // The field is all digits.
			found = append(found, n)
		}
		return found
	}
	return previous != "" && slices.Compare(numbers(next), numbers(previous)) > 0
}

// smallestParts replaces each heading that only groups numbered headings with those headings.
// A task is never divided, because its own numbered steps are how it is carried out.
func (d *document) smallestParts(headings []*passage) []*passage {
	var found []*passage
	for _, h := range headings {
		parts := d.numberedParts(h)
		isDivided := len(parts) > 0 && !h.number.isUnit() && (h.number.namesWork() || parts[0].number.isUnit() ||
			strings.HasPrefix(parts[0].number.id, h.number.id) && parts[0].number.id != h.number.id)
		if h.number.word == "step" && len(parts) > 0 && parts[0].number.word == "task" {
			isDivided = true
		}
		if isDivided {
			found = append(found, d.smallestParts(parts)...)
		} else {
			found = append(found, h)
		}
	}
	return found
}

// numberedParts returns the outermost numbered headings in a section that describe work.
func (d *document) numberedParts(section *passage) []*passage {
	var parts []*passage
	for i := section.index + 1; i < section.end; i++ {
		p := d.passages[i]
		isBareBold := p.headingLevel == boldHeadingLevel && p.number.word == "" && !strings.HasPrefix(p.number.id, section.number.id+".")
		isCriteria := strings.Contains(strings.ToLower(p.lines[0]), "criteria")
		isInAside := p.heading != section && !sectionRole(p).holdsWork() && sectionRole(p) != roleUnknown
		if p.number.id == "" || isBareBold || isCriteria || isInAside || slices.Contains(choiceWords, p.number.word) {
			continue
		}
		parts = append(parts, p)
		i = p.end - 1
	}
	return parts
}

// listReadings returns a reading for each list that is not nested in another.
func (d *document) listReadings() []*reading {
	all := collectSeries(d, func(p *passage) (int, bool) {
		return p.list, p.isListItem && p.outer == nil && (p.checkbox == "" || p.isTick)
	})
	all = joinSeries(all, func(earlier, later *series) bool {
		a, b := earlier.last(), later.first()
		isSameSection := a.heading == b.heading && a.label == b.label && a.ordinal == 0 && b.ordinal == 0
		// Several parts of a plan may each have their own list of "Tasks".
		isSameName := a.heading != b.heading && a.heading != nil && b.heading != nil &&
			a.heading.ownRole == roleSteps && a.heading.text() == b.heading.text()
		return isSameSection || isSameName || (a.ordinal > 0 && b.ordinal == a.ordinal+1 && a.role == b.role)
	})

	var readings []*reading
	for _, s := range all {
		d.extendItems(s.members)
		r := &reading{structure: byList, likelihood: listLikelihood(s), anchors: s.members}
		isWholeFile := s.first().index == 0 && s.last().end == len(d.passages)
		if isWholeFile && len(s.members) > 1 {
			r.likelihood = max(r.likelihood, possible)
		}
		readings = append(readings, r)
	}
	// Of two lists that are equally likely, the longer is the fuller account.
	slices.SortStableFunc(readings, func(a, b *reading) int { return cmp.Compare(b.count(), a.count()) })
	return readings
}

// extendItems gives each item of a numbered list the text that comes between it and the next
// item. People often do not indent the code and the bullets that belong to an item.
func (d *document) extendItems(items []*passage) {
	for i, item := range items[:len(items)-1] {
		next := items[i+1]
		if item.ordinal > 0 && item.heading == next.heading {
			item.end = next.index
		}
	}
	if last := items[len(items)-1]; last.ordinal > 0 {
		for last.end < len(d.passages) && d.passages[last.end].followsItem(d.passages[last.end-1]) {
			last.end++
		}
	}
}

// followsItem reports whether p is code or a bullet that goes on from the end of a numbered list.
func (p *passage) followsItem(previous *passage) bool {
	isBullet := p.isListItem && p.ordinal == 0 && p.checkbox == "" && p.line == previous.lastLine()+1
	return p.isCode || isBullet || p.outer != nil
}

func listLikelihood(s *series) likelihood {
	first := s.first()
	isNumbered := first.ordinal > 0
	areInstructions := mostly(s.members, isInstruction)
	ownRole := roleOfName(first.label)
	if ownRole == roleUnknown && first.heading != nil {
		ownRole = first.heading.ownRole
	}
	spansSections := first.heading != s.last().heading
	isInStep := first.headingWhere((*passage).isNumberedWork) != nil
	switch {
	case isInStep && !spansSections, first.role != roleUnknown && !first.role.holdsWork():
		return unlikely
	case len(s.members) == 1 && ownRole != roleSteps:
		return unlikely
	case ownRole == roleWork && mostly(s.members, startsWithCode):
		return possible // It may only list the files that the work touches.
	case isNumbered && spansSections && first.role.holdsWork():
		return named
	case ownRole == roleSteps, ownRole == roleWork && (isNumbered || areInstructions):
		return likely
	case first.heading == nil && isNumbered && areInstructions:
		return likely
	case ownRole == roleWork, areInstructions && (isNumbered || first.heading == nil), isNumbered && first.heading == nil:
		return possible
	}
	return unlikely
}
