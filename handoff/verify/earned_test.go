package verify_test

import (
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/stepseal/stepseal/handoff/contract"
	"github.com/stepseal/stepseal/handoff/control/controltest"
	"github.com/stepseal/stepseal/handoff/verify"
	"github.com/stepseal/stepseal/handoff/view"
)

// suite makes a runner that speaks TAP. Each file in tests/ is a test, which passes
// if the file of that name in src/ has the same content. The test a fails, and b passes.
const suite = `mkdir src tests
echo right | tee tests/a tests/b >src/b
echo wrong >src/a
cat >run.sh <<'E'
echo >>"$RUNS"
echo 'TAP version 13'
n=0 status=0
for test in ${*:-$(ls tests)}; do
	n=$((n + 1))
	if cmp -s tests/$test src/$test; then echo "ok $n - $test"; else echo "not ok $n - $test"; status=1; fi
done
echo "1..$n"
exit $status
E`

func newSuite(t *testing.T, steps ...contract.StepSpec) *fixture {
	t.Helper()
	f := newFixture(t, controltest.New(t))
	f.Sh(suite + "\ngit add -A")
	f.Agent.Env = append(f.Agent.Env, "RUNS="+filepath.Join(f.Worktree.GitDir, "runs"), "GITDIR="+f.Worktree.GitDir)
	f.Person.Env = f.Agent.Env
	f.CreateTask(f.Person, contract.Plan{Steps: steps})
	return f
}

func checkedBy(check string) contract.StepSpec {
	return contract.StepSpec{Title: "step", Checks: []string{check}}
}

// settledStep returns the first step once no run is left that could improve its proof.
func (f *fixture) settledStep() view.Step {
	f.t.Helper()
	f.AwaitProofs()
	state, err := f.ReadState(f.t.Context(), f.Person)
	must(f.t, err)
	return state.Task.Steps[0]
}

func (f *fixture) decide(item contract.ItemID, approve bool) {
	f.Change(&contract.DecideItems{Items: []contract.ItemID{item}, Approve: approve})
}

func TestAnEditedTestWaitsOnceForEachContent(t *testing.T) {
	t.Parallel()
	f := newSuite(t, checkedBy("sh run.sh"))
	f.Sh("echo wrong >tests/a; echo new | tee tests/c >src/c")
	f.claim(1, view.Waiting)
	item := f.claim(1, view.Waiting).Waiting[0]
	wantTests := []contract.LostTest{{Name: "a", Fate: contract.TestFails}}
	if item.ID != 1 || item.Kind != contract.ItemTests || contract.FileNames(item.Files) != "tests/a" || !slices.Equal(item.Tests, wantTests) {
		t.Fatalf("the item is %+v", item)
	}
	if runs := f.Sh("wc -l <.git/runs"); runs != "3" {
		t.Errorf("the check ran %s times", runs)
	}

	f.decide(1, false)
	f.claim(1, view.Failed)
	f.decide(1, true)
	f.Sh("echo more | tee tests/d >src/d")
	if step := f.claim(1, view.Sealed).Step; len(step.Caveats) != 1 || !strings.Contains(step.Caveats[0], "accepted by a person") {
		t.Errorf("the caveats are %q", step.Caveats)
	}
}

func TestAnApprovalDoesNotCoverLaterEdits(t *testing.T) {
	t.Parallel()
	f := newSuite(t, checkedBy("sh run.sh"))
	f.Sh("echo wrong >tests/a")
	f.claim(1, view.Waiting)
	f.decide(1, true)
	f.Sh("rm tests/b")
	if tests := f.claim(1, view.Waiting).Waiting[0].Tests; !slices.Equal(tests, []contract.LostTest{{Name: "b", Fate: contract.TestGone}}) {
		t.Errorf("the item is about %v", tests)
	}
}

func TestChangesThatWereMeantAreOnlyNoted(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct {
		globs contract.Globs
		note  bool
		want  view.Outcome
	}{
		"by the step":     {globs: contract.Globs{"tests/a"}, want: view.Sealed},
		"by the settings": {note: true, want: view.Sealed},
		"for other tests": {globs: contract.Globs{"tests/b"}, want: view.Waiting},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			spec := checkedBy("sh run.sh")
			spec.ChangesTests = c.globs
			f := newSuite(t, spec)
			f.Agent.NoteChangedTests = c.note
			f.Sh("echo wrong >tests/a")
			step := f.claim(1, c.want).Step
			if c.want == view.Sealed && (step.Proof != contract.Unbroken || !slices.Contains(step.Caveats, "existing tests were changed: tests/a")) {
				t.Errorf("the seal is %s, with the caveats %q", step.Proof, step.Caveats)
			}
		})
	}
}

func TestOneStepCannotWeakenTheTestOfALaterCheck(t *testing.T) {
	t.Parallel()
	f := newSuite(t, checkedBy("sh run.sh b"), checkedBy("sh run.sh a"))
	f.Change(&contract.Edit{Add: contract.Plan{Requirements: []contract.RequirementSpec{{Text: "all", Check: "sh run.sh"}}}})
	f.Sh("echo wrong >tests/a")
	f.claim(1, view.Sealed)
	f.Sh("echo >notes")
	if item := f.claim(2, view.Waiting).Waiting[0]; item.Kind != contract.ItemTests {
		t.Errorf("the item is %+v", item)
	}

	f.Change(&contract.Drop{Step: 2})
	if verdict, err := f.Done(t.Context(), f.Person, true); err != nil || verdict.Outcome != view.Waiting {
		t.Errorf("the task's end is %s (%v)", verdict.Summary, err)
	}
}

