package host

import (
	"context"

	"github.com/stepseal/stepseal/handoff/changes"
	"github.com/stepseal/stepseal/handoff/fault"
	"github.com/stepseal/stepseal/handoff/view"
	"github.com/stepseal/stepseal/session/api"
)

func addChangesMethods(m methodTable) {
	handle(m, api.Changes, func(ctx context.Context, r *request, p api.ChangesParams) (view.Changes, error) {
		r.settleTurn(ctx)
		return changes.Show(ctx, r.ctl, r.Call, changes.Selection(p))
	})
	handle(m, api.TurnList, func(ctx context.Context, r *request, _ api.None) ([]view.Turn, error) {
		r.settleTurn(ctx)
		return changes.Turns(r.ctl, r.Call)
	})
	handleOnce(m, api.TurnUndo, undoTurn)

	handle(m, api.CommentList, func(_ context.Context, r *request, _ api.None) ([]view.Comment, error) {
		return changes.Comments(r.ctl, r.Call)
	})
	handleOnce(m, api.CommentSave, func(_ context.Context, r *request, comment view.Comment) ([]view.Comment, error) {
		return changes.SaveComment(r.ctl, r.Call, comment)
	})
	handleOnce(m, api.CommentDrop, checkVersion(func(_ context.Context, r *request, id int) ([]view.Comment, error) {
		return changes.DropComment(r.ctl, r.Call, id)
	}))
	handleOnce(m, api.CommentSend, checkVersion(sendComments))
}

// settleTurn makes sure that the session's last turn has its checkpoint. It reports whether a turn is under way.
func (r *request) settleTurn(ctx context.Context) (isInTurn bool) {
	s := r.worktree.supervisor.Session()
	return s != nil && s.SettleTurn(context.WithoutCancel(ctx))
}

func undoTurn(ctx context.Context, r *request, p api.UndoParams) (view.TurnApplied, error) {
	if r.settleTurn(ctx) && r.Call.Actor.IsPerson() {
		return view.TurnApplied{}, fault.New(fault.Conflict, "the agent is in the middle of a turn; no file was changed").
			Try("interrupt it, or wait for it with `stepseal session wait`")
	}
	return changes.Undo(ctx, r.ctl, r.Call, changes.UndoOptions(p))
}

func sendComments(ctx context.Context, r *request, _ api.None) ([]view.Comment, error) {
	s, err := r.sessionForPerson("send comments")
	if err != nil {
		return nil, err
	}
	if s.Info().IsPerson {
		return nil, fault.New(fault.Conflict, "the session is a shell, which would run the comments; nothing was typed").
			Try("start an agent with `stepseal switch HARNESS`")
	}
	// A caller that left after the text was typed would otherwise keep comments that the agent has.
	ctx = context.WithoutCancel(ctx)
	return changes.SendComments(r.ctl, r.Call, func(message string) error { return s.Send(ctx, message) })
}
