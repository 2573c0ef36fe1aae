//go:build conformance

package conformance

import (
	"strings"
	"testing"

	"github.com/stepseal/stepseal/cmd/internal/mockmodel"
	"github.com/stepseal/stepseal/handoff/contract"
)

func TestConnected(t *testing.T) {
	forEachAgent(t, func(s *story, a *agent) {
		own := a.personalise()
		s.plan()
		asking := s.Open("connect", a.name)
		asking.WaitFor("Make these changes?")
		asking.Type("y\r")
		if exit := asking.Wait(); exit != 0 {
			s.t.Fatalf("connect exited %d", exit)
		}

		// Started on its own, it is briefed and can seal a step.
		alone := s.openStandalone(a, "Please begin")
		first := a.Await("Please begin")
		s.wantIn(first.Text(), own...)
		s.wantSection(packet(s.t, first), "Objective", objective)
		claim := func(step, file, content string) {
			s.Write(file, content)
			if a.awaitTools != nil {
				a.awaitTools()
			}
			s.wantIn(s.claim(a, step), "✓")
		}
		claim("s1", "english.txt", "Hello\n")
		a.Play(mockmodel.Say("Sealed on my own."))
		alone.WaitFor("Sealed on my own.")
		alone.Hangup()

		// In the workbench, it reports once.
		s.Must("session", "start", a.name)
		s.term = s.Open()
		inside := s.send(a, "Now the French")
		if n := strings.Count(inside.Text(), "# stepseal packet"); n != 1 {
			s.t.Errorf("the model received %d packets", n)
		}
		claim("s2", "french.txt", "Bonjour\n")
		s.wantSteps(contract.Verified, contract.Verified, contract.Pending)
		s.Must("session", "stop")

		s.Must("disconnect", a.name, "--yes")
		s.openStandalone(a, "An unrelated question")
		last := a.Await("An unrelated question")
		s.wantIn(last.Text(), own...)
		s.wantNotIn(last.Text(), objective)
		for _, path := range a.settings {
			s.wantNotIn(s.Read(path), "stepseal")
		}
	})
}
