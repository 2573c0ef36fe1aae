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

func TestProgressIsReadWhereverItIsMarked(t *testing.T) {
	const phase = "## Phase 1: Loans\n### Changes\n#### 1. Model\n#### 2. Routes\n### Success criteria\n- [x] It lends\n"
	expectWork(t, map[string]string{
		phase:                        "claimed Model\nclaimed Routes\n",
		phase + "- [ ] It is fast\n": "pending Model\npending Routes\n",
		"## Tasks\n- **[x]** Lend\n- **[ ] Renew** soon\n":                "claimed Lend\npending Renew soon\n",
		"## Tasks\n1. - [x] Lend\n2. - [ ] Renew\n":                       "claimed Lend\npending Renew\n",
		"## Tasks\n1. [x] Lend\n2. Renew\n":                               "claimed Lend\npending Renew\n",
		"## Step 1: Lend — PARTIALLY DONE\n## Step 2: Renew — DONE\n":     "pending Lend\nclaimed Renew\n",
		"## Step 1: Lend\n## Step 2: Renew — Deferred\n## Step 3: Fine\n": "pending Lend\npending Fine\n",
		"## Что сделано\n- Модель\n## Следующие шаги\n- Маршруты\n":       "claimed Модель\npending Маршруты\n",
	})
}

func TestAHeadingThatOnlyMentionsAPhaseIsNoStep(t *testing.T) {
	expectWork(t, map[string]string{
		"## Phase 1: Loans\n### Phase 1 analysis\n## Phase 2: Fines\n":                       "pending Loans\npending Fines\n",
		"## Phase 1: Loans\n**Phase 1 complete when**:\n- [ ] It lends\n## Phase 2: Fines\n": "pending Loans\npending Fines\n",
		"# T01: Loans\n## Description\nLend books.\n## Must-haves\n- [x] It lends\n":         "pending T01: Loans\nrequires It lends $()\n",
	})
}

func TestFrontMatterBelowATitleIsNotText(t *testing.T) {
	expectWork(t, map[string]string{
		"# Ours\n\n---\nname: Loans\nstatus: done\n---\n## Step 1: Lend\n## Step 2: Renew\n": "pending Lend\npending Renew\n" +
			"warning: The file calls itself done, but marks no step as done.\n",
	})
}
