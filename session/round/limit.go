package round

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"time"

	"github.com/stepseal/stepseal/handoff/contract"
	"github.com/stepseal/stepseal/handoff/fault"
	"github.com/stepseal/stepseal/handoff/route"
	"github.com/stepseal/stepseal/session/config"
)

// This file handles providers' usage limits. The run's own limit in dollars is in budget.go.

// If a limit's reset time is unknown, the waits between tries double from firstWait to longestWait.
const (
	firstWait   = time.Minute
	longestWait = 30 * time.Minute
)

// markLimited records that a route hit a usage limit. reset is zero if it is unknown.
func (r *router) markLimited(name contract.Route, reset time.Time) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.limitedUntil[name] = cmp.Or(reset, time.Now().Add(longestWait))
}

// limitReason is a [routeFilter] that rejects a route at a usage limit. It rejects
// nothing unless the user asked to switch routes at a limit.
func (r *router) limitReason(name contract.Route) string {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.onLimit == config.SwitchOnLimit && time.Now().Before(r.limitedUntil[name]) {
		return "it is at a usage limit"
	}
	return ""
}

// limitError returns an error if any route has ever hit a usage limit in this run.
func (r *router) limitError() error {
	r.mu.Lock()
	defer r.mu.Unlock()
	if len(r.limitedUntil) == 0 {
		return nil
	}
	first := slices.Min(slices.Collect(maps.Keys(r.limitedUntil)))
	return fault.New(fault.Failed, "%s is at a usage limit", first).Try("run the same command again later")
}

// fallbackRoute returns a route that is not at a usage limit and that filter
// accepts, or "" if there is none. It tries the policy, and then the failover list.
func (r *router) fallbackRoute(query route.Request, filter routeFilter) contract.Route {
	whyNot := func(name contract.Route) string {
		if filter == nil {
			return r.limitReason(name)
		}
		return cmp.Or(filter(name), r.limitReason(name))
	}
	if choice := r.choose(query, whyNot).Choice; choice != "" {
		return choice
	}
	for _, name := range r.failover {
		if r.unusable[name] == "" && whyNot(name) == "" {
			return name
		}
	}
	return ""
}

// getPastLimit does what --on-limit says after a turn hit a usage limit. It returns nil once req
// can be tried again. limitsHit is how many limits the same request has hit before.
func (rs *roundState) getPastLimit(ctx context.Context, req *request, turn turnResult, limitsHit int) error {
	reset := turn.usageLimit.Reset
	rs.router.markLimited(req.route, reset)
	if rs.router.onLimit == config.WaitOnLimit {
		req.resumeAfter(turn)
		return rs.waitOutLimit(ctx, *req, reset, limitsHit)
	}

	next := rs.router.fallbackRoute(req.query, req.filter)
	triedEveryRoute := limitsHit > len(rs.router.workers)
	if rs.router.onLimit == config.StopOnLimit || next == "" || triedEveryRoute {
		return fault.New(fault.Failed, "%s is at a usage limit%s (%s); no attempt was counted",
			req.route, untilText(reset), rs.ShortLine(turn.Problem)).
			Try("run again later, or with --on-limit wait, or with --on-limit switch and another route in the policy or in `failover`")
	}
	rs.logf("%s is at a usage limit, so %s carries on", req.route, next)
	req.route = next
	req.startAfresh()
	return nil
}

// waitOutLimit waits until a usage limit should have ended. earlierWaits is how
// often the same request has waited already.
func (rs *roundState) waitOutLimit(ctx context.Context, req request, reset time.Time, earlierWaits int) error {
	wait := backoff(firstWait, earlierWaits)
	if !reset.IsZero() {
		// The backoff prevents a busy loop if the provider keeps giving a time in the past.
		wait = max(time.Until(reset), backoff(time.Second, earlierWaits))
	}
	rs.showAgentActivity(req.role, req.route, "at a usage limit; waiting"+untilText(time.Now().Add(wait)))
	return sleep(ctx, wait)
}

func sleep(ctx context.Context, wait time.Duration) error {
	select {
	case <-time.After(wait):
		return nil
	case <-ctx.Done():
		return ctx.Err()
	}
}

// backoff doubles first the given number of times, up to longestWait.
func backoff(first time.Duration, doublings int) time.Duration {
	const maxDoublings = 12 // enough to reach longestWait from one second, without overflowing
	return min(first<<min(doublings, maxDoublings), longestWait)
}

// untilText returns a suffix like " until Jan 2 15:04", or "" for the zero time.
func untilText(reset time.Time) string {
	if reset.IsZero() {
		return ""
	}
	return " until " + reset.Local().Format("Jan 2 15:04")
}
