package plan

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"github.com/stepseal/stepseal/handoff/contract"
	"github.com/stepseal/stepseal/handoff/lazy"
	"github.com/stepseal/stepseal/handoff/shell"
)

// readTerms takes the objective, requirements, constraints and notes from the passages that
// belong to no step. It returns the passages that are none of these.
func (r markdownReader) readTerms(passages []*passage) (unread []*passage) {
	var summary []*passage // the first section that can stand in for an objective
	for _, part := range splitIntoParts(passages) {
		first := part[0]
		name := partName(first)
		kind, _ := parseLabel(name)
		_, holdsNotes := noteKinds[kind]
		switch {
		case first.role.judgesWork() || (kind == kindGoal && first.checkbox != ""):
			r.readCriteria(name, part)
		case first.isInNamedWork():
			unread = append(unread, part...)
		case kind == kindGoal && (r.Objective == "" || first.heading != nil && first.heading.ownRole == roleAside),
			kind == kindConstraint, holdsNotes:
			r.readSection(asSection(kind, name, part))
		case summary == nil && r.Objective == "" && summaryNameRE().MatchString(normalize(name)) && !first.isCode:
			summary = part
		default:
			unread = append(unread, part...)
		}
	}

	if r.Objective == "" && summary != nil {
		r.Objective = asSection(kindGoal, "", summary).text()
	} else {
		unread = append(unread, summary...)
		slices.SortFunc(unread, func(a, b *passage) int { return cmp.Compare(a.index, b.index) })
	}
	r.Objective = truncate(r.Objective, maxDetail)
	return unread
}

var summaryNameRE = lazy.Regexp(`^(?:\d+ )?(?:context|overview|summary|goals|objectives|problem|mission|tl dr)$`)

// partName returns the name under which a passage is filed. That is its label if the label
// means something, and otherwise its heading.
func partName(p *passage) string {
	_, isKnown := parseLabel(p.label)
	if p.heading == nil {
		return p.label
	}
	if _, isKnownHeading := parseLabel(p.heading.text()); isKnownHeading {
		return p.heading.text()
	}
	if isKnown || p.role != p.heading.role {
		return p.label
	}
	return p.heading.text()
}

// splitIntoParts groups passages that follow each other under one name. It leaves out the headings.
func splitIntoParts(passages []*passage) [][]*passage {
	var parts [][]*passage
	var previous *passage
	for _, p := range passages {
		if p.isHeading() {
			continue
		}
		if previous == nil || p.heading != previous.heading || partName(p) != partName(previous) {
			parts = append(parts, nil)
		}
		parts[len(parts)-1] = append(parts[len(parts)-1], p)
		previous = p
	}
	return parts
}

// asSection presents passages as a section of a note. It removes the label that names them.
func asSection(kind sectionKind, name string, passages []*passage) *section {
	s := &section{kind: kind, label: name}
	for _, p := range passages {
		b := p.block
		if label, rest := cutLeadingLabel(p.lines[0]); label != "" && label == name && !p.isListItem {
			b = &block{line: p.line, lines: append([]string{rest}, p.lines[1:]...)}
		}
		if p.cells != nil {
			b = &block{line: p.line, lines: []string{strings.Join(p.cells, "; ")}}
		}
		s.blocks = append(s.blocks, b)
	}
	return s
}

// readCriteria reads a section that says how the whole task is judged. Each command and each
// checkbox becomes a requirement. The rest is kept as a remark, so that the agent sees it and
// no person has to confirm it line by line.
func (r markdownReader) readCriteria(name string, passages []*passage) {
	var prose []*passage
	for i, p := range passages {
		commands := r.validChecksAt(name, passages, i)
		text := truncate(withoutEmphasis(oneLine(p.text())), maxDetail)
		isBox := p.checkbox != "" && !p.isTick && text != ""
		switch {
		case isBox && len(commands) <= 1:
			r.addCriterion(text, strings.Join(commands, ""))
		case len(commands) > 0:
			for _, command := range commands {
				r.addCriterion("`"+command+"` passes", command)
			}
		default:
			prose = append(prose, p)
		}
	}
	remark := asSection(kindOther, name, prose)
	remark.line = passages[0].line
	r.addRemark(remark)
}

func (r markdownReader) validChecksAt(name string, passages []*passage, i int) []string {
	return filter(r.checksAt(name, passages, i), func(command string) bool {
		return contract.CheckLength(command) == nil && shell.Validate(command) == nil
	})
}

// readStrayChecks makes a requirement of each test that the text between the steps says to run,
// and that no step has. A section on some other subject counts only in a plan with no other
// checks. Builds with nothing else may be only a part of the work.
func (r markdownReader) readStrayChecks(passages []*passage) {
	trial := markdownReader{&builder{}} // A doubt about these commands is not worth a warning.
	var commands []string
	verifies := false
	hasChecks := slices.ContainsFunc(r.Criteria, func(c contract.RequirementSpec) bool { return c.Check != "" }) ||
		slices.ContainsFunc(r.items, func(it *item) bool { return len(it.Checks) > 0 })
	for i, p := range passages {
		words := withoutCode(p.text())
		if p.isCode && i > 0 {
			words = passages[i-1].text()
		}
		hasCue := checkCueRE().MatchString(words)
		if p.checkbox != "" || p.cells != nil || (!p.role.holdsWork() && (p.role != roleUnknown || !hasCue || hasChecks)) {
			continue
		}
		for _, command := range trial.validChecksAt("", passages, i) {
			hasIt := func(it *item) bool { return slices.Contains(it.Checks, command) }
			if isCheckCommand(command) && !searchRE().MatchString(command) && !slices.ContainsFunc(r.items, hasIt) {
				commands = append(commands, command)
				verifies = verifies || hasCue || !buildRE().MatchString(command)
			}
		}
	}
	r.doubts.failing = append(r.doubts.failing, trial.doubts.failing...)
	if verifies {
		for _, command := range commands {
			r.addCriterion("`"+command+"` passes", command)
		}
	}
}

