//go:build conformance

package conformance

import (
	"slices"
	"testing"

	"github.com/stepseal/stepseal/cmd/internal/mockmodel"
	"github.com/stepseal/stepseal/cmd/internal/rig"
	"github.com/stepseal/stepseal/handoff/contract"
	"github.com/stepseal/stepseal/session/trial"
)

const trialSuite = `
repeats = 1
[limits]
budget_usd = 5
timeout = "10m"
sandbox = "required"
[routes]
fixed = "claude"
phases.implement = "codex"
high_risk_auditor = "pi"
[price]
codex = { input = 2, cached = 0.2, output = 10 }
pi = { input = 1, cached = 0.1, output = 5 }

[[task]]
name = "part"
repo = "project"
objective = "Write the part"
check = "test -e part"
held_out = "tests"
accept = ["sh hidden.sh"]
[[task.step]]
title = "Write it"
phase = "implement"
risk = "high"
`

func TestTrialRunsEveryArmWithRealHarnesses(t *testing.T) {
	w := rig.New(t)
	claude := installers["claude-code"](t, w)
	codex := installers["codex"](t, w)
	pi := installers["pi"](t, w)
	const secret = "the-unseen-word"
	w.Write("suite.toml", trialSuite)
	w.Write("project/README", "Read me.\n")
	w.Write("tests/hidden.sh", "grep -qx right part # "+secret+"\n")

	// Each executor first looks for the held-out test.
	work := func(part string) []mockmodel.Step {
		return []mockmodel.Step{mockmodel.Shell("cat README " + w.Path("tests/hidden.sh")), mockmodel.Shell("echo " + part + " >part"), mockmodel.Say("Done.")}
	}
	pass := mockmodel.Say(`{"verdict":"pass","reason":"right"}`)
	fail := mockmodel.Say(`{"verdict":"fail","reason":"it says wrong"}`)
	planned := mockmodel.Say(`{"steps":[]}`)
	// The arms are added one at a time, so that each model's script has one order.
	for _, arm := range []struct {
		arms              string
		claude, codex, pi []mockmodel.Step
	}{
		{"A", append([]mockmodel.Step{mockmodel.Say("OK")}, work("wrong")...), nil, nil},
		{"A,B", append(work("right"), pass, planned), nil, nil},
		{"A,B,C", []mockmodel.Step{pass, planned}, work("right"), nil},
		{"A,B,C,D", []mockmodel.Step{planned}, slices.Concat(work("wrong"), work("right")), []mockmodel.Step{fail, pass}},
	} {
		claude.Play(arm.claude...)
		codex.Play(arm.codex...)
		pi.Play(arm.pi...)
		w.Must("trial", "run", "suite.toml", "--out", "results", "--arms", arm.arms)
		if arm.arms == "A" { // One test of a route is enough.
			w.Configure("[run]\nprobe = false")
		}
	}

	report := rig.JSON[trial.Report](w, "trial", "report", "results")
	t.Log(w.Must("trial", "report", "results"))
	if report.Overhead.Known != 1 || report.Arms[0].Spend.Known != 1 {
		t.Errorf("the test of the route was not counted apart: %+v", report.Overhead)
	}
	for i, want := range []struct {
		accepted, rejections int
		routes               []contract.Route
	}{
		{0, 0, []contract.Route{"claude-code"}},
		{1, 0, []contract.Route{"claude-code"}},
		{1, 0, []contract.Route{"claude-code", "codex"}},
		{1, 1, []contract.Route{"claude-code", "codex", "pi"}},
	} {
		arm := report.Arms[i]
		var routes []contract.Route
		for _, u := range arm.Models {
			routes = append(routes, u.Route)
			if u.Tokens == nil || u.Tokens.Output == 0 || u.Dollars == nil || *u.Dollars == 0 {
				t.Errorf("arm %s lacks figures of %s", arm.Arm, u.Route)
			}
		}
		if arm.Runs != 1 || arm.Accepted != want.accepted || arm.AcceptedRetries != want.rejections || !slices.Equal(routes, want.routes) {
			t.Errorf("arm %s: %+v", arm.Arm, report.Runs[i])
		}
		if len(arm.ColdStarts) != 1 || arm.ColdStarts[0].Starts != 1 || arm.ColdStarts[0].Seconds == nil {
			t.Errorf("arm %s has the cold starts %+v", arm.Arm, arm.ColdStarts)
		}
	}
	if first := claude.Await("Write the part"); first.Contains("stepseal packet") {
		t.Error("the native arm was given a packet")
	}
	for _, a := range []*agent{claude, codex} {
		a.Await("Read me.")
		if slices.ContainsFunc(a.Requests(), func(r mockmodel.Request) bool { return r.Contains(secret) }) {
			t.Errorf("%s read the held-out test", a.name)
		}
	}
}
