package plan

import (
	"fmt"
	"testing"
)

func expectWork(t *testing.T, wants map[string]string) {
	t.Helper()
	for text, want := range wants {
		expectEqual(t, text, formatWork(parse(t, text, Options{})), want)
	}
}

func TestTheStepsAreToldFromWhatSurroundsThem(t *testing.T) {
	expectWork(t, map[string]string{
		// Chapters are not steps.
		"## Part 1: Market\n## Part 2: Tasks\n### Phase 1: Loans\n### Phase 2: Fines\n## Part 3: Law\n": "pending Loans\npending Fines\n",
		// Each area of the changes is a step, whether or not it has numbered parts.
		"## Changes\n### `a.go`\n#### 1. Add Lend\n#### 2. Add Renew\n### API changes\n### Tests\n": "pending Add Lend\npending Add Renew\n" +
			"pending API changes\npending Tests\n",
		// A phase with no checkbox is still work.
		"## Phase 1: Loans\n### 1.1 Model ✅\n## Phase 2: Fines\n### 2.1 Rate\n- [ ] Store it\n": "claimed Model\npending Store it\n",
		// A checklist that judges the work is not a part of it.
		"## Work\n- [ ] Lend\n## Test plan\n### Checklist\n- [ ] It lends\n## Self-review checklist\n- [x] It is short\n": "pending Lend\n" +
			"requires It lends $()\nrequires It is short $()\n",
		"## Work\n- [ ] Lend\n## Tests\n- [ ] Cover loans\n":                           "pending Lend\npending Cover loans\n",
		"## Changes\n### 1. An optional flag\n### 2. Colour (optional)\n### 3. Help\n": "pending An optional flag\npending Help\n",
		// Items that are numbered on through the phases are the steps.
		"## Phase 1: Loans\n1. Lend (DONE)\n2. Renew\n## Phase 2: Fines\n3. Charge\n": "claimed Lend\npending Renew\npending Charge\n",
		"**Phase 1: Loans**\n1. Lend\n\n**Phase 2: Fines**\n2. Charge\n":              "pending Lend\npending Charge\n",
		// Checkboxes in one phase of three do not stand for the plan.
		"## Phase 1: Loans\nTasks:\n- [x] Lend\n## Phase 2: Fines\n## Phase 3: Mail\n": "claimed Loans\npending Fines\npending Mail\n",
		"## Phase 1: Loans\n- [x] Lend\n## Phase 1 findings\nIt is slow.\n":            "claimed Lend\n",
		"## Milestones\n1. Loans\n2. Fines\n## Progress log\n- Read\n- Wrote\n- Ran\n": "pending Loans\npending Fines\n",
		// A small plan is one step.
		"# Round the fines\n## Problem\nThey have fractions.\n## Fix\nRound them.\n## Verification\n`make test`\n": "pending Round the fines\n" +
			"requires `make test` passes $(make test)\n",
	})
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

func TestExtraListsAddNoSteps(t *testing.T) {
	const tasks = "## Tasks\n- [ ] Model\n- [ ] Routes\n"
	const steps = "pending Model\npending Routes\n"
	expectWork(t, map[string]string{
		tasks + "## Definition of complete\n- [ ] A book is lent\n": steps + "requires A book is lent $()\n",
		tasks + "- [ ] Mais testes (opcionais)\n- [ ] 缓存（可选）\n":     steps,
		"## Done\n- Model\n## Pending\n- Review of the routes\n## Next steps\n- Review routes\n": "claimed Model\npending Review of the routes\n" +
			"warning: Line 6 repeats line 4, so the lists that they are in may describe the same work twice.\n",
	})
}

func TestTablesAndHeadingsAreReadInOtherLanguages(t *testing.T) {
	for text, want := range map[string]string{
		"## Urgenti\n| # | Problema | File | Stato |\n|-|-|-|-|\n| 1 | Multe | a.go | ✅ |\n\n" +
			"## Altri\n| # | Problema | Stato |\n|-|-|-|\n| 2 | Prestiti | aperto |\n": "claimed Multe\npending Prestiti\n",
		"## Contexte\n1. Un\n2. Deux\n3. Trois\n## Étapes\n1. Ranger (terminé)\n2. Prêter\n## Vérification\n- `make test`\n": "claimed Ranger\n" +
			"pending Prêter\nrequires `make test` passes $(make test)\n",
		"## 구현 순서\n1. 모델\n2. 화면\n## 검증\n- `npm test`\n": "pending 모델\npending 화면\nrequires `npm test` passes $(npm test)\n",
	} {
		expectEqual(t, excerpt(text), formatWork(parse(t, text, Options{})), want)
	}
}

func TestAReadingCountsOnlyTheStepsThatItImports(t *testing.T) {
	for _, name := range []string{"dotted_ids.md", "tasks_with_runs.md", "todos.md"} {
		p := parse(t, structureSample(t, name), Options{})
		expectEqual(t, name, fmt.Sprint(p.Readings[0].Steps), fmt.Sprint(len(p.Steps)))
	}
}
