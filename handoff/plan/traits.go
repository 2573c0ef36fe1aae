package plan

import (
	"math"
	"slices"
	"strings"

	"github.com/stepseal/stepseal/handoff/lazy"
)

// This file has the traits of steps and of readings that signs.go weighs.

var (
	fileNameRE  = lazy.Regexp(`\w\.[a-z]{1,5}\b`)
	orderNameRE = lazy.Regexp(`\b(?:order|ordering|sequenc\w+|priority|timeline)\b|` + foreignOrder)
	planTitleRE = lazy.Regexp(`(?i)\bplan\b`)
)

// isNumberedWithOtherWord reports whether a heading is like "Bug 2:" or "Feature 3:".
func isNumberedWithOtherWord(p *passage) bool { return p.number.word != "" && !p.number.namesWork() }

// isPlainChapter reports whether a heading is outermost, and has neither a number nor an order in it.
func isPlainChapter(p *passage) bool {
	return p.heading == nil && p.number.id == "" && !isInstruction(p)
}

func startsBold(p *passage) bool { return strings.HasPrefix(p.lines[0], "**") }

// namesCode reports whether a passage's first line names a file or something in one.
func namesCode(p *passage) bool {
	return strings.Contains(p.lines[0], "`") || fileNameRE().MatchString(p.lines[0])
}

func isInsideNumberedWork(p *passage) bool {
	return p.headingWhere(func(h *passage) bool { return h.isNumberedWork() || namesCode(h) }) != nil
}

func isNamedAs(wanted role) func(*passage) bool {
	return func(p *passage) bool { return p.ownRole == wanted }
}

func isUnder(wanted role) func(*passage) bool {
	return func(p *passage) bool {
		if p.isHeading() {
			return sectionRole(p) == wanted
		}
		return p.role == wanted
	}
}

// isRightUnderSteps reports whether the very label or heading that introduces p promises steps.
func isRightUnderSteps(p *passage) bool {
	if p.labelRole != roleUnknown {
		return p.labelRole == roleSteps
	}
	if p.heading == nil {
		return false
	}
	isSortedTodo := p.isListItem && p.heading.heading != nil && p.heading.number.id == "" && todoNameRE().MatchString(p.heading.heading.name())
	return p.heading.ownRole == roleSteps || isSortedTodo
}

func isUnderOrder(p *passage) bool {
	return p.heading != nil && orderNameRE().MatchString(p.heading.name())
}

// survey is what the traits need to know of a whole document. It is gathered once, because a long
// document has many readings.
type survey struct {
	workBoxes     int                // how many checkboxes may be work
	phases        []*passage         // the headings like "Phase 2" and "Task 3"
	hasSection    map[numbering]bool // the phases and tasks that have a heading
	hasChapters   map[*passage]bool  // the sections that have a numbered subheading like "2. Context"
	longestSeries map[*passage]int   // the length of the longest numbered series that each subheading is in
	isJudged      bool               // A section says how the work is judged.
}

func newSurvey(d *document, readings []*reading) *survey {
	s := &survey{hasSection: map[numbering]bool{}, hasChapters: map[*passage]bool{}, longestSeries: map[*passage]int{}}
	s.workBoxes = len(filter(d.passages, isPlainWorkBox))
	for _, h := range filter(d.passages, (*passage).isHeading) {
		if h.number.namesWork() {
			s.phases = append(s.phases, h)
			s.hasSection[h.number] = true
		}
		s.hasChapters[h.heading] = s.hasChapters[h.heading] || (h.number.id != "" && h.isChapter())
		s.isJudged = s.isJudged || h.ownRole.judgesWork()
	}
	for _, r := range readings {
		if r.outlineStructure() == byHeadings && r.outline.first().heading != nil && r.outline.last().number.id != "" {
			for _, h := range r.outline {
				s.longestSeries[h] = max(s.longestSeries[h], len(r.outline))
			}
		}
	}
	return s
}

func (r *reading) givesOrders() float64 { return fraction(r.anchors, isInstruction) }

func (r *reading) isInOneSubsection() bool {
	h := r.outline.first().heading
	return h != nil && h.heading != nil && h.contains(r.outline.last())
}

func (r *reading) spansChapters() bool {
	return r.outline.first().chapter() != r.outline.last().chapter()
}

func (r *reading) isSingle() bool { return len(r.outline) == 1 && r.structure != byTitle }

// length grows with the number of steps, up to that of a long plan.
func (r *reading) length() float64 {
	const manySteps = 30
	return math.Log(float64(min(len(r.outline), manySteps))) / math.Log(manySteps)
}

// startsLate reports whether the steps are numbered, and the first is not the first of its series.
func (r *reading) startsLate() bool {
	first := r.outline.first()
	number, _ := first.number.whole()
	return max(number, first.ordinal) > 1
}

func (r *reading) mixesLevels() bool {
	return slices.ContainsFunc(r.outline, func(p *passage) bool { return p.headingLevel != r.outline.first().headingLevel })
}

func (r *reading) mixesNumbering() bool {
	numbered := fraction(r.outline, func(p *passage) bool { return p.number.id != "" })
	return 0 < numbered && numbered < 1
}

func (r *reading) isAmongChapters() bool {
	first := r.outline.first()
	return first.number.id != "" && first.number.mayNumberChapters() && r.survey.hasChapters[first.heading]
}

func (r *reading) isPartOfLongerSeries() bool {
	return r.survey.longestSeries[r.outline.first()] > len(r.outline)
}

func (r *reading) isWholeFile() bool {
	return len(r.outline) > 1 && r.outline.first().index == 0 && r.outline.last().end == len(r.doc.passages)
}

// coverage grows with the part of the document that the steps take up, and fastest at first.
func (r *reading) coverage() float64 { return math.Sqrt(r.share) }

// stepLength grows with the text of the average step. It is 1 for a step as long as a chapter.
func (r *reading) stepLength() float64 {
	const lineBytes, chapterLines = 50, 54
	lines := r.share * float64(r.doc.size) / float64(len(r.outline)) / lineBytes
	return min(1, math.Log1p(lines)/math.Log1p(chapterLines))
}

func (r *reading) leavesCheckboxes() bool {
	return len(filter(r.outline, isPlainWorkBox)) < r.survey.workBoxes
}

// untrackedPhases measures the phases and tasks that have no step in them, if the steps are in others.
func (r *reading) untrackedPhases() float64 {
	if !mostly(r.outline, (*passage).isInNamedWork) {
		return 0
	}
	isTracked := map[numbering]bool{}
	for _, p := range r.anchors {
		for h := p; h != nil; h = h.heading {
			isTracked[h.number] = true
		}
	}
	return fraction(r.survey.phases, func(h *passage) bool { return !isTracked[h.number] })
}

func (r *reading) isInJudgedPlan() bool { return r.survey.isJudged }

func (r *reading) isInTitledPlan() bool { return planTitleRE().MatchString(r.doc.title) }

func (r *reading) isTitledAsNote() bool { return r.note.isTitledAsNote() }

func (r *reading) hasSeveralKinds() bool { return len(r.note.kinds()) > 1 }

func (r *reading) hasNoPlainKind() bool { return len(r.note.kinds()) == 0 }
