package digest

import (
	"slices"
	"strings"

	"github.com/stepseal/stepseal/handoff/record"
	"github.com/stepseal/stepseal/handoff/testreport"
)

// maxFailures bounds the failed runs that are followed. The oldest are forgotten first.
const maxFailures = 20

// failures follows the agents' commands, to know what fails now.
type failures struct {
	open []failedRun
	// other is the latest command apart from utilities, if it failed and is no test, build or lint.
	other *Failure
	// fixed holds each test that failed, and the run in which it then passed.
	fixed    map[string]record.ID
	lastEdit record.ID
}

type failedRun struct {
	Failure
	tests     []testreport.Test
	isCleared bool
}

func (f *failures) addRun(e record.Entry) {
	failure := Failure{ID: e.ID, At: e.At, Command: Shorten(e.About, maxCommandBytes)}
	if e.Exit != nil {
		failure.Exit = *e.Exit
	}
	checks, isOnlyUtilities := checksIn(e.About)
	if isOnlyUtilities {
		return
	}
	f.other = nil
	if len(f.open) == 0 && failure.Exit == 0 && !mentionsFailure(e.Text) {
		return // Most runs end here, and are spared the parsers.
	}
	report := testreport.Read(e.About, e.Text)
	// A script of any name runs tests if its output says so. What else it covers is unknown.
	script := check{job: runsTests, targets: []string{failure.Command}}
	if len(checks) == 0 && (report.Found() || slices.ContainsFunc(f.open, func(old failedRun) bool { return old.check.equals(script) })) {
		checks = []check{script}
	}
	if len(checks) == 0 {
		if failure.Exit != 0 {
			f.other = &failure
		}
		return
	}

	failed := report.With(testreport.Failed)
	isRed := report.IsRed() || failure.Exit != 0
	f.clear(e, checks, report, isRed)
	if isRed {
		for _, test := range failed {
			delete(f.fixed, test.Name)
		}
		failure.check = likeliestToFail(checks, report)
		f.open = keepLast(append(f.open, failedRun{Failure: failure, tests: failed}), maxFailures)
	}
}

// clear forgets the earlier failures that a run has passed, or has reported again.
func (f *failures) clear(e record.Entry, checks []check, report testreport.Report, isRed bool) {
	failed := report.With(testreport.Failed)
	// A pipe hides the exit code, and may hide some of the failures.
	isPiped := strings.Contains(e.About, "| ")
	exitedWell := e.Exit != nil && (!isPiped || !mentionsFailure(e.Text))
	// With no exit code and no report, or with no test run, nothing is known to pass.
	isGreen := !isRed && (report.Found() && !report.RanNothing() || !report.Found() && exitedWell)
	// A run that names all its failures has passed the other tests that it covers.
	isComplete := isGreen || len(failed) > 0 && !report.Broken && !report.Stopped && !isPiped
	passed := report.With(testreport.Passed)

	f.open = slices.DeleteFunc(f.open, func(old failedRun) bool {
		isRepeated := isRed && slices.ContainsFunc(checks, old.check.equals)
		return len(old.tests) == 0 && (isRepeated || isComplete && anyCovers(checks, old.check, ""))
	})
	for i := range f.open {
		old := &f.open[i]
		hadTests := len(old.tests) > 0
		old.tests = slices.DeleteFunc(old.tests, func(test testreport.Test) bool {
			isSame := func(other testreport.Test) bool { return other.Name == test.Name }
			if slices.ContainsFunc(failed, isSame) {
				return true // The new run lists it.
			}
			isFixed := slices.ContainsFunc(passed, isSame) || isComplete && anyCovers(checks, old.check, test.Name)
			if isFixed {
				f.markFixed(test.Name, e.ID)
			}
			return isFixed
		})
		old.isCleared = hadTests && len(old.tests) == 0
	}
	f.open = slices.DeleteFunc(f.open, func(old failedRun) bool { return old.isCleared })
}

func mentionsFailure(output string) bool {
	output = strings.ToLower(output)
	signs := []string{"fail", "error", "panic", "not ok", "bail out", "✖", "✕", "×", "●"}
	return slices.ContainsFunc(signs, func(sign string) bool { return strings.Contains(output, sign) })
}

func (f *failures) markFixed(test string, run record.ID) {
	if f.fixed == nil {
		f.fixed = map[string]record.ID{}
	}
	f.fixed[test] = run
}

// likeliestToFail returns the check of a command line that is taken to have failed.
func likeliestToFail(checks []check, report testreport.Report) check {
	if i := slices.IndexFunc(checks, func(c check) bool { return c.job == runsTests }); i >= 0 && report.IsRed() {
		return checks[i]
	}
	return checks[len(checks)-1]
}

func (f *failures) current() []Failure {
	var list []Failure
	for _, run := range f.open {
		for _, test := range run.tests {
			run.Tests = append(run.Tests, Shorten(test.String(), maxCommandBytes))
		}
		list = append(list, run.Failure)
	}
	if f.other != nil && f.other.ID > f.lastEdit {
		list = append(list, *f.other)
	}
	for i := range list {
		list[i].IsEditedSince = f.lastEdit > list[i].ID
	}
	return list
}

// IsClearedBy reports whether a later pass of a command shows that the failure is gone.
func (f *Failure) IsClearedBy(command string) bool {
	passed, _ := checksIn(command)
	return command == f.Command || anyCovers(passed, f.check, "")
}
