package main

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/spf13/cobra"

	"github.com/stepseal/stepseal/assets"
	"github.com/stepseal/stepseal/handoff/fault"
	"github.com/stepseal/stepseal/handoff/shell"
	"github.com/stepseal/stepseal/session/config"
	"github.com/stepseal/stepseal/session/trial"
)

func (a *app) trialCommand() *cobra.Command {
	cmd := group("trial", "Measure whether rounds and routing pay for themselves on your tasks",
		a.trialRun(), a.trialReport(), a.trialPolicy(), a.trialExample())
	cmd.Example = `  stepseal trial example demo    a suite with scripted agents, which costs nothing
  stepseal trial run demo/suite.toml --out results
  stepseal trial report results`
	return cmd
}

func (a *app) trialRun() *cobra.Command {
	var (
		opts trial.Options
		arms string
		yes  bool
	)
	cmd := verb("run SUITE", "Run a suite's tasks in each arm, or carry on doing so", func(ctx context.Context, args []string) error {
		if opts.Out == "" {
			return fault.New(fault.Usage, "--out is missing").Try("give it a folder for the results")
		}
		suite, err := trial.Load(ctx, a.env, args[0])
		if err != nil {
			return err
		}
		opts.Arms, err = suite.Arms(arms)
		if err != nil {
			return err
		}
		return a.runTrial(ctx, suite, opts, yes)
	})
	cmd.Long = cmd.Short + `.

  A  one route in its native session
  B  the same route behind planner, controller and auditor
  C  as B, with the executor routed by phase
  D  as C, with another auditor for high-risk steps

A suite names commands to run, so read one before you run it.`
	flags := cmd.Flags()
	flags.StringVar(&opts.Out, "out", "", "the `folder` for the results; runs that are finished there are not repeated")
	flags.StringVar(&arms, "arms", "", "a `list` like A,B (default: all that the suite has routes for)")
	positive(flags, &opts.Repeats, strconv.Atoi, "repeats", "run each task `N` times in each arm (default: as the suite says)")
	flags.BoolVarP(&yes, "yes", "y", false, "start without asking, once the ceiling is stated")
	return cmd
}

func (a *app) runTrial(ctx context.Context, suite *trial.Suite, opts trial.Options, yes bool) (err error) {
	if err := a.mustBePerson("start agents"); err != nil {
		return err
	}
	opts.Env = a.env
	opts.Progress = a.progress
	opts.Config, err = config.Load(a.env, config.Repository{})
	if err != nil {
		return err
	}
	opts.Self, err = os.Executable()
	if err != nil {
		return err
	}
	t, err := trial.Open(ctx, suite, opts)
	if err != nil {
		return err
	}
	defer t.Close()
	if t.Left() > 0 {
		a.progress(strings.Join(t.Estimate(), "\n"))
		if !yes && a.canAsk() && !a.agrees(ctx, "Start?") {
			return fault.New(fault.Waiting, "nothing was started").Try("lower budget_usd, --repeats or --arms for a smaller trial")
		}
	}
	if err := t.Run(ctx); err != nil {
		return err
	}
	report, err := trial.Read(opts.Out)
	if err != nil {
		return err
	}
	html := filepath.Join(opts.Out, "report.html")
	csv := filepath.Join(opts.Out, "runs.csv")
	err = errors.Join(save(html, report.WriteHTML), save(csv, report.WriteCSV), a.print(report, func(p *page) {
		p.trial(report)
		p.section("Saved", []string{html, csv})
	}))
	if err == nil && report.Left > 0 { // The set-up of some failed.
		return exitStatus(1)
	}
	return err
}

func save(path string, write func(io.Writer) error) error {
	var content bytes.Buffer
	if err := write(&content); err != nil {
		return err
	}
	return os.WriteFile(path, content.Bytes(), 0o644)
}

func (a *app) trialReport() *cobra.Command {
	var format string
	cmd := verb("report DIR", "Compare the arms of a trial, finished or not", func(_ context.Context, args []string) error {
		if !slices.Contains([]string{"table", "csv", "html"}, format) || a.json && format != "table" {
			return fault.New(fault.Usage, "a report cannot be printed as %s", format+when(a.json, " and JSON")).Try("use --format table, csv or html, or else --json")
		}
		report, err := trial.Read(args[0])
		switch {
		case err != nil:
			return err
		case format == "csv":
			return report.WriteCSV(a.stdout)
		case format == "html":
			return report.WriteHTML(a.stdout)
		}
		return a.print(report, func(p *page) { p.trial(report) })
	})
	cmd.Flags().StringVar(&format, "format", "table", "the `form`: table, csv (a row for each run) or html (one page, with plots)")
	return cmd
}

