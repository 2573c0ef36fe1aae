package plan

import (
	"strings"
	"testing"
)

func TestWorkThatAReadingLeavesOutIsWarnedOf(t *testing.T) {
	for text, want := range map[string]string{
		"## Changes\n### App structure\n#### `a.go`\n### Add loans\n### Add fines\n":          "The section on line 2 looks like a step",
		"## Done\n- Model\n## Next\n- Ship\n## For you\n1. Loans\n2. Fines\n3. Mail\n":        "list from line 6",
		"## Tasks\n- [ ] Lend\n- [ ] Renew\n## Ask the user\n- [ ] The page loads\n":          "The checkboxes from line 5 are imported as steps, but",
		"# Notes\n## Next steps\nAll is well here.\n":                                         "The text on line 3 is imported as a step, but",
		"## Phase 1: Setup\n- [ ] T001 Lend\n## Phase 2: None\n## Phase 3\n- [ ] T002 Fine\n": "",
	} {
		warnings := strings.Join(parse(t, text, Options{}).Warnings, "\n")
		if !strings.Contains(warnings, want) || (want == "" && warnings != "") {
			t.Errorf("%q gave the warnings %q, want %q", text, warnings, want)
		}
	}
}

func TestAPlanThatNamesItsStepsGetsNoNeedlessWarning(t *testing.T) {
	const steps = "## Task 1: Model\n## Task 2: Routes\n"
	for text, want := range map[string]string{
		"## Architecture\n" + strings.Repeat("It is a long story. ", 50) + "\n" + steps: "pending Model\npending Routes\n",
		steps + "## Execution order\n1. **Task 1** - first ✅\n2. **Task 2** - next\n":   "claimed Model\npending Routes\n",
	} {
		expectEqual(t, excerpt(text), formatWork(parse(t, text, Options{})), want)
	}
}

func TestBackgroundThatIsMostOfTheFileIsNotedWithoutAWarning(t *testing.T) {
	p := parse(t, "## Design\n"+strings.Repeat("It is a long story. ", 50)+"\n## Tasks\n- [ ] Lend\n", Options{})
	if len(p.Warnings) > 0 || !strings.HasPrefix(p.Unread, "Most of the file is not imported") {
		t.Errorf("the warnings are %q, and the note is %q", p.Warnings, p.Unread)
	}
}
