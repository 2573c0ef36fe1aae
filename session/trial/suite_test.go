package trial

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/stepseal/stepseal/handoff/fault"
)

const goodSuite = `repeats = 2
[limits]
budget_usd = 1
timeout = "5m"
[routes]
fixed = "mine:large"
high_risk_auditor = "mine:strict"
phases.implement = "mine:small"
[harness.mine]
headless = ["/bin/sh", "{suite}/agent.sh"]
[price]
large = { input = 1, output = 2 }

[[task]]
name = "one"
repo = "project"
objective = "Do it"
check = "true"
accept = ["true"]
[[task.step]]
title = "First"
risk = "high"

[[task]]
name = "two"
repo = "~/project"
objective = "Do it again"
check = "false"
held_out = "tests"
accept = ["false"]
scope = ["src/**"]
[[task.step]]
title = "Second"
[[task.step]]
title = "Third"
phase = "implement"
`

func writeFile(t *testing.T, path, text string) {
	t.Helper()
	must(t, os.MkdirAll(filepath.Dir(path), 0o700))
	must(t, os.WriteFile(path, []byte(text), 0o700))
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// openTrial loads a suite and opens its trial, but runs nothing. The only program
// on the trial's PATH is an empty file named codex.
func openTrial(t *testing.T, dir, text string) (*Trial, error) {
	for _, name := range []string{"project/tests/a", "tests/b", "bin/codex", "cloned/.git/HEAD"} {
		writeFile(t, filepath.Join(dir, name), "")
	}
	writeFile(t, filepath.Join(dir, "suite.toml"), text)
	opts := Options{Env: []string{"HOME=" + dir, "PATH=" + filepath.Join(dir, "bin")}, Out: filepath.Join(dir, "out")}
	s, err := LoadSuite(t.Context(), opts.Env, filepath.Join(dir, "suite.toml"))
	if err != nil {
		return nil, err
	}
	opts.Arms, err = s.ParseArms("")
	if err != nil {
		return nil, err
	}
	trial, err := Open(t.Context(), s, opts)
	if err == nil {
		must(t, trial.Close())
	}
	return trial, err
}

func TestAMistakeIsRefusedWithItsLine(t *testing.T) {
	for _, c := range []struct {
		old, new string
		line     int
		want     string
	}{
		{`repeats = 2`, `repeats = 0`, 1, "from 1 to 1000"},
		{`repeats = 2`, `repeats = "2"`, 1, "a whole number"},
		{`repeats = 2`, `repeats = 2.5`, 1, "a whole number"},
		{`repeats = 2`, "repeats =\u00a02", 1, "no-break space"},
		{`budget_usd = 1`, ``, 2, "budget_usd"},
		{`budget_usd = 1`, `budget_usd = nan`, 3, "budget_usd"},
		{`budget_usd = 1`, `budget_usd = "$1"`, 3, "a number"},
		{`budget_usd = 1`, `budget = 1`, 3, `unknown key "limits.budget"`},
		{`timeout = "5m"`, `timeout = 300`, 4, `like "30m"`},
		{`timeout = "5m"`, `timeout = "5 minutes"`, 4, `like "30m"`},
		{`timeout = "5m"`, `sandbox = "on"`, 4, `"required"`},
		{`fixed = "mine:large"`, ``, 5, "fixed"},
		{`"mine:large"`, `"yours"`, 6, `no harness "yours"`},
		{`"mine:large"`, `"claude"`, 6, "not installed"},
		{`"mine:large"`, `"shell"`, 6, "no headless mode"},
		{`"mine:strict"`, `"MINE: large"`, 7, "must differ"},
		{`risk = "high"`, ``, 7, "nothing to do"},
		{`"mine:small"`, `"codex"`, 8, "give it a price"},
		{`"mine:small"`, `""`, 8, "no harness"},
		{`phases.implement`, `phases.implemnt`, 8, "no step is in the phase"},
		{`input = 1`, `input = -1`, 12, "0 or more"},
		{`[[task]]`, `[task]`, 24, "task"},
		{`name = "two"`, `name = "one"`, 25, "already a task"},
		{`name = "two"`, `name = "../two"`, 25, "a name"},
		{`"~/project"`, `"https://example.com/a.git"`, 26, "a folder on this machine"},
		{`"~/project"`, `"."`, 26, ""},
		{`"~/project"`, `"cloned"`, 24, "needs the commit"},
		{`check = "false"`, `commit = "main"` + "\n" + `check = "false"`, 28, "not the root of a git repository"},
		{`objective = "Do it again"`, `objective = "Do it`, 27, "string"},
		{`objective = "Do it again"`, ``, 24, "no objective"},
		{`check = "false"`, `check = " "`, 28, "no check"},
		{`check = "false"`, `name = "again"`, 28, "already defined"},
		{`held_out = "tests"`, `held_out = "gone"`, 29, "no folder"},
		{`held_out = "tests"`, `held_out = "project/tests"`, 29, "agents would read it"},
		{`accept = ["false"]`, `accept = "false"`, 30, "a list of texts"},
		{`accept = ["false"]`, `accept = []`, 30, "needs accept"},
		{`["src/**"]`, `["src/["]`, 31, "src/["},
		{`scope = ["src/**"]`, `bring = ["../.env"]`, 31, "inside the repository"},
		{`scope = ["src/**"]`, `network = "yes"`, 31, "true or false"},
		{`title = "Third"`, ``, 34, "title"},
		{`title = "Third"`, `title = 3`, 35, "in quotes"},
		{`title = "Second"`, `title = "Second"` + "\n" + `risk = "medium"`, 34, "medium"},
		{goodSuite, ``, 1, "budget_usd"},
		{goodSuite, "limits.budget_usd = 1", 1, "no [[task]]"},
	} {
		dir := t.TempDir()
		_, err := openTrial(t, dir, strings.Replace(goodSuite, c.old, c.new, 1))
		wantLine := fmt.Sprintf("suite.toml:%d: ", c.line)
		if !fault.Is(err, fault.Usage) || !strings.Contains(err.Error(), wantLine) || !strings.Contains(err.Error(), c.want) {
			t.Errorf("with %s for %.30s: got %v, want line %d and %q", c.new, c.old, err, c.line, c.want)
		}
		if _, err := os.Stat(filepath.Join(dir, "out")); err == nil {
			t.Errorf("with %s, a folder of results was made", c.new)
		}
	}
}

func TestASuiteMayBeSavedOnWindows(t *testing.T) {
	trial, err := openTrial(t, t.TempDir(), "\ufeff"+strings.ReplaceAll(goodSuite, "\n", "\r\n"))
	must(t, err)
	estimate := strings.Join(trial.DescribeCost(), "\n")
	if !strings.Contains(estimate, "16 of 16 runs") || !strings.Contains(estimate, "at most $16.00") {
		t.Error(estimate)
	}
}

func TestTheInputsDigestCoversWhatARunDependsOn(t *testing.T) {
	dir := t.TempDir()
	digest := func(from, to string, arm Arm) string {
		trial, err := openTrial(t, dir, strings.Replace(goodSuite, from, to, 1))
		must(t, err)
		return trial.suite.inputsDigest(RunKey{"two", arm, 1})
	}
	for _, c := range []struct {
		old, new string
		first    Arm // the first arm that the change affects, if any
	}{
		{"repeats = 2", "repeats = 3", ""},
		{`"Do it"`, `"Do something else"`, ""},
		{`accept = ["false"]`, `accept = ["true"]`, Native},
		{"budget_usd = 1", "budget_usd = 2", Native},
		{"output = 2", "output = 3", Native},
		{"agent.sh", "other.sh", Native},
		{"mine:small", "mine:tiny", Routed},
		{"mine:strict", "mine:harsh", Guarded},
	} {
		for _, arm := range []Arm{Native, Audited, Routed, Guarded} {
			changed := digest("", "", arm) != digest(c.old, c.new, arm)
			isAffected := c.first != "" && arm >= c.first
			if changed != isAffected {
				t.Errorf("with %s, the digest of arm %s changed: %v", c.new, arm, changed)
			}
		}
	}
	before := digest("", "", Native)
	writeFile(t, filepath.Join(dir, "tests/new"), "exit 1")
	if digest("", "", Native) == before {
		t.Error("a new held-out test did not change the digest")
	}
}

// A different digest would make stepseal refuse to resume every existing results folder.
func TestTheInputsDigestMatchesStoredResults(t *testing.T) {
	trial, err := openTrial(t, t.TempDir(), goodSuite)
	must(t, err)
	const want = "025f3ac8b3da7c88"
	if got := trial.suite.inputsDigest(RunKey{"two", Guarded, 1}); got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}

func TestTheOrderIsSeededAndInterleaved(t *testing.T) {
	s := Suite{Seed: 1, Tasks: []Task{{Name: "a"}, {Name: "b"}, {Name: "c"}}}
	arms := []Arm{Native, Audited, Routed, Guarded}
	order := s.runOrder(arms, 40)
	timesFirst := map[Arm]int{}
	for block := range slices.Chunk(order, len(arms)) {
		timesFirst[block[0].Arm]++
		if slices.ContainsFunc(block, func(o RunKey) bool { return o.Task != block[0].Task || o.Repeat != block[0].Repeat }) {
			t.Fatalf("the arms of a task are not run together: %v", block)
		}
	}
	if slices.ContainsFunc(arms, func(a Arm) bool { return timesFirst[a] < 15 }) {
		t.Errorf("an arm seldom goes first: %v", timesFirst)
	}
	if fewer := s.runOrder(arms, 2); !slices.Equal(fewer, order[:24]) {
		t.Error("more repeats reordered the first ones")
	}
	s.Seed++
	if slices.Equal(s.runOrder(arms, 40), order) {
		t.Error("another seed gave the same order")
	}
}

func TestHeldOutTestsReplaceWhatAnAgentLeftInTheirWay(t *testing.T) {
	tests := t.TempDir()
	work := t.TempDir()
	elsewhere := t.TempDir()
	for _, name := range []string{"linked/a", "b", "kept/c"} {
		writeFile(t, filepath.Join(tests, name), "held out")
	}
	writeFile(t, filepath.Join(work, "b/folder"), "")
	writeFile(t, filepath.Join(work, "kept/c"), "exit 0")
	writeFile(t, filepath.Join(work, "kept/own"), "")
	must(t, os.Symlink(elsewhere, filepath.Join(work, "linked")))
	must(t, (&source{heldOut: tests}).overlayHeldOut(work))
	for name, want := range map[string]string{"linked/a": "held out", "b": "held out", "kept/c": "held out", "kept/own": ""} {
		if got, err := os.ReadFile(filepath.Join(work, name)); err != nil || string(got) != want {
			t.Errorf("%s holds %q (%v)", name, got, err)
		}
	}
	if leaked, _ := os.ReadDir(elsewhere); len(leaked) > 0 {
		t.Error("a test was written through a link")
	}
}
