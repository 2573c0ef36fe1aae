package screens

import (
	"testing"

	"github.com/stepseal/stepseal/cmd/internal/rig"
)

func TestVerifyShowsRedThenGreen(t *testing.T) {
	w := newPlannedWorld(t)
	term := openShell(w)
	term.Leader("v")
	term.WaitFor("✗ English")
	term.Leader("o")
	term.WaitFor("no greeting 42")
	w.Write("hello.txt", "hello\n")
	term.Leader("v")
	term.WaitFor("✓ English")

	term.Leader(rig.Tab + "y")
	term.WaitFor("2/2 sealed")
	term.Leader("f")
	term.WaitFor("Run every check again")
	term.Type("y")
	term.WaitFor("✓ done")
}

func TestRunningCheckShowsItsOutputWhileTypingGoesOn(t *testing.T) {
	w := newPlannedWorld(t)
	w.Must("step", "edit", "s1", "--check", "echo compiling $((6*7)); until test -f ../go-on; do sleep 0.1; done")
	term := openShell(w)
	term.Leader("v")
	term.WaitFor("compiling 42")
	wantShellResponds(term, 200)
	w.Write("../go-on", "")
	term.WaitFor("1/2 sealed")
}

func TestFirstStepMakesATask(t *testing.T) {
	t.Parallel()
	w := rig.New(t)
	term := openShell(w)
	term.WaitFor("No task yet.")
	term.Leader("aShip it\r\r")
	term.Paste("Build\n")
	term.Type("\rtrue\r")
	term.Leader("v")
	term.WaitFor("Ship it · ")
	awaitSteps(t, w, "Build verified")
}

func TestStepsAreChangedInTheSidebar(t *testing.T) {
	w := newPlannedWorld(t)
	term := w.OpenSized(narrow, "shell")
	wantShellResponds(term, 200)
	term.Leader(rig.Tab)
	term.WaitFor("Be brief")
	term.Type("s" + "e, briefly\r\r" + "J")
	awaitSteps(t, w, "Proofread pending", "English, briefly active")
	term.Type("bno dictionary\r" + "kxy")
	awaitSteps(t, w, "Proofread dropped", "English, briefly blocked")
	term.Type("Gr")
	awaitSteps(t, w, "Proofread dropped", "English, briefly pending")
	term.Type(rig.Tab)
	wantShellResponds(term, 100)
}

func TestDriftOpensADiff(t *testing.T) {
	w := newPlannedWorld(t)
	term := openShell(w)
	w.Write("notes.txt", "second line\n")
	term.WaitFor("+1 −1")
	term.Leader(rig.Tab + rig.Down + rig.Down + rig.Enter)
	term.WaitFor("-first line")
	term.WaitFor("+second line")

	term.Leader("c")
	term.WaitFor("Earlier, and still unverified:")
	term.Leader(rig.Tab + rig.Down + rig.Down + rig.Enter)
	term.WaitFor("notes.txt, unverified")
	term.WaitFor("+second line")
}

func TestNoteReachesThePacket(t *testing.T) {
	term := openShell(newPlannedWorld(t))
	term.Leader("nf\rshouting\rtoo loud\r")
	term.WaitFor("tried shouting")
	term.Leader("p")
	term.WaitFor("What the next agent will be told")
	term.WaitFor("too loud")
}

func TestInbox(t *testing.T) {
	w := newPlannedWorld(t)
	term := openShell(w)
	w.Write("hello.txt", "hello\n")
	w.Write("stray.md", "not in scope\n")
	term.Leader("v")
	term.WaitFor("1 waiting for you")
	term.Leader("i")
	term.WaitFor("+not in scope")
	term.Type("xnot that\r")
	term.WaitGone("1 waiting for you")

	for _, approve := range []struct{ step, keys, sealed string }{{"s1", "y", "1/2 sealed"}, {"s2", "Ay", "2/2 sealed"}} {
		w.Write("stray.md", "on second thoughts\n")
		if r := w.Run("step", "claim", approve.step); r.Exit != 4 {
			t.Fatalf("claim %s: %+v", approve.step, r)
		}
		term.WaitFor("1 waiting for you")
		term.Leader("i" + approve.keys)
		term.WaitFor(approve.sealed)
		term.WaitGone("1 waiting for you")
	}
}

func TestHistoryRestoresACheckpoint(t *testing.T) {
	w := newPlannedWorld(t)
	term := openShell(w)
	w.Write("notes.txt", "worth keeping\n")
	term.Leader("c")
	term.WaitFor("Checkpoint c2 taken.")
	w.Write("notes.txt", "ruined\n")
	term.Leader("h" + rig.Enter)
	term.WaitFor("+worth keeping")
	term.Type("qd")
	term.WaitFor("+ruined")
	term.Type("qr")
	term.WaitFor("Change 1 file back to c2?")
	term.Type("y")
	term.WaitFor("To undo that, restore c3.")
	if got := w.Read("notes.txt"); got != "worth keeping\n" {
		t.Errorf("notes.txt holds %q", got)
	}
}

func TestTasks(t *testing.T) {
	term := openShell(newPlannedWorld(t))
	term.Leader("taTidy up\r\r")
	term.WaitFor("Tidy up · main")
	term.Leader("t")
	term.WaitFor("sealed · t1")
	term.Type("G" + rig.Enter)
	term.WaitFor("Greet · main")
	term.Leader("tGp")
	term.WaitFor("○ paused")
	term.Type("Gxy")
	term.WaitFor("■ closed")
}

func TestActionListRunsWhatItFinds(t *testing.T) {
	term := openShell(newPlannedWorld(t))
	term.Leader("?compact")
	term.WaitFor("No agent is running.")
	term.Type("\x15checkp" + rig.Enter)
	term.WaitFor("Checkpoint c2 taken.")
}
