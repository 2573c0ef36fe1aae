package opencode

import (
	"database/sql"
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/stepseal/stepseal/session/harness"
)

// createDatabase builds the database that testdata/opencode.sql describes, and returns its path.
func createDatabase(t *testing.T) string {
	t.Helper()
	statements, err := os.ReadFile("testdata/opencode.sql")
	if err != nil {
		t.Fatal(err)
	}
	path := filepath.Join(t.TempDir(), "opencode.db")
	execute(t, path, string(statements))
	return path
}

func execute(t *testing.T, path, statements string, args ...any) {
	t.Helper()
	db, err := sql.Open("sqlite", path+"?_pragma=journal_mode(wal)&_pragma=synchronous(off)")
	if err != nil {
		t.Fatal(err)
	}
	defer db.Close()
	if _, err := db.Exec(statements, args...); err != nil {
		t.Fatal(err)
	}
}

func TestConversationsAreThoseOfTheDirectory(t *testing.T) {
	path := createDatabase(t)
	repo, other := t.TempDir(), t.TempDir()
	execute(t, path, `UPDATE session SET directory = iif(directory = '/repo', ?, ?)`, repo, other+"/tide")
	updated := time.Date(2026, 1, 1, 0, 0, 0, 0, time.UTC)
	for dir, want := range map[string][]harness.Conversation{
		repo:        {{Native: harness.NativeSession{ID: "ses_main", Transcript: path}, Dir: repo, Updated: updated, FirstPrompt: "Fix the login"}},
		other:       {{Native: harness.NativeSession{ID: "ses_below", Transcript: path}, Dir: other + "/tide", Updated: updated, FirstPrompt: "Only a title"}},
		t.TempDir(): nil,
	} {
		got, err := adapter{}.Conversations(t.Context(), harness.Installation{Dir: dir, Env: []string{"OPENCODE_DB=" + path}})
		if diff := cmp.Diff(want, got); err != nil || diff != "" {
			t.Errorf("%s: %v (-want +got):\n%s", dir, err, diff)
		}
	}
}

func TestNoDatabaseIsNoErrorButABadOneIs(t *testing.T) {
	list, err := adapter{}.Conversations(t.Context(), harness.Installation{Env: []string{"HOME=" + t.TempDir()}})
	if list != nil || err != nil {
		t.Errorf("got %v, %v", list, err)
	}
	textFile, _ := filepath.Abs("testdata/opencode.sql")
	if _, err := (adapter{}).Conversations(t.Context(), harness.Installation{Env: []string{"OPENCODE_DB=" + textFile}}); err == nil {
		t.Error("a file that is no database is no error")
	}
}

func TestResumableLooksForTheSessionItself(t *testing.T) {
	path := createDatabase(t)
	for native, want := range map[harness.NativeSession]bool{
		{ID: "ses_main", Transcript: path}:    true,
		{ID: "ses_deleted", Transcript: path}: false,
		{Transcript: path}:                    false,
		{ID: "ses_main"}:                      false,
	} {
		if got := New().Resumable(native); got != want {
			t.Errorf("%+v: got %t", native, got)
		}
	}
}
