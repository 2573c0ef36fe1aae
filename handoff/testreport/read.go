package testreport

import (
	"cmp"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/stepseal/stepseal/handoff/lazy"
	"github.com/stepseal/stepseal/handoff/redact"
)

// Read returns what the test runners in a command's output reported. The
// command may be empty if it is not known.
//
// The report is empty if the command cannot have run tests, such as `cat ci.log`,
// or if it asks for a failure, such as `! pytest`.
func Read(command, output string) Report {
	return newOutput(command, output).read()
}

// output is what one command printed.
type output struct {
	lines   []string
	command commandLine
	// launches are the places where a runner is known to have started.
	launches []launch
	// isFiltered is true if the command's own filter, such as tail, has removed lines.
	isFiltered bool
	// isGoVerbose is true if go test is known to name every test that it runs.
	isGoVerbose bool
}

func newOutput(command, text string) *output {
	out := &output{command: parseCommand(command)}
	out.lines = strings.Split(strings.TrimSuffix(redact.Plain(text), "\n"), "\n")
	out.launches = findLaunches(out.command, out.lines)
	out.isFiltered = out.command.removesLines(len(out.lines))
	return out
}

// run is one runner's report, and the lines that it covers.
type run struct {
	Report
	first, last int
}

func newRun(runner string, first, last int) run {
	return run{Report: Report{Runners: []string{runner}}, first: first, last: last}
}

func (out *output) read() Report {
	if out.command.isNegated || out.command.onlyShowsText {
		return Report{}
	}
	runs := slices.Concat(
		out.goRuns(), out.goJSONRuns(), out.pytestRuns(), out.unittestRuns(), out.jestRuns(),
		out.vitestRuns(), out.nodeRuns(), out.cargoRuns(), out.tapRuns(), out.proveRuns(),
	)
	out.extendToLaunches(runs)

	var total Report
	for _, r := range outermost(runs) {
		r.reconcile()
		total.Add(r.Report)
	}
	// A runner that the command names has said nothing, or may have said more.
	for _, runner := range out.command.runners {
		isSilent := !slices.Contains(total.Runners, runner)
		mayContinue := reportsInParts(runner) && out.command.cutsTheEnd(len(out.lines))
		total.Cut = total.Cut || isSilent || mayContinue
	}
	if slices.ContainsFunc(out.lines, cutMarker.matches) {
		total.Named = false
		total.Counted = total.Counted && !slices.ContainsFunc(total.Runners, reportsInParts)
	}
	return total
}

// cutMarker stands where package check has left out the middle of a long output.
var cutMarker = newPattern(`^\[\d+ bytes cut\]$`)

// reportsInParts reports whether a runner sums up each package by itself, and never the whole.
func reportsInParts(runner string) bool { return runner == GoTest || runner == Cargo }

// outermost drops each run that lies inside another, because a test printed it.
func outermost(runs []run) []run {
	slices.SortStableFunc(runs, func(a, b run) int {
		return cmp.Or(cmp.Compare(a.first, b.first), cmp.Compare(b.last, a.last))
	})
	covered := -1
	return slices.DeleteFunc(runs, func(r run) bool {
		isInside := r.last <= covered
		covered = max(covered, r.last)
		return isInside
	})
}

// block is the part of an output that ends with a runner's summary.
type block struct {
	// first is the line of the runner's banner. Without a banner it is the same as last.
	first, last int
	// body has the lines since the banner, or else since the previous block.
	body []string
}

// blocks pairs a runner's banners with its summaries. banner may be nil.
func (out *output) blocks(banner *pattern, isSummary func(i int) bool) []block {
	var blocks []block
	var open []int
	next := 0 // the line after the previous block
	for i, line := range out.lines {
		if banner != nil && banner.matches(line) {
			open = append(open, i)
		}
		if !isSummary(i) {
			continue
		}
		b := block{first: i, last: i, body: out.lines[next : i+1]}
		if n := len(open); n > 0 {
			b.first = open[n-1]
			b.body = out.lines[b.first : i+1]
			open = open[:n-1]
		}
		blocks = append(blocks, b)
		next = i + 1
	}
	return blocks
}

// withQuotedSummaries mends the blocks of a runner that always prints a banner.
// If a summary has none, the summary before it was a test's output and took its banner.
func (out *output) withQuotedSummaries(blocks []block) []block {
	var mended []block
	for _, b := range blocks {
		n := len(mended)
		if n > 0 && b.first == b.last && mended[n-1].first < mended[n-1].last {
			b.first = mended[n-1].first
			b.body = out.lines[b.first : b.last+1]
			mended = mended[:n-1]
		}
		mended = append(mended, b)
	}
	return mended
}

// linesAfter returns the lines that follow the last of the blocks, and the number of the first of them.
func (out *output) linesAfter(blocks []block) (lines []string, start int) {
	if len(blocks) > 0 {
		start = blocks[len(blocks)-1].last + 1
	}
	return out.lines[start:], start
}

// matching returns a test of whether the line with a number matches.
func (out *output) matching(p *pattern) func(int) bool {
	return func(i int) bool { return p.matches(out.lines[i]) }
}

// pattern is a regular expression that is compiled on first use, so that it does not slow the program's start.
type pattern struct{ compiled func() *regexp.Regexp }

func newPattern(expression string) *pattern {
	return &pattern{lazy.Regexp(expression)}
}

func (p *pattern) matches(line string) bool { return p.compiled().MatchString(line) }

// groups returns the match and its groups, or nil.
func (p *pattern) groups(line string) []string { return p.compiled().FindStringSubmatch(line) }

var countAndWord = newPattern(`(\d+) ([a-z]+)`)

// countWords adds up a summary such as "2 failed, 5 passed". It ignores the words that outcomes lacks.
func (r *Report) countWords(summary string, outcomes map[string]Outcome) {
	r.Counted = true
	for _, match := range countAndWord.compiled().FindAllStringSubmatch(summary, -1) {
		r.count(outcomes[match[2]], number(match[1]))
	}
}

// number reads digits. It gives 0 for a number too large to be a count.
func number(digits string) int {
	n, err := strconv.ParseInt(digits, 10, 32)
	if err != nil {
		return 0
	}
	return int(n)
}

// outline follows the groups of tests that a runner shows by indentation.
type outline struct {
	indents []int
	names   []string
}

// path returns the full name of an entry, and closes the groups that are not around it.
func (o *outline) path(indent int, name string) string {
	for n := len(o.names); n > 0 && o.indents[n-1] >= indent; n-- {
		o.indents = o.indents[:n-1]
		o.names = o.names[:n-1]
	}
	return strings.Join(append(slices.Clone(o.names), name), pathSeparator)
}

// open starts a group.
func (o *outline) open(indent int, name string) {
	o.path(indent, name)
	o.indents = append(o.indents, indent)
	o.names = append(o.names, name)
}
