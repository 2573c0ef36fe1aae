package main

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"

	"github.com/spf13/cobra"

	"github.com/stepseal/stepseal/handoff/contract"
	"github.com/stepseal/stepseal/handoff/fault"
	"github.com/stepseal/stepseal/handoff/shell"
	"github.com/stepseal/stepseal/handoff/workspace"
	"github.com/stepseal/stepseal/session/config"
	"github.com/stepseal/stepseal/session/trial"
)

// completeTrialOptions adds what a trial needs to know about the user and this process.
func completeTrialOptions(a *app, opts *trial.Options) (err error) {
	opts.Env = a.env
	opts.Progress = a.progress
	opts.Config, err = config.Load(a.env, config.Repository{})
	if err != nil {
		return err
	}
	opts.Self, err = os.Executable()
	return err
}

func trialInitCommand(a *app) *cobra.Command {
	var opts trial.InitOptions
	cmd := newCommand("init DIR", "Make a suite of tasks from this repository's history")
	cmd.Long = cmd.Short + `.

Each task comes from a commit that changed both code and tests.`
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		ctx := cmd.Context()
		opts.Dir = args[0]
		if !isEmptyOrMissing(opts.Dir) {
			return fault.New(fault.Usage, "%s is not an empty folder", opts.Dir).Try("name a new one")
		}
		repo, err := a.locate(ctx)
		if err != nil {
			return err
		}
		if repo.configErr != nil {
			return repo.configErr
		}
		a.warnUntrusted()
		opts.Setup = cmp.Or(opts.Setup, repo.config.Run.Setup)
		opts.Bring = slices.Concat(opts.Bring, repo.config.Run.LocalFiles, repo.config.Run.Link)
		opts.Repo, err = workspace.Find(ctx, repo.dir)
		if err != nil {
			return err
		}
		if err := completeTrialOptions(a, &opts.Options); err != nil {
			return err
		}

		draft, err := trial.Init(ctx, opts)
		if err != nil {
			return err
		}
		return a.print(draft, func(p *page) {
			p.line("%s has %s, for %s.", draft.Suite, contract.Count(len(draft.Tasks), "task"), draft.Route)
			p.line("Read its objectives, which are only the commits' messages. Then:")
			p.line("  stepseal trial run %s --out %s", shell.Quote(draft.Suite), shell.Quote(filepath.Join(opts.Dir, "results")))
		})
	}
	flags := cmd.Flags()
	addPositiveFlag(flags, &opts.Tasks, strconv.Atoi, "tasks", fmt.Sprintf("stop at `N` tasks (default %d)", trial.DefaultTasks))
	flags.StringVar(&opts.Check, "check", "", "the `command` that runs the tests (default: found from the project's files)")
	flags.StringVar(&opts.Setup, "setup", "", "a `command` that prepares each copy, with network access")
	flags.StringArrayVar(&opts.Bring, "bring", nil, "a `glob` of ignored files that the tests need; repeatable")
	return cmd
}

func trialCheckCommand(a *app) *cobra.Command {
	cmd := newCommand("check SUITE", "Check that a suite is sound, without starting an agent")
	cmd.Long = cmd.Short + `.

Each task's tests must fail at the start, and pass with its solution.`
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		suite, err := trial.LoadSuite(cmd.Context(), a.env, args[0])
		if err != nil {
			return err
		}
		var opts trial.Options
		if err := completeTrialOptions(a, &opts); err != nil {
			return err
		}
		results, err := trial.CheckSuite(cmd.Context(), suite, opts)
		if err != nil {
			return err
		}
		sound := slices.DeleteFunc(slices.Clone(results), func(result trial.Soundness) bool { return result.Problem != "" })
		err = a.print(results, func(p *page) { p.line("%d of %s can be used.", len(sound), contract.Count(len(results), "task")) })
		if err == nil && len(sound) < len(results) {
			return exitStatus(fault.Failed.ExitCode())
		}
		return err
	}
	return cmd
}
