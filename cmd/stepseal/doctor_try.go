package main

import (
	"context"
	"fmt"

	"github.com/stepseal/stepseal/handoff/control"
	"github.com/stepseal/stepseal/handoff/fault"
	"github.com/stepseal/stepseal/session"
	"github.com/stepseal/stepseal/session/catalog"
	"github.com/stepseal/stepseal/session/doctor"
)

// tryHarness runs `stepseal doctor --try`.
func tryHarness(ctx context.Context, a *app, repo *repository, name string, isConfirmed bool) error {
	entry, err := catalog.New(a.env, repo.config).Find(name)
	if err != nil {
		return err
	}
	info := entry.Info()
	if !info.HasHooks {
		return fault.New(fault.Usage, "%s has no hooks, so there is nothing to try", info.Title).
			Try("write a profile with hooks.events, in ~/.config/stepseal/harnesses")
	}
	entry.Command, err = entry.Resolve(a.env, repo.dir)
	if err != nil {
		return err
	}
	self, err := stableExecutablePath(a)
	if err != nil {
		return err
	}
	if !isConfirmed {
		if err := confirmTry(ctx, a, info.Name, info.Title); err != nil {
			return err
		}
	}

	a.progress("Waiting for " + info.Title + " to finish one turn.")
	spec := session.Spec{Harness: entry, Call: control.Call{Env: a.env}, Config: repo.config, Dir: repo.dir, Self: self}
	report, err := session.Try(ctx, spec)
	if err != nil {
		return err
	}
	err = a.print(report, func(p *page) {
		writeDoctorReport(p, doctor.Report{Harness: report.Harness, Findings: report.Findings})
		if !report.Worked() {
			p.line("Its last screen:")
			p.block("  | ", report.Screen)
		}
	})
	if err != nil || report.Worked() {
		return err
	}
	return exitStatusOf(fault.New(fault.Failed, "some parts of %s did not work", info.Title))
}

func confirmTry(ctx context.Context, a *app, name, title string) error {
	if !a.canAsk() {
		return fault.New(fault.Waiting, "nothing was started, since there is no one to ask").Try("run `stepseal doctor --try %s --yes`", name)
	}
	if !a.confirm(ctx, fmt.Sprintf("This starts %s here and sends its model one short prompt, on your account. Go on?", title)) {
		return fault.New(fault.Failed, "cancelled; nothing was started")
	}
	return nil
}
