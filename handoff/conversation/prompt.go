// Package conversation records what was said and done in a task's
// conversations: the user's prompts, the agent's activity, and where each
// harness keeps its own transcript. None of it changes the contract.
package conversation

import (
	"context"
	"strings"

	"github.com/stepseal/stepseal/handoff/contract"
	"github.com/stepseal/stepseal/handoff/control"
	"github.com/stepseal/stepseal/handoff/redact"
	"github.com/stepseal/stepseal/handoff/tree"
	"github.com/stepseal/stepseal/handoff/workspace"
)

// maxTitleRunes bounds a title that is made from a prompt.
const maxTitleRunes = 60

// Prompt is something that the user said to an agent.
type Prompt struct {
	Text string
	// NewTask begins a task even though there is an active one.
	NewTask bool
	// Start, if set, is the tree as it was when the conversation began. It
	// becomes the first checkpoint of a task that the prompt begins.
	Start *workspace.Snapshot
}

// RecordPrompt stores a prompt, and returns the task that it belongs to. With
// no active task, the prompt begins one. An empty prompt belongs to no task.
func RecordPrompt(ctx context.Context, ctl *control.Controller, call *control.Call, prompt Prompt) (contract.TaskID, error) {
	c, isActive := ctl.ActiveTask(call)
	text := strings.TrimSpace(call.Cleaner(&c).Clean(prompt.Text))
	if text == "" {
		return 0, nil
	}
	record := &contract.Prompt{N: 1, Text: control.Truncate(text, contract.MaxText), Harness: call.Harness, At: control.Now()}
	if !isActive || prompt.NewTask {
		return beginTask(ctx, ctl, call, record, prompt.Start)
	}

	txn, err := ctl.Update(ctx, call, func(txn *control.Txn) error {
		earlier, err := ctl.Records.Prompts(txn.Task, 1)
		if err != nil {
			return err
		}
		if n := len(earlier); n > 0 {
			record.N = earlier[n-1].N + 1
		}
		txn.Prompt = record
		return nil
	})
	return txn.Task, err
}

// beginTask makes a task, with no steps or checks, whose objective is a prompt.
func beginTask(ctx context.Context, ctl *control.Controller, call *control.Call, prompt *contract.Prompt, start *workspace.Snapshot) (contract.TaskID, error) {
	snap, err := tree.Snapshot(ctx, call.Worktree)
	if err != nil {
		return 0, err
	}
	// After a commit or a pull, the earlier snapshot would blame those changes on the task.
	if start != nil && start.Head == snap.Head && start.Branch == snap.Branch && call.Worktree.HasObject(ctx, start.Tree) {
		snap = *start
	}

	op := &contract.Create{Plan: contract.Plan{Title: titleOf(prompt.Text), Objective: prompt.Text}, FromPrompt: true}
	txn, err := ctl.UpdateAny(ctx, call, func(txn *control.Txn) error {
		if err := txn.CreateTask(op, snap); err != nil {
			return err
		}
		txn.Prompt = prompt
		txn.RefreshLater = true
		return txn.MakeCurrent()
	})
	return txn.Task, err
}

// titleOf returns a prompt's first line, cut at a space if it is long.
func titleOf(prompt string) string {
	firstLine, _, _ := strings.Cut(prompt, "\n")
	runes := []rune(redact.Line(firstLine))
	if len(runes) <= maxTitleRunes {
		return string(runes)
	}
	title := string(runes[:maxTitleRunes])
	if space := strings.LastIndexByte(title, ' '); space > maxTitleRunes/2 {
		title = title[:space]
	}
	return title + "…"
}
