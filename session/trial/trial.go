// Package trial measures whether rounds and routing are worth what they cost.
//
// A suite lists tasks, and an arm is one way of working on a task. A trial runs
// every task in every arm, each time in a new repository with its own store. It
// then judges each result with tests that no agent could read.
//
// A figure that no harness reported stays unknown; it never counts as zero. The
// statistics sample tasks, not runs, because runs of one task resemble each other.
package trial

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/stepseal/stepseal/handoff/contract"
	"github.com/stepseal/stepseal/handoff/fault"
	"github.com/stepseal/stepseal/handoff/statedir"
	"github.com/stepseal/stepseal/session/config"
)

// epsilon is the tolerance for floating-point error, such as that from adding up cents.
const epsilon = 1e-9

// Options select the part of a suite to run, and describe the user's environment.
type Options struct {
	Arms     []Arm
	Repeats  int    // zero means the suite's own number
	Out      string // the results folder
	Env      []string
	Config   config.Config // the user's configuration
	Self     string        // the path of the stepseal binary
	Progress func(line string)
	// Confirm asks the user a question. If it is nil, the answer is yes.
	Confirm func(question string) bool
}

// Trial is a suite together with its results folder.
type Trial struct {
	Options
	suite       *Suite
	results     *resultsDir
	lock        *os.File
	stateHome   string   // the folder in which each run's test repository is made
	hiddenPaths []string // the paths that no agent may read
	paidProbes  bool     // whether testing the routes will call a model
}

// Open validates the options, locks the results folder and works out which runs
// are left. It starts no run. The caller must close the trial.
func Open(ctx context.Context, suite *Suite, opts Options) (*Trial, error) {
	t := &Trial{Options: opts, suite: suite}
	t.Config = suite.extendConfig(opts.Config)
	t.Repeats = cmp.Or(opts.Repeats, suite.Repeats)
	var err error
	t.Out, err = filepath.Abs(opts.Out)
	if err != nil {
		return nil, err
	}

	if t.Repeats > MaxRepeats {
		return nil, fault.New(fault.Usage, "%d repeats are over the limit of %d", t.Repeats, MaxRepeats).Try("add tasks instead")
	}
	if suite.overlapsCopiedFolder(t.Out) {
		return nil, fault.New(fault.Usage, "%s overlaps a folder that is copied for every run", opts.Out).
			Try("give --out another folder")
	}
	if err := t.canonicalizeRoutes(); err != nil {
		return nil, err
	}
	if err := t.checkRoutesUsable(); err != nil {
		return nil, err
	}
	t.stateHome, err = statedir.Base(t.Env)
	if err != nil {
		return nil, err
	}

	// Refuse an unrelated folder before locking it. resume reads the folder again under the lock.
	if _, err := openResults(t.Out); err != nil {
		return nil, err
	}
	t.lock, err = lockDir(t.Out)
	if err != nil {
		return nil, err
	}
	if err := t.resume(); err != nil {
		return nil, errors.Join(err, t.Close())
	}
	t.hiddenPaths = append(suite.pathsToHide(ctx), t.Out, t.stateHome)
	return t, nil
}

// Close unlocks the results folder.
func (t *Trial) Close() error { return t.lock.Close() }

// resume reads the results so far and updates their manifest in memory. It fails
// if a finished run had different inputs, because the results would not be comparable.
func (t *Trial) resume() (err error) {
	t.results, err = openResults(t.Out)
	if err != nil {
		return err
	}
	suite := t.suite
	for _, record := range t.results.records {
		if !record.Outcome.isJudged() {
			continue
		}
		if suite.task(record.Task) == nil || record.InputsDigest != suite.inputsDigest(record.RunKey) {
			return fault.New(fault.Conflict,
				"%s holds a run (%s) whose task, limits, routes or prices have since changed", t.Out, record.RunKey).
				Try("give --out a new folder, or change the suite back")
		}
	}

	manifest := &t.results.manifest
	manifest.Format = resultsFormat
	manifest.Title = suite.Title
	manifest.Note = suite.Note
	manifest.Seed = suite.Seed
	manifest.Fixed = suite.Routes.Fixed
	manifest.Planned = suite.runOrder(t.Arms, t.Repeats)
	for _, arm := range t.Arms {
		manifest.Arms[arm] = suite.Routes.describe(arm)
	}
	return nil
}

// RunsLeft returns the number of planned runs that have not been judged.
func (t *Trial) RunsLeft() int { return len(t.results.pending()) }

// spendCeiling returns the most that the remaining runs may spend. Zero means no limit.
func (t *Trial) spendCeiling() float64 {
	budgets := t.RunsLeft()
	if t.paidProbes {
		budgets++
	}
	return float64(budgets) * t.suite.Limits.Budget
}

