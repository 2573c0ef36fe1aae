//go:build conformance

package conformance

import (
	"syscall"
	"testing"
	"time"

	"github.com/stepseal/stepseal/cmd/internal/mockmodel"
	"github.com/stepseal/stepseal/cmd/internal/rig"
	"github.com/stepseal/stepseal/session/api"
)

// TestNativeSessions follows one conversation, begun without stepseal, through
// every way of returning to it.
func TestNativeSessions(t *testing.T) {
	forAgents(t, allAgents(), func(s *story, a *agent) {
		const opening, lastWords = "Write an English greeting", "Checking the greeting now."
		a.personalise()

		// The agent runs alone, until its allowance is spent.
		a.Play(mockmodel.Shell("sh check.sh").WithText(lastWords), mockmodel.Limited(time.Now().Add(2*time.Hour)))
		alone := s.openStandalone(a, opening)
		if a.awaitLimit != nil {
			a.awaitLimit(s)
		}
		alone.WaitFor(a.limitShown)
		alone.Hangup()
		settings := map[string]string{}
		for _, path := range a.settings {
			settings[path] = s.Read(path)
		}

		// It is adopted, and carries on in the pane with a packet.
		list := rig.JSON[[]api.Conversation](s.World, "adopt")
		if len(list) != 1 || list[0].Harness != a.name || list[0].Opening == "" {
			s.t.Fatalf("want one conversation of %s: %+v", a.name, list)
		}
		s.term = s.Open("adopt", list[0].ID)
		s.awaitState(a, api.Idle)
		adopted := s.send(a, "Please carry on")
		s.wantIn(adopted.Text(mockmodel.Assistant), lastWords)
		s.wantSection(packet(s.t, adopted), "Objective", opening)
		s.wantSection(packet(s.t, adopted), "Claims", lastWords)
		s.endTurn(a, "Said before the switch.")

		// A switch back resumes it, with what changed meanwhile.
		s.Must("switch", "shell")
		s.Write("meanwhile.txt", "By hand\n")
		s.Must("switch", a.name)
		back := a.Await(takeOver)
		s.wantIn(back.Text(mockmodel.Assistant), lastWords, "Said before the switch.")
		s.wantSection(packet(s.t, back), "Changed since", "meanwhile.txt")
		s.endTurn(a, "Said before the crash.")

		// So does one key, after the host was killed.
		s.killHost("Said before the crash.")
		s.term = s.Open()
		s.term.WaitFor("Said before the crash.")
		s.wantIn(s.awaitNotice(a, api.NoticeLost).Notice.Offer, "resume")
		s.Must("note", "decision", "Decided after the crash")
		s.Must("session", "accept")
		revived := a.Await("Decided after the crash")
		s.wantIn(revived.Text(mockmodel.Assistant), lastWords, "Said before the crash.")
		s.endTurn(a, "Still here.")

		s.Must("session", "stop")
		for path, want := range settings {
			if got := s.Read(path); got != want {
				s.t.Errorf("%s became:\n%s\nand without stepseal it was:\n%s", path, got, want)
			}
		}
		s.wantStatus("?? meanwhile.txt")
	})
}

func TestTwoAgentsInOneDirectory(t *testing.T) {
	forAgents(t, allAgents(), func(s *story, a *agent) {
		s.plan()
		s.open(a)
		s.send(a, "Please begin")
		s.endTurnUsing(a, "Said in the pane.", 20_000)

		// The other agent's transcript is the newer one from here on.
		a.Play(mockmodel.Say("Said elsewhere.").WithContext(30_000))
		s.openStandalone(a, "An unrelated question").WaitFor("Said elsewhere.")
		s.wantNotIn(a.Await("An unrelated question").Text(), objective)
		s.send(a, "Please go on")
		s.awaitContextUsed(a, 20_000)
		s.endTurnUsing(a, "Going on.", 21_000)
		if window := s.awaitContextUsed(a, 21_000).Window; window < 100_000 {
			s.t.Errorf("the window is %d tokens", window)
		}

		// Clearing begins a conversation with another id, which is briefed and followed.
		s.runWhenReady("session", "send", a.clear)
		s.term.WaitGone("Going on.")
		cleared := s.send(a, "Begin again")
		s.wantNotIn(cleared.Text(mockmodel.Assistant), "Said in the pane.")
		s.wantSection(packet(s.t, cleared), "Objective", objective)
		s.wantNotIn(packet(s.t, cleared), "unrelated", "elsewhere")
		s.awaitContextUsed(a, 0)
		s.endTurnUsing(a, "Begun again.", 22_000)
		s.awaitContextUsed(a, 22_000)
	})
}

// openStandalone starts an agent without stepseal, in another terminal.
func (s *story) openStandalone(a *agent, prompt string) *rig.Terminal {
	s.t.Helper()
	argv := a.standaloneCommand(prompt)
	return s.OpenProgram(argv[0], argv[1:]...)
}

// killHost ends the host as a power cut would, once it has saved a screen that
// shows text. The agent goes with it, since its terminal is gone.
func (s *story) killHost(text string) {
	s.t.Helper()
	host := rig.JSON[api.Host](s.World, "host", "status")
	agent := rig.JSON[[]api.Session](s.World, "session", "list")[0]
	s.awaitFile(host.StateDir+"/worktrees/*/session.json", text)
	s.term.Hangup()
	if err := syscall.Kill(host.PID, syscall.SIGKILL); err != nil {
		s.t.Fatal(err)
	}
	rig.Eventually(s.t, "the agent to end with its host", func() bool { return syscall.Kill(agent.PID, 0) != nil })
}
