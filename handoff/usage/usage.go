// Package usage adds up the tokens, time and cost of the agents' work, by harness, task and step. It does no I/O.
package usage

import (
	"cmp"
	"maps"
	"slices"
	"time"

	"github.com/stepseal/stepseal/handoff/contract"
	"github.com/stepseal/stepseal/handoff/record"
	"github.com/stepseal/stepseal/handoff/route"
	"github.com/stepseal/stepseal/handoff/view"
)

// maxResponseTime is the most that one response of a session counts for. A longer
// one has usually waited for the user, at a dialog.
const maxResponseTime = 10 * time.Minute

// Task is what is stored about one task.
type Task struct {
	Contract contract.Contract
	Events   []contract.Event
	Tickets  []contract.Ticket
	Sessions []record.Usage // oldest first
}

// piece is one response of a session, or one unattended turn. A nil figure is unknown.
type piece struct {
	group
	tokens   *contract.Tokens
	duration time.Duration
	dollars  *float64
}

// group identifies a row. The fields that a table does not go by are zero.
type group struct {
	task       contract.TaskID
	step       contract.StepID
	title      string
	harness    string
	unattended bool
}

// Sum adds up tasks. Where a harness gave no cost, its tokens are priced if they can be.
func Sum(tasks []Task, prices route.Prices) view.Usage {
	byHarness, byTask, byStep := table{}, table{}, table{}
	var total view.UsageRow
	for _, task := range tasks {
		for _, p := range append(task.sessionPieces(prices), task.roundPieces()...) {
			p.task = task.Contract.ID
			if step, err := task.Contract.Step(p.step); p.step != 0 && err == nil {
				p.title = step.Title
			}
			byStep.add(p.group, p)
			byTask.add(group{task: p.task, title: task.Contract.Title, harness: p.harness, unattended: p.unattended}, p)
			byHarness.add(group{harness: p.harness, unattended: p.unattended}, p)
			p.addTo(&total)
		}
	}
	total.Tokens = nil
	return view.Usage{ByHarness: byHarness.rows(), ByTask: byTask.rows(), ByStep: byStep.rows(), Total: total}
}

func (t *Task) roundPieces() []piece {
	var pieces []piece
	for _, ticket := range t.Tickets {
		if ticket.Round == nil {
			continue
		}
		for _, turn := range ticket.Round.Turns {
			pieces = append(pieces, piece{
				group:    group{step: ticket.Round.Step, harness: turn.Route.Harness(), unattended: true},
				tokens:   turn.Tokens,
				duration: time.Duration(turn.Duration),
				dollars:  turn.Dollars,
			})
		}
	}
	return pieces
}

// sessionPieces gives each response to the step that was current when it ended.
func (t *Task) sessionPieces(prices route.Prices) []piece {
	steps := stepClock{events: t.Events}
	lumps := map[string][]record.Usage{} // by conversation
	for _, u := range t.Sessions {
		if !u.CostSince.IsZero() {
			lumps[u.Conversation] = append(lumps[u.Conversation], u)
		}
	}

	var pieces []piece
	lastStep := map[string]contract.StepID{} // by conversation
	for _, u := range t.Sessions {
		p := piece{
			group:    group{step: steps.stepAt(u.At), harness: u.Harness},
			tokens:   &u.Tokens,
			duration: min(time.Duration(u.Duration), maxResponseTime),
		}
		// A lump comes just after the response that it pays for, which may have sealed its step by then.
		if step, ok := lastStep[u.Conversation]; ok && !u.CostSince.IsZero() {
			p.step = step
		}
		lastStep[u.Conversation] = p.step

		price, hasPrice := prices.For(contract.RouteOf(u.Harness, u.Model))
		if !hasPrice {
			price, hasPrice = prices.For(contract.Route(u.Harness))
		}
		switch {
		case u.Dollars > 0:
			p.dollars = &u.Dollars
		case isPaidFor(u, lumps[u.Conversation]):
			p.dollars = new(0.0)
		case hasPrice:
			p.dollars = new(price.CostOf(u.Tokens))
		}
		pieces = append(pieces, p)
	}
	return pieces
}

// isPaidFor reports whether a response's cost is part of one of the lumps, which come oldest first.
func isPaidFor(response record.Usage, lumps []record.Usage) bool {
	// A harness may report a response's cost a moment before it writes the response down.
	const slack = 2 * time.Second
	next, _ := slices.BinarySearchFunc(lumps, response.At.Add(-slack), func(lump record.Usage, at time.Time) int { return lump.At.Compare(at) })
	return next < len(lumps) && !lumps[next].CostSince.After(response.At)
}

// stepClock replays a task's events, to tell which step was current at rising times.
type stepClock struct {
	events []contract.Event
	state  contract.Contract
}

func (c *stepClock) stepAt(at time.Time) contract.StepID {
	for len(c.events) > 0 && !c.events[0].At.After(at) {
		// An event that cannot be replayed changes nothing here. Finding those is the job of fsck.
		c.state, _ = contract.Apply(c.state, c.events[0])
		c.events = c.events[1:]
	}
	if step := c.state.CurrentStep(); step != nil {
		return step.ID
	}
	return 0
}

func (p piece) addTo(row *view.UsageRow) {
	row.Seconds += p.duration.Seconds()
	if p.tokens == nil {
		row.TokensArePartial = true
	} else {
		row.Tokens = new(p.tokens.AddScaled(1, *cmp.Or(row.Tokens, &contract.Tokens{})))
	}
	if p.dollars == nil {
		row.CostIsPartial = true
	} else {
		row.Dollars = new(*p.dollars + *cmp.Or(row.Dollars, new(0.0)))
	}
}

type table map[group]view.UsageRow

func (t table) add(g group, p piece) {
	row, ok := t[g]
	if !ok {
		row = view.UsageRow{Task: g.task, Step: g.step, Title: g.title, Harness: g.harness, Unattended: g.unattended}
	}
	p.addTo(&row)
	t[g] = row
}

// rows returns the rows by task, step and harness, with a harness's sessions before its unattended work.
func (t table) rows() []view.UsageRow {
	return slices.SortedFunc(maps.Values(t), func(a, b view.UsageRow) int {
		order := cmp.Or(cmp.Compare(a.Task, b.Task), cmp.Compare(a.Step, b.Step), cmp.Compare(a.Harness, b.Harness))
		switch {
		case order != 0:
			return order
		case a.Unattended:
			return 1
		}
		return -1
	})
}
