package plan

import (
	"slices"
	"strings"

	"github.com/stepseal/stepseal/handoff/lazy"
)

// readings returns every structure of the document that could hold its steps. Where two are
// equally likely, the one that is usually right comes first.
func (d *document) readings() []*reading {
	headings := d.headingReadings()
	return slices.Concat([]*reading{d.boxedHeadingReading(), d.checkboxReading(headings)}, headings, d.listReadings(), d.tableReadings())
}

// wholeReading makes one step of a small plan that says what to change and how to verify it,
// and does not divide the work. It returns nil for any other document.
func (d *document) wholeReading() *reading {
	sections := filter(d.passages, func(p *passage) bool { return p.isHeading() && p.heading == nil })
	work := filter(sections, func(h *passage) bool { return h.ownRole.holdsWork() && !strings.HasPrefix(normalize(h.text()), "file") })
	if len(work) == 0 {
		work = filter(sections, func(h *passage) bool { return wholeWorkRE().MatchString(normalize(h.text())) })
	}
	if len(work) == 0 {
		work = filter(sections, func(h *passage) bool { return h.ownRole.holdsWork() })
	}
	isJudged := slices.ContainsFunc(sections, func(h *passage) bool { return h.ownRole.judgesWork() })
	hasProblem := slices.ContainsFunc(sections, func(h *passage) bool { return normalize(h.text()) == "problem" })
	if d.title == "" || len(work) != 1 || (!isJudged && !hasProblem) {
		return nil
	}
	return &reading{structure: byTitle, likelihood: likely, anchors: work}
}

var wholeWorkRE = lazy.Regexp(`^(?:task|description|scope|design)$`)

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

// fraction returns the part of the passages that match, from 0 to 1.
func fraction(passages []*passage, matches func(*passage) bool) float64 {
	return float64(len(filter(passages, matches))) / float64(max(len(passages), 1))
}

// mostly reports whether more than half of the passages match.
func mostly(passages []*passage, matches func(*passage) bool) bool {
	return fraction(passages, matches) > 0.5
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

var fileNameRE = lazy.Regexp(`\w\.[a-z]{1,5}\b`)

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
		return kind{p.heading, p.number.word, isNumbered}, p.isHeading() && (isNumbered || p.isPartOfWork() || isInstruction(p))
	})
	for _, s := range all {
		d.dropChapters(s)
		s.likelihood = d.headingLikelihood(s)
	}

	// Of two series that are equally likely, one with headings like "Task 1" comes first.
	var worded, others []*reading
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
		if items := d.itemsNumberedThrough(s.members); items != nil {
			parts = &reading{structure: byList, likelihood: s.likelihood, anchors: items}
		}
		if s.likelihood >= likely {
			claimed = append(claimed, whole)
		}
		if s.first().number.namesWork() {
			worded = append(worded, parts, whole)
		} else {
			others = append(others, parts, whole)
		}
	}
	return append(worded, others...)
}

// isPartOfWork reports whether a heading divides a section such as "Changes". One with a role of
// its own does so only if it is like "API changes" or "Tests".
func (p *passage) isPartOfWork() bool {
	if p.heading == nil || !p.heading.ownRole.holdsWork() {
		return false
	}
	return p.ownRole == roleUnknown || (p.ownRole != roleSteps && p.ownRole != roleLater && areaNameRE().MatchString(normalize(p.text())))
}

var areaNameRE = lazy.Regexp(`\w (?:changes|updates|fixes)\b|^(?:unit )?tests$`)

// boxedHeadingReading makes a step of each heading like "[x] M1: Search".
func (d *document) boxedHeadingReading() *reading {
	var boxed []*passage
	for _, p := range d.passages {
		isNested := len(boxed) > 0 && boxed[len(boxed)-1].contains(p)
		if p.isHeading() && !isNested && boxedHeadingRE().MatchString(p.text()) {
			boxed = append(boxed, p)
		}
	}
	if len(boxed) < 2 {
		return nil
	}
	return &reading{structure: byHeadings, likelihood: tracked, anchors: boxed}
}

var boxedHeadingRE = lazy.Regexp(`^(?:\d+\. |- )?\[[ xX~/>]\] `)

