package sqlite

import (
	"bufio"
	"bytes"
	"crypto/sha256"
	"database/sql"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"log"
	"os"
	"os/exec"
	"path/filepath"
	"syscall"
	"testing"

	"github.com/google/go-cmp/cmp"
)

// ownerVariable makes the test binary act as the program that owns the database which it names.
// The owner must be another process, because connections in one process share their locks and their index.
const ownerVariable = "STEPSEAL_TEST_SQLITE_OWNER"

func TestMain(m *testing.M) {
	path := os.Getenv(ownerVariable)
	if path == "" {
		os.Exit(m.Run())
	}
	if err := runOwner(path); err != nil {
		log.Fatal(err)
	}
}

// runOwner executes each line of standard input as SQL, and prints a line when it has done so.
func runOwner(path string) error {
	db, err := sql.Open("sqlite", fileURI(path, "_pragma=journal_mode(wal)&_pragma=synchronous(off)"))
	if err != nil {
		return err
	}
	db.SetMaxOpenConns(1)
	statements := bufio.NewScanner(os.Stdin)
	for statements.Scan() {
		if _, err := db.Exec(statements.Text()); err != nil {
			return err
		}
		fmt.Println("done")
	}
	return db.Close()
}

type owner struct {
	t      *testing.T
	path   string
	cmd    *exec.Cmd
	stdin  io.WriteCloser
	stdout *bufio.Scanner
}

const (
	addNote    = "INSERT INTO note VALUES (hex(randomblob(5000)))"
	checkpoint = "PRAGMA wal_checkpoint(TRUNCATE)"
)

// startOwner creates a database with one note in its main file and a second note in its log.
func startOwner(t *testing.T, name string) *owner {
	t.Helper()
	o := &owner{t: t, path: filepath.Join(t.TempDir(), name)}
	self, err := os.Executable()
	must(t, err)
	o.cmd = exec.CommandContext(t.Context(), self)
	o.cmd.Env = []string{ownerVariable + "=" + o.path}
	o.cmd.Stderr = os.Stderr
	o.stdin, err = o.cmd.StdinPipe()
	must(t, err)
	stdout, err := o.cmd.StdoutPipe()
	must(t, err)
	o.stdout = bufio.NewScanner(stdout)
	must(t, o.cmd.Start())
	t.Cleanup(o.kill)
	o.execute("CREATE TABLE note (body text)", addNote, checkpoint, addNote)
	return o
}

func (o *owner) execute(statements ...string) {
	o.t.Helper()
	for _, statement := range statements {
		fmt.Fprintln(o.stdin, statement)
		if !o.stdout.Scan() {
			o.t.Fatalf("the owner failed at %s", statement)
		}
	}
}

func (o *owner) exit() {
	o.t.Helper()
	must(o.t, o.stdin.Close())
	must(o.t, o.cmd.Wait())
}

