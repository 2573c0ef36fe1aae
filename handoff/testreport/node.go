package testreport

import (
	"slices"
	"strings"
)

var (
	nodeCount  = newPattern(`^[ℹ#] (tests|suites|pass|fail|cancelled|skipped|todo) (\d+)$`)
	nodeEnd    = newPattern(`^[ℹ#] duration_ms [\d.]+$`)
	nodeGroup  = newPattern(`^( *)▶ (.*)$`)
	nodeResult = newPattern(`^( *)([✔✖﹣⚠]) (.*?)(?: \([\d.]+ms\))( # .*)?$`)
	nodeDots   = newPattern(`^[.X]+$`)
	nodeFile   = newPattern(`^\S+\.[cm]?[jt]s$`)

	nodeOutcomes = map[string]Outcome{
		"pass": Passed, "fail": Failed, "cancelled": Failed, "skipped": Skipped, "todo": Skipped,
		"✔": Passed, "✖": Failed, "﹣": Skipped, "⚠": Skipped,
	}
)

// nodeRuns reads the spec, TAP and dot reporters of `node --test`.
func (out *output) nodeRuns() []run {
	var runs []run
	for _, b := range out.blocks(tapBanner, out.matching(nodeEnd)) {
		r := newRun(NodeTest, b.first, b.last)
		r.Cut = true
		for i := b.last - 1; i >= 0 && nodeCount.matches(out.lines[i]); i-- {
			match := nodeCount.groups(out.lines[i])
			r.count(nodeOutcomes[match[1]], number(match[2]))
			r.Counted = r.Counted || match[1] == "pass"
			r.Cut = r.Cut && match[1] != "fail"
		}
		if strings.HasPrefix(out.lines[b.last], "#") {
			r.Tests = tapTests(b.body)
		} else {
			r.readNodeSpec(b.body)
			// The spec reporter lists its failures after the summary, so an output that ends here had none.
			r.Cut = r.Cut && b.last < len(out.lines)-1
		}
		out.discountNodeFiles(&r.Report)
		runs = append(runs, r)
	}
	if len(runs) == 0 {
		return out.nodeRunWithoutSummary()
	}
	return runs
}

func (r *Report) readNodeSpec(lines []string) {
	var groups outline
	for _, line := range lines {
		if match := nodeGroup.groups(line); match != nil {
			groups.open(len(match[1]), match[2])
		} else if match := nodeResult.groups(line); match != nil {
			outcome := nodeOutcomes[match[2]]
			if hasDirective := match[4] != ""; hasDirective {
				outcome = Skipped
			}
			r.name("", groups.path(len(match[1]), match[3]), outcome)
		}
	}
}

// discountNodeFiles corrects for a file in which no test ran, which node counts as one test.
// If it failed, it could not be loaded. If it passed, it is either a script of
// plain assertions, which is a test, or a file whose tests a filter left out.
func (out *output) discountNodeFiles(r *Report) {
	hasFilter := out.wasLaunched(NodeTest, "-pattern") || out.wasLaunched(NodeTest, "--test-only")
	parents := parentsOf(r.Tests)
	r.Tests = slices.DeleteFunc(r.Tests, func(test Test) bool {
		if !nodeFile.matches(test.Name) || parents[test] {
			return false
		}
		if test.Outcome == Passed && hasFilter {
			r.Passed = max(r.Passed-1, 0)
			return true
		}
		r.Broken = r.Broken || (test.Outcome == Failed && r.Failed > 0)
		return false
	})
}

// nodeRunWithoutSummary reads the dot reporter, and the list of failures that
// the spec reporter prints after its summary.
func (out *output) nodeRunWithoutSummary() []run {
	list := slices.IndexFunc(out.lines, func(line string) bool { return line == "Failed tests:" || line == "✖ failing tests:" })
	r := newRun(NodeTest, list, list)
	if list >= 0 {
		r.readNodeSpec(out.lines[list:])
	}
	if out.wasLaunched(NodeTest, "dot") {
		for i, line := range out.lines {
			if nodeDots.matches(line) && (list < 0 || i < list) {
				// A dot is also a skipped test or a suite, so the dots give no count.
				r.first, r.last = i, max(i, list)
				r.Failed = max(r.Failed, min(strings.Count(line, "X"), 1))
			}
		}
	}
	if r.last < 0 || (list >= 0 && len(r.Tests) == 0 && r.Failed == 0) {
		return nil
	}
	return []run{r}
}
