package trial

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"github.com/stepseal/stepseal/handoff/contract"
	"github.com/stepseal/stepseal/session/catalog"
	"github.com/stepseal/stepseal/session/round"
)

// Routes say who works in each arm.
type Routes struct {
	Fixed           contract.Route            `toml:"fixed"`
	Planner         contract.Route            `toml:"planner"`
	Auditor         contract.Route            `toml:"auditor"`
	Phases          map[string]contract.Route `toml:"phases"`
	HighRiskAuditor contract.Route            `toml:"high_risk_auditor"`
}

// each replaces every route that is set. The fixed one comes first, so that it
// takes the blame when it is also another's default.
func (r *Routes) each(change func(key string, use contract.Route) (contract.Route, error)) (err error) {
	for _, named := range []struct {
		key string
		use *contract.Route
	}{{"fixed", &r.Fixed}, {"planner", &r.Planner}, {"auditor", &r.Auditor}, {"high_risk_auditor", &r.HighRiskAuditor}} {
		if *named.use != "" && err == nil {
			*named.use, err = change("routes."+named.key, *named.use)
		}
	}
	for _, phase := range slices.Sorted(maps.Keys(r.Phases)) {
		if err == nil {
			r.Phases[phase], err = change("routes.phases."+phase, r.Phases[phase])
		}
	}
	return err
}

func (s *Suite) validateRoutes() error {
	r := &s.Routes
	if r.Fixed == "" {
		return s.refuse("routes.fixed", `fixed under [routes] must name the route to compare with, like "codex"`)
	}
	r.Planner, r.Auditor = cmp.Or(r.Planner, r.Fixed), cmp.Or(r.Auditor, r.Fixed)
	if r.HighRiskAuditor == r.Auditor {
		return s.refuse("routes.high_risk_auditor", "high_risk_auditor must differ from the auditor, %s", r.Auditor)
	}
	return nil
}

// canonical puts a harness's stored name in place of an alias.
func canonical(known catalog.Catalog, use contract.Route) (contract.Route, error) {
	entry, err := known.Find(strings.TrimSpace(use.Harness()))
	if err != nil {
		return use, err
	}
	return contract.RouteOf(entry.Info().Name, strings.TrimSpace(use.Model())), nil
}

// nameRoutes refuses a harness that is not known.
func (t *Trial) nameRoutes() error {
	known := catalog.New(t.Env, t.Config)
	err := t.suite.Routes.each(func(key string, use contract.Route) (contract.Route, error) {
		use, err := canonical(known, use)
		return use, t.suite.blame(key, err)
	})
	return cmp.Or(err, t.suite.validateRoutes())
}

// vetRoutes refuses a route that the chosen arms need, and that cannot work
// here or cannot be kept to the budget.
func (t *Trial) vetRoutes() error {
	needed := t.routes()
	return t.suite.Routes.each(func(key string, use contract.Route) (contract.Route, error) {
		if !slices.Contains(needed, use) {
			return use, nil
		}
		needs, err := round.Needs(t.Env, t.Config, use)
		if _, priced := t.Config.Price.For(use); needs.Unpriced && !priced && t.suite.Limits.Budget > 0 {
			return use, t.suite.refuse(key, "%s reports no cost, so budget_usd cannot be kept; give it a price under [price.%q]", use, use)
		}
		t.probes = t.probes || t.Config.Run.Probe && !needs.Scripted
		return use, t.suite.blame(key, err)
	})
}

// routes are those that the chosen arms use.
func (t *Trial) routes() []contract.Route {
	var routes []contract.Route
	for _, e := range t.suite.Routes.policy(slices.Max(t.Arms)).Entries {
		routes = append(routes, e.Use)
	}
	slices.Sort(routes)
	return slices.Compact(routes)
}
