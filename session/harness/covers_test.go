package harness

import (
	"os"
	"path/filepath"
	"testing"
)

func TestAnInstallationCoversItsOwnFolders(t *testing.T) {
	base := t.TempDir()
	for _, dir := range []string{"repo/.git", "repo/tide", "repo/nested/.git", "repo-other"} {
		if err := os.MkdirAll(filepath.Join(base, dir), 0o700); err != nil {
			t.Fatal(err)
		}
	}
	if err := os.Symlink(filepath.Join(base, "repo/tide"), filepath.Join(base, "link")); err != nil {
		t.Fatal(err)
	}
	where := Installation{Dir: filepath.Join(base, "repo")}
	for dir, want := range map[string]bool{
		"repo": true, "repo/tide": true, "repo/removed/since": true, "link": true,
		"repo/nested": false, "repo/nested/sub": false, "repo-other": false, ".": false,
	} {
		if got := where.Covers(filepath.Join(base, dir)); got != want {
			t.Errorf("Covers(%q) = %v", dir, got)
		}
	}
	if (Installation{Dir: "."}).Covers("") {
		t.Error("a session with no directory is covered")
	}
}
