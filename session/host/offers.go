package host

import (
	"context"

	"github.com/stepseal/stepseal/handoff/offer"
	"github.com/stepseal/stepseal/handoff/view"
	"github.com/stepseal/stepseal/session/api"
)

func addOfferMethods(m methodTable) {
	handle(m, api.OfferList, func(ctx context.Context, r *request, _ api.None) (view.Offers, error) {
		r.readTranscripts(ctx)
		state, err := r.ctl.ReadState(ctx, r.Call)
		if err != nil {
			return view.Offers{}, err
		}
		return offer.List(r.ctl, r.Call, &state), nil
	})
	handle(m, api.OfferShown, func(ctx context.Context, r *request, kind view.OfferKind) (view.Offer, error) {
		defer r.worktree.board.RefreshSince(0)
		return offer.MarkShown(ctx, r.ctl, r.Call, kind)
	})
	handleOnce(m, api.OfferDecline, func(ctx context.Context, r *request, kind view.OfferKind) (view.Offer, error) {
		defer r.worktree.board.RefreshSince(0)
		return offer.Decline(ctx, r.ctl, r.Call, kind)
	})
	handleOnce(m, api.OfferAccept, acceptOffer)
	handleOnce(m, api.AutoVerify, checkVersion(setAutoVerify))
}

func acceptOffer(ctx context.Context, r *request, p api.AcceptParams) (view.Accepted, error) {
	accepted, err := offer.Accept(ctx, r.ctl, r.Call, p.Kind, p.Seen, p.Corrections...)
	// The agent may already have ticked off some of the new steps.
	if s := r.worktree.supervisor.RunningSession(); s != nil && err == nil {
		s.Claims.Follow()
	}
	return accepted, err
}

func setAutoVerify(ctx context.Context, r *request, on *bool) (api.AutoVerifying, error) {
	if on == nil {
		return api.AutoVerifying{On: offer.AutoVerify(r.ctl)}, nil
	}
	defer r.worktree.board.RefreshSince(0)
	return api.AutoVerifying{On: *on}, offer.SetAutoVerify(ctx, r.ctl, r.Call, *on)
}

// sendBackIfRed gives the worktree's agent a person's red verdict on the work of its turn.
func (r *request) sendBackIfRed(verdict *view.Verdict) {
	if verdict.Outcome != view.Failed || !verdict.Step.IsTurn() || !r.Call.Actor.IsPerson() {
		return
	}
	s := r.worktree.supervisor.RunningSession()
	if s != nil && r.ctl.CheckCurrent(r.Call.Unconditional()) == nil {
		s.Claims.SendBack(verdict)
	}
}
