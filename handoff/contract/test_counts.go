package contract

import (
	"fmt"
	"slices"
	"strings"
)

// MaxFailingNames limits the names in [TestCounts]. The check's output has the rest.
const MaxFailingNames = 20

// TestCounts is what the test runners in a check reported.
type TestCounts struct {
	Passed  int `json:"passed"`
	Failed  int `json:"failed"`
	Skipped int `json:"skipped"`
	// Failing names the first of the tests that failed.
	Failing []string `json:"failing,omitempty"`
	// Broken is true if some tests failed to build or load.
	Broken bool `json:"broken,omitempty"`
	// Partial is true if the output did not count every test, so that the counts are lower bounds.
	Partial bool `json:"partial,omitempty"`
}

// IsRed reports whether the runners reported any failure. t may be nil.
func (t *TestCounts) IsRed() bool { return t != nil && (t.Failed > 0 || t.Broken) }

// String gives the counts in words, such as "2 failed, 5 passed".
func (t *TestCounts) String() string {
	var parts []string
	add := func(count int, outcome string) {
		if count > 0 {
			parts = append(parts, fmt.Sprintf("%d %s", count, outcome))
		}
	}
	if t.Broken {
		parts = append(parts, "tests that failed to build or load")
	}
	if t.Partial && t.Failed > len(t.Failing) {
		return strings.Join(append(parts, "failing tests"), ", ")
	}
	add(t.Failed, "failed")
	add(t.Passed, "passed")
	add(t.Skipped, "skipped")
	return strings.Join(parts, ", ")
}

// failureText gives the counts, and the first few names of the tests that failed.
func (t *TestCounts) failureText() string {
	const maxNames = 5
	names := t.Failing[:min(len(t.Failing), maxNames)]
	if len(names) == 0 {
		return t.String()
	}
	text := t.String() + " (failing: " + strings.Join(names, ", ")
	if more := max(t.Failed, len(t.Failing)) - len(names); more > 0 && len(t.Failing) > maxNames {
		text += fmt.Sprintf(" and %d more", more)
	}
	return text + ")"
}

// testsOf adds up the tests in these results. It returns nil if none of them counted any.
func (e *SealEvidence) testsOf(ids []EvidenceID) *TestCounts {
	var total *TestCounts
	for _, result := range e.Results {
		if result.Tests == nil || !slices.Contains(ids, result.Evidence) {
			continue
		}
		if total == nil {
			total = &TestCounts{}
		}
		total.Passed += result.Tests.Passed
		total.Failed += result.Tests.Failed
		total.Skipped += result.Tests.Skipped
		total.Failing = append(total.Failing, result.Tests.Failing...)
		total.Broken = total.Broken || result.Tests.Broken
		total.Partial = total.Partial || result.Tests.Partial
	}
	return total
}

// LatestTests returns the tests behind the step's failure or its seal, or nil if none were counted.
func (s *Step) LatestTests() *TestCounts {
	switch {
	case s.FailedAttempt != nil:
		return s.FailedAttempt.Tests
	case s.Seal != nil:
		return s.Seal.Tests
	}
	return nil
}
