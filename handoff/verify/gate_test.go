package verify_test

import (
	"testing"

	"github.com/stepseal/stepseal/handoff/contract"
	"github.com/stepseal/stepseal/handoff/control/controltest"
	"github.com/stepseal/stepseal/handoff/view"
)

func TestAScopeExcusesTheProgramUnderTestButNoCheckScript(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct {
		script, scope, check, taskCheck string
		want                            view.Outcome
	}{
		"a named program":             {"bin/app.sh", "bin/app.sh", "sh bin/app.sh", "true", view.Sealed},
		"a program with read output":  {"bin/app.sh", "bin/**", "sh bin/app.sh | grep ok", "true", view.Sealed},
		"a verdict in a folder":       {"bin/all.sh", "bin", "sh bin/all.sh", "true", view.Waiting},
		"a verdict under a wildcard":  {"bin/all.sh", "*.sh", "sh bin/all.sh", "true", view.Waiting},
		"the verdict of a task check": {"bin/all.sh", "bin/**", "sh bin/all.sh | grep ok", "sh bin/all.sh", view.Waiting},
		"a named smoke test":          {"bin/smoke.sh", "bin/smoke.sh", "sh bin/smoke.sh", "true", view.Waiting},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			r := controltest.New(t)
			r.Sh("mkdir -p bin; echo 'exit 1' >" + c.script)
			step := contract.StepSpec{Title: "Mend it", Checks: []string{c.check}, Scope: contract.Globs{c.scope}}
			r.CreateTask(r.Person, contract.Plan{Checks: []string{c.taskCheck}, Steps: []contract.StepSpec{step}})
			f := newFixture(t, r)
			f.Sh("echo 'echo ok' >" + c.script)
			f.claim(1, c.want)
		})
	}
}
