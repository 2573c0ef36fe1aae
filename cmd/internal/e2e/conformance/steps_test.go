//go:build conformance

package conformance

import (
	"fmt"
	"regexp"
	"strings"
	"testing"

	"github.com/stepseal/stepseal/cmd/internal/mockmodel"
	"github.com/stepseal/stepseal/cmd/internal/rig"
	"github.com/stepseal/stepseal/handoff/contract"
)

var todoItems = []string{"Write the English greeting", "Write the French greeting"}

// tick has the agent keep a list of todoItems with its own tool, and tick off this many. It begins the list at zero.
func (s *story) tick(a *agent, count int) {
	s.t.Helper()
	if a.name == "claude-code" {
		if count > 0 {
			a.Do(mockmodel.CallNative("TaskUpdate", fmt.Sprintf(`{"taskId": "%d", "status": "completed"}`, count)))
			return
		}
		for _, item := range todoItems {
			a.Do(mockmodel.CallNative("TaskCreate", fmt.Sprintf(`{"subject": %q, "description": "In its own file"}`, item)))
		}
		return
	}

	tool := map[string]struct{ name, list, item string }{
		"codex":    {"update_plan", "plan", `{"step": %q, "status": %q}`},
		"opencode": {"todowrite", "todos", `{"content": %q, "status": %q, "priority": "high"}`},
		"kilo":     {"todowrite", "todos", `{"content": %q, "status": %q, "priority": "high"}`},
		"qwen":     {"todo_write", "todos", `{"id": %[1]q, "content": %[1]q, "status": %q}`},
		"gemini":   {"write_todos", "todos", `{"description": %q, "status": %q}`},
	}[a.name]
	var items []string
	for i, item := range todoItems {
		status := "pending"
		if i < count {
			status = "completed"
		}
		items = append(items, fmt.Sprintf(tool.item, item, status))
	}
	a.Do(mockmodel.CallNative(tool.name, fmt.Sprintf(`{%q: [%s]}`, tool.list, strings.Join(items, ", "))))
}

// begin opens the workbench with no task, and types an ordinary prompt.
func (s *story) begin(a *agent) {
	s.t.Helper()
	s.open(a)
	if a.name == "opencode" || a.name == "kilo" {
		s.term.WaitFor("Ask anything") // It reports that it is idle before it takes keys.
	}
	s.submitUntilRequested(a, request, request)
}

func (s *story) awaitSteps(want ...contract.StepStatus) {
	s.t.Helper()
	rig.Eventually(s.t, fmt.Sprintf("the steps to be %v", want), func() bool {
		if !s.HasTask() {
			return false
		}
		var got []contract.StepStatus
		for _, step := range s.task().Steps {
			got = append(got, step.Status)
		}
		return fmt.Sprint(got) == fmt.Sprint(want)
	})
}

// The user gives stepseal no command, and presses only the leader and y. pi has no list of its own.
func TestTwoKeysTakeTheAgentsListToASeal(t *testing.T) {
	forAgents(t, []string{"claude-code", "codex", "opencode", "gemini", "kilo"}, func(s *story, a *agent) {
		s.begin(a)
		a.Do(mockmodel.Shell("sh check.sh"))
		s.tick(a, 0)
		s.term.WaitFor("[ ] " + todoItems[1])
		s.term.WaitFor("Make 2 steps of the agent's list, checked by `sh check.sh`?")
		s.term.Leader("y")
		s.awaitSteps(contract.Pending, contract.Pending)

		// The agent edits again at once, and the seal still holds only the first step's work.
		s.write(a, "english.txt", "Hello\n")
		s.tick(a, 1)
		s.write(a, "french.txt", "Bonjour\n")
		s.awaitSteps(contract.Verified, contract.Pending)
		s.wantSection(s.Read("handoff.md"), "Done", todoItems[0])
		seal := s.task().Steps[0].Seal
		s.wantNotIn(s.Git("ls-tree", "--name-only", seal.Tree), "french.txt")

		// A tick on broken work is only a claim, and the failure goes back to the agent.
		s.Write("english.txt", "Goodbye\n")
		s.tick(a, 2)
		a.Play(mockmodel.Say("Both are written."))
		s.wantIn(a.Await("The checks of step s2 failed").Text(), "`sh check.sh` exited 1")
		s.Write("english.txt", "Hello\n")
		s.endTurn(a, "Mended.")
		s.awaitSteps(contract.Verified, contract.Verified)
	})
}

func TestTwoKeysTakeATurnWithNoListToASeal(t *testing.T) {
	forEachAgent(t, func(s *story, a *agent) {
		s.begin(a)
		s.write(a, "english.txt", "Hello\n")
		a.Do(mockmodel.Shell("sh check.sh"))
		s.endTurn(a, "It is written.")
		s.term.WaitFor("Verify this task's work with `sh check.sh`?")
		s.term.Leader("y")
		s.awaitSteps(contract.Verified)
		s.wantSection(s.Read("handoff.md"), "Done", request)
	})
}

