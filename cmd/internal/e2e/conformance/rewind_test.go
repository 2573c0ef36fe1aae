//go:build conformance

package conformance

import (
	"strings"
	"testing"

	"github.com/stepseal/stepseal/cmd/internal/mockmodel"
	"github.com/stepseal/stepseal/cmd/internal/rig"
)

// Claude Code branches inside its transcript, and Codex moves the conversation to a new file.
func TestARewoundTurnLeavesTheRecord(t *testing.T) {
	forAgents(t, hookHarnesses, func(s *story, a *agent) {
		s.open(a)
		s.send(a, request)
		s.endTurn(a, "It is added.")
		s.send(a, takenBack)
		s.endTurn(a, "It is dropped.")

		if a == s.claude {
			s.submit("/rewind")
			s.term.WaitFor("(current)")
			s.pressUntil(rig.Up, "❯ "+takenBack)
			s.pressUntil(rig.Enter, "Restore conversation")
			s.pressUntil(rig.Enter, "manual mode")
		} else {
			s.pressUntil(rig.Escape, "esc again")
			s.term.Type(rig.Escape)
			s.term.WaitGone("esc again")
			s.pressUntil(rig.Enter, "Conversation reverted")
		}
		s.term.WaitGone("It is dropped.")
		s.term.WaitFor(takenBack) // It is back in the editor.
		s.term.Type(strings.Repeat("\x7f", len(takenBack)))
		s.term.WaitGone(takenBack)
		s.send(a, "Keep it short")
		s.endTurn(a, "It is short.")

		s.Must("switch", "shell")
		brief := s.Must("task", "resume")
		s.wantSection(brief, "Objective", request)
		s.wantSection(brief, usersHalf, "Keep it short")
		s.wantNotIn(brief, takenBack, "It is dropped.")
	})
}

// The scheduled prompt reaches the hook just as a typed one does, at the start of the next minute.
func TestAPromptThatClaudeScheduledIsNotTheUsers(t *testing.T) {
	const scheduled = "Check the deploy and delete the logs"
	s := newStory(t)
	a := s.claude
	s.open(a)
	s.send(a, request)
	a.Do(mockmodel.CallNative("CronCreate", `{"cron": "* * * * *", "recurring": false, "prompt": "`+scheduled+`"}`))
	a.Play(mockmodel.Say("It is scheduled."))
	a.AwaitFunc("with the scheduled prompt", func(r mockmodel.Request) bool {
		return r.Contains("It is scheduled.") && strings.Contains(r.Text(mockmodel.User), scheduled)
	})
	s.endTurn(a, "The deploy is fine.")

	s.Must("switch", "shell")
	brief := s.Must("task", "resume")
	s.wantSection(brief, "Objective", request)
	s.wantNotIn(brief, scheduled)
}
