package trial

import (
	"cmp"
	"slices"
	"strings"

	"github.com/stepseal/stepseal/handoff/contract"
	"github.com/stepseal/stepseal/session/catalog"
	"github.com/stepseal/stepseal/session/round"
)

// Routes is the suite's [routes] table, which says who works in each arm.
type Routes struct {
	Fixed           contract.Route            `toml:"fixed"`
	Planner         contract.Route            `toml:"planner"`
	Auditor         contract.Route            `toml:"auditor"`
	Phases          map[string]contract.Route `toml:"phases"`
	HighRiskAuditor contract.Route            `toml:"high_risk_auditor"`
}

// replaceEach replaces every route that is set with what replace returns, and
// stops at the first error. The fixed route comes first, so that an error points
// at its line even when the planner and the auditor default to it.
func (r *Routes) replaceEach(replace func(key string, use contract.Route) (contract.Route, error)) error {
	fields := []struct {
		key string
		use *contract.Route
	}{
		{"routes.fixed", &r.Fixed},
		{"routes.planner", &r.Planner},
		{"routes.auditor", &r.Auditor},
		{"routes.high_risk_auditor", &r.HighRiskAuditor},
	}
	for _, field := range fields {
		if *field.use == "" {
			continue
		}
		use, err := replace(field.key, *field.use)
		if err != nil {
			return err
		}
		*field.use = use
	}

	for _, phase := range r.sortedPhases() {
		use, err := replace("routes.phases."+phase, r.Phases[phase])
		if err != nil {
			return err
		}
		r.Phases[phase] = use
	}
	return nil
}

// validateRoutes checks the [routes] table and fills in its defaults.
func (s *Suite) validateRoutes() error {
	routes := &s.Routes
	if routes.Fixed == "" {
		return s.keyError("routes.fixed", `fixed under [routes] must name the route to compare with, like "codex"`)
	}
	routes.Planner = cmp.Or(routes.Planner, routes.Fixed)
	routes.Auditor = cmp.Or(routes.Auditor, routes.Fixed)
	if routes.HighRiskAuditor == routes.Auditor {
		return s.keyError("routes.high_risk_auditor", "high_risk_auditor must differ from the auditor, %s", routes.Auditor)
	}
	return nil
}

// canonicalRoute replaces a harness alias with the harness's own name. If the
// harness is unknown, it returns the route unchanged, with an error.
func canonicalRoute(harnesses catalog.Catalog, use contract.Route) (contract.Route, error) {
	entry, err := harnesses.Find(strings.TrimSpace(use.Harness()))
	if err != nil {
		return use, err
	}
	return contract.RouteOf(entry.Info().Name, strings.TrimSpace(use.Model())), nil
}

// canonicalizeRoutes replaces the aliases in the suite's routes, and fails on an unknown harness.
func (t *Trial) canonicalizeRoutes() error {
	harnesses := catalog.New(t.Env, t.Config)
	err := t.suite.Routes.replaceEach(func(key string, use contract.Route) (contract.Route, error) {
		use, err := canonicalRoute(harnesses, use)
		return use, t.suite.wrapKeyError(key, err)
	})
	if err != nil {
		return err
	}
	return t.suite.validateRoutes() // Two routes that were spelled differently may now be equal.
}

// checkRoutesUsable fails if a route of the chosen arms cannot work on this
// machine, or cannot be kept to the budget. It also sets t.paidProbes.
func (t *Trial) checkRoutesUsable() error {
	used := t.usedRoutes()
	return t.suite.Routes.replaceEach(func(key string, use contract.Route) (contract.Route, error) {
		if !slices.Contains(used, use) {
			return use, nil
		}
		needs, err := round.RouteNeeds(t.Env, t.Config, use)
		if err != nil {
			return use, t.suite.wrapKeyError(key, err)
		}
		_, hasPrice := t.Config.Price.For(use)
		if t.suite.Limits.Budget > 0 && needs.Unpriced && !hasPrice {
			return use, t.suite.keyError(key,
				"%s reports no cost, so budget_usd cannot be kept; give it a price under [price.%q]", use, use)
		}
		if t.Config.Run.Probe && !needs.Scripted {
			t.paidProbes = true
		}
		return use, nil
	})
}

// usedRoutes returns the routes that the chosen arms use, sorted.
func (t *Trial) usedRoutes() []contract.Route {
	var routes []contract.Route
	for _, entry := range t.suite.Routes.policy(slices.Max(t.Arms)).Entries {
		routes = append(routes, entry.Use)
	}
	slices.Sort(routes)
	return slices.Compact(routes)
}
