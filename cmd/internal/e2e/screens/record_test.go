package screens

import (
	"strings"
	"testing"

	"github.com/stepseal/stepseal/cmd/internal/fakeagent"
	"github.com/stepseal/stepseal/cmd/internal/rig"
)

// openConversation opens a narrow workbench on an agent that has had three turns.
func openConversation(t *testing.T) (*rig.World, *rig.Terminal, *fakeagent.Program, *fakeagent.Agent) {
	t.Helper()
	t.Parallel()
	w := rig.New(t)
	w.Write("notes.txt", "first line\n")
	w.Commit("Begin")
	claude := fakeagent.Install(t, w)
	term, agent := openFakeAgent(w, claude)
	agent.Turn("Add a tide table to the harbour page", "The feed gives metres, not feet.")
	agent.Turn("Always indent with tabs", "Noted.")
	agent.Turn("Draw the moon phases on the home page", "They are drawn.")
	term.WaitFor("Add a tide table")
	return w, term, claude, agent
}

func TestTheRecordIsSearchedAsYouType(t *testing.T) {
	_, term, _, agent := openConversation(t)
	term.Leader("/")
	term.WaitFor("They are drawn.")
	term.Type("metre" + rig.Enter)
	term.WaitFor("Recall › m2")
	term.WaitFor("The feed gives metres, not feet.")
	if typed := agent.Typed(); typed != "" {
		t.Errorf("the agent was sent %q", typed)
	}
}

func TestAPromptIsStruckFromThePacketPreview(t *testing.T) {
	w, term, _, _ := openConversation(t)
	term.Leader("p")
	term.WaitFor("Always indent with tabs")
	term.Type("ukx")
	term.WaitFor("x restore")
	term.Type("q")
	term.WaitFor("u pin or strike")
	term.WaitGone("Always indent with tabs")

	term.Type("ukx")
	term.WaitFor("Neither pinned nor struck")
	if packet := w.Must("task", "resume"); !strings.Contains(packet, "Always indent with tabs") {
		t.Errorf("the restored prompt is missing from:\n%s", packet)
	}
}

func TestOneKeyReplacesTheObjectiveAndTheTitle(t *testing.T) {
	_, term, _, _ := openConversation(t)
	term.Leader("g" + rig.Enter)
	term.WaitFor("The task is now “Draw the moon phases on the home page”")
	term.Leader("gShip the almanac" + rig.Enter)
	term.WaitFor("The task is now “Ship the almanac”")
}

func TestTheBannerBeginsANewTask(t *testing.T) {
	w, term, _, agent := openConversation(t)
	agent.Clear()
	term.WaitFor("y new task")
	agent.Prompt("Write a changelog for the release")
	term.Leader("y")
	term.WaitFor("Began “")
	term.WaitGone("Another job?")
	if packet := w.Must("task", "resume"); strings.Contains(packet, "tabs") {
		t.Errorf("an old order is in:\n%s", packet)
	}
}

func TestTheMenuTakesAMessageAndAsksForNotes(t *testing.T) {
	_, term, claude, agent := openConversation(t)
	term.Leader("s1tMind the units" + rig.Enter + "a" + rig.Enter)
	term.WaitFor("Asking Claude Code for its notes")
	agent.AwaitTyped("Use no tools")
	agent.Prompt("[stepseal] Write your notes.")
	agent.LastHook(fakeagent.Payload{Event: "Stop", LastMessage: "The almanac is a day off."})

	told := claude.Next().Boot()
	if !strings.Contains(told, "Mind the units") || !strings.Contains(told, "The almanac is a day off.") {
		t.Errorf("the next agent was told:\n%s", told)
	}
	term.WaitFor("notes.")
}
