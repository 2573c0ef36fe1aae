package supervisor

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/stepseal/stepseal/handoff/contract"
	"github.com/stepseal/stepseal/handoff/control"
	"github.com/stepseal/stepseal/handoff/conversation"
	"github.com/stepseal/stepseal/handoff/fault"
	"github.com/stepseal/stepseal/handoff/record"
	"github.com/stepseal/stepseal/handoff/task"
	"github.com/stepseal/stepseal/handoff/verify"
	"github.com/stepseal/stepseal/session"
	"github.com/stepseal/stepseal/session/api"
	"github.com/stepseal/stepseal/session/catalog"
	"github.com/stepseal/stepseal/session/harness"
)

// Switch hands the worktree to another harness. Everything that can refuse the
// switch runs before the current agent is stopped.
func (sup *Supervisor) Switch(ctx context.Context, caller *Caller, p api.SwitchParams) (api.Switched, error) {
	return sup.switchFrom(ctx, caller, p, nil)
}

// switchFrom is like Switch. If expected is not nil, it refuses to replace any other session.
func (sup *Supervisor) switchFrom(
	ctx context.Context, caller *Caller, p api.SwitchParams, expected *session.Session,
) (api.Switched, error) {
	spec, err := sup.planLaunch(ctx, caller, p.StartParams)
	if err != nil {
		return api.Switched{}, err
	}
	if !slices.Contains([]string{"", api.Carry, api.VerifyFirst, api.Park}, p.Work) {
		return api.Switched{}, fault.New(fault.Usage, "%q is not a way to treat unverified work", p.Work).
			Try("use carry, verify or park")
	}
	if err := contract.CheckLength(p.Message); err != nil {
		return api.Switched{}, err
	}

	var notes record.ID
	var whyNoNotes error
	if p.Ask {
		notes, whyNoNotes = sup.collectNotes(ctx, caller.Call, time.Duration(p.AskTimeout))
		if ctx.Err() != nil {
			return api.Switched{}, ctx.Err() // The user called off the switch while they waited.
		}
	}

	sup.changing.Lock()
	defer sup.changing.Unlock()
	old := sup.Session()
	if expected != nil && expected != old {
		return api.Switched{}, fault.New(fault.Conflict, "session %s has already been replaced", expected.ID())
	}
	from := harness.Info{Title: "an earlier session"}
	if old != nil {
		from = old.Info()
		inheritOptions(&spec, old)
	}
	switched, err := sup.handOver(ctx, caller, spec, p, from)
	switched.Notes = notes
	if whyNoNotes != nil {
		switched.NoNotes = whyNoNotes.Error()
	}
	return switched, err
}

// handOver opens a handoff ticket, if there is a task, and launches the new
// session. The caller holds sup.changing.
func (sup *Supervisor) handOver(
	ctx context.Context, caller *Caller, spec session.Spec, p api.SwitchParams, from harness.Info,
) (switched api.Switched, err error) {
	target := spec.Harness.Info()
	call := caller.Call.Unconditional()
	call.UnreadInstructions = catalog.UnreadInstructions(call.Worktree.Root, target)
	if from.Name != target.Name {
		spec.Previous = from.Name
	}

	if _, active := sup.ctl.ActiveTask(call); active {
		// Before parking, a busy agent is stopped. Whatever it wrote after the
		// parking would otherwise stay in the tree.
		if old := sup.Session(); p.Work == api.Park && old != nil && old.View().State != api.Idle {
			ctx = context.WithoutCancel(ctx)
			old.Stop()
			defer func() {
				if err != nil {
					old.MarkSwitchFailed(fmt.Errorf("switch: %w", err))
				}
			}()
		}
		switched, err = sup.openTicket(ctx, call, &spec, p)
		if err != nil {
			return switched, err
		}
		spec.TakeOverFrom = from.Title
		if !p.Fresh {
			sup.chooseConversation(caller, &spec)
		}
	} else if err := sup.recordMessage(ctx, call, &spec, p.Message); err != nil {
		return switched, err
	}

	// The client may be running inside the session that is about to end, so
	// losing its connection must not cancel the launch.
	ctx = context.WithoutCancel(ctx)
	call.Harness = target.Name
	switched.Session, err = sup.launch(ctx, spec)
	if err != nil {
		ticketErr := task.AdvanceHandoff(ctx, sup.ctl, call, contract.TicketFailed, err.Error())
		return switched, errors.Join(err, ticketErr)
	}
	switched.Resumed = sup.Session().Spec().Resume.ID != ""

	// The launch has advanced the ticket. If it cannot be read again, the older copy will do.
	if switched.Ticket != nil {
		if tickets, err := task.Tickets(sup.ctl, call); err == nil {
			switched.Ticket.Ticket = tickets[switched.Ticket.ID-1]
		}
	}
	return switched, nil
}

// openTicket deals with the unverified work, records the user's message, and opens a
// handoff ticket for the spec's harness.
func (sup *Supervisor) openTicket(
	ctx context.Context, call *control.Call, spec *session.Spec, p api.SwitchParams,
) (switched api.Switched, err error) {
	switch p.Work {
	case api.Park:
		switched.Parked, err = task.Park(ctx, sup.ctl, call)
	case api.VerifyFirst:
		err = sup.verifyBeforeSwitch(ctx, call)
	}
	if err != nil {
		return switched, err
	}

	sup.SaveTranscript(ctx)
	if err := sup.recordMessage(ctx, call, spec, p.Message); err != nil {
		return switched, err
	}
	ticket, err := task.Handoff(ctx, sup.ctl, call, spec.Harness.Info().Name, "")
	if err != nil {
		return switched, err
	}
	switched.Ticket = &ticket
	if c, isActive := sup.ctl.ActiveTask(call); isActive && switched.Parked != 0 {
		switched.ParkedEarlier = c.ParkedEarlier
	}
	return switched, nil
}

// recordMessage stores the user's message, if there is one, and puts it in the spec
// without its secrets. With no active task, the message begins one.
func (sup *Supervisor) recordMessage(ctx context.Context, call *control.Call, spec *session.Spec, text string) error {
	if strings.TrimSpace(text) == "" {
		return nil
	}
	message := record.Entry{Kind: record.Message, Harness: spec.Harness.Info().Name, Text: text}
	message, err := conversation.Add(ctx, sup.ctl, call, message)
	spec.Message = message.Text
	return err
}

// verifyBeforeSwitch verifies the current step if there is unverified work. It
// returns an error unless that seals the step.
func (sup *Supervisor) verifyBeforeSwitch(ctx context.Context, call *control.Call) error {
	state, err := sup.ctl.ReadState(ctx, call)
	if err != nil {
		return err
	}
	if len(state.Drift.Unverified) == 0 {
		return nil
	}
	verdict, err := sup.shared.Verifier.Verify(ctx, call, verify.Request{})
	if err == nil {
		err = verdict.Err()
	}
	if err != nil {
		return fmt.Errorf("the switch is cancelled: %w", err)
	}
	return nil
}

// resumableConversation returns the harness's earlier conversation about the
// current task. It returns the zero value if there was none or it no longer exists.
func (sup *Supervisor) resumableConversation(caller *Caller, entry catalog.Harness) harness.NativeSession {
	saved := conversation.NativeSession(sup.ctl, caller.Call, entry.Info().Name)
	native := harness.NativeSession{ID: saved.ID, Transcript: saved.Transcript}
	if native.ID == "" || !entry.Resumable(native) {
		return harness.NativeSession{}
	}
	return native
}
