package statedir

import (
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"testing"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// newRepository creates a repository, and returns a function that finds the state folder of any repository.
func newRepository(t *testing.T) (dir string, state func(dir string) string) {
	dir = filepath.Join(t.TempDir(), "first")
	env := []string{"XDG_STATE_HOME=" + t.TempDir()}
	must(t, exec.Command("git", "init", "--quiet", dir).Run())
	return dir, func(dir string) string {
		home, err := Locate(t.Context(), dir, env)
		if err != nil {
			t.Error(err)
		}
		return home.StateDir
	}
}

func TestAMovedRepositoryKeepsItsStateAndACopyGetsItsOwn(t *testing.T) {
	first, state := newRepository(t)
	original := state(first)
	if info, err := os.Stat(original); err != nil || info.Mode().Perm() != 0o700 {
		t.Fatalf("the state folder is not private: %v, %v", info, err)
	}
	moved := first + " déplacé"
	copied := first + " copy"
	must(t, os.Rename(first, moved))
	if got := state(moved); got != original {
		t.Errorf("moved to %s from %s", got, original)
	}
	must(t, os.CopyFS(copied, os.DirFS(moved)))
	if own := state(copied); own == original || state(copied) != own || state(moved) != original {
		t.Errorf("the copy has %s, and the original %s", own, state(moved))
	}
}

func TestFirstCommandsThatRaceAgree(t *testing.T) {
	dir, state := newRepository(t)
	found := make([]string, 16)
	var racers sync.WaitGroup
	for i := range found {
		racers.Go(func() { found[i] = state(dir) })
	}
	racers.Wait()
	for _, got := range found {
		if got != found[0] {
			t.Fatalf("state folders: %q", found)
		}
	}
}

func TestALongStatePathStillHasASocket(t *testing.T) {
	socket, err := Socket(filepath.Join(t.TempDir(), strings.Repeat("long ", 40)))
	must(t, err)
	listener, err := net.Listen("unix", socket)
	must(t, err)
	must(t, listener.Close())
}
