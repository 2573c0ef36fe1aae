package main

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"io"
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

func trialCommand(a *app) *cobra.Command {
	cmd := newGroup("trial", "Measure whether unattended runs pay off on your tasks",
		trialInitCommand(a), trialCheckCommand(a), trialRunCommand(a), trialReportCommand(a), trialPolicyCommand(a), trialExampleCommand(a))
	cmd.Example = `  stepseal trial example demo    a free suite, with scripted agents
  stepseal trial init ../suite   a suite from this repository's own commits
  stepseal trial run demo/suite.toml --out results
  stepseal trial report results`
	return cmd
}

func trialRunCommand(a *app) *cobra.Command {
	var (
		opts trial.Options
		arms string
		yes  bool
	)
	cmd := newCommand("run SUITE", "Run a suite's tasks in up to four set-ups, called arms")
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		ctx := cmd.Context()
		if opts.Out == "" {
			return fault.New(fault.Usage, "--out is missing").Try("give it a folder for the results")
		}
		suite, err := trial.LoadSuite(ctx, a.env, args[0])
		if err != nil {
			return err
		}
		opts.Arms, err = suite.ParseArms(arms)
		if err != nil {
			return err
		}
		return runTrial(ctx, a, suite, opts, yes)
	}
	cmd.Long = cmd.Short + `.

  A  one agent, working alone in its own session
  B  the same agent in an unattended run, with a planner and an auditor
  C  as B, with the agent for each step chosen by the step's phase
  D  as C, with another auditor for high-risk steps

A suite names commands to run, so read one before you run it.`
	flags := cmd.Flags()
	flags.StringVar(&opts.Out, "out", "", "the `folder` for the results; runs that are finished there are not repeated")
	flags.StringVar(&arms, "arms", "", "a `list` like A,B (default: all that the suite has routes for)")
	addPositiveFlag(flags, &opts.Repeats, strconv.Atoi, "repeats",
		"run each task `N` times in each arm (default: as the suite says)")
	flags.BoolVarP(&yes, "yes", "y", false, "start without asking, once the ceiling is stated")
	return cmd
}

func runTrial(ctx context.Context, a *app, suite *trial.Suite, opts trial.Options, yes bool) error {
	if err := a.refuseMarkedAgent("start agents"); err != nil {
		return err
	}
	if err := completeTrialOptions(a, &opts); err != nil {
		return err
	}
	if !yes && a.canAsk() {
		opts.Confirm = func(question string) bool { return a.confirm(ctx, question) }
	}

	t, err := trial.Open(ctx, suite, opts)
	if err != nil {
		return err
	}
	defer t.Close()
	if t.RunsLeft() > 0 {
		a.progress(strings.Join(t.DescribeCost(), "\n"))
		if opts.Confirm != nil && !opts.Confirm("Start?") {
			return fault.New(fault.Waiting, "nothing was started").Try("lower budget_usd, --repeats or --arms for a smaller trial")
		}
	}
	if err := t.Run(ctx); err != nil {
		return err
	}

	report, err := trial.ReadReport(opts.Out)
	if err != nil {
		return err
	}
	return saveTrialReport(a, report, opts.Out)
}

// saveTrialReport saves a report in dir as HTML and CSV, and prints it.
func saveTrialReport(a *app, report *trial.Report, dir string) error {
	htmlPath := filepath.Join(dir, "report.html")
	csvPath := filepath.Join(dir, "runs.csv")
	if err := saveFile(htmlPath, report.WriteHTML); err != nil {
		return err
	}
	if err := saveFile(csvPath, report.WriteCSV); err != nil {
		return err
	}
	err := a.print(report, func(p *page) {
		writeTrialReport(p, report)
		p.section("Saved", []string{htmlPath, csvPath})
	})
	if err != nil {
		return err
	}
	if report.RunsLeft > 0 { // Runs are left only if their set-up failed.
		return exitStatus(fault.Failed.ExitCode())
	}
	return nil
}

// saveFile renders the content in memory first, so that a failure does not leave half a file.
func saveFile(path string, write func(io.Writer) error) error {
	var content bytes.Buffer
	if err := write(&content); err != nil {
		return err
	}
	return os.WriteFile(path, content.Bytes(), 0o644)
}

