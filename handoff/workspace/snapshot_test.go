package workspace

import (
	"context"
	"errors"
	"os"
	"runtime"
	"testing"
	"time"

	"github.com/stepseal/stepseal/handoff/fault"
	"github.com/stepseal/stepseal/handoff/proc/proctest"
)

type files = map[string]string

const (
	conflictSetup   = "commit a; git switch -qc side; commit a side; git switch -q main; commit a main\n"
	conflictMarkers = "<<<<<<< HEAD\nmain\n=======\nside\n>>>>>>> side"
	sparseSetup     = "mkdir in out; commit in/a; commit out/b; commit out/c\n"
	submoduleSetup  = `git init -q ../lib; (cd ../lib; commit x)
		git -c protocol.file.allow=always submodule -q add ../lib lib; git commit -qm lib
		`
)

func TestSnapshotContent(t *testing.T) {
	tests := []struct {
		name, script string
		omit         []string
		want         files
		untracked    []string
		skipped      []SkippedFile
	}{
		{name: "empty repository"},
		{name: "no commits and no index", script: "echo a >a", want: files{"a": "a"}, untracked: []string{"a"}},
		{
			name:   "the disk wins over the index",
			script: "commit a; commit b; echo staged >a; git add a; echo disk >a; rm b; echo c >c; git add -N c; echo d >d",
			want:   files{"a": "disk", "c": "c", "d": "d"}, untracked: []string{"d"},
		},
		{
			name:   "tracked though ignored",
			script: "echo '*.log' >.git/info/exclude; echo 1 >a.log; git add -f a.log; echo 2 >a.log; echo 3 >b.log",
			want:   files{"a.log": "2"},
		},
		{
			name:   "files and directories trade places",
			script: "mkdir d e; commit d/x; commit e/x; commit f; rm -r d e f; echo d >d; ln -s f e; mkdir f; echo x >f/x",
			want:   files{"d": "d", "e": "f", "f/x": "x"}, untracked: []string{"d", "e", "f/x"},
		},
		{
			name:    "nested repositories",
			script:  "git init -q empty; git init -q full; cd full; commit x",
			skipped: []SkippedFile{{"empty", reasonNested}, {"full", reasonNested}},
		},
		{
			name:      "secrets",
			script:    "commit test.key; mkdir d; touch .env .env.example d/.env.local d/id_rsa d/id_rsa.pub tls.PEM env.go",
			want:      files{"test.key": "test.key", ".env.example": "", "d/id_rsa.pub": "", "env.go": ""},
			untracked: []string{".env.example", "d/id_rsa.pub", "env.go"},
			skipped:   []SkippedFile{{".env", reasonSecret}, {"d/.env.local", reasonSecret}, {"d/id_rsa", reasonSecret}, {"tls.PEM", reasonSecret}},
		},
		{name: "an ignored secret is not even named", script: "echo .env >.git/info/exclude; touch .env"},
		{
			name:   "omitted paths are exact",
			script: "mkdir d; commit handoff.md; commit d/handoff.md; commit x1; touch list.json",
			omit:   []string{"handoff.md", "list.json", "x*", "absent"},
			want:   files{"d/handoff.md": "d/handoff.md", "x1": "x1"},
		},
		{
			name: "assume-unchanged and skip-worktree",
			script: `commit a; commit b; commit c; commit d; git update-index --assume-unchanged a c d
				git update-index --skip-worktree b c; echo 1 >a; echo 2 >b; echo 3 >c; rm d`,
			want: files{"a": "1", "b": "2", "c": "3"},
		},
		{name: "ignoreStat", script: "git config core.ignoreStat true; commit a; echo 1 >a", want: files{"a": "1"}},
		{
			name:   "sparse checkout",
			script: sparseSetup + "git sparse-checkout set --cone in; mkdir out; echo new >out/new; echo edit >out/c",
			want:   files{"in/a": "in/a", "out/b": "out/b", "out/c": "edit", "out/new": "new"}, untracked: []string{"out/new"},
		},
		{
			name:   "sparse index",
			script: sparseSetup + "git sparse-checkout set --cone --sparse-index in; mkdir out; echo new >out/new; echo edit >out/c",
			want:   files{"in/a": "in/a", "out/b": "out/b", "out/c": "edit", "out/new": "new"}, untracked: []string{"out/new"},
		},
		{
			name:   "split index",
			script: "git config core.splitIndex true; commit a; commit b; echo 1 >a; touch c",
			want:   files{"a": "1", "b": "b", "c": ""}, untracked: []string{"c"},
		},
		{name: "the index is locked", script: "commit a; echo 1 >a; touch .git/index.lock", want: files{"a": "1"}},
		{name: "merge conflict", script: conflictSetup + "git merge side || true", want: files{"a": conflictMarkers}},
		{
			name:   "safecrlf",
			script: `commit a; git config core.autocrlf input; git config core.safecrlf true; printf '1\r\n2\n' >a`,
			want:   files{"a": "1\n2"},
		},
		{
			name:   "clean filter",
			script: "git config filter.up.clean 'tr a-z A-Z'; echo 'a filter=up' >.git/info/attributes; echo pointer >a",
			want:   files{"a": "POINTER"}, untracked: []string{"a"},
		},
		{
			name:   "awkward names",
			script: `mkdir empty; touch -- ':(top)*' --force "$(printf 'a\nb')" é`,
			want:   files{":(top)*": "", "--force": "", "a\nb": "", "é": ""}, untracked: []string{"--force", ":(top)*", "a\nb", "é"},
		},
	}
	for _, tt := range tests {
		t.Run(tt.name, func(t *testing.T) {
			t.Parallel()
			r := newRepo(t, tt.script)
			before := hashFiles(t, r.Root, ".git/objects")
			snap := r.snapshot(tt.omit...)
			equal(t, "files", r.files(snap.Tree), tt.want)
			equal(t, "untracked", snap.Untracked, tt.untracked)
			equal(t, "skipped", snap.Skipped, tt.skipped)
			equal(t, "incomplete", snap.Incomplete, nil)
			equal(t, "repository", hashFiles(t, r.Root, ".git/objects"), before)
		})
	}
}

