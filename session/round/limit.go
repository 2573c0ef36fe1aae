package round

import (
	"cmp"
	"context"
	"time"

	"github.com/stepseal/stepseal/handoff/contract"
	"github.com/stepseal/stepseal/session/config"
)

// A limit whose end is not known is tried again after waits that double.
const (
	firstWait   = time.Minute
	longestWait = 30 * time.Minute
)

func (r *Run) limit(name contract.Route, reset time.Time) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.limited[name] = cmp.Or(reset, time.Now().Add(longestWait))
}

func (r *Run) limitOf(name contract.Route) string {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.ask.OnLimit == config.SwitchOnLimit && time.Now().Before(r.limited[name]) {
		return "it is at a usage limit"
	}
	return ""
}

// standIn is the route that takes over an errand at a usage limit, if there is one.
func (r *Run) standIn(t errand) contract.Route {
	bar := func(name contract.Route) string {
		if t.bar != nil && t.bar(name) != "" {
			return t.bar(name)
		}
		return r.limitOf(name)
	}
	if choice := r.choose(t.question, bar).Choice; choice != "" {
		return choice
	}
	for _, name := range r.failover() {
		if r.out[name] == "" && bar(name) == "" {
			return name
		}
	}
	return ""
}

func (r *Run) failover() []contract.Route {
	var routes []contract.Route
	for _, name := range r.Config.Watchdog.Failover {
		if r.ask.OnLimit == config.SwitchOnLimit {
			routes = append(routes, r.canonical(contract.Route(name)))
		}
	}
	return routes
}

func (p *pass) await(ctx context.Context, t errand, reset time.Time, times int) error {
	backoff := func(first time.Duration) time.Duration { return min(first<<min(times, 12), longestWait) }
	wait := max(time.Until(reset), backoff(time.Second))
	if reset.IsZero() {
		wait = backoff(firstWait)
	}
	p.doing(t.duty, t.route, "at a usage limit; waiting"+until(time.Now().Add(wait)))
	select {
	case <-time.After(wait):
		return nil
	case <-ctx.Done():
		return ctx.Err()
	}
}

func until(reset time.Time) string {
	if reset.IsZero() {
		return ""
	}
	return " until " + reset.Local().Format("Jan 2 15:04")
}
