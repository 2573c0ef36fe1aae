package workspace

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"syscall"
	"testing"

	"github.com/stepseal/stepseal/handoff/proc/proctest"
)

// failGit puts a wrapper on PATH that fails with the given exit status whenever
// git gets the given argument. It passes every other call to the real git.
func failGit(t *testing.T, argument string, status int) {
	t.Helper()
	realGit, err := exec.LookPath("git")
	must(t, err)
	script := fmt.Sprintf(`#!/bin/sh
for arg; do
	if [ "$arg" = %q ]; then echo "error: injected failure" >&2; exit %d; fi
done
exec %q "$@"
`, argument, status, realGit)

	dir := t.TempDir()
	must(t, os.WriteFile(filepath.Join(dir, "git"), []byte(script), 0o700))
	t.Setenv("PATH", dir+string(filepath.ListSeparator)+os.Getenv("PATH"))
}

func cancelledContext(t *testing.T) context.Context {
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	return ctx
}

// Without the reflog, a pushed commit by another author would count as upstream's,
// and its changes would escape the scope and the gate.
func TestBaselineFailsWhenTheReflogCannotBeRead(t *testing.T) {
	r := newRepo(t, teamSetup+"git config user.email ada@example.com")
	from := r.checkpoint("1")
	r.sh("export GIT_AUTHOR_EMAIL=agent@example.com; commit shared edited; git push -q")
	now := r.snapshot()

	failGit(t, "--walk-reflogs", 128)
	if got, err := r.Baseline(t.Context(), from, now); err == nil {
		t.Errorf("got %+v and no error", got)
	}
}

func TestBaselineTrustsNoAuthorWhenTheUsersEmailIsEmpty(t *testing.T) {
	r := newRepo(t, teamSetup+"git config core.logAllRefUpdates false; rm -r .git/logs; git config user.email ''")
	from := r.checkpoint("1")
	r.sh("commit a; git push -q")
	r.wantBaseline(from, "added:a", Baseline{})
}

// Git exits 1 both for unrelated histories and when it cannot read a commit. Taking
// the second for the first would empty the baseline, so that every file looked new.
func TestBaselineFailsWhenTheMergeBaseCannotBeRead(t *testing.T) {
	r := newRepo(t, "commit start; git switch -qc other; commit x; git switch -q main; commit sealed")
	from := r.checkpoint("1")
	r.sh("git switch -q other; echo edited >start")
	now := r.snapshot()

	failGit(t, "merge-base", 1)
	if got, err := r.Baseline(t.Context(), from, now); err == nil {
		t.Errorf("got the files %v and no error", r.files(got.Tree))
	}
}

func TestOriginIsNotChosenWhenTheBranchsRemoteCannotBeRead(t *testing.T) {
	r := newRepo(t, `commit a; git init -q --bare ../public; git init -q --bare ../private
		git remote add origin ../public; git remote add private ../private; git push -qu private main`)
	equal(t, "default remote", r.remote().Name, "private")

	failGit(t, "config", 128)
	if remote, err := OpenRemote(t.Context(), r.Worktree, "", nil); err == nil {
		t.Errorf("got the remote %s and no error", remote.Name)
	}
}

func TestOnlyMissingObjectsMakeACheckpointBroken(t *testing.T) {
	r := newRepo(t, "commit a")
	intact := r.checkpoint("1").Commit
	r.sh("echo lost >b")
	damaged := r.checkpoint("2").Commit
	blob := r.sh("git hash-object b")
	must(t, os.Remove(filepath.Join(r.GitDir, "objects", blob[:2], blob[2:])))

	broken, err := FindBroken(t.Context(), r.Worktree, []string{intact, damaged})
	must(t, err)
	equal(t, "broken", broken, map[string]bool{damaged: true})

	failGit(t, "rev-list", 128)
	if broken, err := FindBroken(t.Context(), r.Worktree, []string{intact}); err == nil {
		t.Errorf("with git failing, got %v and no error", broken)
	}
}

func TestCancellingLeavesTheLocksOfARunningGit(t *testing.T) {
	r := newRepo(t, "mkdir .git/refs/stepseal; touch .git/refs/stepseal/a.lock")
	lockFile := filepath.Join(r.GitDir, "refs/stepseal/a.lock")
	// A git process that is still changing refs holds this shared lock.
	dir, err := os.Open(r.CommonDir)
	must(t, err)
	defer dir.Close()
	must(t, syscall.Flock(int(dir.Fd()), syscall.LOCK_SH))

	if err := ClearStaleLocks(cancelledContext(t), r.Worktree); !errors.Is(err, context.Canceled) {
		t.Errorf("got %v, want a cancellation", err)
	}
	equal(t, "lock exists while git runs", exists(lockFile), true)

	must(t, syscall.Flock(int(dir.Fd()), syscall.LOCK_UN))
	must(t, ClearStaleLocks(t.Context(), r.Worktree))
	equal(t, "lock exists afterwards", exists(lockFile), false)
}

func TestAScratchViewSetsNoRefs(t *testing.T) {
	r := newRepo(t, "echo a >a")
	view := r.scratch()
	commit, err := view.Commit(t.Context(), view.snapshot().Tree, "", "Temporary")
	must(t, err)
	if view.SetRefs(t.Context(), map[string]string{Namespace + "x": commit}) == nil {
		t.Error("a ref now points to an object that is about to be deleted")
	}
}

func TestACancelledResetKeepsTheCopy(t *testing.T) {
	r := newRepo(t, threeFiles)
	base := r.snapshot().Tree
	c, _ := r.editInCopy(base, ":")
	if err := c.Reset(cancelledContext(t), base); !errors.Is(err, context.Canceled) {
		t.Errorf("got %v, want a cancellation", err)
	}
	equal(t, "the copy has its files", exists(filepath.Join(c.Dir, "b")), true)
}

func TestEraseReportsARefListThatItCannotRead(t *testing.T) {
	proctest.Unprivileged(t, func() {
		r := newRepo(t, "commit a")
		r.checkpoint("1")
		r.sh("git update-server-info; chmod 0 .git/info/refs")
		if err := Erase(t.Context(), r.Worktree); !errors.Is(err, fs.ErrPermission) {
			t.Errorf("got %v, want a permission error", err)
		}
	})
}
