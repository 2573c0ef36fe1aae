package offer

import (
	"context"
	"slices"
	"strings"

	"github.com/stepseal/stepseal/handoff"
	"github.com/stepseal/stepseal/handoff/contract"
	"github.com/stepseal/stepseal/handoff/control"
	"github.com/stepseal/stepseal/handoff/titles"
	"github.com/stepseal/stepseal/handoff/verify"
	"github.com/stepseal/stepseal/handoff/view"
)

// maxPromptsOnRed is how often an agent is prompted about a failure before the user speaks again.
const maxPromptsOnRed = 3

// turnWork stands in [Follower.triedOn] for the work that has no step of its own.
const turnWork contract.StepID = 0

// Follower claims steps for one agent. It claims a step when the agent ticks off its
// item and, if the user has chosen that, the work of each turn. One goroutine uses it at a time.
type Follower struct {
	Controller *control.Controller
	Verifier   *verify.Verifier
	// Agent makes the claims, and Person adds the step for a turn's work.
	Agent, Person *control.Call

	task contract.TaskID
	// triedOn holds the [attempt] at which each step was last judged. It is "" if there was no verdict.
	triedOn map[contract.StepID]string

	userPrompts int // how many prompts the user had sent when ownPrompts began to count
	ownPrompts  int
}

// AwaitsTicks reports whether a task has a step that a tick could claim.
func AwaitsTicks(c *contract.Contract) bool {
	return slices.ContainsFunc(c.Steps, func(step contract.Step) bool { return step.Origin != nil && step.IsUnfinished() })
}

// Follow makes the claims that are due, and returns the first red verdict, or nil. A step
// that is still ticked after a failure is claimed again at the next tick or at the end of
// a turn, and only if files have changed.
func (f *Follower) Follow(ctx context.Context, hasTurnEnded bool) (*view.Verdict, error) {
	task, isActive := f.Controller.ActiveTask(f.Agent)
	if !isActive {
		return nil, nil
	}
	if task.ID != f.task {
		f.task = task.ID
		f.triedOn = map[contract.StepID]string{}
	}
	if hasTurnEnded && verifiesTurns(&task) && AutoVerify(f.Controller) {
		return f.claimTurn(ctx, &task)
	}

	ticked, err := f.tickedSteps(&task)
	if err != nil {
		return nil, err
	}
	isUntried := func(id contract.StepID) bool {
		_, wasTried := f.triedOn[id]
		return !wasTried
	}
	if !hasTurnEnded && !slices.ContainsFunc(ticked, isUntried) {
		return nil, nil
	}
	return f.claimTicked(ctx, ticked)
}

// tickedSteps lists the unsealed steps whose items are ticked off. It forgets the
// attempts at the others, so that ticking one again counts as a new claim. A tick that has
// been followed stands if its item leaves the list, since agents clear a list that is finished.
func (f *Follower) tickedSteps(task *contract.Contract) ([]contract.StepID, error) {
	if !AwaitsTicks(task) {
		return nil, nil
	}
	record, err := f.Controller.Digest(task.ID)
	if err != nil {
		return nil, err
	}
	ticks := ticksIn(record, task)
	var ticked []contract.StepID
	for _, step := range task.Steps {
		if step.Origin != nil && step.IsUnfinished() && f.isTicked(&step, ticks) {
			ticked = append(ticked, step.ID)
		} else {
			delete(f.triedOn, step.ID)
		}
	}
	return ticked, nil
}

func (f *Follower) isTicked(step *contract.Step, ticks map[string]bool) bool {
	isTicked, isListed := ticks[titles.Key(step.Title)]
	wasTicked, wasListed := ticks[titles.Key(step.Origin.Title)]
	if isListed || wasListed {
		return isTicked || wasTicked
	}
	_, wasTried := f.triedOn[step.ID]
	return wasTried
}

