package usage

import (
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/stepseal/stepseal/handoff/contract"
	"github.com/stepseal/stepseal/handoff/record"
	"github.com/stepseal/stepseal/handoff/route"
)

func minute(n int64) time.Time { return time.Unix(60*n, 0) }

// twoSteps returns a task that began at minute 10, and turned to its second step at minute 20.
func twoSteps(t *testing.T) Task {
	plan := contract.Plan{Title: "Export", Objective: "Export it", Steps: []contract.StepSpec{{Title: "Read"}, {Title: "Write"}}}
	var task Task
	for i, op := range []contract.Op{&contract.Create{ID: 1, Checkpoint: 1, Plan: plan}, &contract.Start{Step: 2}} {
		version := int64(i + 1)
		event := contract.Event{Version: version, At: minute(10 * version), Actor: contract.Actor{Role: contract.Person}, Change: contract.Change{Op: op}}
		var err error
		task.Contract, err = contract.Apply(task.Contract, event)
		if err != nil {
			t.Fatal(err)
		}
		task.Events = append(task.Events, event)
	}
	return task
}

func TestSessionsAndRoundsAddUpByHarnessAndStep(t *testing.T) {
	tokens := contract.Tokens{Input: 1000, Cached: 2_000_000, Output: 10}
	response := func(harness string, at int64, took time.Duration) record.Usage {
		return record.Usage{Harness: harness, Conversation: harness, Model: "m", At: minute(at), Duration: contract.Duration(took), Tokens: tokens}
	}
	task := twoSteps(t)
	task.Sessions = []record.Usage{
		response("lumpy", 5, time.Second), // This was before the first figure of its cost.
		response("lumpy", 19, time.Minute),
		{Harness: "lumpy", Conversation: "lumpy", At: minute(21), Dollars: 0.5, CostSince: minute(11)},
		response("priced", 22, 9*time.Hour),
	}
	task.Tickets = []contract.Ticket{{}, {Round: &contract.Round{Step: 2, Turns: []contract.Turn{
		{Route: "priced:big", Duration: contract.Duration(time.Minute), Tokens: &tokens, Dollars: new(0.25)},
		{Route: "priced:big", Duration: contract.Duration(time.Minute)},
	}}}}

	used := Sum([]Task{task}, route.Prices{"priced": {Input: 1}})
	want := `Harness                Input  Cached  Output      Time      Cost
lumpy                   2.0k    4.0M      20      1m1s    $0.50+
priced                  1.0k    2.0M      10     10m0s     $2.00
priced, unattended     1.0k+   2.0M+     10+      2m0s    $0.25+
Total                                            13m1s    $2.75+

Step                   Input  Cached  Output      Time      Cost
No step
  lumpy                 1.0k    2.0M      10        1s         ?
s1 Read
  lumpy                 1.0k    2.0M      10      1m0s     $0.50
s2 Write
  priced                1.0k    2.0M      10     10m0s     $2.00
  priced, unattended   1.0k+   2.0M+     10+      2m0s    $0.25+

? is unknown, and + leaves that out. A [price] turns tokens into a cost.`
	if diff := cmp.Diff(strings.Split(want, "\n"), used.Lines(false)); diff != "" {
		t.Errorf("(-want +got):\n%s", diff)
	}
}
