package testreport

import (
	"slices"
	"strings"
)

const pytestWords = `PASSED|FAILED|ERROR|SKIPPED|XFAIL|XPASS`

var (
	pytestBanner  = newPattern(`^=+ test session starts =+$`)
	pytestSummary = newPattern(`^(?:=+ )?(no tests ran|\d+ (?:passed|failed|skipped|deselected|xfailed|xpassed|warnings?|errors?|subtests \w+)(?:, \d+ [a-z ]+)*) in [\d.]+(?:s| seconds)(?: \([\d:]+\))?(?: =+)?$`)
	// A result has its word first in the short summary, and last in verbose mode.
	pytestWordFirst = newPattern(`^(?:\[gw\d+\] \[ *\d+%\] )?(?:SUB)?(` + pytestWords + `)(?:[(\[].*?[)\]])? (\S+?)::([^\s\[]+(?:\[.*?\])?)(?: - .*| *)$`)
	pytestWordLast  = newPattern(`^(\S+?)::([^\s\[]+(?:\[.*\])?) (` + pytestWords + `)\b`)
	pytestProgress  = newPattern(`^(?:\S+ )?([.FEsxX]+) +\[ *(\d+)%\]$`)
	pytestBroken    = newPattern(`^(?:_+ ERROR collecting |ERROR [^\s:]+\.py(?: - |$)|!+ Interrupted: \d+ errors? during collection)`)
	pytestStopped   = newPattern(`^!+ (?:stopping after|Interrupted|KeyboardInterrupt|_pytest\.outcomes\.Exit)`)

	pytestOutcomes = map[string]Outcome{
		"passed": Passed, "xpassed": Passed, "failed": Failed, "error": Failed, "errors": Failed,
		"skipped": Skipped, "deselected": Skipped, "xfailed": Skipped,
		"PASSED": Passed, "XPASS": Passed, "FAILED": Failed, "ERROR": Failed, "SKIPPED": Skipped, "XFAIL": Skipped,
		".": Passed, "X": Passed, "F": Failed, "E": Failed, "s": Skipped, "x": Skipped,
	}
)

func (out *output) pytestRuns() []run {
	// In quiet mode pytest prints no banner, and no frame around its summary.
	isSummary := func(isFramed bool) func(int) bool {
		return func(i int) bool {
			return strings.HasPrefix(out.lines[i], "=") == isFramed && pytestSummary.matches(out.lines[i])
		}
	}
	blocks := slices.Concat(out.withQuotedSummaries(out.blocks(pytestBanner, isSummary(true))), out.blocks(nil, isSummary(false)))
	if len(blocks) == 0 {
		return out.pytestRunWithoutSummary()
	}

	isMisused := slices.ContainsFunc(out.lines, func(line string) bool { return strings.HasPrefix(line, "ERROR: ") })
	var runs []run
	for _, b := range blocks {
		r := newRun(Pytest, b.first, b.last)
		r.countWords(pytestSummary.groups(out.lines[b.last])[1], pytestOutcomes)
		r.readPytestLines(b.body)
		r.Broken = r.Broken && r.Failed > 0
		if r.Broken {
			r.Failed = len(r.Failing()) // pytest counts a file that it could not collect as an error.
		}
		r.failsWhenEmpty = !isMisused
		runs = append(runs, r)
	}
	return runs
}

func (r *Report) readPytestLines(lines []string) {
	for _, line := range lines {
		if match := pytestWordFirst.groups(line); match != nil {
			r.name(match[2], match[3], pytestOutcomes[match[1]])
		} else if match := pytestWordLast.groups(line); match != nil {
			r.name(match[1], match[2], pytestOutcomes[match[3]])
		}
		r.Broken = r.Broken || pytestBroken.matches(line)
		r.Stopped = r.Stopped || pytestStopped.matches(line)
	}
}

