package plan

import "slices"

// describeToDos gives each to-do of the front matter the section below that is about it, with the checks in that section.
func (s *stepReader) describeToDos() {
	for _, h := range s.doc.passages {
		if !h.isHeading() || h.number.id == "" || h.role.judgesWork() || s.owner[h.index] != nil {
			continue
		}
		it := s.toDoFor(h)
		if it == nil {
			continue
		}
		for _, p := range s.doc.inside(h) {
			s.owner[p.index] = h
			it.addDetail(p.block)
		}
		s.owner[h.index] = h
		it.Checks = append(it.Checks, s.checksIn(it.name(), s.doc.passages[h.index:h.end])...)
	}
}

// toDoFor returns the to-do that a numbered heading describes, or nil. That is the only one with the
// heading's number. Failing that, it is the one in the same place, if there is a heading for each.
func (s *stepReader) toDoFor(h *passage) *item {
	const maxToDos = 100
	if len(s.items) > maxToDos {
		return nil
	}
	named := filter(s.items, func(it *item) bool {
		number, _ := cutNumbering(it.Title)
		return number == h.number
	})
	if len(named) == 1 {
		return named[0]
	}
	series := filter(s.doc.passages, func(other *passage) bool {
		return other.isHeading() && other.heading == h.heading && other.number.id != "" && other.number.word == h.number.word
	})
	if len(series) != len(s.items) || len(named) > 0 {
		return nil
	}
	return s.items[slices.Index(series, h)]
}
