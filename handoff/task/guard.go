package task

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"slices"

	"github.com/stepseal/stepseal/handoff/contract"
	"github.com/stepseal/stepseal/handoff/control"
	"github.com/stepseal/stepseal/handoff/projection"
	"github.com/stepseal/stepseal/handoff/shell"
	"github.com/stepseal/stepseal/handoff/view"
)

// ToolUse is something that an agent is about to do.
type ToolUse struct {
	Command string
	Paths   []string // the absolute paths of the files that it writes
}

// Guard returns why a tool may not run, in words that the agent can act on, or
// "" if it may. A command that matches a destructive pattern is put in the
// inbox, and is let through once when approved. An error never lets a tool through.
//
// The guard catches mistakes early. The seal judges the tree anyway.
func Guard(ctx context.Context, ctl *control.Controller, call *control.Call, tool ToolUse, destructive []string) string {
	paths := pathsInWorktree(call.Worktree.Root, tool.Paths)
	if len(paths) == 0 && tool.Command == "" {
		return ""
	}
	c, err := ctl.Task(call)
	if errors.Is(err, control.ErrNoTask) {
		return ""
	}
	if err != nil {
		return fmt.Sprintf("stepseal: the task cannot be read, so this tool cannot be allowed: %v. Tell the user.", err)
	}
	if !control.IsActive(&c) {
		return ""
	}
	c.Scope = c.GuardedScope()

	for _, path := range paths {
		if reason := guardFile(ctx, ctl, call, &c, path); reason != "" {
			return reason
		}
	}
	if tool.Command == "" {
		return ""
	}
	if pattern, isDenied := shell.Match(tool.Command, c.Scope.Deny); isDenied {
		return fmt.Sprintf("stepseal: the task does not allow %s. Do the work without it, "+
			"or record a blocker with the note tool and tell the user.", view.CodeSpan(pattern))
	}
	if pattern, isDestructive := shell.Match(tool.Command, destructive); isDestructive {
		return guardDestructiveCommand(ctx, ctl, call, tool.Command, pattern)
	}
	return ""
}

func guardFile(ctx context.Context, ctl *control.Controller, call *control.Call, c *contract.Contract, path contract.Path) string {
	if projection.IsHandoff(filepath.Join(call.Worktree.Root, string(path))) {
		return fmt.Sprintf("stepseal: %s is rewritten from the task's contract, so an edit would be lost. "+
			"Record what matters with the note tool instead.", path)
	}
	if !c.Scope.Protect.Match(path) || isNewFile(ctx, ctl, call, c, path) {
		return ""
	}
	return fmt.Sprintf("stepseal: %s is protected, because it judges the work. Leave it as it is and change the code instead. "+
		"If the file itself is wrong, record a blocker with the note tool and tell the user.", path)
}

// isNewFile reports whether a file is known to be absent from the accepted checkpoint.
func isNewFile(ctx context.Context, ctl *control.Controller, call *control.Call, c *contract.Contract, path contract.Path) bool {
	accepted, err := ctl.Records.FindCheckpoint(c.ID, c.Accepted)
	if err != nil {
		return false
	}
	_, found, err := call.Worktree.ReadFile(ctx, accepted.Tree, string(path))
	return err == nil && !found
}

// guardDestructiveCommand asks a person about a command, or uses up their approval of it.
func guardDestructiveCommand(ctx context.Context, ctl *control.Controller, call *control.Call, command, pattern string) string {
	var item contract.Item
	_, err := ctl.Update(ctx, call, func(txn *control.Txn) error {
		txn.RefreshLater = true
		ask := &contract.RequestApproval{Kind: contract.ItemDestructive, Command: command, Text: "it matches " + view.CodeSpan(pattern)}
		if err := call.Sanitize(&txn.Contract, ask); err != nil {
			return err
		}
		if txn.Contract.FindRequest(ask) == nil {
			if err := txn.Apply(ask); err != nil {
				return err
			}
		}
		item = *txn.Contract.FindRequest(ask)
		if item.Status == contract.ItemApproved {
			return txn.Apply(&contract.ApprovalUsed{Item: item.ID})
		}
		return nil
	})

	switch {
	case err != nil:
		return fmt.Sprintf("stepseal: %s needs a person's approval, which could not be asked for: %v", view.CodeSpan(pattern), err)
	case item.Status == contract.ItemApproved:
		return ""
	case item.Status == contract.ItemRejected:
		return "stepseal: " + item.RejectionText() + ". Do not try it in another form."
	}
	return fmt.Sprintf("stepseal: %s is destructive, so it waits for a person as %s. Tell the user, who can approve it in "+
		"stepseal's inbox, and carry on with other work. Once it is approved, run exactly the same command.", view.CodeSpan(pattern), item.ID)
}

// OutOfScope returns those of a tool's files that the started step may not change.
func OutOfScope(ctl *control.Controller, call *control.Call, files []string) []contract.Path {
	c, isActive := ctl.ActiveTask(call)
	if !isActive {
		return nil
	}
	step := c.StartedStep()
	return slices.DeleteFunc(pathsInWorktree(call.Worktree.Root, files), func(path contract.Path) bool {
		return c.InScope(path, step)
	})
}

// pathsInWorktree keeps the files that are inside a worktree, by their real names there.
func pathsInWorktree(root string, files []string) []contract.Path {
	var inside []contract.Path
	for _, file := range files {
		relative, err := filepath.Rel(resolveLinks(root), resolveLinks(file))
		if err == nil && filepath.IsLocal(relative) {
			inside = append(inside, contract.Path(relative))
		}
	}
	return inside
}

// resolveLinks follows the links in as much of a path as exists.
func resolveLinks(path string) string {
	if resolved, err := filepath.EvalSymlinks(path); err == nil {
		return resolved
	}
	if dir := filepath.Dir(path); dir != path {
		return filepath.Join(resolveLinks(dir), filepath.Base(path))
	}
	return path
}
