package verify

import (
	"encoding/json"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/charmbracelet/x/ansi"

	"github.com/stepseal/stepseal/handoff/check"
	"github.com/stepseal/stepseal/handoff/contract"
	"github.com/stepseal/stepseal/handoff/control"
	"github.com/stepseal/stepseal/handoff/redact"
	"github.com/stepseal/stepseal/handoff/shell"
	"github.com/stepseal/stepseal/handoff/testreport"
	"github.com/stepseal/stepseal/handoff/view"
)

// checkSpec says how to run the check. The caller adds the folder and the environment.
func (c requiredCheck) checkSpec() check.Spec {
	return check.Spec{Command: c.command, Timeout: time.Duration(c.spec.Timeout), ReadTests: true, Report: c.spec.Report}
}

// setOutcome judges one run of a check, by its exit code and by what its test runners reported.
func (r *runner) setOutcome(res *result, required requiredCheck, ran check.Result) {
	res.Exit = ran.Exit
	res.Duration = contract.Duration(ran.Duration.Round(time.Millisecond))
	res.output = r.cleaner().Clean(ran.Output)
	res.report = cleanReport(ran.Tests, r.cleaner())
	res.Tests = testCounts(res.report)

	res.Problem = ran.Problem
	if res.Problem == "" && !res.report.IsRed() && (ran.Exit == 0 || res.report.FailsForLackOfTests()) {
		res.Problem = r.cleaner().Clean(r.whyNoEvidence(required, ran))
	}
	switch {
	case res.Problem != "":
		res.Outcome = contract.Inconclusive
	case ran.Exit != 0 || res.report.IsRed():
		res.Outcome = contract.Fail
	default:
		res.Outcome = contract.Pass
	}
}

// whyNoEvidence says why a run with no failure shows nothing about the work. It returns "" for a real pass.
func (r *runner) whyNoEvidence(required requiredCheck, ran check.Result) string {
	ending := shell.MaskingSuffix(required.command)
	switch {
	case ran.ReportProblem != "":
		return ran.ReportProblem
	case ran.Tests.RanNothing() && ran.Tests.Skipped > 0:
		return "it ran no test (" + ran.Tests.Summary() + ")"
	case ran.Tests.RanNothing():
		return "it ran no test"
	case r.owesReport(required) && !isFromFile(ran.Tests):
		return "it did not write its report " + view.CodeSpan(required.spec.Report)
	case ran.Tests.Cut && ending != "":
		return view.CodeSpan(ending) + " hides the tests' exit code, and the output does not say how they ended"
	}
	return ""
}

// owesReport reports whether a check is the last chance for its step's report to be written.
func (r *runner) owesReport(required requiredCheck) bool {
	checks := required.spec.Checks
	if required.spec.Report == "" || len(checks) == 0 || required.command != checks[len(checks)-1] {
		return false
	}
	return !slices.ContainsFunc(r.results, func(earlier *result) bool {
		return earlier.Command != required.command && slices.Contains(checks, earlier.Command) && isFromFile(earlier.report)
	})
}

func isFromFile(report testreport.Report) bool {
	return slices.Contains(report.Runners, testreport.JUnit)
}

// cleanReport removes secrets and escapes from the names of tests.
func cleanReport(report testreport.Report, cleaner control.Cleaner) testreport.Report {
	report.Tests = slices.Clone(report.Tests)
	suites := map[string]string{}
	for i := range report.Tests {
		test := &report.Tests[i]
		if _, isCleaned := suites[test.Suite]; !isCleaned {
			suites[test.Suite] = redact.Line(cleaner.Clean(test.Suite))
		}
		test.Suite = suites[test.Suite]
		test.Name = redact.Line(cleaner.Clean(test.Name))
	}
	return report
}

// testCounts returns the part of a report that is stored with evidence, or nil if it counts nothing.
func testCounts(report testreport.Report) *contract.TestCounts {
	const maxNameWidth = 120
	if !report.Counted && !report.IsRed() {
		return nil
	}
	counts := &contract.TestCounts{
		Passed: report.Passed, Failed: report.Failed, Skipped: report.Skipped,
		Broken: report.Broken, Partial: !report.Counted,
	}
	failing := report.Failing()
	for _, name := range failing[:min(len(failing), contract.MaxFailingNames)] {
		counts.Failing = append(counts.Failing, ansi.Truncate(name, maxNameWidth, "…"))
	}
	return counts
}

// ReportFile names the file beside a check's log that has the name of every test.
func ReportFile(evidence contract.Evidence) string {
	return strings.TrimSuffix(evidence.Log, ".log") + ".tests.json"
}

func (r *runner) saveReport(res *result) error {
	if !res.report.Found() {
		return nil
	}
	text, err := json.Marshal(res.report)
	if err != nil {
		return err
	}
	return r.ctl.WriteFile(ReportFile(res.Evidence), string(text))
}

// storedResult returns evidence with the report that was saved with it. It returns nil if
// that report is gone, as after `stepseal gc`, because no lost test could be noticed without it.
func (r *runner) storedResult(evidence contract.Evidence) *result {
	res := &result{Evidence: evidence}
	text, err := os.ReadFile(r.ctl.Path(ReportFile(evidence)))
	if evidence.Log != "" && err == nil && json.Unmarshal(text, &res.report) == nil {
		return res
	}
	if evidence.Tests != nil {
		return nil
	}
	return &result{Evidence: evidence}
}
