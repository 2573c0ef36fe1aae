package control_test

import (
	"context"
	"flag"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/stepseal/stepseal/handoff/contract"
	"github.com/stepseal/stepseal/handoff/control"
	"github.com/stepseal/stepseal/handoff/env"
	"github.com/stepseal/stepseal/handoff/view"
	"github.com/stepseal/stepseal/handoff/workspace"
	"github.com/stepseal/stepseal/store" //nolint:depguard // Only these tests look up: a stand-in would not show what the real store does.
)

// TestMain keeps the user's git settings out, and fixes the seed. The rapid
// flags override it, and ask for more or longer runs.
func TestMain(m *testing.M) {
	for name, value := range map[string]string{"rapid.seed": "1", "rapid.checks": "10", "rapid.nofailfile": "true"} {
		if err := flag.Set(name, value); err != nil {
			panic(err)
		}
	}
	for name, value := range map[string]string{"GIT_CONFIG_GLOBAL": os.DevNull, "GIT_CONFIG_NOSYSTEM": "1"} {
		if err := os.Setenv(name, value); err != nil {
			panic(err)
		}
	}
	os.Exit(m.Run())
}

// tester is what *testing.T and *rapid.T have in common.
type tester interface {
	rapid.TB
	Cleanup(func())
	Context() context.Context
}

// world is a controller with the real store, in a repository with one commit.
type world struct {
	*control.Controller
	t             tester
	store         *store.Store
	state         string
	person, agent *control.Call
}

func newWorld(t tester) *world {
	dir, err := os.MkdirTemp("", "control")
	must(t, err)
	t.Cleanup(func() { must(t, os.RemoveAll(dir)) })
	root := filepath.Join(dir, "repo")
	must(t, os.Mkdir(root, 0o700))
	must(t, os.WriteFile(filepath.Join(root, "check.sh"), []byte(`echo "$1" >>.git/ran; test -f "src/$1"`+"\n"), 0o600))
	must(t, workspace.Init(t.Context(), root, "Begin"))
	tree, err := workspace.Find(t.Context(), root)
	must(t, err)

	w := &world{t: t, state: filepath.Join(dir, "state")}
	w.store, err = store.Open(w.state)
	must(t, err)
	w.Controller = control.New(w.store, w.state, func(control.Signal) {})
	t.Cleanup(func() {
		w.Close()
		must(t, w.store.Close())
	})
	env := []string{"PATH=" + os.Getenv("PATH")}
	w.person = &control.Call{Actor: contract.Actor{Role: contract.Person}, Worktree: tree, Env: env}
	w.agent = &control.Call{Actor: contract.Actor{Role: contract.Agent}, Worktree: tree, Env: env}
	return w
}

// planned is a world whose task has a step for each check.
func planned(t *testing.T, checks ...string) *world {
	t.Parallel()
	w := newWorld(t)
	plan := contract.Plan{Title: "Greet", Objective: "Say hello"}
	for _, check := range checks {
		plan.Steps = append(plan.Steps, contract.StepSpec{Title: "step", Checks: []string{check}})
	}
	_, err := w.Create(t.Context(), w.person, plan, "")
	must(t, err)
	return w
}

func (w *world) sh(script string) string {
	w.t.Helper()
	cmd := exec.Command("sh", "-ec", script)
	cmd.Dir = w.person.Worktree.Root
	cmd.Env = env.Clean(os.Environ())
	out, err := cmd.CombinedOutput()
	if err != nil {
		w.t.Fatalf("%s: %v\n%s", script, err, out)
	}
	return strings.TrimSpace(string(out))
}

func (w *world) contract() contract.Contract {
	c, _ := w.store.Contract(1)
	return c
}

func (w *world) claim(v control.Verification, want view.Outcome) {
	w.t.Helper()
	v.Claim = true
	if verdict, err := w.Verify(w.t.Context(), w.agent, v); err != nil || verdict.Outcome != want {
		w.t.Fatalf("the claim ended %q (%s; %v), want %q", verdict.Outcome, verdict.Summary, err, want)
	}
}

func must(t rapid.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
