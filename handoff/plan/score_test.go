package plan

import (
	"strings"
	"testing"
)

func TestACloseRivalIsWarnedOf(t *testing.T) {
	const (
		changes = "## Modified files\n### 1. `loan.go`\nA loan lasts a month.\n### 2. `fine.go`\nA fine grows each day.\n"
		tasks   = "## Task 1: Add loans\nThey last a month.\n## Task 2: Add fines\nThey grow each day.\n"
		order   = "## Implementation order\n1. Add fines\n2. Add loans\n3. Build it\n"
	)
	for text, wantsWarning := range map[string]bool{
		changes + order: true,
		changes + "## Approach\n- `a.go`\n- `b.go`\n":        false,
		tasks + "## Approach\n1. Small steps\n2. No cache\n": false,
		// A finer cut of the same work is no rival.
		"## Task 1: Loans\n- [ ] Lend\n- [ ] Renew\n## Task 2: Fines\n- [ ] Charge\n": false,
	} {
		warnings := strings.Join(parse(t, text, Options{}).Warnings, "\n")
		if strings.Contains(warnings, "can be read in two ways") != wantsWarning {
			t.Errorf("%q: the warnings are %q", text, warnings)
		}
	}
}

func TestTheHigherScoreWinsOverTheLikelierStructure(t *testing.T) {
	p := parse(t, "## Step 1: A thought\n## Steps\n1. Add loans\n2. Add fines\n", Options{})
	expectEqual(t, "steps", formatSteps(p), "pending Add loans\npending Add fines\n")
	expectEqual(t, "the first reading", p.Readings[0].Name, "by-list")
}

func TestWhatIsNoWorkIsNoStep(t *testing.T) {
	expectWork(t, map[string]string{
		"## Phase 1: Loans\n- [ ] Lend\n- [ ] Renew\n## Dependencies\n- [ ] A server\n": "pending Lend\npending Renew\n" +
			"warning: The checkboxes from line 5 are not among the steps.\n",
		"## Changes\n### Add `a.go`\n### Add `b.go`\n### What stays unchanged\n":                  "pending Add `a.go`\npending Add `b.go`\n",
		"| Task | Status |\n|-|-|\n| Lend | done |\n| ~~Renew~~ | cancelled |\n| Fine | open |\n": "claimed Lend\npending Fine\n",
	})
}

func TestASeriesIsTakenWhole(t *testing.T) {
	expectWork(t, map[string]string{
		"## Phase 0: Setup\n## Wave 1: Loans\n## Wave 2: Fines\n":                             "pending Setup\npending Loans\npending Fines\n",
		"## Phase 1: Loans\n### 1.1 Model\n### 1.2 Payment flow\n## Phase 2\n### 2.1 Usage\n": "pending Model\npending Payment flow\npending Usage\n",
		"## Steps\nIn short:\n0. Plan it\n1. Build it\n":                                      "pending Plan it\npending Build it\n",
		"## Tasks\n- [x] T1 Lend\n- [x] T2 Renew\n## Later on\n- T3 Add fines\n":              "claimed Lend\nclaimed Renew\npending Add fines\n",
		"## Changes\n### 1. Add loans\n### 2. No changes needed\n### 3. Add fines\n":          "pending Add loans\npending Add fines\n",
		"---\ntodos: []\nphases:\n  - name: One\n    todos:\n      - content: Lend\n        status: completed\n" +
			"  - name: Two\n    todos:\n      - content: Charge\n---\n": "claimed Lend\npending Charge\n",
	})
}

func TestChaptersAreNotTakenForSteps(t *testing.T) {
	expectWork(t, map[string]string{
		"# Plan\n## 1. Mission\n## 2. Screens\n## 3. Roadmap\n1. Add loans\n2. Add fines\n## 4. Costs\n": "pending Add loans\npending Add fines\n",
		"# 계획\n## 1. 배경 및 목표\n## 2. 화면\n## 3. 작업 순서\n1. 대출 추가\n2. 연체료 추가\n":                              "pending 대출 추가\npending 연체료 추가\n",
	})
}

func TestOnlyCheckboxesOfWorkAreSteps(t *testing.T) {
	expectWork(t, map[string]string{
		"## Tasks\n- [ ] Lend\n## Testing\nManual checks:\n- [ ] It lends\n": "pending Lend\nrequires It lends $()\n",
		"## Milestone 1\n- [ ] Lend\n### Validation\n- [ ] It lends\n":       "pending Lend\n",
		"- [x] T1 Lend\n- [ ] T2 Renew\n## Delivery\n1. T1 Build it first\n": "claimed Lend\npending Renew\n",
		"- [ ] Lend\n- [ ]\\* Renew\n- [⏭️] Charge\n":                        "pending Lend\n",
	})
}

func TestAListOfToDosMayBeSortedUnderHeadings(t *testing.T) {
	expectWork(t, map[string]string{
		"# TODO\n- Fix the login\n- Export\n":                              "pending Fix the login\npending Export\n",
		"# TODO\n## Bugs\n- A crash\n- A typo\n## Features\n- Export\n":    "pending A crash\npending A typo\npending Export\n",
		"## Tasks\n### Backend\n- Add loans\n### Frontend\n- Add a form\n": "pending Add loans\npending Add a form\n",
	})
}

func TestAPlansChangesAreNotYetMade(t *testing.T) {
	for _, heading := range []string{"Key changes", "Summary of changes", "Features to be implemented", "What gets built"} {
		p := parse(t, "# Export plan\n## "+heading+"\n- Add an exporter\n- Add a flag\n", Options{})
		expectEqual(t, heading, formatSteps(p), "pending Add an exporter\npending Add a flag\n")
	}
}

func TestAFenceThatIsLeftOpenHidesNoTask(t *testing.T) {
	expectWork(t, map[string]string{
		"<context>\n```\nold code\n</context>\n<task>\n<name>Lend</name>\n</task>\n": "pending Lend\n",
	})
}
