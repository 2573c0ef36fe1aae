package screens

import (
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/stepseal/stepseal/cmd/internal/fakeagent"
	"github.com/stepseal/stepseal/cmd/internal/rig"
	"github.com/stepseal/stepseal/session/api"
)

// spareHarness configures a second harness, which prints how it was started.
const spareHarness = `[harness.spare]
command = ["sh", "-c", "echo spare is up as [$0]; cat", "{model}"]
models = ["large", "small"]`

func TestCompactionIsAnnouncedAndOneKeyPutsItOff(t *testing.T) {
	w := newPlannedWorld(t)
	term, agent := openFakeAgent(w, fakeagent.Install(t, w))
	term.WaitFor("○ idle · ctx unknown")
	agent.Prompt("Go on")
	agent.ReportState("working")
	agent.ReportContext(120_000, 200_000)
	term.WaitFor("● working · ctx 60%")
	term.WaitFor("The context will be compacted")
	term.WaitFor("y put it off")
	term.Type("yes")
	agent.AwaitTyped("yes")
	term.Leader("y")
	term.WaitFor("Compaction is put off.")
	term.WaitGone("The context will be compacted")

	agent.Compact()
	term.Leader("h")
	term.WaitFor("the context was compacted")
}

func TestCompactionThatDoesNotHelpOffersAFreshSession(t *testing.T) {
	w := newPlannedWorld(t)
	claude := fakeagent.Install(t, w)
	term, agent := openFakeAgent(w, claude)
	agent.Turn("Go on", "Done.")
	agent.ReportContext(150_000, 200_000)
	agent.AwaitTyped("/compact")
	agent.Compact()
	agent.Turn("And more", "Done.")
	agent.ReportContext(140_000, 200_000)
	term.WaitFor("y start afresh in Claude Code")
	term.Leader("y")
	if next := claude.Next(); next.ResumedID() != "" || !strings.Contains(next.Boot(), "Say hello") {
		t.Errorf("it was started with %q, or without the packet", next.Args)
	}
}

func TestLimitShowsItsResetAndOneKeySwitches(t *testing.T) {
	w := newPlannedWorld(t)
	w.Configure(spareHarness)
	term, agent := openFakeAgent(w, fakeagent.Install(t, w))
	reset := time.Now().Add(2 * time.Hour)
	agent.ReportQuota(91, reset)
	term.WaitFor("has used 91% of its quota")
	term.Leader("x")
	term.WaitFor("English (s1)")

	agent.Prompt("Go on")
	agent.HitLimit(reset)
	term.WaitFor("⊘ limited until")
	term.WaitFor("hit its usage limit, which resets at " + reset.Format("15:04"))
	term.WaitFor("y switch to spare")
	term.Leader("y")
	term.WaitFor("spare is up")
	term.WaitGone("usage limit")
	term.Leader("h")
	term.WaitFor("handoff from claude-code to spare")
}

func TestFailedLaunchHasAWayBack(t *testing.T) {
	w := newPlannedWorld(t)
	w.Configure("[harness.broken]\ncommand = [\"sh\", \"-c\", \"echo not logged in; exit 3\"]")
	claude := fakeagent.Install(t, w)
	term, agent := openFakeAgent(w, claude)
	agent.Turn("Go on", "Done.")
	term.Leader("s" + rig.Enter)
	term.WaitFor("not logged in")
	term.WaitFor("exited with code 3 before its first turn")
	term.WaitFor("y go back to Claude Code")
	term.Leader("y")
	if got := claude.Next().ResumedID(); got != agent.Conversation {
		t.Errorf("resumed %q, want %q", got, agent.Conversation)
	}
}

func TestExitOffersARestart(t *testing.T) {
	w := newPlannedWorld(t)
	claude := fakeagent.Install(t, w)
	term, agent := openFakeAgent(w, claude)
	agent.Exit(137)
	term.WaitFor("✗ Claude Code exited with code 137")
	term.WaitFor("y restart Claude Code")
	term.Leader("y")
	claude.Next().Boot()
	term.WaitFor("○ idle")
}

// killHostAfterSaving kills the host once it has saved text from the agent's screen.
func killHostAfterSaving(t *testing.T, w *rig.World, text string) {
	t.Helper()
	host := rig.JSON[api.Host](w, "host", "status")
	awaitFile(t, w, host.StateDir+"/worktrees/*/session.json", text)
	if err := syscall.Kill(host.PID, syscall.SIGKILL); err != nil {
		t.Fatal(err)
	}
}

func TestLostSessionShowsItsScrollbackAndResumes(t *testing.T) {
	w := newPlannedWorld(t)
	claude := fakeagent.Install(t, w)
	term, agent := openFakeAgent(w, claude)
	agent.Turn("Go on", "Done.")
	agent.Print("the oldest line" + strings.Repeat("\r\n.", 60) + "\r\nthe newest line")
	killHostAfterSaving(t, w, "the newest line")
	term.Wait()

	term = w.OpenSized(narrow, "claude")
	term.WaitFor("✗ lost")
	term.WaitFor("the newest line")
	term.Leader("[g")
	term.WaitFor("the oldest line")
	term.Type("q")
	term.WaitFor("y resume Claude Code")
	term.Leader("y")
	if got := claude.Next().ResumedID(); got != agent.Conversation {
		t.Errorf("resumed %q, want %q", got, agent.Conversation)
	}
}

func TestSwitchMenuChoosesAModelAndKnowsWhatCanResume(t *testing.T) {
	w := newPlannedWorld(t)
	w.Configure(spareHarness)
	claude := fakeagent.Install(t, w)
	term, agent := openFakeAgent(w, claude)
	agent.Turn("Go on", "Done.")
	term.Leader("smm")
	term.WaitFor("○ default  ○ large  ● small")
	term.WaitFor(" kB")
	term.Type(rig.Enter)
	term.WaitFor("spare is up as [small]")

	term.Leader("s")
	term.WaitFor("resumable")
	term.Type("fMmine\r\r")
	if next := claude.Next(); next.ResumedID() != "" || !strings.Contains(strings.Join(next.Args, " "), "mine") {
		t.Errorf("it was started with %q", next.Args)
	}
}

func TestRedCheckCancelsASwitchThatVerifies(t *testing.T) {
	w := newPlannedWorld(t)
	term := openShell(w)
	w.Write("draft.txt", "unfinished\n")
	term.WaitFor("1 file unverified")
	term.Leader("s" + rig.Tab + rig.Enter)
	term.WaitFor("The switch is cancelled")
	term.Type(rig.Escape)
	term.WaitGone("Switch from")
	wantShellResponds(term, 200)
	term.WaitFor("got-100")
}
