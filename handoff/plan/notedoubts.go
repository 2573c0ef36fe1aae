package plan

import (
	"maps"
	"slices"
)

// warnOfNote gives the first reason to think that a note's steps are not those that a reader finds.
func (r markdownReader) warnOfNote(n *note) {
	for _, l := range n.taken {
		if l.doubt != "" {
			r.warn("%s", l.doubt)
			return
		}
	}
	if l := firstWhere(n.taken, func(l *listing) bool { return l.isWeak }); l != nil {
		r.warn("The entries from line %d are imported as steps, although no label plainly calls them that.", l.entries[0].anchor.line)
		return
	}
	for i, l := range n.taken {
		if i > 0 && l.kind == kindNext && n.taken[i-1].kind == kindNext && l.name != n.taken[i-1].name {
			r.warn("The lists from lines %d and %d may describe the same work twice.", n.taken[i-1].entries[0].anchor.line, l.entries[0].anchor.line)
			return
		}
	}
	if len(n.left) > 0 {
		r.warn("The entries from line %d are left out, since another section seems to tell the same or newer work.", n.left[0].entries[0].anchor.line)
		return
	}
	p := n.unlabelledWork()
	if p != nil {
		r.warn("The list from line %d looks like work, but is not among the steps.", p.line)
	}
}

// unlabelledWork returns the first passage of a list, a table or a series of headings that looks
// like work and has no step in it, or nil.
func (n *note) unlabelledWork() *passage {
	type place struct {
		section   *section
		isHeading bool
	}
	isStep := n.doc.coveredBy(slices.Collect(maps.Keys(n.entries)))
	all := collectSeries(n.doc.passages, func(p *passage) (place, bool) {
		s := n.sectionOf[p.index]
		if p.isHeading() {
			s = s.parent
		}
		isElsewhere := s.closest((*section).holdsNoWork) != nil || p.role == roleLater || (p.role.judgesWork() && !isWorkBox(p))
		isMember := p.isListItem || p.number.id != "" || p.cells != nil
		return place{s, p.isHeading()}, isMember && p.outer == nil && !isStep[p.index] && !isElsewhere
	})
	for _, s := range all {
		if len(s) > 1 && mostly(s, n.looksLikeWork) {
			return s.first()
		}
	}
	return nil
}

func (n *note) looksLikeWork(p *passage) bool {
	switch {
	case isBox(p), namesWork(p):
		return true
	case p.isHeading():
		return hasStatusMark(p) || givesOrder(p)
	case p.cells != nil:
		return p.isNumberedRow() && p.rowStatus() != ""
	}
	isUnexplained := n.sectionOf[p.index].kind == kindOther && p.role == roleUnknown
	if isUnexplained && !slices.ContainsFunc(n.taken, func(l *listing) bool { return l.kind != kindDone }) {
		return true // Without it, the task would look finished.
	}
	return givesOrder(p) || (p.ordinal > 0 && (p.role.holdsWork() || isUnexplained))
}