// DescribeCost returns the lines that tell the user how many runs are left, and the
// most that they can spend.
func (t *Trial) DescribeCost() []string {
	limits := t.suite.Limits
	size := fmt.Sprintf("%s × %s × %s: %d of %s to go, each for up to %s.",
		contract.Count(len(t.suite.Tasks), "task"), contract.Count(len(t.Arms), "arm"), contract.Count(t.Repeats, "repeat"),
		t.RunsLeft(), contract.Count(len(t.results.Planned), "run"), limits.Timeout)
	if limits.Budget == 0 {
		return []string{size, "There is no limit to what it can spend."}
	}

	perRun := contract.FormatDollars(limits.Budget) + " a run"
	if t.paidProbes {
		perRun += ", and as much to test the routes"
	}
	return []string{
		size,
		fmt.Sprintf("It can spend at most %s: %s.", contract.FormatDollars(t.spendCeiling()), perRun),
		"A harness that reports its cost only at the end of a turn can pass that by one turn.",
	}
}

// Run tries every task's tests before it spends anything. It then performs the remaining runs,
// and saves each one as it ends.
func (t *Trial) Run(ctx context.Context) error {
	if err := writeJSON(filepath.Join(t.Out, manifestFile), t.results.manifest); err != nil {
		return err
	}
	if err := t.removeLeftoverRepos(); err != nil {
		return err
	}
	pending := t.results.pending()
	if len(pending) == 0 {
		return nil
	}
	ceiling := t.spendCeiling()
	pending, err := t.leaveOutUnsound(ctx, pending)
	if err != nil || len(pending) == 0 {
		return err
	}

	preflight, err := t.runAndRecord(ctx, Record{}, "routes", (*run).preflight)
	if err != nil {
		return err
	}
	if !preflight.Sandboxed {
		t.Progress("warning: there is no sandbox, so an agent that looks outside its copy can read the held-out tests")
	}

	spent := preflight.Spend
	charged := t.worstCaseCost(preflight.Spend)
	planned := len(t.results.Planned)
	for i, key := range pending {
		if ceiling > 0 && charged+t.suite.Limits.Budget > ceiling+epsilon {
			return fault.New(fault.Failed,
				"runs went over their budgets, and another could pass the %s that was stated", contract.FormatDollars(ceiling)).
				Try("the same command carries on, and states a new ceiling")
		}
		position := fmt.Sprintf("[%d/%d]", planned-len(pending)+i+1, planned)
		t.Progress(fmt.Sprintf("%s %s", position, key))

		record, err := t.runAndRecord(ctx, t.newRecord(key), key.folderName(), (*run).runTask)
		if err != nil {
			return err
		}
		spent = spent.Plus(record.Spend)
		charged += t.worstCaseCost(record.Spend)

		outcome := strings.TrimSuffix(record.Outcome.String()+": "+record.Reason, ": ")
		indent := strings.Repeat(" ", len(position))
		t.Progress(fmt.Sprintf("%s %s (%s, %s; %s so far)", indent, outcome, formatSeconds(record.Seconds), record.Spend, spent))
	}
	return nil
}

func (t *Trial) newRecord(key RunKey) Record {
	return Record{RunKey: key, InputsDigest: t.suite.inputsDigest(key)}
}

func (k RunKey) folderName() string { return fmt.Sprintf("%s-%s%d", k.Task, k.Arm, k.Repeat) }

// worstCaseCost returns what a run counts for against the ceiling. A run whose
// cost is unknown may have used its whole budget.
func (t *Trial) worstCaseCost(spend contract.Spend) float64 {
	if spend.Unknown > 0 {
		return max(spend.Dollars, t.suite.Limits.Budget)
	}
	return spend.Dollars
}

// runAndRecord calls work for a new run, and saves the run's record however work
// ends. Any error that it returns must end the trial.
func (t *Trial) runAndRecord(
	ctx context.Context, record Record, name string, work func(*run, context.Context) error,
) (Record, error) {
	if err := t.results.beginRun(&record, name); err != nil {
		return record, err
	}
	r := &run{Trial: t, Record: record}
	err := work(r, ctx)
	if ctx.Err() != nil && !r.Outcome.isJudged() {
		err = fault.New(fault.Failed, "the trial was interrupted").Try("the same command carries on, and repeats no finished run")
	}
	if err != nil {
		r.markUnjudged(Void, err)
	}
	// The test repository is removed even if the record cannot be saved.
	return r.Record, errors.Join(err, t.results.save(&r.Record), r.removeRepo())
}
