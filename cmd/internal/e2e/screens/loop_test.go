package screens

import (
	"slices"
	"strings"
	"testing"

	"github.com/charmbracelet/x/ansi"

	"github.com/stepseal/stepseal/cmd/internal/fakeagent"
	"github.com/stepseal/stepseal/cmd/internal/rig"
)

// Two jobs go from their first prompts to main, by keys alone. The first adds a caller of a
// function, and the second renames that function. Each passes alone, and git merges them cleanly.
func TestTwoJobsFromPromptToMergedCommit(t *testing.T) {
	t.Parallel()
	w := rig.New(t)
	w.Write("lib.sh", "greet() { echo hello; }\n")
	w.Commit("Begin")
	claude := fakeagent.Install(t, w)
	term := w.OpenSized(narrow)
	term.WaitFor("Choose a harness")

	term.Leader("b")
	first := startJob(t, term, claude, "Add a banner")
	// While an agent is working, the harness menu offers a new worktree.
	term.Leader("s")
	term.WaitFor("Another job?")
	term.Type("1w")
	second := startJob(t, term, claude, "Rename greet")

	sealStep(t, term, second, "Call it hail", "echo 'hail() { echo hello; }' >lib.sh", "grep -q hail lib.sh")
	attachTo(term, "add-a-banner", "Add a banner")
	sealStep(t, term, first, "Print the banner", "echo '. ./lib.sh; greet' >banner.sh", "sh banner.sh")
	term.Leader("L")
	term.WaitFor("main gets 1 commit")
	term.Type("y")
	term.WaitFor("Landed 1 commit in main. The task is done.")
	afterFirst := w.Git("rev-parse", "main")

	attachTo(term, "rename-greet", "Rename greet")
	term.Leader("L")
	term.WaitFor("$ sh banner.sh")
	term.Type("y")
	term.WaitFor("it breaks Add a banner")
	if w.Git("rev-parse", "main") != afterFirst || !strings.HasPrefix(w.Read("lib.sh"), "greet") {
		t.Fatal("a landing that was stopped has changed main")
	}

	term.Type("a")
	second.AwaitTyped("git merge main")
	second.AwaitTyped("greet: ") // The shell says that it is not found.
	second.Prompt(ansi.Strip(second.Typed()))
	term.WaitFor("Handed it to Claude Code.")
	mustRun(t, second, "git merge -q --no-edit main && echo '. ./lib.sh; hail' >banner.sh && stepseal step claim s1")
	second.Finish("Fixed.")
	term.Leader("L")
	term.WaitFor("main gets 3 commits")
	term.Type("y")
	term.WaitFor("Landed 3 commits in main.")
	if got := w.Sh("sh banner.sh; git status --porcelain"); got != "hello\n" {
		t.Errorf("the main worktree gives %q", got)
	}

	for _, name := range []string{"rename-greet", "add-a-banner"} {
		selectWorktree(term, name)
		term.Type("D")
		term.WaitFor("All of its work exists elsewhere.")
		term.Type("y")
		term.WaitFor("Removed " + name)
	}
	if got := w.Git("branch", "--format=%(refname:short)"); got != "main" || len(sessions(w)) > 0 {
		t.Errorf("the branches are %q, and the sessions %v", got, sessions(w))
	}
}

// startJob fills in the form for a new worktree, and returns its agent after the first turn.
func startJob(t *testing.T, term *rig.Terminal, claude *fakeagent.Program, prompt string) *fakeagent.Agent {
	t.Helper()
	term.WaitFor("New worktree")
	term.Type(prompt + rig.Enter + rig.Enter + rig.Enter)
	agent := claude.Next()
	i := slices.IndexFunc(agent.Args, func(arg string) bool { return strings.HasSuffix(arg, prompt) })
	if i < 0 {
		t.Fatalf("the agent was started with %q", agent.Args)
	}
	agent.Dir = strings.TrimSpace(mustRun(t, agent, "pwd"))
	agent.Boot()
	agent.Turn(agent.Args[i], "On it.")
	port := strings.TrimSpace(mustRun(t, agent, "echo $PORT"))
	if port == "" {
		t.Fatal("the agent has no PORT")
	}
	term.WaitFor("─ " + prompt)
	return agent
}

// sealStep adds a step by keys, and has the agent do its work and claim it.
func sealStep(t *testing.T, term *rig.Terminal, agent *fakeagent.Agent, title, work, check string) {
	t.Helper()
	term.Leader("a" + title + rig.Enter + check + rig.Enter)
	term.WaitFor("Added step")
	mustRun(t, agent, work+" && stepseal step claim s1")
	term.WaitFor("Every step is sealed")
	if out, exit := agent.Run("stepseal task land"); exit != 5 {
		t.Errorf("an agent's landing exited %d: %s", exit, out)
	}
}

func mustRun(t *testing.T, agent *fakeagent.Agent, command string) string {
	t.Helper()
	out, exit := agent.Run(command)
	if exit != 0 {
		t.Fatalf("%s: exit %d\n%s", command, exit, out)
	}
	return out
}

// selectWorktree opens the task list, and selects a worktree. They are listed by name, after the main one.
func selectWorktree(term *rig.Terminal, name string) {
	term.Leader("t")
	term.WaitFor("in " + name)
	if name == "add-a-banner" {
		term.Type("gj")
	} else {
		term.Type("gjj")
	}
}

func attachTo(term *rig.Terminal, name, title string) {
	selectWorktree(term, name)
	term.Type(rig.Enter)
	term.WaitFor("─ " + title)
}
