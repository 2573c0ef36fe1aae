package screens

import (
	"testing"

	"github.com/stepseal/stepseal/cmd/internal/rig"
	"github.com/stepseal/stepseal/handoff/view"
)

func TestLessonsAreKeptAndTrustedByKeys(t *testing.T) {
	w := newPlannedWorld(t)
	w.Must("note", "failure", "Shouting")
	term := openShell(w)
	term.Leader("l")
	term.WaitFor("No lessons yet")
	term.Leader("txy")
	term.WaitFor("offers its notes as lessons")
	term.Leader("i")
	term.WaitFor("approving keeps it")
	term.Type("y")
	term.WaitFor("Approved “")

	w.Write(".stepseal/lessons/a-colleague.md", "Greet before noon\n")
	term.Leader("l")
	term.WaitFor("Did not work: Shouting")
	term.WaitFor("unreviewed here")
	term.Type("y")
	term.WaitGone("unreviewed here")
	term.Type("aSmile\r\r*.txt\r")
	term.WaitFor("Commit it to share it.")
	kept := rig.JSON[[]view.Lesson](w, "lesson", "list")
	if len(kept) != 3 || kept[0].Unreviewed || len(kept[2].Paths) != 1 {
		t.Errorf("the lessons are %+v", kept)
	}
}
