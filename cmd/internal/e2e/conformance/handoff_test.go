//go:build conformance

package conformance

import (
	"os"
	"path/filepath"
	"slices"
	"syscall"
	"testing"

	"github.com/stepseal/stepseal/cmd/internal/mockmodel"
	"github.com/stepseal/stepseal/cmd/internal/rig"
	"github.com/stepseal/stepseal/handoff/contract"
	"github.com/stepseal/stepseal/session/api"
)

func TestNoCeremony(t *testing.T) {
	const (
		first      = "Write greetings in English and German"
		correction = "Sorry, I meant French, not German"
		lastWords  = "Both are written; checking them next."
	)
	s := newStory(t)

	// I run `stepseal claude` with no task, type what I want, and later correct myself.
	s.term = s.Open("claude")
	s.awaitState(s.claude, api.Idle)
	s.prompt(s.claude, first)
	s.endTurn(s.claude, "Shall I begin?")
	s.prompt(s.claude, correction)

	// The agent edits two files, then dies in the middle of its turn.
	s.claude.Do(mockmodel.CallNative("TaskCreate", `{"subject": "Proofread the French", "description": "Accents"}`))
	s.write(s.claude, "english.txt", "Hi\n")
	s.write(s.claude, "french.txt", "Bonjour\n")
	s.claude.Do(mockmodel.Shell("sh check.sh").WithText(lastWords))
	s.awaitFile(s.Home+"/.claude/projects/*/*.jsonl", "Exit code 1") // It buffers its transcript.
	if err := syscall.Kill(s.awaitState(s.claude, api.Working).PID, syscall.SIGKILL); err != nil {
		t.Fatal(err)
	}
	s.term.WaitFor("Claude Code exited")

	// Codex starts at once, knowing all of it, and none of it as verified.
	brief := s.switchTo(s.codex)
	s.wantSection(brief, "Objective", first)
	s.wantSection(brief, "What the user said", correction)
	s.wantSection(brief, "Changed since", "(not verified)", "english.txt", "french.txt")
	s.wantSection(brief, "Claims", "not verified", lastWords, "open: Proofread the French", "failing command: `sh check.sh`")
	s.wantNotIn(brief, "## Verified")
	s.endTurn(s.codex, "Carrying on.")

	if task := s.task(); task.Objective != first || len(task.Steps) > 0 {
		t.Errorf("the task is %q with %d steps, want the first prompt with none", task.Objective, len(task.Steps))
	}
	checkpoints := s.checkpoints()
	if slices.ContainsFunc(checkpoints, func(cp contract.Checkpoint) bool { return cp.Verified }) {
		t.Errorf("a checkpoint is verified: %+v", checkpoints)
	}
	s.wantCheckpoint(checkpoints[len(checkpoints)-1], "french.txt")
	s.wantNotIn(s.Must("task", "resume"), takeOver)
	s.wantStatus("?? english.txt", "?? french.txt")
}