func (o *owner) kill() {
	_ = o.cmd.Process.Kill() // It may have exited already.
	_ = o.cmd.Wait()
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// countNotes reads every page of the table.
func countNotes(t *testing.T, path string) (int, error) {
	r, err := Open(t.Context(), path)
	if err != nil {
		return 0, err
	}
	defer r.Close()
	var count int
	err = r.QueryRow("SELECT count(*) FROM note WHERE length(body) > 0").Scan(&count)
	return count, err
}

// hashFiles returns a hash of each file in dir, by name.
func hashFiles(t *testing.T, dir string) map[string]string {
	t.Helper()
	entries, err := os.ReadDir(dir)
	must(t, err)
	hashes := map[string]string{}
	for _, entry := range entries {
		data, err := os.ReadFile(filepath.Join(dir, entry.Name()))
		must(t, err)
		hashes[entry.Name()] = fmt.Sprintf("%x", sha256.Sum256(data))
	}
	return hashes
}

func TestEveryCommitIsReadAndNoFileChanges(t *testing.T) {
	for name, c := range map[string]struct {
		prepare func(*owner)
		files   int
	}{
		"closed":                   {(*owner).exit, 1},
		"running":                  {func(*owner) {}, 3},
		"running with empty log":   {func(o *owner) { o.execute(checkpoint) }, 3},
		"running in a transaction": {func(o *owner) { o.execute("BEGIN", addNote) }, 3},
		"killed":                   {(*owner).kill, 3},
		"killed with empty log": {func(o *owner) {
			o.execute(checkpoint)
			o.kill()
		}, 3},
		"log without index": {func(o *owner) {
			o.kill()
			must(o.t, os.Remove(o.path+indexSuffix))
		}, 2},
	} {
		t.Run(name, func(t *testing.T) {
			o := startOwner(t, "a b?mode=rwc#c%41%.db")
			c.prepare(o)
			dir := filepath.Dir(o.path)
			before := hashFiles(t, dir)
			if len(before) != c.files {
				t.Fatalf("the owner left %v", before)
			}
			tempDir := t.TempDir()
			t.Setenv("TMPDIR", tempDir)

			if count, err := countNotes(t, o.path); count != 2 || err != nil {
				t.Errorf("got %d notes, %v", count, err)
			}
			if diff := cmp.Diff(before, hashFiles(t, dir)); diff != "" {
				t.Errorf("the files changed (-before +after):\n%s", diff)
			}
			if left, _ := os.ReadDir(tempDir); len(left) > 0 {
				t.Errorf("%v is left in the temporary folder", left)
			}
		})
	}
}

func TestTheOwnerWritesDuringARead(t *testing.T) {
	o := startOwner(t, "notes.db")
	r, err := Open(t.Context(), o.path)
	must(t, err)
	defer r.Close()
	for range 2 {
		var count int
		if err := r.QueryRow("SELECT count(*) FROM note").Scan(&count); count != 2 || err != nil {
			t.Errorf("the open reader got %d notes, %v", count, err)
		}
		o.execute(addNote)
	}
	r.Close()
	if count, err := countNotes(t, o.path); count != 4 || err != nil {
		t.Errorf("a new reader got %d notes, %v", count, err)
	}
}

func TestTheLogIsFoundThroughARelativeSymbolicLink(t *testing.T) {
	o := startOwner(t, "notes.db")
	t.Chdir(t.TempDir())
	must(t, os.Symlink(o.path, "link.db"))
	if count, err := countNotes(t, "link.db"); count != 2 || err != nil {
		t.Errorf("got %d notes, %v", count, err)
	}
}

func TestAPartlyWrittenCommitIsIgnored(t *testing.T) {
	o := startOwner(t, "notes.db")
	o.execute(addNote)
	o.kill()
	info, err := os.Stat(o.path + logSuffix)
	must(t, err)
	must(t, os.Truncate(o.path+logSuffix, info.Size()-1))
	if count, err := countNotes(t, o.path); count != 2 || err != nil {
		t.Errorf("got %d notes, %v", count, err)
	}
}

func TestADamagedFileIsAnErrorAndStaysAsItIs(t *testing.T) {
	o := startOwner(t, "notes.db")
	o.exit()
	intact, err := os.ReadFile(o.path)
	must(t, err)
	const pageSize = 4096
	for name, data := range map[string][]byte{
		"empty":       nil,
		"text":        []byte("This is not a database."),
		"truncated":   intact[:2*pageSize],
		"overwritten": append(intact[:pageSize:pageSize], bytes.Repeat([]byte{0xff}, len(intact)-pageSize)...),
	} {
		must(t, os.WriteFile(o.path, data, 0o600))
		before := hashFiles(t, filepath.Dir(o.path))
		if count, err := countNotes(t, o.path); err == nil {
			t.Errorf("%s: got %d notes", name, count)
		}
		if diff := cmp.Diff(before, hashFiles(t, filepath.Dir(o.path))); diff != "" {
			t.Errorf("%s: the files changed (-before +after):\n%s", name, diff)
		}
	}
}

func TestOnlyARegularFileIsOpened(t *testing.T) {
	dir := t.TempDir()
	if _, err := countNotes(t, filepath.Join(dir, "absent.db")); !errors.Is(err, fs.ErrNotExist) {
		t.Errorf("a missing file gave %v", err)
	}
	if created := hashFiles(t, dir); len(created) > 0 {
		t.Errorf("%v was created", created)
	}

	pipe := filepath.Join(dir, "pipe")
	must(t, syscall.Mkfifo(pipe, 0o600))
	o := startOwner(t, "notes.db")
	o.exit()
	must(t, syscall.Mkfifo(o.path+logSuffix, 0o600))
	for _, path := range []string{"", dir, pipe, o.path} {
		if count, err := countNotes(t, path); err == nil {
			t.Errorf("%q gave %d notes", path, count)
		}
	}
}
