package main

import (
	"cmp"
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
	"github.com/stepseal/stepseal/session/catalog"
)

func (a *app) fsckCommand() *cobra.Command {
	var params api.FsckParams
	cmd := verb("fsck", "Check the store, the logs, the refs and the evidence, and print the repair", func(ctx context.Context, _ []string) error {
		health, err := call(ctx, a, api.Fsck, params)
		if err != nil {
			return err
		}
		return a.printHealth(health, &health, func(p *page) { p.line("Checked %s.", health.Holdings) })
	})
	cmd.Flags().BoolVar(&params.Repair, "repair", false, "make the repairs that need no backup")
	return cmd
}

// printHealth prints a result with its findings, and fails if any damage is left.
func (a *app) printHealth(result any, health *view.Health, heading func(*page)) error {
	err := a.print(result, func(p *page) {
		heading(p)
		for _, f := range health.Findings {
			about := when(f.Task != 0, f.Task.String()+": ") + f.Problem
			if f.Repaired {
				p.line("✓ repaired: %s", about)
				continue
			}
			p.line("%s: %s", map[bool]string{true: "· harmless", false: "✗ damaged"}[f.Harmless], about)
			p.line("  `%s` %s.", f.Repair, f.Effect)
		}
		if health.OK {
			p.line("Nothing is damaged.")
		}
	})
	if err == nil && !health.OK {
		return exitStatus(fault.Failed.Exit())
	}
	return err
}

func (a *app) backupCommand() *cobra.Command {
	cmd := verb("backup FILE", "Save every task, checkpoint and piece of evidence in one file", func(ctx context.Context, args []string) error {
		path, err := filepath.Abs(args[0])
		if err != nil {
			return err
		}
		return show(ctx, a, api.Backup, contract.Path(path), func(p *page, b view.Backup) {
			p.line("Saved %s in %s (%d KiB).", contract.Count(b.Tasks, "task"), b.Path, (b.Bytes+1023)/1024)
			p.section("Left out, because git has lost their files; see `stepseal fsck`:", b.Lacks)
		})
	})
	cmd.Long = cmd.Short + `.

The file holds your checkpoints' files and the git history under them, so keep
it as private as the repository. Agents may carry on while it is written.`
	cmd.Example = "  stepseal backup ~/project.stepseal.tar.gz"
	return cmd
}

func (a *app) recoverCommand() *cobra.Command {
	cmd := verb("recover FILE", "Put a backup in place of this repository's state", func(ctx context.Context, args []string) error {
		offline, err := a.offline(ctx, "recover a backup")
		if err != nil {
			return err
		}
		recovered, err := offline.Recover(ctx, args[0])
		if err != nil {
			return err
		}
		recovered.Health, err = call(ctx, a, api.Fsck, api.FsckParams{})
		if err != nil {
			return err
		}
		return a.printHealth(recovered, &recovered.Health, func(p *page) {
			p.line("Recovered %s, as of %s.", recovered.Holdings, clock(recovered.Taken))
			p.line("Your files are as they were; `stepseal checkpoint restore` brings back those of a checkpoint.")
			if recovered.Replaced != "" {
				p.line("To undo: stepseal recover %s", shell.Quote(string(recovered.Replaced)))
			}
		})
	})
	cmd.Long = cmd.Short + `.

It works in a fresh clone too. The state that it replaces is kept, and a damaged
backup changes nothing. A backup's checks count as accepted, so recover only your own.`
	return cmd
}

func (a *app) purgeCommand() *cobra.Command {
	var yes, dryRun bool
	cmd := verb("purge", "Remove all that stepseal added to this repository", func(ctx context.Context, _ []string) error {
		offline, err := a.offline(ctx, "purge a repository")
		if err != nil {
			return err
		}
		traces, err := offline.Traces(ctx)
		switch {
		case err != nil:
			return err
		case traces.StateDir == "" && traces.Refs+len(traces.Files) == 0:
			return a.print(traces, func(p *page) { p.line("stepseal has added nothing to this repository.") })
		case dryRun:
			return a.print(traces, func(p *page) { p.traces("Purging would remove", traces) })
		case !yes:
			if err := a.confirmPurge(ctx, traces); err != nil {
				return err
			}
		}
		if err := offline.Purge(ctx); err != nil {
			return err
		}
		traces.Removed = true
		return a.print(traces, func(p *page) { p.traces("Removed", traces) })
	})
	cmd.Long = cmd.Short + `.

That is every task, checkpoint and piece of evidence, and handoff.md. Your own
files stay, as do the configuration, policy and lessons in .stepseal/.
"stepseal disconnect" undoes what "stepseal connect" wrote.`
	cmd.Flags().BoolVarP(&yes, "yes", "y", false, "remove it without asking")
	cmd.Flags().BoolVar(&dryRun, "dry-run", false, "show what would go, and remove nothing")
	return cmd
}

func (a *app) confirmPurge(ctx context.Context, traces view.Traces) error {
	if !a.canAsk() {
		return fault.New(fault.Waiting, "nothing was removed, since there is no one to ask").
			Try("run `stepseal purge --yes`, or look first with --dry-run")
	}
	if err := a.print(traces, func(p *page) { p.traces("This removes", traces) }); err != nil {
		return err
	}
	if !a.agrees(ctx, "Only a backup can bring it back. Purge?") {
		return fault.New(fault.Failed, "cancelled; nothing was removed")
	}
	return nil
}

func (p *page) traces(heading string, traces view.Traces) {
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
}

// offline refuses a caller that is marked as an agent. A running host also looks at its ancestors.
func (a *app) offline(ctx context.Context, action string) (backup.Offline, error) {
	if err := cmp.Or(api.OutsideRound(a.env), a.mustBePerson(action)); err != nil {
		return backup.Offline{}, err
	}
	w, err := workspace.Find(ctx, a.workspace)
	return backup.Offline{Worktree: w, Env: a.env}, err
}

func (a *app) mustBePerson(action string) error {
	if agent := cmp.Or(a.getenv(api.EnvAgent), catalog.DetectAgent(a.env)); agent != "" {
		return contract.Actor{Role: contract.Agent, Name: agent}.MustBePerson(action)
	}
	return nil
}