func (p *page) trial(r *trial.Report) {
	p.line("%s%s", r.Title, when(r.Pilot, " (pilot)"))
	p.line("%s", r.Headline())
	p.block("", r.Note)
	var arms, verdicts, broken []string
	for _, s := range r.Arms {
		arms = append(arms, fmt.Sprintf("%s  %s", s.Arm, s.Description))
	}
	for _, d := range r.Differences {
		verdicts = append(verdicts, fmt.Sprintf("%s  %s: %s", d.Name(), d.Verdict, d.Why))
	}
	for _, run := range r.Runs {
		if line := run.Task + ": " + run.Reason; run.Outcome == trial.SetupFailed && !slices.Contains(broken, line) {
			broken = append(broken, line)
		}
	}
	p.section("Arms", arms)
	results := r.Results()
	paired := r.Paired()
	results.Title += ", with 95% intervals"
	p.figures(append([]trial.Table{results, paired}, r.Details()...))
	p.section("Failures of the set-up", broken)
	p.section("Verdicts", verdicts)
	p.section("Bear in mind", r.Caveats)
	p.line("")
	p.line("%s", r.Advice)
}

// figures puts intervals and remarks under their figures, to keep tables narrow.
func (p *page) figures(tables []trial.Table) {
	for _, t := range tables {
		rows := [][]string{t.Head}
		for _, row := range t.Rows {
			var texts, asides []string
			for _, cell := range row {
				texts = append(texts, cell.Text)
				asides = append(asides, cell.Aside)
			}
			rows = append(rows, texts)
			if cmp.Or(asides...) != "" {
				rows = append(rows, asides)
			}
		}
		if len(t.Rows) > 0 {
			p.section(t.Title, columns(rows))
		}
	}
}

func (a *app) trialPolicy() *cobra.Command {
	var yes bool
	cmd := verb("policy DIR", "Write a trial's success rates and costs to the routing policy, if you accept the diff", func(ctx context.Context, args []string) error {
		report, err := trial.Read(args[0])
		if err != nil {
			return err
		}
		here, err := a.locate(ctx)
		if err != nil {
			return err
		}
		rev, err := report.Revise(config.Repository(here.Home))
		if err != nil {
			return err
		}
		if rev.Diff == "" {
			return a.print(rev, func(p *page) { p.line("The policy already has these figures.") })
		}
		a.progress(when(report.Pilot, "These figures are from a pilot. ") + report.Advice)
		return a.offerPolicy(ctx, rev, yes)
	})
	cmd.Flags().BoolVarP(&yes, "yes", "y", false, "accept the diff, and trust the policy as it then is")
	return cmd
}

func (a *app) offerPolicy(ctx context.Context, rev *trial.Revision, yes bool) error {
	if !a.json {
		if err := a.print(rev, func(p *page) { p.block("", rev.Diff) }); err != nil {
			return err
		}
	}
	if yes || a.canAsk() && a.agrees(ctx, "Write this policy and put it in force?") {
		if err := a.mustBePerson("change the routing policy"); err != nil {
			return err
		}
		if err := rev.Apply(); err != nil {
			return err
		}
		return a.print(rev, func(p *page) { p.line("%s is in force. `stepseal route explain` shows what it chooses.", rev.Path) })
	}
	if a.json {
		return cmp.Or[error](a.printJSON(rev), exitStatus(fault.Waiting.Exit()))
	}
	return fault.New(fault.Waiting, "the policy was not changed").Try("accept the diff with --yes")
}

func (a *app) trialExample() *cobra.Command {
	return verb("example DIR", "Write a small suite whose agents are scripts, to try and to adapt", func(_ context.Context, args []string) error {
		dir := args[0]
		if entries, err := os.ReadDir(dir); len(entries) > 0 || err != nil && !errors.Is(err, fs.ErrNotExist) {
			return fault.New(fault.Usage, "%s is not an empty folder", dir).Try("name a new one")
		}
		example, err := assets.Trial()
		if err != nil {
			return err
		}
		if err := os.CopyFS(dir, example); err != nil {
			return err
		}
		suite := filepath.Join(dir, "suite.toml")
		return a.print(trialExampleResult{suite}, func(p *page) {
			p.line("To run it: stepseal trial run %s --out %s", shell.Quote(suite), shell.Quote(filepath.Join(dir, "results")))
		})
	})
}
