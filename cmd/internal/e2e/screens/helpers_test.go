package screens

import (
	"fmt"
	"image"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/charmbracelet/x/ansi"

	"github.com/stepseal/stepseal/cmd/internal/fakeagent"
	"github.com/stepseal/stepseal/cmd/internal/rig"
	"github.com/stepseal/stepseal/handoff/view"
	"github.com/stepseal/stepseal/session/api"
	"github.com/stepseal/stepseal/session/api/pane"
)

var narrow = pane.Size{Cols: 80, Rows: 24}

// newPlannedWorld creates a repository with a task of two steps. The first step's check needs hello.txt.
func newPlannedWorld(t *testing.T) *rig.World {
	t.Helper()
	t.Parallel()
	w := rig.New(t)
	w.Write("notes.txt", "first line\n")
	w.Commit("Begin")
	w.Must("task", "create", "--title", "Greet", "--objective", "Say hello", "--constraint", "Be brief", "--scope", "*.txt")
	w.Must("step", "add", "English", "--check", "test -f hello.txt || { echo no greeting $((6*7)); exit 1; }")
	w.Must("step", "add", "Proofread")
	return w
}

// openShell opens the workbench on a shell that is reading its input.
func openShell(w *rig.World) *rig.Terminal {
	term := w.Open("shell")
	wantShellResponds(term, 100)
	return term
}

// openFakeAgent opens a narrow workbench on the fake agent, at its empty prompt.
func openFakeAgent(w *rig.World, claude *fakeagent.Program) (*rig.Terminal, *fakeagent.Agent) {
	term := w.OpenSized(narrow, "claude")
	agent := claude.Next()
	agent.Boot()
	term.WaitFor("idle")
	return term, agent
}

// click clicks the left mouse button on a text, and waits for the screen to show an effect. The
// screen may shift before the click arrives, so click aims again whenever the text has moved.
func click(t *testing.T, term *rig.Terminal, text, effect string) {
	t.Helper()
	var aim image.Point // The terminal counts from 1, so this is nowhere.
	rig.Eventually(t, fmt.Sprintf("a click on %q to show %q", text, effect), func() bool {
		shown := term.Text()
		if aim != (image.Point{}) && strings.Contains(shown, effect) {
			return true
		}
		before, _, found := strings.Cut(shown, text)
		place := image.Pt(ansi.StringWidth(before[strings.LastIndexByte(before, '\n')+1:])+1, strings.Count(before, "\n")+1)
		if found && place != aim {
			aim = place
			term.Type(fmt.Sprintf("\x1b[<0;%d;%dM\x1b[<0;%[1]d;%[2]dm", aim.X, aim.Y))
		}
		return false
	})
}

// awaitFile waits until a file that matches a glob holds text.
func awaitFile(t *testing.T, w *rig.World, glob, text string) {
	t.Helper()
	rig.Eventually(t, fmt.Sprintf("%s to hold %q", glob, text), func() bool {
		paths, _ := filepath.Glob(glob)
		return slices.ContainsFunc(paths, func(path string) bool { return strings.Contains(w.Read(path), text) })
	})
}

// wantShellResponds checks that typing reaches the shell. It waits for the result of a calculation, which an echo of
// the keys could not show.
func wantShellResponds(term *rig.Terminal, n int) {
	term.Type(fmt.Sprintf("echo got-$((%d-1))\r", n+1))
	term.WaitFor(fmt.Sprintf("got-%d", n))
}

func sessions(w *rig.World) []api.Session { return rig.JSON[[]api.Session](w, "session", "list") }

// awaitSteps waits until there is a task, and it lists these steps, each as "title status".
func awaitSteps(t *testing.T, w *rig.World, want ...string) {
	t.Helper()
	rig.Eventually(t, fmt.Sprintf("the steps to be %q", want), func() bool {
		if !w.HasTask() {
			return false
		}
		var got []string
		for _, s := range rig.JSON[view.Task](w, "task", "show").Steps {
			got = append(got, s.Title+" "+string(s.Status))
		}
		return slices.Equal(got, want)
	})
}

func expectExit(t *testing.T, term *rig.Terminal, code int, message string) {
	t.Helper()
	if got := term.Wait(); got != code {
		t.Errorf("exit code %d, want %d", got, code)
	}
	term.WaitFor(message)
}
