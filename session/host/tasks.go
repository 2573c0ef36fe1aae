package host

import (
	"cmp"
	"context"
	"time"

	"github.com/stepseal/stepseal/handoff/cleanup"
	"github.com/stepseal/stepseal/handoff/contract"
	"github.com/stepseal/stepseal/handoff/fault"
	"github.com/stepseal/stepseal/handoff/lesson"
	"github.com/stepseal/stepseal/handoff/remote"
	"github.com/stepseal/stepseal/handoff/task"
	"github.com/stepseal/stepseal/handoff/verify"
	"github.com/stepseal/stepseal/handoff/view"
	"github.com/stepseal/stepseal/session/api"
	"github.com/stepseal/stepseal/session/catalog"
)

func addTaskMethods(m methodTable) {
	handle(m, api.TaskShow, func(ctx context.Context, r *request, _ api.None) (view.Task, error) {
		state, err := r.ctl.ReadState(ctx, r.Call)
		return state.Task, err
	})
	handle(m, api.TaskInDetail, taskInDetail)
	handle(m, api.Drift, func(ctx context.Context, r *request, _ api.None) (view.Drift, error) {
		state, err := r.ctl.ReadState(ctx, r.Call)
		return state.Drift, err
	})
	handle(m, api.TaskList, func(_ context.Context, r *request, _ api.None) ([]view.Summary, error) {
		return task.List(r.ctl, r.Call)
	})
	handle(m, api.Log, func(_ context.Context, r *request, _ api.None) ([]view.LogEntry, error) {
		return task.Log(r.ctl, r.Call)
	})
	handle(m, api.Tickets, func(_ context.Context, r *request, _ api.None) ([]contract.Ticket, error) {
		return task.Tickets(r.ctl, r.Call)
	})
	handle(m, api.TaskResume, resume)

	handleOnce(m, api.TaskCreate, func(ctx context.Context, r *request, p api.CreateParams) (view.Changed, error) {
		return task.Create(ctx, r.ctl, r.Call, p.Plan, p.Repo)
	})
	handleOnce(m, api.TaskUse, func(ctx context.Context, r *request, id contract.TaskID) (view.Task, error) {
		r.Call.Task = id
		return task.Use(ctx, r.ctl, r.Call)
	})
	handleOnce(m, api.Change, changeTask)
	handleOnce(m, api.TaskHandoff, openHandoff)
}

func taskInDetail(ctx context.Context, r *request, _ api.None) (details api.TaskDetails, err error) {
	state, err := r.ctl.ReadState(ctx, r.Call)
	if err != nil {
		return details, err
	}
	details.Task = state.Task
	details.Tickets, err = r.ctl.Records.Tickets(state.Task.ID)
	if err != nil {
		return details, err
	}
	r.Call.Task = state.Task.ID // Another task may have become the current one since.
	details.Usage, err = sumUsage(ctx, r, api.UsageParams{})
	return details, err
}

func changeTask(ctx context.Context, r *request, change contract.Change) (view.Changed, error) {
	op, ok := contract.AsRequest(change.Op)
	if !ok {
		return view.Changed{}, fault.New(fault.Forbidden, "only the controller makes a change of kind %q", change.Kind())
	}
	return task.Change(ctx, r.ctl, r.Call, op)
}

func openHandoff(ctx context.Context, r *request, p api.HandoffParams) (view.Handoff, error) {
	harnesses := r.Catalog()
	target, err := harnesses.Target(p.Target)
	if err != nil {
		return view.Handoff{}, err
	}
	r.readTranscripts(ctx)
	// A target that cannot run in the pane is not in the catalog.
	if entry, err := harnesses.Find(target); err == nil {
		r.Call.UnreadInstructions = catalog.UnreadInstructions(r.Call.Worktree.Root, entry.Info())
	}
	return task.Handoff(ctx, r.ctl, r.Call, target, r.harnessLabel(p.Source))
}

func addStepMethods(m methodTable) {
	handle(m, api.Evidence, func(_ context.Context, r *request, id contract.EvidenceID) (view.Evidence, error) {
		return verify.ReadEvidence(r.ctl, r.Call, id)
	})
	handleOnce(m, api.StepVerify, func(ctx context.Context, r *request, p api.VerifyParams) (view.Verdict, error) {
		if r.origin != nil {
			if err := r.origin.CheckPlace(); err != nil {
				return view.Verdict{}, err
			}
		}
		verdict, err := r.host.verifier.Verify(ctx, r.Call, verify.Request{
			Step:    p.Step,
			Claim:   p.How == api.Claim,
			Confirm: p.How == api.Confirm,
			Text:    p.Text,
			Rerun:   p.Rerun,
			MaxWait: time.Duration(p.MaxWait),
		})
		r.sendBackIfRed(&verdict)
		return verdict, err
	})
	handleOnce(m, api.TaskDone, func(ctx context.Context, r *request, p api.VerifyParams) (view.Verdict, error) {
		return r.host.verifier.Done(ctx, r.Call, p.Rerun)
	})
}

