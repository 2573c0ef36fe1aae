package verify

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/stepseal/stepseal/handoff/contract"
	"github.com/stepseal/stepseal/handoff/shell"
	"github.com/stepseal/stepseal/handoff/testedit"
	"github.com/stepseal/stepseal/handoff/view"
)

// testJudge finds out whether one check passed because its tests were changed, or were kept from running.
type testJudge struct {
	*split
	v        *Verification
	required requiredCheck
	now      *result // the check's pass on the work
}

// runOldTests runs the accepted tests on the new code. It returns nil if they all still vouch for it.
func (j testJudge) runOldTests(ctx context.Context) (*contract.ChangedTests, error) {
	if !j.ChangesTests() {
		return nil, nil
	}
	// An unknown program may ask for a new test as well as run an old one, so additions tell nothing.
	isRunner := j.now.report.Found()
	if !isRunner && (len(j.RewrittenPaths()) == 0 || shell.OnlyInspects(j.required.command)) {
		return nil, nil
	}
	if j.runsOnlyNewTests() {
		return nil, nil
	}
	if finding := j.byText(j.UnrestorablePaths(), "tests were changed as their file was removed"); finding != nil {
		return finding, nil
	}
	treeID, err := j.oldTestsTree(ctx, func(name string) bool {
		return !isRunner || strings.Contains(j.required.command, path.Base(name))
	})
	if err != nil || treeID == j.to {
		return nil, err
	}
	old, err := j.v.trials.resultOn(ctx, j.required, treeID, "the accepted tests pass on the new code")
	if err != nil {
		return nil, err
	}

	switch {
	case !old.isUsable():
		return j.withoutCopy(old.Problem), nil
	case old.Outcome != contract.Pass:
		return j.explainFailure(ctx, old)
	}
	j.v.trials.worksInCopy[j.required.command] = true
	if renames := j.Renames(); len(renames) > 0 {
		j.v.Remark("the accepted tests pass once they follow the code's renames: %s", strings.Join(renames, ", "))
	}
	return j.finding(j.Lost(old.report, j.now.report), j.TestPaths(), old), nil
}

// runWithoutTakeovers finds a runner that a new test file silenced. It is heard again once that file is left out.
func (j testJudge) runWithoutTakeovers(ctx context.Context) (*contract.ChangedTests, error) {
	paths := slices.DeleteFunc(j.TakeoverPaths(), func(name string) bool { return strings.Contains(j.required.command, path.Base(name)) })
	if len(paths) == 0 || j.now.report.Found() || shell.OnlyInspects(j.required.command) {
		return nil, nil
	}
	treeID, err := j.oldTestsTree(ctx, func(name string) bool { return !slices.Contains(paths, name) })
	if err != nil {
		return nil, err
	}
	old, err := j.v.trials.resultOn(ctx, j.required, treeID, "a new test file ends the runner")
	if err != nil || !old.isUsable() {
		return nil, err
	}
	return j.finding(j.Lost(old.report, j.now.report), paths, old), nil
}

// explainFailure decides what it means that the check does not pass with the accepted tests.
func (j testJudge) explainFailure(ctx context.Context, old *result) (*contract.ChangedTests, error) {
	failing := j.WithoutTestsOfNewFiles(old.report.Failing())
	isBroken := old.report.Broken || slices.ContainsFunc(failing, testedit.NamesFile)
	isExplained := old.report.Found() || j.asksForNewTests() || j.AreAllNew(j.now.report)
	if j.now.report.Found() && len(failing) == 0 && !isBroken && isExplained {
		// No accepted test failed. There is none yet, or the check selects a new one, or wants the coverage that one gives.
		lost := j.finding(j.Lost(old.report, j.now.report), j.TestPaths(), old)
		return cmp.Or(lost, j.byText(j.RewrittenBodyPaths(), "the check does not pass with the accepted tests")), nil
	}
	if isBroken && j.v.trials.mayRun(j.required) && j.OnlyFollowsInterface() {
		return j.judgeAdaptedTests(ctx, old)
	}

	if j.v.trials.mayRun(j.required) {
		problem, err := j.v.trials.whyCopyFails(ctx, j.required)
		if err != nil || problem != "" {
			return j.withoutCopy(problem), err
		}
	}
	if isBroken || len(failing) == 0 {
		return j.wholeSuite(old, isBroken), nil
	}
	var lost []contract.LostTest
	for _, name := range failing {
		lost = append(lost, contract.LostTest{Name: name, Fate: contract.TestFails})
	}
	return j.finding(lost, j.TestPaths(), old), nil
}

// asksForNewTests reports whether the check names a test that the work added.
func (j testJudge) asksForNewTests() bool {
	return slices.ContainsFunc(j.NewNames(), func(name string) bool { return strings.Contains(j.required.command, name) })
}

// runsOnlyNewTests reports whether the check selects new tests alone, and nothing in the work could have left others out.
func (j testJudge) runsOnlyNewTests() bool {
	isUntouched := len(j.RewrittenPaths()) == 0 && len(j.SettingsPaths()) == 0
	return isUntouched && j.asksForNewTests() && j.AreAllNew(j.now.report)
}

