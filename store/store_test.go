package store

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"testing/iotest"

	"github.com/stepseal/stepseal/handoff/contract"
	"github.com/stepseal/stepseal/handoff/control"
	"github.com/stepseal/stepseal/handoff/fault"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// withStore opens the store in dir and calls use with it.
func withStore(t *testing.T, dir string, use func(*Store)) {
	t.Helper()
	s, err := Open(dir)
	must(t, err)
	defer func() { must(t, s.Close()) }()
	use(s)
}

// writeOfVersion returns the write that takes task t1 to a version.
func writeOfVersion(n int64, objective string) control.Write {
	return control.Write{
		Task:     1,
		Contract: contract.Contract{ID: 1, Version: n, Status: contract.TaskActive, Objective: objective},
		Events:   []contract.Event{{Version: n, Change: contract.Change{Op: &contract.Pause{}}}},
	}
}

func readFiles(t *testing.T, dir string) map[string]string {
	t.Helper()
	files := map[string]string{}
	must(t, filepath.WalkDir(dir, func(path string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return err
		}
		data, err := os.ReadFile(path)
		files[path] = string(data)
		return err
	}))
	return files
}

func TestRecordsOutliveTheProcessInOrder(t *testing.T) {
	dir := filepath.Join(t.TempDir(), "state")
	withStore(t, dir, func(s *Store) {
		for n := 1; n <= 12; n++ {
			w := writeOfVersion(int64(n), "kept")
			w.Checkpoint = &contract.Checkpoint{ID: contract.CheckpointID(n)}
			w.Handoff = fmt.Sprint("handoff ", n)
			w.Evidence = &contract.Evidence{ID: contract.EvidenceID(n), Tree: fmt.Sprint("tree", n%11)}
			must(t, s.Commit(w))
		}
	})
	withStore(t, dir, func(s *Store) {
		c, _ := s.Contract(1)
		events, _ := s.Events(1, 9)
		last, _ := s.LastCheckpoint(1)
		text, _ := s.Handoff(1, 10)
		evidence, _ := s.EvidenceOn(1, "tree1")
		none, _ := s.LastCheckpoint(2)
		got := fmt.Sprintln(c.Version, len(events), last.ID, text, len(evidence), int(none.ID))
		if want := "12 3 c12 handoff 10 2 0\n"; got != want {
			t.Errorf("got %swant %s", got, want)
		}
	})
	if info, err := os.Stat(dir); err != nil || info.Mode().Perm() != 0o700 {
		t.Errorf("the folder is %v (%v), want it private", info, err)
	}
}

func TestARefusedWriteLeavesNoPartBehind(t *testing.T) {
	withStore(t, t.TempDir(), func(s *Store) {
		must(t, s.Commit(writeOfVersion(1, "first")))
		for why, w := range map[string]control.Write{
			"is at version 1": writeOfVersion(1, "stale"),
			"8 MiB":           writeOfVersion(2, strings.Repeat("x", contract.MaxBytes)),
			"16 MiB":          {Task: 1, Handoff: strings.Repeat("x", maxValue)},
		} {
			w.Checkpoint = &contract.Checkpoint{ID: 1}
			if err := s.Commit(w); err == nil || !strings.Contains(err.Error(), why) || len(err.Error()) > 200 {
				t.Errorf("got %.200v, want a short error with %q", err, why)
			}
		}
		c, _ := s.Contract(1)
		if all, err := s.Checkpoints(1); err != nil || len(all) > 0 || c.Objective != "first" {
			t.Errorf("%d checkpoints (%v), and the objective %.20q", len(all), err, c.Objective)
		}

		closing := writeOfVersion(2, strings.Repeat("x", contract.MaxBytes))
		closing.Contract.Status = contract.TaskClosed
		must(t, s.Commit(closing))
	})
}

func TestOneOfManyWritersTakesEachVersion(t *testing.T) {
	withStore(t, t.TempDir(), func(s *Store) {
		var writers sync.WaitGroup
		var won atomic.Int32
		for range 20 {
			writers.Go(func() {
				if err := s.Commit(writeOfVersion(1, "mine")); err == nil {
					won.Add(1)
				} else if !fault.Is(err, fault.Conflict) {
					t.Error(err)
				}
			})
		}
		writers.Wait()
		if won.Load() != 1 {
			t.Errorf("%d writers made version 1", won.Load())
		}
	})
}

func TestAnUnknownFormatIsRefusedUntouched(t *testing.T) {
	for format, hint := range map[string]string{fmt.Sprintln(Format + 1): "upgrade", "junk": "delete that file"} {
		dir := t.TempDir()
		withStore(t, dir, func(s *Store) { must(t, s.Commit(writeOfVersion(1, "kept"))) })
		if got := readFiles(t, dir)[filepath.Join(dir, "format")]; got != fmt.Sprintln(Format) {
			t.Errorf("the format is %q", got)
		}
		must(t, os.WriteFile(filepath.Join(dir, "format"), []byte(format), 0o600))
		before := readFiles(t, dir)
		if _, err := Open(dir); err == nil || !strings.Contains(fault.From(err).Hint, hint) {
			t.Errorf("format %q: got %v, want a hint of %q", format, err, hint)
		}
		if !maps.Equal(readFiles(t, dir), before) {
			t.Errorf("format %q: the files changed", format)
		}
	}
}

