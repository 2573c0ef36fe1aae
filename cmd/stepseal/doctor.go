package main

import (
	"context"
	"slices"
	"sync"

	"github.com/spf13/cobra"

	"github.com/stepseal/stepseal/session/catalog"
	"github.com/stepseal/stepseal/session/doctor"
)

func (a *app) doctorCommand() *cobra.Command {
	return verb("doctor", "Say what is proven to work with each harness here, and how to mend the rest", func(ctx context.Context, _ []string) error {
		p, _ := a.locateOrNot(ctx)
		if p.configErr != nil {
			return p.configErr
		}
		for _, warning := range p.warnings() {
			a.progress("warning: " + warning)
		}
		a.warnUntrusted()
		ledger := doctor.Open(p.StateDir)
		known := catalog.New(a.env, p.config)
		reports := make([]doctor.Report, len(known))
		var versions sync.WaitGroup
		for i, entry := range known {
			versions.Go(func() {
				command, missing := entry.Resolve(a.env, p.dir)
				reports[i] = doctor.Examine(ctx, ledger, entry.Info(), command, a.env, missing)
			})
		}
		versions.Wait()
		return a.print(reports, func(p *page) {
			for _, r := range reports {
				p.report(r)
			}
		})
	})
}

// report is one line for a harness that is not installed, as most will not be.
func (p *page) report(r doctor.Report) {
	absent := slices.IndexFunc(r.Findings, func(f doctor.Finding) bool { return f.Proof == doctor.Installed && f.Status == doctor.Failed })
	if absent >= 0 {
		p.line("%s: %s; %s", r.Harness, r.Findings[absent].Detail, r.Findings[absent].Fix)
		return
	}
	glyphs := map[doctor.Status]string{doctor.Proven: "✓", doctor.Unproven: "·", doctor.Failed: "✗"}
	var rows [][]string
	for _, f := range r.Findings {
		rows = append(rows, []string{"  " + glyphs[f.Status] + " " + string(f.Proof), f.Detail + when(f.Fix != "", ": "+f.Fix)})
	}
	p.line("%s", r.Harness)
	p.table(rows, "")
}
