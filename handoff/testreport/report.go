// Package testreport reads what a test runner reported: how many tests passed,
// failed and were skipped, and their names where the runner gives them. It does no I/O.
package testreport

import (
	"fmt"
	"slices"
	"strings"
)

// These are the names of the runners.
const (
	GoTest   = "go test"
	Pytest   = "pytest"
	Unittest = "unittest"
	Jest     = "jest"
	Vitest   = "vitest"
	NodeTest = "node --test"
	Cargo    = "cargo test"
	TAP      = "TAP"
	JUnit    = "JUnit"
)

// Outcome is how one test ended.
type Outcome string

// Skipped also covers a test that is marked as to do, or as expected to fail.
const (
	Passed  Outcome = "passed"
	Failed  Outcome = "failed"
	Skipped Outcome = "skipped"
)

// Test is one test that a runner named.
type Test struct {
	// Suite is the test's package, file or class, if the runner printed it.
	Suite   string  `json:"suite,omitempty"`
	Name    string  `json:"name"`
	Outcome Outcome `json:"outcome"`
}

// String returns the name by which a person would look for the test.
func (t Test) String() string {
	if strings.HasSuffix(t.Suite, ".py") {
		return t.Suite + "::" + t.Name
	}
	return t.Name
}

// Report is what the runners in one output reported, added together.
type Report struct {
	// Runners is empty if no runner was seen.
	Runners []string `json:"runners"`
	Passed  int      `json:"passed"`
	Failed  int      `json:"failed"`
	// Skipped includes the tests that a filter left out, if the runner counts them.
	Skipped int `json:"skipped"`
	// Counted is true if the counts are whole. Otherwise they are lower bounds.
	Counted bool `json:"counted"`
	// Named is true if Tests has every test that passed.
	Named bool   `json:"named"`
	Tests []Test `json:"tests"`
	// Broken is true if something failed to build, import or collect, so that its tests did not run.
	Broken bool `json:"broken,omitempty"`
	// Stopped is true if a runner gave up before it had run every test.
	Stopped bool `json:"stopped,omitempty"`
	// Cut is true if the output lacks the part in which a runner says how it ended.
	Cut bool `json:"cut,omitempty"`

	// failsWhenEmpty is true if the runner exits with an error because it ran no test.
	failsWhenEmpty bool
}

// Found reports whether a runner was seen.
func (r Report) Found() bool { return len(r.Runners) > 0 }

// IsRed reports whether a test failed, or could not be built.
func (r Report) IsRed() bool { return r.Failed > 0 || r.Broken }

// RanNothing reports whether the runners found no test, or skipped them all.
func (r Report) RanNothing() bool { return r.Found() && r.Counted && !r.IsRed() && r.Passed == 0 }

// FailsForLackOfTests reports whether having no test to run explains an exit code other than 0.
func (r Report) FailsForLackOfTests() bool { return r.RanNothing() && r.failsWhenEmpty }

// With returns the named tests that ended in one way.
func (r Report) With(outcome Outcome) []Test {
	return slices.DeleteFunc(slices.Clone(r.Tests), func(t Test) bool { return t.Outcome != outcome })
}

// Failing names the tests that failed. It leaves out a test that failed through its subtests.
func (r Report) Failing() []string {
	failed := r.With(Failed)
	parents := parentsOf(failed)
	var names []string
	for _, test := range failed {
		if !parents[test] {
			names = append(names, test.String())
		}
	}
	return names
}

// parentsOf returns the tests that these are subtests of, each with its subtest's outcome.
func parentsOf(tests []Test) map[Test]bool {
	parents := map[Test]bool{}
	for _, test := range tests {
		for i, r := range test.Name {
			if r == '/' || strings.HasPrefix(test.Name[i:], pathSeparator) {
				parents[Test{Suite: test.Suite, Name: test.Name[:i], Outcome: test.Outcome}] = true
			}
		}
	}
	return parents
}

// pathSeparator joins the name of a test to the names of the groups around it.
const pathSeparator = " > "

// Summary gives the counts in words, such as "2 failed, 5 passed".
func (r Report) Summary() string {
	var parts []string
	add := func(count int, outcome Outcome) {
		if count > 0 {
			parts = append(parts, fmt.Sprintf("%d %s", count, outcome))
		}
	}
	if r.Broken {
		parts = append(parts, "tests failed to build or load")
	}
	add(r.Failed, Failed)
	add(r.Passed, Passed)
	add(r.Skipped, Skipped)
	if r.RanNothing() && len(parts) == 0 {
		return "no test ran"
	}
	return strings.Join(parts, ", ")
}

// Add adds another runner's report to r.
func (r *Report) Add(other Report) {
	isFirst := !r.Found()
	for _, runner := range other.Runners {
		if !slices.Contains(r.Runners, runner) {
			r.Runners = append(r.Runners, runner)
		}
	}
	r.Passed += other.Passed
	r.Failed += other.Failed
	r.Skipped += other.Skipped
	r.Counted = other.Counted && (isFirst || r.Counted)
	r.Named = other.Named && (isFirst || r.Named)
	r.Tests = append(r.Tests, other.Tests...)
	r.Broken = r.Broken || other.Broken
	r.Stopped = r.Stopped || other.Stopped
	r.Cut = r.Cut || other.Cut
	r.failsWhenEmpty = r.failsWhenEmpty || other.failsWhenEmpty
}

// count adds to the number of tests that ended in one way.
func (r *Report) count(outcome Outcome, n int) {
	switch outcome {
	case Passed:
		r.Passed += n
	case Failed:
		r.Failed += n
	case Skipped:
		r.Skipped += n
	}
}

// name records a test without counting it.
func (r *Report) name(suite, name string, outcome Outcome) {
	r.Tests = append(r.Tests, Test{Suite: suite, Name: name, Outcome: outcome})
}

// reconcile makes the names agree with the counts. A runner's summary is
// believed over a line that only looks like a result, because a test can print anything.
func (r *Report) reconcile() {
	r.Named = r.Counted && len(r.With(Passed)) >= r.Passed
	seen := map[Test]bool{}
	r.Tests = slices.DeleteFunc(r.Tests, func(test Test) bool {
		isRepeat := seen[test]
		seen[test] = true
		return isRepeat || (test.Outcome == Failed && r.Counted && r.Failed == 0)
	})
	if !r.Counted {
		r.Failed = max(r.Failed, len(r.Failing()))
	}
}
