// Package trial measures whether rounds and routing pay for themselves.
//
// It runs the tasks of a suite with and without them, each time in a fresh
// repository with a store of its own, and judges every result by tests that no
// agent could read. A figure that nobody reported stays missing, and a gain is
// declared only when the tasks, taken as the unit of chance, show one.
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

// Options say what part of a suite to run, and for whom.
type Options struct {
	Arms     []Arm
	Repeats  int // zero: as the suite says
	Out      string
	Env      []string
	Config   config.Config // the user's own
	Self     string        // the stepseal binary
	Progress func(line string)
}

// Trial is a suite and the folder of its results.
type Trial struct {
	Options
	suite   *Suite
	journal *journal
	lock    *os.File
	states  string   // the folder that holds each run's lab
	secrets []string // the paths that no agent may read
	probes  bool     // testing the routes will call on a model
	// vetted holds the tasks that have been tried untouched, and what was wrong with each.
	vetted map[string]error
}

// Open finds out what is left to run, and starts nothing. The caller must close the trial.
func Open(ctx context.Context, s *Suite, opts Options) (_ *Trial, err error) {
	t := &Trial{Options: opts, suite: s, vetted: map[string]error{}}
	t.Config, t.Repeats = s.over(opts.Config), cmp.Or(opts.Repeats, s.Repeats)
	t.Out, err = filepath.Abs(opts.Out)
	if err != nil {
		return nil, err
	}
	switch {
	case t.Repeats > MaxRepeats:
		return nil, fault.New(fault.Usage, "%d repeats are over the limit of %d", t.Repeats, MaxRepeats).Try("add tasks instead")
	case s.copies(t.Out):
		return nil, fault.New(fault.Usage, "%s overlaps a folder that is copied for every run", opts.Out).Try("give --out another folder")
	}
	if err := t.nameRoutes(); err != nil {
		return nil, err
	}
	if err := t.vetRoutes(); err != nil {
		return nil, err
	}
	t.states, err = statedir.Base(t.Env)
	if err != nil {
		return nil, err
	}
	if _, err := openJournal(t.Out); err != nil {
		return nil, err
	}
	t.lock, err = lock(t.Out)
	if err != nil {
		return nil, err
	}
	if err := t.resume(); err != nil {
		return nil, errors.Join(err, t.Close())
	}
	t.secrets = append(s.secrets(ctx), t.Out, t.states)
	return t, nil
}

// Close lets another trial have the folder.
func (t *Trial) Close() error { return t.lock.Close() }

// resume reads the results so far, and refuses to mix them with runs on other terms.
func (t *Trial) resume() (err error) {
	t.journal, err = openJournal(t.Out)
	if err != nil {
		return err
	}
	s := t.suite
	m := &t.journal.manifest
	for _, r := range t.journal.records {
		if r.Outcome.judged() && (s.task(r.Task) == nil || r.Terms != s.terms(r.Slot)) {
			return fault.New(fault.Conflict, "%s holds a run (%s) whose task, limits, routes or prices have since changed", t.Out, r.Slot).
				Try("give --out a new folder, or change the suite back")
		}
	}
	m.Format = format
	m.Title = s.Title
	m.Note = s.Note
	m.Seed = s.Seed
	m.Fixed = s.Routes.Fixed
	m.Planned = s.order(t.Arms, t.Repeats)
	for _, arm := range t.Arms {
		m.Arms[arm] = s.Routes.describe(arm)
	}
	return nil
}

// Left is how many runs are still to be made.
func (t *Trial) Left() int { return len(t.journal.pending()) }

// ceiling is the most that the runs which are left may spend. Zero is no limit.
func (t *Trial) ceiling() float64 {
	if t.probes {
		return float64(t.Left()+1) * t.suite.Limits.Budget
	}
	return float64(t.Left()) * t.suite.Limits.Budget
}

// Estimate says what is left to run, and the most that it can spend.
func (t *Trial) Estimate() []string {
	limits := t.suite.Limits
	left := t.Left()
	lines := []string{fmt.Sprintf("%s × %s × %s: %d of %s to go, each for up to %s.",
		contract.Count(len(t.suite.Tasks), "task"), contract.Count(len(t.Arms), "arm"), contract.Count(t.Repeats, "repeat"),
		left, contract.Count(len(t.journal.Planned), "run"), limits.Timeout)}
	if limits.Budget == 0 {
		return append(lines, "There is no limit to what it can spend.")
	}
	each := contract.Dollars(limits.Budget) + " a run"
	if t.probes {
		each += ", and as much to test the routes"
	}
	return append(lines, fmt.Sprintf("It can spend at most %s: %s.", contract.Dollars(t.ceiling()), each),
		"A harness that reports its cost only at the end of a turn can pass that by one turn.")
}

// Run makes the runs that are left, and saves each as it ends.
func (t *Trial) Run(ctx context.Context) error {
	j := t.journal
	pending := t.journal.pending()
	ceiling := t.ceiling()
	if err := errors.Join(writeJSON(filepath.Join(t.Out, manifestFile), j.manifest), t.sweep()); err != nil || len(pending) == 0 {
		return err
	}
	probe, err := t.record(ctx, Record{}, "routes", (*run).rehearse)
	if err != nil {
		return err
	}
	if !probe.Confined {
		t.Progress("warning: there is no sandbox, so an agent that looks outside its copy can read the held-out tests")
	}
	spent := probe.Spend
	charged := t.charge(probe.Spend)
	for i, slot := range pending {
		if charged+t.suite.Limits.Budget > ceiling+dust && ceiling > 0 {
			return fault.New(fault.Failed, "runs went over their budgets, and another could pass the %s that was stated", contract.Dollars(ceiling)).
				Try("the same command carries on, and states a new ceiling")
		}
		place := fmt.Sprintf("[%d/%d]", len(j.Planned)-len(pending)+i+1, len(j.Planned))
		t.Progress(fmt.Sprintf("%s %s", place, slot))
		r, err := t.record(ctx, Record{Slot: slot, Terms: t.suite.terms(slot)}, fmt.Sprintf("%s-%s%d", slot.Task, slot.Arm, slot.Repeat), (*run).perform)
		if err != nil {
			return err
		}
		spent = addSpend(spent, r.Spend)
		charged = charged + t.charge(r.Spend)
		verdict := strings.TrimSuffix(r.Outcome.String()+": "+r.Reason, ": ")
		t.Progress(fmt.Sprintf("%*s %s (%s, %s; %s so far)", len(place), "", verdict, duration(r.Seconds), r.Spend, spent))
	}
	return nil
}

// charge is what a run counts for against the ceiling. An unknown cost may have been all of its budget.
func (t *Trial) charge(s contract.Spend) float64 {
	if s.Unknown > 0 {
		return max(s.Dollars, t.suite.Limits.Budget)
	}
	return s.Dollars
}

// dust is what adding up cents in floating point leaves over.
const dust = 1e-9

// record saves a run however it ends. Its error is one that ends the trial.
func (t *Trial) record(ctx context.Context, rec Record, name string, work func(*run, context.Context) error) (Record, error) {
	if err := t.journal.begin(&rec, name); err != nil {
		return rec, err
	}
	r := &run{Trial: t, Record: rec}
	err := work(r, ctx)
	if ctx.Err() != nil && !r.Outcome.judged() {
		err = fault.New(fault.Failed, "the trial was interrupted").Try("the same command carries on, and repeats no finished run")
	}
	if err != nil {
		r.Outcome, r.Reason, r.PassRate = Void, r.clean(err), nil
	}
	return r.Record, errors.Join(err, t.journal.save(&r.Record), r.clear())
}
