package backup

import (
	"context"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stepseal/stepseal/handoff/fault"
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

func TestRecoverBringsBackTheFilesAndRefsAndCanBeUndone(t *testing.T) {
	repo := newTestRepo(t)
	repo.addRef("saved")
	must(t, os.WriteFile(statedir.Proofs(repo.stateDir()), []byte("portable"), 0o600))
	must(t, os.WriteFile(statedir.HostLog(repo.stateDir()), []byte("local"), 0o600))
	path := repo.backUp()
	repo.addRef("later")

	recovered, err := repo.Recover(t.Context(), path)
	must(t, err)
	if got := repo.refs(); got != "saved" {
		t.Errorf("the refs are %q, want only the saved one", got)
	}
	if content, err := os.ReadFile(statedir.Proofs(repo.stateDir())); string(content) != "portable" {
		t.Errorf("the portable file is %q (%v)", content, err)
	}
	if _, err := os.Stat(statedir.HostLog(repo.stateDir())); err == nil {
		t.Error("the backup held the host's log")
	}

	_, err = repo.Recover(t.Context(), string(recovered.Replaced))
	must(t, err)
	if got := repo.refs(); got != "later saved" {
		t.Errorf("after going back to the replaced state, the refs are %q", got)
	}
}

func TestADamagedBackupChangesNothing(t *testing.T) {
	repo := newTestRepo(t)
	path := repo.backUp()
	info, err := os.Stat(path)
	must(t, err)
	must(t, os.Truncate(path, info.Size()-1))
	repo.addRef("later")
	before := repo.stateDir()

	if _, err := repo.Recover(t.Context(), path); !fault.Is(err, fault.Usage) {
		t.Errorf("recovering gave %v", err)
	}
	states, err := os.ReadDir(filepath.Dir(before))
	must(t, err)
	if repo.stateDir() != before || repo.refs() != "later" || len(states) != 1 {
		t.Errorf("the state is %s of %d, and the refs are %q", repo.stateDir(), len(states), repo.refs())
	}
}

func TestABackupOverwritesOnlyAnotherBackup(t *testing.T) {
	repo := newTestRepo(t)
	must(t, repo.writeBackup(repo.backUp()))

	notes := filepath.Join(t.TempDir(), "notes.txt")
	must(t, os.WriteFile(notes, []byte("mine"), 0o600))
	for _, path := range []string{notes, filepath.Join(repo.stateDir(), "backup")} {
		if err := repo.writeBackup(path); !fault.Is(err, fault.Usage) {
			t.Errorf("writing %s gave %v", path, err)
		}
	}
}

func TestPurgeRemovesTheStateAndTheRefs(t *testing.T) {
	repo := newTestRepo(t)
	repo.addRef("saved")
	stateDir := repo.stateDir()
	must(t, repo.Purge(t.Context()))

	if _, err := os.Stat(stateDir); err == nil || statedir.Exists(t.Context(), repo.Worktree.Root) {
		t.Error("the state is still there")
	}
	if got := repo.refs(); got != "" {
		t.Errorf("the refs %q are still there", got)
	}
}
