package contract_test

import (
	"testing"

	"github.com/stepseal/stepseal/handoff/contract"
)

func applyAsController(c contract.Contract, op contract.Op) (contract.Contract, error) {
	actor := contract.Actor{Role: contract.Controller}
	return contract.Apply(c, contract.Event{Version: c.Version + 1, Actor: actor, Change: contract.Change{Op: op}})
}

func scopedTask(steps ...contract.Step) contract.Contract {
	scope := contract.Scope{Files: contract.Globs{"src/*.go"}}
	return contract.Contract{Version: 1, Status: contract.TaskActive, Scope: scope, Steps: steps}
}

func TestAPlannedScopeNeverWidensTheTasks(t *testing.T) {
	plan := func(glob string) (contract.Contract, error) {
		return applyAsController(scopedTask(), &contract.AddPlannedSteps{Steps: []contract.StepSpec{{Title: "A", Scope: contract.Globs{glob}}}})
	}
	for _, glob := range []string{"**", ".", "src", "docs/a.go", "src/../a.go"} {
		if _, err := plan(glob); err == nil {
			t.Errorf("%q was accepted", glob)
		}
	}
	c, err := plan("src/{a,*.md,b}.go")
	if err != nil {
		t.Fatal(err)
	}
	c.Steps[0].Scope = contract.Globs{"**"} // As if a glob had slipped through.
	if c.InScope("README", &c.Steps[0]) || c.InScope("README", nil) || !c.InScope("src/a.go", &c.Steps[0]) {
		t.Error("the step's scope stands in for the task's")
	}
}

func TestTheContractItselfRefusesARoundsSealWithoutEvidence(t *testing.T) {
	pass := &contract.Audit{Route: "judge", Pass: true}
	fail := &contract.Audit{Route: "judge"}
	for name, c := range map[string]struct {
		risk   string
		check  contract.Outcome
		audit  *contract.Audit
		sealed bool
	}{
		"green":                  {"", contract.Pass, nil, true},
		"green, audit failed":    {"", contract.Pass, fail, false},
		"red, audit passed":      {"", contract.Fail, pass, false},
		"high risk, not audited": {contract.HighRisk, contract.Pass, nil, false},
		"high risk, audited":     {contract.HighRisk, contract.Pass, pass, true},
	} {
		spec := contract.StepSpec{Checks: []string{"test"}, Risk: c.risk}
		task := scopedTask(contract.Step{ID: 1, Status: contract.Pending, StepSpec: spec})
		op := &contract.SealRound{Audit: c.audit, Approval: 1}
		op.Step = 1
		op.SealEvidence = contract.SealEvidence{Tree: "t", Results: []contract.CheckResult{{Command: "test", Tree: "t", Outcome: c.check}}}
		if _, err := applyAsController(task, op); (err == nil) != c.sealed {
			t.Errorf("%s: %v", name, err)
		}
	}
}

func TestAWaitingPlannedStepIsStillHeldToTheTasksScope(t *testing.T) {
	// A person can narrow the task's scope, or edit the step's, after the step was planned.
	step := contract.Step{ID: 1, Status: contract.Claimed, Planned: true}
	step.Scope = contract.Globs{"docs"}
	c, err := applyAsController(scopedTask(step), &contract.HoldSeal{Step: 1, OutOfScope: []contract.FileVersion{{Path: "docs/a"}}})
	if err != nil {
		t.Fatal(err)
	}
	if c.InScope("docs/a", &c.Steps[0]) {
		t.Error("the planned step may change a file outside the task's scope")
	}
}
