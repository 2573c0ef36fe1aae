package handoff

import (
	"fmt"
	"slices"
	"strings"

	"github.com/stepseal/stepseal/handoff/digest"
)

const (
	// minPriorityBytes holds a heading and the start of an entry.
	minPriorityBytes = 130
	// minBudgetForAllHeadings is the budget from which even a section that is cut to
	// nothing has its heading, and says how many entries it has and where.
	minBudgetForAllHeadings = 4000
	// longestSize is the size that takes the most bytes to write.
	longestSize = 999
)

// page says how to lay sections out.
type page struct {
	budget int
	// notice ends a text that was cut. Its one verb takes the size of what is missing.
	notice string
	// maxNoise, unless zero, is how many bytes of pasted output an entry may show even when there is room.
	maxNoise int
}

// fit lays the sections out within the budget, and reports whether it had to cut them.
func (p page) fit(sections []section) (text string, wasCut bool) {
	l := newLayout(sections, p.maxNoise)
	if l.size <= p.budget && !l.isNoisy {
		l.keepAll()
	} else {
		l.choose(p.budget - len(fmt.Sprintf(p.notice, sizeText(longestSize))))
	}
	text, cut := l.write()
	if cut > 0 {
		text += fmt.Sprintf(p.notice, sizeText(cut))
	}
	return text, cut > 0
}

// layout records which pieces are kept, and how much room is left.
type layout struct {
	sections []*fittedSection
	size     int // with nothing cut
	isNoisy  bool
	maxNoise int
	left     int
}

type fittedSection struct {
	section
	fitted []fittedEntry
	// hasHeading is shared by the sections under one heading.
	hasHeading *bool
	isOpen     bool
	shown      int // entries
	used       int // bytes
	// waiting lists the pieces of each weight that have not been kept, those to keep first at the front.
	waiting [digest.Vital + 1][]place
	// isFull says that a piece did not fit. Lighter ones are then not tried, as they would only be scraps.
	isFull bool
}

type fittedEntry struct {
	mark  string // see [entry.lineMark]
	kept  []bool // nil until a piece is kept
	count int    // of pieces kept
	noise int    // bytes of them that weigh nothing
}

// place locates a piece in its section.
type place struct{ entry, piece int }

func newLayout(sections []section, maxNoise int) *layout {
	l := &layout{maxNoise: maxNoise}
	for _, s := range sections {
		if len(s.entries) == 0 {
			continue
		}
		f := &fittedSection{section: s, fitted: make([]fittedEntry, len(s.entries)), hasHeading: new(bool)}
		if n := len(l.sections); n > 0 && l.sections[n-1].title == s.title {
			f.hasHeading = l.sections[n-1].hasHeading
			l.size++
		} else {
			l.size += len(s.heading())
		}
		l.sections = append(l.sections, f)

		for i := range s.entries {
			e := &s.entries[i]
			f.fitted[i].mark = e.lineMark()
			l.size += len(e.opening(f.fitted[i].mark)) + 1
			noise := 0
			for j, p := range e.pieces {
				l.size += pieceSize(p, j, f.fitted[i].mark)
				if p.Weight == digest.Noise {
					noise += len(p.Text)
				}
			}
			l.isNoisy = l.isNoisy || maxNoise > 0 && noise > maxNoise
		}
	}
	return l
}

// pieceSize returns the most bytes that a piece takes when it is written.
func pieceSize(p digest.Piece, index int, mark string) int {
	if index == 0 {
		p.Space = ""
	}
	return len(p.Space) + len(p.Text) + len(mark)*(strings.Count(p.Space, "\n")+strings.Count(p.Text, "\n"))
}

func (l *layout) keepAll() {
	for _, s := range l.sections {
		s.isOpen = true
		s.shown = len(s.entries)
		for i := range s.entries {
			s.fitted[i].kept = slices.Repeat([]bool{true}, len(s.entries[i].pieces))
		}
	}
}

