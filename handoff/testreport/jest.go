package testreport

import (
	"slices"
	"strings"
)

// jsOutcomes has the words and marks of Jest and Vitest.
var jsOutcomes = map[string]Outcome{
	"passed": Passed, "failed": Failed, "skipped": Skipped, "todo": Skipped, "expected": Skipped,
	"✓": Passed, "√": Passed, "✕": Failed, "×": Failed, "○": Skipped, "✎": Skipped, "↓": Skipped, "□": Skipped,
}

var (
	jestSummary = newPattern(`^(?:Tests: +((?:\d+ \w+, )*\d+ total)|No tests found, exiting with code (\d))$`)
	jestSuites  = newPattern(`^Test Suites: +\d+ failed`)
	jestFile    = newPattern(`^ ?(?:PASS|FAIL) +(\S+)`)
	jestResult  = newPattern(`^( +)([✓√✕×○✎]) (?:skipped |todo )?(.*?)(?: \([\d.]+ m?s\))?$`)
	jestGroup   = newPattern(`^( +)([^\s●].*)$`)
	jestFailure = newPattern(`^  ● (.+)$`)
)

func (out *output) jestRuns() []run {
	blocks := out.blocks(nil, out.matching(jestSummary))
	var runs []run
	for _, b := range blocks {
		r := newRun(Jest, b.first, b.last)
		summary := jestSummary.groups(out.lines[b.last])
		r.countWords(summary[1], jsOutcomes)
		r.failsWhenEmpty = summary[2] == "1"
		r.readJestLines(b.body)
		aSuiteFailed := jestSuites.matches(out.lines[max(b.last-1, 0)])
		r.Broken = aSuiteFailed && (r.Broken || r.Failed == 0)
		runs = append(runs, r)
	}
	if len(runs) == 0 {
		return out.runWithOnlyItsEnd(Jest, "Ran all test suites")
	}
	return runs
}

// runWithOnlyItsEnd finds a run of which tail has left only a line that follows the counts.
func (out *output) runWithOnlyItsEnd(runner, prefix string) []run {
	i := slices.IndexFunc(out.lines, func(line string) bool { return strings.HasPrefix(line, prefix) })
	if i < 0 || !out.isFiltered {
		return nil
	}
	r := newRun(runner, i, i)
	r.Cut = true
	return []run{r}
}

func (r *Report) readJestLines(lines []string) {
	var file string
	var groups outline
	inList := false // the verbose list of tests follows a file's line, up to an empty line
	for _, line := range lines {
		if match := jestFile.groups(line); match != nil {
			file, groups, inList = match[1], outline{}, true
			continue
		}
		inList = inList && line != ""
		if match := jestFailure.groups(line); match != nil {
			switch title := match[1]; title {
			case "Test suite failed to run":
				r.Broken = true
			case "Console":
			default:
				r.name(file, strings.ReplaceAll(title, " › ", pathSeparator), Failed)
			}
		} else if match := jestResult.groups(line); match != nil && inList {
			r.name(file, groups.path(len(match[1]), match[3]), jsOutcomes[match[2]])
		} else if match := jestGroup.groups(line); match != nil && inList {
			groups.open(len(match[1]), match[2])
		}
	}
}

var (
	vitestBanner  = newPattern(`^ RUN +v\d`)
	vitestSummary = newPattern(`^(?: {6}Tests {2}(no tests|\d+ [a-z].* \(\d+\))|No test files found, exiting with code (\d))$`)
	vitestFiles   = newPattern(`^ Test Files {2}\d+ failed`)
	vitestErrors  = newPattern(`^ {5}Errors {2}\d+ error`)
	vitestResult  = newPattern(`^ ([✓×↓□]) +(?:\|\S+\| )?(\S+) > (.*?)(?: \d+m?s)?$`)
	vitestFailure = newPattern(`^ FAIL +(?:\|\S+\| )?(\S+) (?:> (.*)|\[ .* \])$`)
)

func (out *output) vitestRuns() []run {
	var runs []run
	for _, b := range out.withQuotedSummaries(out.blocks(vitestBanner, out.matching(vitestSummary))) {
		r := newRun(Vitest, b.first, b.last)
		summary := vitestSummary.groups(out.lines[b.last])
		r.countWords(summary[1], jsOutcomes)
		r.failsWhenEmpty = summary[2] == "1"
		for _, line := range b.body {
			if match := vitestResult.groups(line); match != nil {
				r.name(match[2], match[3], jsOutcomes[match[1]])
			} else if match := vitestFailure.groups(line); match != nil && match[2] != "" {
				r.name(match[1], match[2], Failed)
			} else if match != nil {
				r.Broken = true
			}
		}
		aFileFailed := vitestFiles.matches(out.lines[max(b.last-1, 0)])
		r.Broken = aFileFailed && (r.Broken || r.Failed == 0)
		if vitestErrors.matches(out.lines[min(b.last+1, len(out.lines)-1)]) {
			r.Failed = max(r.Failed, 1) // An error was thrown outside any test.
		}
		runs = append(runs, r)
	}
	if len(runs) == 0 {
		return out.runWithOnlyItsEnd(Vitest, "   Duration  ")
	}
	return runs
}