func TestWithAPlan(t *testing.T) {
	s := newStory(t)
	s.plan()
	head := s.Git("rev-parse", "HEAD")

	// I pick Claude Code. Its screen appears beside the contract, and it knows the task.
	s.term = s.Open()
	s.pick("Choose a harness", s.claude)
	s.awaitState(s.claude, api.Idle)
	for _, text := range []string{"Claude Code v", "0/3 sealed", "Welsh", constraint, "No changes."} {
		s.term.WaitFor(text)
	}
	brief := packet(t, s.prompt(s.claude, "Please begin"))
	s.wantSection(brief, "Objective", objective)
	s.wantSection(brief, "Next action", "s1")

	// It edits files, and drift follows.
	s.write(s.claude, "english.txt", "Hello\n")
	s.term.WaitFor("A english.txt")

	// It claims step 1, which goes green with a checkpoint and a new handoff.md.
	awaitTools(s.claude, "stepseal")
	s.wantIn(s.claim(s.claude, "s1"), "✓")
	s.term.WaitFor("✓ English")
	s.wantSteps(contract.Verified, contract.Pending, contract.Pending)
	seal := s.checkpoints()[1]
	if !seal.Verified || s.task().Accepted != seal.ID {
		t.Errorf("the seal's checkpoint is not the accepted one: %+v", seal)
	}
	s.wantCheckpoint(seal, "english.txt")
	s.wantSection(s.Read("handoff.md"), "Done", "s1 English", "sealed at "+seal.ID.String())

	// It claims step 2 falsely, which goes red, and it is shown why.
	s.write(s.claude, "french.txt", "Hola\n")
	s.wantIn(s.claim(s.claude, "s2"), "✗", "Not French: Hola")
	s.term.WaitFor("✗ French")
	s.wantSteps(contract.Verified, contract.Failed, contract.Pending)
	s.endTurn(s.claude, "French defeats me.")

	// I take a checkpoint, which verifies nothing.
	s.term.Leader("c")
	s.term.WaitFor("Checkpoint c3 taken")
	s.wantCheckpoint(s.checkpoints()[2], "french.txt")
	if accepted := s.task().Accepted; accepted != seal.ID {
		t.Errorf("the accepted checkpoint moved to %s", accepted)
	}

	// I switch. Codex knows what is verified, what failed and what to do first.
	brief = s.switchTo(s.codex)
	s.wantSection(brief, "Objective", objective)
	s.wantSection(brief, "Constraints", constraint)
	s.wantSection(brief, "Verified", "s1 English")
	s.wantNotIn(section(brief, "Verified"), "s2")
	s.wantSection(brief, "Failed approaches", "s2 French")
	s.wantSection(brief, "Next action", "Fix s2")
	s.endTurn(s.codex, "I will fix the French.")
	tickets := rig.JSON[[]contract.Ticket](s.World, "ticket", "list")
	if len(tickets) != 1 || tickets[0].Target != "codex" || tickets[0].Status != contract.Acknowledged {
		t.Errorf("want one ticket, acknowledged by codex: %+v", tickets)
	}

	// I close the terminal and run stepseal again. Codex is still there.
	pid := s.awaitState(s.codex, api.Idle).PID
	s.term.Hangup()
	s.term = s.Open()
	s.term.WaitFor("I will fix the French.")
	s.prompt(s.codex, "Are you still there?")
	if now := s.awaitState(s.codex, api.Working).PID; now != pid {
		t.Errorf("Codex was process %d, and is now %d", pid, now)
	}

	s.wantStatus("?? english.txt", "?? french.txt")
	if now := s.Git("rev-parse", "HEAD"); now != head {
		t.Errorf("HEAD moved from %s to %s", head, now)
	}
}

func TestThereAndBack(t *testing.T) {
	const aside = "Remember that this was said to Claude"
	s := newStory(t)
	s.plan()
	s.open(s.claude)
	s.prompt(s.claude, "Please begin")
	s.endTurn(s.claude, aside)
	s.switchTo(s.codex)

	// The sandbox keeps Codex's shell from the host, but not its MCP server.
	s.write(s.codex, "english.txt", "Hello\n")
	s.wantIn(s.codex.Do(mockmodel.Shell(filepath.Join(s.Bin, "stepseal")+" step claim s1")), "use the stepseal MCP tools")
	s.wantSteps(contract.Pending, contract.Pending, contract.Pending)
	s.wantIn(s.claim(s.codex, "s1"), "✓")
	s.wantSteps(contract.Verified, contract.Pending, contract.Pending)
	s.codex.Do(mockmodel.CallNative("update_plan", `{"plan": [{"step": "Look up the French", "status": "pending"}]}`))
	s.write(s.codex, "french.txt", "Hola\n")
	s.Write(filepath.Join(s.Home, "french.sh"), "grep -q Bonjour french.txt\n")
	s.codex.Do(mockmodel.Shell("sh ~/french.sh"))
	s.endTurn(s.codex, "English is sealed.")

	// Claude Code is back in its own conversation, and told what changed meanwhile.
	brief := s.switchTo(s.claude)
	s.wantIn(s.claude.Await(takeOver).Text(mockmodel.Assistant), aside)
	s.wantSection(brief, "Verified", "s1 English")
	s.wantSection(brief, "Changed since", "french.txt")
	s.wantSection(brief, "Claims", "English is sealed.", "open: Look up the French", "failing command: `sh ~/french.sh`")
	s.endTurn(s.claude, "Back to you, Codex.")

	// And so is Codex.
	s.Must("switch", "codex")
	resumed := s.codex.Await("Back to you, Codex.")
	s.wantIn(resumed.Text(mockmodel.Assistant), "English is sealed.")
	s.wantSection(packet(t, resumed), "Claims", "Back to you, Codex.")
}

func TestSwitchToAMissingHarness(t *testing.T) {
	s := newStory(t)
	if err := os.Remove(filepath.Join(s.Bin, "codex")); err != nil {
		t.Fatal(err)
	}
	s.open(s.claude)
	refusal := s.Run("switch", "codex")
	if refusal.Exit != 1 {
		t.Errorf("the switch exited %d, want 1", refusal.Exit)
	}
	s.wantIn(refusal.Stderr, "npm install -g @openai/codex")
	s.prompt(s.claude, "Are you still there?")
}
