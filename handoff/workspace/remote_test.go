package workspace

import (
	"errors"
	"fmt"
	"path/filepath"
	"sync"
	"testing"

	"github.com/stepseal/stepseal/handoff/fault"
)

const sharedRef = "refs/stepseal/tasks/a"

func newRepoWithRemote(t *testing.T) repo {
	t.Parallel()
	return newRepo(t, "commit a; git init -q --bare ../hub; git remote add hub ../hub; git push -q hub main")
}

func (r repo) remote() *Remote {
	r.t.Helper()
	remote, err := OpenRemote(r.t.Context(), r.Worktree, "", nil)
	must(r.t, err)
	return remote
}

func TestOfManySwapsFromOneValueExactlyOneWins(t *testing.T) {
	r := newRepoWithRemote(t)
	for round := range 3 { // The first round creates the ref.
		remotes := make([]*Remote, 4)
		commits := make([]string, 4)
		errs := make([]error, 4)
		for i := range remotes {
			remotes[i] = r.remote()
			commits[i] = r.sh(fmt.Sprintf("git commit-tree -m %d.%d HEAD^{tree}", round, i))
		}
		var pushes sync.WaitGroup
		for i, remote := range remotes {
			pushes.Go(func() { errs[i] = remote.CompareAndSwap(t.Context(), sharedRef, commits[i]) })
		}
		pushes.Wait()
		var winners []string
		for i, err := range errs {
			if err == nil {
				winners = append(winners, commits[i])
			} else if !errors.Is(err, ErrRefMoved) {
				t.Errorf("a loser got %v", err)
			}
		}
		equal(t, "winners", winners, []string{r.remote().Refs(sharedRef)[sharedRef]})
	}
}

func TestARefusalIsNotALostRace(t *testing.T) {
	r := newRepoWithRemote(t)
	r.sh("git -C ../hub config receive.hideRefs refs/stepseal")
	wantFault(t, r.remote().CompareAndSwap(t.Context(), sharedRef, r.sh("git rev-parse HEAD")), fault.Failed, "hidden ref")
}

func TestPushingAndFetchingLeaveNoTrace(t *testing.T) {
	r := newRepoWithRemote(t)
	r.sh(`git tag -am tag v1; git config push.followTags true; git config --add remote.hub.fetch '+refs/*:refs/mirror/*'
		printf '#!/bin/sh\nexit 1\n' >.git/hooks/pre-push; chmod +x .git/hooks/pre-push; git -C ../hub tag theirs main
		git -C ../hub update-ref refs/stepseal/tasks/b main`)
	before := hashFiles(t, r.GitDir, "objects")
	must(t, r.remote().Fetch(t.Context(), "refs/stepseal/tasks/b"))
	equal(t, "the git directory", hashFiles(t, r.GitDir, "objects"), before)
	must(t, r.remote().CompareAndSwap(t.Context(), sharedRef, r.sh("git rev-parse HEAD")))
	equal(t, "the hub's tags", r.sh("git -C ../hub tag"), "theirs")
}

func TestUnpushedNamesOnlyTheUsersCommitsThatTheRemoteLacks(t *testing.T) {
	r := newRepoWithRemote(t)
	r.sh("commit b; git init -q --bare ../fork; git remote add origin ../fork; git push -q origin main; commit c")
	commit, err := r.CommitWithParents(t.Context(), r.snapshot().Tree, "stepseal: ours", r.sh("git rev-parse HEAD"))
	must(t, err)
	for target, count := range map[string]string{"origin": "1", "hub": "2", filepath.Join(r.Root, "../hub"): "2"} {
		remote, err := OpenRemote(t.Context(), r.Worktree, target, nil)
		must(t, err)
		got, err := remote.UnpushedCommits(t.Context(), commit)
		must(t, err)
		equal(t, target, got, split(r.sh("git log --format='%h %s' -"+count), "\n"))
	}
}
