package sessions

import (
	"testing"

	"github.com/stepseal/stepseal/cmd/internal/rig"
	"github.com/stepseal/stepseal/session/api"
)

func TestAScriptWaitsForAQuestionWhoseAnswerWakesTheAgent(t *testing.T) {
	t.Parallel()
	s := newPlannedFixture(t, "")
	s.wantRefusal(2, "no session", "session", "wait")
	agent := s.startAgent()
	s.wantRefusal(2, "cannot wait for", "session", "wait", "--for", "lunch")

	agent.Prompt("Add German")
	s.wantRefusal(1, "timed out", "session", "wait", "--timeout", "1ms")
	s.wantRefusal(3, "middle of a turn", "turn", "undo")
	asked := s.Start("session", "wait", "--for", "asks")
	agent.Run("stepseal step add German")
	agent.Finish("I have proposed it.")
	wantIn(t, asked().Stdout, "asks you")

	// The answer is held back for as long as the user has a draft.
	agent.DrawPrompt("half a thought")
	s.awaitScreen("half a thought")
	s.Must("reject", "i1", "--why", "Too much")
	awaitWatchdogPass(t)
	wantNothingTyped(t, agent)
	agent.DrawPrompt("")
	agent.AwaitTyped("i1 was rejected")
	wantIn(t, agent.Typed(), api.PromptPrefix, "Too much")

	agent.Prompt(api.PromptPrefix + " The user has answered.")
	s.Write("hello.txt", "Hello")
	agent.Run("stepseal step claim s1")
	s.Must("session", "wait", "--for", "sealed")
	agent.ReportState("idle") // The user interrupts, which no hook reports.
	if waited := rig.JSON[api.Waited](s.World, "session", "wait"); waited.Activity != api.ActivityFinished {
		t.Errorf("the agent is %s", waited.Activity)
	}
	wantIn(t, s.Must("diff", "turn"), "+Hello")

	agent.Exit(0)
	s.Must("session", "wait", "--for", "exited")
	s.wantRefusal(1, "has exited", "session", "wait", "--for", "asks")
}
