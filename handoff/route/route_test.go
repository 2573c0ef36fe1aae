package route

import (
	"math"
	"strings"
	"testing"

	"github.com/stepseal/stepseal/handoff/contract"
)

func parse(t *testing.T, text string) Policy {
	t.Helper()
	p, err := Parse("policy.toml", []byte("version = 1\n"+text))
	if err != nil {
		t.Fatal(err)
	}
	return p
}

func TestAMistakeIsRefusedWithItsLine(t *testing.T) {
	for text, want := range map[string]string{
		"":                              ":1: version must be 1",
		"\nversion = 2":                 ":2: version must be 1",
		"version = 1\nfailures = 0":     ":2: failures",
		"version = 1\nfailures = 'two'": ":2: ",
		"version = 1\n[weights]\ncold_start = nan":                                          ":3: cold_start",
		"version = 1\nhigh_risk_auditor = 'strict'":                                         ":2: high_risk_auditor",
		"version = 1\n[[route]]\nuse = 'a'\nsuccess = 1\n[[route]]\nuse = 'b'\nsuccess = 0": ":7: success",
		"version = 1\n[[route]]\nphase = 'a'\n[[route]]\nuse = 'b'":                         ":2: use",
		"version = 1\n[[route]]\nuse = 'a'\nrole = 'boss'":                                  ":4: role",
		"version = 1\n[[route]]\nuse = 'a'\nmodel = 'b'":                                    `:4: unknown key "route.model"`,
	} {
		if _, err := Parse("policy.toml", []byte(text)); err == nil || !strings.Contains(err.Error(), "policy.toml"+want) {
			t.Errorf("%q: got %v, want %q", text, err, want)
		}
	}
}

// Both routes cost $1 an attempt and $0.90 to start cold, and differ in success.
const twoRoutes = `
[weights]
dollars_per_minute = 0.1
[workload]
input = 100000
cached = 0
output = 0
context = 100000
[[route]]
use = "a:m"
success = 0.5
[[route]]
use = "b:m"
success = 0.8
minutes = 2
`

var twoRoutePrices = Prices{"m": {Input: 10, Cached: new(1.0)}}

func TestExpectedDollarsComeFromPriceSuccessLatencyAndColdStart(t *testing.T) {
	a := parse(t, twoRoutes).Advise(Request{Role: contract.Executor, Steps: 3, Warm: "a:m"}, twoRoutePrices)
	for i, want := range []float64{3 * 1 / 0.5, 3*(1+0.2)/0.8 + 0.9} {
		if got := a.Options[i].Cost.Total; math.Abs(got-want) > 1e-9 {
			t.Errorf("%s is expected to cost %v, want %v", a.Options[i].Use, got, want)
		}
	}
}

func TestASwitchMustGainMoreThanItsColdStart(t *testing.T) {
	for _, c := range []struct {
		name string
		q    Request
		want contract.Route
	}{
		{"$0.50 does not beat $0.90", Request{Steps: 1, Warm: "a:m"}, "a:m"},
		{"$1.00 does", Request{Steps: 2, Warm: "a:m"}, "b:m"},
		{"but not with a larger context", Request{Steps: 2, Warm: "a:m", Context: 200_000}, "a:m"},
		{"with nothing warm, both start cold", Request{Steps: 1}, "b:m"},
		{"a route that is out is not offered", Request{Steps: 9, Unavailable: map[contract.Route]string{"b:m": "limited"}}, "a:m"},
	} {
		c.q.Role = contract.Executor
		if a := parse(t, twoRoutes).Advise(c.q, twoRoutePrices); a.Choice != c.want {
			t.Errorf("%s: %s", c.name, a.Summary())
		}
	}
}

func TestAnUnknownPriceIsNotTakenForFree(t *testing.T) {
	p := parse(t, twoRoutes)
	prices := Prices{"a:m": {Input: 1000}}
	for warm, want := range map[contract.Route]contract.Route{"": "a:m", "a:m": "a:m", "b:m": "b:m"} {
		a := p.Advise(Request{Role: contract.Executor, Warm: warm}, prices)
		if a.Choice != want || !strings.Contains(a.Why, "without a price for b:m") || a.Options[1].Cost != nil {
			t.Errorf("with %q warm: %s", warm, a.Summary())
		}
	}
}

func TestTheClosestEntriesWin(t *testing.T) {
	p := parse(t, `route = [{use = "any"}, {use = "tests", phase = "Test"}, {use = "risky", risk = "High"},
		{use = "both", phase = "deploy", risk = "high"}, {use = "judge", role = "Auditor", risk = "high"}]`)
	for want, q := range map[contract.Route]Request{
		"any":   {Role: contract.Executor, Phase: "deploy"},
		"tests": {Role: contract.Executor, Phase: "test", Risk: "low"},
		"risky": {Role: contract.Executor, Phase: "test", Risk: "high"},
		"both":  {Role: contract.Executor, Phase: "deploy", Risk: "high"},
		"judge": {Role: contract.Auditor, Risk: "high"},
		"":      {Role: contract.Auditor},
	} {
		if a := p.Advise(q, nil); a.Choice != want {
			t.Errorf("%+v: got %s, want %q", q, a.Summary(), want)
		}
	}
}

func TestDistance(t *testing.T) {
	for _, c := range []struct {
		need Separation
		a, b contract.Route
		want bool
	}{
		{Any, "a", "a", true},
		{OtherHarness, "a:x", "a:y", false},
		{OtherHarness, "a:x", "b:x", true},
		{OtherModel, "a:x", "a:y", true},
		{OtherModel, "a:x", "b:provider/x", false},
		{OtherModel, "a", "a:y", false},
	} {
		if c.need.Allows(c.a, c.b) != c.want {
			t.Errorf("%s between %s and %s is not %v", c.need, c.a, c.b, c.want)
		}
	}
}

func TestMeasuredDollarsNeedNoPrice(t *testing.T) {
	const dear = "[[route]]\nuse = 'dear'\nsuccess = 0.1\ndollars = 5.0\n"
	const cheap = "[[route]]\nuse = 'cheap'\nsuccess = 0.9\ndollars = 0.05\n"
	const unknown = "[[route]]\nuse = 'unknown'\n"
	const rival = "[[route]]\nuse = 'rival'\nsuccess = 0.9\ndollars = 0.04\n"
	prices := Prices{"rival": {Input: 10, Cached: new(1.0)}}
	for _, c := range []struct {
		name, policy string
		warm, want   contract.Route
	}{
		{"both are measured", dear + cheap, "", "cheap"},
		{"the dear one is warm", dear + cheap, "dear", "cheap"},
		{"a third has no figures", dear + unknown + cheap, "", "cheap"},
		{"the one with no figures is warm", dear + unknown + cheap, "unknown", "unknown"},
		{"having no price does not save a cold start", cheap + rival, "", "rival"},
	} {
		a := parse(t, c.policy).Advise(Request{Role: contract.Executor, Warm: c.warm}, prices)
		if explained := a.Explain(); a.Choice != c.want {
			t.Errorf("%s: %s\n%s", c.name, a.Summary(), strings.Join(explained, "\n"))
		}
	}
}
