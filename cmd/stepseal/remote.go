package main

import (
	"context"
	"fmt"
	"path/filepath"
	"strings"

	"github.com/spf13/cobra"

	"github.com/stepseal/stepseal/handoff/contract"
	"github.com/stepseal/stepseal/handoff/fault"
	"github.com/stepseal/stepseal/handoff/view"
	"github.com/stepseal/stepseal/session/api"
)

// parseRemoteArg returns the optional REMOTE argument. It makes a relative path absolute, because the host
// runs in another folder.
func parseRemoteArg(args []string) (string, error) {
	switch {
	case len(args) == 0:
		return "", nil
	case strings.HasPrefix(args[0], "./") || strings.HasPrefix(args[0], "../"):
		return filepath.Abs(args[0])
	}
	return args[0], nil
}

func pushCommand(a *app) *cobra.Command {
	var (
		params api.PushParams
		yes    bool
	)
	cmd := newCommand("push [REMOTE]", "Send the task to a git remote, for another clone to take over")
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		ctx := cmd.Context()
		remote, err := parseRemoteArg(args)
		if err != nil {
			return err
		}
		params.Remote = remote
		if params.DryRun {
			a.options.Key = "" // A dry run must leave the key unused for the real push.
		} else if !yes && a.canAsk() {
			if err := confirmUnpushedCommits(ctx, a, params); err != nil {
				return err
			}
		}
		return callAndPrint(ctx, a, api.Push, params, writePushResult)
	}
	cmd.Example = "  stepseal push --dry-run    see what would leave the machine"
	cmd.Flags().BoolVar(&params.DryRun, "dry-run", false, "say what would leave the machine, and send nothing")
	cmd.Flags().BoolVar(&params.Prompts, "prompts", false, "also send the record of what you and the agents said")
	cmd.Flags().BoolVarP(&yes, "yes", "y", false, "do not ask before sending unpushed commits")
	return withWriteFlags(a, cmd)
}

// confirmUnpushedCommits asks the user first if the push would send commits that they have not pushed
// themselves.
func confirmUnpushedCommits(ctx context.Context, a *app, params api.PushParams) error {
	client, err := a.client(ctx)
	if err != nil {
		return err
	}
	client.Key = ""
	params.DryRun = true
	preview, err := api.Call(ctx, client, api.Push, params)
	if err != nil {
		return err
	}
	if len(preview.Commits) == 0 {
		return nil
	}

	for _, line := range preview.Manifest() {
		a.progress(line)
	}
	if !a.confirm(ctx, "Send it, with "+contract.Count(len(preview.Commits), "unpushed commit")+"?") {
		return fault.New(fault.Failed, "nothing was pushed")
	}
	return nil
}

func writePushResult(p *page, pushed view.Pushed) {
	switch {
	case pushed.UpToDate:
		p.line("%s already has task %s as it is here.", pushed.Remote, pushed.Task)
	case pushed.DryRun:
		for _, line := range pushed.Manifest() {
			p.line("%s", line)
		}
		p.line("Nothing was sent.")
	default:
		p.line("Pushed task %s, version %d, to %s. `stepseal pull` in another clone takes it over.",
			pushed.Task, pushed.Version, pushed.Remote)
	}
}

func pullCommand(a *app) *cobra.Command {
	var params api.PullParams
	cmd := newCommand("pull [REMOTE]", "Take over a task that another clone pushed")
	cmd.Long = cmd.Short + `.

Any changes that you made to the task here are applied on top.`
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		ctx := cmd.Context()
		remote, err := parseRemoteArg(args)
		if err != nil {
			return err
		}
		params.Remote = remote
		return pullTask(ctx, a, params)
	}
	cmd.Example = "  stepseal pull --restore    take the task and its files"
	cmd.Flags().BoolVar(&params.Restore, "restore", false, "also merge the task's files into the working tree")
	cmd.Flags().StringVar(&params.Select, "select", "",
		"which of several tasks: `words` of its title, or the start of its global id")
	return withWriteFlags(a, cmd)
}

// pullTask pulls a task. If its files were not restored, it offers to restore them.
func pullTask(ctx context.Context, a *app, params api.PullParams) error {
	pulled, err := call(ctx, a, api.Pull, params)
	if err != nil {
		return err
	}
	canRestore := pulled.Restored == nil && len(pulled.Restorable) > 0
	if err := a.print(pulled, func(p *page) { writePullResult(p, &pulled, canRestore && !a.canAsk()) }); err != nil {
		return err
	}

	if canRestore && a.canAsk() && a.confirm(ctx, "Restore them now? A checkpoint of the present comes first.") {
		a.options = api.Options{Task: pulled.ID} // --key and --expect-version applied only to the pull.
		merged, err := call(ctx, a, api.PullRestore, api.None{})
		if err != nil {
			return err
		}
		if err := a.printText(func(p *page) { writeMergeResult(p, &merged) }); err != nil {
			return err
		}
		pulled.Restored = &merged
	}
	if pulled.Restored != nil && len(pulled.Restored.Conflicts) > 0 {
		return exitStatus(fault.Conflict.ExitCode())
	}
	return nil
}

func writePullResult(p *page, pulled *view.Pulled, withHint bool) {
	sealed, total := pulled.Progress()
	state := "Pulled from " + pulled.Remote
	if pulled.UpToDate {
		state = "Up to date with " + pulled.Remote
	}
	p.line("%s: %s %s (%s, version %d, %d/%d sealed).",
		state, pulled.ID, pulled.Title, pulled.Status, pulled.Version, sealed, total)
	p.section("Your changes, replayed on top:", append(pulled.Replayed, pulled.Renumbered...))
	p.section("Your changes that no longer apply, which `stepseal log` keeps:", pulled.Skipped)
	var waiting []string
	for _, it := range pulled.Inbox {
		if it.Status == contract.ItemOpen {
			waiting = append(waiting, it.ID.String()+" "+it.Summary)
		}
	}
	p.section("Waiting for you, in `stepseal inbox`:", waiting)
	p.section("Also there, for --select:", pulled.OtherTasks)
	if pulled.Restored != nil {
		writeMergeResult(p, pulled.Restored)
	}

	p.line("")
	writeDrift(p, pulled.Drift)
	if pulled.Ahead != "" {
		p.line("")
		p.line("The sender has commits that your HEAD lacks, up to %.12s. A restore brings their files, and only git moves HEAD.",
			pulled.Ahead)
	}
	if pulled.Restored == nil {
		p.section(fmt.Sprintf("Restoring the work of checkpoint %s would change:", pulled.Checkpoint), fileLines(pulled.Restorable))
	}
	if withHint {
		p.line("No file was changed. `stepseal pull --restore` merges that work with yours.")
	}
}

func writeMergeResult(p *page, m *view.Merged) {
	p.section(fmt.Sprintf("Restored; `stepseal checkpoint restore %s` undoes it:", m.Saved), fileLines(m.Files))
	if len(m.Conflicts) > 0 {
		p.line("Both sides changed %s. Resolve the conflict markers there before you push.", contract.Join(m.Conflicts))
	}
}
