package unattended

import (
	"slices"
	"testing"

	"github.com/stepseal/stepseal/handoff/contract"
)

func (r *runReport) routes() []contract.Route {
	var routes []contract.Route
	for _, round := range r.Rounds.Rounds {
		routes = append(routes, round.Route)
	}
	return routes
}

const (
	twoRoutes = `
[[route]]
use = "dear"
success = 0.8
[[route]]
use = "cheap"
success = 0.5
minutes = 10
trials = 40
`
	prices = "[price.dear]\ninput = 10\ncached = 1\noutput = 50\n[price.cheap]\ninput = 1\ncached = 0.1\noutput = 5"
)

func TestARouteIsKeptUntilItsPhaseEndsFailsOrBecomesRisky(t *testing.T) {
	p := newProject(t, "", withCheck("s1"), withCheck("s2"), withCheck("s3", "--risk", "high"), withCheck("s4", "--phase", "docs"))
	p.defineAgent("cheap", `[ $STEPSEAL_STEP = s1 ] || echo done >src/$STEPSEAL_STEP`)
	for _, name := range []string{"dear", "careful"} {
		p.defineAgent(name, finishesStep)
	}
	p.defineAgent("judge", passesAudit)
	p.Configure(prices)
	p.writePolicy(twoRoutes + "[[route]]\nuse = \"careful\"\nrisk = \"high\"\n[[route]]\nrole = \"auditor\"\nuse = \"judge\"\nrisk = \"high\"\n")
	r := p.startRun()(0, rejected, rejected, sealed, sealed, sealed, sealed)
	if want := []contract.Route{"cheap", "cheap", "dear", "dear", "careful", "cheap"}; !slices.Equal(r.routes(), want) {
		t.Errorf("the routes were %v, want %v", r.routes(), want)
	}
	p.wantSteps("verified", "verified", "verified, audited", "verified")
}

func TestPolicyCanRequireAnotherHarnessToAuditHighRisk(t *testing.T) {
	p := newProject(t, "", withCheck("s1", "--risk", "high"), withCheck("s2"))
	p.defineAgent("both", `if [ $STEPSEAL_ROLE = auditor ]; then `+passesAudit+`; else `+finishesStep+`; fi`)
	p.writePolicy(`high_risk_auditor = "other-harness"`)
	p.startRun("--executor", "both:small", "--auditor", "both:large")(4, held, sealed)
	p.wantSteps("pending", "verified, audited")
}

func TestRouteExplainShowsTheArithmeticOfATrustedPolicy(t *testing.T) {
	p := newProject(t, "", withCheck("s1"), withCheck("s2"))
	p.defineAgent("cheap", finishesStep)
	p.defineAgent("dear", finishesStep)
	p.Configure(prices)
	p.Write(".stepseal/policy.toml", "version = 1\n"+twoRoutes+"succes = 1\n")
	p.wantRefusal(2, `policy.toml:11: unknown key "route.succes"`, "trust")
	p.Write(".stepseal/policy.toml", "version = 1\n"+twoRoutes)
	p.wantRefusal(4, "stepseal trust", "run")
	p.Must("trust")
	p.wantRefusal(2, "not a risk", "route", "explain", "--risk", "some")
	out := p.Must("route", "explain")
	p.wantIn(out, "dear (hypothesis)", "($0.11 + $0.20) / 0.5 success", "2 × $0.62 + $0.05", "→ cheap (measured in 40 trials)")
}

func TestOrdinaryRoundsAreShownAndThenLearnedOnRequest(t *testing.T) {
	p := newProject(t, "", withCheck("s1"), withCheck("s2"))
	p.defineAgent("dear", `echo '{"cost_usd":2}'; echo wrong >src/$STEPSEAL_STEP`)
	p.defineAgent("cheap", `echo done >src/$STEPSEAL_STEP; echo '{"cost_usd":0.05}'`)
	p.writePolicy("failures = 1\n[[route]]\nuse = 'dear'\n[[route]]\nuse = 'cheap'\n")
	p.wantRefusal(2, "no round", "route", "learn")
	p.startRun()(0, rejected, sealed, sealed)

	p.Must("task", "create", "--title", "Next", "--objective", "More work")
	p.wantIn(p.Must("route", "explain"), "0 of 1 round sealed", "2 of 2 rounds sealed", "$0.05 each", "→ dear (hypothesis)")
	p.wantIn(p.Must("route", "learn"), "nothing new")
	p.wantRefusal(4, "not changed", "route", "learn", "--min-rounds", "1")
	p.Must("route", "learn", "--min-rounds", "1", "--yes")
	p.wantIn(p.Must("route", "explain"), "→ cheap (measured in 2 rounds)")
}
