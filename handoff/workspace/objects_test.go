package workspace

import (
	"strings"
	"testing"

	"github.com/stepseal/stepseal/handoff/fault"
)

func TestCheckpointLeavesNoTrace(t *testing.T) {
	r := newRepo(t, `commit a; echo stashed >a; git stash -q; echo staged >a; git add a; echo new >b
		git config commit.gpgsign true; git config user.useConfigOnly true
		for hook in post-index-change reference-transaction fsmonitor; do
			printf '#!/bin/sh\ntouch fired\n' >.git/hooks/$hook; chmod +x .git/hooks/$hook
		done
		git config core.fsmonitor .git/hooks/fsmonitor`)
	before := hashFiles(t, r.Root, ".git/objects")
	base := r.checkpoint("1")
	must(t, r.DeleteRefs(t.Context(), []string{"refs/stepseal/main/1"}))
	equal(t, "repository", hashFiles(t, r.Root, ".git/objects"), before)
	equal(t, "commit", r.sh("git log -1 --format='%T %P %an %s' "+base.Commit), base.Tree+" "+base.Head+" stepseal Checkpoint")
}

func TestOnlyCheckpointsSurviveCleaning(t *testing.T) {
	r := newRepo(t, "commit a; git worktree add -q ../linked; echo kept >../linked/a")
	linked := open(t, r.abs("../linked"))
	kept := linked.checkpoint("1")
	linked.sh("echo lost >a")
	lost := linked.snapshot()

	r.sh("git clean -qxdf; git gc -q --prune=now")
	equal(t, "checkpoint", r.files(kept.Tree), files{"a": "kept"})
	equal(t, "has the checkpoint", r.HasObject(t.Context(), kept.Commit), true)
	equal(t, "has the bare tree", r.HasObject(t.Context(), lost.Tree), false)
}

func TestCheckpointsAreNotPushedOrCloned(t *testing.T) {
	r := newRepo(t, "commit a; git init -q --bare ../remote")
	r.checkpoint("1")
	r.sh("git push -q --all ../remote; git push -q --tags ../remote; git clone -q . ../clone")
	equal(t, "refs elsewhere", r.sh("git -C ../remote for-each-ref refs/stepseal; git -C ../clone for-each-ref refs/stepseal"), "")
	equal(t, "refs in a mirror", r.sh("git push -q --mirror ../remote; git -C ../remote for-each-ref --format='%(refname)' refs/stepseal"), "refs/stepseal/main/1")
}

func TestRefs(t *testing.T) {
	r := newRepo(t, "")
	one := r.checkpoint("c1")
	ten := r.checkpoint("c10")
	r.checkpoint("other")
	list := func(prefix string) map[string]string {
		refs, err := r.Refs(t.Context(), prefix)
		must(t, err)
		return refs
	}
	equal(t, "refs", list("refs/stepseal/main/c"), map[string]string{"refs/stepseal/main/c1": one.Commit, "refs/stepseal/main/c10": ten.Commit})
	equal(t, "refs by glob", list("refs/stepseal/*/*"), nil)

	must(t, r.DeleteRefs(t.Context(), []string{"refs/stepseal/main/c1", "refs/stepseal/main/other", "refs/stepseal/absent"}))
	equal(t, "refs left", list("refs/stepseal/"), map[string]string{"refs/stepseal/main/c10": ten.Commit})
}

func TestRefsOutsideTheNamespaceAreRefused(t *testing.T) {
	r := newRepo(t, "commit a; git symbolic-ref refs/stepseal/alias refs/heads/main")
	base := r.checkpoint("1")
	for _, ref := range []string{"HEAD", "refs/heads/main", "refs/stepseal/../heads/main", "refs/stepseal-x/1", "-d", "refs/stepseal/x\x00\x00delete HEAD"} {
		wantFault(t, r.SetRef(t.Context(), ref, base.Commit), fault.Usage, "not a ref under")
		wantFault(t, r.DeleteRefs(t.Context(), []string{"refs/stepseal/main/1", ref}), fault.Usage, "not a ref under")
	}
	must(t, r.SetRef(t.Context(), "refs/stepseal/alias", base.Commit))
	equal(t, "refs", r.sh("git rev-parse main refs/stepseal/main/1"), base.Head+"\n"+base.Commit)
}

