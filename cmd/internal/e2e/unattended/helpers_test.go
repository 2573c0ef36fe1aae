package unattended

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/stepseal/stepseal/cmd/internal/rig"
	"github.com/stepseal/stepseal/handoff/contract"
	"github.com/stepseal/stepseal/handoff/view"
	"github.com/stepseal/stepseal/session/api"
)

// project is a repository whose check, `sh check.sh NAME`, passes if src/NAME contains "done".
type project struct {
	*rig.World
	t *testing.T
	// shared is a folder that agents may write to. They use it to communicate with the test.
	shared string
}

// prelude is the start of every agent's script. It saves the prompt of the Nth turn in a role as
// $shared/ROLE.N, and defines `await NAME`, which waits until the test creates that file.
const prelude = `n=1
until mkdir "$shared/$STEPSEAL_ROLE.$n.turn" 2>/dev/null; do n=$((n + 1)); done
cat >"$shared/$STEPSEAL_ROLE.$n"
await() { until [ -e "$shared/$1" ]; do sleep 0.05; done; }
`

const (
	finishesStep = `echo done >src/$STEPSEAL_STEP; echo '{"summary":"my own story"}'`
	passesAudit  = `echo '{"verdict":"pass","reason":"as asked"}'`
)

// newProject creates a project whose task has one step for each list of flags. run is the body of the
// configuration's [run] table.
func newProject(t *testing.T, run string, steps ...[]string) *project {
	return newProjectIn(t, os.TempDir(), run, steps...)
}

// newProjectIn is like newProject, with the project in a new folder under parent.
func newProjectIn(t *testing.T, parent, run string, steps ...[]string) *project {
	t.Parallel()
	p := &project{World: rig.NewIn(t, parent), t: t}
	p.shared = filepath.Join(p.Home, "shared")
	p.Write(filepath.Join(p.shared, "keep"), "")
	p.Configure(fmt.Sprintf("[run]\nwritable = [%q]\n%s", p.shared, run))
	p.Write("check.sh", "grep -q done \"src/$1\" || { echo \"$1 is not done\"; exit 1; }\n")
	p.Write("src/notes", "one\ntwo\nthree\nfour\nfive\n")
	p.Write("README", "Read me.\n")
	p.Write(".gitignore", "*.local\n.env\ndeps/\n")
	p.Commit("Begin")
	p.Must("task", "create", "--title", "Finish", "--objective", "Finish every part", "--scope", "src/**", "--scope", "check.sh")
	for i, flags := range steps {
		p.Must(append([]string{"step", "add", fmt.Sprintf("Part %d", i+1)}, flags...)...)
	}
	return p
}

// withCheck returns the flags of a step that has the usual check.
func withCheck(step string, more ...string) []string {
	return append([]string{"--check", "sh check.sh " + step}, more...)
}

// defineAgent defines a harness whose headless mode is a script.
func (p *project) defineAgent(name, script string, settings ...string) {
	path := filepath.Join(p.Home, name+".sh")
	known := p.Exists(path)
	p.Write(path, fmt.Sprintf("shared=%q\n%s%s\n", p.shared, prelude, script))
	if !known {
		p.Configure(fmt.Sprintf("[harness.%s]\nheadless = [\"sh\", %q]\n%s", name, path, strings.Join(settings, "\n")))
	}
}

func (p *project) writePolicy(text string) {
	p.Write(".stepseal/policy.toml", "version = 1\n"+text)
	p.Must("trust")
}

func (p *project) readShared(name string) string { return p.Read(filepath.Join(p.shared, name)) }
func (p *project) createShared(name string)      { p.Write(filepath.Join(p.shared, name), "") }

func (p *project) awaitShared(name string) {
	p.t.Helper()
	rig.Eventually(p.t, name, func() bool { return p.readShared(name) != "" })
}

// runReport is a run that has ended, with its progress.
type runReport struct {
	view.Rounds
	progress string
}

