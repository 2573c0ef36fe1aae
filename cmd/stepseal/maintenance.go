package main

import (
	"context"
	"path/filepath"

	"github.com/spf13/cobra"

	"github.com/stepseal/stepseal/handoff/contract"
	"github.com/stepseal/stepseal/handoff/fault"
	"github.com/stepseal/stepseal/handoff/shell"
	"github.com/stepseal/stepseal/handoff/view"
	"github.com/stepseal/stepseal/handoff/workspace"
	"github.com/stepseal/stepseal/session/api"
	"github.com/stepseal/stepseal/session/backup"
)

func fsckCommand(a *app) *cobra.Command {
	var params api.FsckParams
	cmd := newCommand("fsck", "Look for damage in stepseal's data, and say how to repair it")
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		health, err := call(cmd.Context(), a, api.Fsck, params)
		if err != nil {
			return err
		}
		return printHealth(a, health, &health, func(p *page) { p.line("Checked %s.", health.StoreCounts) })
	}
	cmd.Flags().BoolVar(&params.Repair, "repair", false, "make the repairs that need no backup")
	return cmd
}

// printHealth prints a result with fsck's findings, and returns a failing exit status if any damage is
// left.
func printHealth(a *app, result any, health *view.Health, writeHeading func(*page)) error {
	err := a.print(result, func(p *page) {
		writeHeading(p)
		for _, f := range health.Findings {
			problem := textIf(f.Task != 0, f.Task.String()+": ") + f.Problem
			if f.Repaired {
				p.line("✓ repaired: %s", problem)
				continue
			}
			if f.Harmless {
				p.line("· harmless: %s", problem)
			} else {
				p.line("✗ damaged: %s", problem)
			}
			p.line("  `%s` %s.", f.Repair, f.Effect)
		}
		if health.OK {
			p.line("Nothing is damaged.")
		}
	})
	if err != nil {
		return err
	}
	if !health.OK {
		return exitStatus(fault.Failed.ExitCode())
	}
	return nil
}

func backupCommand(a *app) *cobra.Command {
	cmd := newCommand("backup FILE", "Save every task, checkpoint and check result in one file")
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		path, err := filepath.Abs(args[0])
		if err != nil {
			return err
		}
		return callAndPrint(cmd.Context(), a, api.Backup, contract.Path(path), func(p *page, b view.Backup) {
			p.line("Saved %s in %s (%d KiB).", contract.Count(b.Tasks, "task"), b.Path, (b.Bytes+1023)/1024)
			p.section("Left out, because git has lost their files; see `stepseal fsck`:", b.MissingRefs)
		})
	}
	cmd.Long = cmd.Short + `.

The file holds your checkpoints' files and the git history under them, so keep
it as private as the repository. Agents may carry on while it is written.`
	cmd.Example = "  stepseal backup ~/project.stepseal.tar.gz"
	return cmd
}

func recoverCommand(a *app) *cobra.Command {
	var force bool
	cmd := newCommand("recover FILE", "Replace stepseal's data for this repository with a backup")
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		ctx := cmd.Context()
		offline, err := openOffline(ctx, a, "recover a backup")
		if err != nil {
			return err
		}
		offline.AllowForeign = force
		recovered, err := offline.Recover(ctx, args[0])
		if err != nil {
			return err
		}
		recovered.Health, err = call(ctx, a, api.Fsck, api.FsckParams{})
		if err != nil {
			return err
		}
		return printHealth(a, recovered, &recovered.Health, func(p *page) {
			p.line("Recovered %s, as of %s.", recovered.StoreCounts, formatTime(recovered.Taken))
			p.line("Your files are as they were; `stepseal checkpoint restore` brings back those of a checkpoint.")
			if recovered.Replaced != "" {
				p.line("To undo: stepseal recover %s", shell.Quote(string(recovered.Replaced)))
			}
		})
	}
	cmd.Long = cmd.Short + `.

It works in a fresh clone too. The state that it replaces is kept, and a damaged
backup changes nothing. A backup's checks count as accepted, so recover only
your own.`
	cmd.Flags().BoolVar(&force, "force", false, "take a backup that shares no history with this repository")
	return cmd
}

