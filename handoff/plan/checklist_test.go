package plan

import "testing"

func TestOnlyCheckboxesOfWorkAreSteps(t *testing.T) {
	expectWork(t, map[string]string{
		"## Tasks\n- [ ] Lend\n## Testing\nManual checks:\n- [ ] It lends\n": "pending Lend\nrequires It lends $()\n",
		"## Milestone 1\n- [ ] Lend\n### Validation\n- [ ] It lends\n":       "pending Lend\n",
		"- [x] T1 Lend\n- [ ] T2 Renew\n## Delivery\n1. T1 Build it first\n": "claimed Lend\npending Renew\n",
		"- [ ] Lend\n- [ ]\\* Renew\n- [⏭️] Charge\n":                        "pending Lend\n",
	})
}

func TestCriteriaAreNotTakenForSteps(t *testing.T) {
	const tasks = "## Task 1: Model\n## Task 2: Routes\n"
	const steps = "pending Model\npending Routes\n"
	expectWork(t, map[string]string{
		tasks + "## Checkpoint A: Lending\n- [ ] A book is lent\n":           steps + "requires A book is lent $()\n",
		"## Checkpoint 1: Model\n## Checkpoint 2: Routes\n":                  steps,
		tasks + "## Verification\n### After implementation\n- `make test`\n": steps + "requires `make test` passes $(make test)\n",
		tasks + "## Verification\n- `selene src/` passes\n- `a = b` works\n": steps + "requires `selene src/` passes $(selene src/)\n",
	})
}
