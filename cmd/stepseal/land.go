package main

import (
	"context"
	"slices"

	"github.com/spf13/cobra"

	"github.com/stepseal/stepseal/handoff/contract"
	"github.com/stepseal/stepseal/handoff/fault"
	"github.com/stepseal/stepseal/handoff/view"
	"github.com/stepseal/stepseal/session/api"
)

func taskCommitCommand(a *app) *cobra.Command {
	var params api.CommitParams
	cmd := newCommand("commit", "Make one commit for each seal, on the current branch")
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		if params.DryRun {
			a.options.Key = "" // A dry run must leave the key unused for the real one.
		}
		return callAndPrint(cmd.Context(), a, api.TaskCommit, params, func(p *page, committed view.Committed) {
			count := contract.Count(len(committed.Commits), "commit")
			switch {
			case len(committed.Commits) == 0:
				p.line("There is no seal to commit.")
			case committed.DryRun:
				p.line("This would make %s on %s:", count, committed.Branch)
			default:
				p.line("Made %s on %s:", count, committed.Branch)
			}
			writeCommits(p, committed)
		})
	}
	cmd.Flags().BoolVar(&params.Squash, "squash", false, "make one commit for all the seals")
	cmd.Flags().BoolVar(&params.DryRun, "dry-run", false, "list the commits, and make none")
	return withWriteFlags(a, cmd)
}

func writeCommits(p *page, committed view.Committed) {
	for _, commit := range committed.Commits {
		p.line("  %s", commit)
	}
	for _, note := range committed.Notes() {
		p.line("%s", note)
	}
}

func taskLandCommand(a *app) *cobra.Command {
	var (
		params    api.LandParams
		tellAgent bool
	)
	cmd := newCommand("land", "Merge the sealed work into your branch, if its checks pass")
	cmd.Long = cmd.Short + `.

It makes a commit for each seal, merges them with the target branch, and runs
the checks on the result. The target moves only if they pass.`
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		ctx := cmd.Context()
		if params.DryRun {
			a.options.Key = "" // A dry run must leave the key unused for the real one.
		}
		landed, err := call(ctx, a, api.TaskLand, params)
		if err != nil {
			return err
		}
		if err := a.print(landed, func(p *page) { writeLanding(p, landed) }); err != nil || landed.Stopped == nil {
			return err
		}
		if !a.json {
			a.progress("stepseal: " + landed.Stopped.Message)
		}
		isHandedOver := !params.DryRun && landed.ForAgent != "" && handToAgent(ctx, a, landed, tellAgent)
		if !a.json && !isHandedOver {
			a.progress("hint: " + landed.Stopped.Hint)
		}
		return exitStatusOf(landed.Stopped)
	}
	cmd.Example = "  stepseal task land --dry-run    see the commits, the checks and any conflict"
	cmd.Flags().StringVar(&params.Into, "into", "", "the target `branch` (default: the one that the worktree was made from, else the default branch)")
	cmd.Flags().BoolVar(&params.Squash, "squash", false, "give the target one commit")
	cmd.Flags().BoolVar(&params.DryRun, "dry-run", false, "say what would land; commit nothing and run no check")
	cmd.Flags().BoolVar(&params.Finish, "done", false, "then finish the task, if every step is sealed and no work is left")
	cmd.Flags().BoolVar(&tellAgent, "tell-agent", false, "hand a failed check or a conflict to the task's agent, without asking")
	cmd.Flags().Func("replaces", "a landed `task` whose checks this one is meant to break", func(text string) error {
		var id contract.TaskID
		err := id.Set(text)
		params.Replaces = append(params.Replaces, id)
		return err
	})
	return withWriteFlags(a, cmd)
}

func writeLanding(p *page, landed view.Landed) {
	count := contract.Count(len(landed.Commits), "commit")
	switch {
	case landed.Stopped != nil:
		p.block("", landed.Output)
		landed.Commits = nil
	case len(landed.Commits) == 0:
		p.line("There is nothing to land: %s has all that is committed or sealed.", landed.Into)
	case landed.DryRun:
		p.line("This would land %s in %s:", count, landed.Into)
	case len(landed.Checks) == 0:
		p.line("Landed %s in %s:", count, landed.Into)
	default:
		p.line("Landed %s in %s, after %s on the merged tree:", count, landed.Into, contract.Count(len(landed.Checks), "check"))
	}
	writeCommits(p, landed.Committed)
	switch {
	case landed.DryRun:
		p.section("These checks would run on the merged tree first:", landed.Checks)
	case landed.Finished:
		p.line("The task is done.")
	case landed.Complete && landed.Stopped == nil:
		p.line("The task is still open, with nothing left to do. `stepseal task done --reuse` finishes it.")
	}
}

