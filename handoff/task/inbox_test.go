package task_test

import (
	"testing"

	"github.com/stepseal/stepseal/handoff/contract"
	"github.com/stepseal/stepseal/handoff/control/controltest"
	"github.com/stepseal/stepseal/handoff/fault"
	"github.com/stepseal/stepseal/handoff/task"
)

func TestApprovingSomeStepsDropsTheOthersInOneWrite(t *testing.T) {
	repo := controltest.WithSteps(t, "true")
	proposal := contract.Plan{Steps: []contract.StepSpec{{Title: "a"}, {Title: "b"}, {Title: "c", After: []contract.StepID{3}}}}
	_, err := repo.Apply(t.Context(), repo.Agent, &contract.AddPlan{Plan: proposal})
	controltest.Must(t, err)
	approve := func(steps ...contract.StepID) error {
		_, err := task.Decide(t.Context(), repo.Controller, nil, repo.Person, task.Decision{Items: []contract.ItemID{1}, Approve: true, Steps: steps})
		return err
	}

	if err := approve(2, 1); !fault.Is(err, fault.Usage) || repo.Contract().Version != 2 {
		t.Fatalf("choosing a step that was not proposed gave %v, and version %d", err, repo.Contract().Version)
	}
	controltest.Must(t, approve(2, 4))
	for i, want := range []contract.StepStatus{contract.Pending, contract.Pending, contract.Dropped, contract.Pending} {
		if step := repo.Contract().Steps[i]; step.Status != want {
			t.Errorf("%s is %s, want %s", step.ID, step.Status, want)
		}
	}
}
