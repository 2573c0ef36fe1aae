package plan

import "slices"

// describeToDos gives each to-do of the front matter the numbered section that is about it, with the checks in that section.
func (s *stepReader) describeToDos() {
	named := map[numbering][]*item{}
	for _, it := range s.items {
		number, _ := cutNumbering(it.Title)
		named[number] = append(named[number], it)
	}
	headings := filter(s.doc.passages, func(p *passage) bool { return p.isHeading() && p.number.id != "" })
	seriesOf := map[seriesKey]series{}
	for _, h := range headings {
		seriesOf[h.seriesKey()] = append(seriesOf[h.seriesKey()], h)
	}

	for _, h := range headings {
		siblings := seriesOf[h.seriesKey()]
		switch {
		case h.role.judgesWork() || h.role == roleAside || h.role == roleLater || s.owner[h.index] != nil:
		case len(named[h.number]) == 1:
			s.describe(named[h.number][0], h)
		case len(named[h.number]) == 0 && len(siblings) == len(s.items): // There is a section for each, in order.
			s.describe(s.items[slices.Index(siblings, h)], h)
		}
	}
}

func (s *stepReader) describe(it *item, heading *passage) {
	s.owner[heading.index] = heading
	for _, p := range s.doc.inside(heading) {
		s.owner[p.index] = heading
		it.addDetail(p.block)
	}
	it.Checks = append(it.Checks, s.checksIn(it.name(), s.doc.passages[heading.index:heading.end])...)
}
