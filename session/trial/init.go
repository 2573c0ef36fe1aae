package trial

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path"
	"path/filepath"
	"slices"

	"github.com/pelletier/go-toml/v2"

	"github.com/stepseal/stepseal/handoff/check"
	"github.com/stepseal/stepseal/handoff/contract"
	"github.com/stepseal/stepseal/handoff/copies"
	"github.com/stepseal/stepseal/handoff/fault"
	"github.com/stepseal/stepseal/handoff/shell"
	"github.com/stepseal/stepseal/handoff/view"
	"github.com/stepseal/stepseal/handoff/workspace"
	"github.com/stepseal/stepseal/session/catalog"
	"github.com/stepseal/stepseal/session/internal/userfile"
	"github.com/stepseal/stepseal/session/round"
)

const (
	// DefaultTasks is how many tasks [Init] looks for unless the user says otherwise.
	DefaultTasks = 10
	// maxCommitsRead bounds how far back Init looks.
	maxCommitsRead = 2000
	// maxMissesInARow ends a search that has reached commits which today's tools cannot test.
	maxMissesInARow = 10
	heldOutFolder   = "held-out"
)

// InitOptions say how to make a suite from a repository's commits.
type InitOptions struct {
	Options
	Repo  *workspace.Worktree
	Dir   string // the suite's folder, which must be empty or missing
	Tasks int
	// Check and Setup are found from the project's files if they are empty.
	Check, Setup string
	Bring        []string // ignored files to copy in, besides the dependency folders
}

// Draft is the suite that [Init] made.
type Draft struct {
	Suite   string         `json:"suite"`
	Route   contract.Route `json:"route"`
	Tasks   []string       `json:"tasks"`
	Skipped []Soundness    `json:"skipped"`
	// InlineOnly counts the commits that were passed over because their only tests are inside the code's files.
	InlineOnly int `json:"inline_only,omitempty"`
}

// drafter adds one task after another to a new suite.
type drafter struct {
	*Trial
	Draft
	repo     *workspace.Worktree
	template Task // what all of the tasks have in common
}

// Init makes a suite from the newest commits that changed both code and tests. Each task
// starts from a commit's parent, and holds out the commit's tests. A commit is used only
// if those tests fail before it and pass with it. The suite is saved after each task.
func Init(ctx context.Context, opts InitOptions) (Draft, error) {
	if _, err := opts.Repo.TreeOf(ctx, "HEAD"); err != nil {
		return Draft{}, fault.New(fault.Usage, "this repository has no commits to make tasks from").Try(exampleHint)
	}
	template, err := opts.taskTemplate(ctx)
	if err != nil {
		return Draft{}, err
	}
	commits, err := workspace.Log(ctx, opts.Repo, maxCommitsRead)
	if err != nil {
		return Draft{}, err
	}
	suite, err := newSuite(opts.Env, filepath.Join(opts.Dir, "suite.toml"))
	if err != nil {
		return Draft{}, err
	}
	t, err := openWithoutResults(suite, opts.Options)
	if err != nil {
		return Draft{}, err
	}
	defer t.Close()
	t.hiddenPaths = []string{opts.Repo.Root, opts.Repo.CommonDir, t.Out, t.stateHome}

	d := &drafter{Trial: t, Draft: Draft{Suite: suite.name, Route: opts.defaultRoute()}, repo: opts.Repo, template: template}
	err = d.addTasks(ctx, commits, cmp.Or(opts.Tasks, DefaultTasks))
	if d.InlineOnly > 0 {
		d.Progress("Passed over " + contract.Count(d.InlineOnly, "commit") + " whose only tests are inside the code's own files. " +
			"Only test files, such as those in tests/, can be held out.")
	}
	_ = os.Remove(filepath.Join(t.Out, heldOutFolder)) // If there is no task, this leaves the folder empty for another try.
	switch {
	case ctx.Err() != nil && len(d.Tasks) > 0:
		err = fault.New(fault.Failed, "it was interrupted").Try("%s has the %s found so far", d.Suite, contract.Count(len(d.Tasks), "task"))
	case ctx.Err() != nil:
		err = fault.New(fault.Failed, "it was interrupted before it found a task").Try("run the same command again")
	case err == nil && len(d.Tasks) == 0:
		err = d.noTasksError(len(commits))
	}
	return d.Draft, err
}

const exampleHint = "`stepseal trial example DIR` writes a suite that you can adapt"

func (d *drafter) noTasksError(commitsRead int) error {
	if len(d.Skipped) == 0 {
		return fault.New(fault.Failed, "no commit changed both code and test files, among the %d that were read", commitsRead).Try(exampleHint)
	}
	return fault.New(fault.Failed, "no commit's tests fail before it and pass with it, among the %d that were tried", len(d.Skipped)).
		Try("if the tests could not run, name their command with --check, and what they need with --setup or --bring")
}

