package plan

import (
	"slices"
	"strconv"
	"strings"

	"github.com/stepseal/stepseal/handoff/contract"
	"github.com/stepseal/stepseal/handoff/lazy"
)

// readTerms takes the objective, requirements, constraints and notes from the passages that
// belong to no step. It returns the passages that are none of these.
func (r markdownReader) readTerms(passages []*passage) (unread []*passage) {
	var summary []*passage // the first section that can stand in for an objective
	for _, run := range splitIntoParts(passages) {
		first := run[0]
		name := partName(first)
		kind := cueOfName(name).kind
		_, holdsNotes := noteKinds[kind]
		isInBackground := first.heading != nil && first.heading.ownRole == roleAside
		addsToObjective := kind == kindGoal && (r.Objective == "" || isInBackground)
		switch {
		case first.role.judgesWork() || (kind == kindGoal && first.checkbox != ""):
			r.readCriteria(name, run)
		case first.isInNamedWork():
			unread = append(unread, run...)
		case addsToObjective, kind == kindConstraint, holdsNotes:
			r.readPart(newPart(kind, name, run))
		case summary == nil && r.Objective == "" && summaryNameRE().MatchString(normalize(name)) && !first.isCode:
			summary = run
		default:
			unread = append(unread, run...)
		}
	}

	if r.Objective == "" && summary != nil {
		r.Objective = newPart(kindGoal, "", summary).text()
	} else {
		unread = append(unread, summary...)
		slices.SortFunc(unread, byIndex)
	}
	r.Objective = truncate(r.Objective, maxDetail)
	return unread
}

// summaryNameRE matches the name of a section like "Context" or "Overview", which can stand in for an objective.
var summaryNameRE = lazy.Regexp(`^(?:\d+ )?(?:context|overview|summary|goals|objectives|problem|mission|tl dr)$`)

// partName returns the name under which a passage is filed. That is its label if the label
// means something, and otherwise its heading.
func partName(p *passage) string {
	isKnown := func(name string, kind sectionKind) bool {
		return kind.holdsTerms() || (kind.holdsSteps() && isPlainName(name))
	}
	if p.heading == nil {
		return p.label
	}
	if isKnown(p.heading.text(), p.heading.cue.kind) {
		return p.heading.text()
	}
	if p.role != p.heading.role || (p.label != "" && isKnown(p.label, cueOfName(p.label).kind)) {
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

// readCriteria reads a section that says how the whole task is judged. Each command and each
// checkbox becomes a requirement. The rest is kept as a remark, so that the agent sees it and
// no person has to confirm it line by line.
func (r markdownReader) readCriteria(name string, passages []*passage) {
	var prose []*passage
	for i, p := range passages {
		commands := r.checksAmong(name, settingOf(passages, i, false).mentions())
		text := truncate(withoutEmphasis(oneLine(p.text())), maxDetail)
		switch {
		case isBox(p) && text != "" && len(commands) <= 1:
			r.addCriterion(text, strings.Join(commands, ""))
		case len(commands) > 0:
			for _, command := range commands {
				r.requireToPass(command)
			}
		default:
			prose = append(prose, p)
		}
	}
	r.addRemark(newPart(kindOther, name, prose))
}

// readStrayChecks reads the checks in the text between the steps. One in a phase goes to that phase's
// last step, which lastStepIn has by heading. Any other becomes a requirement, unless it only echoes a step's check.
func (r markdownReader) readStrayChecks(passages []*passage, lastStepIn map[*passage]*item) {
	var onSteps []string
	for _, it := range r.items {
		onSteps = append(onSteps, it.Checks...)
	}
	isEcho := func(m mention) bool {
		isAskedAgain := m.isSureCheck() && !m.passage.isInNamedWork()
		return (slices.Contains(onSteps, m.line) && !isAskedAgain) || hasLongerForm(m.line, onSteps)
	}
	var mentions []mention
	for i := range passages {
		mentions = append(mentions, slices.DeleteFunc(settingOf(passages, i, false).mentions(), isEcho)...)
	}
	// Builds with nothing else, and with no word of checking, are only a part of the work.
	hasOnlyBuilds := !slices.ContainsFunc(mentions, func(m mention) bool { return m.isCheck() && !m.isUnaskedBuild() })
	for _, m := range mentions {
		if hasOnlyBuilds {
			m.score = min(m.score, 0)
		}
		step := lastStepIn[m.passage.headingWhere((*passage).isNumberedWork)]
		if step != nil && step.omitReason == "" && !step.isOptional {
			m.isInStep = true
			step.Checks = append(step.Checks, r.checksAmong(step.name(), []mention{m})...)
			continue
		}
		for _, command := range r.checksAmong(partName(m.passage), []mention{m}) {
			r.requireToPass(command)
		}
	}
}

// requireToPass adds a requirement that says no more than its check does.
func (r markdownReader) requireToPass(command string) {
	r.addCriterion("`"+command+"` passes", command)
}

func (r markdownReader) addCriterion(text, check string) {
	isRepeat := func(other contract.RequirementSpec) bool {
		return other.Text == text || (check != "" && (check == other.Check || isShortFor(check, other.Check)))
	}
	if !slices.ContainsFunc(r.Criteria, isRepeat) {
		r.Criteria = append(r.Criteria, contract.RequirementSpec{Text: text, Check: check})
	}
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
