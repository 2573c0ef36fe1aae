package conversation

import (
	"context"
	"fmt"
	"reflect"
	"slices"
	"strings"

	"github.com/stepseal/stepseal/handoff/contract"
	"github.com/stepseal/stepseal/handoff/control"
	"github.com/stepseal/stepseal/handoff/redact"
	"github.com/stepseal/stepseal/handoff/view"
)

// These bound what is kept of an agent's activity. It is a reminder, not a transcript.
const (
	maxCommands       = 15
	maxTodos          = 30
	maxLineBytes      = 200
	maxLastWordsBytes = 8 << 10
)

// Report is what a harness says about its agent's activity.
type Report struct {
	Command   string // a command that the agent ran
	LastWords string
	// FromTranscript says that the next three fields were read from the whole
	// transcript, so that an empty one means "none" and not "unknown".
	FromTranscript bool
	Todos          []contract.Todo
	Failing        string // the latest command that failed
	FailingExit    int
}

// RecordActivity adds a report to the active task, if there is one.
func RecordActivity(ctx context.Context, ctl *control.Controller, call *control.Call, report Report) error {
	if _, isActive := ctl.ActiveTask(call); !isActive {
		return nil
	}
	_, err := ctl.Update(ctx, call.Unconditional(), func(txn *control.Txn) error {
		before, err := ctl.Records.Activity(txn.Task)
		if err != nil {
			return err
		}
		after := report.applyTo(before, call.Harness, call.Cleaner(&txn.Contract))
		if !reflect.DeepEqual(before, after) {
			txn.Activity = &after
		}
		return nil
	})
	return err
}

func (r Report) applyTo(activity contract.Activity, harness string, cleaner control.Cleaner) contract.Activity {
	shortLine := func(text string) string { return control.Truncate(redact.Line(cleaner.Clean(text)), maxLineBytes) }

	if command := shortLine(r.Command); command != "" {
		commands := slices.DeleteFunc(slices.Clone(activity.Commands), func(old string) bool { return old == command })
		commands = append(commands, command)
		activity.Commands = commands[max(0, len(commands)-maxCommands):]
	}
	if words := strings.TrimSpace(cleaner.Clean(r.LastWords)); words != "" {
		activity.Harness = harness
		activity.LastMessage = control.Truncate(words, maxLastWordsBytes)
	}
	if !r.FromTranscript {
		return activity
	}

	activity.Todos = nil
	for _, todo := range r.Todos[:min(len(r.Todos), maxTodos)] {
		activity.Todos = append(activity.Todos, contract.Todo{Text: shortLine(todo.Text), Done: todo.Done})
	}
	activity.LastFailure = ""
	if r.Failing != "" {
		activity.LastFailure = fmt.Sprintf("%s exited %d", view.CodeSpan(shortLine(r.Failing)), r.FailingExit)
	}
	return activity
}