// taskTemplate works out how the project's tests are run in a copy that is offline, and cannot read the project.
func (o *InitOptions) taskTemplate(ctx context.Context) (Task, error) {
	root := o.Repo.Root
	dependencies, err := copies.Dependencies(ctx, o.Repo)
	if err != nil {
		return Task{}, err
	}
	task := Task{Repo: root, Check: cmp.Or(o.Check, check.Suggest(root)), Setup: o.Setup}
	task.Bring = slices.Concat(copies.LiteralGlobs(dependencies), o.Bring)
	if task.Check == "" {
		return Task{}, fault.New(fault.Usage, "it is not clear how this project's tests are run").Try("give the command with --check")
	}

	for _, folder := range dependencies {
		python := path.Join(folder, "bin/python")
		if _, err := os.Stat(filepath.Join(root, python)); err == nil && task.Check == "pytest" {
			task.Check = shell.Quote(python) + " -m pytest"
		}
	}
	// An old commit may need versions of its dependencies that are not in the cache.
	for _, tool := range []struct{ manifest, download string }{{"go.mod", "go mod download"}, {"Cargo.toml", "cargo fetch"}} {
		if _, err := os.Stat(filepath.Join(root, tool.manifest)); err == nil {
			task.Setup = cmp.Or(task.Setup, tool.download)
		}
	}
	return task, nil
}

// defaultRoute returns the first harness that can work unattended here, or else the first that is known.
func (o *InitOptions) defaultRoute() contract.Route {
	harnesses := catalog.New(o.Env, o.Config)
	for _, entry := range harnesses {
		name := contract.Route(entry.Info().Name)
		if _, err := round.RouteNeeds(o.Env, o.Config, name); err == nil {
			return name
		}
	}
	return contract.Route(harnesses[0].Info().Name)
}

func (d *drafter) addTasks(ctx context.Context, commits []workspace.LoggedCommit, wanted int) error {
	d.Progress(fmt.Sprintf("Running %s before and after each commit that changed both code and tests:", view.CodeSpan(d.template.Check)))
	misses := 0
	for _, commit := range commits {
		change, err := readChange(ctx, d.repo, commit)
		if err != nil {
			return err
		}
		if change == nil {
			isInline, err := hasOnlyInlineTests(ctx, d.repo, commit)
			if err != nil {
				return err
			}
			if isInline {
				d.InlineOnly++
			}
			continue
		}
		result, err := d.addTask(ctx, change)
		if err := cmp.Or(ctx.Err(), err); err != nil {
			return err
		}

		if result.Problem == "" {
			misses = 0
			d.Progress(fmt.Sprintf("  [%d/%d] %s", len(d.Tasks), wanted, result.Task))
		} else {
			misses++
			d.skip(result)
		}
		if misses == maxMissesInARow {
			d.Progress(fmt.Sprintf("The search ends here, because %d commits in a row could not be used.", misses))
			return nil
		}
		if len(d.Tasks) == wanted {
			return nil
		}
	}
	return nil
}

// skip reports a commit that cannot be used. Only the first with a given problem has its output shown.
func (d *drafter) skip(result Soundness) {
	d.Progress("  skipped " + result.String())
	if !slices.ContainsFunc(d.Skipped, func(earlier Soundness) bool { return earlier.Problem == result.Problem }) {
		d.showOutput(result)
	}
	d.Skipped = append(d.Skipped, result)
}

// addTask makes a task of a change, and saves it in the suite if it is sound.
func (d *drafter) addTask(ctx context.Context, change *pastChange) (Soundness, error) {
	task := d.template
	task.Name = change.name()
	task.Commit = change.Parent
	task.Solution = change.ID
	task.HeldOut = path.Join(heldOutFolder, task.Name)
	task.Accept = []string{change.acceptCommand(task.Check)}
	// Without a step, a planner would propose checks that nobody is there to accept.
	task.Steps = []Step{{Title: change.subject(), Phase: "implement"}}
	var err error
	task.Objective, err = change.objective(ctx)
	if err != nil {
		return Soundness{}, err
	}

	heldOut := filepath.Join(d.Out, task.HeldOut)
	if err := change.writeTests(ctx, heldOut); err != nil {
		return Soundness{}, errors.Join(err, workspace.RemoveAll(heldOut))
	}
	suite := d.suite
	index := len(suite.Tasks)
	suite.Tasks = append(suite.Tasks, task)
	result := Soundness{Task: task.Name}
	if err := suite.loadTask(ctx, index); err != nil {
		result.Problem = d.redactError(err)
	} else {
		result = d.checkTask(ctx, &suite.Tasks[index])
	}
	if result.Problem != "" {
		suite.Tasks = suite.Tasks[:index]
		return result, workspace.RemoveAll(heldOut)
	}
	d.Tasks = append(d.Tasks, task.Name)
	return result, d.save()
}

const suiteHeader = `# Each task is a past commit. Its objective is the commit's message, which may leave out what
# the held-out tests expect. Read each one, and add what a colleague would need to be told.
title = %s
repeats = 3

[limits]                        # for each run
budget_usd = 2.00
timeout = "30m"

[routes]
fixed = %s
# phases.implement = "HARNESS:MODEL"   # adds arm C, with another executor

`

func (d *drafter) save() error {
	tasks, err := toml.Marshal(struct {
		Tasks []Task `toml:"task"`
	}{d.suite.Tasks})
	if err != nil {
		return err
	}
	header := fmt.Sprintf(suiteHeader, quoteTOML("Past commits of "+filepath.Base(d.repo.Root)), quoteTOML(string(d.Route)))
	return userfile.Write(d.suite.path, header+string(tasks))
}
