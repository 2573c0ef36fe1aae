package projection_test

import (
	"testing"

	"github.com/stepseal/stepseal/handoff"
	"github.com/stepseal/stepseal/handoff/contract"
	"github.com/stepseal/stepseal/handoff/control"
	"github.com/stepseal/stepseal/handoff/control/controltest"
	"github.com/stepseal/stepseal/handoff/projection"
	"github.com/stepseal/stepseal/handoff/view"
)

func TestMain(m *testing.M) { controltest.Main(m) }

// write projects a task that has a number of steps.
func write(r *controltest.Repo, steps int, track bool) error {
	c := contract.Contract{ID: 1, Title: "Greet", Objective: "Say hello", Status: contract.TaskActive}
	for i := range steps {
		c.Steps = append(c.Steps, contract.Step{ID: contract.StepID(i + 1), Status: contract.Pending})
	}
	state := handoff.State{Task: control.TaskView(c, &view.Drift{})}
	return projection.NewWriter(r.StateDir(), r.Worktree.ID).Write(r.Worktree, state, track)
}

func TestProjectionsAreHiddenFromGitUnlessTracked(t *testing.T) {
	t.Parallel()
	r := controltest.New(t)
	controltest.Must(t, write(r, 1, false))
	if got := r.Sh("grep -c 'Say hello' handoff.md; git status --porcelain"); got != "1" {
		t.Errorf("hidden: got %q", got)
	}
	controltest.Must(t, write(r, 1, true))
	if got := r.Sh("git status --porcelain -uall"); got != "?? .stepseal/feature_list.json\n?? handoff.md" {
		t.Errorf("tracked: got %q", got)
	}
}

func TestTheUsersHandoffIsNeverOverwritten(t *testing.T) {
	t.Parallel()
	for _, name := range []string{"handoff.md", "HANDOFF.md"} {
		r := controltest.New(t)
		r.Sh("echo mine >" + name)
		controltest.Must(t, write(r, 0, false))
		got := r.Sh("cat " + name + "; git status --porcelain; grep -c 'Say hello' .stepseal/handoff.md")
		if want := "mine\n?? " + name + "\n1"; got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}

func TestWithBothLocationsTakenNothingIsWritten(t *testing.T) {
	t.Parallel()
	r := controltest.New(t)
	r.Sh("mkdir .stepseal; echo mine | tee handoff.md >.stepseal/handoff.md")
	if err := write(r, 0, false); err == nil {
		t.Error("there was no error")
	}
	if got := r.Sh("cat handoff.md .stepseal/handoff.md"); got != "mine\nmine" {
		t.Errorf("the user's files hold %q", got)
	}
	if names := projection.HandoffNames(r.Worktree.Root); len(names) > 0 {
		t.Errorf("snapshots would leave out the user's %q", names)
	}
}

func TestTheFeatureListGoesWithTheLastStep(t *testing.T) {
	t.Parallel()
	r := controltest.New(t)
	controltest.Must(t, write(r, 1, false))
	r.Sh("test -f " + projection.FeatureFile)
	controltest.Must(t, write(r, 0, false))
	r.Sh("test ! -e " + projection.FeatureFile)
}

func TestRemoveSparesWhatTheUserHasAddedToGit(t *testing.T) {
	t.Parallel()
	r := controltest.New(t)
	controltest.Must(t, write(r, 1, true))
	r.Sh("git add handoff.md")
	controltest.Must(t, projection.Remove(t.Context(), r.Worktree))
	if got := r.Sh("ls -A"); got != ".git\ncheck.sh\nhandoff.md" {
		t.Errorf("the worktree holds %q", got)
	}
}
