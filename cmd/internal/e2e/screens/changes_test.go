package screens

import (
	"strings"
	"testing"

	"github.com/stepseal/stepseal/cmd/internal/fakeagent"
	"github.com/stepseal/stepseal/cmd/internal/rig"
)

func TestGoToTheAgentThatFinishedThenCommentOnItsTurnAndUndoIt(t *testing.T) {
	w := newPlannedWorld(t)
	claude := fakeagent.Install(t, w)
	term, first := openFakeAgent(w, claude)
	first.Prompt("Edit the notes")
	w.Write("notes.txt", "first line\nby the first\n")
	first.Finish("Done.")

	w.Git("worktree", "add", "--quiet", "../search")
	w.Must("--workspace", "../search", "session", "start", "claude")
	second := claude.Next()
	second.Dir = w.Path("../search")
	second.Boot()
	second.Prompt("Speed up the search")
	term.WaitFor("● search")
	w.Write("../search/notes.txt", "first word\n")
	second.Finish("Done.")
	term.WaitFor("✓ search")
	term.WaitFor("“Speed up the search” has also changed notes.txt")

	term.Leader("j")
	term.WaitFor("“Greet” has also changed notes.txt")
	term.Leader("e")
	term.WaitFor("1 +first word")
	term.Type("GcKeep the line" + rig.Enter + "s" + rig.Enter)
	second.AwaitTyped("1. notes.txt:1 `first word`")
	if told := second.Prompt("Keep the line"); !strings.Contains(told, "has also changed notes.txt") {
		t.Errorf("the agent was told %q", told)
	}
	second.Finish("No.")
	term.WaitFor("Sent 1 comment")

	w.Must("--workspace", "../search", "session", "wait")
	term.Leader("U")
	term.WaitFor("change     notes.txt")
	term.Type("y")
	term.WaitFor("Undid the turn")
	if text := w.Read("../search/notes.txt"); text != "first line\n" {
		t.Errorf("after the undo, the file holds %q", text)
	}
}
