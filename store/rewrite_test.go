package store

import (
	"bytes"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
)

func TestARewriteLeavesNoOldVersionAndDisturbsNoReader(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	// The first version is long enough for the value log, and the restart moves it out of the memory table.
	withStore(t, dir, func(s *Store) { must(t, s.Commit(writeOfVersion(1, strings.Repeat("hunter2 ", 20_000)))) })
	withStore(t, dir, func(s *Store) {
		must(t, s.Commit(writeOfVersion(2, "use hunter2")))
		var isDone atomic.Bool
		var reader sync.WaitGroup
		reader.Go(func() {
			for !isDone.Load() {
				if events, err := s.Events(1, 0); err != nil || len(events) != 2 {
					t.Errorf("a reader got %d events and %v", len(events), err)
					return
				}
			}
		})
		err := s.Rewrite(func(value []byte) []byte { return bytes.ReplaceAll(value, []byte("hunter2"), []byte("it")) })
		isDone.Store(true)
		reader.Wait()
		must(t, err)

		if c, _ := s.Contract(1); c.Objective != "use it" {
			t.Errorf("the objective is %q", c.Objective)
		}
		must(t, s.Commit(writeOfVersion(3, "later")))
		for path, content := range readFiles(t, dir) {
			if strings.Contains(content, "hunter2") {
				t.Errorf("%s still has the text", path)
			}
		}
	})
}

func TestAKillBetweenTheRenamesOfARewriteLosesNothing(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	withStore(t, dir, func(s *Store) { must(t, s.Commit(writeOfVersion(1, "kept"))) })
	must(t, os.MkdirAll(filepath.Join(dir, rewriteDir, DataDir), 0o700))
	must(t, os.Rename(filepath.Join(dir, DataDir), retiredDir(dir)))
	withStore(t, dir, func(s *Store) {
		if c, _ := s.Contract(1); c.Objective != "kept" {
			t.Errorf("the objective is %q", c.Objective)
		}
	})
	if _, err := os.Stat(filepath.Join(dir, rewriteDir)); err == nil {
		t.Error("the rewrite's folder is still there")
	}
}
