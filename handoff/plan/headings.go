package plan

import (
	"slices"
	"strings"

	"github.com/stepseal/stepseal/handoff/lazy"
)

// headingReadings returns a reading for each series of headings. Where the headings are phases with
// numbered parts, the parts are the steps.
func (d *document) headingReadings() []*reading {
	var readings []*reading
	for _, s := range d.headingSeries() {
		r := &reading{structure: byHeadings, outline: s, anchors: d.smallestParts(s)}
		items := d.itemsNumberedThrough(s)
		if items != nil {
			r.structure, r.anchors = byList, items
		}
		readings = append(readings, r)
	}
	return readings
}

// headingSeries returns each run of headings that could be the steps. A heading may be in several.
func (d *document) headingSeries() []series {
	type kind struct {
		section    *passage
		word       string
		isNumbered bool
	}
	headings := withoutRemarks(d.headingsOutsidePhases())
	alike := collectSeries(headings, func(p *passage) (kind, bool) {
		isNumbered := p.number.id != ""
		if p.number.namesWork() && !p.number.isUnit() {
			return kind{p.heading, "phase", true}, true // A plan may have both phases and waves.
		}
		return kind{p.heading, p.number.word, isNumbered}, isNumbered || p.isPartOfWork() || isInstruction(p)
	})
	all := slices.Concat(joinSeries(alike, continuesHeadings), joinSeries(alike, numbersRunOn))
	for _, s := range all {
		if s.first().heading == nil {
			all = append(all, filter(s, func(p *passage) bool { return !p.isChapter() }), filter(s, (*passage).mayBeWork))
		}
	}

	// Siblings may be steps although they are numbered in different ways, or not at all.
	siblings := func(isMember func(*passage) bool) []series {
		return collectSeries(headings, func(p *passage) (*passage, bool) { return p.heading, isMember(p) })
	}
	sections := siblings((*passage).mayBeWork)
	phases := siblings(func(p *passage) bool { return p.number.namesWork() })
	return slices.Concat(all, phases, siblings(hasBoxInTitle), sections, joinSeries(sections, divideSiblingWork))
}

// divideSiblingWork reports whether two series with no word like "Phase" are under sibling headings that may be work.
func divideSiblingWork(earlier, later series) bool {
	a, b := earlier.last(), later.first()
	haveNoWord := a.number.word == "" && b.number.word == ""
	return haveNoWord && areUnderSiblings(earlier, later) && a.heading.mayBeWork() && b.heading.mayBeWork()
}

// headingsOutsidePhases returns the headings, other than those inside one of several phases or tasks.
// Those are steps only as parts of their phase.
func (d *document) headingsOutsidePhases() []*passage {
	headings := filter(d.passages, (*passage).isHeading)
	pieces := map[*passage]int{} // how many phases or tasks each section has
	for _, h := range headings {
		if h.number.namesWork() && !h.number.mayNumberChapters() {
			pieces[h.heading]++
		}
	}
	isOneOfSeveral := func(h *passage) bool { return h.number.namesWork() && pieces[h.heading] > 1 }
	return filter(headings, func(h *passage) bool { return h.headingWhere(isOneOfSeveral) == nil })
}

// withoutRemarks leaves out a heading like "Phase 2 results" that stands beside one like "Phase 2: Fines".
func withoutRemarks(headings []*passage) []*passage {
	type place struct {
		section *passage
		number  numbering
	}
	hasTitle := func(h *passage) bool {
		beforeRemark, _, _ := strings.Cut(h.lines[0], "(")
		return strings.ContainsAny(beforeRemark, ":：—–") || strings.Contains(beforeRemark, " - ")
	}
	isTitled := map[place]bool{}
	for _, h := range filter(headings, hasTitle) {
		isTitled[place{h.heading, h.number}] = h.number.namesWork()
	}
	return filter(headings, func(h *passage) bool { return hasTitle(h) || !isTitled[place{h.heading, h.number}] })
}

// mayBeWork reports whether nothing says that a heading is background, or judges the work.
func (p *passage) mayBeWork() bool {
	switch {
	case p.headingLevel == boldHeadingLevel:
		return p.number.id != ""
	case p.number.namesWork() && !p.isChapter():
		return true
	case p.role == roleLater, p.role == roleAside, p.role == roleCriteria, p.ownRole == roleSteps:
		return false
	}
	return p.role != roleTesting || areaNameRE().MatchString(p.name())
}

// isPartOfWork reports whether a heading divides a section such as "Changes". One with a role of
// its own does so only if it is like "API changes" or "Tests".
func (p *passage) isPartOfWork() bool {
	if p.heading == nil || !p.heading.ownRole.holdsWork() {
		return false
	}
	return p.ownRole == roleUnknown || (p.ownRole != roleSteps && p.ownRole != roleLater && areaNameRE().MatchString(p.name()))
}