func TestSnapshotNamesHeadAndOperation(t *testing.T) {
	tests := []struct {
		name, script, branch, operation string
		conflicts                       []string
	}{
		{"unborn", "", "main", "", nil},
		{"branch", "commit a; git switch -qc fix/login", "fix/login", "", nil},
		{"detached", "commit a; git switch -q --detach", "", "", nil},
		{"merge", conflictSetup + "! git merge side", "main", "merge", []string{"a"}},
		{"rebase", conflictSetup + "! git rebase side", "", "rebase", []string{"a"}},
		{"rebase by patches", conflictSetup + "! git rebase --apply side", "", "rebase", []string{"a"}},
		{"cherry-pick", conflictSetup + "! git cherry-pick side", "main", "cherry-pick", []string{"a"}},
		{"revert", conflictSetup + "! git revert side", "main", "revert", []string{"a"}},
		{"bisect", "commit a; git bisect start", "main", "bisect", nil},
	}
	for _, tt := range tests {
		t.Run(tt.name, func(t *testing.T) {
			t.Parallel()
			r := newRepo(t, tt.script)
			snap := r.snapshot()
			equal(t, "head", snap.Head, r.sh("git rev-parse -q --verify HEAD || true"))
			equal(t, "branch", snap.Branch, tt.branch)
			equal(t, "operation", snap.Operation, tt.operation)
			equal(t, "conflicts", snap.Conflicts, tt.conflicts)
		})
	}
}

func TestSnapshotCarriesNothingOver(t *testing.T) {
	r := newRepo(t, "echo a >a; echo b >b; echo b >.git/info/exclude")
	first := r.snapshot().Tree
	r.sh("git gc -q --prune=now")
	equal(t, "tree after its objects were pruned", r.snapshot().Tree, first)
	r.sh("echo a >>.git/info/exclude; git add -f b")
	equal(t, "files", r.files(r.snapshot().Tree), files{"b": "b"})
}

func TestSnapshotSeesAnEditThatKeepsSizeAndTime(t *testing.T) {
	r := newRepo(t, `git config core.trustctime false
		echo 1 >a; touch -t 202001010000 a; git add a
		echo 2 >a; touch -t 202001010000 a .git/index`)
	equal(t, "files", r.files(r.snapshot().Tree), files{"a": "2"})
}

