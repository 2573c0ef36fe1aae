package relay

import (
	"testing"
	"time"

	"github.com/stepseal/stepseal/handoff/changes"
	"github.com/stepseal/stepseal/handoff/control/controltest"
)

func TestEveryWayThatATurnEndsGivesItACheckpoint(t *testing.T) {
	repo := controltest.New(t)
	r := New(options(repo))
	wantTurns := func(after string, want int) {
		t.Helper()
		turns, err := changes.Turns(repo.Controller, repo.Person)
		if err != nil || len(turns) != want {
			t.Fatalf("after %s there are %d turns, want %d: %v", after, len(turns), want, err)
		}
	}

	idleAtFirst := time.Now()
	send(t, r, "UserPromptSubmit", "one", prompt("Write the greeting in a new file"))
	repo.Sh("echo 1 >file")
	r.EndTurn(t.Context(), idleAtFirst)
	wantTurns("a state from before the prompt", 0)
	send(t, r, "Stop", "one")
	wantTurns("its hook", 1)

	send(t, r, "PreToolUse", "one", bash("true"))
	repo.Sh("echo 2 >file")
	send(t, r, "UserPromptSubmit", "one", prompt("No, stop"))
	wantTurns("the next prompt", 2)

	repo.Sh("echo 3 >file")
	r.EndTurn(t.Context(), time.Now())
	wantTurns("an interruption", 3)

	send(t, r, "UserPromptSubmit", "one", prompt("Go on"))
	repo.Sh("echo 4 >file")
	controltest.Must(t, r.SaveWork(t.Context(), "it exited"))
	wantTurns("an exit", 4)
}

func TestABulletinIsToldOnce(t *testing.T) {
	repo := controltest.WithSteps(t, "true")
	r := New(options(repo))
	send(t, r, "SessionStart", "one")
	repo.Bulletins.Post(repo.Worktree.ID, "topic", "Mind the gap.")
	repo.Bulletins.Post("another worktree", "topic", "Not for you.")
	wantText(t, send(t, r, "PostToolUse", "one", bash("true")), `"Mind the gap."`)
	wantSilence(t, send(t, r, "UserPromptSubmit", "one", prompt("Go on")))
}
