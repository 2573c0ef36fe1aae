package sessions

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stepseal/stepseal/cmd/internal/rig"
	"github.com/stepseal/stepseal/session/api"
)

func TestASealByApprovalReachesTheSession(t *testing.T) {
	t.Parallel()
	s := newPlannedFixture(t, "")
	s.Must("task", "edit", "--scope", "hello.txt")
	s.startAgent()
	s.Write("hello.txt", "hello\n")
	s.Write("stray.txt", "out of scope\n")
	if r := s.Run("step", "verify", "s1"); r.Exit != 4 {
		t.Fatalf("the seal did not wait for a person: exit %d\n%s", r.Exit, r.Stdout)
	}

	s.Must("approve", "--all")
	s.Must("session", "stop") // A session has handled its events by the time that it has stopped.
	stateDir := rig.JSON[api.Host](s.World, "host", "status").StateDir
	wantIn(t, s.Read(filepath.Join(stateDir, "proofs.json")), "step sealed")
}

func TestAWriteReadsNoOtherWorktree(t *testing.T) {
	t.Parallel()
	s := newFixture(t, "")
	log := s.Path("../git.log")
	logGitFolders(t, s.World, log)
	s.Must("task", "create", "--title", "Here", "--objective", "Work here")
	s.Git("worktree", "add", "--quiet", "../elsewhere")
	s.Must("--workspace", "../elsewhere", "task", "create", "--title", "There", "--objective", "Work there")
	s.Must("host", "stop")

	// This gives the other worktree a board, and reads none of its files.
	s.Must("--workspace", "../elsewhere", "task", "list")
	s.Write(log, "")
	for i := range 5 {
		s.Must("note", "risk", fmt.Sprint("Risk ", i))
	}
	s.Must("host", "stop")

	folders := s.Read(log)
	if !strings.Contains(folders, "/repo\n") || strings.Contains(folders, "/elsewhere\n") {
		t.Errorf("git ran in:\n%s", folders)
	}
}

// logGitFolders replaces git with a script that first logs the folder that it runs in.
func logGitFolders(t *testing.T, w *rig.World, log string) {
	t.Helper()
	git, err := exec.LookPath("git")
	if err != nil {
		t.Fatal(err)
	}
	link := filepath.Join(w.Bin, "git")
	if err := os.Remove(link); err != nil {
		t.Fatal(err)
	}
	script := fmt.Sprintf("#!/bin/sh\npwd >>'%s'\nexec '%s' \"$@\"\n", log, git)
	if err := os.WriteFile(link, []byte(script), 0o755); err != nil {
		t.Fatal(err)
	}
}
