package testreport

import "strings"

var (
	cargoBanner  = newPattern(`^running \d+ tests?$`)
	cargoSummary = newPattern(`^test result: (?:ok|FAILED)\. (\d+ passed; \d+ failed; .*)$`)
	cargoResult  = newPattern(`^test (.+?)(?: \(line \d+\))?(?: - should panic| - compile(?: fail)?)? \.\.\. (ok|FAILED|ignored)\b`)
	cargoFailure = newPattern(`^---- (.+?)(?: \(line \d+\))? stdout ----$`)
	cargoBroken  = newPattern("^error: could not compile `")
	cargoGaveUp  = newPattern(`^error: (?:test failed|doctest failed|\d+ targets? failed)`)

	cargoOutcomes = map[string]Outcome{
		"passed": Passed, "measured": Passed, "failed": Failed, "ignored": Skipped, "filtered": Skipped,
		"ok": Passed, "FAILED": Failed,
	}
)

func (out *output) cargoRuns() []run {
	blocks := out.withQuotedSummaries(out.blocks(cargoBanner, out.matching(cargoSummary)))
	var runs []run
	isRed := false
	for _, b := range blocks {
		r := newRun(Cargo, b.first, b.last)
		r.countWords(cargoSummary.groups(out.lines[b.last])[1], cargoOutcomes)
		r.readCargoLines(b.body)
		// The last target is often an empty set of doc tests, and a filter may have left only that.
		r.Counted = !out.isFiltered || (r.Passed == 0 && r.Skipped > 0)
		isRed = isRed || r.IsRed()
		runs = append(runs, r)
	}

	// A test binary that did not compile, or that crashed, has no summary.
	rest, start := out.linesAfter(blocks)
	for i, line := range rest {
		r := newRun(Cargo, start+i, start+i)
		switch {
		case cargoBroken.matches(line) && (strings.Contains(line, " test") || out.wasLaunched(Cargo, "")):
			r.Broken = true
		case cargoGaveUp.matches(line) && !isRed:
			r.readCargoLines(rest)
			r.Failed = 1
			r.Stopped = true
		default:
			continue
		}
		return append(runs, r)
	}
	return runs
}

func (r *Report) readCargoLines(lines []string) {
	showsSuccesses := false // --show-output prints the output of passing tests in the same way
	for _, line := range lines {
		if line == "successes:" || line == "failures:" {
			showsSuccesses = line == "successes:"
		}
		if match := cargoResult.groups(line); match != nil {
			r.name("", match[1], cargoOutcomes[match[2]])
		} else if match := cargoFailure.groups(line); match != nil && !showsSuccesses {
			r.name("", match[1], Failed)
		}
	}
}
