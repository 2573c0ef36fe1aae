package plan

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"github.com/stepseal/stepseal/handoff/contract"
	"github.com/stepseal/stepseal/handoff/lazy"
)

const handoffFormat = "stepseal handoff"

// cutMarker stands in handoff.md wherever text was left out to fit the size limit.
const cutMarker = "[…]"

// These patterns match the lines of stepseal's own handoff.md.
var (
	// The groups of sealedStepRE are the id, the title and the evidence.
	sealedStepRE = lazy.Regexp("^(s\\d+) (.*): " +
		"(`.* (?:passed|failed as expected) \\(.*\\)|confirmed by a person, with no check|passed by an auditor .*?)" +
		", sealed at c\\d+")
	// The groups of openStepRE are the id, the title, the status and the rest of the line.
	openStepRE    = lazy.Regexp(`^(s\d+) (.*) \((pending|active|claimed|failed|blocked)\): ((?:check |no check).*)$`)
	stepAfterRE   = lazy.Regexp("; after (s\\d+(?:, s\\d+)*)[^`]*$")
	stepPhaseRE   = lazy.Regexp("; phase ([^;`]+)[^`]*$")
	requirementRE = lazy.Regexp(`^r\d+ (.*) \((?:open|verified|confirmed)(; check .*)?\)$`)
)

// quotationShield starts each quoted line while a handoff is parsed. It is a private-use character.
const quotationShield = "\uE000"

var quotedLineRE = lazy.Regexp(`(?m)^( *> )(.)`)

// shieldQuotations makes plain text of what a handoff quotes. A heading or a checkbox
// in a prompt, a plan or a reply is then not taken for a section or a step.
func shieldQuotations(source string) string {
	return quotedLineRE().ReplaceAllString(source, "${1}"+quotationShield+"${2}")
}

// readHandoff reads stepseal's own handoff.md, in which each heading below the title opens a section.
func (r markdownReader) readHandoff(blocks []*block) {
	r.Format = handoffFormat
	var sections []*part
	for _, b := range blocks {
		switch {
		case b.headingLevel == 1 && sections == nil:
			r.Title = cleanTitle(b.text())
		case b.headingLevel > 0:
			sections = append(sections, &part{kind: handoffKind(b.text()), name: b.text()})
		case sections != nil: // The text before the first section is only stepseal's introduction.
			last := sections[len(sections)-1]
			last.blocks = append(last.blocks, b)
		}
	}
	for _, s := range sections {
		r.cleanHandoffSection(s)
		r.readHandoffSection(s)
	}

	// The document groups steps by status. Their ids give the original order.
	stepNumber := func(it *item) int {
		n, _ := strconv.Atoi(strings.TrimPrefix(it.Key, "s")) // A checkbox that someone added has no id, and goes first.
		return n
	}
	slices.SortStableFunc(r.items, func(a, b *item) int { return cmp.Compare(stepNumber(a), stepNumber(b)) })
}

// handoffKind returns the kind of a section. Only Done, Now and Next hold steps, whatever cue
// words the name of another section has.
func handoffKind(name string) sectionKind {
	kind := cueOfName(name).kind
	if kind.holdsSteps() && !isPlainName(name) {
		return kindOther
	}
	return kind
}

// cleanHandoffSection undoes the document's escaping, and reports where text was cut.
func (r markdownReader) cleanHandoffSection(s *part) {
	for _, b := range s.blocks {
		for i, line := range b.lines {
			b.lines[i] = strings.ReplaceAll(strings.TrimPrefix(line, quotationShield), "&lt;", "<")
			if strings.Contains(line, cutMarker) {
				r.skip(b.line+i, "what was cut from the handoff at […]; "+
					"`stepseal export --format json` or `stepseal push` carries a whole task")
			}
		}
		b.lines = slices.DeleteFunc(b.lines, func(line string) bool { return strings.HasPrefix(line, cutMarker+" ") })
	}
}

func (r markdownReader) readHandoffSection(s *part) {
	s.blocks = slices.DeleteFunc(s.blocks, r.takeCheckbox)
	switch s.kind {
	case kindGoal:
		s.blocks = slices.DeleteFunc(s.blocks, r.takeRequirement)
		r.readPart(s)
	case kindDone, kindNext:
		for _, b := range s.blocks {
			if b.isListItem {
				r.readHandoffStep(b)
			}
		}
	case kindNow:
		// Next lists the current step too, so Now adds no step. It is kept as a remark
		// if it has nested details.
		if slices.ContainsFunc(s.blocks, func(b *block) bool { return b.parent != nil }) {
			s.name = "When it was handed over"
			r.addRemark(s)
		}
	default:
		r.readPart(s)
	}
}

// takeCheckbox adds b as a step if it is a checkbox, which someone has added, and reports whether it was.
func (r markdownReader) takeCheckbox(b *block) bool {
	if b.checkbox == "" || b.isTick {
		return false
	}
	it := r.startItem(b.line, b.text())
	it.Checks = findChecks(b.text())
	r.readCheckbox(it, b.checkbox)
	return true
}

// takeRequirement adds b to the plan if it is a requirement, and reports whether it was.
func (r markdownReader) takeRequirement(b *block) bool {
	match := requirementRE().FindStringSubmatch(b.text())
	if match == nil || !b.isListItem {
		return false
	}
	text, check := match[1], match[2]
	r.Requirements = append(r.Requirements, text)
	if check != "" {
		r.skip(b.line, "the check of a requirement: %s", strings.TrimPrefix(check, "; check "))
	}
	return true
}

func (r markdownReader) readHandoffStep(b *block) {
	it := newItem(b.line)
	var details string // the rest of the line, which starts with the checks
	sealed := sealedStepRE().FindStringSubmatch(b.text())
	open := openStepRE().FindStringSubmatch(b.text())
	switch {
	case sealed != nil:
		it.Key = sealed[1]
		it.Title = sealed[2]
		it.Status = contract.Claimed
		details = sealed[3]
	case open != nil:
		it.Key = open[1]
		it.Title = open[2]
		r.setStatus(it, open[3])
		details = open[4]
	default:
		r.skip(b.line, "a step that is only proposed, or was cut: %s", excerpt(b.text()))
		return
	}

	if strings.Contains(details, "failed as expected (") || strings.Contains(details, "; must fail with ") {
		r.skip(b.line, "%s: its check, which is expected to fail", it.name())
	} else {
		it.Checks = leadingChecks(details)
	}
	if match := stepAfterRE().FindStringSubmatch(details); match != nil {
		it.dependsOn = strings.Split(match[1], ", ")
	}
	if match := stepPhaseRE().FindStringSubmatch(details); match != nil {
		it.Phase = match[1]
	}
	it.Title = cmp.Or(strings.TrimSpace(it.Title), it.Key)
	r.items = append(r.items, it)
}

// leadingChecks returns the list of commands at the start of a step's details. Any
// code spans after that list are something else, such as the step's scope.
func leadingChecks(details string) []string {
	var checks []string
	spans, around := cutCodeSpans(details)
	for i, code := range spans {
		before := around[i]
		if before != "" && before != "check " && before != ", " {
			break
		}
		checks = append(checks, strings.ReplaceAll(code, " ⏎ ", "\n"))
	}
	return checks
}
