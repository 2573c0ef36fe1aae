package testreport

import (
	"encoding/json"
	"slices"
	"strings"
)

var (
	goFraming   = newPattern(`^=== (RUN|PAUSE|CONT|NAME) +(\S*)$`)
	goResult    = newPattern(`--- (PASS|FAIL|SKIP): (\S+) \([\d.]+s\)$`)
	goLog       = newPattern(`^\s+\S+\.go:\d+: `)
	goBenchmark = newPattern(`^(Benchmark\S*?)(?:-\d+)?\s+\d+\s+[\d.]+ `)
	goPackage   = newPattern(`^(ok |FAIL|\?  |)\s+(\S+)\s+(\(cached\)|[\d.]+s|\[(?:no test files|build failed|setup failed)\]|coverage: 0\.0% of)(.*)$`)

	goOutcomes = map[string]Outcome{"PASS": Passed, "FAIL": Failed, "SKIP": Skipped}
)

// goPart is what go test printed for one package.
type goPart struct {
	first, last int
	// summary is the match of [goPackage] on the last line. It is nil if the output ends too soon.
	summary []string
}

// goParts splits the output into packages. It also marks the lines that were
// printed while a test ran that went on to pass.
func (out *output) goParts() (parts []goPart, isQuoted []bool) {
	isQuoted = out.linesOfPassingGoTests()
	first, last := -1, -1
	for i, line := range out.lines {
		summary := goPackage.groups(line)
		isSummary := summary != nil && !isQuoted[i] && (summary[1] != "" || strings.HasPrefix(summary[3], "coverage"))
		if !isSummary && !goFraming.matches(line) && goResultOf(line) == nil && !goBenchmark.matches(line) {
			continue
		}
		if first < 0 {
			first = i
		}
		last = i
		if isSummary {
			parts = append(parts, goPart{first: first, last: i, summary: summary})
			first = -1
		}
	}
	if first >= 0 {
		parts = append(parts, goPart{first: first, last: last})
	}
	return parts, isQuoted
}

// goResultOf matches a test's result. It need not start its line, because a test's last output may lack a newline.
func goResultOf(line string) []string {
	if !strings.Contains(line, "--- ") || goLog.matches(line) {
		return nil
	}
	return goResult.groups(line)
}

func (out *output) linesOfPassingGoTests() []bool {
	started := map[string]int{}
	depthChange := make([]int, len(out.lines)+1)
	for i, line := range out.lines {
		if match := goFraming.groups(line); match != nil && match[1] == "RUN" {
			started[match[2]] = i
		}
		match := goResultOf(line)
		if match == nil || strings.Contains(match[2], "/") {
			continue
		}
		if start, ok := started[match[2]]; ok && match[1] != "FAIL" {
			depthChange[start+1]++
			depthChange[i]--
		}
		delete(started, match[2])
	}
	inside := make([]bool, len(out.lines))
	depth := 0
	for i := range inside {
		depth += depthChange[i]
		inside[i] = depth > 0
	}
	return inside
}

func (out *output) goRuns() []run {
	parts, isQuoted := out.goParts()
	isVerbose := out.isGoVerbose || (!out.isFiltered && slices.ContainsFunc(out.lines, goFraming.matches))
	var runs []run
	for _, part := range parts {
		runs = append(runs, out.readGoPart(part, isQuoted, isVerbose))
	}

	// After several packages, a last line says whether any failed. It may be all that tail has left.
	end := len(out.lines) - 1
	if len(parts) > 0 {
		end = min(end, parts[len(parts)-1].last+1)
	}
	isExplained := slices.ContainsFunc(runs, func(r run) bool { return r.IsRed() })
	if out.lines[end] == "FAIL" && !isExplained && (len(parts) > 0 || out.wasLaunched(GoTest, "")) {
		r := newRun(GoTest, end, end)
		r.Failed = 1
		runs = append(runs, r)
	}
	return runs
}

