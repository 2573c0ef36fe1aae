package round

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/stepseal/stepseal/handoff/contract"
	"github.com/stepseal/stepseal/handoff/fault"
	"github.com/stepseal/stepseal/handoff/route"
	"github.com/stepseal/stepseal/session/api"
	"github.com/stepseal/stepseal/session/config"
)

// router chooses a route for each role, from those that the policy offers and
// this machine can run. Once rounds have started, only limitedUntil changes.
type router struct {
	resolver
	policy    route.Policy     // the user's policy, with the run's own routes pinned and aliases resolved
	preferred contract.Route   // the first choice for a role that has no route; see [Options.DefaultExecutor]
	onLimit   string           // what to do at a usage limit
	failover  []contract.Route // the routes to switch to after those of the policy
	prices    route.Prices
	workers   map[contract.Route]*worker // the routes that can be used
	unusable  map[contract.Route]string  // the routes that cannot, with the reason

	// mu guards limitedUntil. Take no other lock while holding it.
	mu           sync.Mutex
	limitedUntil map[contract.Route]time.Time // when each route's usage limit is expected to end
}

// A routeFilter returns the reason why a route must not be used, or "" if it may be.
type routeFilter func(contract.Route) string

// newRouter fails if a route that params names cannot be used. An unusable route
// in the policy is only left out, because a shared policy may name harnesses that
// this machine lacks.
func newRouter(s Options, params api.RunParams) (*router, error) {
	r := &router{
		resolver:     newResolver(s.Call.Env, s.Config, s.Call.Worktree.Root),
		policy:       s.Policy,
		preferred:    s.DefaultExecutor,
		onLimit:      params.OnLimit,
		prices:       s.Config.Price,
		workers:      map[contract.Route]*worker{},
		unusable:     map[contract.Route]string{},
		limitedUntil: map[contract.Route]time.Time{},
	}
	pins := []route.Entry{
		{Role: contract.Planner, Use: params.Planner},
		{Role: contract.Executor, Use: params.Executor},
		{Role: contract.Auditor, Use: params.Auditor},
	}
	for _, pin := range pins {
		if pin.Use == "" {
			continue
		}
		if _, err := r.resolveRoute(pin.Use); err != nil {
			return nil, err
		}
		r.policy = r.policy.Pin(pin.Role, pin.Use)
	}
	r.useDefaultFor(contract.Executor)

	r.policy.Entries = slices.Clone(r.policy.Entries) // Do not modify the caller's policy.
	for i := range r.policy.Entries {
		entry := &r.policy.Entries[i]
		entry.Use = r.canonicalRoute(entry.Use)
		r.register(entry.Use)
	}
	if r.onLimit == config.SwitchOnLimit {
		for _, alias := range s.Config.Watchdog.Failover {
			name := r.canonicalRoute(contract.Route(alias))
			r.failover = append(r.failover, name)
			r.register(name)
		}
	}
	return r, nil
}

// register adds a route to workers, or to unusable.
func (r *router) register(name contract.Route) {
	w, err := r.resolveRoute(name)
	if err != nil {
		r.unusable[name] = err.Error()
		return
	}
	r.workers[name] = w
}

// useDefaultFor gives a role the default route, unless the role already has a route.
func (r *router) useDefaultFor(role contract.AgentRole) {
	if r.hasRole(role) {
		return
	}
	if w := r.firstUsable(r.preferred); w != nil {
		r.policy = r.policy.Pin(role, w.route)
		r.workers[w.route] = w
	}
}

// hasRole reports whether the policy has any route for a role, usable or not.
func (r *router) hasRole(role contract.AgentRole) bool { return r.policy.HasRole(role) }

func (r *router) sortedWorkers() []*worker {
	return slices.SortedFunc(maps.Values(r.workers), func(a, b *worker) int { return cmp.Compare(a.route, b.route) })
}

// choose asks the policy for a route. It leaves out the routes that are unusable,
// and those that filter rejects. filter may be nil.
func (r *router) choose(query route.Request, filter routeFilter) route.Advice {
	query.Unavailable = map[contract.Route]string{}
	for _, entry := range r.policy.Entries {
		if entry.Role != query.Role {
			continue
		}
		reason := r.unusable[entry.Use]
		if reason == "" && filter != nil {
			reason = filter(entry.Use)
		}
		if reason != "" {
			query.Unavailable[entry.Use] = reason
		}
	}
	return r.policy.Advise(query, r.prices)
}

// checkRolesFilled fails if there is no executor, or if a role has routes and none of them is usable.
func (r *router) checkRolesFilled() error {
	if !r.hasRole(contract.Executor) {
		return fault.New(fault.Failed, "no harness with a headless mode is installed").Try("`stepseal doctor` says how to install one")
	}
	for _, role := range []contract.AgentRole{contract.Planner, contract.Executor, contract.Auditor} {
		hasUsableRoute := slices.ContainsFunc(r.policy.Entries, func(entry route.Entry) bool {
			return entry.Role == role && r.unusable[entry.Use] == ""
		})
		if r.hasRole(role) && !hasUsableRoute {
			return noRouteError(r.choose(route.Request{Role: role}, nil))
		}
	}
	return nil
}

// checkAllPriced fails if some route's cost in dollars could not be known.
func (r *router) checkAllPriced() error {
	for _, w := range r.sortedWorkers() {
		if _, hasPrice := r.prices.For(w.route); w.needs.Unpriced && !hasPrice {
			return fault.New(fault.Usage, "%s reports no cost, so a budget in dollars cannot be kept", w.route).
				Try(missingPriceHint, w.route)
		}
	}
	return nil
}

func noRouteError(advice route.Advice) error {
	details := append([]string{advice.Describe()}, advice.Explain()...)
	return fault.New(fault.Failed, "there is no route for the %s", strings.Join(details, "; ")).
		Try("name one with --%s, or in .stepseal/policy.toml", advice.Role)
}

// executorQuery describes a step to the policy. It counts the unfinished steps of
// the same phase and risk, because they would share the cost of a new session.
func executorQuery(task *contract.Contract, step *contract.Step) route.Request {
	query := route.Request{Role: contract.Executor, Phase: step.Phase, Risk: step.Risk}
	for _, other := range task.Steps {
		if other.IsUnfinished() && other.Phase == step.Phase && isSameRisk(other.Risk, step.Risk) {
			query.Steps++
		}
	}
	return query
}

// isSameRisk treats an empty risk as low.
func isSameRisk(a, b string) bool { return (a == contract.HighRisk) == (b == contract.HighRisk) }

// auditRequest returns the request to audit a step, without its folder and prompt,
// or false if the policy allows no auditor. The policy may require that the auditor
// of a high-risk step differ from its executor. An empty executor allows any auditor.
func (r *router) auditRequest(step *contract.Step, executor contract.Route) (request, bool) {
	query := route.Request{Role: contract.Auditor, Phase: step.Phase, Risk: step.Risk}
	filter := func(auditor contract.Route) string {
		rule := r.policy.HighRiskAuditor
		if step.Risk == contract.HighRisk && executor != "" && !rule.Allows(auditor, executor) {
			return fmt.Sprintf("a high-risk step by %s needs an %s auditor", executor, rule)
		}
		return ""
	}
	auditor := r.choose(query, filter).Choice
	return request{role: contract.Auditor, route: auditor, query: query, filter: filter}, auditor != ""
}
