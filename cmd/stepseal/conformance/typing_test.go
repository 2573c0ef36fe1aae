//go:build conformance

package conformance

import (
	"strings"
	"testing"

	"github.com/stepseal/stepseal/cmd/internal/mockmodel"
	"github.com/stepseal/stepseal/cmd/internal/rig"
	"github.com/stepseal/stepseal/handoff/fault"
	"github.com/stepseal/stepseal/session/api"
)

// intruder is text that stepseal is asked to send at a bad moment.
const intruder = "This must never be typed"

func (s *story) wantRefusal(why string) {
	s.t.Helper()
	r := s.Run("session", "send", intruder)
	if r.Exit != fault.Conflict.Exit() {
		s.t.Fatalf("session send exited %d, want a refusal\n%s", r.Exit, r.Stderr)
	}
	s.wantIn(r.Stderr, why, "nothing was typed")
}

// whenReady repeats a refused command: a harness may say that it is idle
// before it has drawn its prompt.
func (s *story) whenReady(args ...string) {
	s.t.Helper()
	var r rig.Result
	rig.Eventually(s.t, "an empty prompt", func() bool {
		r = s.Run(args...)
		return r.Exit != fault.Conflict.Exit()
	})
	if r.Exit != 0 {
		s.t.Fatalf("stepseal %q: exit %d\n%s", args, r.Exit, r.Stderr)
	}
}

func TestSendNeverTypesBlind(t *testing.T) {
	forEachAgent(t, func(s *story, a *agent) {
		const draft, welcome = "half typed", "Sent at the right moment"
		s.open(a)

		s.term.Paste(draft)
		s.term.WaitFor(draft)
		s.wantRefusal("draft")
		s.term.Type(rig.Enter)
		if got := a.Await(draft).Latest(draft); strings.TrimSpace(got) != draft {
			s.t.Errorf("the draft arrived as %q", got)
		}

		s.awaitState(a, api.Working)
		s.wantRefusal("working")

		// Enter in this dialog would approve the command.
		a.Play(a.risky)
		s.term.WaitFor(a.question)
		s.awaitState(a, api.Blocked)
		s.wantRefusal("dialog")
		s.term.Type(rig.Escape)
		s.awaitState(a, api.Idle)

		s.whenReady("session", "send", welcome)
		conversation := a.Await(welcome).Text()
		s.wantNotIn(conversation, intruder)
		if n := strings.Count(conversation, welcome); n != 1 {
			s.t.Errorf("the text arrived %d times", n)
		}
		if s.Exists(riskyFile) {
			s.t.Error("the command in the dialog was run")
		}
	})
}

func TestCompactBriefsAgain(t *testing.T) {
	forEachAgent(t, func(s *story, a *agent) {
		s.plan()
		s.open(a)
		s.prompt(a, "Please begin")
		s.write(a, "english.txt", "Hello\n")
		s.endTurn(a, "English is written.")
		s.Must("step", "verify", "s1")

		s.whenReady("session", "compact")
		s.term.WaitFor(a.compacted)
		s.whenReady("session", "send", "What is next?")
		request := a.Await("What is next?")
		s.wantIn(request.Text(), mockmodel.Summary)
		s.wantNotIn(request.Text(mockmodel.Tool), "english.txt")
		s.wantSection(packet(s.t, request), "Verified", "s1 English")
		s.wantSection(packet(s.t, request), "Next action", "s2")
	})
}
