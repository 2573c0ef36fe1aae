package trial

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/stepseal/stepseal/handoff/check"
	"github.com/stepseal/stepseal/handoff/copies"
	"github.com/stepseal/stepseal/handoff/fault"
	"github.com/stepseal/stepseal/handoff/statedir"
	"github.com/stepseal/stepseal/handoff/view"
)

// shownOutputLines is how much of a failing command's output a person is shown.
const shownOutputLines = 8

// Soundness says whether a task's tests can tell finished work from no work.
type Soundness struct {
	Task string `json:"task"`
	// Solved is true if the tests were seen to pass with a known solution.
	Solved bool `json:"solved"`
	// Problem says why the task cannot be used. It is empty if the task is sound.
	Problem string `json:"problem,omitempty"`
	// Output is the end of the output that shows the problem, if there is any.
	Output string `json:"output,omitempty"`
}

func (s Soundness) String() string {
	switch {
	case s.Problem != "":
		return s.Task + ": " + s.Problem
	case s.Solved:
		return s.Task + ": its tests fail at the start, and pass with its solution"
	}
	return s.Task + ": its tests fail at the start; it has no solution to try them on"
}

// testsError says that a command's result makes a task unusable.
type testsError struct{ problem, output string }

func (e *testsError) Error() string { return e.problem }

// CheckSuite tries the tests of every task, as a trial does before it starts. It starts no agent, and needs no route.
func CheckSuite(ctx context.Context, suite *Suite, opts Options) ([]Soundness, error) {
	t, err := openWithoutResults(suite, opts)
	if err != nil {
		return nil, err
	}
	defer t.Close()
	t.hiddenPaths = append(suite.pathsToHide(ctx), t.stateHome)
	return t.checkTasks(ctx, suite.Tasks)
}

// openWithoutResults returns a trial that can only try tests. It locks the suite's folder in place of a results folder.
func openWithoutResults(suite *Suite, opts Options) (*Trial, error) {
	t := &Trial{Options: opts, suite: suite}
	t.Out = filepath.Dir(suite.path)
	var err error
	t.stateHome, err = statedir.Base(t.Env)
	if err != nil {
		return nil, err
	}
	t.lock, err = lockDir(t.Out)
	if err != nil {
		return nil, err
	}
	if err := t.removeLeftoverRepos(); err != nil {
		return nil, errors.Join(err, t.Close())
	}
	return t, nil
}

// checkTasks tries each task's tests, and reports each result as progress.
func (t *Trial) checkTasks(ctx context.Context, tasks []Task) ([]Soundness, error) {
	t.Progress("Trying the tests, which costs nothing:")
	var all []Soundness
	for i := range tasks {
		result := t.checkTask(ctx, &tasks[i])
		if ctx.Err() != nil {
			return nil, fault.New(fault.Failed, "the trial was interrupted").Try("run the same command again")
		}
		t.Progress("  " + result.String())
		t.showOutput(result)
		all = append(all, result)
	}
	return all, nil
}

func (t *Trial) showOutput(result Soundness) {
	for line := range strings.Lines(result.Output) {
		t.Progress("    | " + strings.TrimRight(line, "\n"))
	}
}

// checkTask runs a task's tests on its unchanged files, and then on its solution if it has one.
func (t *Trial) checkTask(ctx context.Context, task *Task) Soundness {
	err := t.tryTests(ctx, task, task.requireFailure)
	if err == nil && task.Solution != "" {
		err = t.tryTests(ctx, task.solved(), task.requirePass)
	}
	result := Soundness{Task: task.Name, Solved: err == nil && task.Solution != ""}
	if err != nil {
		result.Problem = t.redactError(err)
	}
	if failed, ok := errors.AsType[*testsError](err); ok {
		lines := slices.Collect(strings.Lines(strings.TrimSpace(failed.output)))
		result.Output = strings.Join(lines[max(len(lines)-shownOutputLines, 0):], "")
	}
	return result
}

// tryTests runs a task's tests on the files that it starts from, in a test repository of its own.
func (t *Trial) tryTests(ctx context.Context, task *Task, judge func([]check.Result) error) (err error) {
	r := &run{Trial: t, Record: Record{RunKey: RunKey{Task: task.Name}}, task: task}
	defer func() { err = errors.Join(err, r.removeRepo()) }()
	if err := r.createTaskRepo(ctx); err != nil {
		return err
	}
	results, err := r.runTests(ctx, r.baseTree)
	if err != nil {
		return err
	}
	return judge(results)
}

// requireFailure returns an error if an arm that does nothing would be accepted, or if a
// command fails for the lack of a program that no work would bring.
func (t *Task) requireFailure(results []check.Result) error {
	if !slices.ContainsFunc(results, isFailure) {
		return errors.New("its check and its acceptance tests pass before any work is done")
	}
	// The visible check comes first. It may fail for a reason that has nothing to do with the solution.
	if t.Solution != "" && t.HeldOut != "" && !slices.ContainsFunc(results[1:], isFailure) {
		return errors.New("its held-out tests pass before any work is done")
	}
	for i, command := range t.commands() {
		program := check.MissingProgram(command, results[i])
		// The work may add a script to the project, or a package that the set-up then installs.
		mayBeAdded := copies.CouldBeInTree(program) || (t.Setup != "" && !strings.Contains(command, program))
		if program != "" && !mayBeAdded {
			return &testsError{fmt.Sprintf("%s cannot run, because %s is not installed", view.CodeSpan(command), program), results[i].Output}
		}
	}
	return nil
}

// requirePass returns an error if the known solution would not be accepted.
func (t *Task) requirePass(results []check.Result) error {
	for i, command := range t.commands() {
		if isFailure(results[i]) {
			return &testsError{fmt.Sprintf("%s fails even with its solution: %s", view.CodeSpan(command), statusOf(results[i])), results[i].Output}
		}
	}
	return nil
}

// leaveOutUnsound tries the tests of the tasks that have runs left. It records the runs of
// an unsound task as failures of the set-up, and returns the others.
func (t *Trial) leaveOutUnsound(ctx context.Context, pending []RunKey) ([]RunKey, error) {
	tasks := slices.DeleteFunc(slices.Clone(t.suite.Tasks), func(task Task) bool {
		return !slices.ContainsFunc(pending, func(key RunKey) bool { return key.Task == task.Name })
	})
	results, err := t.checkTasks(ctx, tasks)
	if err != nil {
		return nil, err
	}
	problems := map[string]string{}
	for _, result := range results {
		problems[result.Task] = result.Problem
	}

	var sound []RunKey
	for _, key := range pending {
		if problems[key.Task] == "" {
			sound = append(sound, key)
			continue
		}
		_, err := t.runAndRecord(ctx, t.newRecord(key), key.folderName(), func(r *run, _ context.Context) error {
			r.markUnjudged(SetupFailed, errors.New(problems[key.Task]))
			return nil
		})
		if err != nil {
			return nil, err
		}
	}
	isPartial := len(sound) > 0 && len(sound) < len(pending)
	if isPartial && t.Confirm != nil && !t.Confirm("Go on without the tasks that cannot be used?") {
		return nil, fault.New(fault.Waiting, "nothing was spent").Try("mend or remove those tasks; `stepseal trial check` tries them again")
	}
	return sound, nil
}
