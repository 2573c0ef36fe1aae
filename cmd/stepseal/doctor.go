package main

import (
	"sync"

	"github.com/spf13/cobra"

	"github.com/stepseal/stepseal/session/catalog"
	"github.com/stepseal/stepseal/session/doctor"
)

func doctorCommand(a *app) *cobra.Command {
	cmd := newCommand("doctor", "Show which agents work here, and how to fix the others")
	tryName := cmd.Flags().String("try", "", "take the harness of this `name` through one short real turn, and say which parts work")
	isConfirmed := cmd.Flags().Bool("yes", false, "with --try, do not ask first")
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		ctx := cmd.Context()
		repo, isInRepository := a.locateOptional(ctx)
		if repo.configErr != nil {
			return repo.configErr
		}
		a.warnAboutConfig(repo)
		a.warnUntrusted()
		if cmd.Flags().Changed("try") {
			return tryHarness(ctx, a, repo, *tryName, *isConfirmed)
		}

		// The harnesses are examined in parallel, because each is started to get its version.
		history := doctor.OpenHistory(repo.StateDir)
		known := catalog.New(a.env, repo.config)
		reports := make([]doctor.Report, len(known))
		var wg sync.WaitGroup
		for i, entry := range known {
			wg.Go(func() {
				command, resolveErr := entry.Resolve(a.env, repo.dir)
				reports[i] = doctor.Diagnose(ctx, history, entry.Info(), command, a.env, resolveErr)
			})
		}
		wg.Wait()
		return a.print(reports, func(p *page) {
			for _, r := range reports {
				writeDoctorReport(p, r)
			}
			if isInRepository {
				writeWatching(ctx, a, p, repo)
				writeDiskUse(ctx, p, repo)
			}
		})
	}
	return cmd
}

// writeDoctorReport writes the findings for one harness. Most harnesses are not installed, so those get
// only one line.
func writeDoctorReport(p *page, r doctor.Report) {
	for _, f := range r.Findings {
		if f.Proof == doctor.Installed && f.Status == doctor.Failed {
			p.line("%s: %s; %s", r.Harness, f.Detail, f.Fix)
			return
		}
	}
	glyphs := map[doctor.Status]string{doctor.Proven: "✓", doctor.Unproven: "·", doctor.Failed: "✗"}
	var rows [][]string
	for _, f := range r.Findings {
		rows = append(rows, []string{"  " + glyphs[f.Status] + " " + string(f.Proof), f.Detail + textIf(f.Fix != "", ": "+f.Fix)})
	}
	p.line("%s", r.Harness)
	p.table(rows, "")
}
