package tui

import (
	"testing"

	"github.com/stepseal/stepseal/handoff/contract"
	"github.com/stepseal/stepseal/handoff/fault"
	"github.com/stepseal/stepseal/handoff/view"
	"github.com/stepseal/stepseal/session/api"
)

func TestTheSidebarShowsProofsCaveatsAndFailingTests(t *testing.T) {
	shown := busyBoard()
	steps := shown.Task.Steps
	steps[0].Seal.Proof = contract.Unbroken
	steps[1].Seal.Proof = contract.Proven
	steps[1].Seal.Caveats = []string{"tests changed"}
	steps[2].FailedAttempt.Tests = &contract.TestCounts{
		Passed: 5, Failed: 2, Failing: []string{"TestClaim", "tests/a/long/way/down/the/tree/test_auth.py::test_refresh"},
	}
	for i := range steps {
		steps[i] = view.NewStep(steps[i].Step, steps[i].Fresh)
	}
	f := newFixture(t, 80, 24, shown)
	f.press("leader tab")
	f.wantText("unbroken, stale", "proven", "caveat: tests changed", "2 failed, 5 passed", "✗ TestClaim", "::test_refresh")
}

func TestReopeningAStepSendsTheReason(t *testing.T) {
	f := newFixture(t, 80, 24, busyBoard())
	f.press("leader tab u")
	f.wantText("The step is not sealed.")
	f.press("k u n o enter")
	got := answerCall(f, api.Change, view.Changed{}, nil)
	if reopen, ok := got.Op.(*contract.Reopen); !ok || reopen.Step != 2 || reopen.Why != "no" {
		t.Errorf("asked for %+v", got.Op)
	}
}

func TestInboxDoesNotApproveADiffThatFailedToLoad(t *testing.T) {
	shown := busyBoard()
	shown.Inbox[0].Files = []contract.FileVersion{{Path: "calc_test.go"}}
	f := newFixture(t, 80, 24, shown)
	f.press("leader i")
	answerCall(f, api.ItemDiff, "", fault.New(fault.Failed, "git broke"))
	f.wantText("Its diff has not loaded")
	f.press("y")
	answerCall(f, api.ItemDiff, "diff --git a/a_test.go b/a_test.go\n@@ -0,0 +1 @@\n+want 5\n", nil)
	f.wantText("+want 5")
	f.wantNoText("Its diff has not loaded")
	f.press("y")
	if got := answerCall(f, api.Decide, view.Decided{}, nil); !got.Approve {
		t.Errorf("decided %+v", got)
	}
}

func TestAnAgentsBlockerIsInTheBannerUntilHidden(t *testing.T) {
	shown := busyBoard()
	shown.Inbox[0].Kind = contract.ItemBlocked
	shown.Inbox[0].Summary = "the agent blocked s3: the check is wrong"
	f := newFixture(t, 80, 24, shown)
	f.wantText("! The agent blocked s3: the check is wrong")
	f.press("leader x")
	f.wantNoText("the check is wrong")
}
