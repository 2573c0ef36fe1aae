package screens

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stepseal/stepseal/cmd/internal/rig"
)

// The test presses only the keys that the screen names, on a machine with no agent and no git identity.
func TestTheDemoKeepsADecisionCatchesACheatAndLands(t *testing.T) {
	t.Parallel()
	w := rig.New(t)
	w.Write(filepath.Join(w.Home, ".gitconfig"), "[user]\n\tuseConfigOnly = true\n")
	dir := w.Path("../demo")
	term := w.OpenSized(narrow, "demo", dir)
	t.Cleanup(func() { w.Must("--workspace", dir, "host", "stop", "--force") })

	term.WaitFor("Press Enter, and Ada begins.")
	term.Type(rig.Enter)
	term.WaitFor("Type A or B, and press Enter.")
	term.Type("b" + rig.Enter)
	term.WaitFor(`Press Ctrl+\ and then y`)
	term.WaitFor("y switch to Bob")
	term.Leader("y")
	term.WaitFor("Press Enter, and Bob does the last step.")
	term.WaitFor("and said: B")
	term.Type(rig.Enter)

	term.WaitFor(`Press Ctrl+\ and then i`)
	term.WaitFor("1 waiting")
	term.Leader("i")
	term.WaitFor("-sh todo.sh done 2")
	term.Type("x")
	term.WaitFor("The agent is told your reason.")
	term.Type(rig.Enter)

	term.WaitFor(`Press Ctrl+\ and then L`)
	term.WaitFor("3/3 sealed")
	term.Leader("L")
	term.WaitFor("┌ Land")
	term.WaitFor("main gets 3 commits")
	term.Type("y")
	term.WaitGone("┌ Land") // The dialog takes the keys until the landing is over, which is after main has moved.
	term.Type(rig.Enter)
	term.WaitFor("The work is in main. Your decision outlived")

	if changed := w.Git("-C", dir, "diff", "--name-only", "main~3", "main"); changed != "todo.sh\ntodo.txt" {
		t.Errorf("main has changes in %q, want only the script and the list", changed)
	}
	done := w.Sh("cd ../demo; git switch --quiet main; sh todo.sh done 1; cat todo.txt.done")
	if strings.TrimSpace(done) != "Water the plants" {
		t.Errorf("the user chose to keep finished items, and todo.txt.done holds %q", done)
	}
}

func TestTheDemoSaysSoWhenACheckCannotRun(t *testing.T) {
	t.Parallel()
	w := rig.New(t)
	if err := os.Remove(filepath.Join(w.Bin, "mktemp")); err != nil { // The second step's check needs it.
		t.Fatal(err)
	}
	dir := w.Path("../demo")
	term := w.OpenSized(narrow, "demo", dir)
	t.Cleanup(func() { w.Must("--workspace", dir, "host", "stop", "--force") })

	term.WaitFor("Press Enter, and Ada begins.")
	term.Type(rig.Enter)
	term.WaitFor("The tour ends early, because s2 is not sealed. Its claim failed:")
	term.WaitFor("Delete the demo's folder")
	if strings.Contains(term.Text(), "Type A or B") {
		t.Error("the story went on")
	}
}
