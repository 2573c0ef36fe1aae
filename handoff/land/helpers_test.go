package land_test

import (
	"path/filepath"
	"strings"
	"testing"

	"github.com/stepseal/stepseal/handoff/checkout"
	"github.com/stepseal/stepseal/handoff/contract"
	"github.com/stepseal/stepseal/handoff/control"
	"github.com/stepseal/stepseal/handoff/control/controltest"
	"github.com/stepseal/stepseal/handoff/fault"
	"github.com/stepseal/stepseal/handoff/land"
	"github.com/stepseal/stepseal/handoff/shell"
	"github.com/stepseal/stepseal/handoff/verify"
	"github.com/stepseal/stepseal/handoff/view"
)

func TestMain(m *testing.M) { controltest.Main(m) }

// job is one worktree of a repository whose main branch has the nine lines of list.txt.
type job struct {
	t        *testing.T
	repo     *controltest.Repo
	call     *control.Call
	lander   *land.Lander
	verifier *verify.Verifier
}

// newProject returns the main worktree, with no task.
func newProject(t *testing.T) *job {
	t.Parallel()
	repo := controltest.New(t)
	repo.Sh(`git config user.name Pat; git config user.email pat@example.com; mkdir -p .git/hooks
		printf '%s\n' 1 2 3 4 5 6 7 8 9 >list.txt; git add .; git commit -qm List`)
	verifier := verify.New(repo.Controller)
	t.Cleanup(verifier.Close)
	return &job{t: t, repo: repo, call: repo.Person, lander: land.New(repo.Controller), verifier: verifier}
}

// beside returns a new worktree with a task of that name.
func (j *job) beside(name string) *job {
	j.t.Helper()
	w, _, err := checkout.Add(j.t.Context(), j.repo.Controller, j.call, checkout.AddOptions{Name: name})
	controltest.Must(j.t, err)
	other := *j
	other.call = j.call.In(w)
	other.begin(name)
	return &other
}

func (j *job) begin(title string) { j.repo.CreateTask(j.call, contract.Plan{Title: title}) }

// sh runs a script in the worktree. Its function `put N TEXT` replaces a line of list.txt.
func (j *job) sh(script string) string {
	j.t.Helper()
	return j.repo.Sh("cd " + shell.Quote(j.call.Worktree.Root) + `
		put() { sed "$1s/.*/$2/" list.txt >list.new; mv list.new list.txt; }
		` + script)
}

func (j *job) want(script, want string) {
	j.t.Helper()
	if got := strings.Join(strings.Fields(j.sh(script)), " "); got != want {
		j.t.Errorf("`%s` gives %q, want %q", script, got, want)
	}
}

// seal does some work, and seals it as a new step.
func (j *job) seal(title, work, check string) {
	j.t.Helper()
	step := contract.StepSpec{Title: title, Checks: []string{check}}
	j.apply(&contract.AddPlan{Plan: contract.Plan{Steps: []contract.StepSpec{step}}})
	j.sh(work)
	verdict, err := j.verifier.Verify(j.t.Context(), j.call, verify.Request{})
	controltest.Must(j.t, err)
	controltest.Must(j.t, verdict.Err())
}

func (j *job) apply(op contract.Op) {
	j.t.Helper()
	_, err := j.repo.Apply(j.t.Context(), j.call, op)
	controltest.Must(j.t, err)
}

func (j *job) hook(name, script string) {
	path := shell.Quote(filepath.Join(j.call.Worktree.CommonDir, "hooks", name))
	j.sh("printf '#!/bin/sh\\n%s\\n' " + shell.Quote(script) + " >" + path + "; chmod +x " + path)
}

func (j *job) tryCommit(opts land.CommitOptions) (view.Committed, error) {
	return land.Commit(j.t.Context(), j.repo.Controller, j.call, opts)
}

func (j *job) commit() view.Committed {
	j.t.Helper()
	committed, err := j.tryCommit(land.CommitOptions{})
	controltest.Must(j.t, err)
	return committed
}

// tryLand returns what stopped the landing as its error.
func (j *job) tryLand(opts land.Options) (view.Landed, error) {
	landed, err := j.lander.Land(j.t.Context(), j.call, opts)
	if err == nil && landed.Stopped != nil {
		return landed, landed.Stopped
	}
	return landed, err
}

func (j *job) land(opts land.Options) view.Landed {
	j.t.Helper()
	landed, err := j.tryLand(opts)
	controltest.Must(j.t, err)
	return landed
}

func wantFault(t *testing.T, err error, code fault.Code, text string) {
	t.Helper()
	if !fault.Is(err, code) || !strings.Contains(err.Error(), text) {
		t.Fatalf("got the error %v, want one of kind %s with %q", err, code, text)
	}
}

const subjects = "git log --first-parent --format=%s"
