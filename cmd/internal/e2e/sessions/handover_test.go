package sessions

import (
	"strings"
	"testing"
	"time"

	"github.com/stepseal/stepseal/cmd/internal/fakeagent"
	"github.com/stepseal/stepseal/cmd/internal/rig"
	"github.com/stepseal/stepseal/handoff/view"
	"github.com/stepseal/stepseal/session/api"
)

// firstPrompt returns the prompt that the agent was launched with.
func firstPrompt(agent *fakeagent.Agent) string { return agent.Args[len(agent.Args)-1] }

// wantUserSaid fails unless the record holds exactly these entries of the user's.
func (s *fixture) wantUserSaid(want ...string) {
	s.t.Helper()
	var got []string
	for _, e := range rig.JSON[[]view.Entry](s.World, "prompt", "list") {
		got = append(got, e.Text)
	}
	if strings.Join(got, "|") != strings.Join(want, "|") {
		s.t.Errorf("the user is recorded as saying %q, want %q", got, want)
	}
}

// acceptNotesRequest waits until the agent is asked for its notes, and begins that turn.
func acceptNotesRequest(agent *fakeagent.Agent) {
	agent.AwaitTyped("\r")
	agent.Prompt(strings.NewReplacer("\x1b[200~", "", "\x1b[201~", "", "\r", "").Replace(agent.Typed()))
}

func TestAMessageReachesTheNextAgentOnce(t *testing.T) {
	t.Parallel()
	s := newPlannedFixture(t, "")
	first := s.startAgent()
	s.Must("switch", "other", "-m", "Start with the French")
	wantIn(t, s.awaitOtherPacket(), "Start with the French")

	s.Must("switch", "claude", "-m", "--now the Welsh")
	back := s.claude.Next()
	if back.ResumedID() != first.Conversation {
		t.Errorf("launched with %q, want it resumed", back.Args)
	}
	wantIn(t, firstPrompt(back), api.PromptPrefix, "--now the Welsh")
	back.Boot()
	back.Turn(firstPrompt(back), "Will do.")
	s.wantUserSaid("Get going", "Start with the French", "--now the Welsh")
}

func TestWithNoTaskAMessageBeginsOne(t *testing.T) {
	t.Parallel()
	s := newFixture(t, "")
	const secret = "sk-ant-api03-" + "Zk3vQ9xLm2Rt8Wp5Yc7Hn4Bd6Fg1Js0AeUiOoXq"
	s.Must("switch", "claude", "-m", "Write a greeting in Welsh, with the key "+secret)
	agent := s.claude.Next()
	if prompt := firstPrompt(agent); !strings.Contains(prompt, "in Welsh") || strings.Contains(prompt, secret) {
		t.Errorf("the first prompt is %q", prompt)
	}
	wantIn(t, agent.Boot(), "Write a greeting in Welsh")
	wantIn(t, rig.JSON[view.Task](s.World, "task", "show").Title, "Write a greeting in Welsh")
}

func TestARefusedSwitchRecordsNoMessage(t *testing.T) {
	t.Parallel()
	s := newPlannedFixture(t, "")
	agent := s.startAgent()
	s.Write("notes.txt", "edited\n")
	s.wantRefusal(1, "npm install", "switch", "codex", "-m", "One", "--ask")
	s.wantRefusal(1, "cancelled", "switch", "other", "-m", "Two", "--work", "verify")
	s.wantRefusal(2, "empty", "switch", "other", "-m", " ")
	s.wantRefusal(2, "64 KiB", "switch", "other", "-m", strings.Repeat("x", 70_000), "--ask")
	wantNothingTyped(t, agent)
	s.wantUserSaid("Get going")
}

func TestAnIdleAgentWritesItsNotesFirst(t *testing.T) {
	t.Parallel()
	s := newPlannedFixture(t, "")
	agent := s.startAgent()
	wait := s.Start("switch", "other", "--ask")
	acceptNotesRequest(agent)
	agent.Say("The locale file is a trap.")
	agent.LastHook(fakeagent.Payload{Event: "Stop", LastMessage: "The locale file is a trap."})

	result := wait()
	wantIn(t, result.Stderr, "Asking Claude Code for its notes")
	wantIn(t, result.Stdout, "It has the last agent's notes")
	packet := s.awaitOtherPacket()
	if strings.Count(packet, "The locale file is a trap.") != 1 || strings.Contains(packet, "about to take over") {
		t.Errorf("want the notes once, and not the request, in:\n%s", packet)
	}
	wantIn(t, s.Must("recall", "--kind", "notes"), "claude-code", "is a trap")
	s.wantUserSaid("Get going")
}

