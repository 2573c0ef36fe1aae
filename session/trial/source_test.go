package trial

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/stepseal/stepseal/handoff/proc/proctest"
	"github.com/stepseal/stepseal/handoff/workspace"
)

// failGitCommand puts a git on the PATH that fails whenever one of its arguments is subcommand.
func failGitCommand(t *testing.T, subcommand string) {
	t.Helper()
	realGit, err := exec.LookPath("git")
	must(t, err)
	bin := t.TempDir()
	const script = "#!/bin/sh\ncase \" $* \" in *' %s '*) echo 'fatal: broken' >&2; exit 128;; esac\nexec '%s' \"$@\"\n"
	writeFile(t, filepath.Join(bin, "git"), fmt.Sprintf(script, subcommand, realGit))
	t.Setenv("PATH", bin+string(os.PathListSeparator)+os.Getenv("PATH"))
}

func TestHeldOutTestsAreNotPresumedHiddenWhenGitCannotListFiles(t *testing.T) {
	dir := t.TempDir()
	writeFile(t, filepath.Join(dir, "repo/tests/secret"), "exit 1")
	must(t, workspace.Init(t.Context(), filepath.Join(dir, "repo"), "Begin"))
	suite := strings.NewReplacer(
		`repo = "~/project"`, "repo = \"repo\"\ncommit = \"main\"",
		`held_out = "tests"`, `held_out = "repo/tests"`,
	).Replace(goodSuite)

	failGitCommand(t, "ls-tree")
	if _, err := openTrial(t, dir, suite); err == nil || !strings.Contains(err.Error(), "broken") {
		t.Errorf("the task's commit holds its held-out tests, and opening the trial gave %v", err)
	}
}

func TestTheSuitesHistoryIsHiddenEvenWhenGitCannotReadIt(t *testing.T) {
	repo, err := filepath.EvalSymlinks(t.TempDir())
	must(t, err)
	must(t, workspace.Init(t.Context(), repo, "Begin"))

	failGitCommand(t, "rev-parse")
	trial, err := openTrial(t, filepath.Join(repo, "suite"), goodSuite)
	must(t, err)
	if !slices.Contains(trial.hiddenPaths, filepath.Join(repo, ".git")) {
		t.Errorf("only these paths are hidden: %v", trial.hiddenPaths)
	}
}

func TestHeldOutTestsAreNotCopiedThroughALinkThatCannotBeRemoved(t *testing.T) {
	proctest.Unprivileged(t, func() {
		tests := t.TempDir()
		work := t.TempDir()
		elsewhere := t.TempDir()
		writeFile(t, filepath.Join(tests, "linked/a"), "held out")
		must(t, os.Symlink(elsewhere, filepath.Join(work, "linked")))
		must(t, os.Chmod(work, 0o500))
		t.Cleanup(func() { must(t, os.Chmod(work, 0o700)) })

		if err := (&source{heldOut: tests}).overlayHeldOut(work); err == nil {
			t.Error("the link could not be removed, and there was no error")
		}
		if leaked, _ := os.ReadDir(elsewhere); len(leaked) > 0 {
			t.Error("a test was written through the link")
		}
	})
}
