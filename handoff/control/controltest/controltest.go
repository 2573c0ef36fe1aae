// Package controltest sets up a controller for unit tests. It uses the real
// store and a real git repository, because a stand-in would not show what those do.
package controltest

import (
	"cmp"
	"context"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"github.com/stepseal/stepseal/handoff/contract"
	"github.com/stepseal/stepseal/handoff/control"
	"github.com/stepseal/stepseal/handoff/env"
	"github.com/stepseal/stepseal/handoff/tree"
	"github.com/stepseal/stepseal/handoff/workspace"
	"github.com/stepseal/stepseal/store"
)

// Main runs a package's tests without the user's git settings. Call it from TestMain.
func Main(m *testing.M) {
	for name, value := range map[string]string{"GIT_CONFIG_GLOBAL": os.DevNull, "GIT_CONFIG_NOSYSTEM": "1"} {
		if err := os.Setenv(name, value); err != nil {
			panic(err)
		}
	}
	os.Exit(m.Run())
}

// T is what *testing.T and *rapid.T have in common.
type T interface {
	Helper()
	Fatalf(format string, args ...any)
	Cleanup(func())
	Context() context.Context
}

// Repo is a controller for a repository whose one commit holds check.sh.
// `sh check.sh NAME` passes once src/NAME exists, and appends NAME to .git/ran.
type Repo struct {
	*control.Controller
	T        T
	Store    *FaultyStore
	Worktree *workspace.Worktree
	// Person and Agent are calls from the worktree.
	Person, Agent *control.Call

	mu     sync.Mutex
	events []control.Event
}

// New returns a repository with no task. It is removed when the test ends.
func New(t T) *Repo {
	t.Helper()
	dir, err := os.MkdirTemp("", "control")
	Must(t, err)
	t.Cleanup(func() { Must(t, os.RemoveAll(dir)) })

	root := filepath.Join(dir, "repo")
	Must(t, os.Mkdir(root, 0o700))
	Must(t, os.WriteFile(filepath.Join(root, "check.sh"), []byte(`echo "$1" >>.git/ran; test -f "src/$1"`+"\n"), 0o600))
	Must(t, workspace.Init(t.Context(), root, "Begin"))
	w, err := workspace.Find(t.Context(), root)
	Must(t, err)

	stateDir := filepath.Join(dir, "state")
	db, err := store.Open(stateDir)
	Must(t, err)
	t.Cleanup(func() { Must(t, db.Close()) })

	environ := []string{"PATH=" + os.Getenv("PATH")}
	r := &Repo{
		T:        t,
		Store:    &FaultyStore{Store: db},
		Worktree: w,
		Person:   &control.Call{Actor: contract.Actor{Role: contract.Person}, Worktree: w, Env: environ},
		Agent:    &control.Call{Actor: contract.Actor{Role: contract.Agent}, Worktree: w, Env: environ},
	}
	r.Controller = control.New(r.Store, stateDir)
	r.Person.Forgotten = r.Forgotten
	r.Agent.Forgotten = r.Forgotten
	r.Events.Subscribe(func(event control.Event) {
		r.mu.Lock()
		defer r.mu.Unlock()
		r.events = append(r.events, event)
	})
	return r
}

// WithSteps returns a repository whose current task has one step for each check.
func WithSteps(t T, checks ...string) *Repo {
	t.Helper()
	var plan contract.Plan
	for _, check := range checks {
		plan.Steps = append(plan.Steps, contract.StepSpec{Title: "step", Checks: []string{check}})
	}
	return WithPlan(t, plan)
}

// WithPlan returns a repository whose current task has a plan.
func WithPlan(t T, plan contract.Plan) *Repo {
	t.Helper()
	r := New(t)
	r.CreateTask(r.Person, plan)
	return r
}

// CreateTask begins a task, and makes it current in the call's worktree.
func (r *Repo) CreateTask(call *control.Call, plan contract.Plan) {
	r.T.Helper()
	plan.Title = cmp.Or(plan.Title, "Greet")
	plan.Objective = cmp.Or(plan.Objective, "Say hello")
	snap, err := tree.Snapshot(r.T.Context(), call.Worktree)
	Must(r.T, err)
	_, err = r.UpdateAny(r.T.Context(), call, func(txn *control.Txn) error {
		if err := txn.CreateTask(&contract.Create{Plan: plan}, snap); err != nil {
			return err
		}
		return txn.MakeCurrent()
	})
	Must(r.T, err)
}

// AddWorktree adds a worktree beside the first, and returns a person's call from it.
func (r *Repo) AddWorktree(name string) *control.Call {
	r.T.Helper()
	r.Sh("git worktree add --quiet ../" + name)
	w, err := workspace.Find(r.T.Context(), filepath.Join(r.Worktree.Root, "..", name))
	Must(r.T, err)
	return r.Person.In(w)
}

// Change applies an op as a person.
func (r *Repo) Change(op contract.Op) {
	r.T.Helper()
	_, err := r.Apply(r.T.Context(), r.Person, op)
	Must(r.T, err)
}

// Contract returns the first task as it is stored.
func (r *Repo) Contract() contract.Contract {
	c, _ := r.Records.Contract(1)
	return c
}

// TakeEvents returns the events that were published since it was last called.
func (r *Repo) TakeEvents() []control.Event {
	r.mu.Lock()
	defer r.mu.Unlock()
	events := r.events
	r.events = nil
	return events
}

// Sh runs a script in the worktree and returns its trimmed output. The test fails if the script does.
func (r *Repo) Sh(script string) string {
	r.T.Helper()
	cmd := exec.Command("sh", "-ec", script)
	cmd.Dir = r.Worktree.Root
	// Without the setting, each commit starts a second process, for housekeeping.
	cmd.Env = append(env.Clean(os.Environ()), "GIT_CONFIG_COUNT=1", "GIT_CONFIG_KEY_0=maintenance.auto", "GIT_CONFIG_VALUE_0=false")
	out, err := cmd.CombinedOutput()
	if err != nil {
		r.T.Fatalf("%s: %v\n%s", script, err, out)
	}
	return strings.TrimSpace(string(out))
}

// Must fails the test on an error.
func Must(t T, err error) {
	t.Helper()
	if err != nil {
		t.Fatalf("%v", err)
	}
}
