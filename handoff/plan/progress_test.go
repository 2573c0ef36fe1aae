package plan

import "testing"

func TestAReportElsewhereMarksAStepDone(t *testing.T) {
	const phases = "## Phase 1: Loans\n## Phase 2: Fines\n## Phase 3: Mail\n"
	for report, want := range map[string]string{
		"Status: Phases 1-2 implemented in PR 4.":              "claimed claimed pending",
		"Phases 1 and 3 are complete.":                         "claimed pending claimed",
		"**Phase 2 (fines) has been merged**":                  "pending claimed pending",
		"| Work | Status |\n|-|-|\n| Phase 3 | ✅ |":            "pending pending claimed",
		"None of phases 1-3 are done.":                         "pending pending pending",
		"Phase 1 is implemented in Go.":                        "pending pending pending",
		"Phase 1 is done, if tests pass.":                      "pending pending pending",
		"- Week 1: Phase 1 complete":                           "pending pending pending",
		"**Dependencies:**\n- Phase 1 complete":                "pending pending pending",
		"| Work | Needs a server |\n|-|-|\n| Phase 1 | ✅ |":    "pending pending pending",
		"Mail can start once Phase 2 is complete.":             "pending pending pending",
		"Phase 1 complete when every loan is stored.":          "pending pending pending",
		"Phase 1 is not done, and Phase 2 is partly complete.": "pending pending pending",
	} {
		var got string
		for _, s := range parse(t, "# Plan\n"+report+"\n\n"+phases, Options{}).Steps {
			got += " " + string(s.Status)
		}
		expectEqual(t, report, got, " "+want)
	}
}

func TestAStepsOwnTextMarksItDone(t *testing.T) {
	expectWork(t, map[string]string{
		"## T1: Loans\nneeds: nothing\nstatus: done\n## T2: Fines\nstatus: open\n":  "claimed Loans\npending Fines\n",
		"## Milestone 1 (first cut - implemented)\n## Milestone 2: Fines\n":         "claimed Milestone 1\npending Fines\n",
		"Phases 1-2 done.\n## Phase 1: Loans\n## Phase 2: Fines — PARTIALLY DONE\n": "claimed Loans\npending Fines\n",
		"## Phase 1: Loans (done)\n- [ ] Lend\n## Phase 2: Fines\n- [ ] Charge\n": "pending Lend\npending Charge\n" +
			"warning: The checkbox on line 2 is empty, although its phase is marked as done.\n",
		"- [ ] Lend\n- [ ] ~~Renew~~\n":                           "pending Lend\n",
		"## Phase 1: Loans (done by Friday)\n## Phase 2: Fines\n": "pending Loans (done by Friday)\npending Fines\n",
		"## Step 1: Loans\nExpected outcome:\n- ✅ It lends\n## Step 2: Fines\nIt returns:\n- status: \"completed\"\n": "pending Loans\npending Fines\n",
	})
}

func TestAMarkAppliesOnlyToWhatItIsAbout(t *testing.T) {
	expectWork(t, map[string]string{
		"## ✅ Next steps\n### 1. Add loans\n### 2. Add fines\n":        "pending Add loans\npending Add fines\n",
		"- [ ] Lend\n- [ ] Publish it — deferred: it needs a server\n": "pending Lend\n",
	})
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
