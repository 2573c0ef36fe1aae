//go:build conformance

package conformance

import (
	"net/http"
	"slices"
	"strings"
	"testing"

	"github.com/stepseal/stepseal/cmd/internal/mockmodel"
	"github.com/stepseal/stepseal/cmd/internal/rig"
	"github.com/stepseal/stepseal/handoff/contract"
	"github.com/stepseal/stepseal/handoff/view"
)

// limitRetries makes a harness give up soon, and returns how many refusals that takes at most.
func limitRetries(w *rig.World, name string) int {
	replace := func(path, old, with string) { w.Write(path, strings.Replace(w.Read(path), old, with+old, 1)) }
	switch name {
	case "claude-code":
		w.Env = append(w.Env, "CLAUDE_CODE_MAX_RETRIES=0")
	case "codex":
		replace(codexConfig(w), "wire_api", "request_max_retries = 0\nstream_max_retries = 0\n")
	case "gemini":
		replace(geminiFile(w, "settings.json"), `"enableAutoUpdate"`, `"maxAttempts": 1, `)
	case "pi":
		replace(piFile(w, "settings.json"), `"defaultProvider"`, `"retry": {"enabled": false}, `)
	case "opencode":
		return 6 // It has no setting for this.
	}
	return 1
}

// The first outage comes before any work, and the second in the middle of it.
func TestRoundsWaitOutAnOutageOfEveryHarness(t *testing.T) {
	const statusOverloaded = 529
	for _, name := range coreAgents {
		t.Run(name, func(t *testing.T) {
			w, agents := newUnattendedWorld(t, false, name)
			w.Must("step", "add", "Write part 1", "--check", "test -e part1")
			if name == "codex" {
				w.Configure("[price.codex]\ninput = 1\ncached = 1\noutput = 1")
			}
			model := agents[0]
			refusals := limitRetries(w, name)
			model.Play(slices.Repeat([]mockmodel.Step{mockmodel.Refuse(statusOverloaded, "overloaded_error", "Overloaded")}, refusals)...)
			model.Play(mockmodel.Shell("echo written >part1").WithText("I begin here."))
			model.Play(slices.Repeat([]mockmodel.Step{mockmodel.Refuse(http.StatusInternalServerError, "api_error", "Oops")}, refusals)...)
			model.Play(mockmodel.Say("Done."))

			run, tickets := runToEnd(t, w, "--executor", name)
			turns := turnsOf(tickets, contract.Executor)
			if run.State != view.RunDone || len(tickets) != 1 || len(turns) != 3 {
				t.Fatalf("%s, after the turns %+v\n%s", run.Summary, turns, lastLog(w, tickets))
			}
			if first := turns[0]; first.Dollars == nil || *first.Dollars != 0 {
				t.Errorf("a refusal was not free: %+v", first)
			}
			if cut := turns[1]; name == "codex" && cut.Dollars == nil {
				t.Errorf("the session's total did not cover the interrupted turn: %+v", cut)
			}
			if r := model.Await("You were interrupted"); !r.Contains("Write part 1") {
				t.Errorf("the session was not continued:\n%s", r.Text())
			}
		})
	}
}

func TestRoundsKnowExhaustedCreditOfEveryHarness(t *testing.T) {
	for _, name := range coreAgents {
		t.Run(name, func(t *testing.T) {
			w, agents := newUnattendedWorld(t, false, name)
			w.Must("step", "add", "Write part 1", "--check", "test -e part1")
			refusal := mockmodel.Refuse(http.StatusPaymentRequired, "billing", "Pay up")
			switch name {
			case "claude-code":
				refusal = mockmodel.Refuse(http.StatusBadRequest, "invalid_request_error", "Your credit balance is too low to access the API.")
			case "codex":
				refusal = mockmodel.Refuse(http.StatusBadRequest, "project_spend_limit_exceeded", "Pay up")
			}
			agents[0].Play(slices.Repeat([]mockmodel.Step{refusal}, limitRetries(w, name))...)
			run, tickets := runToEnd(t, w, "--executor", name)
			if step := rig.JSON[view.Task](w, "task", "show").Steps[0]; !strings.Contains(run.Summary, "usage limit") || step.Attempts != 0 {
				t.Errorf("%s, after %d attempts\n%s", run.Summary, step.Attempts, lastLog(w, tickets))
			}
		})
	}
}
