package plan

import (
	"cmp"
	"slices"
	"strings"

	"github.com/stepseal/stepseal/handoff/contract"
)

// stepReader makes items of the anchors of a reading.
type stepReader struct {
	markdownReader
	doc     *document
	anchors []*passage
	itemAt  map[*passage]*item // the item of each anchor
	// owner is the anchor that each passage belongs to, by the passage's index, or nil.
	owner  []*passage
	bodies map[*passage][]*passage // the other passages that belong to each anchor
	lastIn map[*passage]*passage   // the last anchor under each heading
}

// readAnchors adds an item for each anchor of a reading.
func (r markdownReader) readAnchors(d *document, from *reading) *stepReader {
	s := &stepReader{
		markdownReader: r, doc: d, anchors: from.anchors,
		itemAt: map[*passage]*item{}, owner: make([]*passage, len(d.passages)), bodies: map[*passage][]*passage{},
	}
	s.assignOwners()
	s.addItems()
	if from.note != nil {
		s.placeInSections(from.note)
	}
	return s
}

// assignOwners gives each passage to the innermost anchor around it. What a phase says about
// judging its work goes to the last step of that phase.
func (s *stepReader) assignOwners() {
	s.lastIn = map[*passage]*passage{}
	for _, anchor := range s.anchors {
		for i := anchor.index; i < anchor.end; i++ {
			s.owner[i] = anchor
		}
		for h := anchor.heading; h != nil; h = h.heading {
			if anchor.outer == nil {
				s.lastIn[h] = anchor
			}
		}
	}
	for _, p := range s.doc.passages {
		if s.owner[p.index] == nil && p.role.judgesWork() && !p.isHeading() {
			s.owner[p.index] = s.lastIn[p.headingWhere((*passage).isNumberedWork)]
		}
	}
	s.assignDescriptions()
}

// lastSteps returns the last step under each heading.
func (s *stepReader) lastSteps() map[*passage]*item {
	steps := map[*passage]*item{}
	for heading, anchor := range s.lastIn {
		steps[heading] = s.itemAt[anchor]
	}
	return steps
}

// assignDescriptions gives a section like "Milestone 2" to the checkbox or row that tracks it
// from elsewhere, unless the section has steps of its own.
func (s *stepReader) assignDescriptions() {
	trackers := map[numbering]*passage{}
	for _, anchor := range s.anchors {
		if !anchor.isHeading() {
			trackers[anchor.namedWork()] = anchor
		}
	}
	delete(trackers, numbering{})
	for _, h := range s.doc.passages {
		tracker := trackers[h.number]
		if tracker == nil || s.lastIn[h] != nil || s.owner[h.index] != nil {
			continue
		}
		for i := h.index; i < h.end; i++ {
			s.owner[i] = cmp.Or(s.owner[i], tracker)
		}
	}
}

func (s *stepReader) addItems() {
	for i, anchor := range s.owner {
		if anchor != nil && anchor.index != i {
			s.bodies[anchor] = append(s.bodies[anchor], s.doc.passages[i])
		}
	}

	var listed []*item // the items that are checkboxes, whose text may have ids and tags
	for _, anchor := range s.anchors {
		it := s.addAnchor(anchor)
		for _, p := range s.bodies[anchor] {
			it.addDetail(p.block)
		}
		hasLostItsBox := len(listed) > 0 && anchor.isListItem && hasTaskID(anchor)
		if anchor.checkbox != "" || hasLostItsBox {
			listed = append(listed, it)
		}
	}
	extractIDs(listed)
	extractTags(listed)
	findDependencies(listed)
	nestByID(listed)

	for _, anchor := range s.anchors {
		it := s.itemAt[anchor]
		s.readTitle(it, anchor)
		if anchor.cells != nil || it.Status == contract.Pending {
			it.takeStatus(s.doc.progress().statusOf(anchor, s.bodies[anchor]))
		}
		it.isOptional = it.isOptional || (it.parent != nil && it.parent.isOptional)
	}
}

// startItem adds an item with a title, which may be empty.
func (b *builder) startItem(line int, title string) *item {
	it := newItem(line)
	it.Title = oneLine(title)
	if it.Title == "" {
		it.Title = "a checkbox"
		it.omitReason = "it has no text"
	}
	b.items = append(b.items, it)
	return it
}

// addAnchor adds an anchor's item, with its place in the document. Its phase is the outermost
// heading above it. If the step is not a checkbox, a heading such as "Tasks" does not count.
func (s *stepReader) addAnchor(anchor *passage) *item {
	title := anchor.text()
	if anchor.cells != nil {
		title = cmp.Or(anchor.rowTitle(), anchor.firstWordyCell())
	}
	title, isStarred := strings.CutPrefix(title, "* ") // "- [ ]* Title" is an optional task.
	it := s.startItem(anchor.line, title)
	it.isOptional = isStarred || anchor.role == roleLater || deferredRE().MatchString(title)
	s.itemAt[anchor] = it
	if anchor.checkbox != "" {
		s.readCheckbox(it, anchor.checkbox)
	}
	if anchor.cells != nil {
		it.Detail = strings.Join(anchor.cells, " | ")
	}

	for outer := anchor.outer; outer != nil && it.parent == nil; outer = outer.outer {
		it.parent = s.itemAt[outer]
	}
	for h := anchor.heading; h != nil; h = h.heading {
		name, _ := cutStatusMark(oneLine(h.text()))
		it.groups = append(it.groups, name)
		it.isOptional = it.isOptional || optionalRE().MatchString(name)
		if h.headingLevel < boldHeadingLevel && (anchor.checkbox != "" || !h.ownRole.holdsWork()) {
			it.Phase = name
		}
	}
	slices.Reverse(it.groups)
	return it
}

// addDetail adds a block that belongs to the item to its description.
func (it *item) addDetail(b *block) {
	if len(it.Detail) > maxDetail {
		return
	}
	separator := "\n"
	if b.isListItem {
		separator = "\n- "
	}
	it.Detail += separator + b.text()
}
