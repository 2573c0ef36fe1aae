package changes

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stepseal/stepseal/handoff/contract"
	"github.com/stepseal/stepseal/handoff/control/controltest"
	"github.com/stepseal/stepseal/handoff/fault"
	"github.com/stepseal/stepseal/handoff/verify"
	"github.com/stepseal/stepseal/handoff/view"
)

func TestMain(m *testing.M) { controltest.Main(m) }

// playTurn runs a script as one turn of an agent.
func playTurn(t *testing.T, repo *controltest.Repo, script string) {
	t.Helper()
	open, err := BeginTurn(t.Context(), repo.Controller, repo.Agent)
	controltest.Must(t, err)
	repo.Sh(script)
	controltest.Must(t, open.End(t.Context(), repo.Controller, repo.Agent))
}

func undo(t *testing.T, repo *controltest.Repo, opts UndoOptions) view.TurnApplied {
	t.Helper()
	applied, err := Undo(t.Context(), repo.Controller, repo.Person, opts)
	controltest.Must(t, err)
	return applied
}

func wantShown(t *testing.T, repo *controltest.Repo, selected Selection, want string) {
	t.Helper()
	shown, err := Show(t.Context(), repo.Controller, repo.Person, selected)
	controltest.Must(t, err)
	var names []string
	for _, file := range shown.Files {
		names = append(names, file.Name())
	}
	if got := strings.Join(names, " "); got != want {
		t.Errorf("%+v shows %q as %q, want %q", selected, got, shown.Title, want)
	}
}

func wantOutput(t *testing.T, repo *controltest.Repo, script, want string) {
	t.Helper()
	if got := repo.Sh(script); got != want {
		t.Errorf("%s printed %q, want %q", script, got, want)
	}
}

func TestATurnHoldsOnlyItsOwnChangesAndLeavesTheHistoryAlone(t *testing.T) {
	repo := controltest.WithSteps(t, "true")
	playTurn(t, repo, "echo 1 >first")
	repo.Sh("echo mine >between")
	playTurn(t, repo, "echo 2 >second")
	playTurn(t, repo, "true")

	wantShown(t, repo, Selection{}, "second")
	wantShown(t, repo, Selection{Span: view.SpanTurn, Turn: 1}, "first")
	state, err := repo.ReadState(t.Context(), repo.Person)
	controltest.Must(t, err)
	if state.Drift.Checkpoint != 1 || len(state.Drift.Files) != 3 || state.Task.Version != 1 {
		t.Errorf("the task is at version %d, with the drift %+v", state.Task.Version, state.Drift)
	}
}

func TestUndoKeepsLaterEditsAndRedoBringsBackTheExactFiles(t *testing.T) {
	repo := controltest.WithSteps(t, "true")
	repo.Sh("seq 9 >list; echo old >gone; echo '*.txt text' >.gitattributes")
	playTurn(t, repo, `sed 1s/1/one/ list >new; mv new list; rm gone; printf 'a\r\n' >made.txt; chmod 640 made.txt`)
	repo.Sh("echo ten >>list; git gc --quiet --prune=now")

	undo(t, repo, UndoOptions{DryRun: true})
	wantOutput(t, repo, "head -n 1 list", "one")
	undo(t, repo, UndoOptions{})
	wantOutput(t, repo, "head -n 1 list; tail -n 1 list; cat gone; test ! -e made.txt", "1\nten\nold")
	if told := repo.Bulletins.For(repo.Worktree.ID)["turn-1"]; !strings.Contains(told, "undid") || !strings.Contains(told, "made.txt") {
		t.Errorf("agents are told %q", told)
	}

	undo(t, repo, UndoOptions{Redo: true})
	wantOutput(t, repo, "head -n 1 list; tail -n 1 list; test ! -e gone; ls -l made.txt | cut -c 1-10; tr '\\r' R <made.txt", "one\nten\n-rw-r-----\naR")
}

func TestATurnThatMakesAFolderHugeDeletesNothing(t *testing.T) {
	repo := controltest.WithSteps(t, "true")
	repo.Sh("mkdir node_modules; echo early >node_modules/early")
	playTurn(t, repo, "echo 1 >file; i=0; while [ $i -le 1000 ]; do : >node_modules/$i; i=$((i + 1)); done")
	wantShown(t, repo, Selection{}, "file")
	undo(t, repo, UndoOptions{})
	wantOutput(t, repo, "test ! -e file && cat node_modules/early", "early")
}

func TestUndoGoesBackTurnByTurn(t *testing.T) {
	repo := controltest.WithSteps(t, "true")
	playTurn(t, repo, "echo 1 >file")
	playTurn(t, repo, "echo 2 >file")
	undo(t, repo, UndoOptions{})
	undo(t, repo, UndoOptions{})
	if _, err := Undo(t.Context(), repo.Controller, repo.Person, UndoOptions{}); !fault.Is(err, fault.NotFound) {
		t.Errorf("a third undo gave %v", err)
	}
	undo(t, repo, UndoOptions{Redo: true})
	wantOutput(t, repo, "cat file", "1")
}

func TestUndoRefusesAConflictAndAnAgent(t *testing.T) {
	repo := controltest.WithSteps(t, "true")
	playTurn(t, repo, "echo theirs >shared; echo other >other")
	if _, err := Undo(t.Context(), repo.Controller, repo.Agent, UndoOptions{}); !fault.Is(err, fault.Forbidden) {
		t.Errorf("an agent's undo gave %v", err)
	}
	repo.Sh("echo mine >shared")
	if _, err := Undo(t.Context(), repo.Controller, repo.Person, UndoOptions{}); !fault.Is(err, fault.Conflict) {
		t.Errorf("undoing an edited file gave %v", err)
	}
	wantOutput(t, repo, "cat shared other", "mine\nother")
}