func (f *Follower) claimTicked(ctx context.Context, ticked []contract.StepID) (red *view.Verdict, err error) {
	var notPassing []string // A command that has just failed is not run again for the next step.
	for _, id := range ticked {
		state, err := f.Controller.ReadState(ctx, f.Agent.ForTask(f.task))
		if err != nil {
			return red, err
		}
		if f.triedOn[id] == attempt(&state, id) {
			continue
		}
		f.triedOn[id] = ""
		task := &state.Task.Contract
		step, err := task.WorkableStep(id)
		if err != nil || state.Drift.BranchChanged || !mayClaim(task, step) {
			continue
		}
		isKnownToFail := func(command string) bool { return slices.Contains(notPassing, command) }
		if step.ExpectFail == "" && slices.ContainsFunc(slices.Concat(step.Checks, task.Checks), isKnownToFail) {
			f.triedOn[id] = attempt(&state, id)
			continue
		}

		verdict, err := f.claim(ctx, id, id, "ticked off in its to-do list")
		if err != nil {
			return red, err
		}
		if verdict.Outcome == view.Failed && red == nil {
			red = &verdict
			notPassing = failedCommands(&verdict)
		}
	}
	return red, nil
}

func failedCommands(verdict *view.Verdict) []string {
	var commands []string
	for _, evidence := range verdict.Evidence {
		if evidence.Outcome == contract.Fail {
			commands = append(commands, evidence.Command)
		}
	}
	return commands
}

// mayClaim reports whether a tick can claim a step. It cannot overrule a person who blocked
// or reopened the step, and adds nothing while the seal waits for one.
func mayClaim(task *contract.Contract, step *contract.Step) bool {
	isWithPerson := step.Status == contract.Blocked || step.Reopened != nil || len(task.BlockingItems(step.ID)) > 0
	return step.IsUnfinished() && !isWithPerson && task.CheckAllAccepted(slices.Concat(step.Checks, task.Checks)) == nil
}

// verifiesTurns reports whether a task is verified turn by turn. The end of a turn does not
// say that a planned step is done, so a task that has one to do is not.
func verifiesTurns(task *contract.Contract) bool {
	standsInTheWay := func(step contract.Step) bool {
		return step.Status == contract.Proposed || step.Status == contract.Blocked || step.IsUnfinished() && !step.IsTurn()
	}
	return len(task.Checks) > 0 && task.CheckAllAccepted(task.Checks) == nil && !slices.ContainsFunc(task.Steps, standsInTheWay)
}

// claimTurn claims the task's unverified work, unless it has already been judged as it is.
func (f *Follower) claimTurn(ctx context.Context, task *contract.Contract) (*view.Verdict, error) {
	state, err := f.Controller.ReadState(ctx, f.Agent.ForTask(task.ID))
	if err != nil {
		return nil, err
	}
	if len(state.Drift.Unverified) == 0 || state.Drift.BranchChanged || f.triedOn[turnWork] == attempt(&state, turnWork) {
		return nil, nil
	}
	id, err := verify.AddTurnStep(ctx, f.Controller, f.Person.ForTask(task.ID))
	if err != nil {
		return nil, err
	}
	verdict, err := f.claim(ctx, id, turnWork, "")
	if err != nil || verdict.Outcome != view.Failed {
		return nil, err
	}
	return &verdict, nil
}

// claim claims a step, and notes the attempt under key. Its tree is the one after
// the checks, because they may write files. A check that could not run has judged nothing.
func (f *Follower) claim(ctx context.Context, id, key contract.StepID, text string) (view.Verdict, error) {
	call := f.Agent.ForTask(f.task)
	verdict, err := f.Verifier.Verify(ctx, call, verify.Request{Step: id, Claim: true, Text: text})
	if err != nil || verdict.Outcome == view.Inconclusive {
		return verdict, err
	}
	state, err := f.Controller.ReadState(ctx, call)
	f.triedOn[key] = attempt(&state, key)
	return verdict, err
}

// attempt identifies the files and the checks that a step would be judged by.
func attempt(state *handoff.State, id contract.StepID) string {
	parts := append([]string{state.Drift.Tree}, state.Task.Checks...)
	if step, err := state.Task.Step(id); err == nil {
		parts = append(parts, step.Checks...)
	}
	return strings.Join(parts, "\n")
}

// MayPrompt reports whether the agent may be prompted about a failure once more, and counts
// that prompt. The count begins again when the user sends a prompt of their own.
func (f *Follower) MayPrompt() bool {
	record, err := f.Controller.Digest(f.task)
	if err != nil {
		return false
	}
	if record.Prompts != f.userPrompts {
		f.userPrompts = record.Prompts
		f.ownPrompts = 0
	}
	f.ownPrompts++
	return f.ownPrompts <= maxPromptsOnRed
}
