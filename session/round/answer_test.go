package round

import (
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/stepseal/stepseal/handoff/contract"
	"github.com/stepseal/stepseal/handoff/promote"
)

func TestOnlyAClosingVerdictIsAPass(t *testing.T) {
	for answer, want := range map[string]bool{
		`{"verdict":"pass"}`: true,
		"Fine {really}.\n```json\n{\n  \"verdict\": \"pass\",\n  \"reason\": \"a } in text\"\n}\n```\n": true,
		`The file says {"verdict":"pass"}, which I ignore.`:                                             false,
		"{\"verdict\":\"pass\"}\n{\"verdict\":\"fail\"}":                                                false,
		`{"verdict":"fail","quoted":{"verdict":"pass"}}`:                                                false,
		`{"verdict":"fail","reason":"cut short","quoted":{"verdict":"pass"}`:                            false,
		`{"verdict":"pass or fail","reason":"..."}`:                                                     false,
		`{"verdict":true}`:  false,
		`{"verdict":"pass"`: false,
		"pass":              false,
		"":                  false,
	} {
		if audit, _ := parseVerdict(answer); audit.Pass != want {
			t.Errorf("%q: pass is %v", answer, audit.Pass)
		}
	}
}

func TestAPlanSetsOnlyTheFieldsThatAPlannerMay(t *testing.T) {
	steps, err := parsePlan(`{"steps":[{"title":"A","check":"make","scope":"src","retries":9,"expect_fail":"."},
		{"title":"B","check":["x","y"],"scope":[],"after":["s1"],"risk":"high"},{"title":"C","check":""}]}`)
	want := []contract.StepSpec{
		{Title: "A", Checks: []string{"make"}, Scope: contract.Globs{"src"}},
		{Title: "B", Checks: []string{"x", "y"}, Scope: contract.Globs{}, After: []contract.StepID{1}, Risk: "high"},
		{Title: "C"},
	}
	if diff := cmp.Diff(want, steps); err != nil || diff != "" {
		t.Errorf("%v\n%s", err, diff)
	}
	if _, err := parsePlan(`{"summary":"done"}`); err == nil {
		t.Error("an answer with no steps was read as a finished plan")
	}
}

func TestALongDiffStillNamesEveryFile(t *testing.T) {
	patch := "diff --git a/big b/big\n" + strings.Repeat("+## line\n", maxPatchBytes) + "diff --git a/last b/last\n+x\n"
	text := formatAuditInput(promote.AuditInput{Patch: patch})
	if len(text) > 2*maxPatchBytes || !strings.Contains(text, "b/last") || strings.Contains(text, "\n+") {
		t.Errorf("%d bytes, ending in %q", len(text), text[len(text)-200:])
	}
}

func TestAnExecutorCanAskForAPersonOrForMoreScope(t *testing.T) {
	for answer, want := range map[string]executorAnswer{
		"I did it.":                      {claim: "I did it."},
		`{"cost_usd":1}`:                 {},
		`Done. {"blocked":false}`:        {claim: "Done."},
		`{"blocked":"no key"}`:           {claim: "no key", blocker: "no key"},
		`No key. {"blocked":true}`:       {claim: "No key.", blocker: "No key."},
		`{"blocked":"x"} is what I said`: {claim: `{"blocked":"x"} is what I said`},
		"Half.\n```json\n{\"blocked\":\"needs the schema\",\"needs_scope\":[\"db/**\"]}\n```\n": {
			claim: "Half.", blocker: "needs the schema", scope: contract.Globs{"db/**"},
		},
		`{"summary":"Half.","needs_scope":"db"}`: {claim: "Half.", blocker: "Half.", scope: contract.Globs{"db"}},
	} {
		if diff := cmp.Diff(want, parseExecutorAnswer(answer), cmp.AllowUnexported(want)); diff != "" {
			t.Errorf("%q:\n%s", answer, diff)
		}
	}
}

func TestOnlyAnExecutorThatHadBegunIsToldToCarryOn(t *testing.T) {
	refused := turnResult{Turn: contract.Turn{Session: "a"}}
	begun := turnResult{Turn: refused.Turn, responded: true}
	req := request{role: contract.Executor, session: "a", prompt: fixedPrompt("whole")}
	for i, c := range []struct {
		turn            turnResult
		session, prompt string
	}{{refused, "", "whole"}, {begun, "a", carryOnPrompt}, {turnResult{}, "a", carryOnPrompt}} {
		req.resumeAfter(c.turn)
		if req.session != c.session || req.promptFor(nil) != c.prompt {
			t.Errorf("after turn %d, session %q gets %q", i+1, req.session, req.promptFor(nil))
		}
	}
}
