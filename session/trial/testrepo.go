package trial

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"log"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/stepseal/stepseal/handoff/contract"
	"github.com/stepseal/stepseal/handoff/control"
	"github.com/stepseal/stepseal/handoff/redact"
	"github.com/stepseal/stepseal/handoff/route"
	"github.com/stepseal/stepseal/handoff/task"
	"github.com/stepseal/stepseal/handoff/workspace"
	"github.com/stepseal/stepseal/session/api"
	"github.com/stepseal/stepseal/session/config"
	"github.com/stepseal/stepseal/session/round"
	"github.com/stepseal/stepseal/store"
)

// envTrialRun names the variable that tells a scripted agent its task and repeat.
// It does not reveal the arm.
const envTrialRun = "STEPSEAL_TRIAL_RUN"

// testRepo is a new repository with its own store and controller. It supplies
// what the host supplies to `stepseal run`.
type testRepo struct {
	round.Options
	store   *store.Store
	logFile *os.File
	log     *log.Logger
}

func (repo *testRepo) logLine(line string) { repo.log.Print(redact.Line(line)) }

// repoPrefix returns the start of the folder names of this trial's test repositories.
func (t *Trial) repoPrefix() string { return fmt.Sprintf("trial-%.6x-", sha256.Sum256([]byte(t.Out))) }

// removeLeftoverRepos removes the test repositories that remain after this trial was killed.
func (t *Trial) removeLeftoverRepos() error {
	entries, _ := os.ReadDir(t.stateHome) // The folder may not exist yet, and createRepo reports one that is unusable.
	var errs []error
	for _, entry := range entries {
		if strings.HasPrefix(entry.Name(), t.repoPrefix()) {
			errs = append(errs, workspace.RemoveAll(filepath.Join(t.stateHome, entry.Name())))
		}
	}
	return errors.Join(errs...)
}

// createRepo makes the run's test repository, and creates a task in it from plan.
// initRepo must create a git repository at the path that it is given. The path is
// new each time, because harnesses remember things about a folder between sessions.
func (r *run) createRepo(ctx context.Context, initRepo func(ctx context.Context, dir string) error, plan contract.Plan) error {
	err := os.MkdirAll(r.stateHome, 0o700)
	if err != nil {
		return err
	}
	repo := &r.repo
	repo.StateDir, err = os.MkdirTemp(r.stateHome, r.repoPrefix())
	if err != nil {
		return err
	}
	repo.log = log.New(io.Discard, "", log.Ltime)
	if r.Folder != "" { // Trying a task's tests leaves nothing in the results.
		repo.logFile, err = os.Create(r.outputPath("progress.log"))
		if err != nil {
			return err
		}
		repo.log.SetOutput(repo.logFile)
	}

	root := filepath.Join(repo.StateDir, "repo")
	if err := initRepo(ctx, root); err != nil {
		return err
	}
	runVariable := fmt.Sprintf("%s=%s/%d", envTrialRun, r.Task, r.Repeat)
	repo.Call = &control.Call{Actor: trialUser, Env: append(slices.Clone(r.Env), runVariable), Progress: repo.logLine}
	repo.Call.Worktree, err = workspace.Find(ctx, root)
	if err != nil {
		return err
	}
	repo.store, err = store.Open(repo.StateDir)
	if err != nil {
		return err
	}
	repo.Controller = control.New(repo.store, repo.StateDir)

	repo.Self = r.Self
	repo.Socket = filepath.Join(repo.StateDir, "host.sock") // Nothing listens on this socket.
	repo.UnreadablePaths = r.hiddenPaths
	repo.ReadablePaths = append(r.agentPrograms(), root)

	// The user's set-up and local files belong to their own projects. A task names its own.
	repo.Config = r.Config
	repo.Config.Run.Setup = ""
	repo.Config.Run.LocalFiles = nil
	repo.Config.Run.Link = nil
	repo.Config.Run.Rehearse = false // A task's tests are tried once, for all of its runs.
	repo.Config.Run.Env = append(slices.Clone(repo.Config.Run.Env), envTrialRun)

	_, err = task.Create(ctx, repo.Controller, repo.Call, plan, "")
	return err
}

// agentPrograms returns the files that agents are started from. They must stay
// readable even if they are kept in a task's repository, which the sandbox hides.
func (t *Trial) agentPrograms() []string {
	files := []string{t.Self}
	for _, harness := range t.Config.Harness {
		for _, arg := range slices.Concat(harness.Command, harness.Headless) {
			if info, err := os.Stat(arg); err == nil && info.Mode().IsRegular() && filepath.IsAbs(arg) {
				files = append(files, arg)
			}
		}
	}
	return files
}

// newRounds returns rounds in the test repository, not yet started. Every arm gets the suite's limits.
func (r *run) newRounds(policy route.Policy) (*round.Run, error) {
	setting := r.repo.Options
	setting.Policy = policy
	limits := r.suite.Limits
	return round.New(setting, api.RunParams{
		Rounds:         limits.Rounds,
		Attempts:       limits.Attempts,
		BudgetUSD:      limits.Budget,
		TurnTimeout:    limits.Timeout,
		Sandbox:        string(limits.Sandbox),
		OnLimit:        config.StopOnLimit,
		FromCheckpoint: true,
	})
}

// outputPath returns the path of a file in the run's folder of the results.
func (r *run) outputPath(name string) string { return filepath.Join(r.Out, r.Folder, name) }

// removeRepo copies the agents' logs to the results, and then removes the test
// repository. It also works if createRepo failed partway.
func (r *run) removeRepo() error {
	repo := &r.repo
	var errs []error
	if repo.store != nil {
		errs = append(errs, repo.store.Close())
		if len(r.Models) > 0 { // There are logs only if some agent had a turn.
			turnLogs := filepath.Join(repo.StateDir, "rounds", contract.TaskID(1).String())
			errs = append(errs, os.CopyFS(r.outputPath("turns"), os.DirFS(turnLogs)))
		}
	}
	if repo.logFile != nil {
		errs = append(errs, repo.logFile.Close())
	}
	errs = append(errs, workspace.RemoveAll(repo.StateDir))
	return errors.Join(errs...)
}
