package plan

import (
	"strings"

	"github.com/stepseal/stepseal/handoff/contract"
	"github.com/stepseal/stepseal/handoff/lazy"
)

// This file tells the kinds of checkbox apart. checklist.go makes readings of them.

// isBoxOrTick reports whether p has a checkbox of any kind, even a drawn tick.
func isBoxOrTick(p *passage) bool { return p.checkbox != "" }

// isBox reports whether p has a checkbox. A drawn tick does not count, since prose has those too.
func isBox(p *passage) bool { return p.checkbox != "" && !p.isTick }

func isDrawnTick(p *passage) bool { return p.isTick }

// isWorkBox reports whether p is a checkbox that is no criterion. It may be in the background or for later.
func isWorkBox(p *passage) bool { return isBox(p) && !isCriterion(p) }

// isPlainWorkBox reports whether p is a checkbox that nothing sets apart from the work.
func isPlainWorkBox(p *passage) bool {
	return isBox(p) && (p.role == roleUnknown || p.role.holdsWork())
}

// isOutermostBox reports whether p is a checkbox of work that is nested in no other checkbox.
func isOutermostBox(p *passage) bool {
	for outer := p.outer; outer != nil; outer = outer.outer {
		if isBox(outer) {
			return false
		}
	}
	return isWorkBox(p)
}

func isTicked(mark string) bool { return strings.ContainsAny(mark, "xXхХｘＸ×✓✔✅☑") }

// isTickedOff reports whether p is a ticked checkbox. A drawn tick does not count, since prose has those too.
func (p *passage) isTickedOff() bool { return isTicked(p.checkbox) && !p.isTick }

// isCriterion reports whether a checkbox says how work is judged. One that is numbered like the
// steps, or is under a numbered heading of its own, is work whatever the heading says.
func isCriterion(box *passage) bool {
	if !box.role.judgesWork() || hasStepID(box) {
		return false
	}
	if box.role == roleTesting {
		return isInTestPlan(box)
	}
	isOwnHeading := box.heading != nil && box.heading.ownRole == roleCriteria
	isNumberedPhase := isOwnHeading && box.heading.number.id != "" && !criteriaNameRE().MatchString(normalize(box.heading.text()))
	return !isNumberedPhase
}

// isInTestPlan reports whether a checkbox about testing only judges the work. "Tests" may be a part of the
// work. A "Test plan" or "Manual testing" beside the work is not, and nor is a phase's "Validation".
func isInTestPlan(box *passage) bool {
	isPlanName := func(name string) bool { return testPlanRE().MatchString(normalize(name)) }
	switch {
	case strings.HasPrefix(normalize(box.label), "validat"):
		return true
	case box.isInNamedWork():
		return box.heading.name() == "validation"
	case box.labelRole == roleTesting && isPlanName(box.label):
		return true
	}
	plan := box.headingWhere(func(h *passage) bool { return h.ownRole == roleTesting && isPlanName(h.text()) })
	return plan != nil && (box.heading.number.id == "" || box.heading.ownRole == roleTesting)
}

var (
	testPlanRE     = lazy.Regexp(`\b(?:plan|strategy|manual|cases|scenarios)\b|用例`)
	criteriaNameRE = lazy.Regexp(`\b(?:criteria|checklist|done|metrics)\b|标准|標準|条件|기준`)
)

// readCheckbox sets the item's status from the mark in its checkbox.
func (b *builder) readCheckbox(it *item, mark string) {
	const emojiSelector = "\ufe0f"
	mark = strings.TrimSuffix(mark, emojiSelector)
	switch {
	case isTicked(mark):
		it.Status = contract.Claimed
	case strings.ContainsAny(mark, "/>~→"):
		it.Status = contract.Active
	case mark == "⏭":
		it.omitReason = "it is marked as skipped"
	case mark != " ":
		b.skip(it.Line, "%s: its unknown mark [%s]; it is imported as pending", it.name(), mark)
	}
}
