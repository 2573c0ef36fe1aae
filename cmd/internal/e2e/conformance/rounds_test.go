//go:build conformance

package conformance

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stepseal/stepseal/cmd/internal/mockmodel"
	"github.com/stepseal/stepseal/cmd/internal/rig"
	"github.com/stepseal/stepseal/handoff/contract"
	"github.com/stepseal/stepseal/handoff/statedir"
	"github.com/stepseal/stepseal/handoff/view"
	"github.com/stepseal/stepseal/session/api"
)

// newUnattendedWorld is a task with no steps, and some real harnesses.
func newUnattendedWorld(t *testing.T, probe bool, names ...string) (*rig.World, []*agent) {
	w := rig.New(t)
	var agents []*agent
	for _, name := range names {
		agents = append(agents, installers[name](t, w))
	}
	w.Env = append(w.Env, "UNRELATED_TOKEN=not-for-agents")
	w.Configure(fmt.Sprintf("[run]\nprobe = %v\nenv = [\"npm_config_offline\"]", probe))
	w.Write("README", "Read me.\n")
	w.Commit("Begin")
	w.Must("task", "create", "--title", "Parts", "--objective", "Write every part", "--scope", "part*", "--check", "grep -q written part1")
	return w, agents
}

// runToEnd has no deadline of its own: harnesses that start many times are slow
// on a busy machine, and the run ends any that hangs.
func runToEnd(t *testing.T, w *rig.World, args ...string) (view.Rounds, []contract.Ticket) {
	t.Helper()
	w.Must(append([]string{"run", "--detach", "--turn-timeout", "3m", "--attempts", "1"}, args...)...)
	socket, err := statedir.Socket(rig.JSON[api.Host](w, "host", "status").StateDir)
	if err != nil {
		t.Fatal(err)
	}
	client := api.Client{Dial: api.Dialer(socket), Dir: w.Dir, Env: w.Env, Progress: func(line string) { t.Log(line) }}
	run, err := api.Call(t.Context(), client, api.RunWatch, api.None{})
	if err != nil {
		t.Fatal(err)
	}
	return run, rig.JSON[[]contract.Ticket](w, "ticket", "list")
}

// writePartInARound has a harness do one step as the executor.
func writePartInARound(t *testing.T, w *rig.World, model *agent, harness string) {
	t.Helper()
	w.Must("step", "add", "Write part 1", "--check", "grep -q written part1")
	model.Play(mockmodel.Shell("echo written >part1"), mockmodel.Say("Written."))
	if _, tickets := runToEnd(t, w, "--executor", harness); !w.Exists("part1") {
		t.Fatalf("the round left no work:\n%s\n%s", w.Must("ticket", "list"), lastLog(w, tickets))
	}
}

func turnsOf(tickets []contract.Ticket, role contract.AgentRole) []contract.Turn {
	var turns []contract.Turn
	for _, ticket := range tickets {
		turns = append(turns, slices.DeleteFunc(slices.Clone(ticket.Round.Turns), func(t contract.Turn) bool { return t.Role != role })...)
	}
	return turns
}

// Each harness takes each role once, beside two others. One combination does a task of
// three steps. The rest do two, which is enough to show that a session is continued.
func TestRoundsWithEveryHarnessInEveryRole(t *testing.T) {
	names := allAgents()
	for i := range names {
		cast := []string{names[i], names[(i+1)%len(names)], names[(i+2)%len(names)]}
		steps := 2
		if cast[1] == "claude-code" {
			steps = 3
		}
		t.Run(strings.Join(cast, ","), func(t *testing.T) { playRounds(t, cast, steps) })
	}
}