// goTestsOf returns the results in a package's output.
func (out *output) goTestsOf(part goPart, isQuoted []bool) (tests []Test, stopped bool) {
	suite := ""
	if part.summary != nil {
		suite = part.summary[2]
	}
	isOK := part.summary != nil && part.summary[1] == "ok "
	// A TestMain can exit 0 after a failure. Then only the test binary's own last word tells.
	lastWord := ""
	for i := part.first; i <= part.last; i++ {
		if line := out.lines[i]; !isQuoted[i] && (line == "PASS" || line == "FAIL") {
			lastWord = line
		}
	}

	// In verbose output every real result follows its test's start.
	showsStarts := !out.isFiltered && slices.ContainsFunc(out.lines[part.first:part.last+1], goFraming.matches) &&
		!slices.ContainsFunc(out.lines[part.first:part.last+1], cutMarker.matches)
	running := map[string]bool{}
	for i := part.first; i <= part.last; i++ {
		line := out.lines[i]
		if match := goFraming.groups(line); match != nil && match[1] == "RUN" {
			running[match[2]] = true
		} else if match := goBenchmark.groups(line); match != nil {
			tests = append(tests, Test{Suite: suite, Name: match[1], Outcome: Passed})
		} else if match := goResultOf(line); match != nil {
			test := Test{Suite: suite, Name: match[2], Outcome: goOutcomes[match[1]]}
			isReal := !isOK || lastWord == "FAIL" || (running[test.Name] && !isQuoted[i])
			if (test.Outcome != Failed || isReal) && (running[test.Name] || !showsStarts) {
				tests = append(tests, test)
			}
			delete(running, test.Name)
		}
		stopped = stopped || (!isOK && strings.HasPrefix(line, "panic: "))
	}
	return tests, stopped || (len(running) > 0 && lastWord == "")
}

func (out *output) readGoPart(part goPart, isQuoted []bool, isVerbose bool) run {
	r := newRun(GoTest, part.first, part.last)
	r.Tests, r.Stopped = out.goTestsOf(part, isQuoted)
	r.countGoTests()
	if part.summary == nil {
		r.Cut = true
		return r
	}

	status, detail := part.summary[1], part.summary[3]+part.summary[4]
	switch {
	case status == "FAIL" && strings.Contains(detail, "failed]"):
		r.Broken = true
		r.Counted = isVerbose
	case status == "FAIL":
		r.Failed = max(r.Failed, 1) // The test binary may have died outside any test.
		r.Counted = isVerbose
	case status != "ok ":
		r.Counted = !out.isFiltered // The package has no tests, but one that was filtered out may have.
	default:
		r.Counted = isVerbose || strings.Contains(detail, "[no tests to run]")
	}
	return r
}

// countGoTests counts the tests that have no subtests, and those that failed by themselves.
func (r *Report) countGoTests() {
	parents := parentsOf(r.Tests)
	for _, test := range r.Tests {
		hasSubtest := func(outcome Outcome) bool { return parents[Test{Suite: test.Suite, Name: test.Name, Outcome: outcome}] }
		isGroup := hasSubtest(Failed) || (test.Outcome != Failed && (hasSubtest(Passed) || hasSubtest(Skipped)))
		if !isGroup {
			r.count(test.Outcome, 1)
		}
	}
}

// goJSONRuns reads the events of `go test -json`.
func (out *output) goJSONRuns() []run {
	r := newRun(GoTest, -1, -1)
	packageFailed := false
	for i, line := range out.lines {
		var event struct{ Action, Package, Test, FailedBuild string }
		if !strings.HasPrefix(line, `{"Time":`) || json.Unmarshal([]byte(line), &event) != nil || event.Package == "" {
			continue
		}
		if r.first < 0 {
			r.first = i
		}
		r.last = i
		outcome, isResult := goOutcomes[strings.ToUpper(event.Action)]
		switch {
		case event.FailedBuild != "":
			r.Broken = true
		case isResult && event.Test != "":
			r.name(event.Package, event.Test, outcome)
		case outcome == Failed:
			packageFailed = true
		}
	}
	if r.first < 0 {
		return nil
	}
	r.countGoTests()
	r.Counted = !out.isFiltered && !out.wasLaunched(GoTest, "-bench")
	if packageFailed {
		r.Failed = max(r.Failed, 1)
	}
	return []run{r}
}
