package screens

import (
	"strings"
	"testing"

	"github.com/stepseal/stepseal/cmd/internal/rig"
)

func TestDetachAndHangUpLeaveTheSessionRunning(t *testing.T) {
	w := newPlannedWorld(t)
	term := openShell(w)
	pid := sessions(w)[0].PID
	term.Leader("d")
	expectExit(t, term, 0, "Detached. Shell keeps running")

	term = w.Open()
	term.WaitFor("got-100")
	term.Hangup()

	term = w.Open("shell")
	wantShellResponds(term, 200)
	if got := sessions(w); len(got) != 1 || got[0].PID != pid {
		t.Errorf("the sessions are %+v, want only pid %d", got, pid)
	}
}

func TestQuitAsksFirst(t *testing.T) {
	w := newPlannedWorld(t)
	term := openShell(w)
	term.Leader("qn")
	wantShellResponds(term, 200)
	term.Leader("q")
	term.WaitFor("Stop Shell and quit?")
	term.Type("y")
	expectExit(t, term, 0, "Stopped Shell.")
	if got := sessions(w); len(got) != 0 {
		t.Errorf("still running: %+v", got)
	}
}

func TestHarnessThatIsNotInstalledStopsNothing(t *testing.T) {
	w := newPlannedWorld(t)
	term := openShell(w)
	term.Leader("s1" + rig.Enter)
	term.WaitFor("✗ Claude Code is not installed")
	term.WaitFor("npm install -g @anthropic-ai/claude-code")
	term.Type(rig.Escape)
	term.WaitGone("Switch from")
	wantShellResponds(term, 200)
	term.WaitFor("got-100")
}

func TestSwitchTypedInOneBreathParksTheWork(t *testing.T) {
	w := newPlannedWorld(t)
	term := openShell(w)
	w.Write("draft.txt", "unfinished\n")
	term.WaitFor("1 file unverified")
	term.Leader("s" + rig.Tab + rig.Tab + rig.Enter + "echo in-$STEPSEAL_SESSION\r")
	term.WaitFor("in-p2")
	if w.Exists("draft.txt") {
		t.Error("the unverified work is still in the tree")
	}
}

func TestAskingForAnotherHarnessOpensTheSwitchMenu(t *testing.T) {
	w := newPlannedWorld(t)
	w.Must("session", "start", "--", "sh", "-c", "echo the first agent; cat")
	term := w.Open("shell")
	term.WaitFor("the first agent")
	term.WaitFor("enter switch")
	term.Type(rig.Enter)
	wantShellResponds(term, 100)

	expectExit(t, w.Open("open", "--", "cat"), 3, "Shell is already running")
}

func TestPaneFollowsASwitchMadeElsewhere(t *testing.T) {
	w := newPlannedWorld(t)
	term := openShell(w)
	w.Must("switch", "shell")
	term.WaitGone("got-100")
	wantShellResponds(term, 200)
}

func TestExitedAgentKeepsItsScreen(t *testing.T) {
	w := newPlannedWorld(t)
	term := w.OpenSized(narrow, "open", "--", "sh", "-c", "echo last words; exit 7")
	term.WaitFor("exited with code 7")
	term.WaitFor("last words")
	term.Leader("s" + rig.Enter)
	wantShellResponds(term, 100)
	term.Type("exit\r")
	term.WaitFor("Shell exited")
	term.Leader("q")
	if code := term.Wait(); code != 0 {
		t.Errorf("exit code %d", code)
	}
}

func TestLostHostIsReported(t *testing.T) {
	w := newPlannedWorld(t)
	term := openShell(w)
	w.Must("host", "stop", "--force")
	expectExit(t, term, 1, "the host stopped")
	if strings.Contains(term.Text(), "Steps") {
		t.Error("the terminal is still on the workbench's screen")
	}
}

func TestKeysArriveByteForByte(t *testing.T) {
	w := newPlannedWorld(t)
	got := w.Path("../typed")
	term := w.Open("open", "--", "sh", "-c", `stty raw -echo; printf '\033[?2004h\033[>7ulistening'; cat > "$0"`, got)
	term.WaitFor("listening")
	keys := "é\x03\x1b[13;2u\x1b[A\x1b[200~\x1cq\x1b[201~"
	term.Type(keys + "\x1b[92;133u\x1b[92;133:3u\x1b[122u\x1b[122;1:3u" + "\x1c\x1c" + "\x1b")
	rig.Eventually(t, "the keys to arrive", func() bool { return w.Read(got) == keys+"\x1c\x1b" })
	term.WaitGone("Steps")
}

func TestLeaderCanBeRebound(t *testing.T) {
	w := newPlannedWorld(t)
	w.Write(w.Home+"/.config/stepseal/config.toml", "leader = \"ctrl+g\"\n")
	term := openShell(w)
	term.WaitFor("^G then")
	term.Type("\ad")
	expectExit(t, term, 0, "Detached.")
}

func TestZoomAndScrollback(t *testing.T) {
	term := openShell(newPlannedWorld(t))
	term.Leader("z")
	term.Type(`until [ "$(stty size)" = "44 160" ]; do sleep 0.1; done; awk 'BEGIN { while (i++ < 200) print "row", i }'` + "\r")
	term.WaitFor("row 200")
	term.WaitGone("got-100")
	term.Leader("[g")
	term.WaitFor("got-100")
	term.Type("q")
	term.WaitFor("row 200")
	wantShellResponds(term, 200)
}