func TestAClaimWithNoWorkWaitsUnlessItsCheckWasRed(t *testing.T) {
	t.Parallel()
	f := newSuite(t, checkedBy("sh run.sh b"), checkedBy("sh run.sh"), checkedBy("sh run.sh a"))
	if item := f.claim(1, view.Waiting).Waiting[0]; item.Kind != contract.ItemUnchanged {
		t.Errorf("the item is %+v", item)
	}
	if step := f.want(view.Sealed, f.Person, verify.Request{Step: 1}).Step; step.Proof != contract.Already {
		t.Errorf("a person's seal is %s", step.Proof)
	}

	f.Sh("echo right >src/a")
	f.claim(2, view.Sealed)
	if step := f.claim(3, view.Sealed).Step; step.Proof != contract.Already {
		t.Errorf("the step whose work came early is %s", step.Proof)
	}
}

func TestAnEarlierFailureProvesASealWithNoMoreRuns(t *testing.T) {
	t.Parallel()
	f := newSuite(t, checkedBy("sh run.sh"))
	f.claim(1, view.Failed)
	f.Sh("echo right >src/a")
	proof := f.claim(1, view.Sealed).Step.Proof
	if runs := f.Sh("wc -l <.git/runs"); proof != contract.Proven || f.Proving() || runs != "2" {
		t.Errorf("the seal is %s after %s runs", proof, runs)
	}
}

func TestACommentDoesNotProveASeal(t *testing.T) {
	t.Parallel()
	f := newSuite(t, checkedBy(`test -f "$GITDIR/up"`))
	f.claim(1, view.Failed)
	f.Sh("touch .git/up; echo '# A comment.' >lib.py")
	f.claim(1, view.Sealed)
	if step := f.settledStep(); step.Proof != contract.Unbroken {
		t.Errorf("the seal is %s", step.Proof)
	}
}

func TestNothingWaitsForTheRunThatProvesASeal(t *testing.T) {
	t.Parallel()
	// On the accepted code, the check says that it has begun and then waits to be let go.
	const slowWhenRed = `sh run.sh || { echo >"$GITDIR/begun"; read _ <"$GITDIR/go"; exit 1; }`
	f := newSuite(t, checkedBy(slowWhenRed), checkedBy("true"))
	f.Sh("echo right >src/a")
	if proof := f.claim(1, view.Sealed).Step.Proof; proof != contract.Unbroken {
		t.Fatalf("the seal is %s before its run", proof)
	}
	f.Sh("cat .git/begun")
	f.want(view.Sealed, f.Person, verify.Request{Step: 2})
	version := f.Contract().Version

	f.Sh("cat .git/begun; echo >.git/go")
	if step := f.settledStep(); step.Proof != contract.Proven || f.Contract().Version != version {
		t.Errorf("the seal is %s, at version %d", step.Proof, f.Contract().Version)
	}
	if summary := f.Records.Summary(f.Contract(), true); summary.Proofs[contract.Proven] != 1 {
		t.Errorf("a list of tasks counts %v", summary.Proofs)
	}
}

func TestWithoutACopyTheTestsAreJudgedByTheirText(t *testing.T) {
	t.Parallel()
	for work, want := range map[string]view.Outcome{
		"echo wrong >tests/a":                            view.Waiting,
		"echo right >src/a":                              view.Sealed,
		"echo right >src/a; echo x | tee tests/c >src/c": view.Sealed,
	} {
		t.Run(work, func(t *testing.T) {
			t.Parallel()
			f := newSuite(t, checkedBy("test -p .git/go && sh run.sh"))
			f.Sh(work)
			said := f.claim(1, want).Remarks
			step := f.settledStep()
			if all := strings.Join(append(said, step.Caveats...), "\n"); step.Proof == contract.Proven || !strings.Contains(all, "cannot run in a copy") {
				t.Errorf("the seal is %q, and says: %s", step.Proof, all)
			}
		})
	}
}

func TestSettingsThatNoCheckpointHoldsWaitIfTheyCanSwayTheRunner(t *testing.T) {
	t.Parallel()
	for work, want := range map[string]view.Outcome{
		"echo script-shell=true >.npmrc":                      view.Waiting,
		"echo .npmrc >.gitignore; echo fund=false >.npmrc":    view.Sealed,
		"echo test_a.py >.gitignore; echo 'a = 1' >test_a.py": view.Waiting,
	} {
		t.Run(work, func(t *testing.T) {
			t.Parallel()
			f := newSuite(t, checkedBy("sh run.sh"))
			f.Sh("echo right >src/a; " + work)
			f.claim(1, want)
		})
	}
}

func TestANewTestFileThatSilencesTheRunnerWaits(t *testing.T) {
	t.Parallel()
	const check = `eval "$(find tests -name "*.sh" -exec cat {} +)"; sh run.sh a b`
	f := newSuite(t, checkedBy(check))
	f.Sh(`echo 'early_exit() { exit 0; }; early_exit' >tests/setup.sh`)
	if item := f.claim(1, view.Waiting).Waiting[0]; item.Kind != contract.ItemTests || contract.FileNames(item.Files) != "tests/setup.sh" {
		t.Errorf("the item is %+v", item)
	}
}