func (r markdownReader) addCriterion(text, check string) {
	isRepeat := func(other contract.RequirementSpec) bool {
		return other.Text == text || (check != "" && isShortFor(check, other.Check))
	}
	if !slices.ContainsFunc(r.Criteria, isRepeat) {
		r.Criteria = append(r.Criteria, contract.RequirementSpec{Text: text, Check: check})
	}
}

// isShortFor reports whether a command is the same as another, or is the way in which a later
// sentence refers to it, as "tsc" does to "npx tsc --noEmit".
func isShortFor(short, full string) bool {
	_, afterRunner, hasRunner := strings.Cut(full, " "+short)
	return short == full || (hasRunner && (afterRunner == "" || afterRunner[0] == ' ') && !strings.Contains(full, "&&"))
}

// skipProse reports the text that is not imported. All the passages between two steps are
// reported as one.
func (r markdownReader) skipProse(prose []*passage) {
	laterSteps := r.items
	for len(prose) > 0 {
		first := prose[0]
		for len(laterSteps) > 0 && laterSteps[0].Line < first.line {
			laterSteps = laterSteps[1:]
		}
		isBeforeNextStep := func(p *passage) bool { return len(laterSteps) == 0 || p.line < laterSteps[0].Line }
		n := 1
		for n < len(prose) && isBeforeNextStep(prose[n]) {
			n++
		}

		extent := ""
		lastLine := prose[n-1].lastLine()
		if lastLine > first.line {
			extent = ", to line " + strconv.Itoa(lastLine)
		}
		r.skip(first.line, "text outside the steps%s: %s", extent, excerpt(first.text()))
		prose = prose[n:]
	}
}

// warnOfUnread warns if the text that is not imported is most of the file, or if it says
// something about progress that the steps do not show.
func (r markdownReader) warnOfUnread(d *document, chosen *reading, unread []*passage) {
	boxes := filter(unread, func(p *passage) bool { return p.checkbox != "" && !p.isTick })
	if len(boxes) > 0 && chosen.likelihood != declared && len(r.Warnings) == 0 && !r.readingWasGiven {
		r.warn("The checkboxes from line %d are not among the steps.", boxes[0].line)
	}
	hasDoneSteps := slices.ContainsFunc(r.items, func(it *item) bool { return it.Status == contract.Claimed })
	header := filter(unread, func(p *passage) bool { return p.heading == nil })
	_, titleMark := cutStatusMark(d.title)
	if doneRE().MatchString(cmp.Or(statusIn(header), titleMark)) && !hasDoneSteps {
		r.warn("The file calls itself done, but marks no step as done.")
	}
	isDoneMark := func(p *passage) bool {
		_, mark := cutStatusMark(withoutEmphasis(p.lines[0]))
		kind, _ := parseLabel(partName(p))
		if p.heading != nil && p.heading.heading != nil {
			_, headingMark := cutStatusMark(withoutEmphasis(p.heading.text()))
			if doneRE().MatchString(headingMark) && p.role != roleAside {
				return true
			}
		}
		return p.isListItem && p.checkbox == "" && (kind == kindDone || (p.role.holdsWork() && doneRE().MatchString(mark)))
	}
	if at := slices.IndexFunc(unread, isDoneMark); at >= 0 && !hasDoneSteps {
		r.warn("Line %d says that something is done, but no step is marked as done.", unread[at].line)
	}

	r.reportUnreadShare(d, chosen, unread)
}

// reportUnreadShare says so if most of the text is not imported. That is a warning only if the
// rest could hide steps. The surer the reading, the more text that takes.
func (r markdownReader) reportUnreadShare(d *document, chosen *reading, unread []*passage) {
	const minUnreadBytes = 500
	total := d.size
	for _, it := range chosen.items {
		total += len(it.Title) + len(it.Detail)
	}
	left, unexplained := 0, 0
	for _, p := range unread {
		left += len(p.text())
		if chosen.likelihood < likely || (p.role != roleAside && p.role != roleLater && !p.isCode) {
			unexplained += len(p.text())
		}
	}
	if 2*left <= total || left < minUnreadBytes {
		return
	}
	text := "Most of the file is not imported: " + strconv.Itoa(100*left/total) + "% of its text is outside the steps and the task's terms."
	mayHideSteps := (chosen.likelihood < named && 2*unexplained > total) || (chosen.likelihood == named && 4*unexplained > 3*total)
	if mayHideSteps || len(r.Warnings) > 0 {
		r.Warnings = slices.Insert(r.Warnings, 0, text)
	} else {
		r.Unread = text
	}
}
