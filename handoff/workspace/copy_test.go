package workspace

import (
	"testing"
)

func (r repo) copy(tree string) repo {
	r.t.Helper()
	c, _ := r.editInCopy(tree, ":")
	return open(r.t, c.Dir)
}

func TestCopyIsACleanRepositoryAtTheTree(t *testing.T) {
	for name, script := range map[string]string{
		"no commits":    "echo a >a; chmod +x a; ln -s a link",
		"export-ignore": "commit .gitattributes 'a export-ignore'; commit a",
		"sparse index":  sparseSetup + "git sparse-checkout set --cone --sparse-index in",
		"split index":   "git config core.splitIndex true; commit a",
		"submodule":     submoduleSetup,
		"sha256":        "rm -r .git; git init -q --object-format=sha256; commit a",
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			r := newRepo(t, script)
			tree := r.snapshot().Tree
			r.sh("echo later >later")
			before := hashFiles(t, r.Root)

			c := r.copy(tree)
			equal(t, "tree", c.snapshot().Tree, tree)
			equal(t, "status and hidden files", c.sh("git status --porcelain; git ls-files -v | grep -v ^H || true"), "")
			c.sh("commit scribble; git branch x; git config a.b c")
			equal(t, "original", hashFiles(t, r.Root), before)
		})
	}
}

func TestCopyChecksOutThroughTheUsersFilters(t *testing.T) {
	r := newRepo(t, `git config filter.x.clean 'tr a-z A-Z'; git config filter.x.smudge 'tr A-Z a-z'
		echo 'a filter=x' >.gitattributes; echo plain >a`).scratch()
	equal(t, "content", r.copy(r.snapshot().Tree).sh("cat a"), "plain")
}

func TestCopyOfAPartialCloneNeedsNoRemote(t *testing.T) {
	origin := newRepo(t, "git config uploadpack.allowFilter true; mkdir in out; commit in/a kept; commit out/b unfetched")
	dir := t.TempDir()
	sh(t, dir, "git clone -q --filter=blob:none --sparse file://"+origin.Root+" .; git sparse-checkout set in; git remote set-url origin /gone")
	r := open(t, dir)
	base := r.snapshot().Tree

	c, edited := r.editInCopy(base, "test ! -e out/b; echo more >>in/a")
	equal(t, "changes", r.sh("git diff-tree -r --name-only "+base+" "+edited), "in/a")
	must(t, c.Reset(t.Context(), base))
	equal(t, "status after a reset", sh(t, c.Dir, "git status --porcelain; cat in/a"), "kept")
}
