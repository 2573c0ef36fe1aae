package workspace

import (
	"io/fs"
	"os"
	"strings"
	"testing"

	"github.com/stepseal/stepseal/handoff/fault"
	"github.com/stepseal/stepseal/handoff/proc/proctest"
)

func TestRestore(t *testing.T) {
	tests := []struct{ name, target, since string }{
		{"no commits", "echo a >a", "rm a; echo b >b"},
		{
			"content, modes, links and later files",
			"commit a; commit run; chmod +x run; ln -s a link; echo u >untracked",
			"commit a edited; chmod -x run; rm link untracked; echo file >link; mkdir -p new/deep; echo n >new/deep/n; git add new",
		},
		{"files and directories trade places", "mkdir d; commit d/x; commit f", "rm -r d f; echo d >d; mkdir -p f/empty; echo x >f/x"},
		{"a link in place of a directory", "mkdir d e; commit d/x; commit e/x", "rm -r d; ln -s e d"},
		{"a name in another case", "echo a >readme", "mv readme README"},
		{"ignored and skipped bystanders", "echo '*.log' >.gitignore; mkdir d; touch d/a.log d/.env", "echo x >d/x"},
		{"hidden edits", "commit a; git update-index --skip-worktree a", "echo edited >a"},
		{"sparse checkout", sparseSetup + "git sparse-checkout set --cone in; mkdir out; echo 1 >out/new", "echo 2 >in/a; echo 2 >out/new"},
		{"a submodule", submoduleSetup + "git config submodule.recurse true; echo 1 >lib/x", "echo a >a"},
	}
	for _, tt := range tests {
		t.Run(tt.name, func(t *testing.T) {
			t.Parallel()
			r := newRepo(t, "echo projection >handoff.md\n"+tt.target)
			target := r.snapshot("handoff.md")
			then := hashFiles(t, r.Root, ".git")
			r.sh(tt.since)
			present := r.snapshot("handoff.md")
			now := hashFiles(t, r.Root, ".git/objects")

			must(t, r.Restore(t.Context(), present, target.Tree, Originals{}))
			equal(t, "files", hashFiles(t, r.Root, ".git"), then)
			restored := r.snapshot("handoff.md")
			equal(t, "tree", restored.Tree, target.Tree)

			must(t, r.Restore(t.Context(), restored, present.Tree, Originals{}))
			equal(t, "files and git directory once undone", hashFiles(t, r.Root, ".git/objects"), now)
		})
	}
}

func TestRestoreRefusesWithoutChangingAnything(t *testing.T) {
	const ignore = "echo '*.log' >.git/info/exclude; "
	tests := []struct{ name, target, since, late, reason string }{
		{name: "merge", target: conflictSetup, since: "! git merge side", reason: "during a merge"},
		{name: "rebase", target: conflictSetup, since: "! git rebase side", reason: "during a rebase"},
		{name: "stash conflict", target: "commit a", since: "echo 1 >a; git stash -q; commit a 2; ! git stash pop", reason: "a has merge conflicts"},
		{name: "late edit", target: "commit a", since: "echo 1 >a", late: "echo 2 >a", reason: "a changed"},
		{name: "late file", target: "commit a", since: "echo 1 >a", late: "touch b", reason: "b changed"},
		{name: "ignored file", target: "echo 1 >a.log", since: ignore + "echo 2 >a.log", reason: "overwrite a.log"},
		{name: "skipped file", target: "commit .env", since: "git rm -q --cached .env; echo real >.env", reason: "overwrite .env"},
		{name: "ignored file in place of a directory", target: "mkdir a.log; touch a.log/x", since: ignore + "rm -r a.log; touch a.log", reason: "overwrite a.log,"},
		{name: "ignored file in a directory that must go", target: "touch d", since: ignore + "rm d; mkdir d; echo x >d/x; touch d/z.log", reason: "overwrite d/z.log"},
		{name: "nested repository", target: "touch d", since: "rm d; git init -q --template= d", reason: "overwrite d/.git/"},
		{name: "submodule in place of a file", target: "touch lib", since: "rm lib\n" + submoduleSetup, reason: "overwrite lib/"},
	}
	for _, tt := range tests {
		t.Run(tt.name, func(t *testing.T) {
			t.Parallel()
			r := newRepo(t, tt.target)
			target := r.snapshot()
			r.sh(tt.since)
			present := r.snapshot()
			r.sh(tt.late)
			before := hashFiles(t, r.Root, ".git/objects")
			wantFault(t, r.Restore(t.Context(), present, target.Tree, Originals{}), fault.Conflict, tt.reason)
			equal(t, "repository", hashFiles(t, r.Root, ".git/objects"), before)
		})
	}
}

func TestRestoreReportsAFileThatItCannotRemove(t *testing.T) {
	proctest.Unprivileged(t, func() {
		r := newRepo(t, "mkdir d")
		target := r.snapshot()
		r.sh("touch d/x; chmod 500 d")
		defer r.sh("chmod 700 d")
		if err := r.Restore(t.Context(), r.snapshot(), target.Tree, Originals{}); err == nil || !strings.Contains(err.Error(), "d/x") {
			t.Errorf("got %v, want an error that names d/x", err)
		}
	})
}

func TestRestoreKeepsAPrivateFilePrivate(t *testing.T) {
	r := newRepo(t, "commit key; commit run; chmod +x run")
	target := r.snapshot()
	r.sh("echo edited >>key; echo edited >>run; chmod 600 key run")
	must(t, r.Restore(t.Context(), r.snapshot(), target.Tree, Originals{}))
	for name, want := range map[string]fs.FileMode{"key": 0o600, "run": 0o700} {
		info, err := os.Stat(r.abs(name))
		must(t, err)
		equal(t, name, info.Mode(), want)
	}
}