func TestTheStoreOpensAfterAKillDuringItsOwnStart(t *testing.T) {
	dir := t.TempDir()
	withStore(t, dir, func(s *Store) { must(t, s.Commit(writeOfVersion(1, "kept"))) })
	for _, name := range []string{"00007.mem", "000009.vlog"} {
		must(t, os.WriteFile(filepath.Join(dir, "badger", name), nil, 0o600))
	}
	withStore(t, dir, func(s *Store) {
		if c, _ := s.Contract(1); c.Objective != "kept" {
			t.Errorf("got %+v", c)
		}
	})
}

func TestRestartsDoNotPileUpTables(t *testing.T) {
	dir := t.TempDir()
	for n := range 12 {
		withStore(t, dir, func(s *Store) {
			must(t, s.Commit(control.Write{Task: 1, Tickets: []contract.Ticket{{ID: contract.TicketID(n + 1)}}}))
		})
	}
	tables := slices.DeleteFunc(slices.Collect(maps.Keys(readFiles(t, dir))), func(path string) bool {
		return filepath.Ext(path) != ".sst"
	})
	if len(tables) > 3 {
		t.Errorf("%d tables after 12 starts", len(tables))
	}
}

func TestALongRunDoesNotPileUpTables(t *testing.T) {
	withStore(t, t.TempDir(), func(s *Store) {
		handoff := strings.Repeat("x", 60<<10) // short enough to be kept in the tables
		for id := range contract.CheckpointID(1100) {
			must(t, s.Commit(control.Write{Task: 1, Checkpoint: &contract.Checkpoint{ID: id + 1}, Handoff: handoff}))
		}
		if levels := s.db.Levels(); levels[0].NumTables > 4 || levels[len(levels)-1].NumTables == 0 {
			t.Errorf("after 64 MiB of writes the levels are %+v", levels)
		}
	})
}

func TestOneHugeBatchDoesNotStall(t *testing.T) {
	withStore(t, t.TempDir(), func(s *Store) {
		all := records{}
		text := fmt.Appendf(nil, "%q", strings.Repeat("x", 60<<10))
		for id := range 2000 {
			all[recordKey(1, handoffKind, id+1)] = text
		}
		must(t, s.writeAll(all))
		if last, err := s.Handoff(1, 2000); err != nil || len(last) != 60<<10 {
			t.Errorf("the last record has %d bytes (%v)", len(last), err)
		}
	})
}

func TestAFullDiskIsRefusedBeforeBadgerMeetsIt(t *testing.T) {
	withStore(t, t.TempDir(), func(s *Store) {
		s.minFreeBytes = math.MaxUint64
		err := s.Commit(writeOfVersion(1, "too much"))
		if err == nil || !strings.Contains(err.Error(), "64 MiB free") || len(s.Contracts()) > 0 {
			t.Errorf("got %v, and %d contracts", err, len(s.Contracts()))
		}
		s.minFreeBytes = 0
		must(t, s.Commit(writeOfVersion(1, "there is room again")))
	})
}

func TestOpenStopsAtItsFirstError(t *testing.T) {
	dir := t.TempDir()
	// The format file is a link into a missing folder, so it cannot be written.
	must(t, os.Symlink(filepath.Join(dir, "missing", FormatFile), filepath.Join(dir, FormatFile)))
	if _, err := Open(dir); err == nil {
		t.Fatal("the store opened without a format file")
	}
	if _, err := os.Stat(filepath.Join(dir, DataDir)); !errors.Is(err, fs.ErrNotExist) {
		t.Errorf("the data folder was made after the error (%v)", err)
	}
}

func TestLoadRefusesADumpThatItCannotReadToTheEnd(t *testing.T) {
	const line = `{"key":"a","value":1}` + "\n"
	for name, dump := range map[string]io.Reader{
		"a read error between lines": io.MultiReader(strings.NewReader(line), iotest.ErrReader(io.ErrUnexpectedEOF)),
		"a stray brace":              strings.NewReader(line + "}" + line),
	} {
		if err := Load(t.TempDir(), dump); err == nil {
			t.Errorf("%s: a part of the dump was loaded as if it were all", name)
		}
	}
}

func TestADumpLoadsIntoAnEqualStore(t *testing.T) {
	var dump, again bytes.Buffer
	withStore(t, t.TempDir(), func(s *Store) {
		for n := range int64(6) { // The handoffs add up to more than one batch.
			w := writeOfVersion(n+1, "kept")
			w.Checkpoint = &contract.Checkpoint{ID: contract.CheckpointID(n + 1)}
			w.Handoff = strings.Repeat("x", 1<<20)
			must(t, s.Commit(w))
		}
		must(t, s.Dump(&dump))
	})
	dir := t.TempDir()
	must(t, Load(dir, bytes.NewReader(dump.Bytes())))
	withStore(t, dir, func(s *Store) { must(t, s.Dump(&again)) })
	if dump.Len() == 0 || !bytes.Equal(dump.Bytes(), again.Bytes()) {
		t.Errorf("a dump of %d bytes became one of %d", dump.Len(), again.Len())
	}
}
