package land_test

import (
	"testing"

	"github.com/stepseal/stepseal/handoff/contract"
	"github.com/stepseal/stepseal/handoff/control/controltest"
	"github.com/stepseal/stepseal/handoff/fault"
	"github.com/stepseal/stepseal/handoff/land"
	"github.com/stepseal/stepseal/handoff/verify"
)

func TestWhatAnotherTaskLandedIsNotThisTasksWork(t *testing.T) {
	for name, test := range map[string]struct {
		onTarget, update, held string
		options                land.Options
	}{
		"merged":  {update: "git merge -q --no-edit main"},
		"rebased": {update: "git rebase -q main", options: land.Options{Squash: true}},
		"beside a commit made on the target": {
			onTarget: "touch direct; git add .; git commit -qm Direct",
			update:   "git merge -q --no-edit main",
			held:     "changed out of scope: direct",
		},
	} {
		t.Run(name, func(t *testing.T) {
			main := newProject(t)
			j := main.beside("job")
			j.repo.CreateTask(j.call, contract.Plan{Title: "Count", Scope: contract.Scope{Files: contract.Globs{"list.txt"}}})
			j.seal("One", "put 1 one", "grep -q one list.txt")
			j.commit()

			main.sh(test.onTarget)
			other := main.beside("other")
			other.seal("First", "touch a", "test -f a")
			other.seal("Second", "touch z", "test -f z")
			other.land(test.options)

			j.sh(test.update + "; put 2 two")
			step := contract.StepSpec{Title: "Two", Checks: []string{"grep -q two list.txt"}}
			j.apply(&contract.AddPlan{Plan: contract.Plan{Steps: []contract.StepSpec{step}}})
			verdict, err := j.verifier.Verify(t.Context(), j.call, verify.Request{})
			controltest.Must(t, err)
			if test.held != "" {
				wantFault(t, verdict.Err(), fault.Waiting, test.held)
				return
			}
			controltest.Must(t, verdict.Err())
			j.land(land.Options{})
			main.want("ls; head -3 list.txt", "a check.sh list.txt z one two 3")
		})
	}
}
