package trial

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"log"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/stepseal/stepseal/handoff/contract"
	"github.com/stepseal/stepseal/handoff/control"
	"github.com/stepseal/stepseal/handoff/redact"
	"github.com/stepseal/stepseal/handoff/route"
	"github.com/stepseal/stepseal/handoff/workspace"
	"github.com/stepseal/stepseal/session/api"
	"github.com/stepseal/stepseal/session/config"
	"github.com/stepseal/stepseal/session/round"
	"github.com/stepseal/stepseal/store"
)

// envRun tells a scripted agent which task and repeat it is in, but not which arm.
const envRun = "STEPSEAL_TRIAL_RUN"

// lab is a fresh repository with a store and a controller of its own: what a
// host would give `stepseal run`.
type lab struct {
	round.Setting
	store   *store.Store
	logFile *os.File
	log     *log.Logger
}

// labPrefix begins the name of each lab's folder, among the state folders.
func (t *Trial) labPrefix() string { return fmt.Sprintf("trial-%.6x-", sha256.Sum256([]byte(t.Out))) }

// sweep removes the lab of a trial that was killed.
func (t *Trial) sweep() (err error) {
	entries, _ := os.ReadDir(t.states) // It may not have been made yet.
	for _, entry := range entries {
		if strings.HasPrefix(entry.Name(), t.labPrefix()) {
			err = errors.Join(err, workspace.RemoveAll(filepath.Join(t.states, entry.Name())))
		}
	}
	return err
}

// build makes the run's lab, with a task in it. Its path is new each time,
// since harnesses keep memories by folder.
func (r *run) build(ctx context.Context, fill func(ctx context.Context, dir string) error, plan contract.Plan) error {
	err := os.MkdirAll(r.states, 0o700)
	if err != nil {
		return err
	}
	l := &r.lab
	l.StateDir, err = os.MkdirTemp(r.states, r.labPrefix())
	if err != nil {
		return err
	}
	l.logFile, err = os.Create(r.file("progress.log"))
	if err != nil {
		return err
	}
	l.log = log.New(l.logFile, "", log.Ltime)
	repo := filepath.Join(l.StateDir, "repo")
	if err := fill(ctx, repo); err != nil {
		return err
	}
	l.Call = &control.Call{Actor: user, Env: append(slices.Clone(r.Env), fmt.Sprintf("%s=%s/%d", envRun, r.Task, r.Repeat)), Progress: l.say}
	l.Call.Worktree, err = workspace.Find(ctx, repo)
	if err != nil {
		return err
	}
	l.store, err = store.Open(l.StateDir)
	if err != nil {
		return err
	}
	l.Controller = control.New(l.store, l.StateDir, func(control.Signal) {})
	l.Self, l.Socket = r.Self, filepath.Join(l.StateDir, "host.sock") // Nothing listens there.
	l.Withheld = r.secrets
	l.Shown = append(r.programs(), repo)
	l.Config = r.Config
	l.Config.Run.Setup = ""
	l.Config.Run.Bring = nil
	l.Config.Run.Link = nil
	l.Config.Run.Env = append(slices.Clone(l.Config.Run.Env), envRun)
	_, err = l.Controller.Create(ctx, l.Call, plan, "")
	return err
}

// programs are the files that agents are started from, which may be kept in a task's repository.
func (t *Trial) programs() []string {
	files := []string{t.Self}
	for _, h := range t.Config.Harness {
		for _, word := range slices.Concat(h.Command, h.Headless) {
			if info, err := os.Stat(word); err == nil && info.Mode().IsRegular() && filepath.IsAbs(word) {
				files = append(files, word)
			}
		}
	}
	return files
}

func (l *lab) say(line string) { l.log.Print(redact.Line(line)) }

// rounds prepares a run under the suite's limits, which are the same for every arm.
func (r *run) rounds(policy route.Policy) (*round.Run, error) {
	setting := r.lab.Setting
	limits := r.suite.Limits
	setting.Policy = policy
	return round.New(setting, api.RunParams{
		Rounds: limits.Rounds, Attempts: limits.Attempts, BudgetUSD: limits.Budget, TurnTimeout: limits.Timeout,
		Sandbox: string(limits.Sandbox), OnLimit: config.StopOnLimit, FromCheckpoint: true,
	})
}

func (r *run) file(name string) string { return filepath.Join(r.Out, r.Folder, name) }

// clear keeps the agents' output, and removes as much of the lab as was built.
func (r *run) clear() (err error) {
	l := &r.lab
	if l.store != nil {
		l.Controller.Close()
		err = l.store.Close()
		if turns := filepath.Join(l.StateDir, "rounds", contract.TaskID(1).String()); len(r.Models) > 0 {
			err = errors.Join(err, os.CopyFS(r.file("turns"), os.DirFS(turns)))
		}
	}
	if l.logFile != nil {
		err = errors.Join(err, l.logFile.Close())
	}
	return errors.Join(err, workspace.RemoveAll(l.StateDir))
}
