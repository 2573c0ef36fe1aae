package round

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/stepseal/stepseal/handoff/contract"
	"github.com/stepseal/stepseal/handoff/control"
	"github.com/stepseal/stepseal/handoff/fault"
)

// schedule hands steps to slots. Only the run's own goroutine uses it.
type schedule struct {
	*Run
	busy     map[int]contract.StepID // by slot
	ended    chan result
	rounds   int
	idlePlan bool                    // no round has begun since the planner was last asked
	attempts map[contract.StepID]int // failed ones, in this run
	halt     error                   // why no further round may begin
}

// result is the end of one round.
type result struct {
	record contract.Round
	err    error
}

// work runs rounds until none can be begun, and returns why if work is left.
func (r *Run) work(ctx context.Context) error {
	s := &schedule{Run: r, busy: map[int]contract.StepID{}, ended: make(chan result), attempts: map[contract.StepID]int{}}
	for {
		if s.halt == nil {
			s.halt = s.fill(ctx)
		}
		if len(s.busy) > 0 {
			s.collect(<-s.ended)
			continue
		}
		if s.halt != nil {
			return s.halt
		}
		if planned, err := s.planMore(ctx); err != nil {
			return err
		} else if !planned {
			return s.outcome()
		}
	}
}

// fill begins a round on each ready step for which there is a slot.
func (s *schedule) fill(ctx context.Context) error {
	c, err := s.Controller.Contract(s.Call)
	if err != nil {
		return err
	}
	if c.Status != contract.TaskActive {
		return fault.New(fault.Failed, "task %s is %s", c.ID, c.Status).Try("run `stepseal task use %s`, then run again", c.ID)
	}
	ready := control.Ready(&c)
	s.update(func() { s.width = min(len(ready), s.ask.Parallel) })
	for _, step := range ready {
		if len(s.busy) == s.ask.Parallel {
			break
		}
		if s.attempts[step.ID] >= s.ask.Attempts || slices.Contains(slices.Collect(maps.Values(s.busy)), step.ID) {
			continue
		}
		if err := s.spent(ctx); err != nil {
			return err
		}
		if err := s.begin(ctx, &c, &step); err != nil {
			return err
		}
	}
	return nil
}

// spent says which budget leaves no room for another round, if any.
func (s *schedule) spent(ctx context.Context) error {
	if s.rounds >= s.ask.Rounds {
		return fault.New(fault.Failed, "the budget of %s is spent", contract.Count(s.ask.Rounds, "round")).Try("`stepseal run` carries on")
	}
	return cmp.Or(ctx.Err(), s.payable())
}

func (s *schedule) begin(ctx context.Context, c *contract.Contract, step *contract.Step) error {
	slot := 0
	for s.busy[slot] != 0 {
		slot++
	}
	lane, err := s.laneFor(c, step, slot)
	if err != nil {
		return err
	}
	p, err := s.open(ctx, control.Assignment{Step: step.ID, Role: contract.Executor, Route: lane.route, Slot: slot}, step.Title)
	if err != nil {
		return err
	}
	if lane.why != "" && p.Inherited == nil {
		p.say("routed to %s", lane.why)
	}
	s.busy[slot], s.rounds, s.idlePlan = step.ID, s.rounds+1, false
	go func() {
		err := p.close(ctx, safely(func() error { return p.execute(ctx, lane) }))
		s.ended <- result{*p.Ticket.Round, err}
	}()
	return nil
}

func (s *schedule) collect(res result) {
	delete(s.busy, res.record.Slot)
	s.halt = cmp.Or(res.err, s.halt)
	if step := res.record.Step; res.record.Ending == contract.RoundRejected {
		s.attempts[step]++
		if s.attempts[step] == s.ask.Attempts {
			s.say("%s is set aside after %s", step, contract.Count(s.ask.Attempts, "failed attempt"))
		}
	}
}

// planMore asks the planner for steps. It is not asked to plan around a step
// that could not be done, nor again after a plan that made no step ready: no
// budget counts plans, so it could go on for ever.
func (s *schedule) planMore(ctx context.Context) (bool, error) {
	if !s.Policy.Has(contract.Planner) || s.idlePlan || len(s.exhausted()) > 0 {
		return false, nil
	}
	if err := cmp.Or(ctx.Err(), s.payable()); err != nil {
		return false, err
	}
	s.idlePlan = true
	return s.plan(ctx)
}

func (s *schedule) exhausted() []contract.StepID {
	return slices.DeleteFunc(slices.Sorted(maps.Keys(s.attempts)), func(id contract.StepID) bool { return s.attempts[id] < s.ask.Attempts })
}

// outcome says why the steps that are left could not be taken up.
func (s *schedule) outcome() error {
	c, err := s.Controller.Contract(s.Call)
	if err != nil {
		return err
	}
	var failed, held []string
	for _, step := range c.Steps {
		switch items := c.Holding(step.ID); {
		case step.Status == contract.Verified || step.Status == contract.Dropped:
		case s.attempts[step.ID] >= s.ask.Attempts:
			failed = append(failed, fmt.Sprintf("%s failed %s", step.ID, contract.Count(s.attempts[step.ID], "attempt")))
		case len(items) > 0:
			held = append(held, fmt.Sprintf("%s waits for a person to decide %s", step.ID, items[0].ID))
		case step.Status == contract.Blocked || step.Status == contract.Proposed:
			held = append(held, fmt.Sprintf("%s is %s", step.ID, step.Status))
		}
	}
	switch {
	case len(failed) > 0:
		return fault.New(fault.Failed, "%s", strings.Join(append(failed, held...), "; ")).Try("`stepseal task show` says why; `stepseal run` tries again")
	case len(held) > 0:
		return fault.New(fault.Waiting, "%s", strings.Join(held, "; ")).Try("see `stepseal inbox`, then run again")
	case len(c.Steps) == 0:
		return fault.New(fault.Failed, "the planner proposed no step").Try("add one with `stepseal step add`")
	}
	for _, it := range c.Inbox {
		if it.Kind == contract.ItemCheck && it.Status == contract.ItemOpen {
			s.say("%s waits in the inbox, and has not been run: %s", it.ID, it.Summary)
		}
	}
	return nil
}
