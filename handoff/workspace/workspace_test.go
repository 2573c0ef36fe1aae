package workspace

import (
	"path/filepath"
	"testing"

	"github.com/stepseal/stepseal/handoff/fault"
)

func TestFind(t *testing.T) {
	r := newRepo(t, "mkdir -p a/b; ln -s repo/a ../link")
	want := Worktree{Root: r.Root, GitDir: r.Root + "/.git", CommonDir: r.Root + "/.git", ID: "main"}
	for _, dir := range []string{r.Root, r.abs("a/b"), r.abs("../link")} {
		if got := *open(t, dir).Worktree; got != want {
			t.Errorf("Find(%s) = %+v, want %+v", dir, got, want)
		}
	}
}

func TestGuessNeverContradictsFind(t *testing.T) {
	r := newRepo(t, `commit a; mkdir -p b/c ../plain; git init -q nested; mkdir nested/d; git init -q --bare bare
		git worktree add -q --detach linked; ln -s ../plain out; ln -s repo/b ../in
		git init -q moved; git -C moved config core.worktree "$PWD/b"; git init -q emptied; git -C emptied config core.bare true`)
	t.Setenv("GIT_CEILING_DIRECTORIES", "")
	for _, dir := range []string{".", "b/c", "../in", "nested/d"} {
		if got, ok := FindFast(r.abs(dir)); !ok || *got != *open(t, r.abs(dir)).Worktree {
			t.Errorf("Guess(%s) = %+v", dir, got)
		}
	}
	for _, dir := range []string{"bare/refs", "linked", "moved", "emptied", "out", ".git/refs", "missing", "a"} {
		if got, ok := FindFast(r.abs(dir)); ok {
			t.Errorf("Guess(%s) = %+v, which only git can say", dir, got)
		}
	}
	t.Setenv("GIT_CEILING_DIRECTORIES", r.Root)
	if got, ok := FindFast(r.abs("b/c")); ok {
		t.Errorf("Guess went through the ceiling to %+v", got)
	}
}

func TestLinkedWorktreeKeepsItsIDWhenMoved(t *testing.T) {
	r := newRepo(t, "commit a; git worktree add -q --detach ../main; git worktree add -q --detach '../é x.y'")
	linked := open(t, r.abs("../main"))
	equal(t, "id of a worktree named main", linked.ID, "wt-main")
	equal(t, "common directory", linked.CommonDir, r.GitDir)

	r.sh("git worktree move ../main ../moved")
	equal(t, "id after the move", open(t, r.abs("../moved")).ID, linked.ID)
	r.sh("git check-ref-format refs/stepseal/" + open(t, r.abs("../é x.y")).ID)
}

func TestFindExplainsWhatIsWrong(t *testing.T) {
	r := newRepo(t, "git init -q --bare ../bare; mkdir ../plain; touch file")
	refused := func(dir, text string) {
		t.Helper()
		_, err := Find(t.Context(), r.abs(dir))
		wantFault(t, err, fault.Usage, text)
		if err != nil && fault.From(err).Hint == "" {
			t.Errorf("%v: no hint", err)
		}
	}
	refused("../plain", "not in a git repository")
	refused("../bare", "no working tree")
	refused(".git", "no working tree")
	refused("missing", "not a directory")
	refused("file", "not a directory")
	t.Setenv("PATH", t.TempDir())
	refused(".", "git is not on the PATH")
}

func TestInitNeedsNoIdentityAndRunsNoHooks(t *testing.T) {
	home := t.TempDir()
	sh(t, home, `mkdir hooks demo; echo hi >demo/a; printf '#!/bin/sh\nexit 1\n' >hooks/pre-commit; chmod +x hooks/*
		git config -f config core.hooksPath "$PWD/hooks"; git config -f config commit.gpgsign true
		git config -f config user.useConfigOnly true`)
	t.Setenv("GIT_CONFIG_GLOBAL", filepath.Join(home, "config"))

	must(t, Init(t.Context(), filepath.Join(home, "demo"), "--First"))
	equal(t, "history and status", sh(t, home, "cd demo; git log --format=%s; git ls-files; git status --porcelain"), "--First\na")
}

func TestScratchKeepsObjectsOutOfTheRepository(t *testing.T) {
	r := newRepo(t, "commit a")
	base := r.snapshot()
	r.sh("echo new >a")
	before := hashFiles(t, r.GitDir)

	view, remove, err := r.ScratchView()
	must(t, err)
	s := repo{view, t}
	tree := s.snapshot().Tree
	equal(t, "new files", s.files(tree), map[string]string{"a": "new"})
	equal(t, "old files", s.files(base.Tree), map[string]string{"a": "a"})
	equal(t, "the repository has the tree", r.HasObject(t.Context(), tree), false)
	if s.SetRef(t.Context(), "refs/stepseal/x", base.Head) == nil {
		t.Error("a scratch view set a ref")
	}

	remove()
	equal(t, "scratch directory exists", exists(view.scratch), false)
	equal(t, "git directory", hashFiles(t, r.GitDir), before)
}