func TestReadFileFindsOnlyFiles(t *testing.T) {
	r := newRepo(t, "mkdir d; touch d/empty")
	tree := r.snapshot().Tree
	for path, want := range map[string]bool{"d/empty": true, "d": false, "": false, "absent": false, "../d/empty": false} {
		_, got, err := r.ReadFile(t.Context(), tree, path)
		must(t, err)
		equal(t, "found "+path, got, want)
	}
}

func TestDiff(t *testing.T) {
	r := newRepo(t, `printf '1\n2\n3\n4\n5\n6\n' >z-old; printf 'a\nb\n' >edit; echo gone >gone; echo m >mode`)
	from := r.snapshot().Tree
	r.sh(`mv z-old ':b new'; echo 7 >>':b new'; printf 'a\nc\nd\n' >edit; rm gone; chmod +x mode; printf '\0' >"$(printf 'bin\tary')"`)
	to := r.snapshot().Tree
	blob := func(path string) string { return r.sh("git hash-object './" + path + "'") }

	changes, err := r.Diff(t.Context(), from, to)
	must(t, err)
	equal(t, "changes", changes, []Change{
		{Path: ":b new", From: "z-old", Kind: "renamed", Blob: blob(":b new"), Added: 1},
		{Path: "bin\tary", Kind: "added", Blob: blob("bin\tary")},
		{Path: "edit", Kind: "modified", Blob: blob("edit"), Added: 2, Removed: 1},
		{Path: "gone", Kind: "deleted", Removed: 1},
		{Path: "mode", Kind: "modified", Blob: blob("mode")},
	})
	_, err = r.Diff(t.Context(), "--output=stray", to)
	wantFault(t, err, fault.Usage, "not a git object name")
}

func TestPatchIsPlainAndTakesPathsLiterally(t *testing.T) {
	r := newRepo(t, `git config color.ui always; git config diff.external false; git config diff.x.textconv false
		git config diff.noprefix true; echo '* diff=x' >.git/info/attributes`)
	from := r.snapshot().Tree
	r.sh("echo star >'*'; echo dash >./--stat; echo other >other")
	t.Setenv("GIT_GLOB_PATHSPECS", "1")

	patch, err := r.Patch(t.Context(), from, r.snapshot().Tree, []string{"*", "--stat"})
	must(t, err)
	var added []string
	for line := range strings.Lines(patch) {
		if strings.HasPrefix(line, "+") {
			added = append(added, strings.TrimSpace(line))
		}
	}
	equal(t, "added lines", added, []string{"+++ b/*", "+star", "+++ b/--stat", "+dash"})
}

func TestNothingToDoStartsNoProcess(t *testing.T) {
	r := newRepo(t, "commit a")
	from := r.checkpoint("1")
	now := r.snapshot()
	t.Setenv("PATH", t.TempDir())

	baseline, err := r.Baseline(t.Context(), from, now)
	must(t, err)
	equal(t, "baseline", baseline, Baseline{Tree: from.Tree})
	changes, err := r.Diff(t.Context(), baseline.Tree, now.Tree)
	must(t, err)
	equal(t, "changes", changes, nil)
}

func TestACheckpointsMarkFollowsHEAD(t *testing.T) {
	t.Parallel()
	r := newRepo(t, "commit a")
	for _, move := range []string{":", ":", "commit b", "git checkout -qb side", "git reflog delete 'HEAD@{0}'"} {
		r.sh(move)
		entries, err := readReflog(t.Context(), r.git())
		must(t, err)
		equal(t, "the mark after "+move, readReflogMark(t.Context(), r.git(), r.checkpoint("1").Commit), entries[len(entries)-1].fingerprint())
	}
}
