package harness_test

import (
	"slices"
	"strings"
	"testing"

	"github.com/stepseal/stepseal/session/harness"
	"github.com/stepseal/stepseal/session/harness/claudecode"
	"github.com/stepseal/stepseal/session/harness/codex"
	"github.com/stepseal/stepseal/session/harness/gemini"
	"github.com/stepseal/stepseal/session/harness/opencode"
	"github.com/stepseal/stepseal/session/harness/pi"
)

func parseOutput(adapter harness.Adapter, output string) (r harness.Report) {
	for line := range strings.Lines("not JSON\n" + output) {
		adapter.(harness.Headless).ParseLine([]byte(line), &r)
	}
	return r
}

func TestAJobThatOnlyLooksSuccessfulIsNot(t *testing.T) {
	for adapter, output := range map[harness.Adapter]string{
		claudecode.New(): `{"type":"result","subtype":"success","is_error":true,"result":"API Error: 500"}`,
		codex.New(): `{"type":"item.completed","item":{"type":"agent_message","text":"Done."}}` + "\n" +
			`{"type":"turn.failed","error":{"message":"boom"}}`,
		opencode.New(): `{"type":"step_finish","part":{"reason":"tool-calls"}}`,
		pi.New():       `{"type":"message_end","message":{"role":"assistant","stopReason":"error","errorMessage":"500"}}`,
		gemini.New():   `{"type":"result","status":"error","error":{"message":"boom"}}`,
	} {
		r := parseOutput(adapter, output)
		succeeded := r.Finished && r.Failure == ""
		if succeeded || r.Limit != nil {
			t.Errorf("%s: %+v", adapter.Info().Name, r)
		}
	}
}

func TestWhatAnAgentSaysIsNeverALimit(t *testing.T) {
	r := parseOutput(pi.New(), `{"type":"message_end","message":{"role":"assistant","stopReason":"error","errorMessage":"429: slow down"}}
{"type":"message_end","message":{"role":"assistant","stopReason":"stop","content":[{"type":"text","text":"I added a rate limit: 429."}]}}`)
	if !r.Finished || r.Failure != "" || r.Limit != nil {
		t.Errorf("after a retry that worked: %+v", r)
	}
}

func TestStepsAreSummedAndACostOfNothingIsUnknown(t *testing.T) {
	step := func(cost string) string {
		return `{"type":"step_finish","part":{"reason":"stop","cost":` + cost +
			`,"tokens":{"input":5,"output":2,"reasoning":1,"cache":{"read":7,"write":1}}}}` + "\n"
	}
	r := parseOutput(opencode.New(), step("0.25")+step("0.5"))
	if *r.Dollars != 0.75 || *r.Tokens != (harness.Tokens{Input: 12, Cached: 14, Output: 6}) {
		t.Errorf("$%v for %+v", *r.Dollars, r.Tokens)
	}
	if r := parseOutput(opencode.New(), step("0")); r.Dollars != nil {
		t.Errorf("a model with no price cost $%v", *r.Dollars)
	}
}

func TestARouteGetsOnlyItsOwnProvidersKey(t *testing.T) {
	for model, want := range map[string]string{
		"deepseek/deepseek-v4-pro": "DEEPSEEK_*",
		"moonshotai/kimi-k3":       "MOONSHOT_*",
		"kimi-coding/k3":           "KIMI_*",
	} {
		if got := harness.ProviderVariables(model); !slices.Equal(got, []string{want}) {
			t.Errorf("%s gets %q", model, got)
		}
	}
}

func TestAJobReplacesTheConfiguredOptionsThatContradictIt(t *testing.T) {
	for adapter, command := range map[harness.Adapter]string{
		gemini.New(): "gemini --yolo -m configured --debug",
		codex.New():  "codex --yolo -s configured --search",
	} {
		words := strings.Fields(command)
		launch, err := adapter.(harness.Headless).PlanJob(harness.Job{Command: words, Model: "chosen"})
		if err != nil || launch.Argv[1] != words[4] || slices.Contains(launch.Argv, "--yolo") || slices.Contains(launch.Argv, "configured") {
			t.Errorf("%s runs %q: %v", command, launch.Argv, err)
		}
	}
}