// dropChapters removes headings like "1. Context" and "5. Risks" from a document's outermost
// numbered headings, if they are few and the rest may be steps.
func (d *document) dropChapters(s *series) {
	const maxShare = 3 // A third or fewer are chapters.
	if s.first().heading != nil || !s.first().number.mayNumberChapters() {
		return
	}
	rest := filter(s.members, func(p *passage) bool { return !p.isChapter() })
	chapters := len(s.members) - len(rest)
	hasOwnSteps := func(p *passage) bool {
		return p.ownRole == roleSteps && slices.ContainsFunc(d.inside(p), func(h *passage) bool { return h.number.namesWork() || h.checkbox == " " })
	}
	if slices.ContainsFunc(s.members, hasOwnSteps) && !mostly(rest, isInstruction) {
		return
	}
	if chapters*maxShare <= len(s.members) || (len(rest) > 1 && mostly(rest, isInstruction)) {
		s.members = rest
	}
}

func loneHeadingLikelihood(h *passage) likelihood {
	switch {
	case h.headingLevel == boldHeadingLevel && !h.number.isUnit():
		return unlikely
	case h.number.isUnit(), h.number.id == "1" && sectionRole(h).holdsWork():
		return likely
	case h.number.namesWork(), sectionRole(h).holdsWork():
		return possible
	}
	return unlikely
}

func (d *document) headingLikelihood(s *series) likelihood {
	first := s.first()
	around := sectionRole(first)
	isNumbered := first.number.id != ""
	// fillsPlan says that the headings are most of a document which calls itself a plan.
	fillsPlan := planTitleRE().MatchString(d.title) && d.share(s.members) > 0.5
	switch {
	case around == roleLater || around.judgesWork() || slices.Contains(choiceWords, first.number.word):
		return unlikely
	case first.heading == nil && slices.ContainsFunc(s.members, (*passage).isChapter):
		return unlikely
	case first.number.namesWork() && around == roleAside:
		return possible
	case around == roleAside:
		return unlikely
	case first.number.namesWork() && first.heading != nil && around == roleUnknown && !fillsPlan:
		return likely // Their section is on some other subject, which may have stages of its own.
	case first.number.namesWork(), isNumbered && around.holdsWork():
		return named
	case around.holdsWork() && mostly(s.members, func(h *passage) bool { return len(d.numberedParts(h)) > 0 }):
		return unlikely // They only group numbered headings, which are a series of their own.
	case around == roleSteps, around == roleWork && mostly(s.members, namesCode):
		return likely
	case (isNumbered || around == roleWork) && mostly(s.members, isInstruction), first.number.word != "" && fillsPlan:
		return likely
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
		// Sections on other subjects may have numbered parts too.
		isWork := func(h *passage) bool { return sectionRole(h).holdsWork() }
		return a.number.word != "" || isWork(a) == isWork(b) || mostly(earlier.members, isInstruction) && mostly(later.members, isInstruction)
	}
	// Numbers may start again in a second section of changes, but a second list of phases is a summary.
	areSiblings := a.heading.heading == b.heading.heading && a.heading.ownRole == b.heading.ownRole
	return areSiblings && !a.number.namesWork() && earlier.likelihood == later.likelihood
}

// smallestParts replaces each heading that only groups numbered headings with those headings.
// A task is never divided, because its own numbered steps are how it is carried out.
func (d *document) smallestParts(headings []*passage) []*passage {
	var found []*passage
	areMostDivided := fraction(headings, func(h *passage) bool { return len(d.numberedParts(h)) > 0 }) >= 0.5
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
	var items []*passage
	for _, phase := range phases {
		own := filter(d.inside(phase), func(p *passage) bool { return p.ordinal > 0 && p.outer == nil && p.role.holdsWork() })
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
	if len(phases) < 2 {
		return nil
	}
	return items
}

// numberedParts returns the outermost numbered headings in a section that describe work.
func (d *document) numberedParts(section *passage) []*passage {
	var parts []*passage
	for i := section.index + 1; i < section.end; i++ {
		p := d.passages[i]
		isBareBold := p.headingLevel == boldHeadingLevel && p.number.word == "" && !strings.HasPrefix(p.number.id, section.number.id+".")
		isCriteria := strings.Contains(strings.ToLower(p.lines[0]), "criteria")
		isInAside := p.heading != section && !sectionRole(p).holdsWork() && sectionRole(p) != roleUnknown
		if p.number.id == "" || p.number == section.number || isBareBold || isCriteria || isInAside || slices.Contains(choiceWords, p.number.word) {
			continue
		}
		parts = append(parts, p)
		i = p.end - 1
	}
	return parts
}
