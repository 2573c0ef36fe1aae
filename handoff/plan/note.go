package plan

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/stepseal/stepseal/handoff/contract"
	"github.com/stepseal/stepseal/handoff/lazy"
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
	kindFinding:  contract.Remark,
}

// noteReading reads the document as a handoff note. A plan may have a heading like "Next steps"
// too, but it has its steps elsewhere. The more of Done, Now and Next a document has, the less
// its other checkboxes count against this reading.
func noteReading(d *document, blocks []*block) *reading {
	trial := markdownReader{&builder{}}
	stepKinds := map[sectionKind]bool{}
	hasCheckboxes := false
	hasStrayCheckboxes := false
	for _, s := range newOutline(blocks, false).sections {
		_, holdsNotes := noteKinds[s.kind]
		if s.kind.holdsSteps() && !d.isAside(s.line) {
			stepKinds[s.kind] = true
			trial.readSteps(s)
		}
		if slices.ContainsFunc(s.blocks, func(b *block) bool { return b.checkbox != "" && !b.isTick }) {
			hasCheckboxes = true
			hasStrayCheckboxes = hasStrayCheckboxes || (!s.kind.holdsSteps() && !holdsNotes)
		}
	}

	r := &reading{structure: byLabels}
	for _, it := range trial.items {
		if p := d.passageAt(it.Line); p != nil {
			r.anchors = append(r.anchors, p)
		}
	}
	switch {
	case len(stepKinds) == 3, len(stepKinds) == 2 && !hasStrayCheckboxes:
		r.likelihood = labelled
	case len(stepKinds) == 1 && hasCheckboxes && !hasStrayCheckboxes:
		return nil // Reading it by its checkboxes gives the same steps.
	case len(stepKinds) == 1 && (stepKinds[kindDone] || planTitleRE().MatchString(d.title)):
		r.likelihood = possible
	default:
		r.likelihood = likely
	}
	return r
}

// planTitleRE matches the title of a plan. There, "Next steps" is often what comes after the plan.
var planTitleRE = lazy.Regexp(`(?i)\bplan\b`)

// preferNote adds the note's reading to the others. It leaves out a list that is only the
// note's own entries, because reading those as a note keeps more.
func preferNote(readings []*reading, note *reading) []*reading {
	if note == nil {
		return readings
	}
	isEntries := func(r *reading) bool { return r != nil && r.structure == byList && r.isInside(note) }
	return append(slices.DeleteFunc(readings, isEntries), note)
}

// isAside reports whether the label on a line is about something smaller than the whole document.
// That is so inside a section such as "Task 2", and in the text of a subsection on another subject.
func (d *document) isAside(line int) bool {
	const subsectionLevel = 3
	p := d.passageAt(line)
	if p == nil || p.heading == nil {
		return false
	}
	_, isKnownSection := parseLabel(p.heading.text())
	isInSubsection := !p.isHeading() && p.heading.headingLevel >= subsectionLevel && !isKnownSection
	return isInSubsection || p.headingWhere(func(h *passage) bool { return h.number.namesWork() }) != nil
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
	for _, it := range r.items {
		it.FormerTitle = it.Title
		if isNumberedEntry(it.Title) {
			_, title := cutNumbering(it.Title)
			it.Title = cmp.Or(title, it.Title)
		}
		it.tidyTitle(it.Status == contract.Pending)
	}
	r.omitRepeats(o.sections)
}

// omitRepeats leaves out an entry that an earlier section of the same kind has in the same words,
// as "Next steps" may repeat "Pending". Other entries may be repeated in other words, so it warns.
func (r markdownReader) omitRepeats(sections []*section) {
	type entry struct {
		status contract.StepStatus
		words  string
	}
	firstLines := map[entry]int{}
	hasWarned := false
	for _, it := range r.items {
		for len(sections) > 1 && sections[1].line <= it.Line {
			sections = sections[1:]
		}
		key := entry{it.Status, sortedWords(it.Title)}
		first, isRepeat := firstLines[key]
		if it.parent != nil || it.omitReason != "" || key.words == "" {
			continue
		}
		if !isRepeat {
			firstLines[key] = it.Line
		} else if first < sections[0].line && len(it.Checks) == 0 {
			it.omitReason = fmt.Sprintf("it repeats line %d", first)
			if !hasWarned {
				r.warn("Line %d repeats line %d, so the lists that they are in may describe the same work twice.", it.Line, first)
			}
			hasWarned = true
		}
	}
}

