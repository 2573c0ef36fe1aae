package backup

import (
	"context"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stepseal/stepseal/handoff/statedir"
	"github.com/stepseal/stepseal/handoff/workspace"
	"github.com/stepseal/stepseal/store"
)

// testRepo is a repository with one commit and an empty store.
type testRepo struct {
	Offline
	t *testing.T
}

func newTestRepo(t *testing.T) testRepo {
	root := t.TempDir()
	repo := testRepo{t: t, Offline: Offline{Env: []string{"XDG_STATE_HOME=" + t.TempDir()}}}
	repo.Worktree = &workspace.Worktree{Root: root}
	repo.git("init", "--quiet")
	repo.git("-c", "user.name=Pat", "-c", "user.email=pat@example.com", "commit", "--quiet", "--allow-empty", "-m", "First")

	var err error
	repo.Worktree, err = workspace.Find(t.Context(), root)
	must(t, err)
	db, err := store.Open(repo.stateDir())
	must(t, err)
	must(t, db.Close())
	return repo
}

func (r testRepo) git(args ...string) string {
	r.t.Helper()
	cmd := exec.Command("git", args...)
	cmd.Dir = r.Worktree.Root
	cmd.Env = []string{"PATH=" + os.Getenv("PATH"), "GIT_CONFIG_NOSYSTEM=1"}
	out, err := cmd.CombinedOutput()
	if err != nil {
		r.t.Fatalf("git %s: %v: %s", args, err, out)
	}
	return strings.TrimSpace(string(out))
}

func (r testRepo) stateDir() string {
	r.t.Helper()
	home, err := statedir.Locate(r.t.Context(), r.Worktree.Root, r.Env)
	must(r.t, err)
	return home.StateDir
}

func (r testRepo) addRef(name string) { r.git("update-ref", workspace.Namespace+name, "HEAD") }

// refs returns the short names of stepseal's refs, separated by spaces.
func (r testRepo) refs() string {
	names := r.git("for-each-ref", "--format=%(refname:lstrip=2)", workspace.Namespace)
	return strings.ReplaceAll(names, "\n", " ")
}

func (r testRepo) writeBackup(path string) error {
	dump := func(ctx context.Context, w io.Writer) (map[string]string, error) {
		db, err := store.Open(r.stateDir())
		must(r.t, err)
		defer db.Close()
		must(r.t, db.Dump(w))
		return r.Worktree.Refs(ctx, workspace.Namespace)
	}
	_, err := Source{Worktree: r.Worktree, StateDir: r.stateDir(), Dump: dump}.Write(r.t.Context(), path)
	return err
}

func (r testRepo) backUp() string {
	r.t.Helper()
	path := filepath.Join(r.t.TempDir(), "backup")
	must(r.t, r.writeBackup(path))
	return path
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func TestRecoverKeepsTheOldRefsIfItCannotSetTheNewOnes(t *testing.T) {
	repo := newTestRepo(t)
	repo.addRef("saved")
	path := repo.backUp()
	// Git cannot create the ref "saved" while there is a ref "saved/later".
	repo.git("update-ref", "-d", workspace.Namespace+"saved")
	repo.addRef("saved/later")

	if _, err := repo.Recover(t.Context(), path); err == nil {
		t.Fatal("the failure to set the refs was not reported")
	}
	if got := repo.refs(); got != "saved/later" {
		t.Errorf("the refs are %q, want the old one", got)
	}
}
