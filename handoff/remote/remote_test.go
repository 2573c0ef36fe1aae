package remote_test

import (
	"path/filepath"
	"slices"
	"testing"

	"github.com/stepseal/stepseal/handoff/contract"
	"github.com/stepseal/stepseal/handoff/control"
	"github.com/stepseal/stepseal/handoff/control/controltest"
	"github.com/stepseal/stepseal/handoff/fault"
	"github.com/stepseal/stepseal/handoff/record"
	"github.com/stepseal/stepseal/handoff/remote"
	"github.com/stepseal/stepseal/handoff/task"
	"github.com/stepseal/stepseal/handoff/view"
)

func TestMain(m *testing.M) { controltest.Main(m) }

var must = controltest.Must

// clones returns two repositories with the same history and the same remote. The first has a task.
func clones(t *testing.T) (first, second *controltest.Repo) {
	t.Parallel()
	hub := filepath.Join(t.TempDir(), "hub.git")
	first = controltest.WithSteps(t, "sh check.sh a")
	first.Sh("git clone --quiet --bare . " + hub + "; git remote add origin " + hub)
	second = controltest.New(t)
	second.Sh("git remote add origin " + hub + "; git fetch --quiet origin HEAD; git reset --quiet --hard FETCH_HEAD")
	return first, second
}

func push(r *controltest.Repo) (view.Pushed, error) {
	return remote.Push(r.T.Context(), r.Controller, r.Person, remote.PushOptions{})
}

func mustPush(r *controltest.Repo) view.Pushed {
	pushed, err := push(r)
	must(r.T, err)
	return pushed
}

func pull(r *controltest.Repo, restore bool) view.Pulled {
	pulled, err := remote.Pull(r.T.Context(), r.Controller, r.Person, remote.PullOptions{Restore: restore})
	must(r.T, err)
	return pulled
}

func TestAPulledTaskChangesNoFileAndRunsNothingUntilAsked(t *testing.T) {
	first, second := clones(t)
	first.Sh("echo draft >draft")
	if pushed := mustPush(first); !slices.Equal(pushed.Uncommitted, []string{"draft"}) {
		t.Errorf("the push named %q", pushed.Uncommitted)
	}

	pulled := pull(second, false)
	second.Sh("test ! -e draft; grep 'Say hello' handoff.md")
	if c := second.Contract(); len(pulled.Restorable) != 1 || c.CheckAccepted("sh check.sh a") == nil {
		t.Errorf("%+v can be restored, and %q wait for a person", pulled.Restorable, c.Unaccepted)
	}
	pull(second, true)
	second.Sh("grep draft draft")
}

func TestAPushNeverOverwritesWhatWasNotPulled(t *testing.T) {
	first, second := clones(t)
	mustPush(first)
	pull(second, false)
	first.Change(&contract.Edit{Add: contract.Plan{Constraints: []string{"from the first"}}})
	second.Change(&contract.Edit{Add: contract.Plan{Constraints: []string{"from the second"}}})
	mustPush(first)
	if _, err := push(second); !fault.Is(err, fault.Conflict) {
		t.Fatalf("got %v, want a conflict", err)
	}

	pull(second, true)
	mustPush(second)
	pull(first, false)
	if got := first.Contract().Constraints; !slices.Equal(got, []string{"from the first", "from the second"}) {
		t.Errorf("the constraints are %q", got)
	}
}

func TestTheRecordTravelsOnlyOnRequestAndOnce(t *testing.T) {
	first, second := clones(t)
	log, err := first.Record(1)
	must(t, err)
	for _, e := range []record.Entry{
		{Kind: record.Prompt, Text: "wish"},
		{Kind: record.Prompt, Text: "regret", Struck: true},
		{Kind: record.Command, About: "make", Text: "output"},
		{Kind: record.Refusal, Text: "no"},
	} {
		e.At = control.Now()
		_, err := log.Append(e)
		must(t, err)
	}
	pulledRecord := func() (texts []string) {
		pull(second, false)
		log, err := second.Record(1)
		must(t, err)
		must(t, log.Scan(0, func(e record.Entry) error {
			texts = append(texts, e.About+e.Text)
			return nil
		}))
		return texts
	}

	mustPush(first)
	if !mustPush(first).UpToDate {
		t.Error("the second push sent something")
	}
	if got := pulledRecord(); len(got) > 0 {
		t.Errorf("the other clone has %q", got)
	}

	_, err = remote.Push(t.Context(), first.Controller, first.Person, remote.PushOptions{Prompts: true})
	must(t, err)
	for range 2 {
		if got := pulledRecord(); !slices.Equal(got, []string{"wish", "make", "no"}) {
			t.Errorf("after a push with the prompts, the other clone has %q", got)
		}
	}
}

func TestAllParkedWorkIsSent(t *testing.T) {
	first, second := clones(t)
	for _, name := range []string{"first", "second"} {
		first.Sh("echo draft >" + name)
		_, err := task.Park(t.Context(), first.Controller, first.Person)
		must(t, err)
	}
	mustPush(first)
	pull(second, false)
	c := second.Contract()
	_, err := task.Restore(t.Context(), second.Controller, second.Person, c.AllParked()[0])
	must(t, err)
	second.Sh("grep draft first")
}
