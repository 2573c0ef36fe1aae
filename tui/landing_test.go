package tui

import (
	"testing"

	"github.com/stepseal/stepseal/handoff/fault"
	"github.com/stepseal/stepseal/handoff/view"
	"github.com/stepseal/stepseal/session/api"
)

func TestALandingThatStopsLaterOpensNothingByItself(t *testing.T) {
	f := newFixture(t, 80, 24, busyBoard())
	landed := view.Landed{Committed: view.Committed{Commits: []view.Commit{{Subject: "Token model"}}}, Into: "main"}
	f.press("leader L")
	answerCall(f, api.TaskLand, landed, nil)
	f.press("y esc")
	landed.Stopped = fault.New(fault.Failed, "main was not moved: a check is red")
	answerCall(f, api.TaskLand, landed, nil)
	f.wantText("Landing was stopped.")
	f.wantNoText("a check is red")
	f.press("leader L")
	f.wantText("a check is red", "a to agent")
}

func TestAPullRequestIsShownBeforeItIsSent(t *testing.T) {
	f := newFixture(t, 80, 24, busyBoard())
	f.press("leader L")
	answerCall(f, api.TaskLand, view.Landed{Into: "main"}, nil)
	f.press("p")
	proposed := view.Proposed{PullRequest: view.PullRequest{Title: "Fix it", Body: "fix it, please", FromPrompt: true}}
	answerCall(f, api.TaskPropose, proposed, nil)
	f.wantText("are your own prompt", "fix it, please")
	f.press("y")
	proposed.URL = "https://example.com/pull/7"
	answerCall(f, api.TaskPropose, proposed, nil)
	f.wantText("example.com/pull/7")
}

func TestBranchName(t *testing.T) {
	for prompt, want := range map[string]string{"Fix the login: it loops, badly": "fix-the-login", "../Ünï -x": "ünï-x", "?!": ""} {
		if got := branchName(prompt); got != want {
			t.Errorf("%q gives %q, want %q", prompt, got, want)
		}
	}
}

func TestWorkInAnotherWorktreeIsNotTakenForThisOnes(t *testing.T) {
	f := newFixture(t, 80, 24, busyBoard())
	f.press("leader v")
	other := busyBoard()
	other.Root = "/work/other"
	f.update(callbackMsg(func() { f.board.set(other) }))
	f.wantText("codex · ● working")
	answerCall(f, api.StepVerify, view.Verdict{Outcome: view.Failed, Summary: "it is red", Output: "boom"}, nil)
	f.wantText("In shop: It is red.")
	if f.verdict != nil {
		t.Errorf("this worktree has the verdict %+v", f.verdict)
	}
}

func TestTheListHasWorktreesThatStepsealHasNotBeenUsedIn(t *testing.T) {
	checkouts := []view.Checkout{{Path: "/bare", Main: true}, {Path: "/used"}, {Path: "/plain"}, {Path: "/gone", Missing: true}}
	if got := withUnused([]api.Worktree{{Root: "/used"}}, checkouts); len(got) != 2 || got[1].Root != "/plain" {
		t.Errorf("the list is %+v", got)
	}
}
