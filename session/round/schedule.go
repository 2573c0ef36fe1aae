package round

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/stepseal/stepseal/handoff/contract"
	"github.com/stepseal/stepseal/handoff/fault"
	"github.com/stepseal/stepseal/handoff/promote"
)

// scheduler starts rounds for the steps that are ready. Each round in progress
// occupies a numbered slot. Only the run's own goroutine uses the scheduler.
type scheduler struct {
	*Run
	stepInSlot     map[int]contract.StepID
	results        chan roundResult
	roundsStarted  int
	failedAttempts map[contract.StepID]int // in this run only
	justPlanned    bool                    // no round has started since the planner was last asked
	final          *promote.FinalChecks    // the requirements, if they have been tried since the last round started
	stopReason     error                   // once set, no further round starts
}

// roundResult is what a round's goroutine sends when it ends.
type roundResult struct {
	record contract.Round
	err    error
}

func newScheduler(r *Run) *scheduler {
	return &scheduler{
		Run:            r,
		stepInSlot:     map[int]contract.StepID{},
		results:        make(chan roundResult),
		failedAttempts: map[contract.StepID]int{},
	}
}

// runRounds runs rounds until no more can start. If work is left, the error says why.
func (s *scheduler) runRounds(ctx context.Context) error {
	for {
		if s.stopReason == nil {
			s.stopReason = s.fillSlots(ctx)
		}
		if len(s.stepInSlot) > 0 { // Rounds in progress finish even if no more may start.
			s.recordResult(<-s.results)
			continue
		}
		if s.stopReason != nil {
			return s.stopReason
		}

		addedSteps, err := s.planMore(ctx)
		if err != nil {
			return err
		}
		if addedSteps {
			continue
		}
		if err := s.explainRemainingSteps(); err != nil {
			return err
		}
		mayPlanAgain, err := s.tryRequirementsOnce(ctx)
		if err != nil {
			return err
		}
		if !mayPlanAgain {
			return s.explainRequirements(*s.final)
		}
		s.justPlanned = false
	}
}

// tryRequirementsOnce tries the requirements, unless no round has started since they were last
// tried. It reports whether they have just turned out red, and there is a planner to tell.
func (s *scheduler) tryRequirementsOnce(ctx context.Context) (bool, error) {
	if s.final != nil {
		return false, nil
	}
	final, err := s.tryRequirements(ctx)
	s.final = &final
	return final.IsRed && s.router.hasRole(contract.Planner), err
}

// fillSlots starts a round for each ready step, until all slots are in use.
func (s *scheduler) fillSlots(ctx context.Context) error {
	task, err := s.Controller.ExpectedTask(s.Call)
	if err != nil {
		return err
	}
	if task.Status != contract.TaskActive {
		return fault.New(fault.Failed, "task %s is %s", task.ID, task.Status).Try("run `stepseal task use %s`, then run again", task.ID)
	}

	ready := promote.ReadySteps(&task)
	s.budget.setConcurrency(min(len(ready), s.params.Parallel))
	for _, step := range ready {
		if len(s.stepInSlot) == s.params.Parallel {
			break
		}
		if s.isOutOfAttempts(step.ID) || s.isInProgress(step.ID) {
			continue
		}
		if s.roundsStarted >= s.params.Rounds {
			return fault.New(fault.Failed, "the budget of %s is spent", contract.Count(s.params.Rounds, "round")).Try(resumeHint)
		}
		if err := cmp.Or(ctx.Err(), s.budget.checkNotSpent()); err != nil {
			return err
		}
		if err := s.startRound(ctx, &task, &step); err != nil {
			return err
		}
	}
	return nil
}

func (s *scheduler) isOutOfAttempts(step contract.StepID) bool {
	return s.failedAttempts[step] >= s.params.Attempts
}

func (s *scheduler) isInProgress(step contract.StepID) bool {
	return slices.Contains(slices.Collect(maps.Values(s.stepInSlot)), step)
}

