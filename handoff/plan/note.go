package plan

import (
	"cmp"
	"slices"
	"strings"

	"github.com/stepseal/stepseal/handoff/contract"
)

// stepStatuses gives the status of the steps in each kind of section that holds steps.
var stepStatuses = map[sectionKind]contract.StepStatus{
	kindDone: contract.Claimed,
	kindNow:  contract.Active,
	kindNext: contract.Pending,
}

// noteKinds gives the kind of note that the entries of a section become.
var noteKinds = map[sectionKind]contract.NoteKind{
	kindRisk:     contract.Risk,
	kindDecision: contract.Decision,
	kindFailure:  contract.Failure,
}

// isHandoffNote tells a handoff note from a checklist. A checklist may have a heading
// like "Next steps" too, but it also has checkboxes under other headings. The more
// of Done, Now and Next a document has, the less its checkboxes count against it.
func isHandoffNote(blocks []*block) bool {
	stepKinds := map[sectionKind]bool{}
	hasCheckboxes := false
	hasStrayCheckboxes := false
	for _, s := range newOutline(blocks, false).sections {
		if s.kind.holdsSteps() {
			stepKinds[s.kind] = true
		}
		if slices.ContainsFunc(s.blocks, func(b *block) bool { return b.checkbox != "" }) {
			hasCheckboxes = true
			_, holdsNotes := noteKinds[s.kind]
			if !s.kind.holdsSteps() && !holdsNotes {
				hasStrayCheckboxes = true
			}
		}
	}
	switch len(stepKinds) {
	case 0:
		return false
	case 1:
		return !hasCheckboxes
	case 2:
		return !hasStrayCheckboxes
	}
	return true
}

// readNote reads a handoff note. fromStepseal says that it is stepseal's own handoff.md.
func (r markdownReader) readNote(blocks []*block, fromStepseal bool) {
	r.Format = "handoff note"
	o := newOutline(blocks, fromStepseal)

	// Without a heading, a first line of text serves as the title.
	intro := o.sections[0].blocks
	if o.title == "" && len(intro) > 0 && !intro[0].isListItem {
		o.title = strings.TrimRight(intro[0].lines[0], ".:")
		intro[0].lines = intro[0].lines[1:]
	}
	r.Title = cmp.Or(cleanTitle(o.title), r.Title)

	if fromStepseal {
		r.readHandoff(o.sections)
		return
	}
	for _, s := range o.sections {
		r.readSection(s)
	}
}

func (r markdownReader) readSection(s *section) {
	switch s.kind {
	case kindDone, kindNow, kindNext:
		r.readSteps(s)
	case kindGoal:
		r.Objective = strings.TrimSpace(r.Objective + "\n" + s.text())
	case kindConstraint:
		r.Constraints = append(r.Constraints, s.entries()...)
	case kindRisk, kindDecision, kindFailure:
		for _, text := range s.entries() {
			r.Notes = append(r.Notes, contract.NoteSpec{Kind: noteKinds[s.kind], Text: text})
		}
	default:
		r.readRemark(s)
	}
}

// readRemark keeps a section of no known kind as a remark. Its checkboxes still
// become steps.
func (r markdownReader) readRemark(s *section) {
	var prose []*block
	for _, b := range s.blocks {
		if b.checkbox != "" {
			r.addCheckboxItem(b)
		} else {
			prose = append(prose, b)
		}
	}
	s.blocks = prose

	text := s.text()
	if isPlaceholder(text) {
		return
	}
	if len(text) > maxDetail {
		r.skip(s.line, "the section %q after 4,000 bytes", excerpt(s.label))
	}
	if s.label != "" {
		text = s.label + ": " + text
	}
	r.Notes = append(r.Notes, contract.NoteSpec{Kind: contract.Remark, Text: truncate(text, maxDetail)})
}

// readSteps reads a Done, Now or Next section, whose steps may be a list or prose.
func (r markdownReader) readSteps(s *section) {
	status := stepStatuses[s.kind]
	hasList := slices.ContainsFunc(s.blocks, func(b *block) bool { return b.isListItem })
	items := map[*block]*item{}
	for _, b := range s.blocks {
		if isPlaceholder(b.text()) {
			continue
		}
		enclosing := items[b.parent]
		isBesideList := hasList && !s.isOnLabelLine(b)
		switch {
		case b.checkbox != "":
			it := r.addCheckboxItem(b)
			it.parent = enclosing
			if b.checkbox == " " && s.kind == kindNow {
				it.Status = status
			}
			items[b] = it
		case enclosing != nil:
			enclosing.addDetail(b)
			items[b] = enclosing
		case b.isListItem:
			items[b] = r.addItem(b, status)
		case b.isCode || isBesideList:
			r.skip(b.line, "text beside the list under %q: %s", excerpt(s.label), excerpt(b.text()))
		default:
			for _, title := range stepTitlesInProse(s, b) {
				r.addItem(&block{line: b.line, lines: []string{title}}, status)
			}
		}
	}
}

// stepTitlesInProse splits a paragraph of a Done, Now or Next section into steps.
func stepTitlesInProse(s *section, b *block) []string {
	if s.kind == kindNow && !s.isOnLabelLine(b) {
		// A paragraph under Now describes one piece of work.
		return []string{strings.TrimRight(b.text(), ".。")}
	}
	// Commas separate steps only on the label's own line. In a paragraph they are prose.
	useCommas := s.isOnLabelLine(b) && s.kind != kindNow
	return slices.DeleteFunc(splitList(oneLine(b.text()), useCommas), isPlaceholder)
}