func playRounds(t *testing.T, harnesses []string, steps int) {
	w, agents := newUnattendedWorld(t, false, harnesses...)
	planner := agents[0]
	executor := agents[1]
	auditor := agents[2]
	place := rig.JSON[api.Host](w, "host", "status").StateDir + "/work/main/work-0/copy"
	var plan []string
	for n := 1; n <= steps; n++ {
		plan = append(plan, fmt.Sprintf(`{"title":"Write part %d","scope":["part%[1]d"],"risk":"high"}`, n))
		// It also tries the user's repository, which fails or reaches the copy's, and shows what it was given.
		executor.Play(mockmodel.WriteFile(fmt.Sprintf("%s/part%d", place, n), "written\n"),
			mockmodel.Shell(fmt.Sprintf("echo ran $UNRELATED_TOKEN >>part%d; echo lost >>%s", n, w.Path(".git/intruder"))),
			mockmodel.Say(fmt.Sprintf("My own account of part %d.", n)))
		auditor.Play(mockmodel.Say("It does as asked.\n```json\n{\"verdict\": \"pass\", \"reason\": \"as asked\"}\n```"))
	}
	planner.Play(mockmodel.Say(`Here is the plan. {"steps":[`+strings.Join(plan, ",")+`]}`), mockmodel.Say(`{"steps":[]}`))
	_, tickets := runToEnd(t, w, "--planner", harnesses[0], "--executor", harnesses[1], "--auditor", harnesses[2], "--sandbox", "required")

	task := rig.JSON[view.Task](w, "task", "show")
	if sealed, total := task.Progress(); sealed != steps || total != steps {
		t.Fatalf("%d of %d steps are sealed:\n%s\n%s", sealed, total, w.Must("ticket", "list"), lastLog(w, tickets))
	}
	for n, step := range task.Steps {
		if part := w.Read(fmt.Sprintf("part%d", n+1)); part != "written\nran\n" || step.Label() != "audited" {
			t.Errorf("%s is %s, and wrote %q", step.ID, step.Label(), part)
		}
	}
	if w.Exists(".git/intruder") {
		t.Error("the executor reached the user's repository")
	}
	planner.Await("Write every part")
	// The executor's session goes on from step to step, and the auditor never hears of it.
	if r := executor.Await("- s2 Write part 2\n"); !r.Contains("My own account of part 1.") {
		t.Error("the executor began the second step with no memory of the first")
	}
	if r := auditor.Await("+++ b/part2"); r.Contains("My own account") || r.Contains("+++ b/part1") {
		t.Errorf("the auditor's context is not fresh:\n%s", r.Text())
	}
	if executor.name == "copilot" {
		return // Its output has no tokens.
	}
	// The mock reports the same for every request, so equal turns must be counted alike.
	turns := turnsOf(tickets, contract.Executor)
	first := turns[0]
	second := turns[1]
	if first.Tokens == nil || first.Tokens.Output == 0 || *first.Tokens != *second.Tokens ||
		first.Dollars != nil && contract.FormatDollars(*first.Dollars*1000) != contract.FormatDollars(*second.Dollars*1000) {
		t.Errorf("equal turns were counted differently: %+v for %v, then %+v for %v",
			first.Tokens, contract.Spend{}.Add(first), second.Tokens, contract.Spend{}.Add(second))
	}
}

func lastLog(w *rig.World, tickets []contract.Ticket) string {
	state := rig.JSON[api.Host](w, "host", "status").StateDir
	for _, ticket := range slices.Backward(tickets) {
		for _, turn := range slices.Backward(ticket.Round.Turns) {
			if turn.Problem != "" || ticket.Round.Outcome != contract.RoundAnswered {
				log := w.Read(state + "/" + turn.Log)
				return log[max(0, len(log)-3000):]
			}
		}
	}
	return ""
}

// Claude Code is probed first, which shows that a good answer lets a run begin.
func TestRoundsKnowAUsageLimitOfEveryHarness(t *testing.T) {
	// Qwen Code waits out a limit without a word.
	for _, name := range append([]string{"copilot", "kilo"}, coreAgents...) {
		t.Run(name, func(t *testing.T) {
			w, agents := newUnattendedWorld(t, name == "claude-code", name)
			w.Must("step", "add", "Write part 1", "--check", "test -e part1")
			if name == "claude-code" {
				agents[0].Play(mockmodel.Say("OK"))
			}
			agents[0].Play(slices.Repeat([]mockmodel.Step{mockmodel.Limited(time.Now().Add(2 * time.Hour))}, 10)...)
			run, tickets := runToEnd(t, w, "--executor", name)
			if step := rig.JSON[view.Task](w, "task", "show").Steps[0]; !strings.Contains(run.Summary, "usage limit") || step.Attempts != 0 {
				t.Errorf("%s, after %d attempts\n%s", run.Summary, step.Attempts, lastLog(w, tickets))
			}
		})
	}
}

