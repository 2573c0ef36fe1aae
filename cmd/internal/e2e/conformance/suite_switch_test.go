//go:build conformance

package conformance

import (
	"fmt"
	"testing"

	"github.com/stepseal/stepseal/cmd/internal/mockmodel"
)

const (
	decision = "Use the formal greeting"
	deadEnd  = "Machine translation gave Spanish"
)

// TestMatrix switches between every ordered pair of harnesses.
func TestMatrix(t *testing.T) {
	for _, from := range allAgents() {
		for _, to := range allAgents() {
			if from != to {
				t.Run(from+"_to_"+to, func(t *testing.T) {
					s := newStory(t, from, to)
					s.handOverThrough(s.agents[from], s.agents[to])
				})
			}
		}
	}
}

// TestRing passes one task through every harness, and back to the first.
func TestRing(t *testing.T) {
	s := newStory(t, allAgents()...)
	var ring []*agent
	for _, name := range allAgents() {
		ring = append(ring, s.agents[name])
	}
	s.handOverThrough(ring[0], append(ring[1:], ring[0])...)
}

// handOverThrough has one agent make progress, and checks that the progress reaches each of the others in turn.
func (s *story) handOverThrough(first *agent, others ...*agent) {
	s.plan()
	s.open(first)
	s.send(first, "Please begin")
	s.checkClaimSeals(first)
	first.Do(mockmodel.CallTool("note", fmt.Sprintf(`{"kind": "decision", "text": %q}`, decision)))
	first.Do(mockmodel.CallTool("note", fmt.Sprintf(`{"kind": "failure", "text": %q}`, deadEnd)))
	s.Must("approve", "--all")
	closing := "So says " + first.name + "."
	s.endTurn(first, closing)

	for _, a := range others {
		brief := s.switchTo(a)
		s.wantSection(brief, "Objective", objective)
		s.wantSection(brief, "Constraints", constraint)
		s.wantSection(brief, "Verified", "s1 English")
		s.wantSection(brief, "Decisions", decision)
		s.wantSection(brief, "Failed approaches", deadEnd)
		s.wantSection(brief, "Next action", "s2")
		s.wantSection(brief, "Claims", closing)
		closing = "And so says " + a.name + "."
		s.endTurn(a, closing)
	}
}
