package screens

import (
	"slices"
	"strings"
	"testing"

	"github.com/charmbracelet/x/ansi"

	"github.com/stepseal/stepseal/cmd/internal/fakeagent"
	"github.com/stepseal/stepseal/cmd/internal/rig"
	"github.com/stepseal/stepseal/handoff/view"
)

func TestFirstRunIsOneKeyFromTyping(t *testing.T) {
	t.Parallel()
	w := rig.New(t)
	claude := fakeagent.Install(t, w)
	term := w.Open()
	term.WaitFor("Choose a harness")
	term.Type(rig.Enter + "hello")
	agent := claude.Next()
	agent.AwaitTyped("hello")
	agent.Boot()
	term.WaitFor("lets the agent draft the plan")
	agent.Turn("Fix the login", "Done.")
	term.WaitFor("Fix the login · main")
}

func TestAgentDraftsThePlanAndItsArrivalCatchesNoTyping(t *testing.T) {
	t.Parallel()
	w := rig.New(t)
	term, agent := openFakeAgent(w, fakeagent.Install(t, w))
	term.Leader("wGreet\rSay hello\r")
	agent.AwaitTyped("propose_steps")
	prompt := ansi.Strip(agent.Typed())
	if told := agent.Prompt(prompt); !strings.Contains(told, "Say hello") {
		t.Errorf("the agent was told %q", told)
	}
	term.WaitFor("Asked Claude Code for a plan.")
	agent.Run("stepseal step add English --check 'grep -q  hello hello.txt'")
	term.WaitFor("1 waiting")
	term.Type("yyy")
	agent.AwaitTyped("yyy")
	awaitSteps(t, w, "English proposed")
	term.Leader("i")
	term.WaitFor("grep -q  hello hello.txt")
	term.Type("y")
	awaitSteps(t, w, "English pending")
	if packet := w.Must("task", "resume"); strings.Contains(packet, "draft a plan") {
		t.Errorf("the packet takes our prompt for the user's:\n%s", packet)
	}
}

func TestPlanIsNeverAskedForOverADraft(t *testing.T) {
	w := newPlannedWorld(t)
	term, agent := openFakeAgent(w, fakeagent.Install(t, w))
	agent.DrawPrompt("half a thought")
	term.WaitFor("half a thought")
	term.Leader("w")
	term.WaitFor("nothing was typed")
	if got := agent.Typed(); strings.Contains(got, "plan") {
		t.Errorf("the agent got %q", got)
	}
}

func TestTermsAreChangedInTheSidebar(t *testing.T) {
	w := newPlannedWorld(t)
	term := openShell(w)
	term.Leader(rig.Tab + "tn\rIt reads well\r" + "tc\rtrue\r")
	term.WaitFor("check true")
	term.Type("G" + "e\x15*.md\r" + "kxy")
	term.WaitGone("check true")
	term.Type("gjj" + "e twice\r again\r" + "je, please\r" + "jy")
	term.WaitFor("(✓ confirmed)")
	task := rig.JSON[view.Task](w, "task", "show")
	got := slices.Concat([]string{task.Title, task.Objective}, task.Constraints, task.Scope.Files, task.Checks)
	if want := []string{"Greet twice", "Say hello again", "Be brief, please", "*.md"}; !slices.Equal(got, want) {
		t.Errorf("the terms are %q, want %q", got, want)
	}
}
