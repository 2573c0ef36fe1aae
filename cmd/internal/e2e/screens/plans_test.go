package screens

import (
	"slices"
	"testing"

	"github.com/stepseal/stepseal/cmd/internal/fakeagent"
	"github.com/stepseal/stepseal/cmd/internal/rig"
	"github.com/stepseal/stepseal/handoff/view"
)

func TestTheWorkbenchOffersAPlanThatItFinds(t *testing.T) {
	t.Parallel()
	w := rig.New(t)
	w.Write("TODO.md", "# Greet\n- [x] English\n- [ ] French. Check: `touch ran`\n")
	w.Write("specs/old/tasks.md", "- [x] Nothing is left here\n")
	w.Commit("Begin")
	term := openShell(w)
	term.WaitFor("imports TODO.md")

	term.Leader("m")
	term.WaitFor("This makes the task “Greet”")
	term.Type("y")
	term.WaitFor("1 waiting")
	awaitSteps(t, w, "English claimed", "French. Check: `touch ran` pending")

	w.Write("specs/a/tasks.md", "- [ ] Alpha\n")
	w.Write("specs/b/tasks.md", "- [ ] Beta\n")
	term.Leader("m")
	term.WaitFor("Plans in this worktree")
	term.Type("j\r")
	term.WaitFor("Import specs/b/tasks.md")
	term.Type("y")
	awaitSteps(t, w, "Beta pending")
	wantShellResponds(term, 200)
}

func TestThePreviewOffersOtherReadingsAndTheAgentWhenNoneFits(t *testing.T) {
	t.Parallel()
	w := rig.New(t)
	w.Write("PLAN.md", "## Progress\n- [ ] Read\n- [ ] Write\n## Work\n### Milestone 1: Authors\n### Milestone 2: Titles\n")
	w.Write("TODO.md", "We should lend books one day.\n")
	term, agent := openFakeAgent(w, fakeagent.Install(t, w))

	term.Leader("m")
	term.WaitFor("no steps found")
	term.Type("\r")
	term.WaitFor("can be read in two ways")
	term.Type(rig.Tab)
	term.WaitFor("Reading 2 of 2")
	term.Type("y")
	awaitSteps(t, w, "Authors pending", "Titles pending")

	term.Leader("m")
	term.WaitFor("No steps found in TODO.md")
	term.Type("y")
	agent.AwaitTyped("turn the plan in TODO.md into steps")
}

func TestAPlansChecksAreChosenInThePreviewAndInTheInbox(t *testing.T) {
	t.Parallel()
	w := rig.New(t)
	const plan = "- [ ] English\n  - Check: `make wrong`\n- [ ] French\n  - Check: `make french`\n"
	w.Write("PLAN.md", plan)
	term := openShell(w)
	term.Leader("m")
	term.WaitFor("choose checks")
	term.Type("e")
	term.WaitFor("[x] make wrong")
	term.Type("xy")
	term.WaitFor("Approved the checks")

	w.Write("PLAN.md", plan+"- [ ] Welsh\n  - Check: `make welsh`\n")
	term.Leader("m")
	term.WaitFor("This updates the task")
	term.Type("y")
	term.WaitFor("1 waiting")
	term.Leader("i")
	term.WaitFor("check of s3")
	term.Type("e")
	term.WaitFor("[x] make welsh")
	term.Type("e-test\ry")
	term.WaitFor("Approved the checks")
	task := rig.JSON[view.Task](w, "task", "show")
	var got []string
	for _, step := range task.Steps {
		got = append(got, step.Checks...)
	}
	if !slices.Equal(got, []string{"make french", "make welsh-test"}) || len(task.Unaccepted) > 0 {
		t.Errorf("the task runs %q, and %q wait", got, task.Unaccepted)
	}
}

func TestPushAsksBeforeUnpushedCommitsLeaveAndPullOffersTheFiles(t *testing.T) {
	w := newPlannedWorld(t)
	w.Write("hello.txt", "hello\n")
	hub := w.Path("../hub.git")
	w.Git("init", "--quiet", "--bare", hub)
	for _, c := range []struct {
		answer string
		exit   int
		says   string
	}{{"\r", 1, "nothing was pushed"}, {"y\r", 0, "Pushed task t1"}} {
		if refs := w.Git("ls-remote", hub); refs != "" {
			t.Fatalf("before a yes, the remote has %s", refs)
		}
		term := w.Open("push", hub)
		term.WaitFor("with 1 unpushed commit? [y/N]")
		term.Type(c.answer)
		expectExit(t, term, c.exit, c.says)
	}

	other := rig.New(t)
	term := other.Open("pull", hub)
	term.WaitFor("Restore them now?")
	term.Type("y\r")
	expectExit(t, term, 0, "undoes it")
	if got := other.Read("hello.txt"); got != "hello\n" {
		t.Errorf("hello.txt holds %q", got)
	}
}
