package round

import (
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/stepseal/stepseal/handoff/contract"
)

func TestNothingThatAReviewerFoundIsLost(t *testing.T) {
	for answer, want := range map[string][]contract.Finding{
		`Fine. {"verdict":"pass","reason":"It is right.","findings":[]}`: nil,
		"```json\n" + `{"findings":[{"path":"a.go","line":3,"severity":"High","text":"x","sent":true},{"file":"b","line":"4-9","text":"y"}]}` + "\n```": {
			{Path: "a.go", Line: 3, Severity: "high", Text: "x"}, {Path: "b", Line: 4, Text: "y"},
		},
		`{"findings":["x",{"issue":"y","severity":"dire"}]}`: {{Text: "x"}, {Text: `{"issue":"y","severity":"dire"}`}},
		`{"verdict":"fail","reason":"It leaks."}`:            {{Text: "It leaks."}},
		"It leaks.":                           {{Text: "It leaks."}},
		`It leaks. {"findings":[{"text":"x"}`: {{Text: `It leaks. {"findings":[{"text":"x"}`}},
	} {
		opinion, err := parseOpinion(answer)
		if diff := cmp.Diff(want, opinion.Findings); err != nil || diff != "" {
			t.Errorf("%s: %v (-want +got):\n%s", answer, err, diff)
		}
	}
	if _, err := parseOpinion(" \n"); err == nil {
		t.Error("an empty answer was taken for a clean review")
	}
}
