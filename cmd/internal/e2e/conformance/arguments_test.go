//go:build conformance

package conformance

import (
	"testing"

	"github.com/stepseal/stepseal/cmd/internal/mockmodel"
	"github.com/stepseal/stepseal/cmd/internal/rig"
)

func TestTheUsersOwnResumeIsBriefed(t *testing.T) {
	resume := map[string][]string{"claude-code": {"claude", "--continue"}, "codex": {"codex", "resume", "--last"}}
	forAgents(t, hookHarnesses, func(s *story, a *agent) {
		s.open(a)
		s.prompt(a, "Write some greetings")
		s.endTurn(a, "Which languages?")
		s.Must("session", "stop")
		s.term.Hangup()

		s.term = s.Open(append(resume[a.name], "French, please")...)
		request := a.Await("French, please")
		s.wantIn(request.Text(mockmodel.Assistant), "Which languages?")
		s.wantSection(packet(s.t, request), "Objective", "Write some greetings")
	})
}

func TestOtherUsesRunTheHarnessAlone(t *testing.T) {
	headless := map[string][]string{"claude-code": {"claude", "-p", "Hello"}, "codex": {"codex", "exec", "Hello"}}
	forAgents(t, hookHarnesses, func(s *story, a *agent) {
		s.plan()
		a.Play(mockmodel.Say("Hello yourself."))
		s.term = s.Open(headless[a.name]...)
		if exit := s.term.Wait(); exit != 0 {
			s.t.Errorf("exit %d, want 0", exit)
		}
		s.wantIn(s.term.Text(), "Hello yourself.")
		s.wantNotIn(a.Await("Hello").Text(), objective)
		if sessions := rig.JSON[[]struct{}](s.World, "session", "list"); len(sessions) > 0 {
			s.t.Errorf("%d sessions were started", len(sessions))
		}
	})
}
