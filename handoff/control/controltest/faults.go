package controltest

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	"github.com/stepseal/stepseal/handoff/contract"
	"github.com/stepseal/stepseal/handoff/control"
)

// FaultyStore is the real store, with faults that a test can switch on while nothing else uses it.
type FaultyStore struct {
	control.Store
	// BeforeCommit, if set, can fail a write.
	BeforeCommit func(control.Write) error
	// TicketsErr and WorktreeErr, if set, are returned by those reads.
	TicketsErr, WorktreeErr error
}

// Commit implements [control.Store].
func (s *FaultyStore) Commit(w control.Write) error {
	if s.BeforeCommit != nil {
		if err := s.BeforeCommit(w); err != nil {
			return err
		}
	}
	return s.Store.Commit(w)
}

// Tickets implements [control.Store].
func (s *FaultyStore) Tickets(task contract.TaskID) ([]contract.Ticket, error) {
	if s.TicketsErr != nil {
		return nil, s.TicketsErr
	}
	return s.Store.Tickets(task)
}

// Worktree implements [control.Store].
func (s *FaultyStore) Worktree(id string) (control.WorktreeRecord, error) {
	if s.WorktreeErr != nil {
		return control.WorktreeRecord{}, s.WorktreeErr
	}
	return s.Store.Worktree(id)
}

// BreakGit makes git fail whenever its arguments contain text, until the test
// ends. It changes PATH, so the test cannot be parallel.
func BreakGit(t *testing.T, text string) {
	t.Helper()
	git, err := exec.LookPath("git")
	Must(t, err)
	dir := t.TempDir()
	script := fmt.Sprintf("#!/bin/sh\ncase \"$*\" in *'%s'*) echo 'fatal: broken for a test' >&2; exit 128;; esac\nexec '%s' \"$@\"\n", text, git)
	Must(t, os.WriteFile(filepath.Join(dir, "git"), []byte(script), 0o755))
	t.Setenv("PATH", dir+string(filepath.ListSeparator)+os.Getenv("PATH"))
}
