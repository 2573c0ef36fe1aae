package plan

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"github.com/stepseal/stepseal/handoff/contract"
)

const ownFormat = "stepseal handoff"

// These read back the lines of stepseal's own handoff.md.
var (
	ownSealed      = pattern("^(s\\d+) (.*): (`.* (?:passed|failed as expected) \\(.*\\)|confirmed by a person, with no check|passed by an auditor .*?), sealed at c\\d+")
	ownOpen        = pattern(`^(s\d+) (.*) \((pending|active|claimed|failed|blocked)\): ((?:check |no check).*)$`)
	ownAfter       = pattern("; after (s\\d+(?:, s\\d+)*)[^`]*$")
	ownPhase       = pattern("; phase ([^;`]+)[^`]*$")
	ownRequirement = pattern(`^r\d+ (.*) \((?:open|verified|confirmed)(; check .*)?\)$`)
	ownCut         = pattern(`\[…\]`)
)

// ownSection reads a section of stepseal's handoff.md, unless any note's rules do.
func (r *reader) ownSection(s *section) bool {
	for _, b := range s.blocks {
		for i, line := range b.lines {
			b.lines[i] = strings.ReplaceAll(line, "&lt;", "<")
			if ownCut().MatchString(line) {
				r.skip(b.line+i, "what was cut from the handoff at […]; `stepseal export --format json` or `stepseal push` carries a whole task")
			}
		}
		b.lines = slices.DeleteFunc(b.lines, func(line string) bool { return strings.HasPrefix(line, "[…] ") })
	}
	switch {
	case s.part == goal:
		s.blocks = slices.DeleteFunc(s.blocks, r.ownRequirement)
		return false
	case s.part == done || s.part == next:
		for _, b := range s.blocks {
			if b.bullet && !r.ownStep(b) {
				r.skip(b.line, "a step that is only proposed, or was cut: %s", excerpt(b.text()))
			}
		}
	case s.part == now: // Next lists the step in hand too.
		s.part = other
		s.label = "When it was handed over"
		return !slices.ContainsFunc(s.blocks, func(b *block) bool { return b.owner != nil })
	case s.label != "":
		return false
	}
	return true
}

func (r *reader) ownRequirement(b *block) bool {
	m := ownRequirement().FindStringSubmatch(b.text())
	if m == nil || !b.bullet {
		return false
	}
	r.Requirements = append(r.Requirements, m[1])
	if m[2] != "" {
		r.skip(b.line, "the check of a requirement: %s", strings.TrimPrefix(m[2], "; check "))
	}
	return true
}

func (r *reader) ownStep(b *block) bool {
	it := itemAt(b.line)
	var spec string
	if m := ownSealed().FindStringSubmatch(b.text()); m != nil {
		it.Key = m[1]
		it.Title = m[2]
		it.Status = contract.Claimed
		spec = m[3]
	} else if m := ownOpen().FindStringSubmatch(b.text()); m != nil {
		it.Key = m[1]
		it.Title = m[2]
		spec = m[4]
		r.setStatus(it, m[3])
	} else {
		return false
	}
	for before, span := range codeSpans(spec) {
		if before != "" && before != "check " && before != ", " {
			break
		}
		it.Checks = append(it.Checks, strings.ReplaceAll(span, " ⏎ ", "\n"))
	}
	if strings.Contains(spec, "failed as expected (") || strings.Contains(spec, "; must fail with ") {
		it.Checks = nil
		r.skip(b.line, "%s: its check, which is expected to fail", it.name())
	}
	if m := ownAfter().FindStringSubmatch(spec); m != nil {
		it.needs = strings.Split(m[1], ", ")
	}
	if m := ownPhase().FindStringSubmatch(spec); m != nil {
		it.Phase = m[1]
	}
	it.Title = cmp.Or(strings.TrimSpace(it.Title), it.Key)
	r.items = append(r.items, it)
	return true
}

func (r *reader) finishOwn() {
	r.Format = ownFormat
	number := func(it *item) int {
		n, _ := strconv.Atoi(strings.TrimPrefix(it.Key, "s")) // A checkbox that someone added has none, and goes first.
		return n
	}
	slices.SortStableFunc(r.items, func(a, b *item) int { return cmp.Compare(number(a), number(b)) })
}