var (
	areaNameRE     = lazy.Regexp(`\w (?:changes|updates|fixes)\b|^(?:unit )?tests$`)
	boxedHeadingRE = lazy.Regexp(`^(?:\d+\. |- )?\[[ xX~/>]\] `)
)

// hasBoxInTitle reports whether a heading is like "[x] M1: Search".
func hasBoxInTitle(p *passage) bool { return boxedHeadingRE().MatchString(p.lines[0]) }

// numbersRunOn reports whether two series are one that sections divide, as tasks may be divided
// between "Backend" and "Frontend".
func numbersRunOn(earlier, later series) bool {
	a, b := earlier.last(), later.first()
	return areAlike(a, b) && follows(a.number.id, b.number.id) && (a.role == roleAside) == (b.role == roleAside)
}

// continuesHeadings is like numbersRunOn, but lets the numbers start again in a second section of
// changes. A second list of phases is a summary of the first.
func continuesHeadings(earlier, later series) bool {
	a, b := earlier.last(), later.first()
	startsAgain := areAlike(a, b) && areUnderSiblings(earlier, later) && a.heading.ownRole == b.heading.ownRole && !a.number.namesWork()
	return startsAgain || numbersRunOn(earlier, later)
}

func areAlike(a, b *passage) bool {
	areNumberedAlike := a.number.word == b.number.word && (a.number.id == "") == (b.number.id == "")
	return areNumberedAlike && (a.headingLevel == b.headingLevel || a.number.isUnit())
}

func areUnderSiblings(earlier, later series) bool {
	a, b := earlier.last().heading, later.first().heading
	return a != nil && b != nil && a.heading == b.heading
}

// smallestParts replaces each heading that only groups numbered headings with those headings.
// A task is never divided, because its own numbered steps are how it is carried out.
func (d *document) smallestParts(headings []*passage) []*passage {
	var found []*passage
	areMostDivided := halfOrMore(headings, func(h *passage) bool { return len(d.numberedParts(h)) > 0 })
	for _, h := range headings {
		parts := d.numberedParts(h)
		if len(parts) > 0 && h.isDividedBy(parts[0], areMostDivided) {
			found = append(found, d.smallestParts(parts)...)
		} else {
			found = append(found, h)
		}
	}
	return found
}

// isDividedBy reports whether a heading only groups the numbered headings that start with first.
// "2." gives way to "2.1" only if most of its siblings have such parts too.
func (p *passage) isDividedBy(first *passage, areSiblingsDivided bool) bool {
	switch {
	case p.number.isUnit():
		return p.number.word == "step" && first.number.word == "task"
	case p.number.id == "", p.number.namesWork(), first.number.isUnit():
		return true
	}
	return areSiblingsDivided && strings.HasPrefix(first.number.id, p.number.id) && first.number.id != p.number.id
}

// itemsNumberedThrough returns the items of the phases' lists if their numbers run on from phase to
// phase, which shows that the author counts those as the steps. Otherwise it returns nil.
func (d *document) itemsNumberedThrough(phases []*passage) []*passage {
	if len(phases) < 2 {
		return nil
	}
	var items []*passage
	for _, phase := range phases {
		own := filter(d.inside(phase), func(p *passage) bool { return isNumberedItem(p) && p.role.holdsWork() })
		if len(own) == 0 || phase.number.id == "" || phase.number.isUnit() {
			return nil
		}
		items = append(items, own...)
	}
	for i := 1; i < len(items); i++ {
		if items[i].ordinal <= items[i-1].ordinal {
			return nil
		}
	}
	return items
}

// numberedParts returns the outermost numbered headings in a section that describe work.
func (d *document) numberedParts(section *passage) []*passage {
	var parts []*passage
	for i := section.index + 1; i < section.end; i++ {
		p := d.passages[i]
		isBareBold := p.headingLevel == boldHeadingLevel && p.number.word == "" && !strings.HasPrefix(p.number.id, section.number.id+".")
		isCriteria := strings.HasSuffix(p.name(), "criteria")
		isInAside := p.heading != section && !sectionRole(p).holdsWork() && sectionRole(p) != roleUnknown
		if p.number.id == "" || p.number == section.number || isBareBold || isCriteria || isInAside || isChoice(p) {
			continue
		}
		parts = append(parts, p)
		i = p.end - 1
	}
	return parts
}

// onlySortsTodos reports whether a heading is like "Bugs" under "TODO", and has nothing but a list under it.
func (d *document) onlySortsTodos(h *passage) bool {
	if h.heading == nil || !todoNameRE().MatchString(h.heading.name()) || h.number.id != "" || isInstruction(h) || namesCode(h) {
		return false
	}
	return wholly(d.inside(h), isListItem)
}