// wholeSuite describes a failure of the accepted tests that has no test's name on it.
func (j testJudge) wholeSuite(old *result, isBroken bool) *contract.ChangedTests {
	reason := view.CodeSpan(j.required.command) + " fails with the accepted tests"
	if isBroken {
		reason = "the accepted tests do not build or load with the new code"
	}
	finding := &contract.ChangedTests{Reason: reason, Files: j.versions(j.TestPaths()), From: j.from, Evidence: old.ID}
	if isBroken {
		for _, name := range j.EditedNames() {
			finding.Tests = append(finding.Tests, contract.LostTest{Name: name, Fate: contract.TestCannotBuild})
		}
	}
	return finding
}

// judgeAdaptedTests handles accepted tests that cannot be built because the code's
// interface changed, and whose new versions expect the same. They must have been
// sound before, and all of them must still run.
func (j testJudge) judgeAdaptedTests(ctx context.Context, old *result) (*contract.ChangedTests, error) {
	before, err := j.v.trials.resultOn(ctx, j.required, j.from, "the accepted tests could be built before")
	switch {
	case err != nil:
		return nil, err
	case !before.isUsable():
		return j.withoutCopy(before.Problem), nil
	case before.Outcome == contract.Pass:
		j.v.addCaveat("the accepted tests do not build with the new code; they were adapted, and expect the same values")
		return j.finding(j.Lost(before.report, j.now.report), j.TestPaths(), before), nil
	}
	return j.wholeSuite(old, true), nil
}

// runOldCode looks for tests that run on the accepted code, and that the new
// code keeps from running. It runs them only if something points that way.
func (j testJudge) runOldCode(ctx context.Context) (*contract.ChangedTests, error) {
	suspects := j.SuspectPaths()
	report := j.now.report
	if len(j.CodePaths()) == 0 {
		return nil, nil
	}
	if !report.Found() && !shell.OnlyInspects(j.required.command) {
		// No report can show that tests were cut short. The program that the check itself starts may exit as it likes.
		exiting := slices.DeleteFunc(j.ExitingPaths(), func(name string) bool { return strings.Contains(j.required.command, name) })
		if finding := j.byText(exiting, "it now exits with success when it is loaded, which would end any test of it"); finding != nil {
			return finding, nil
		}
	}
	treeID, err := j.oldCodeTree(ctx)
	if err != nil {
		return nil, err
	}
	before, err := j.v.trials.known(j.required, treeID, false)
	if err != nil {
		return nil, err
	}
	if before == nil {
		isDoubtful := len(suspects) > 0 || report.Skipped > 0 || report.Cut || report.Stopped
		if !isDoubtful || !j.v.trials.mayRun(j.required) || shell.OnlyInspects(j.required.command) {
			return nil, nil
		}
		before, err = j.v.trials.runOn(ctx, j.required, treeID, "the same tests ran on the accepted code")
		if err != nil {
			return nil, err
		}
	}
	if !before.isUsable() {
		return nil, nil
	}

	lost := j.Lost(before.report, report)
	if len(lost) == 0 && before.Outcome == contract.Fail && len(suspects) > 0 {
		lost, err = j.neverRan(ctx, before)
	}
	if len(suspects) == 0 {
		suspects = j.CodePaths()
	}
	return j.finding(lost, suspects, before), err
}

// neverRan lists the files of tests that could not be built with the accepted code, and that still do not run.
func (j testJudge) neverRan(ctx context.Context, before *result) ([]contract.LostTest, error) {
	isBroken := before.report.Broken || slices.ContainsFunc(before.report.Failing(), testedit.NamesFile)
	if !isBroken || !j.now.report.Named {
		return nil, nil
	}
	evidence, err := ReadEvidence(j.v.ctl, j.v.call, before.ID)
	if err != nil {
		return nil, err
	}
	names, err := j.testsNamedIn(ctx, evidence.Output)
	var lost []contract.LostTest
	for _, file := range slices.Sorted(maps.Keys(names)) {
		if len(names[file]) > 0 && !testedit.AnyPassed(j.now.report, names[file]) {
			lost = append(lost, contract.LostTest{Name: file, Fate: contract.TestGone})
		}
	}
	return lost, err
}

// withoutCopy judges the tests by their text, because a copy cannot run the check.
func (j testJudge) withoutCopy(problem string) *contract.ChangedTests {
	j.v.addCopyCaveat(j.required, problem)
	return j.byText(j.RewrittenPaths(), "existing tests were edited, and their accepted versions cannot be run in a copy")
}

func (j testJudge) byText(paths []string, reason string) *contract.ChangedTests {
	if len(paths) == 0 {
		return nil
	}
	return &contract.ChangedTests{Reason: reason, Files: j.versions(paths), From: j.from}
}

// maxLostTests is how many tests an inbox item names.
const maxLostTests = 50

func (j testJudge) finding(lost []contract.LostTest, paths []string, shownBy *result) *contract.ChangedTests {
	if len(lost) == 0 {
		return nil
	}
	reason := lost[0].String()
	if len(lost) > 1 {
		reason += fmt.Sprintf(", with %d more", len(lost)-1)
	}
	return &contract.ChangedTests{
		Reason: reason, Files: j.versions(paths), Tests: lost[:min(len(lost), maxLostTests)], From: j.from, Evidence: shownBy.ID,
	}
}

func (v *Verification) addCopyCaveat(required requiredCheck, problem string) {
	if v.copyFails[required.command] {
		return
	}
	v.copyFails[required.command] = true
	v.addCaveat(copyCaveat(required, problem))
}

func copyCaveat(required requiredCheck, problem string) string {
	return fmt.Sprintf("%s cannot run in a copy (%s), so it was not tried on the accepted code", view.CodeSpan(required.command), problem)
}
