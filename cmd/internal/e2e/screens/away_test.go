package screens

import (
	"strings"
	"testing"

	"github.com/stepseal/stepseal/cmd/internal/fakeagent"
	"github.com/stepseal/stepseal/cmd/internal/rig"
)

// detach detaches, and waits until the host has noticed.
func detach(t *testing.T, w *rig.World, term *rig.Terminal) {
	t.Helper()
	term.Leader("d")
	term.Wait()
	awaitFile(t, w, w.Home+"/.local/state/stepseal/*/worktrees/*/left", "T")
}

func TestReturningTellsWhatWasMissed(t *testing.T) {
	w := newPlannedWorld(t)
	term := openShell(w)
	detach(t, w, term)
	w.Write("hello.txt", "hello\n")
	w.Must("step", "verify", "s1")
	w.Run("step", "claim", "s2")

	term = w.OpenSized(narrow)
	term.WaitFor("Since you left at")
	term.WaitFor("s1 sealed, 1 waiting for you.")
	wantShellResponds(term, 200)
	term.Leader("h")
	term.WaitFor("↑ since you left")
}

func TestNotifyRunsWhenSomethingWaits(t *testing.T) {
	w := newPlannedWorld(t)
	w.Configure(`notify = ["sh", "-c", "echo \"$0\" >> ../told", "{message}"]`)
	term, agent := openFakeAgent(w, fakeagent.Install(t, w))
	told := w.Path("../told")
	agent.Prompt("While you watch")
	term.WaitFor("working")
	agent.Finish("Done.")
	term.WaitFor("idle")
	agent.Run("stepseal step add 'Say $(it)' --check true")
	awaitFile(t, w, told, "stepseal: i1 waits for you")
	detach(t, w, term)
	agent.ShowDialog("May I?")
	awaitFile(t, w, told, "Claude Code is asking you something.")
	agent.Finish("Done.")
	awaitFile(t, w, told, "Claude Code has finished its turn.")
	if got := w.Read(told); strings.Count(got, "\n") != 3 || !strings.Contains(got, "$(it)") {
		t.Errorf("the user was told:\n%s", got)
	}
}

func TestEnterAttachesToAnotherWorktree(t *testing.T) {
	w := newPlannedWorld(t)
	other := w.Path("../search")
	w.Git("worktree", "add", "--quiet", other)
	w.Must("--workspace", other, "task", "create", "--title", "Search", "--objective", "Find things")
	term := openShell(w)
	term.Leader("t")
	term.WaitFor("no agent")
	w.Must("--workspace", other, "session", "start", "--", "sh", "-c", "echo over there; cat")
	term.WaitFor("sh · ? unknown")
	click(t, term, "in search", "›Search")
	term.Type(rig.Enter)
	term.WaitFor("Search · ")
	term.WaitFor("over there")
	term.Leader("aIndex\r\r")
	term.WaitFor("0/1 sealed")

	term.Leader("t")
	term.WaitFor("in search (here)")
	click(t, term, "in repo", "›Greet")
	term.Type(rig.Enter)
	term.WaitFor("got-100")
	wantShellResponds(term, 200)
	awaitSteps(t, w, "English pending", "Proofread pending")
	if got := sessions(w); len(got) != 2 {
		t.Errorf("the sessions are %+v", got)
	}
}

func TestNotifyNeedsNoSession(t *testing.T) {
	w := newPlannedWorld(t)
	w.Configure(`notify = ["sh", "-c", "echo \"$0\" >> ../told", "{message}"]`)
	w.Must("host", "stop")
	w.Env = append(w.Env, "CLAUDECODE=1")
	w.Must("step", "add", "French")
	awaitFile(t, w, w.Path("../told"), "i1 waits for you")
	w.Must("task", "create", "--title", "Wave", "--objective", "Say goodbye")
	awaitFile(t, w, w.Path("../told"), "i2 waits for you")
}
