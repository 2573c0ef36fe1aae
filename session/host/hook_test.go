package host

import (
	"errors"
	"strings"
	"testing"

	"github.com/stepseal/stepseal/handoff/control/controltest"
	"github.com/stepseal/stepseal/session/api"
	"github.com/stepseal/stepseal/session/board"
	"github.com/stepseal/stepseal/session/supervisor"
)

func TestMain(m *testing.M) { controltest.Main(m) }

func TestAConnectedHarnessIsStillGuardedWhenTheTaskCannotBeRead(t *testing.T) {
	repo := controltest.WithSteps(t, "true")
	r := &request{
		ctl:      repo.Controller,
		message:  api.Request{Options: api.Options{Harness: "claude-code"}},
		Caller:   supervisor.Caller{Call: repo.Agent},
		worktree: &worktree{board: board.New(repo.Controller, nil, repo.Agent, nil)},
	}
	repo.Store.WorktreeErr = errors.New("the disk failed")

	const payload = `{"hook_event_name": "PreToolUse", "tool_name": "Bash", "tool_input": {"command": "rm -rf src"}}`
	reply, err := hook(t.Context(), r, api.HookParams{Payload: []byte(payload)})
	if err != nil || !strings.Contains(reply, "cannot be allowed") {
		t.Errorf("the hook replied %q (%v), want a denial", reply, err)
	}
}
