package trials

import (
	"encoding/csv"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/stepseal/stepseal/cmd/internal/rig"
	"github.com/stepseal/stepseal/handoff/contract"
	"github.com/stepseal/stepseal/session/trial"
)

func TestTheExampleReproducesItsAgentsRatesAndPrices(t *testing.T) {
	t.Parallel()
	w := rig.New(t)
	w.Must("trial", "example", w.Home+"/demo")
	out := w.Home + "/demo/results"
	command := []string{"trial", "run", w.Home + "/demo/suite.toml", "--out", out}
	// The suite is run in parts, like a user who first sees how a small trial goes.
	for _, part := range [][]string{{"--arms", "a,b", "--repeats", "1"}, {"--repeats", "1"}, {"--arms", "A,B"}} {
		w.Must(append(command, part...)...)
	}
	ran := w.Run(command...)
	wantIn(t, ran.Stderr, "6 of 24 runs to go", "It can spend at most $6.00", "[24/24]")
	wantIn(t, ran.Stdout, "(pilot)", "The data show no gain over arm A. Keep the fixed route", "test the instrument")
	report := rig.JSON[trial.Report](w, "trial", "report", out)

	t.Run("figures", func(t *testing.T) { checkFigures(t, report) })
	t.Run("files", func(t *testing.T) {
		rows, err := csv.NewReader(strings.NewReader(w.Must("trial", "report", out, "--format", "csv"))).ReadAll()
		if err != nil || len(rows) != 25 || !slices.Contains(rows[0], "scripted:careful cached") {
			t.Errorf("%v: %q", err, rows)
		}
		page := w.Must("trial", "report", out, "--format", "html")
		if page != w.Read(out+"/report.html") || strings.Count(page, "<circle") != 8 || regexp.MustCompile(`src=|href=|url\(|@import`).MatchString(page) {
			t.Errorf("the page is not the saved one, lacks an arm, or loads something:\n%s", page)
		}
	})
	checkPolicy(t, w, out)
}

// checkFigures works out by hand what assets/trial/agent.sh must give. Its first
// try at count and at purge is wrong in one repeat of two. An auditor catches
// the first mistake, and only the careful one catches the second.
func checkFigures(t *testing.T, report trial.Report) {
	const steady, cheap, careful = 0.05, 0.01, 0.10 // a turn's tokens at each price
	// In rounds, 4 steps are tried in each repeat, and the planner is asked 4 times.
	const plans = 8
	want := []struct {
		accepted        int
		passed, dollars float64
		counts          trial.Counts
	}{
		{4, 4.5, 6 * steady, trial.Counts{}},
		{5, 5, (plans + 9 + 9) * steady, trial.Counts{AuditRejections: 1, AcceptedRetries: 1}},
		{5, 5, (plans+2+9)*steady + 7*cheap, trial.Counts{Switches: 2, AuditRejections: 1, AcceptedRetries: 1}},
		{6, 6, (plans+2+7)*steady + 8*cheap + 3*careful, trial.Counts{Switches: 2, AuditRejections: 2, AcceptedRetries: 2}},
	}
	if len(report.Arms) != 4 || len(report.Differences) != 3 {
		t.Fatalf("%+v", report)
	}
	for i, arm := range report.Arms {
		name := "arm " + string(arm.Arm)
		known := want[i]
		if arm.Runs != 6 || arm.Accepted != known.accepted || arm.Counts != known.counts {
			t.Errorf("%s had %d of %d accepted, with %+v", name, arm.Accepted, arm.Runs, arm.Counts)
		}
		wantFigure(t, name+"'s success", arm.Success.Value, float64(known.accepted)/6)
		wantFigure(t, name+"'s pass rate", arm.PassRate.Value, known.passed/6)
		wantFigure(t, name+"'s cost per accepted task", arm.PerAccepted.Value, known.dollars/float64(known.accepted))
		for _, u := range arm.Models {
			if *u.Tokens != (contract.Tokens{}).AddScaled(u.Turns, contract.Tokens{Input: 10000, Cached: 20000, Output: 1000}) {
				t.Errorf("%s counts %+v for %d turns of %s", name, *u.Tokens, u.Turns, u.Route)
			}
		}
		// A script edits files, and reports its tokens only afterwards.
		if start := arm.ColdStarts[0]; start.Seconds == nil || start.Tokens != nil {
			t.Errorf("%s's cold starts are %+v", name, start)
		}
		if i > 0 {
			d := report.Differences[i-1]
			wantFigure(t, d.Name()+" in success", d.Success.Value, float64(known.accepted-want[i-1].accepted)/6)
			wantFigure(t, d.Name()+" in cost", d.Cost.Value, (known.dollars-want[i-1].dollars)/6)
		}
	}
}

func checkPolicy(t *testing.T, w *rig.World, out string) {
	const file = ".stepseal/policy.toml"
	// Of its 15 attempts, 3 were rejected and 1 was sealed and then failed a held-out test.
	const cheap = "+use = \"scripted:cheap\"\n+phase = \"implement\"\n+success = 0.73\n"
	offer := w.Run("trial", "policy", out)
	wantIn(t, offer.Stdout, cheap, "+dollars = 0.0100\n")
	if offer.Exit != 4 || w.Exists(file) {
		t.Fatalf("with nobody to accept it, exit %d\n%s", offer.Exit, offer.Stderr)
	}
	for _, answer := range []string{"", "y"} {
		term := w.Open("trial", "policy", out)
		term.WaitFor("[y/N]")
		term.Type(answer + rig.Enter)
		if exit := term.Wait(); w.Exists(file) != (answer == "y") {
			t.Fatalf("after the answer %q, exit %d, and the policy is %q", answer, exit, w.Read(file))
		}
	}
	wantIn(t, w.Must("trial", "policy", out), "already has these figures")

	w.Configure("[harness.scripted]\nheadless = ['sh']")
	w.Must("task", "create", "--title", "Next", "--objective", "Build more")
	w.Must("step", "add", "Build it", "--phase", "implement", "--check", "true")
	wantIn(t, w.Must("route", "explain", "s1"), "scripted:cheap", "measured in 12 trials")
}