func TestAutomaticVerifyingSendsRedBackAndGivesUp(t *testing.T) {
	forAgents(t, hookHarnesses, func(s *story, a *agent) {
		s.Write("check.sh", `printf '%s\n' '--- FAIL: TestGreeting (0.00s)' '    greet_test.go:9: got Goodbye' FAIL; exit 1`)
		s.Commit("Add a test")
		s.begin(a)
		a.Do(mockmodel.Shell("sh check.sh"))
		s.Must("offer", "accept", "check")
		s.term.Leader("V")
		s.term.WaitFor("verified by itself")

		const attempts = 4
		for attempt := 1; attempt < attempts; attempt++ {
			s.Write("english.txt", strings.Repeat("Goodbye\n", attempt))
			a.Play(mockmodel.Say("That should do it."))
			prompted := a.AwaitFunc("with the failure", func(r mockmodel.Request) bool {
				return !r.IsSide && strings.Count(r.Text(), "The checks of step s1 failed") == attempt
			})
			s.wantIn(prompted.Text(), "TestGreeting", "got Goodbye")
		}
		s.Write("english.txt", "Farewell\n")
		s.endTurn(a, "I am out of ideas.")
		rig.Eventually(s.t, "the last attempt", func() bool { return s.task().Steps[0].Attempts == attempts })

		// That failure is not typed, but comes with the user's next prompt.
		text := s.send(a, "What now?").Text()
		if strings.Count(text, "The checks of step s1 failed") != attempts-1 || strings.Count(text, "stepseal: s1 failed") != attempts {
			s.t.Errorf("the model was told:\n%s", text)
		}
	})
}

// approvePlan has the agent put a plan to the user, who accepts it. first is the request that began the turn.
func (s *story) approvePlan(a *agent, first mockmodel.Request, plan string) {
	s.t.Helper()
	var dialog, approval string
	key := rig.Enter
	switch a.name {
	case "claude-code":
		a.Do(mockmodel.WriteFile(regexp.MustCompile(`/\S+/plans/[\w-]+\.md`).FindString(first.Text()), plan))
		a.Play(mockmodel.CallNative("ExitPlanMode", "{}"))
		dialog, approval = "❯ 1. Yes", "approved your plan"
	case "codex":
		a.Play(mockmodel.Say("<proposed_plan>\n" + plan + "</proposed_plan>"))
		dialog, approval = "Implement this plan?", "Implement the plan."
	case "copilot":
		a.Do(mockmodel.WriteFile(regexp.MustCompile(`/\S+/session-state/[\w-]+/plan\.md`).FindString(first.Text()), plan))
		a.Play(mockmodel.CallNative("exit_plan_mode", `{"summary": "Greet", "actions": ["interactive"], "recommendedAction": "interactive"}`))
		dialog, approval = "❯ 1. Accept plan", "Plan approved!"
	case "qwen":
		a.Play(mockmodel.CallNative("exit_plan_mode", fmt.Sprintf(`{"plan": %q}`, plan)))
		dialog, approval = "2. Yes, and auto-accept edits", "User approved."
		key = "2"
	}
	s.term.WaitFor(dialog)
	s.pressUntilRequested(a, key, func(r mockmodel.Request) bool { return r.Contains(approval) })
}

func TestAnApprovedPlanIsOfferedAsSteps(t *testing.T) {
	const plan = "# Greet\n\n- [ ] Write the English greeting\n  - Verify: `sh check.sh`\n- [ ] Write the French greeting\n"
	forAgents(t, []string{"claude-code", "codex", "copilot", "qwen"}, func(s *story, a *agent) {
		switch a.name {
		case "copilot":
			s.open(a, "--plan")
		case "qwen":
			s.open(a, "--approval-mode", "plan")
		default:
			// Codex takes keys while it starts, and then forgets the mode. A whole turn shows that it has started.
			s.open(a)
			s.send(a, "hello")
			s.endTurn(a, "What shall we do?")
			s.runWhenReady("session", "send", "/plan")
			s.term.WaitFor("lan mode")
		}
		s.approvePlan(a, s.send(a, request), plan)

		s.term.WaitFor("Make 2 steps of the approved plan, checked by `sh check.sh`?")
		s.wantSteps()
		s.term.Leader("y")
		s.awaitSteps(contract.Pending, contract.Pending)
		if a.name == "copilot" {
			return // It keeps its to-do list in a database, and not in its transcript.
		}
		s.write(a, "english.txt", "Hello\n")
		s.tick(a, 0)
		s.tick(a, 1)
		s.awaitSteps(contract.Verified, contract.Pending)
	})
}
