package host

import (
	"context"

	"github.com/stepseal/stepseal/handoff/route"
	"github.com/stepseal/stepseal/handoff/verify"
	"github.com/stepseal/stepseal/handoff/view"
	"github.com/stepseal/stepseal/session/api"
	"github.com/stepseal/stepseal/session/round"
)

func addRoundMethods(m methodTable) {
	handle(m, api.RunWatch, watchRun)
	handle(m, api.RunReport, func(ctx context.Context, r *request, p api.ReportParams) (view.RunReport, error) {
		return r.worktree.supervisor.Rounds.Report(ctx, r.Call, p)
	})
	handle(m, api.RouteExplain, func(_ context.Context, r *request, p api.ExplainParams) ([]route.Advice, error) {
		return r.worktree.supervisor.Rounds.Explain(&r.Caller, p)
	})
	handle(m, api.RouteAttempts, func(_ context.Context, r *request, _ api.None) ([]route.Attempt, error) {
		return round.PastAttempts(r.ctl.Records)
	})
	handleOnce(m, api.RunStart, func(ctx context.Context, r *request, p api.RunParams) (view.Rounds, error) {
		return r.worktree.supervisor.Rounds.Start(ctx, &r.Caller, p)
	})
	handleOnce(m, api.RunStop, checkVersion(stopRun))
	handleOnce(m, api.StepAudit, auditStep)
	handleOnce(m, api.OpinionAsk, askOpinion)
	handle(m, api.OpinionShow, showOpinion)
	handleOnce(m, api.OpinionSend, checkVersion(sendFindings))
}

func watchRun(ctx context.Context, r *request, _ api.None) (view.Rounds, error) {
	return r.worktree.supervisor.Rounds.Watch(ctx, r.Call.Progress)
}

func stopRun(_ context.Context, r *request, _ api.None) (view.Rounds, error) {
	if err := r.Call.Actor.MustBePerson("stop a run"); err != nil {
		return view.Rounds{}, err
	}
	return r.worktree.supervisor.Rounds.Stop()
}

func auditStep(ctx context.Context, r *request, p api.AuditParams) (view.Verdict, error) {
	run, err := r.worktree.supervisor.Rounds.NewRun(&r.Caller, api.RunParams{Auditor: p.Auditor})
	if err != nil {
		return view.Verdict{}, err
	}
	return run.Audit(ctx, r.Call, verify.Request{Step: p.Step, Rerun: p.Rerun})
}
