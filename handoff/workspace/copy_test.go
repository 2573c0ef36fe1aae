package workspace

import (
	"path/filepath"
	"testing"

	"github.com/stepseal/stepseal/handoff/fault"
)

func (r repo) copy(tree string) repo {
	r.t.Helper()
	dir := filepath.Join(r.t.TempDir(), "copy")
	must(r.t, Copy(r.t.Context(), r.Worktree, tree, dir))
	return open(r.t, dir)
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

func TestCopyIncludesEnvFilesAndDependencies(t *testing.T) {
	r := newRepo(t, `printf 'node_modules/\n.env.local\ndist/\n' >.gitignore
		mkdir -p node_modules web/node_modules .venv vendor dist conf
		echo '*' >.venv/.gitignore; echo 1 >node_modules/m; echo 2 >web/node_modules/m; echo 3 >.venv/m
		echo 4 >.env; echo 5 >conf/.env.local; touch web/index.js vendor/kept.go dist/out id_rsa`)
	c := r.copy(r.snapshot().Tree)
	equal(t, "content", c.sh("cat node_modules/m web/node_modules/m .venv/m .env conf/.env.local"), "1\n2\n3\n4\n5")
	equal(t, "links", c.sh("find . -type l | sort"), "./.venv\n./node_modules\n./web/node_modules")
	equal(t, "unwanted files", c.sh("git status --porcelain; find . -name dist -o -name id_rsa"), "")
}

func TestCopyChecksOutThroughTheUsersFilters(t *testing.T) {
	r := newRepo(t, `git config filter.x.clean 'tr a-z A-Z'; git config filter.x.smudge 'tr A-Z a-z'
		echo 'a filter=x' >.gitattributes; echo plain >a`).scratch()
	equal(t, "content", r.copy(r.snapshot().Tree).sh("cat a"), "plain")
}

func TestCopyWritesNothingOutsideItself(t *testing.T) {
	r := newRepo(t, `mkdir ../outside; ln -s "$PWD/../outside" conf`)
	tree := r.snapshot().Tree
	r.sh("rm conf; mkdir conf; touch conf/.env")
	r.copy(tree)
	equal(t, "files outside", r.sh("ls -A ../outside"), "")
	wantFault(t, Copy(t.Context(), r.Worktree, tree, r.Root), fault.Conflict, "not empty")
}
