package plan

import (
	"cmp"
	"strings"

	"github.com/stepseal/stepseal/handoff"
)

// markdownReader reads a Markdown file. The package comment lists its stages.
type markdownReader struct{ *builder }

func (r markdownReader) read(source string, todos []*item) error {
	fromStepseal := strings.HasPrefix(strings.TrimSpace(source), handoff.Marker)
	var tagged []*item
	if fromStepseal {
		source = shieldQuotations(source)
	} else {
		source, tagged = r.cutTaskTags(source)
	}
	source, err := r.normalizeSource(source)
	if err != nil {
		return err
	}
	blocks := parseBlocks([]byte(source), r.builder)
	if fromStepseal {
		r.readHandoff(blocks)
		return nil
	}

	d := newDocument(blocks)
	declared := []*reading{
		{structure: byFrontMatter, items: todos},
		{structure: byTags, items: tagged},
	}
	chosen, err := r.chooseReading(d.rank(append(declared, d.readings()...)))
	if err != nil {
		return err
	}
	r.readDocument(d, chosen)
	r.warnOfMisfits(d, chosen)
	if len(r.Warnings) > 0 {
		r.warnOfUnreadShare()
	}
	r.reportDoubtfulCommands()
	return nil
}

// readDocument adds the steps of the chosen reading, and then the terms around them.
func (r markdownReader) readDocument(d *document, chosen *reading) {
	if !chosen.isDeclared() || r.Title == "" {
		r.Title = cmp.Or(cleanTitle(d.title), r.Title)
	}
	r.items = chosen.items
	s := r.readAnchors(d, chosen)
	if chosen.structure == byTitle {
		r.items[0].Title = r.Title
	}
	for _, anchor := range s.anchors {
		it := s.itemAt[anchor]
		it.Checks = s.checksIn(it.name(), append([]*passage{anchor}, s.bodies[anchor]...))
	}
	if chosen.structure == byFrontMatter {
		s.describeToDos()
	}

	outside := filter(d.passages, func(p *passage) bool { return s.owner[p.index] == nil })
	if chosen.note != nil {
		r.readRestOfNote(chosen.note, outside)
		return
	}
	s.warnOfGaps()
	unread := r.readTerms(outside)
	if chosen.isDeclared() && r.Title == "" {
		r.Title, _, _ = strings.Cut(r.Objective, "\n")
	}
	r.readStrayChecks(filter(outside, func(p *passage) bool { return !p.role.judgesWork() }), s.lastSteps())
	r.skipProse(unread)
	r.warnOfUnread(d, chosen, unread)
}
