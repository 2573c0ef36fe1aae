package trial

import (
	"cmp"
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/stepseal/stepseal/handoff/contract"
	"github.com/stepseal/stepseal/handoff/fault"
	"github.com/stepseal/stepseal/handoff/lazy"
	"github.com/stepseal/stepseal/handoff/sandbox"
)

// lineError returns an error about a line of the suite file.
func (s *Suite) lineError(line int, problem string) error {
	return fault.New(fault.Usage, "%s:%d: %s", s.name, line, problem).Try("correct that line; nothing has been spent")
}

// keyError returns an error about the line of a key, written like task.0.name.
// If the key is missing, the error points at the table that should have it.
func (s *Suite) keyError(key, format string, args ...any) error {
	return s.lineError(s.keyLines.nearest(key), fmt.Sprintf(format, args...))
}

// wrapKeyError turns err into an error about the key that caused it. It returns nil if err is nil.
func (s *Suite) wrapKeyError(key string, err error) error {
	if err == nil {
		return nil
	}
	cause := fault.From(err)
	return s.keyError(key, "%s", strings.TrimSuffix(cause.Message+"; "+cause.Hint, "; "))
}

// validateSettings checks the repeats, the limits and the prices, and that there is a task.
func (s *Suite) validateSettings() error {
	limits := s.Limits
	switch {
	case s.Repeats < 1 || s.Repeats > MaxRepeats:
		return s.keyError("repeats", "repeats must be from 1 to %d", MaxRepeats)
	case !(limits.Budget > 0): // Unlike <= 0, this also rejects NaN.
		return s.keyError("limits.budget_usd", "budget_usd under [limits] must be the dollars that one run may spend, or inf")
	case limits.Timeout < contract.Duration(time.Second):
		return s.keyError("limits.timeout", `timeout must be a second or more, like "30m"`)
	case limits.Rounds < 1:
		return s.keyError("limits.rounds", "rounds must be 1 or more")
	case limits.Attempts < 1:
		return s.keyError("limits.attempts", "attempts must be 1 or more")
	case !slices.Contains([]sandbox.Mode{sandbox.Required, sandbox.Auto, sandbox.Off}, limits.Sandbox):
		return s.keyError("limits.sandbox", `sandbox must be "required", "auto" or "off"`)
	case len(s.Tasks) == 0:
		return s.keyError("task", "the suite has no [[task]]")
	}
	for _, name := range slices.Sorted(maps.Keys(s.Price)) {
		if !s.Price[name].Valid() {
			return s.keyError("price."+name, "a price must be 0 or more")
		}
	}
	return nil
}

// taskNamePattern matches the names that are safe to use in a folder's name. It is
// compiled on first use, to keep it out of every command's start-up time.
var taskNamePattern = lazy.Regexp(`^[\pL\pN][\pL\pN._-]{0,47}$`)

func isBlank(text string) bool { return strings.TrimSpace(text) == "" }

// taskKey returns the full key of a field of the task at index, such as task.0.name.
func taskKey(index int, field string) string { return fmt.Sprintf("task.%d.%s", index, field) }

func (s *Suite) validateTask(index int) error {
	task := &s.Tasks[index]
	key := func(field string) string { return taskKey(index, field) }
	switch {
	case !taskNamePattern().MatchString(task.Name):
		return s.keyError(key("name"), "a task needs a name of up to 48 letters, digits, dots and dashes")
	case slices.ContainsFunc(s.Tasks[:index], func(earlier Task) bool { return earlier.Name == task.Name }):
		return s.keyError(key("name"), "there is already a task %q", task.Name)
	case len(task.Accept) == 0 || slices.ContainsFunc(task.Accept, isBlank):
		return s.keyError(key("accept"), "task %s needs accept, a list of the commands that judge its result", task.Name)
	case slices.ContainsFunc(task.Bring, func(glob string) bool { return !filepath.IsLocal(glob) }):
		return s.keyError(key("bring"), `bring takes globs inside the repository, like ".env"`)
	case isBlank(task.Repo):
		return s.keyError(key("repo"), "task %s has no repo", task.Name)
	case isBlank(task.Objective):
		return s.keyError(key("objective"), "task %s has no objective", task.Name)
	case isBlank(task.Check):
		return s.keyError(key("check"), "task %s has no check", task.Name)
	}

	for _, part := range task.fieldPlans() {
		if err := validatePlan(part.plan); err != nil {
			return s.wrapKeyError(key(part.field), err)
		}
	}
	return nil
}

// fieldPlan is a plan that tests one field of a task.
type fieldPlan struct {
	field string
	plan  contract.Plan
}

// fieldPlans returns one small plan for each field whose rules belong to package
// contract. Validating them one by one shows which line an error is about.
func (t *Task) fieldPlans() []fieldPlan {
	plans := []fieldPlan{
		{"objective", contract.Plan{Objective: t.Objective}},
		{"check", contract.Plan{Checks: []string{t.Check}}},
		{"scope", contract.Plan{Scope: contract.Scope{Files: t.Scope}}},
		{"protect", contract.Plan{Scope: contract.Scope{Protect: t.Protect}}},
	}
	for i, step := range t.Steps {
		add := func(field string, partial Step) {
			plan := contract.Plan{Steps: []contract.StepSpec{partial.spec()}}
			plans = append(plans, fieldPlan{fmt.Sprintf("step.%d.%s", i, field), plan})
		}
		add("title", Step{Title: step.Title})
		add("scope", Step{Title: step.Title, Scope: step.Scope})
		add("risk", Step{Title: step.Title, Risk: step.Risk})
		add("check", step)
	}
	return plans
}

// validatePlan returns the error that creating a task from plan would give. The
// plan need not have a title or an objective.
func validatePlan(plan contract.Plan) error {
	plan.Title = cmp.Or(plan.Title, "draft")
	plan.Objective = cmp.Or(plan.Objective, "draft")
	create := &contract.Create{ID: 1, Checkpoint: 1, Plan: plan}
	_, err := contract.Apply(contract.Contract{}, contract.Event{Version: 1, Actor: trialUser, Change: contract.Change{Op: create}})
	return err
}
