package sqlite

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"
)

const notes = "testdata/notes.db"

func owner(n int) string { return fmt.Sprintf("owner %d %s", n, strings.Repeat(".", 20)) }

func query(path, column, text string) (rows []Row, err error) {
	db, err := Open(path)
	if err != nil {
		return nil, err
	}
	defer db.Close()
	for row, err := range db.Where("note", column, text) {
		if err != nil {
			return rows, err
		}
		rows = append(rows, row)
	}
	return rows, nil
}

func numbers(t *testing.T, path, column, text string) (list []int64) {
	t.Helper()
	rows, err := query(path, column, text)
	if err != nil {
		t.Fatal(err)
	}
	for _, row := range rows {
		list = append(list, row["n"].Int)
	}
	return list
}

func read(t testing.TB, path string) []byte {
	t.Helper()
	data, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	return data
}

func write(t *testing.T, file, log []byte) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), "notes.db")
	for name, data := range map[string][]byte{path: file, path + "-wal": log} {
		if err := os.WriteFile(name, data, 0o600); err != nil {
			t.Fatal(err)
		}
	}
	return path
}

func TestAnIndexFindsEveryRowLastFirst(t *testing.T) {
	for o := range 7 {
		var want []int64
		for n := int64(599); n >= 0; n-- {
			if n%7 == int64(o) && n != 3 { // The log deletes that one.
				want = append(want, n)
			}
		}
		if got := numbers(t, notes, "owner", owner(o)); !slices.Equal(got, want) {
			t.Errorf("owner %d has %v, want %v", o, got, want)
		}
	}
	for _, nobody := range []string{"", "a", "owner 3", "z"} {
		if got := numbers(t, notes, "owner", nobody); got != nil {
			t.Errorf("%q has %v", nobody, got)
		}
	}
}

func TestAPartialIndexIsNotUsed(t *testing.T) {
	if got := numbers(t, notes, "body", "short"); len(got) != 599 || got[0] != 599 {
		t.Errorf("got %v", got)
	}
}

func TestLongKeysAndRowsOverflow(t *testing.T) {
	rows, err := query(notes, "owner", strings.Repeat("long", 100))
	if err != nil || len(rows) != 1 || rows[0]["n"].Int != -1<<40 || rows[0]["body"].Text != strings.Repeat("0123456789", 500) {
		t.Errorf("got %v, %v", rows, err)
	}
}

func TestTheLogCountsUpToItsLastWholeCommit(t *testing.T) {
	file := read(t, notes)
	log := read(t, notes+"-wal")
	flipped := slices.Clone(log)
	flipped[len(flipped)-1]++
	for name, c := range map[string]struct {
		log  []byte
		want []int64
	}{
		"whole": {log, []int64{2, 1}}, "torn": {log[:len(log)-1], []int64{1}}, "corrupt": {flipped, []int64{1}}, "empty": {},
	} {
		if got := numbers(t, write(t, file, c.log), "owner", "logged"); !slices.Equal(got, c.want) {
			t.Errorf("with the log %s: got %v, want %v", name, got, c.want)
		}
	}
	if got := numbers(t, notes, "added", "yes"); len(got) != 2 {
		t.Errorf("a column that the log adds has %v", got)
	}
}

func TestWhatCannotBeReadIsAnError(t *testing.T) {
	pipe := filepath.Join(t.TempDir(), "pipe")
	if err := syscall.Mkfifo(pipe, 0o600); err != nil {
		t.Fatal(err)
	}
	for _, path := range []string{"testdata/absent.db", "testdata/make.py", "testdata", pipe, write(t, read(t, notes)[:4096], nil)} {
		if rows, err := query(path, "body", "short"); err == nil {
			t.Errorf("%s gave %d rows", path, len(rows))
		}
	}
	if _, err := query(notes, "renamed", ""); err == nil {
		t.Error("an unknown column is no error")
	}
}

// FuzzDamage overwrites part of the file. No read may panic, hang or stray.
func FuzzDamage(f *testing.F) {
	whole := read(f, notes)
	f.Add(uint16(16), []byte{0, 0})
	f.Add(uint16(512+8), []byte{0, 0, 0, 2}) // The table's root is its own child.
	f.Add(uint16(512+3), []byte{0xff, 0xff})
	f.Fuzz(func(t *testing.T, at uint16, damage []byte) {
		file := slices.Clone(whole)
		copy(file[int(at)%len(file):], damage)
		path := write(t, file, nil)
		for column, text := range map[string]string{"owner": owner(2), "body": "short"} {
			rows, _ := query(path, column, text)
			if slices.ContainsFunc(rows, func(row Row) bool { return row[column].Text != text }) {
				t.Errorf("a row of another %s: %v", column, rows)
			}
		}
	})
}