// handToAgent sends what stopped a landing to the agent in the task's worktree, and reports
// whether it did. Unless the user has asked for that, it asks them, if there is such an agent.
func handToAgent(ctx context.Context, a *app, landed view.Landed, isAskedFor bool) bool {
	client, err := a.client(ctx)
	if err != nil || (!isAskedFor && !a.canAsk()) {
		return false
	}
	client.Options = api.Options{}
	client.Dir = landed.Worktree
	sessions, _ := api.Call(ctx, client, api.SessionList, api.None{}) // Without the list, there is no agent to offer.
	i := slices.IndexFunc(sessions, func(s api.Session) bool { return s.Worktree == landed.Worktree && s.State != api.Exited && !s.Person })
	if i < 0 {
		if isAskedFor {
			a.progress("warning: no agent is running in " + landed.Worktree + ", so none was told")
		}
		return false
	}
	if !isAskedFor && !a.confirm(ctx, "Hand it to "+sessions[i].Title+"?") {
		return false
	}
	if _, err := api.Call(ctx, client, api.SessionSend, api.PromptPrefix+" "+landed.ForAgent); err != nil {
		a.progress("warning: " + err.Error())
		return false
	}
	a.progress("Handed it to " + sessions[i].Title + ". Land again once it has sealed the fix.")
	return true
}

func taskPRCommand(a *app) *cobra.Command {
	var (
		params api.ProposeParams
		yes    bool
	)
	cmd := newCommand("pr", "Commit and push the sealed work, and open a pull request")
	cmd.Long = cmd.Short + `.

It first shows all that will leave your machine. It needs GitHub's gh command.`
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		ctx := cmd.Context()
		preview, err := previewPullRequest(ctx, a, params)
		if err != nil {
			return err
		}
		if params.DryRun {
			return a.print(preview, func(p *page) {
				for _, line := range preview.Manifest() {
					p.line("%s", line)
				}
				p.line("")
				p.line("Nothing was sent.")
			})
		}

		for _, line := range preview.Manifest() {
			a.progress(line)
		}
		switch {
		case yes:
		case a.canAsk():
			if !a.confirm(ctx, "\nSend it?") {
				return fault.New(fault.Failed, "nothing was sent")
			}
		case preview.FromPrompt && !params.Prompts:
			return fault.New(fault.Waiting, "the objective is your own prompt, so nothing was sent").
				Try("add --yes to send it as shown, or reword it with `stepseal task edit --title TITLE --objective TEXT`")
		case preview.StepsFromPrompts && !params.Prompts:
			return fault.New(fault.Waiting, "the titles of steps are your own prompts, so nothing was sent").
				Try("add --yes to send them as shown, or reword them with `stepseal step edit STEP --title TITLE`")
		}
		params.Shown = preview.Fingerprint
		return callAndPrint(ctx, a, api.TaskPropose, params, func(p *page, proposed view.Proposed) { p.line("%s", proposed.Outcome()) })
	}
	cmd.Flags().StringVar(&params.Into, "into", "", "the base `branch` (default: as for `task land`)")
	cmd.Flags().BoolVar(&params.Squash, "squash", false, "make one commit for all the seals that are not committed yet")
	cmd.Flags().BoolVar(&params.Prompts, "prompts", false, "add your prompts to the description")
	cmd.Flags().BoolVar(&params.DryRun, "dry-run", false, "say what would leave the machine, and send nothing")
	cmd.Flags().BoolVarP(&yes, "yes", "y", false, "do not ask")
	return withWriteFlags(a, cmd)
}

func previewPullRequest(ctx context.Context, a *app, params api.ProposeParams) (view.Proposed, error) {
	client, err := a.client(ctx)
	if err != nil {
		return view.Proposed{}, err
	}
	client.Key = ""
	params.DryRun = true
	return api.Call(ctx, client, api.TaskPropose, params)
}

// exportPullRequest prints the description of a pull request.
func exportPullRequest(ctx context.Context, a *app, withPrompts bool) error {
	request, err := call(ctx, a, api.TaskDescribe, withPrompts)
	if err != nil {
		return err
	}
	if request.FromPrompt && !withPrompts {
		a.progress("note: the objective, which comes first, is your own prompt; `stepseal task edit --objective TEXT` rewords it")
	}
	if request.StepsFromPrompts && !withPrompts {
		a.progress("note: the titles of steps are your own prompts; `stepseal step edit STEP --title TITLE` rewords one")
	}
	return a.print(request, func(p *page) { p.block("", request.Body) })
}