// startRun starts `stepseal run`. It returns a function that waits for the run, and checks its exit code and
// how its rounds ended.
func (p *project) startRun(args ...string) func(exit int, endings ...contract.RoundOutcome) runReport {
	wait := p.Start(append([]string{"--json", "run"}, args...)...)
	return func(exit int, endings ...contract.RoundOutcome) runReport {
		p.t.Helper()
		result := wait()
		r := runReport{progress: result.Stderr}
		err := json.Unmarshal([]byte(result.Stdout), &r.Rounds)
		if err != nil || result.Exit != exit || !slices.Equal(r.endings(), endings) {
			p.t.Fatalf("want exit %d after %v, got exit %d after %v (%v)\n%s%s",
				exit, endings, result.Exit, r.endings(), err, result.Stderr, result.Stdout)
		}
		p.t.Log(result.Stderr)
		p.wantNoCopies()
		return r
	}
}

// endings returns how each round that worked on a step ended.
func (r *runReport) endings() []contract.RoundOutcome {
	var endings []contract.RoundOutcome
	for _, round := range r.Rounds.Rounds {
		if round.Step != 0 {
			endings = append(endings, round.Outcome)
		}
	}
	return endings
}

const (
	sealed   = contract.RoundSealed
	rejected = contract.RoundRejected
	held     = contract.RoundHeld
	stopped  = contract.RoundStopped
)

// wantRefusal runs a command that must fail before it starts anything.
func (p *project) wantRefusal(exit int, text string, args ...string) {
	p.t.Helper()
	if r := p.Run(args...); r.Exit != exit || !strings.Contains(r.Stderr, text) {
		p.t.Errorf("%q: want exit %d and %q, got exit %d\n%s%s", args, exit, text, r.Exit, r.Stderr, r.Stdout)
	}
}

func (p *project) task() view.Task { return rig.JSON[view.Task](p.World, "task", "show") }
func (p *project) host() api.Host  { return rig.JSON[api.Host](p.World, "host", "status") }

func (p *project) tickets() []contract.Ticket {
	return rig.JSON[[]contract.Ticket](p.World, "ticket", "list")
}

func (p *project) wantSteps(labels ...string) {
	p.t.Helper()
	var got []string
	for _, s := range p.task().Steps {
		got = append(got, s.Label())
	}
	if !slices.Equal(got, labels) {
		p.t.Errorf("the steps are %q, want %q", got, labels)
	}
}

// wantIntact fails the test if a file has changed or anything has been accepted.
func (p *project) wantIntact() {
	p.t.Helper()
	if status := p.Git("status", "--porcelain", "--ignored", "--", ":!handoff.md", ":!.stepseal"); status != "" {
		p.t.Errorf("the workspace has changed:\n%s", status)
	}
	task := p.task()
	if sealed, _ := task.Progress(); sealed > 0 || task.Accepted != task.FirstCheckpoint {
		p.t.Errorf("%d steps are sealed, and %s is accepted", sealed, task.Accepted)
	}
}

func (p *project) wantNoCopies() {
	p.t.Helper()
	if left, _ := filepath.Glob(filepath.Join(p.host().StateDir, "work", "*")); len(left) > 0 {
		p.t.Errorf("copies were left: %q", left)
	}
}

func (p *project) wantIn(text string, parts ...string) {
	p.t.Helper()
	for _, part := range parts {
		if !strings.Contains(text, part) {
			p.t.Errorf("%q is missing from:\n%s", part, text)
		}
	}
}

func (p *project) wantNotIn(text string, parts ...string) {
	p.t.Helper()
	for _, part := range parts {
		if strings.Contains(text, part) {
			p.t.Errorf("%q is in:\n%s", part, text)
		}
	}
}

// hangs is an agent's script that starts a child which ignores signals, and never answers.
const hangs = `echo half >src/s1; trap '' TERM HUP; sleep 600 & echo $! >"$shared/child"; wait`

func (p *project) awaitChildGone() {
	p.t.Helper()
	pid, err := strconv.Atoi(strings.TrimSpace(p.readShared("child")))
	if err != nil {
		p.t.Fatal(err)
	}
	rig.Eventually(p.t, "the agent's child to end", func() bool { return rig.HasExited(pid) })
}