func TestUndoKeepsAFileThatTheTurnOnlyStoppedIgnoring(t *testing.T) {
	repo := controltest.WithSteps(t, "true")
	repo.Sh("echo notes >.gitignore; echo precious >notes")
	playTurn(t, repo, ": >.gitignore")
	undo(t, repo, UndoOptions{})
	wantOutput(t, repo, "cat .gitignore notes", "notes\nprecious")
}

func TestOthersCommitsAreNotPartOfATurn(t *testing.T) {
	repo := controltest.WithSteps(t, "true")
	repo.Sh(`git clone --quiet . ../theirs; cd ../theirs; echo 1 >upstream; git add .
		git -c user.name=Kim -c user.email=kim@example.com commit --quiet -m Upstream`)
	playTurn(t, repo, "git pull --quiet --ff-only ../theirs; echo 1 >own")
	wantShown(t, repo, Selection{Span: view.SpanTurn}, "own")
	wantShown(t, repo, Selection{Span: view.SpanTask}, "own")
	undo(t, repo, UndoOptions{})
	wantOutput(t, repo, "test ! -e own; cat upstream", "1")
}

func TestOnlyTheLatestTurnsAreKept(t *testing.T) {
	repo := controltest.WithSteps(t, "true")
	for i := range KeptTurns + 2 {
		playTurn(t, repo, fmt.Sprintf("echo %d >file", i))
	}
	turns, err := Turns(repo.Controller, repo.Person)
	controltest.Must(t, err)
	if len(turns) != KeptTurns || turns[0].Number != 3 {
		t.Errorf("%d turns are kept, from turn %d", len(turns), turns[0].Number)
	}
	wantOutput(t, repo, "git for-each-ref | grep -c /turns/", fmt.Sprint(KeptTurns))
}

func TestAStepShowsTheWorkThatItsSealAdded(t *testing.T) {
	repo := controltest.WithSteps(t, "test -f a", "test -f b", "test -f c")
	verifier := verify.New(repo.Controller)
	t.Cleanup(verifier.Close)
	for _, name := range []string{"a", "b"} {
		playTurn(t, repo, "echo 1 >"+name)
		_, err := verifier.Verify(t.Context(), repo.Person, verify.Request{})
		controltest.Must(t, err)
	}
	wantShown(t, repo, Selection{Span: view.SpanStep}, "b")
	if applied := undo(t, repo, UndoOptions{DryRun: true}); len(applied.Sealed) != 1 {
		t.Errorf("the undo names the seals %q", applied.Sealed)
	}

	repo.Sh("echo 3 >c")
	wantShown(t, repo, Selection{Span: view.SpanStep}, "c")
	wantShown(t, repo, Selection{Span: view.SpanStep, Step: 1}, "a")
	wantShown(t, repo, Selection{Span: view.SpanTask}, "a b c")
	sealed, err := SealedPaths(t.Context(), repo.Controller, repo.Worktree, new(repo.Contract()))
	if err != nil || contract.Join(sealed) != "a, b" {
		t.Errorf("the sealed files are %q, %v", sealed, err)
	}
}

func TestCommentsAreKeptUntilTheyArrive(t *testing.T) {
	repo := controltest.WithSteps(t, "true")
	for _, comment := range []view.Comment{
		{Path: "b.go", Line: 7, Removed: true, Code: "\tif `x` {", Text: "Keep this\x1b[2J"},
		{Path: "a.go", Text: "Split it"},
		{ID: 2, Text: "Split this file"},
	} {
		_, err := SaveComment(repo.Controller, repo.Person, comment)
		controltest.Must(t, err)
	}
	errBusy := errors.New("busy")
	if _, err := SendComments(repo.Controller, repo.Person, func(string) error { return errBusy }); !errors.Is(err, errBusy) {
		t.Fatalf("a failed send gave %v", err)
	}

	var message string
	_, err := SendComments(repo.Controller, repo.Person, func(text string) error {
		message = text
		return nil
	})
	controltest.Must(t, err)
	if want := "\n\n1. a.go\nSplit this file\n\n2. b.go, removed line 7 `` if `x` { ``\nKeep this"; !strings.HasSuffix(message, want) {
		t.Errorf("the message is %q", message)
	}
	if left, err := Comments(repo.Controller, repo.Person); err != nil || len(left) > 0 {
		t.Errorf("after sending, the comments are %v, %v", left, err)
	}
}

// The agent waits at both ends of a turn, and in a large repository a scan takes seconds.
func TestATurnInAWatchedTreeNeedsNoScan(t *testing.T) {
	repo := controltest.WithSteps(t, "true")
	tracker := repo.Trackers.For(repo.Worktree)
	t.Cleanup(tracker.Reset)
	tracker.SetOn(true)
	if _, err := tracker.Status(t.Context(), repo.Worktree); err != nil {
		t.Skipf("files cannot be watched here: %v", err)
	}
	playTurn(t, repo, "echo 1 >first")
	repo.Sh("echo mine >between")

	trace := filepath.Join(t.TempDir(), "trace")
	t.Setenv("GIT_TRACE2", trace)
	playTurn(t, repo, "echo 2 >second")
	commands, err := os.ReadFile(trace)
	controltest.Must(t, err)
	if !strings.Contains(string(commands), "commit-tree") || strings.Contains(string(commands), "write-tree") {
		t.Errorf("git ran these:\n%s", commands)
	}

	undo(t, repo, UndoOptions{})
	wantOutput(t, repo, "cat first between; test ! -e second", "1\nmine")
}
