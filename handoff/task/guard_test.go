package task_test

import (
	"errors"
	"path/filepath"
	"slices"
	"testing"

	"github.com/stepseal/stepseal/handoff/contract"
	"github.com/stepseal/stepseal/handoff/control/controltest"
	"github.com/stepseal/stepseal/handoff/task"
)

func guardedRepo(t *testing.T) *controltest.Repo {
	return controltest.WithPlan(t, contract.Plan{Scope: contract.Scope{Protect: contract.Globs{"*.sh"}, Deny: []string{"curl"}}})
}

func mayWrite(r *controltest.Repo, name string) bool {
	tool := task.ToolUse{Paths: []string{filepath.Join(r.Worktree.Root, name)}}
	return task.Guard(r.T.Context(), r.Controller, r.Agent, tool, nil) == ""
}

func mayRun(r *controltest.Repo, command string) bool {
	return task.Guard(r.T.Context(), r.Controller, r.Agent, task.ToolUse{Command: command}, []string{"rm -rf"}) == ""
}

func TestTheGuardProtectsOnlyFilesThatExist(t *testing.T) {
	t.Parallel()
	r := guardedRepo(t)
	for name, want := range map[string]bool{"check.sh": false, "handoff.md": false, "new.sh": true, "notes.txt": true} {
		if got := mayWrite(r, name); got != want {
			t.Errorf("%s may be written: %t", name, got)
		}
	}
}

func TestAnApprovedCommandIsLetThroughOnce(t *testing.T) {
	t.Parallel()
	r := guardedRepo(t)
	got := []bool{mayRun(r, "rm -rf build")}
	r.Change(&contract.DecideItems{Items: []contract.ItemID{1}, Approve: true})
	got = append(got, mayRun(r, "rm -rf build"), mayRun(r, "rm -rf build"))
	if !slices.Equal(got, []bool{false, true, false}) {
		t.Errorf("before the approval and twice after it: %v", got)
	}
}

func TestTheGuardHoldsWhenGitFails(t *testing.T) {
	for _, broken := range []string{"cat-file blob", "ls-tree"} {
		t.Run(broken, func(t *testing.T) {
			r := guardedRepo(t)
			controltest.BreakGit(t, broken)
			if mayWrite(r, "check.sh") {
				t.Error("a protected file may be written")
			}
		})
	}
}

func TestTheGuardHoldsWhenTheTaskCannotBeRead(t *testing.T) {
	t.Parallel()
	r := guardedRepo(t)
	r.Store.WorktreeErr = errors.New("unreadable")
	if mayRun(r, "curl localhost") || mayWrite(r, "check.sh") {
		t.Error("a tool was let through")
	}
}
