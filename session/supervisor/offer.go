package supervisor

import (
	"context"
	"log"
	"slices"
	"time"

	"github.com/stepseal/stepseal/handoff/control"
	"github.com/stepseal/stepseal/handoff/conversation"
	"github.com/stepseal/stepseal/handoff/fault"
	"github.com/stepseal/stepseal/handoff/record"
	"github.com/stepseal/stepseal/handoff/view"
	"github.com/stepseal/stepseal/session"
	"github.com/stepseal/stepseal/session/api"
	"github.com/stepseal/stepseal/session/config"
)

// defaultLimitTime is how long a harness counts as limited if it gave no reset time.
const defaultLimitTime = time.Hour

// offer is the action that one key takes in answer to a notice. The zero value offers nothing.
type offer struct {
	label    string            // completes "press the key to ..."
	switchTo *api.SwitchParams // nil for the offers that keep the session
	isSplit  bool              // it begins a new task; with neither, it delays a compaction
}

// offerFor returns the offer that goes with a session's notice.
func (sup *Supervisor) offerFor(s *session.Session, kind api.NoticeKind) offer {
	sameHarness := s.Info().Name
	switch kind {
	case api.NoticeCompactSoon:
		return offer{label: "put it off"}
	case api.NoticeNewTask:
		return offer{label: "new task", isSplit: true}
	case api.NoticeFull:
		return freshStartOffer(s)
	case api.NoticeFailedLaunch:
		return switchOffer(s, "go back to", s.Fallback())
	case api.NoticeLost:
		if sup.resumableConversation(ownerOf(s), s.Spec().Harness).ID == "" {
			return freshStartOffer(s)
		}
		return switchOffer(s, "resume", sameHarness)
	case api.NoticeExited, api.NoticeLimit, api.NoticeQuota:
		if name := sup.firstAvailable(s, successors(s)); name != "" {
			return switchOffer(s, "switch to", name)
		}
		if kind == api.NoticeExited {
			return switchOffer(s, "restart", sameHarness)
		}
	}
	return offer{}
}

// switchOffer offers to switch from a session to a harness, if that harness is installed.
func switchOffer(s *session.Session, verb, name string) offer {
	entry, err := ownerOf(s).findInstalled(name)
	if err != nil {
		return offer{}
	}
	params := &api.SwitchParams{StartParams: api.StartParams{Harness: name}}
	if name == s.Info().Name {
		params.Model = s.Spec().Model
	}
	return offer{label: verb + " " + entry.Info().Title, switchTo: params}
}

// freshStartOffer offers a new conversation in the same harness.
func freshStartOffer(s *session.Session) offer {
	o := switchOffer(s, "start afresh in", s.Info().Name)
	if o.switchTo != nil {
		o.switchTo.Fresh = true
	}
	return o
}

// successors names the harnesses that could take over from a session: first the
// user's failover list, then every agent. A shell has no successors.
func successors(s *session.Session) []string {
	if s.Info().IsPerson {
		return nil
	}
	owner := ownerOf(s)
	names := slices.Clone(owner.Config.Watchdog.Failover)
	for _, entry := range owner.Catalog() {
		if info := entry.Info(); !info.IsPerson {
			names = append(names, info.Name)
		}
	}
	return names
}

// firstAvailable returns the first of the named harnesses that is installed, is
// not at a usage limit and is not the session's own. It returns "" if there is none.
func (sup *Supervisor) firstAvailable(s *session.Session, names []string) string {
	owner := ownerOf(s)
	for _, name := range names {
		entry, err := owner.findInstalled(name)
		if err != nil {
			continue
		}
		canonical := entry.Info().Name
		if canonical != s.Info().Name && !sup.isLimited(canonical) {
			return canonical
		}
	}
	return ""
}

func (sup *Supervisor) isLimited(harness string) bool {
	sup.mu.Lock()
	defer sup.mu.Unlock()
	return time.Now().Before(sup.limitedUntil[harness])
}

// Accept takes the offer of the session's notice. If kind is set, it refuses a
// notice of another kind, since the notice may have changed as the user pressed the key.
func (sup *Supervisor) Accept(ctx context.Context, caller *Caller, kind api.NoticeKind) (api.Session, error) {
	if err := caller.Call.Actor.MustBePerson("take a session's offer"); err != nil {
		return api.Session{}, err
	}
	s := sup.Session()
	if s == nil {
		return api.Session{}, ErrNoSession
	}

	var accepted offer
	if notice := s.View().Notice; notice != nil && (kind == "" || kind == notice.Kind) {
		accepted = sup.offerFor(s, notice.Kind)
	}
	switch {
	case accepted.label == "":
		return api.Session{}, fault.New(fault.Conflict, "nothing is on offer now").Try("run `stepseal session list`")
	case accepted.isSplit:
		_, err := sup.SplitTask(ctx, caller.Call, 0)
		return sup.View(s), err
	case accepted.switchTo == nil:
		s.DelayCompaction()
		return sup.View(s), nil
	}
	// Only s may be replaced, because another window may have taken the same offer.
	switched, err := sup.switchFrom(ctx, caller, *accepted.switchTo, s)
	return switched.Session, err
}

// SplitTask is [conversation.Split] for the worktree's task. It also withdraws the
// session's offer of a new task.
func (sup *Supervisor) SplitTask(ctx context.Context, call *control.Call, from record.ID) (view.Task, error) {
	created, err := conversation.Split(ctx, sup.ctl, call, from)
	if s := sup.RunningSession(); s != nil {
		s.UpdateNewTaskOffer(ctx)
	}
	return created, err
}

// onLimit notes that a session's harness is at its usage limit, and fails over if
// the user has configured that. A harness is skipped until its limit ends, so
// failover never loops through a list of exhausted harnesses.
func (sup *Supervisor) onLimit(s *session.Session) {
	until := s.View().Reset
	if time.Until(until) <= 0 {
		until = time.Now().Add(defaultLimitTime)
	}
	sup.mu.Lock()
	sup.limitedUntil[s.Info().Name] = until
	sup.mu.Unlock()

	owner := ownerOf(s)
	ctx := sup.shared.Lifetime
	if owner.Config.Watchdog.OnLimit != config.SwitchOnLimit || ctx.Err() != nil {
		return
	}
	// The switch runs in the background, because it waits for s to stop.
	sup.shared.Workers.Go(func() {
		next := sup.firstAvailable(s, owner.Config.Watchdog.Failover)
		if next == "" {
			return
		}
		params := api.SwitchParams{StartParams: api.StartParams{Harness: next}}
		if _, err := sup.switchFrom(ctx, owner, params, s); err != nil {
			log.Printf("fail over to %s: %v", next, err)
		}
	})
}