func addInboxMethods(m methodTable) {
	handle(m, api.Inbox, func(_ context.Context, r *request, _ api.None) ([]view.Item, error) {
		return task.Inbox(r.ctl, r.Call)
	})
	handle(m, api.ItemDiff, func(ctx context.Context, r *request, id contract.ItemID) (string, error) {
		return task.ItemDiff(ctx, r.ctl, r.Call, id)
	})
	handleOnce(m, api.Decide, decide)
}

// decide answers inbox items, and passes the answers to the sessions that may be waiting for them.
// They hear only after any seal that the answers freed has been tried, so that they can act on its result.
func decide(ctx context.Context, r *request, p api.DecideParams) (view.Decided, error) {
	decided, err := task.Decide(ctx, r.ctl, r.host.verifier, r.Call, task.Decision(p))
	for _, w := range r.host.worktrees.all() {
		if s := w.supervisor.RunningSession(); s != nil {
			s.OnAnswers(decided.Items, r.Call.Worktree.ID)
		}
	}
	return decided, err
}

func addCheckpointMethods(m methodTable) {
	handle(m, api.CheckpointList, func(_ context.Context, r *request, _ api.None) ([]contract.Checkpoint, error) {
		return task.Checkpoints(r.ctl, r.Call)
	})
	handle(m, api.CheckpointHandoff, func(_ context.Context, r *request, id contract.CheckpointID) (string, error) {
		return task.DocumentAt(r.ctl, r.Call, id)
	})
	handle(m, api.CheckpointDiff, func(ctx context.Context, r *request, p api.DiffParams) (view.Diff, error) {
		return task.Diff(ctx, r.ctl, r.Call, task.DiffOptions{From: p.From, To: p.To, Paths: p.Paths})
	})
	handleOnce(m, api.CheckpointTake, func(ctx context.Context, r *request, p api.CheckpointParams) (contract.Checkpoint, error) {
		r.Call.Harness = cmp.Or(r.harnessLabel(p.Platform), r.Call.Harness)
		return r.ctl.Checkpoint(ctx, r.Call, p.Message)
	})
	handleOnce(m, api.CheckpointRestore, func(ctx context.Context, r *request, id contract.CheckpointID) (view.Restored, error) {
		return task.Restore(ctx, r.ctl, r.Call, id)
	})
	handleOnce(m, api.CheckpointPrune, func(ctx context.Context, r *request, p api.PruneParams) ([]contract.CheckpointID, error) {
		return cleanup.Prune(ctx, r.ctl, r.Call, p.Keep)
	})
}

func addPlanMethods(m methodTable) {
	handle(m, api.PlanFiles, func(_ context.Context, r *request, _ api.None) ([]view.PlanFile, error) {
		return task.PlanFiles(r.ctl, r.Call), nil
	})
	handle(m, api.TaskDocument, func(ctx context.Context, r *request, _ api.None) (string, error) {
		r.readTranscripts(ctx)
		return task.Document(ctx, r.ctl, r.Call)
	})
	handleOnce(m, api.Import, importPlan)
}

func importPlan(ctx context.Context, r *request, p api.ImportParams) (view.Imported, error) {
	opts := task.ImportOptions{Select: p.Select, SkipDone: p.SkipDone, DryRun: p.DryRun, New: p.New}
	return task.Import(ctx, r.ctl, r.Call, string(p.File), opts)
}

func addLessonMethods(m methodTable) {
	handle(m, api.LessonSearch, func(ctx context.Context, r *request, p api.SearchParams) ([]view.Lesson, error) {
		return task.Lessons(ctx, r.ctl, r.Call, lesson.Query(p))
	})
	handleOnce(m, api.LessonAdd, func(ctx context.Context, r *request, spec contract.LessonSpec) (view.LessonAdded, error) {
		return task.AddLesson(ctx, r.ctl, r.Call, spec)
	})
	handleOnce(m, api.LessonReview, func(ctx context.Context, r *request, p api.ReviewParams) ([]view.Lesson, error) {
		return task.ReviewLessons(ctx, r.ctl, r.Call, p.IDs, p.TrustOnly)
	})
}

func addRemoteMethods(m methodTable) {
	handleOnce(m, api.Push, func(ctx context.Context, r *request, p api.PushParams) (view.Pushed, error) {
		return remote.Push(ctx, r.ctl, r.Call, remote.PushOptions(p))
	})
	handleOnce(m, api.Pull, func(ctx context.Context, r *request, p api.PullParams) (view.Pulled, error) {
		return remote.Pull(ctx, r.ctl, r.Call, remote.PullOptions(p))
	})
	handleOnce(m, api.PullRestore, func(ctx context.Context, r *request, _ api.None) (view.Merged, error) {
		return remote.RestorePulled(ctx, r.ctl, r.Call)
	})
}
