package redact

import (
	"os"
	"path/filepath"
	"syscall"
	"testing"
	"time"
)

func writeFile(t testing.TB, root, name, content string) {
	t.Helper()
	path := filepath.Join(root, name)
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		t.Fatal(err)
	}
	if err := os.WriteFile(path, []byte(content), 0o600); err != nil {
		t.Fatal(err)
	}
}

func TestValuesInEnvFiles(t *testing.T) {
	root := t.TempDir()
	writeFile(t, root, ".env", "# A comment\r\nDOOR=sesame # inline\r\nexport DB_PASSWORD = \"maple \\\"leaf 7\"\nAPP=storefront\n"+
		"PG_PASSWORD=storefront\nJWT_SECRET=test-secret-key\nTOKEN_LIFE=86400000\nNOTE='two\nlines'\nBROKEN=\"open\n")
	writeFile(t, root, "apps/web/.env.local", "DATABASE_URL=postgres://app:"+"otter42x@db/app\nODD="+randomText)
	writeFile(t, root, ".env.example", "API_KEY=sample-value-1")
	writeFile(t, root, "node_modules/a/.env", "API_KEY=library-value-1")
	if err := syscall.Mkfifo(filepath.Join(root, ".env.pipe"), 0o600); err != nil {
		t.Fatal(err)
	}

	r := New(nil).WithEnvFiles(root)
	for _, kept := range []string{"sesame", "storefront", "test-secret-key", "86400000", "sample-value-1", "library-value-1"} {
		if got := r.Redact(kept); got != kept {
			t.Errorf("%q became %q", kept, got)
		}
	}
	declared := r.WithSecretVars([]string{"DOOR", "NOTE"})
	for _, secret := range []string{"sesame", "two\nlines", `maple "leaf 7`, "otter42x", randomText} {
		if got := declared.Redact(secret); got != Marker {
			t.Errorf("%q became %q", secret, got)
		}
	}
	if r.HasCertainSecret("otter42x") || !r.HasCertainSecret(randomText) {
		t.Error("only a generated value is certain")
	}
}

func TestEnvFileIsReadAgainOnlyWhenItChanges(t *testing.T) {
	root := t.TempDir()
	knows := func(value string) bool { return New(nil).WithEnvFiles(root).Redact(value) == Marker }
	writeFile(t, root, ".env", "A_TOKEN=value-1")
	info, err := os.Stat(filepath.Join(root, ".env"))
	if err != nil || !knows("value-1") {
		t.Fatalf("the first value is unknown: %v", err)
	}
	writeFile(t, root, ".env", "A_TOKEN=value-2")
	if err := os.Chtimes(filepath.Join(root, ".env"), info.ModTime(), info.ModTime()); err != nil {
		t.Fatal(err)
	}
	if !knows("value-1") {
		t.Error("a file with the same size and time was read again")
	}
	writeFile(t, root, ".env", "A_TOKEN=value-33")
	if !knows("value-33") {
		t.Error("a changed file was not read again")
	}
}

func BenchmarkEnvFiles(b *testing.B) {
	root := b.TempDir()
	writeFile(b, root, ".env", "A_TOKEN="+randomText)
	for b.Loop() {
		New(nil).WithEnvFiles(root)
	}
}

func TestANewEnvFileInASubfolderIsFoundOnceTheRootChanges(t *testing.T) {
	root := t.TempDir()
	writeFile(t, root, "api/main.go", "")
	for _, folder := range []string{root, filepath.Join(root, "api")} { // The clock may be too coarse to tell the writes apart.
		if err := os.Chtimes(folder, time.Time{}, time.Unix(1, 0)); err != nil {
			t.Fatal(err)
		}
	}
	New(nil).WithEnvFiles(root)
	writeFile(t, root, "api/.env", "A_TOKEN=value-1")
	writeFile(t, root, "handoff.md", "")
	if got := New(nil).WithEnvFiles(root).Redact("value-1"); got != Marker {
		t.Errorf("got %q", got)
	}
}