func TestSnapshotKeepsModesAndRawNames(t *testing.T) {
	r := newRepo(t, "commit a; chmod +x a; ln -s nowhere link")
	equal(t, "modes", r.sh("git ls-tree --format='%(objectmode) %(path)' "+r.snapshot().Tree), "100755 a\n120000 link")

	name := "caf\xe9"
	if runtime.GOOS == "darwin" {
		name = "caf\x01" // Its file system takes only UTF-8.
	}
	must(t, os.WriteFile(r.abs(name), []byte("raw"), 0o666))
	equal(t, "content", r.files(r.snapshot().Tree)[name], "raw")
}

func TestTreeIDIsOfNormalisedContent(t *testing.T) {
	r := newRepo(t, "commit a; git config core.autocrlf input; git config core.fileMode false")
	before := r.snapshot().Tree
	r.sh(`printf 'a\r\n' >a; chmod +x a`)
	equal(t, "tree", r.snapshot().Tree, before)
}

func TestSnapshotIgnoresAHooksEnvironment(t *testing.T) {
	r := newRepo(t, "commit mine")
	other := newRepo(t, "commit theirs")
	t.Setenv("GIT_DIR", other.GitDir)
	t.Setenv("GIT_WORK_TREE", other.Root)
	t.Setenv("GIT_INDEX_FILE", other.GitDir+"/index")
	t.Setenv("GIT_AUTHOR_DATE", "not a date")
	equal(t, "files", r.files(open(t, r.Root).checkpoint("1").Tree), files{"mine": "mine"})
}

func TestSnapshotLeavesOutItsOwnTemporaryFiles(t *testing.T) {
	r := newRepo(t, "commit a; mkdir tmp")
	t.Setenv("TMPDIR", r.abs("tmp"))
	equal(t, "untracked", r.scratch().snapshot().Untracked, nil)
}

func TestDirtySubmoduleMakesASnapshotIncomplete(t *testing.T) {
	r := newRepo(t, submoduleSetup+"git config submodule.lib.ignore all")
	clean := r.snapshot()
	equal(t, "incomplete when clean", clean.Incomplete, nil)

	for _, script := range []string{"echo 1 >lib/x", "git -C lib checkout -q x; touch lib/new"} {
		r.sh(script)
		dirty := r.scratch().snapshot()
		equal(t, "tree", dirty.Tree, clean.Tree)
		equal(t, "incomplete", dirty.Incomplete, []string{"submodule lib has uncommitted changes"})
	}

	r.sh("cd lib; commit new")
	moved := r.snapshot()
	equal(t, "incomplete once committed", moved.Incomplete, nil)
	equal(t, "submodule's commit", r.sh("git rev-parse "+moved.Tree+":lib"), r.sh("git -C lib rev-parse HEAD"))
}

func TestUnreadablePathsAreAlwaysReported(t *testing.T) {
	proctest.Unprivileged(t, func() {
		r := newRepo(t, "commit a; git config add.ignoreErrors true; mkdir closed; touch b; chmod 0 closed b")
		defer r.sh("chmod 700 closed")
		snap := r.snapshot()
		equal(t, "incomplete", snap.Incomplete, []string{"directory closed is unreadable", "file b is unreadable"})
		equal(t, "skipped", snap.Skipped, []SkippedFile{{"b", reasonUnreadable}})

		r.sh("echo edit >a; chmod 0 a")
		_, err := r.Snapshot(t.Context(), nil)
		wantFault(t, err, fault.Failed, "Permission denied")
	})
}

func TestBrokenFilterIsReported(t *testing.T) {
	r := newRepo(t, `git config filter.lfs.clean 'echo no such tool >&2; false'; git config filter.lfs.required true
		echo 'a filter=lfs' >.git/info/attributes; echo a >a`)
	_, err := r.Snapshot(t.Context(), nil)
	wantFault(t, err, fault.Failed, "no such tool")
}

func TestCancellingEndsAHungFilter(t *testing.T) {
	r := newRepo(t, "git config filter.hang.clean 'touch .git/hung; sleep 600'; echo 'a filter=hang' >.git/info/attributes; echo a >a")
	ctx, cancel := context.WithCancel(t.Context())
	go func() {
		for ctx.Err() == nil && !exists(r.GitDir+"/hung") {
			time.Sleep(time.Millisecond)
		}
		cancel()
	}()
	if _, err := r.Snapshot(ctx, nil); !errors.Is(err, context.Canceled) {
		t.Errorf("got %v, want a cancellation", err)
	}
}
