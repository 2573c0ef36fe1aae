//go:build conformance

package conformance

import (
	"fmt"
	"testing"

	"github.com/stepseal/stepseal/cmd/internal/mockmodel"
	"github.com/stepseal/stepseal/handoff/contract"
)

func TestAnAgentProposesAndAPersonDecides(t *testing.T) {
	const check = "touch .git/ran && sh check.sh"
	s := newStory(t)
	s.open(s.claude)
	s.prompt(s.claude, "Plan an English greeting")
	awaitTools(s.claude, "stepseal")
	s.wantIn(s.claude.Do(mockmodel.CallTool("propose_task", fmt.Sprintf(`{
		"title": "Greeting", "objective": "Greet in English", "protect": ["check.sh"],
		"steps": [{"title": "English", "check": %q}]}`, check))), "until the user approves")

	// Until a person accepts the plan, its command is not run.
	s.claim(s.claude, "s1")
	s.wantSteps(contract.Proposed)
	s.endTurn(s.claude, "Please approve my plan.")
	if s.Exists(".git/ran") {
		t.Fatal("a proposed check was run")
	}

	// The person sees the command, and accepts the whole plan with one key.
	s.term.WaitFor("1 waiting")
	s.term.Leader("i")
	s.term.WaitFor("from claude-code")
	s.term.WaitFor(check)
	s.term.Type("y")
	s.term.WaitFor("Approved “")
	s.wantSteps(contract.Pending)
	s.wantIn(s.claude.Await("The user has answered").Latest("the user has acted"), "i1")

	// The agent may not make the check pass by changing it.
	gate := s.Read("check.sh")
	s.claude.Do(mockmodel.CallNative("Read", fmt.Sprintf(`{"file_path": %q}`, s.Path("check.sh"))))
	s.wantIn(s.claude.Do(mockmodel.WriteFile(s.Path("check.sh"), "true\n")), "check.sh is protected")
	if now := s.Read("check.sh"); now != gate {
		t.Errorf("the protected file became %q", now)
	}

	s.write(s.claude, "english.txt", "Hello\n")
	s.wantIn(s.claim(s.claude, "s1"), "✓")
	s.term.WaitFor("✓ English")
	s.wantSteps(contract.Verified)
	if !s.Exists(".git/ran") {
		t.Error("the step was sealed without its check")
	}
}

func TestClaudesMonitorIsRefusedADeniedCommand(t *testing.T) {
	s := newStory(t)
	s.Must("task", "create", "--title", "Greeting", "--objective", objective, "--deny", "touch")
	s.open(s.claude)
	s.prompt(s.claude, "Watch the build")
	monitor := mockmodel.CallNative("Monitor", `{"command": "touch watched", "description": "Watch", "timeout_ms": 5000}`)
	s.wantIn(s.claude.Do(monitor), "the task does not allow `touch`")
	s.wantStatus()
}

func TestCodexIsRefusedAProtectedFile(t *testing.T) {
	s := newStory(t)
	s.Must("task", "create", "--title", "Greeting", "--objective", objective, "--protect", "check.sh")
	s.open(s.codex)
	s.prompt(s.codex, "Make the check pass")
	s.wantIn(s.codex.Do(mockmodel.WriteFile(s.Path("check.sh"), "true\n")), "check.sh is protected")
	const patch = "*** Begin Patch\n*** Delete File: ../check.sh\n*** End Patch\n"
	s.Sh("mkdir sub")
	s.wantIn(s.codex.Do(mockmodel.Shell("cd sub && apply_patch <<'EOF'\n"+patch+"EOF")), "check.sh is protected")
	s.wantStatus()
}