// pytestRunWithoutSummary reads `pytest -qq`, or a run whose end is missing.
func (out *output) pytestRunWithoutSummary() []run {
	r := newRun(Pytest, 0, 0)
	isSeen := false
	for i, line := range out.lines {
		match := pytestProgress.groups(line)
		isUnloadable := strings.HasPrefix(line, "ImportError while loading conftest")
		if match == nil && !isUnloadable && !pytestBanner.matches(line) {
			continue
		}
		isSeen = true
		r.first, r.last = i, i
		r.Broken = r.Broken || isUnloadable
		if match != nil {
			for _, mark := range match[1] {
				r.count(pytestOutcomes[string(mark)], 1)
			}
			r.Counted = match[2] == "100" && !out.isFiltered
		}
	}
	r.readPytestLines(out.lines)
	if !isSeen && (!out.wasLaunched(Pytest, "") || len(r.Tests) == 0) {
		return nil
	}
	r.Cut = !r.Counted
	return []run{r}
}

var (
	unittestCount   = newPattern(`^Ran (\d+) tests? in [\d.]+s$`)
	unittestVerdict = newPattern(`^(OK|FAILED|NO TESTS RAN)(?: \(((?:[a-z ]+=\d+(?:, )?)+)\))?$`)
	unittestFailure = newPattern(`^(?:FAIL|ERROR|UNEXPECTED SUCCESS): (\S+) \(([\w.]+)\)`)
	unittestStart   = newPattern(`^(\w+) \(([\w.]+)\)(?:$| \.\.\. )`)
	unittestResult  = newPattern(`(?:^| \.\.\. )(ok|skipped|expected failure)(?: ['"].*)?$`)

	unittestOutcomes = map[string]Outcome{
		"failures": Failed, "errors": Failed, "unexpected successes": Failed, "skipped": Skipped, "expected failures": Skipped,
		"ok": Passed, "expected failure": Skipped,
	}
)

func (out *output) unittestRuns() []run {
	countBefore := func(i int) []string { return unittestCount.groups(out.lines[max(i-2, 0)]) }
	isVerdict := func(i int) bool {
		match := unittestVerdict.groups(out.lines[i])
		if match == nil {
			return false
		}
		return countBefore(i) != nil || (out.isFiltered && (match[2] != "" || out.wasLaunched(Unittest, "")))
	}

	var runs []run
	for _, b := range out.blocks(nil, isVerdict) {
		r := newRun(Unittest, b.first, b.last)
		verdict := unittestVerdict.groups(out.lines[b.last])
		for part := range strings.SplitSeq(verdict[2], ", ") {
			word, count, _ := strings.Cut(part, "=")
			r.count(unittestOutcomes[word], number(count))
		}
		r.failsWhenEmpty = verdict[1] == "NO TESTS RAN"
		r.Counted = r.failsWhenEmpty
		if count := countBefore(b.last); count != nil {
			r.Counted = true
			r.Passed = max(number(count[1])-r.Failed-r.Skipped, 0)
		}
		if len(out.command.runners) == 1 {
			b.body = out.lines[:b.last] // An earlier summary was only a test's output.
		}
		r.readUnittestLines(b.body)
		r.Broken = r.Broken && verdict[1] == "FAILED"
		runs = append(runs, r)
	}
	return runs
}

func (r *Report) readUnittestLines(lines []string) {
	// The class is followed by the method's name since Python 3.11.
	name := func(match []string, outcome Outcome) {
		r.name(strings.TrimSuffix(match[2], "."+match[1]), match[1], outcome)
	}
	var started []string
	for _, line := range lines {
		if match := unittestFailure.groups(line); match != nil {
			if strings.HasPrefix(match[2], "unittest.loader.") {
				r.Broken = true
			} else {
				name(match, Failed)
			}
			continue
		}
		// A docstring, or what the test prints, comes between its name and its result.
		if match := unittestStart.groups(line); match != nil {
			started = match
		}
		if started == nil {
			continue
		}
		if match := unittestResult.groups(line); match != nil {
			name(started, unittestOutcomes[match[1]])
			started = nil
		}
	}
}
