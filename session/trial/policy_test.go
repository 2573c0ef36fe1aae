package trial

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stepseal/stepseal/handoff/contract"
	"github.com/stepseal/stepseal/handoff/fault"
	"github.com/stepseal/stepseal/handoff/route"
	"github.com/stepseal/stepseal/session/config"
)

func measuredReport() *Report {
	run := func(repeat int, outcome Outcome, unfinished string, sealed ...bool) Record {
		r := Record{RunKey: RunKey{"task", Routed, repeat}, Outcome: outcome, Unfinished: unfinished}
		for _, s := range sealed {
			r.Attempts = append(r.Attempts, route.Attempt{Route: "claude-code:opus", Phase: "test", Sealed: s, Seconds: 90, Dollars: new(0.5)})
		}
		return r
	}
	return &Report{Fixed: "codex", Runs: []Record{
		run(1, Accepted, "", false, true),
		run(2, Failed, "its time ran out", true, false),
		run(3, Failed, "", true), // This run sealed every step and failed its tests, so its seal is no success.
		run(4, SetupFailed, "", false),
	}}
}

const userPolicy = `version = 1

[[route]]
use = "codex"   # not measured
success = 0.9

[[route]]
use = "claude:opus"
success = 0.7   # a guess
phase = "test"

# Keep this one.
[[route]]
role = "auditor"
use = "claude:opus"
`

func repoWithPolicy(t *testing.T, policy string) config.Repository {
	repo := config.Repository{Root: t.TempDir(), StateDir: t.TempDir()}
	writeFile(t, repo.PolicyPath(), policy)
	return repo
}

func TestOnlyTheMeasuredFiguresOfAPolicyChange(t *testing.T) {
	want := strings.Replace(userPolicy, "0.7   # a guess\nphase = \"test\"\n",
		"0.40   # a guess\nphase = \"test\"\nminutes = 1.50\ndollars = 0.5000\ntrials = 3\n", 1)
	for _, ending := range []string{"\n", "\r\n"} {
		repo := repoWithPolicy(t, strings.ReplaceAll(userPolicy, "\n", ending))
		rev, err := measuredReport().RevisePolicy(repo)
		must(t, err)
		if !strings.Contains(rev.Diff, "@@ -1,15 +1,18 @@\n") ||
			!strings.Contains(rev.Diff, "\n-success = 0.7   # a guess\n+success = 0.40   # a guess\n") {
			t.Error(rev.Diff)
		}
		must(t, rev.Apply())
		if got, _ := os.ReadFile(repo.PolicyPath()); string(got) != strings.ReplaceAll(want, "\n", ending) {
			t.Errorf("the policy is now:\n%s", got)
		}
		if again, err := measuredReport().RevisePolicy(repo); err != nil || again.Diff != "" {
			t.Errorf("a second revision gave %+v, %v", again, err)
		}
	}
}

func TestAPolicyThatChangedSinceTheDiffIsLeftAlone(t *testing.T) {
	repo := repoWithPolicy(t, userPolicy)
	rev, err := measuredReport().RevisePolicy(repo)
	must(t, err)
	writeFile(t, filepath.Join(repo.Root, ".stepseal/policy.toml"), "version = 1\n")
	err = rev.Apply()
	if got, _ := os.ReadFile(repo.PolicyPath()); !fault.Is(err, fault.Conflict) || string(got) != "version = 1\n" {
		t.Errorf("got %v, and the policy is now:\n%s", err, got)
	}
}

func TestOrdinaryRoundsReplaceOnlyASmallerSample(t *testing.T) {
	var attempts []route.Attempt
	for name, count := range map[contract.Route]int{"claude-code": 5, "codex": 5, "pi": 5, "gemini": 4} {
		for i := range count {
			attempt := route.Attempt{Route: name, Sealed: i > 0, Seconds: 30}
			if name == "claude-code" || i == 0 {
				attempt.Dollars = new(0.25)
			}
			attempts = append(attempts, attempt)
		}
	}
	const wellMeasured = "version = 1\n[[route]]\nuse = 'codex'\ntrials = 60\n[[route]]\nuse = 'claude'\n"
	repo := repoWithPolicy(t, wellMeasured+"trials = 2\n")
	rev, err := LearnPolicy(repo, attempts, DefaultMinRounds)
	must(t, err)
	must(t, rev.Apply())
	want := wellMeasured + "trials = 0\nsuccess = 0.80\nminutes = 0.50\ndollars = 0.2500\nrounds = 5\n" +
		"\n[[route]]\nuse = \"pi\"\nsuccess = 0.80\nminutes = 0.50\nrounds = 5\n"
	if got, _ := os.ReadFile(repo.PolicyPath()); string(got) != want {
		t.Errorf("the policy is now:\n%s", got)
	}

	rev, err = LearnPolicy(config.Repository{Root: t.TempDir()}, attempts, 6)
	if err != nil || rev.Diff != "" {
		t.Errorf("with too few rounds and no policy, got %+v, %v", rev, err)
	}
}
