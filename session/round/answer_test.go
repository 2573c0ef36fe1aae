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
