package round

import (
	"cmp"
	"context"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/stepseal/stepseal/handoff"
	"github.com/stepseal/stepseal/handoff/check"
	"github.com/stepseal/stepseal/handoff/contract"
	"github.com/stepseal/stepseal/handoff/copies"
	"github.com/stepseal/stepseal/handoff/fault"
	"github.com/stepseal/stepseal/handoff/promote"
	"github.com/stepseal/stepseal/handoff/view"
)

// rehearsalTimeout limits one check in a rehearsal. A check that lacks something says
// so early, and the user is waiting. One that is still running is taken to work.
const rehearsalTimeout = time.Minute

// rehearsal runs the set-up and the checks on the accepted code, before any agent is paid.
// A check may well be red then. The rehearsal looks only for one that no work could turn green.
type rehearsal struct {
	*Run
	task *contract.Contract
	base string
}

// rehearse returns an error if the set-up fails, or if a check cannot run in a copy.
func (r *Run) rehearse(ctx context.Context, state *handoff.State) error {
	task := &state.Task.Contract
	var commands []string
	if r.Config.Run.Rehearse {
		commands = task.Commands()
	}
	if len(commands) == 0 && r.Config.Run.Setup == "" {
		return nil
	}
	base, err := promote.BaseTree(ctx, r.Controller, r.Call, state)
	if err != nil {
		return err
	}

	h := rehearsal{Run: r, task: task, base: base}
	// The first round's checks will use this folder too, which is then quick to reset.
	dir := r.dirNamed(slotDirName("check", 0), r.copySettings())
	isReady := false
	for _, command := range commands {
		if !isReady {
			if err := h.setUp(ctx, dir); err != nil {
				return err
			}
		}
		r.logf("rehearsing %s", view.CodeSpan(command))
		result, err := h.runCheck(ctx, dir, command)
		if err != nil {
			return err
		}
		if err := h.diagnose(ctx, dir, command, result); err != nil {
			return err
		}
		isReady = len(result.Edited) == 0
	}
	if len(commands) == 0 {
		return h.setUp(ctx, dir)
	}
	return nil
}

func (h rehearsal) setUp(ctx context.Context, dir *sandboxDir) error {
	if err := dir.reset(ctx, h.base); err != nil {
		return explainSetupError(err)
	}
	if setup := h.Config.Run.Setup; setup != "" {
		h.logf("setting up with %s", view.CodeSpan(setup))
	}
	spec := check.Spec{Env: h.checkEnvironment(dir), Timeout: time.Duration(h.params.TurnTimeout)}
	return explainSetupError(dir.SetUp(ctx, spec, h.sandboxRules(dir, nil), h.clean))
}

func (h rehearsal) runCheck(ctx context.Context, dir *sandboxDir, command string) (copies.Result, error) {
	rules := h.sandboxRules(dir, nil)
	rules.Offline = !h.task.Scope.Network
	result, err := dir.Run(ctx, check.Spec{Command: command, Env: h.checkEnvironment(dir), Timeout: rehearsalTimeout, ReadTests: true}, rules)
	return result, cmp.Or(ctx.Err(), err)
}

func (h rehearsal) checkEnvironment(dir *sandboxDir) []string {
	return h.variables(dir, h.task.Scope, 0, "check", nil)
}

func (h rehearsal) clean(text string) string { return h.Call.Cleaner(h.task).Clean(text) }

// diagnose returns an error if a check's result shows that it cannot run in a copy.
func (h rehearsal) diagnose(ctx context.Context, dir *sandboxDir, command string, result copies.Result) error {
	name := view.CodeSpan(command)
	if len(result.Edited) > 0 {
		h.logf("warning: %s changes %s, and no round is sealed while it does", name, h.clean(strings.Join(result.Edited, ", ")))
	}
	if isPass(result) {
		return nil
	}

	needed, err := h.neededFiles(ctx, dir, command, result)
	if err != nil {
		return err
	}
	const notStarted = "%s cannot run in a copy, so no agent was started: %s"
	if len(needed) > 0 {
		return fault.New(fault.Failed, notStarted, name, "it needs the ignored "+strings.Join(needed, ", ")).
			Try("under [run] in the configuration, make that with `setup`; or, if no step changes it, add bring = [%q]", needed[0])
	}

	program := check.MissingProgram(command, result.Result)
	// The work may add a script to the project, or a package that the set-up then installs.
	mayBeAdded := copies.CouldBeInTree(program) || (h.Config.Run.Setup != "" && !strings.Contains(command, program))
	if program == "" || mayBeAdded {
		return nil
	}
	return fault.New(fault.Failed, notStarted, name, h.clean(program)+" is not installed").
		Try("install it here, or with `setup` under [run] in the configuration; `rehearse = false` there skips this test")
}

// neededFiles returns the ignored files that a check fails for the lack of. The output
// only suggests them, so the check runs again with them to see if its complaint goes away.
func (h rehearsal) neededFiles(ctx context.Context, dir *sandboxDir, command string, without copies.Result) ([]string, error) {
	complainedOf := dir.MissingIn(check.Complaints(without.Output))
	suspects := slices.Concat(complainedOf, dir.MissingIn(command))
	slices.Sort(suspects)
	suspects = slices.Compact(suspects)
	if len(suspects) == 0 {
		return nil, nil
	}

	settings := h.copySettings()
	settings.Bring = slices.Concat(settings.Bring, copies.LiteralGlobs(suspects))
	fuller := h.dirNamed("rehearsal-"+strconv.Itoa(len(h.dirs)), settings)
	if err := h.setUp(ctx, fuller); err != nil {
		return nil, err
	}
	with, err := h.runCheck(ctx, fuller, command)
	if err != nil {
		return nil, err
	}
	if isPass(with) {
		return suspects, nil
	}
	stillComplainedOf := dir.MissingIn(check.Complaints(with.Output))
	return slices.DeleteFunc(complainedOf, func(name string) bool { return slices.Contains(stillComplainedOf, name) }), nil
}

func isPass(result copies.Result) bool { return result.Exit == 0 && !result.Tests.IsRed() }
