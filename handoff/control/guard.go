package control

import (
	"context"
	"fmt"
	"path/filepath"

	"github.com/stepseal/stepseal/handoff/contract"
	"github.com/stepseal/stepseal/handoff/shell"
	"github.com/stepseal/stepseal/handoff/view"
)

// Tool is something that an agent is about to do.
type Tool struct {
	Command string
	Paths   []string // absolute; the files that it writes
}

// Guard returns why a tool may not run, in words that the agent can act on,
// or nothing. A destructive command is put in the inbox, and let through once
// when approved. This catches mistakes early; the seal judges the tree anyway.
func (ctl *Controller) Guard(ctx context.Context, call *Call, tool Tool, destructive []string) string {
	c, live := ctl.Live(call)
	if !live {
		return ""
	}
	for _, p := range relative(call, tool.Paths) {
		if reason := ctl.guardFile(ctx, call, &c, p); reason != "" {
			return reason
		}
	}
	if tool.Command == "" {
		return ""
	}
	if pattern, denied := shell.Match(tool.Command, c.Scope.Deny); denied {
		return fmt.Sprintf("stepseal: the task does not allow %s. Do the work without it, "+
			"or record a blocker with the note tool and tell the user.", view.Code(pattern))
	}
	if pattern, held := shell.Match(tool.Command, destructive); held {
		return ctl.holdCommand(ctx, call, tool.Command, pattern)
	}
	return ""
}

func (ctl *Controller) guardFile(ctx context.Context, call *Call, c *contract.Contract, p contract.Path) string {
	if marked(filepath.Join(call.Worktree.Root, string(p))) {
		return fmt.Sprintf("stepseal: %s is rewritten from the task's contract, so an edit would be lost. "+
			"Record what matters with the note tool instead.", p)
	}
	if !c.Scope.Protect.Match(p) {
		return ""
	}
	if accepted, err := ctl.checkpoint(c, c.Accepted); err == nil {
		if _, existed := call.Worktree.ReadFile(ctx, accepted.Tree, string(p)); !existed {
			return ""
		}
	}
	return fmt.Sprintf("stepseal: %s is protected, because it judges the work. Leave it as it is and change the code instead. "+
		"If the file itself is wrong, record a blocker with the note tool and tell the user.", p)
}

func (ctl *Controller) holdCommand(ctx context.Context, call *Call, command, pattern string) string {
	var it contract.Item
	_, err := ctl.write(ctx, call, func(t *txn) error {
		ask := &contract.Ask{Kind: contract.ItemDestructive, Command: command, Text: "it matches " + view.Code(pattern)}
		if err := call.vet(&t.Contract, ask); err != nil {
			return err
		}
		if t.Contract.Asked(ask) == nil {
			if err := t.apply(ask); err != nil {
				return err
			}
		}
		it = *t.Contract.Asked(ask)
		if it.Status == contract.ItemApproved {
			return t.apply(&contract.ApprovalUsed{Item: it.ID})
		}
		return nil
	})
	switch {
	case err != nil: // What cannot be put to a person is not let through.
		return fmt.Sprintf("stepseal: %s needs a person's approval, which could not be asked for: %v", view.Code(pattern), err)
	case it.Status == contract.ItemApproved:
		return ""
	case it.Status == contract.ItemRejected:
		return "stepseal: " + it.Refusal() + ". Do not try it in another form."
	}
	return fmt.Sprintf("stepseal: %s is destructive, so it waits for a person as %s. Tell the user, who can approve it in "+
		"stepseal's inbox, and carry on with other work. Once it is approved, run exactly the same command.", view.Code(pattern), it.ID)
}

// OutOfScope returns those of a tool's files that the step in hand may not change.
func (ctl *Controller) OutOfScope(call *Call, files []string) []contract.Path {
	c, live := ctl.Live(call)
	var out []contract.Path
	for _, p := range relative(call, files) {
		if live && !c.InScope(p, c.Current()) {
			out = append(out, p)
		}
	}
	return out
}

// relative keeps the files that are in the worktree, by their real names there.
func relative(call *Call, files []string) []contract.Path {
	var inside []contract.Path
	for _, file := range files {
		if rel, err := filepath.Rel(resolve(call.Worktree.Root), resolve(file)); err == nil && filepath.IsLocal(rel) {
			inside = append(inside, contract.Path(rel))
		}
	}
	return inside
}

// resolve follows the links in as much of a path as exists.
func resolve(path string) string {
	if resolved, err := filepath.EvalSymlinks(path); err == nil {
		return resolved
	}
	if dir := filepath.Dir(path); dir != path {
		return filepath.Join(resolve(dir), filepath.Base(path))
	}
	return path
}
