package plan

import "testing"

func TestAReportElsewhereMarksAStepDone(t *testing.T) {
	const phases = "## Phase 1: Loans\n## Phase 2: Fines\n## Phase 3: Mail\n"
	for report, want := range map[string]string{
		"Status: Phases 1-2 implemented in March.":             "claimed claimed pending",
		"Phases 1 and 3 are complete.":                         "claimed pending claimed",
		"**Phase 2 (fines) has been merged**":                  "pending claimed pending",
		"| Work | Status |\n|-|-|\n| Phase 3 | ✅ |":            "pending pending claimed",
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
		"## T1: Loans\nneeds: nothing\nstatus: done\n## T2: Fines\nstatus: open\n":      "claimed Loans\npending Fines\n",
		"## Milestone 1 (first cut - implemented)\n## Milestone 2: Fines\n":             "claimed Milestone 1\npending Fines\n",
		"Phases 1-2 done.\n## Phase 1: Loans\n## Phase 2: Fines — PARTIALLY DONE\n":     "claimed Loans\npending Fines\n",
		"## Phase 1: Loans (done)\n- [ ] Lend\n## Phase 2: Fines\n- [ ] Charge\n":       "claimed Lend\npending Charge\n",
		"## Phase 1: Loans (done)\n- [x] Lend\n- [ ] Renew\n## Phase 2\n- [ ] Charge\n": "claimed Lend\npending Renew\npending Charge\n",
		"## ✅ Phase 1: Loans\n- [ ] Lend\n## ✅ Phase 2: Fines\n- [ ] Charge\n":          "pending Lend\npending Charge\n",
	})
}
