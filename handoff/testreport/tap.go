package testreport

import (
	"slices"
	"strings"
)

var (
	tapBanner  = newPattern(`^TAP version \d+$`)
	tapPlan    = newPattern(`^1\.\.(\d+)(?: *#.*)?$`)
	tapResult  = newPattern(`^( *)(not )?ok(?: (\d+))?(?: -)?(?: (.*?))??(?: *# *((?i:skip|todo)).*| # time=.*)?$`)
	tapSubtest = newPattern(`^( *)# Subtest: (.*)$`)
)

// tapResultOf matches a test's line. It returns nil for go test's line about a package.
func tapResultOf(line string) []string {
	if !strings.Contains(line, "ok") || goPackage.matches(line) {
		return nil
	}
	return tapResult.groups(line)
}

func tapOutcome(result []string) Outcome {
	switch {
	case result[5] != "":
		return Skipped
	case result[2] != "":
		return Failed
	}
	return Passed
}

// tapTests names the tests and subtests in a TAP stream.
func tapTests(lines []string) []Test {
	var tests []Test
	var groups outline
	inYAML := false
	for _, line := range lines {
		if trimmed := strings.TrimSpace(line); trimmed != line && (trimmed == "---" || trimmed == "...") {
			inYAML = trimmed == "---"
		}
		if inYAML {
			continue
		}
		if match := tapSubtest.groups(line); match != nil {
			groups.open(len(match[1]), match[2])
		} else if match := tapResultOf(line); match != nil {
			name := match[4]
			if name == "" {
				name = "test " + match[3]
			}
			tests = append(tests, Test{Name: groups.path(len(match[1]), name), Outcome: tapOutcome(match)})
		}
	}
	return tests
}

// tapStream is the lines from one TAP producer. Its plan comes before its results, or after them.
type tapStream struct {
	first, last int
	planned     int // -1 without a plan
	results     int
	isNumbered  bool
	hasBanner   bool
	bailedOut   bool
}

func (out *output) tapStreams() []*tapStream {
	var streams []*tapStream
	var current *tapStream
	for i, line := range out.lines {
		plan, result := tapPlan.groups(line), tapResultOf(line)
		isResult := result != nil && result[1] == ""
		isBanner, isBailOut := tapBanner.matches(line), strings.HasPrefix(line, "Bail out!")
		if plan == nil && !isResult && !isBanner && !isBailOut {
			continue
		}
		isFull := current != nil && current.planned >= 0 && (plan != nil || current.results >= current.planned)
		if current == nil || isBanner || (isFull && !isBailOut) {
			current = &tapStream{first: i, planned: -1, hasBanner: isBanner}
			streams = append(streams, current)
		}
		current.last = i
		current.bailedOut = current.bailedOut || isBailOut
		if plan != nil {
			// A plan that follows the results was counted from them, so another number is no plan.
			if planned := number(plan[1]); current.results == 0 || planned == current.results || current.isNumbered {
				current.planned = planned
			}
		} else if isResult {
			current.results++
			current.isNumbered = result[3] != ""
		}
	}
	return streams
}

func (out *output) tapRuns() []run {
	var runs []run
	for _, stream := range out.tapStreams() {
		// Any script may print "ok", or a range such as "1..5". It takes more to be TAP.
		hasPlan := stream.planned == 0 || (stream.planned > 0 && (stream.results > 0 || stream.bailedOut))
		if !hasPlan && !stream.hasBanner && (!out.isFiltered || !stream.isNumbered) {
			continue
		}
		lines := out.lines[stream.first : stream.last+1]
		if out.isFollowedByNodeSummary(stream.last) {
			continue
		}
		r := newRun(TAP, stream.first, stream.last)
		r.Tests = tapTests(lines)
		for _, line := range lines {
			if result := tapResultOf(line); result != nil && result[1] == "" {
				r.count(tapOutcome(result), 1)
			}
		}
		isShort := stream.results < stream.planned
		r.Counted = hasPlan && (!isShort || !out.isFiltered)
		r.Cut = !r.Counted
		r.Stopped = stream.bailedOut || (isShort && r.Counted)
		if r.Stopped {
			r.Failed = max(r.Failed, 1)
		}
		runs = append(runs, r)
	}
	return runs
}

func (out *output) isFollowedByNodeSummary(line int) bool {
	rest := out.lines[line+1:]
	return len(rest) > 1 && nodeCount.matches(rest[0]) && strings.HasPrefix(rest[1], "# suites ")
}

var (
	proveCount  = newPattern(`^Files=\d+, Tests=(\d+),`)
	proveFailed = newPattern(`\(Wstat: .* Failed: (\d+)\)$`)
)

// proveRuns reads the summary of prove, which runs TAP producers and hides their output.
func (out *output) proveRuns() []run {
	isResult := func(i int) bool {
		return i > 0 && strings.HasPrefix(out.lines[i], "Result: ") && proveCount.matches(out.lines[i-1])
	}
	var runs []run
	for _, b := range out.blocks(nil, isResult) {
		r := newRun(TAP, b.first, b.last)
		// With -v it shows the streams too, and they have been counted.
		if slices.ContainsFunc(b.body, tapPlan.matches) {
			continue
		}
		for _, line := range b.body {
			if match := proveFailed.groups(line); match != nil {
				r.Failed += number(match[1])
			}
		}
		if out.lines[b.last] == "Result: FAIL" {
			r.Failed = max(r.Failed, 1)
		}
		r.Counted = true
		r.Passed = max(number(proveCount.groups(out.lines[b.last-1])[1])-r.Failed, 0)
		runs = append(runs, r)
	}
	return runs
}
