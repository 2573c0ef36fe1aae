package host

import (
	"context"
	"math"
	"strings"

	"github.com/stepseal/stepseal/handoff/fault"
	"github.com/stepseal/stepseal/handoff/forget"
	"github.com/stepseal/stepseal/handoff/redact"
	"github.com/stepseal/stepseal/handoff/view"
	"github.com/stepseal/stepseal/session/api"
)

func forgetText(ctx context.Context, r *request, p api.ForgetParams) (view.Forgotten, error) {
	h := r.host
	if err := r.Call.Actor.MustBePerson("forget a text"); err != nil {
		return view.Forgotten{}, err
	}
	// A run keeps its tickets in memory and its work in copies, and would store the text again.
	if h.worktrees.count((*worktree).hasRunningRounds) > 0 {
		return view.Forgotten{}, fault.New(fault.Conflict, "a run is at work; nothing was changed").
			Try("let it finish, or end it with `stepseal run stop`")
	}

	defer h.finder.Reset()
	hasRunningAgent := h.worktrees.count((*worktree).hasRunningSession) > 0
	result, err := forget.Run(ctx, r.ctl, r.Call, forget.Request{Text: p.Text, Drop: p.Drop, HasRunningAgent: hasRunningAgent})
	if err != nil {
		return result, err
	}
	for _, w := range h.worktrees.all() {
		w.supervisor.Rounds.Reload()
	}
	result.Remaining = append(result.Remaining, h.forgetScreens()...)
	return result, nil
}

// forgetScreens closes the ended sessions whose screens show a forgotten text. It
// describes the running sessions that show one.
func (h *Host) forgetScreens() (remaining []string) {
	for _, w := range h.worktrees.all() {
		s := w.supervisor.Session()
		if s == nil {
			continue
		}
		screen := redact.Plain(strings.Join(s.Terminal.Scrollback(math.MaxInt), "\n"))
		if h.ctl.Forgotten.Matcher().Holds([]byte(screen)) && !w.supervisor.CloseIfEnded(s) {
			remaining = append(remaining, "the screen of "+s.Info().Title+", until `stepseal session stop`")
		}
	}
	return remaining
}

// finishForgetting completes a `forget` that the previous host did not.
func (h *Host) finishForgetting(ctx context.Context) error {
	isUnfinished, err := h.ctl.Forgotten.IsUnfinished()
	if !isUnfinished {
		return err
	}
	call, err := h.ownCall(ctx)
	if err != nil {
		return err
	}
	return forget.Finish(ctx, h.ctl, call)
}