func purgeCommand(a *app) *cobra.Command {
	var yes, dryRun bool
	cmd := newCommand("purge", "Remove all that stepseal added to this repository")
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		ctx := cmd.Context()
		offline, err := openOffline(ctx, a, "purge a repository")
		if err != nil {
			return err
		}
		traces, err := offline.Traces(ctx)
		if err != nil {
			return err
		}
		if traces.StateDir != "" && traces.Refs > 0 {
			// A purge must also work when no host can start.
			traces.OnlyCopy, err = call(ctx, a, api.UnsavedWork, api.None{})
			if err != nil {
				traces.OnlyCopy = []string{"any parked work, which cannot be listed: " + err.Error()}
			}
		}
		switch {
		case traces.StateDir == "" && traces.Refs == 0 && len(traces.Files) == 0:
			return a.print(traces, func(p *page) { p.line("stepseal has added nothing to this repository.") })
		case dryRun:
			return a.print(traces, func(p *page) { writePurgeList(p, "Purging would remove", traces) })
		case !yes:
			if err := confirmPurge(ctx, a, traces); err != nil {
				return err
			}
		}
		if err := offline.Purge(ctx); err != nil {
			return err
		}
		traces.Removed = true
		return a.print(traces, func(p *page) { writePurgeList(p, "Removed", traces) })
	}
	cmd.Long = cmd.Short + `.

That is every task, checkpoint and piece of evidence, and handoff.md. Your own
files stay, as do the configuration, policy and lessons in .stepseal/.
"stepseal disconnect" undoes what "stepseal connect" wrote.`
	cmd.Flags().BoolVarP(&yes, "yes", "y", false, "remove it without asking")
	cmd.Flags().BoolVar(&dryRun, "dry-run", false, "show what would go, and remove nothing")
	return cmd
}

func confirmPurge(ctx context.Context, a *app, traces view.Footprint) error {
	if !a.canAsk() {
		return fault.New(fault.Waiting, "nothing was removed, since there is no one to ask").
			Try("run `stepseal purge --yes`, or look first with --dry-run")
	}
	if err := a.printText(func(p *page) { writePurgeList(p, "This removes", traces) }); err != nil {
		return err
	}
	if !a.confirm(ctx, "Only a backup can bring it back. Purge?") {
		return fault.New(fault.Failed, "cancelled; nothing was removed")
	}
	return nil
}

func writePurgeList(p *page, heading string, traces view.Footprint) {
	p.line("%s:", heading)
	if traces.StateDir != "" {
		p.line("  every task, with its log and evidence: %s", traces.StateDir)
	}
	if traces.Refs > 0 {
		p.line("  the files of every checkpoint: %s under %s", contract.Count(traces.Refs, "ref"), workspace.Namespace)
	}
	for _, file := range traces.Files {
		p.line("  %s", file)
	}
	if len(traces.OnlyCopy) > 0 {
		p.line("That includes work that exists nowhere else:")
	}
	for _, work := range traces.OnlyCopy {
		p.line("  %s", work)
	}
}

// openOffline prepares to replace or remove the state without a host. It refuses a caller that is
// marked as an agent. If a host is running, that host also checks the caller when it is asked to stop.
func openOffline(ctx context.Context, a *app, action string) (backup.Offline, error) {
	if err := api.RefuseInRound(a.env); err != nil {
		return backup.Offline{}, err
	}
	if err := a.refuseMarkedAgent(action); err != nil {
		return backup.Offline{}, err
	}
	worktree, err := workspace.Find(ctx, a.workspace)
	if err != nil {
		return backup.Offline{}, err
	}
	return backup.Offline{Worktree: worktree, Env: a.env}, nil
}
