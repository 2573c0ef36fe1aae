package verify

import (
	"context"
	"os"
	"path/filepath"
	"slices"

	"github.com/stepseal/stepseal/handoff/contract"
	"github.com/stepseal/stepseal/handoff/shell"
	"github.com/stepseal/stepseal/handoff/testedit"
	"github.com/stepseal/stepseal/handoff/tree"
	"github.com/stepseal/stepseal/handoff/workspace"
)

// passReviewer finds out whether the work of a verification earned its pass.
type passReviewer struct{ *Verification }

// ReviewPass asks whether the work earned the pass of its checks, and adds the
// answer to the review. It runs each check at most twice more.
func (v *Verification) ReviewPass(ctx context.Context, review *Review) error {
	reviewer := passReviewer{v}
	accepted, err := v.ctl.Records.FindCheckpoint(v.Contract.ID, v.Contract.Accepted)
	if err != nil {
		return err
	}
	finding, err := reviewer.findChangedTests(ctx, accepted, review)
	if err != nil {
		return err
	}
	if finding != nil {
		reviewer.weighChangedTests(finding, review)
	}
	if v.Step == nil {
		return nil
	}
	if review.Unchanged && v.isAgentsClaim && finding == nil {
		review.NoWork, err = reviewer.passedWithoutWork(ctx)
		if err != nil {
			return err
		}
	}
	review.Proof, err = v.knownProof(ctx, review)
	return err
}

// weighChangedTests puts a finding to a person, unless one has already decided on that content.
func (v passReviewer) weighChangedTests(finding *contract.ChangedTests, review *Review) {
	rejectedBefore := review.Rejected
	undecided := review.undecided(&v.Contract, contract.ItemTests, finding.Files)
	switch {
	case len(undecided) > 0:
		review.Rejected = rejectedBefore
		review.Tests = finding
	case review.Rejected == nil:
		v.AcceptChangedTests(review, "a person", finding.Summary())
	}
}

// AcceptChangedTests records on the seal that someone allowed a change to the tests.
func (v *Verification) AcceptChangedTests(review *Review, who, summary string) {
	review.Tests = nil
	review.TestsAccepted = true
	v.addCaveat(summary + " (accepted by " + who + ")")
}

// findChangedTests judges each check that passed. It merges what it finds, so that a person is asked once.
func (v passReviewer) findChangedTests(ctx context.Context, accepted contract.Checkpoint, review *Review) (*contract.ChangedTests, error) {
	from := review.From
	approval := v.approvedTests(accepted, review)
	if approval != nil && v.call.Worktree.HasObject(ctx, approval.To) {
		from = approval.To
		v.AcceptChangedTests(review, "a person", approval.Summary)
	}
	work, err := v.splitSince(ctx, from)
	if err != nil {
		return nil, err
	}
	if meant := work.versions(work.MeantPaths()); len(meant) > 0 {
		review.TestsAccepted = true
		v.addCaveat("existing tests were changed: " + contract.FileNames(meant))
	}

	merged, err := v.findIgnoredSettings(ctx, accepted, work)
	if err != nil {
		return nil, err
	}
	for _, now := range v.checks.results {
		if now.Outcome != contract.Pass {
			continue
		}
		judge := testJudge{split: work, v: v.Verification, required: now.required, now: now}
		stages := []func(context.Context) (*contract.ChangedTests, error){judge.runWithoutTakeovers, judge.runOldTests, judge.runOldCode}
		if approval == nil && !v.isLanding {
			stages = append(stages, judge.runOlderTests)
		}
		for _, stage := range stages {
			finding, err := stage(ctx)
			if err != nil {
				return nil, err
			}
			if finding != nil {
				merged = mergeFindings(merged, finding)
				break
			}
		}
	}
	if merged == nil && !v.ranTests() {
		v.warnOfChangedTests(work)
	}
	return merged, nil
}

func (v passReviewer) ranTests() bool {
	return slices.ContainsFunc(v.checks.results, func(res *result) bool { return res.report.Found() && res.Outcome == contract.Pass })
}

func (v passReviewer) ranProgram() bool {
	return slices.ContainsFunc(v.checks.results, func(res *result) bool { return res.Outcome == contract.Pass && !shell.OnlyInspects(res.Command) })
}

func mergeFindings(first, next *contract.ChangedTests) *contract.ChangedTests {
	if first == nil {
		return next
	}
	first.Files = contract.MergeVersions(first.Files, next.Files...)
	isListed := setOf(first.Tests)
	for _, test := range next.Tests {
		if !isListed[test] {
			isListed[test] = true
			first.Tests = append(first.Tests, test)
		}
	}
	return first
}

// approvedTests returns the latest item in which a person accepted changed tests
// since the accepted checkpoint. The tests that they saw are then the accepted ones.
func (v passReviewer) approvedTests(accepted contract.Checkpoint, review *Review) *contract.Item {
	for i, item := range slices.Backward(v.Contract.Inbox) {
		isCurrent := item.From == review.From || (item.At.After(accepted.At) && review.From == accepted.Tree)
		if item.Kind == contract.ItemTests && item.Status == contract.ItemApproved && isCurrent {
			return &v.Contract.Inbox[i]
		}
	}
	return nil
}

