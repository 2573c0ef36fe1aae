package store

import (
	"strings"
	"testing"

	"github.com/stepseal/stepseal/handoff/contract"
	"github.com/stepseal/stepseal/handoff/control"
	"github.com/stepseal/stepseal/handoff/fault"
)

// pullWrite returns a pull that replaces the log of version over with n events, each with that text.
func pullWrite(over, n int64, text string) control.Write {
	var log []contract.Event
	for version := range n {
		log = append(log, contract.Event{Version: version + 1, Change: contract.Change{Op: &contract.Close{Why: text}}})
	}
	return control.Write{
		Task: 1, Contract: contract.Contract{ID: 1, Version: n}, Events: log[n-1:],
		Pulled: &control.PulledRecords{StoredVersion: over, Events: log[:n-1], Checkpoints: []contract.Checkpoint{{ID: contract.CheckpointID(n)}}},
	}
}

func TestAPullOfAnySizeIsStoredWholeOrNotAtAll(t *testing.T) {
	dir := t.TempDir()
	long := strings.Repeat("x", 1000)
	var s *Store
	reopen := func() {
		if s != nil {
			_ = s.Close()
		}
		var err error
		s, err = Open(dir)
		if err != nil {
			t.Fatal(err)
		}
	}
	want := func(when string, n int, text string) {
		t.Helper()
		events, _ := s.Events(1, 0)
		if cp, _ := s.LastCheckpoint(1); len(events) != n || int(cp.ID) != n || events[0].Change.Op.(*contract.Close).Why != text {
			t.Fatalf("%s: %d events and checkpoint %s, want %d", when, len(events), cp.ID, n)
		}
	}
	reopen()
	defer func() { _ = s.Close() }()
	if err := s.Commit(pullWrite(0, 2, "old")); err != nil {
		t.Fatal(err)
	}
	if err := s.Commit(pullWrite(1, 3, "stale")); !fault.Is(err, fault.Conflict) {
		t.Fatalf("a stale pull got %v", err)
	}
	want("after a refusal", 2, "old")

	large := pullWrite(2, 3000, long)
	if err := s.stage(&large); err != nil {
		t.Fatal(err)
	}
	reopen()
	want("after a crash", 2, "old")

	if err := s.Commit(large); err != nil {
		t.Fatal(err)
	}
	reopen()
	want("after a commit", 3000, long)
}

func TestAWriteAfterAFailedPullSurvivesTheNextStart(t *testing.T) {
	dir := t.TempDir()
	withStore(t, dir, func(s *Store) {
		must(t, s.Commit(writeOfVersion(1, "first")))
		// Staging alone leaves the store as a pull does when it fails and its undo fails too.
		pull := pullWrite(1, 5, "pulled")
		must(t, s.stage(&pull))
		must(t, s.Commit(writeOfVersion(2, "second")))
	})
	withStore(t, dir, func(s *Store) {
		if events, err := s.Events(1, 0); err != nil || len(events) != 2 {
			t.Errorf("the log of version 2 has %d events (%v)", len(events), err)
		}
	})
}