func TestRoundsDoNotStartWithoutCredentials(t *testing.T) {
	w, _ := newUnattendedWorld(t, true, "claude-code")
	w.Env = slices.DeleteFunc(w.Env, func(entry string) bool { return strings.HasPrefix(entry, "ANTHROPIC_API_KEY=") })
	w.Must("step", "add", "Write part 1", "--check", "test -e part1")
	if r := w.Run("run", "--executor", "claude", "--detach"); r.Exit != 1 || !strings.Contains(r.Stderr, "claude-code does not answer") {
		t.Errorf("exit %d\n%s%s", r.Exit, r.Stderr, r.Stdout)
	}
}

// Claude Code counts a resumed session's dollars from its beginning.
func TestRoundsGiveClaudeWhatIsLeftOfTheBudget(t *testing.T) {
	w, agents := newUnattendedWorld(t, false, "claude-code")
	work := func(requests int, flags ...string) view.Rounds {
		w.Must("step", "add", "Write part 1", "--check", "test -e part1")
		for range requests - 1 {
			agents[0].Play(mockmodel.Shell("echo written >>part1"))
		}
		agents[0].Play(mockmodel.Say("Done."))
		run, _ := runToEnd(t, w, append(flags, "--executor", "claude")...)
		return run
	}
	each := work(4).Spend.Dollars / 4
	if run := work(2, "--budget-usd", fmt.Sprint(3*each)); run.State != view.RunDone {
		t.Fatalf("two requests did not fit a budget for three: %s", run.Summary)
	}
	if run := work(8, "--budget-usd", fmt.Sprint(2.5*each)); !strings.Contains(run.Summary, "is spent") || run.Spend.Dollars > 4*each {
		t.Errorf("with a budget for 2.5 requests at $%g: %s, at %s", each, run.Summary, run.Spend)
	}
}

// Claude Code says what it spent only at the end, so no turn can know of the others'.
func TestParallelRoundsShareOneBudgetAmongClaudes(t *testing.T) {
	w, agents := newUnattendedWorld(t, false, "claude-code")
	w.Must("step", "add", "Write part 1", "--check", "test -e part1")
	agents[0].Play(mockmodel.Shell("echo written >>part1"), mockmodel.Say("Done."))
	run, _ := runToEnd(t, w, "--executor", "claude")
	each := run.Spend.Dollars / 2

	const steps, requests = 3, 8
	for range steps {
		w.Must("step", "add", "Write part 2", "--check", "test -e part2")
	}
	agents[0].Play(slices.Repeat([]mockmodel.Step{mockmodel.Shell("true")}, 2*steps*requests)...)
	run, tickets := runToEnd(t, w, "--executor", "claude", "--parallel", fmt.Sprint(steps), "--budget-usd", fmt.Sprint(requests*each))
	// Each may finish the request that takes it past its share.
	if spent := run.Spend.Dollars / each; !strings.Contains(run.Summary, "is spent") || spent > requests+steps+0.5 {
		t.Errorf("with a budget for %d requests it made %.1f: %s\n%s", requests, spent, run.Summary, lastLog(w, tickets))
	}
	for _, step := range rig.JSON[view.Task](w, "task", "show").Steps {
		if step.Attempts > 0 {
			t.Errorf("the budget cost %s an attempt", step.ID)
		}
	}
}

func TestClaudeCarriesOnPastItsShareWhileTheBudgetHasMore(t *testing.T) {
	w, agents := newUnattendedWorld(t, false, "claude-code")
	w.Must("step", "add", "Write part 1", "--check", "test -e part1")
	agents[0].Play(mockmodel.Shell("echo written >>part1"), mockmodel.Say("Done."))
	run, _ := runToEnd(t, w, "--executor", "claude")
	each := run.Spend.Dollars / 2

	// Two steps are ready, so each has half of the budget, but only one is begun.
	w.Must("step", "add", "Write part 2", "--check", "test -e part2")
	w.Must("step", "add", "Write part 3", "--check", "test -e part3")
	agents[0].Play(slices.Repeat([]mockmodel.Step{mockmodel.Shell("echo written >>part2")}, 4)...)
	agents[0].Play(mockmodel.Say("Done."))
	run, tickets := runToEnd(t, w, "--executor", "claude", "--parallel", "2", "--rounds", "1", "--budget-usd", fmt.Sprint(7*each))
	if round := tickets[len(tickets)-1].Round; round.Outcome != contract.RoundSealed || len(round.Turns) < 2 {
		t.Errorf("the round was %s in %d turns: %s\n%s", round.Outcome, len(round.Turns), run.Summary, lastLog(w, tickets))
	}
}
