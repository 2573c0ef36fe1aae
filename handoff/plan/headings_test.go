package plan

import "testing"

func TestHeadingsAreNumberedInManyWays(t *testing.T) {
	for _, pair := range [][2]string{
		{"Session 1 — ", "Session 2 — "}, {"M1: ", "M2: "}, {"[ ] M1. ", "[ ] M2. "}, {"[ ] ", "[ ] "}, {"Task A.1 — ", "Task A.2 — "},
		{"Phase I: ", "Phase II: "}, {"Milestone M1 · ", "Milestone M2 · "}, {"Feature 1: ", "Feature 2: "}, {"第1周：", "第2周："},
	} {
		expectWork(t, map[string]string{
			"# Library plan\n### " + pair[0] + "Loans\n### " + pair[1] + "Fines\n": "pending Loans\npending Fines\n",
		})
	}
	expectWork(t, map[string]string{
		"### [x] M1: Loans\n### [~] M2: Fines\n### [ ] M3: Mail\n":             "claimed Loans\nactive Fines\npending Mail\n",
		"## Task 1: Loans ✅ MERGED ON MAIN\n## Task 2: Fines\nEstado: hecho\n": "claimed Loans\nclaimed Fines\n",
	})
}

func TestChaptersAreNotTakenForSteps(t *testing.T) {
	expectWork(t, map[string]string{
		"# Plan\n## 1. Mission\n## 2. Screens\n## 3. Roadmap\n1. Add loans\n2. Add fines\n## 4. Costs\n": "pending Add loans\npending Add fines\n",
		"# 계획\n## 1. 배경 및 목표\n## 2. 화면\n## 3. 작업 순서\n1. 대출 추가\n2. 연체료 추가\n":                              "pending 대출 추가\npending 연체료 추가\n",
	})
}

func TestAHeadingThatOnlyMentionsAPhaseIsNoStep(t *testing.T) {
	expectWork(t, map[string]string{
		"## Phase 1: Loans\n### Phase 1 analysis\n## Phase 2: Fines\n":                       "pending Loans\npending Fines\n",
		"## Phase 1: Loans\n**Phase 1 complete when**:\n- [ ] It lends\n## Phase 2: Fines\n": "pending Loans\npending Fines\n",
		"# T01: Loans\n## Description\nLend books.\n## Must-haves\n- [x] It lends\n":         "pending T01: Loans\nrequires It lends $()\n",
	})
}

func TestAListOfToDosMayBeSortedUnderHeadings(t *testing.T) {
	expectWork(t, map[string]string{
		"# TODO\n- Fix the login\n- Export\n":                              "pending Fix the login\npending Export\n",
		"# TODO\n## Bugs\n- A crash\n- A typo\n## Features\n- Export\n":    "pending A crash\npending A typo\npending Export\n",
		"## Tasks\n### Backend\n- Add loans\n### Frontend\n- Add a form\n": "pending Add loans\npending Add a form\n",
	})
}