// runOlderTests covers tests that earlier seals let through because their own
// checks did not run them. Otherwise one step could weaken the test of a later one.
func (j testJudge) runOlderTests(ctx context.Context) (*contract.ChangedTests, error) {
	v := j.v
	if !v.trials.mayRun(j.required) || !j.now.report.Found() {
		return nil, nil
	}
	cp, err := v.lastPassOf(j.required.command, func(seal *contract.Seal) bool {
		return seal.TestsAccepted || seal.Proof == "" || seal.Proof == contract.ProofConfirmed || seal.Proof == contract.ProofAudited
	})
	if err != nil || cp.ID == v.Contract.Accepted {
		return nil, err
	}
	base, err := tree.Baseline(ctx, v.call.Worktree, &v.Contract, cp, v.Snapshot)
	if err != nil {
		return nil, err
	}
	older, err := v.splitSince(ctx, base.Tree)
	if err != nil {
		return nil, err
	}
	earlier, err := v.call.Worktree.Diff(ctx, base.Tree, j.from)
	if err != nil {
		return nil, err
	}
	isRewritten := setOf(slices.Concat(older.RewrittenPaths(), older.SettingsPaths()))
	if !slices.ContainsFunc(earlier, func(change workspace.Change) bool {
		return isRewritten[change.Path] || isRewritten[change.From]
	}) {
		return nil, nil
	}
	j.split = older
	return j.runOldTests(ctx)
}

// findIgnoredSettings looks for files that a runner loads, that git ignores or a checkpoint
// skips, and that were written since the accepted checkpoint. No tree holds them, so no run can leave them out.
func (v passReviewer) findIgnoredSettings(ctx context.Context, accepted contract.Checkpoint, work *split) (*contract.ChangedTests, error) {
	if v.checks.checker != nil || v.call.NoteChangedTests || !v.ranProgram() {
		return nil, nil
	}
	w := v.call.Worktree
	names, err := workspace.IgnoredFiles(ctx, w)
	if err != nil {
		return nil, err
	}
	for _, skipped := range v.Snapshot.Skipped {
		names = append(names, skipped.Path)
	}
	names = append(names, v.changedProjectFilesInHugeFolders()...)
	var files []contract.FileVersion
	for _, name := range names {
		if !testedit.IsLoadedByRunner(name) || v.isMeantToChange(name) {
			continue
		}
		info, err := os.Stat(filepath.Join(w.Root, name))
		if err != nil || !info.Mode().IsRegular() || info.ModTime().Before(accepted.At) {
			continue
		}
		text, err := os.ReadFile(filepath.Join(w.Root, name))
		if err != nil {
			return nil, err
		}
		if !testedit.MaySwayRunner(name, string(text), v.ranTests()) {
			continue
		}
		blob, err := workspace.BlobOf(ctx, w, name)
		if err != nil {
			return nil, err
		}
		files = append(files, contract.FileVersion{Path: contract.Path(name), Blob: blob})
	}
	if len(files) == 0 {
		return nil, nil
	}
	return &contract.ChangedTests{Reason: "the runner loads it, and git does not track it", Files: files, From: work.from}, nil
}

// passedWithoutWork reports whether a step with no changes has checks that were green all along.
func (v passReviewer) passedWithoutWork(ctx context.Context) (bool, error) {
	if len(v.Step.Checks) == 0 || v.Step.Status == contract.Verified {
		return false, nil
	}
	if v.Step.ExpectFail != "" {
		return true, nil
	}
	for _, required := range v.ownChecks() {
		reason, err := v.whyItWasRed(ctx, required)
		if err != nil {
			return false, err
		}
		if reason != "" {
			v.addCaveat(reason)
			return false, nil
		}
	}
	return true, nil
}

// whyItWasRed says where the work was done that made a check pass, or returns "" if the check never failed.
func (v passReviewer) whyItWasRed(ctx context.Context, required requiredCheck) (string, error) {
	evidence, err := v.ctl.Records.EvidenceOn(v.Contract.ID, v.Snapshot.Tree)
	if err != nil {
		return "", err
	}
	for _, e := range evidence {
		// Tests that fail and then pass on the same files are flaky, or were tampered with.
		if e.Command == required.command && e.Outcome == contract.Fail && e.Tests == nil && e.Isolated == required.spec.Isolate {
			return "its check failed on these same files (" + e.ID.String() + "), so what changed is outside them", nil
		}
	}

	cp, err := v.lastPassOf(required.command, func(*contract.Seal) bool { return false })
	if err != nil || cp.ID == v.Contract.Accepted || cp.Tree == v.Snapshot.Tree || !v.trials.mayRun(required) {
		return "", err
	}
	before, err := v.trials.resultOn(ctx, required, cp.Tree, "it passed at "+cp.ID.String()+" too")
	if err != nil || !before.isUsable() || before.Outcome == contract.Pass {
		return "", err
	}
	if before.Isolated && !v.trials.isCopyKnownToWork(required) {
		if !v.trials.mayRun(required) {
			return "", nil
		}
		if problem, err := v.trials.whyCopyFails(ctx, required); problem != "" || err != nil {
			return "", err
		}
	}
	return "its work came with an earlier seal; its check did not pass at " + cp.ID.String(), nil
}
