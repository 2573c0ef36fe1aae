package host

import (
	"context"
	"log"
	"slices"
	"time"

	"github.com/stepseal/stepseal/handoff/fault"
	"github.com/stepseal/stepseal/session"
	"github.com/stepseal/stepseal/session/api"
	"github.com/stepseal/stepseal/session/catalog"
	"github.com/stepseal/stepseal/session/config"
)

// unknownLimit is how long a harness counts as limited if it did not say.
const unknownLimit = time.Hour

// offer is what one key does about a notice: a switch, or else putting off a compaction.
type offer struct {
	label string
	to    *api.SwitchParams
}

// view describes a session, with the offer of its notice.
func (b *bench) view(s *session.Session) api.Session {
	v := s.View()
	if v.Notice != nil {
		v.Notice.Offer = b.offer(s, v.Notice.Kind).label
	}
	return v
}

// owner is a request on behalf of the person who opened a session.
func (b *bench) owner(s *session.Session) *request {
	spec := s.Spec()
	spec.Call.Harness = s.Info().Name
	return &request{call: &spec.Call, bench: b, config: spec.Config, dir: spec.Dir}
}

func (b *bench) offer(s *session.Session, kind api.NoticeKind) offer {
	r := b.owner(s)
	spec := s.Spec()
	to := func(verb, name string, fresh bool) offer {
		entry, err := r.installed(name)
		if err != nil {
			return offer{}
		}
		params := &api.SwitchParams{StartParams: api.StartParams{Harness: name}, Fresh: fresh}
		if name == s.Info().Name {
			params.Model = spec.Model
		}
		return offer{verb + " " + entry.Info().Title, params}
	}
	switch kind {
	case api.NoticeCompactSoon:
		return offer{label: "put it off"}
	case api.NoticeFull:
		return to("start afresh in", s.Info().Name, true)
	case api.NoticeFailedLaunch:
		return to("go back to", s.WayBack(), false)
	case api.NoticeLost:
		if r.resumable(spec.Harness).ID == "" {
			return to("start afresh in", s.Info().Name, true)
		}
		return to("resume", s.Info().Name, false)
	case api.NoticeExited, api.NoticeLimit, api.NoticeQuota:
		names := slices.Clone(spec.Config.Watchdog.Failover)
		for _, entry := range r.catalog() {
			if !entry.Info().Person {
				names = append(names, entry.Info().Name)
			}
		}
		if name := b.available(r, s, names); name != "" && !s.Info().Person {
			return to("switch to", name, false)
		}
		if kind == api.NoticeExited {
			return to("restart", s.Info().Name, false)
		}
	}
	return offer{}
}

// available is the first of names that could take over from s now, or none.
func (b *bench) available(r *request, s *session.Session, names []string) string {
	b.mu.Lock()
	defer b.mu.Unlock()
	for _, name := range names {
		entry, err := r.installed(name)
		if err == nil && entry.Info().Name != s.Info().Name && time.Now().After(b.limited[entry.Info().Name]) {
			return entry.Info().Name
		}
	}
	return ""
}

func (r *request) installed(name string) (catalog.Harness, error) {
	entry, err := r.catalog().Find(name)
	if err == nil {
		entry.Command, err = entry.Resolve(r.call.Env, r.dir)
	}
	return entry, err
}

// accept takes the offer of the session's notice. The kind guards against a
// notice that changed under the user's finger.
func (h *Host) accept(ctx context.Context, r *request, kind api.NoticeKind) (api.Session, error) {
	s, err := r.session("take a session's offer")
	if err != nil {
		return api.Session{}, err
	}
	notice := r.bench.view(s).Notice
	if notice == nil || notice.Offer == "" || kind != "" && kind != notice.Kind {
		return api.Session{}, fault.New(fault.Conflict, "nothing is on offer now").Try("run `stepseal session list`")
	}
	if o := r.bench.offer(s, notice.Kind); o.to != nil {
		r.replacing = s // Another window may have taken the same offer.
		switched, err := h.switchSession(ctx, r, *o.to)
		return switched.Session, err
	}
	s.PutOff()
	return r.bench.view(s), nil
}

// limitHit fails over, if the user opted in. A harness is passed over until its
// own limit has ended, so a list of exhausted ones is never gone round twice.
func (h *Host) limitHit(b *bench, s *session.Session) {
	until := s.View().Reset
	if time.Until(until) <= 0 {
		until = time.Now().Add(unknownLimit)
	}
	b.mu.Lock()
	b.limited[s.Info().Name] = until
	b.mu.Unlock()
	r := b.owner(s)
	next := b.available(r, s, r.config.Watchdog.Failover)
	if r.config.Watchdog.OnLimit != config.SwitchOnLimit || next == "" || h.life.Err() != nil {
		return
	}
	h.workers.Go(func() {
		r.replacing = s
		if _, err := h.switchSession(h.life, r, api.SwitchParams{StartParams: api.StartParams{Harness: next}}); err != nil {
			log.Printf("fail over to %s: %v", next, err)
		}
	})
}