// choose keeps what matters most. The priority sections come first, so that nothing can push
// out the objective or the next action. Then come standing rules and the user's other decisions.
// Each section then has its share, so that no part of the picture is lost. The rest of the room goes to
// the heaviest pieces, wherever they are.
func (l *layout) choose(budget int) {
	l.left = budget
	for _, s := range l.sections {
		room := max(budget*s.share/100, minPriorityBytes)
		if s.priority {
			s.shortenFirstPiece(room)
		}
		s.queue()
		if s.priority {
			l.keepWithin(s, room, digest.Detail)
		}
	}
	if budget >= minBudgetForAllHeadings {
		for _, s := range l.sections {
			l.left -= s.openingCost()
			s.open()
		}
	}

	for _, s := range l.sections {
		l.keepWithin(s, l.left, digest.Vital)
	}
	spared := budget / 5
	for _, s := range l.sections {
		l.keepWithin(s, l.left-spared, digest.Standing)
	}
	for _, s := range l.sections {
		if s.isUsers {
			l.keepWithin(s, l.left-spared, digest.Decision)
		}
	}
	l.keepShares(budget)

	for weight := digest.Vital; weight > digest.Detail; weight-- {
		for _, s := range l.sections {
			l.keepWithin(s, l.left, weight)
		}
	}
	l.keepInTurns(digest.Detail)
	l.keepInTurns(digest.Noise)
}

// keepShares gives each section what it still lacks of its share, or as much of that as the room allows.
func (l *layout) keepShares(budget int) {
	lacks := make([]int, len(l.sections))
	total := 0
	for i, s := range l.sections {
		if !s.priority {
			lacks[i] = s.waitingSize(max(0, budget*s.share/100-s.used))
			total += lacks[i]
		}
	}
	room := min(l.left, total)
	for i, s := range l.sections {
		if lacks[i] > 0 {
			l.keepWithin(s, lacks[i]*room/total, digest.Context)
		}
	}
}

// waitingSize returns about how much room the section's waiting pieces would take, apart from details, up to limit.
func (s *fittedSection) waitingSize(limit int) int {
	size := 0
	for _, places := range s.waiting[digest.Context:] {
		for _, at := range places {
			size += max(0, s.cost(at)) + len(s.restLine(0))
			if size >= limit {
				return limit
			}
		}
	}
	return size
}

// keepWithin keeps a section's pieces, from the heaviest down to the lightest weight, in at most room bytes.
func (l *layout) keepWithin(s *fittedSection, room int, lightest digest.Weight) {
	end := l.left - min(room, l.left)
	for weight := digest.Vital; weight >= lightest; weight-- {
		var passed []place
		for _, at := range s.waiting[weight] {
			// A text that is cut reads better than one that is riddled with gaps.
			isBlocked := len(passed) > 0 && passed[len(passed)-1].entry == at.entry && weight < digest.Rule
			if isBlocked || !l.keep(s, at, l.left-end) {
				passed = append(passed, at)
			}
		}
		s.waiting[weight] = passed
		if len(passed) > 1 {
			return
		}
	}
}

// keepInTurns lets the sections take turns to keep a piece of one weight, until none fits.
func (l *layout) keepInTurns(weight digest.Weight) {
	for hasKept := true; hasKept; {
		hasKept = false
		for _, s := range l.sections {
			if s.isFull || len(s.waiting[weight]) == 0 {
				continue
			}
			at := s.waiting[weight][0]
			s.waiting[weight] = s.waiting[weight][1:]
			isEnough := weight == digest.Noise && l.maxNoise > 0 && s.fitted[at.entry].noise >= l.maxNoise
			s.isFull = !isEnough && !l.keep(s, at, l.left)
			hasKept = hasKept || !s.isFull
		}
	}
}

// keep keeps a piece if that takes at most room bytes.
func (l *layout) keep(s *fittedSection, at place, room int) bool {
	cost := s.cost(at)
	if cost > room {
		return false
	}
	l.left -= cost
	s.used += cost
	s.open()
	pieces := s.entries[at.entry].pieces
	f := &s.fitted[at.entry]
	if f.kept == nil {
		f.kept = make([]bool, len(pieces))
		s.shown++
	}
	f.kept[at.piece] = true
	f.count++
	if pieces[at.piece].Weight == digest.Noise {
		f.noise += len(pieces[at.piece].Text)
	}
	return true
}

func (s *fittedSection) open() {
	s.isOpen = true
	*s.hasHeading = true
}

