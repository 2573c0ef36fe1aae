package board

import (
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/stepseal/stepseal/handoff/contract"
	"github.com/stepseal/stepseal/handoff/control"
	"github.com/stepseal/stepseal/handoff/control/controltest"
	"github.com/stepseal/stepseal/handoff/verify"
	"github.com/stepseal/stepseal/session/api"
)

// runOnRoster runs a worktree's board beside the others of a roster, until the test ends.
func runOnRoster(t *testing.T, repo *controltest.Repo, call *control.Call, roster *Roster, agents Agents) *Board {
	b := newBoard(repo, call)
	b.Roster = roster
	var running sync.WaitGroup
	running.Go(func() { b.Run(t.Context(), agents) })
	t.Cleanup(running.Wait)
	return b
}

func TestAnAgentThatFinishesWaitsUntilItIsSeen(t *testing.T) {
	repo := controltest.WithSteps(t, "true")
	var roster Roster
	var agent fakeAgents
	here := runOnRoster(t, repo, repo.Person, &roster, &fakeAgents{})
	there := runOnRoster(t, repo, repo.AddWorktree("second"), &roster, &agent)
	finish := func() {
		agent.attention.Store(&api.Attention{Activity: api.ActivityFinished, Since: time.Now()})
		there.Redraw()
		watchUntil(t, here, func(b api.Board) bool { return len(b.Peers) == 1 && b.Peers[0].IsWaiting() })
	}

	finish()
	watchUntil(t, there, func(api.Board) bool { return true })
	watchUntil(t, here, func(b api.Board) bool { return b.Peers[0].Seen })
	finish()
}

func TestTasksOverlapInSealedWorkTooUntilOneEnds(t *testing.T) {
	repo := controltest.WithSteps(t, "true")
	repo.Sh("echo 1 >shared; echo 1 >only-first")
	verifier := verify.New(repo.Controller)
	t.Cleanup(verifier.Close)
	_, err := verifier.Verify(t.Context(), repo.Person, verify.Request{})
	controltest.Must(t, err)
	second := repo.AddWorktree("second")
	repo.CreateTask(second, contract.Plan{Title: "Another"})
	repo.Sh("echo 2 >../second/shared; echo 2 >../second/only-second")

	var roster Roster
	runOnRoster(t, repo, repo.Person, &roster, &fakeAgents{}).Refresh()
	there := runOnRoster(t, repo, second, &roster, &fakeAgents{})
	overlap := watchUntil(t, there, func(b api.Board) bool { return len(b.Overlaps) > 0 }).Overlaps[0]
	if overlap.Title != "Greet" || contract.Join(overlap.Paths) != "shared" {
		t.Errorf("the overlap is %+v", overlap)
	}
	if told := repo.Bulletins.For(second.Worktree.ID)["overlap with t1"]; !strings.Contains(told, "has also changed shared.") {
		t.Errorf("the agent is told %q", told)
	}

	repo.Change(&contract.Close{})
	watchUntil(t, there, func(b api.Board) bool { return len(b.Overlaps) == 0 })
	if told := repo.Bulletins.For(second.Worktree.ID); len(told) > 0 {
		t.Errorf("the agent is still told %q", told)
	}
}