func trialReportCommand(a *app) *cobra.Command {
	var format string
	cmd := newCommand("report DIR", "Compare the results of a trial, finished or not")
	cmd.RunE = func(_ *cobra.Command, args []string) error {
		isKnown := slices.Contains([]string{"table", "csv", "html"}, format)
		conflictsWithJSON := a.json && format != "table"
		if !isKnown || conflictsWithJSON {
			return fault.New(fault.Usage, "a report cannot be printed as %s", format+textIf(a.json, " and JSON")).
				Try("use --format table, csv or html, or else --json")
		}
		report, err := trial.ReadReport(args[0])
		if err != nil {
			return err
		}
		switch format {
		case "csv":
			return report.WriteCSV(a.stdout)
		case "html":
			return report.WriteHTML(a.stdout)
		}
		return a.print(report, func(p *page) { writeTrialReport(p, report) })
	}
	cmd.Flags().StringVar(&format, "format", "table", "the `form`: table, csv (a row for each run) or html (one page, with plots)")
	return cmd
}

func writeTrialReport(p *page, r *trial.Report) {
	p.line("%s%s", r.Title, textIf(r.Pilot, " (pilot)"))
	p.line("%s", r.Headline())
	p.block("", r.Note)
	var arms, verdicts, setupFailures []string
	for _, s := range r.Arms {
		arms = append(arms, fmt.Sprintf("%s  %s", s.Arm, s.Description))
	}
	for _, d := range r.Differences {
		verdicts = append(verdicts, fmt.Sprintf("%s  %s: %s", d.Name(), d.Verdict, d.Why))
	}
	for _, run := range r.Runs {
		line := run.Task + ": " + run.Reason
		if run.Outcome == trial.SetupFailed && !slices.Contains(setupFailures, line) {
			setupFailures = append(setupFailures, line)
		}
	}

	p.section("Arms", arms)
	results := r.Results()
	paired := r.Paired()
	results.Title += ", with 95% intervals"
	writeTables(p, append([]trial.Table{results, paired}, r.Details()...))
	p.section("Failures of the set-up", setupFailures)
	p.section("Verdicts", verdicts)
	p.section("Bear in mind", r.Caveats)
	p.line("")
	p.line("%s", r.Advice)
}

// writeTables writes tables of figures. It puts each interval or remark on a row below its figure, to keep
// the tables narrow.
func writeTables(p *page, tables []trial.Table) {
	for _, t := range tables {
		rows := [][]string{t.Head}
		for _, row := range t.Rows {
			var texts, asides []string
			for _, cell := range row {
				texts = append(texts, cell.Text)
				asides = append(asides, cell.Aside)
			}
			rows = append(rows, texts)
			if cmp.Or(asides...) != "" { // At least one cell has an aside.
				rows = append(rows, asides)
			}
		}
		if len(t.Rows) > 0 {
			p.section(t.Title, alignColumns(rows))
		}
	}
}

func trialPolicyCommand(a *app) *cobra.Command {
	var yes bool
	cmd := newCommand("policy DIR", "Update the routing policy from a trial's results")
	cmd.Long = cmd.Short + `.

It shows the new success rates and costs as a diff, and asks before it writes
them.`
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		ctx := cmd.Context()
		report, err := trial.ReadReport(args[0])
		if err != nil {
			return err
		}
		repo, err := a.locate(ctx)
		if err != nil {
			return err
		}
		rev, err := report.RevisePolicy(config.Repository(repo.Home))
		if err != nil {
			return err
		}
		if rev.Diff == "" {
			return a.print(rev, func(p *page) { p.line("The policy already has these figures.") })
		}
		a.progress(textIf(report.Pilot, "These figures are from a pilot. ") + report.Advice)
		return offerPolicy(ctx, a, rev, yes)
	}
	cmd.Flags().BoolVarP(&yes, "yes", "y", false, "accept the diff, and trust the policy as it then is")
	return cmd
}

// offerPolicy shows the diff of a revised policy, and applies it if the user accepts.
func offerPolicy(ctx context.Context, a *app, rev *trial.PolicyRevision, yes bool) error {
	if err := a.printText(func(p *page) { p.block("", rev.Diff) }); err != nil {
		return err
	}
	accepted := yes
	if !accepted && a.canAsk() {
		accepted = a.confirm(ctx, "Write this policy and put it in force?")
	}
	if !accepted {
		if !a.json {
			return fault.New(fault.Waiting, "the policy was not changed").Try("accept the diff with --yes")
		}
		if err := a.printJSON(rev); err != nil {
			return err
		}
		return exitStatus(fault.Waiting.ExitCode())
	}

	if err := a.refuseMarkedAgent("change the routing policy"); err != nil {
		return err
	}
	if err := rev.Apply(); err != nil {
		return err
	}
	return a.print(rev, func(p *page) { p.line("%s is in force. `stepseal route explain` shows what it chooses.", rev.Path) })
}

func trialExampleCommand(a *app) *cobra.Command {
	cmd := newCommand("example DIR", "Write a small suite with scripted agents, to try and adapt")
	cmd.RunE = func(_ *cobra.Command, args []string) error {
		dir := args[0]
		if !isEmptyOrMissing(dir) {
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
	}
	return cmd
}
