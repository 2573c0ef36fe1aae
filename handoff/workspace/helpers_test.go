package workspace

import (
	"crypto/sha256"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"github.com/stepseal/stepseal/handoff/env"
	"github.com/stepseal/stepseal/handoff/fault"
)

// TestMain cuts git off from the machine's config and from any enclosing repository.
func TestMain(m *testing.M) {
	for _, entry := range os.Environ() {
		if name, _, _ := strings.Cut(entry, "="); strings.HasPrefix(name, "GIT_") || name == "EMAIL" {
			os.Unsetenv(name)
		}
	}
	os.Setenv("GIT_CONFIG_GLOBAL", os.DevNull)
	os.Setenv("GIT_CONFIG_NOSYSTEM", "1")
	os.Setenv("GIT_CEILING_DIRECTORIES", os.TempDir())
	os.Setenv("XDG_CONFIG_HOME", os.DevNull)
	m.Run()
}

// userEnv sets the identity for every commit that a test's scripts make.
var userEnv = []string{
	"GIT_AUTHOR_NAME=Ada", "GIT_AUTHOR_EMAIL=ada@example.com",
	"GIT_COMMITTER_NAME=Ada", "GIT_COMMITTER_EMAIL=ada@example.com",
	"GIT_EDITOR=true",
}

// scriptPrelude defines `commit FILE [CONTENT]` for scripts.
const scriptPrelude = `commit() { echo "${2:-$1}" >"$1"; git add -- "$1"; git commit -qm "$1"; }
`

func sh(t testing.TB, dir, script string) string {
	t.Helper()
	cmd := exec.Command("sh", "-ec", scriptPrelude+script)
	cmd.Dir = dir
	cmd.Env = append(env.Clean(os.Environ()), userEnv...)
	var stderr strings.Builder
	cmd.Stderr = &stderr
	out, err := cmd.Output()
	if err != nil {
		t.Fatalf("%s\n%v\n%s%s", script, err, out, &stderr)
	}
	return strings.TrimSpace(string(out))
}

// repo is a worktree whose helpers fail the test on any error.
type repo struct {
	*Worktree
	t testing.TB
}

// newRepo runs a script in a new repository that is alone in its parent folder.
func newRepo(t testing.TB, script string) repo {
	t.Helper()
	parent := t.TempDir()
	// Without the setting, each commit starts a second process, for housekeeping.
	const setUp = `git init -q --template= -b main repo; cd repo; mkdir .git/info .git/hooks
printf '[maintenance]\n\tauto = false\n' >>.git/config
`
	sh(t, parent, setUp+script)
	return open(t, filepath.Join(parent, "repo"))
}

func open(t testing.TB, dir string) repo {
	t.Helper()
	w, err := Find(t.Context(), dir)
	must(t, err)
	return repo{w, t}
}

func (r repo) sh(script string) string {
	r.t.Helper()
	return sh(r.t, r.Root, script)
}

func (r repo) snapshot(omit ...string) Snapshot {
	r.t.Helper()
	snap, err := r.Snapshot(r.t.Context(), omit)
	must(r.t, err)
	return snap
}

func (r repo) checkpoint(ref string, omit ...string) Checkpoint {
	r.t.Helper()
	snap := r.snapshot(omit...)
	commit, err := r.Commit(r.t.Context(), snap.Tree, snap.Head, "Checkpoint")
	must(r.t, err)
	must(r.t, r.SetRef(r.t.Context(), "refs/stepseal/"+r.ID+"/"+ref, commit))
	return Checkpoint{Commit: commit, Tree: snap.Tree, Head: snap.Head}
}

func (r repo) scratch() repo {
	r.t.Helper()
	view, remove, err := r.ScratchView()
	must(r.t, err)
	r.t.Cleanup(remove)
	return repo{view, r.t}
}

// files maps a tree's paths to their trimmed content.
func (r repo) files(tree string) map[string]string {
	r.t.Helper()
	names, err := r.git().records(r.t.Context(), "ls-tree", "-r", "-z", "--name-only", tree)
	must(r.t, err)
	files := map[string]string{}
	for _, name := range names {
		content, _, err := r.ReadFile(r.t.Context(), tree, name)
		must(r.t, err)
		files[name] = strings.TrimSpace(string(content))
	}
	return files
}

// hashFiles maps everything under dir to its mode and content, apart from the
// top-level entries named in except.
func hashFiles(t testing.TB, dir string, except ...string) map[string]string {
	t.Helper()
	sums := map[string]string{}
	must(t, filepath.Walk(dir, func(path string, info fs.FileInfo, err error) error {
		name := strings.TrimPrefix(path, dir+"/")
		for _, prefix := range except {
			if name == prefix || strings.HasPrefix(name, prefix+"/") {
				return err
			}
		}
		if err == nil && !info.IsDir() {
			content, _ := os.ReadFile(path)
			sums[name] = fmt.Sprintf("%v %x", info.Mode(), sha256.Sum256(content))
		}
		return err
	}))
	return sums
}

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func equal[T any](t testing.TB, what string, got, want T) {
	t.Helper()
	if diff := cmp.Diff(want, got, cmpopts.EquateEmpty()); diff != "" {
		t.Errorf("%s (-want +got):\n%s", what, diff)
	}
}

func wantFault(t testing.TB, err error, code fault.Code, text string) {
	t.Helper()
	if !fault.Is(err, code) || !strings.Contains(err.Error(), text) {
		t.Errorf("got error %v, want a %s fault that mentions %q", err, code, text)
	}
}