// startRound opens a round for step in the lowest free slot, and runs it in a new goroutine.
func (s *scheduler) startRound(ctx context.Context, task *contract.Contract, step *contract.Step) error {
	slot := 0
	for s.stepInSlot[slot] != 0 {
		slot++
	}
	tickets, err := s.Controller.Records.Tickets(task.ID)
	if err != nil {
		return err
	}
	executor, err := s.router.routeForSlot(task, step, readSlotHistory(tickets, s.Call.Worktree.ID, slot))
	if err != nil {
		return err
	}

	assignment := promote.Assignment{Step: step.ID, Role: contract.Executor, Route: executor.route, Slot: slot}
	rs, err := s.openRound(ctx, assignment, step.Title)
	if err != nil {
		return err
	}
	if executor.reason != "" && rs.Inherited == nil {
		rs.logf("routed to %s", executor.reason)
	}

	s.stepInSlot[slot] = step.ID
	s.roundsStarted++
	s.justPlanned = false
	s.final = nil
	go func() {
		err := catchPanic(func() error { return rs.executeAndJudge(ctx, executor) })
		err = rs.close(ctx, err)
		s.results <- roundResult{record: *rs.Ticket.Round, err: err}
	}()
	return nil
}

// recordResult frees a round's slot, and counts the attempt if it was rejected.
func (s *scheduler) recordResult(result roundResult) {
	delete(s.stepInSlot, result.record.Slot)
	if result.err != nil {
		s.stopReason = result.err
	}
	if result.record.Outcome != contract.RoundRejected {
		return
	}
	step := result.record.Step
	s.failedAttempts[step]++
	if s.failedAttempts[step] == s.params.Attempts {
		s.logf("%s is set aside after %s", step, contract.Count(s.params.Attempts, "failed attempt"))
	}
}

// planMore asks the planner for more steps, and reports whether it added any.
//
// The planner is not asked to work around a step that ran out of attempts. Nor is it
// asked again after a plan that made no step ready: plans do not count against the
// limit on rounds, so that could go on for ever.
func (s *scheduler) planMore(ctx context.Context) (bool, error) {
	anyStepGivenUp := slices.ContainsFunc(slices.Collect(maps.Keys(s.failedAttempts)), s.isOutOfAttempts)
	if !s.router.hasRole(contract.Planner) || s.justPlanned || anyStepGivenUp {
		return false, nil
	}
	if err := cmp.Or(ctx.Err(), s.budget.checkNotSpent()); err != nil {
		return false, err
	}
	s.justPlanned = true
	return s.plan(ctx)
}

// explainRemainingSteps returns an error that says why the unsealed steps could
// not be done, or nil if there are none.
func (s *scheduler) explainRemainingSteps() error {
	task, err := s.Controller.ExpectedTask(s.Call)
	if err != nil {
		return err
	}
	var failed, waiting []string
	for _, step := range task.Steps {
		if step.Status == contract.Verified || step.Status == contract.Dropped {
			continue
		}
		blockingItems := task.BlockingItems(step.ID)
		switch {
		case s.isOutOfAttempts(step.ID):
			failed = append(failed, fmt.Sprintf("%s failed %s", step.ID, contract.Count(s.failedAttempts[step.ID], "attempt")))
		case len(blockingItems) > 0:
			waiting = append(waiting, fmt.Sprintf("%s waits for a person to decide %s", step.ID, blockingItems[0].ID))
		case len(task.Blockers(step.ID)) > 0:
			waiting = append(waiting, fmt.Sprintf("%s is blocked: %s", step.ID, task.Blockers(step.ID)[0].Text))
		case step.Status == contract.Blocked || step.Status == contract.Proposed:
			waiting = append(waiting, fmt.Sprintf("%s is %s", step.ID, step.Status))
		}
	}

	switch {
	case len(failed) > 0:
		return fault.New(fault.Failed, "%s", strings.Join(append(failed, waiting...), "; ")).
			Try("`stepseal run report` says why; `stepseal run` tries again")
	case len(waiting) > 0:
		return fault.New(fault.Waiting, "%s", strings.Join(waiting, "; ")).Try("see `stepseal inbox`, then run again")
	case len(task.Steps) == 0:
		return fault.New(fault.Failed, "the planner proposed no step").Try("add one with `stepseal step add`")
	case !slices.ContainsFunc(task.Steps, func(step contract.Step) bool { return step.Status != contract.Dropped }):
		return fault.New(fault.Failed, "every step has been dropped, so nothing is sealed").Try("add one with `stepseal step add`")
	}
	for _, item := range task.Inbox {
		if item.Kind == contract.ItemCheck && item.Status == contract.ItemOpen {
			s.logf("%s waits in the inbox, and has not been run: %s", item.ID, item.Summary)
		}
	}
	return nil
}