// openingCost returns the size of the heading and of the line that counts what is left out.
func (s *fittedSection) openingCost() int {
	switch {
	case s.isOpen:
		return 0
	case *s.hasHeading:
		return 1 + len(s.restLine(len(s.entries)))
	}
	return len(s.heading()) + len(s.restLine(len(s.entries)))
}

// cost returns by how much the text grows if a piece is kept. It may be negative, because the
// last piece of an entry makes the marks of the cut needless.
func (s *fittedSection) cost(at place) int {
	const gapCost = len(gap) + 1
	const noteCost = len(" (999 bytes cut)")
	e := &s.entries[at.entry]
	f := &s.fitted[at.entry]
	cost := s.openingCost() + pieceSize(e.pieces[at.piece], at.piece, f.mark)
	if f.kept == nil {
		cost += len(e.opening(f.mark)) + 1 + gapCost + noteCost
		if s.shown == len(s.entries)-1 {
			cost -= len(s.restLine(len(s.entries)))
		}
	}
	if f.count == len(e.pieces)-1 {
		cost -= noteCost
	}

	// The piece fills its gap, and leaves a new one on each side where a neighbour is missing.
	cost -= gapCost
	for _, neighbour := range []int{at.piece - 1, at.piece + 1} {
		if 0 <= neighbour && neighbour < len(e.pieces) && (f.kept == nil || !f.kept[neighbour]) {
			cost += gapCost
		}
	}
	return cost
}

// shortenFirstPiece divides the section's first piece, if it would not fit in room.
func (s *fittedSection) shortenFirstPiece(room int) {
	const minPartBytes = 20
	e := s.entries[0]
	if e.isWhole || s.cost(place{}) <= room {
		return
	}
	first := e.pieces[0]
	s.entries = slices.Clone(s.entries)
	for size := len(first.Text) - 1; size >= minPartBytes && s.cost(place{}) > room; size = size * 9 / 10 {
		end := wordStart(first.Text, size)
		head := digest.Piece{Text: first.Text[:end], Weight: first.Weight}
		tail := digest.Piece{Text: first.Text[end:], Weight: min(first.Weight, digest.Standing)}
		s.entries[0].pieces = slices.Concat(digest.Pieces{head, tail}, e.pieces[1:])
	}
}

// queue fills in s.waiting. A piece that only repeats another, which is kept before it, is a detail.
func (s *fittedSection) queue() {
	seen := map[uint64]digest.Weight{}
	for n := range s.entries {
		i := n
		if s.keep == keepLast {
			i = len(s.entries) - 1 - n
		}
		for j, p := range s.entries[i].pieces {
			weight := p.Weight
			if p.Repeats != 0 && seen[p.Repeats] >= weight {
				weight = min(weight, digest.Detail)
			} else if p.Repeats != 0 {
				seen[p.Repeats] = weight
			}
			s.waiting[weight] = append(s.waiting[weight], place{i, j})
		}
	}

	// Ground rules are kept before the demands that came after them.
	var ground, later []place
	for _, at := range s.waiting[digest.Rule] {
		if s.entries[at.entry].isGround {
			ground = append(ground, at)
		} else {
			later = append(later, at)
		}
	}
	s.waiting[digest.Rule] = append(ground, later...)
}

// write returns the text, and how many bytes it leaves out.
func (l *layout) write() (text string, cut int) {
	var b strings.Builder
	var lastHeading *bool
	for _, s := range l.sections {
		if s.isOpen && s.hasHeading == lastHeading {
			b.WriteString("\n")
		} else if s.isOpen {
			b.WriteString(s.heading())
			lastHeading = s.hasHeading
		}
		missing := len(s.entries) - s.shown
		if s.isOpen && missing > 0 && s.keep == keepLast {
			b.WriteString(s.restLine(missing))
		}
		for i := range s.entries {
			if kept := s.fitted[i].kept; kept != nil {
				cut += s.entries[i].write(&b, kept)
				continue
			}
			for _, p := range s.entries[i].pieces {
				cut += len(p.Text)
			}
		}
		if s.isOpen && missing > 0 && s.keep == keepFirst {
			b.WriteString(s.restLine(missing))
		}
	}
	return b.String(), cut
}