func TestAnAgentThatIsNotAtAnEmptyPromptIsNotAsked(t *testing.T) {
	t.Parallel()
	for reason, prepare := range map[string]func(*fixture, *fakeagent.Agent){
		"is working": func(s *fixture, a *fakeagent.Agent) {
			a.Prompt("More")
			s.awaitState(api.Working)
		},
		"has a dialog open": func(s *fixture, a *fakeagent.Agent) {
			a.ShowDialog("Delete it?")
			s.awaitState(api.Blocked)
		},
		"has a draft": func(s *fixture, a *fakeagent.Agent) {
			a.DrawPrompt("half a thought")
			s.awaitScreen("half a thought")
		},
		"is at its usage limit": func(s *fixture, a *fakeagent.Agent) {
			a.Prompt("More")
			a.HitLimit(time.Now().Add(time.Hour))
			s.awaitState(api.Limited)
		},
	} {
		t.Run(reason, func(t *testing.T) {
			t.Parallel()
			s := newPlannedFixture(t, "")
			agent := s.startAgent()
			prepare(s, agent)
			wantIn(t, rig.JSON[api.Switched](s.World, "switch", "other", "--ask").NoNotes, reason)
			s.awaitOtherPacket()
			wantNothingTyped(t, agent)
		})
	}
}

func TestASwitchGoesAheadWhenNoNotesCome(t *testing.T) {
	t.Parallel()
	for reason, c := range map[string]struct {
		timeout string
		act     func(*fakeagent.Agent)
	}{
		"did not finish them within 1ms": {"1ms", nil},
		"has exited":                     {"1h", func(a *fakeagent.Agent) { a.Exit(1) }},
		"has a dialog open":              {"1h", func(a *fakeagent.Agent) { a.ShowDialog("Run it?") }},
	} {
		t.Run(reason, func(t *testing.T) {
			t.Parallel()
			s := newPlannedFixture(t, "")
			agent := s.startAgent()
			wait := s.Start("switch", "other", "--ask-timeout", c.timeout)
			if c.act != nil {
				acceptNotesRequest(agent)
				c.act(agent)
			}
			wantIn(t, wait().Stdout, "Switched to other", "There are no notes", reason)
			wantIn(t, s.awaitOtherPacket(), "Under way.")
		})
	}
}

func TestANewTaskAfterClearLeavesTheOldOrdersBehind(t *testing.T) {
	t.Parallel()
	const newJob = "Now write a changelog for the release"
	for name, isTypedFirst := range map[string]bool{"accepted before the job is typed": false, "accepted after": true} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			s := newPlannedFixture(t, "")
			agent := s.startAgent()
			agent.Turn("Never touch the lock file", "I will not.")
			wantIn(t, agent.Clear(), "Never touch the lock file")
			wantIn(t, s.awaitNotice(api.NoticeNewTask).Offer, "new task")

			var told string
			if isTypedFirst {
				agent.Prompt(newJob)
				s.Must("session", "accept")
				told = agent.Hook(fakeagent.Payload{Event: "PostToolUse", Tool: "Read"}).Context
			} else {
				s.Must("session", "accept")
				told = agent.Prompt(newJob)
			}
			if s.session().Notice != nil {
				t.Error("the offer is still shown")
			}
			wantIn(t, told, "t1 no longer applies")
			if isTypedFirst {
				wantIn(t, told, newJob)
			}
			agent.Finish("Here is the changelog.")

			packet := s.Must("task", "resume")
			wantIn(t, packet, "t2", newJob, "Here is the changelog.")
			for _, old := range []string{"lock file", "Be brief", "Say hello twice"} {
				if strings.Contains(told+packet, old) {
					t.Errorf("%q is still in:\n%s\n%s", old, told, packet)
				}
			}
			s.wantUserSaid(newJob)
			wantIn(t, s.Must("prompt", "list", "--task", "t1"), "Never touch the lock file")
		})
	}
}
