package userfile

import (
	"io/fs"
	"os"
	"path/filepath"
	"testing"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// expectOnlyFile checks a file's text and mode, and that no temporary file is left beside it.
func expectOnlyFile(t *testing.T, path, wantText string, wantMode fs.FileMode) {
	t.Helper()
	text, _, err := Read(path)
	must(t, err)
	info, err := os.Lstat(path)
	must(t, err)
	entries, err := os.ReadDir(filepath.Dir(path))
	must(t, err)
	if text != wantText || info.Mode() != wantMode || len(entries) != 1 {
		t.Errorf("got %q with mode %v among %v, want %q with mode %v", text, info.Mode(), entries, wantText, wantMode)
	}
}

func TestWriteFollowsALinkAndKeepsTheMode(t *testing.T) {
	target := filepath.Join(t.TempDir(), "new folder", "settings.json")
	link := filepath.Join(t.TempDir(), "link")
	must(t, os.Symlink(target, link))
	must(t, Write(link, "first"))
	expectOnlyFile(t, target, "first", 0o600)

	must(t, os.Chmod(target, 0o666)) // The usual umask would take some of these bits away.
	must(t, Write(link, "second"))
	expectOnlyFile(t, target, "second", 0o666)
	if got, err := os.Readlink(link); got != target {
		t.Errorf("the link leads to %q, %v", got, err)
	}
}

func TestWriteRefusesAReadOnlyFile(t *testing.T) {
	path := filepath.Join(t.TempDir(), "settings.json")
	must(t, os.WriteFile(path, []byte("old"), 0o400))
	if Write(path, "new") == nil {
		t.Error("the write succeeded")
	}
	expectOnlyFile(t, path, "old", 0o400)
}