// sortedWords returns what a title says, without its order and its smallest words.
func sortedWords(title string) string {
	fillers := []string{"the", "of", "with", "for", "and"}
	words := filter(strings.Fields(normalize(title)), func(word string) bool { return !slices.Contains(fillers, word) })
	slices.Sort(words)
	return strings.Join(words, " ")
}

func (r markdownReader) readSection(s *section) {
	switch s.kind {
	case kindDone, kindNow, kindNext:
		r.readSteps(s)
	case kindGoal:
		r.Objective = strings.TrimSpace(r.Objective + "\n" + s.text())
	case kindConstraint:
		r.Constraints = append(r.Constraints, s.entries()...)
	case kindRisk, kindDecision, kindFailure, kindFinding:
		for _, text := range s.entries() {
			r.Notes = append(r.Notes, newNote(noteKinds[s.kind], text))
		}
	default:
		r.readRemark(s)
	}
}

var reasonedDecisionRE = lazy.Regexp(`^(?:Decision: )?(.+?);? (?:Rationale|Reason|Why): (.+?)(?:;? Date(?:/Author)?: .*)?$`)

// newNote makes a note of an entry. It moves a decision's stated reason to the note's Why.
func newNote(kind contract.NoteKind, entry string) contract.NoteSpec {
	entry = truncate(entry, maxDetail)
	if match := reasonedDecisionRE().FindStringSubmatch(entry); match != nil && kind == contract.Decision {
		return contract.NoteSpec{Kind: kind, Text: match[1], Why: match[2]}
	}
	return contract.NoteSpec{Kind: kind, Text: entry}
}

// readRemark keeps a section of no known kind as a remark. Its checkboxes still
// become steps, or requirements if the section says how the work is judged.
func (r markdownReader) readRemark(s *section) {
	var prose []*block
	for _, b := range s.blocks {
		switch {
		case b.checkbox == "" || b.isTick:
			prose = append(prose, b)
		case roleOfName(s.label) == roleCriteria:
			r.addCriterion(truncate(withoutEmphasis(oneLine(b.text())), maxDetail), "")
		default:
			r.addCheckboxItem(b)
		}
	}
	s.blocks = prose
	r.addRemark(s)
}

func (r markdownReader) addRemark(s *section) {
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

// onlyLinkRE matches an entry that only points to another document, as "Next" may in a header.
var onlyLinkRE = lazy.Regexp(`^[^\pL\pN]*\[[^\]]*\]\([^)]*\)[^\pL\pN]*$`)

// readSteps reads a Done, Now or Next section, whose steps may be a list or prose.
func (r markdownReader) readSteps(s *section) {
	status := stepStatuses[s.kind]
	hasList := slices.ContainsFunc(s.blocks, func(b *block) bool { return b.isListItem })
	items := map[*block]*item{}
	for _, b := range s.blocks {
		if isPlaceholder(b.text()) || onlyLinkRE().MatchString(b.text()) {
			continue
		}
		enclosing := cmp.Or(items[b.parent], items[b.entry])
		isBesideList := hasList && !s.isOnLabelLine(b)
		switch {
		case b.checkbox != "" && (!b.isTick || enclosing == nil):
			it := r.addCheckboxItem(b)
			it.parent = enclosing
			if b.checkbox == " " && s.kind == kindNow {
				it.Status = status
			}
			items[b] = it
		case enclosing != nil:
			enclosing.addDetail(b)
			if !b.isCode {
				enclosing.Checks = append(enclosing.Checks, findChecks(b.text())...)
			}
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

// addCheckboxItem adds an item whose status comes from the mark in b's checkbox.
func (r markdownReader) addCheckboxItem(b *block) *item {
	it := r.addItem(b, contract.Pending)
	r.readCheckbox(it, b.checkbox)
	return it
}

// addItem adds an item whose title is b's text.
func (r markdownReader) addItem(b *block, status contract.StepStatus) *item {
	it := r.startItem(b.line, b.text())
	it.Phase = b.phase
	it.Status = status
	it.Checks = findChecks(b.text())
	return it
}
