package checkout_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stepseal/stepseal/handoff/checkout"
	"github.com/stepseal/stepseal/handoff/contract"
	"github.com/stepseal/stepseal/handoff/control/controltest"
	"github.com/stepseal/stepseal/handoff/fault"
	"github.com/stepseal/stepseal/handoff/view"
	"github.com/stepseal/stepseal/handoff/workspace"
)

func TestMain(m *testing.M) { controltest.Main(m) }

func newRepo(t *testing.T) *controltest.Repo {
	t.Parallel()
	r := controltest.New(t)
	r.Sh(`git config user.name Pat; git config user.email pat@example.com
		printf '.env\nlocal/\n*.log\nport\n' >.gitignore; printf '\357\273\277local/*.json\r\n' >.worktreeinclude; git add .; git commit -qm Ignore
		mkdir local; echo A=1 >.env; echo {} >'local/[a].json'; touch local/other.txt`)
	return r
}

func add(t *testing.T, r *controltest.Repo, opts checkout.AddOptions) (*workspace.Worktree, view.Checkout) {
	t.Helper()
	opts.Copy = []string{".env"}
	w, made, err := checkout.Add(t.Context(), r.Controller, r.Person, opts)
	controltest.Must(t, err)
	return w, made
}

func removeJob(r *controltest.Repo, force bool) (view.RemovedCheckout, error) {
	options := checkout.RemoveOptions{Name: "job", Force: force, StopAgents: func(*workspace.Worktree) error { return nil }}
	return checkout.Remove(r.T.Context(), r.Controller, r.Person, options)
}

func TestANewWorktreeIsReadyToWorkIn(t *testing.T) {
	r := newRepo(t)
	w, first := add(t, r, checkout.AddOptions{Name: "fix/login", Setup: "cat .env >setup.log; echo $PORT >port"})
	got := r.Sh("cd ../repo.worktrees/fix-login; git branch --show-current; cat setup.log port; ls local; git status --porcelain")
	if want := fmt.Sprintf("fix/login\nA=1\n%d\n[a].json", first.Port); got != want {
		t.Errorf("the worktree has %q, want %q", got, want)
	}

	r.Sh("git -C ../repo.worktrees/fix-login commit -q --allow-empty -m Unlanded")
	_, second, err := checkout.Add(t.Context(), r.Controller, r.Person.In(w), checkout.AddOptions{Name: "second"})
	controltest.Must(t, err)
	if start := r.Sh("git log -1 --format=%s second"); start != "Ignore" || second.Target != "main" || second.Port == first.Port {
		t.Errorf("a worktree made from the first starts at %q, and is %+v", start, second)
	}
}

func TestBadRequestsMakeNothing(t *testing.T) {
	r := newRepo(t)
	for code, requests := range map[fault.Code][]checkout.AddOptions{
		fault.Usage:    {{Name: "../out"}, {Name: "-f"}, {Name: "a b"}, {Name: ""}, {Name: "a", Copy: []string{"../x"}}},
		fault.Conflict: {{Name: "main"}},
		fault.NotFound: {{Name: "a", From: "nowhere"}, {Name: "a", From: "--all"}},
	} {
		for _, opts := range requests {
			if _, _, err := checkout.Add(t.Context(), r.Controller, r.Person, opts); !fault.Is(err, code) {
				t.Errorf("%+v gave %v, want %s", opts, err, code)
			}
		}
	}
	if _, _, err := checkout.Add(t.Context(), r.Controller, r.Agent, checkout.AddOptions{Name: "a"}); !fault.Is(err, fault.Forbidden) {
		t.Errorf("an agent got %v", err)
	}
	if _, err := checkout.Remove(t.Context(), r.Controller, r.Agent, checkout.RemoveOptions{Name: "a"}); !fault.Is(err, fault.Forbidden) {
		t.Errorf("an agent got %v", err)
	}
	if got := r.Sh("git branch; ls .."); got != "* main\nrepo\nstate" {
		t.Errorf("there is now %q", got)
	}
}

func TestRemovalLosesNoWork(t *testing.T) {
	for name, c := range map[string]struct{ work, find string }{
		"edit":     {"echo mine >check.sh", "cat $SAVED/check.sh"},
		"new":      {"mkdir a; echo mine >a/b", "cat $SAVED/a/b"},
		"env":      {"echo mine >.env", "cat $SAVED/.env"},
		"included": {"echo mine >local/new.json", "cat $SAVED/local/new.json"},
		"staged":   {"echo mine >a; git add a; rm a", "git apply $SAVED/stepseal-staged.patch; cat a"},
		"commit":   {"git commit -q --allow-empty -m mine", "git log -1 --format=%s $KEPT"},
		"detached": {"git checkout -q --detach; git commit -q --allow-empty -m mine", "git log -1 --format=%s $KEPT"},
	} {
		t.Run(name, func(t *testing.T) {
			r := newRepo(t)
			add(t, r, checkout.AddOptions{Name: "job"})
			r.Sh("cd ../repo.worktrees/job; " + c.work)
			if _, err := removeJob(r, false); !fault.Is(err, fault.Conflict) {
				t.Fatalf("the removal gave %v", err)
			}
			removed, err := removeJob(r, true)
			controltest.Must(t, err)
			if got := r.Sh(fmt.Sprintf("test ! -e ../repo.worktrees; SAVED=%s KEPT=%s; %s", removed.SavedIn, removed.KeptBranch, c.find)); got != "mine" {
				t.Errorf("found %q", got)
			}
		})
	}
}

func TestWhatTheSetUpWroteIsNoWorkAndTheNameCanBeUsedAgain(t *testing.T) {
	r := newRepo(t)
	w, _ := add(t, r, checkout.AddOptions{Name: "job", Setup: "echo built >build.log; echo PORT=$PORT >>.env; echo locked >lockfile"})
	r.CreateTask(r.Person.In(w), contract.Plan{})
	removed, err := removeJob(r, false)
	controltest.Must(t, err)
	if got := r.Sh("ls -A " + removed.SavedIn + " | LC_ALL=C sort"); got != ".env\nbuild.log\nlocal\nlockfile" {
		t.Errorf("the files that were kept are %q", got)
	}
	if _, made := add(t, r, checkout.AddOptions{Name: "job"}); made.Task != nil {
		t.Errorf("the new worktree has the old one's task %s", made.Task)
	}
}

func TestAFailedSetUpIsNamed(t *testing.T) {
	r := newRepo(t)
	_, _, err := checkout.Add(t.Context(), r.Controller, r.Person, checkout.AddOptions{Name: "job", Setup: "echo no $((6*7)); exit 3"})
	if !fault.Is(err, fault.Failed) || !strings.Contains(err.Error(), "it exited 3: no 42") {
		t.Errorf("got %v", err)
	}
}

func TestTheIncludeFileMayBeUTF16(t *testing.T) {
	r := newRepo(t)
	r.Sh(`printf '\377\376*\000.\000t\000x\000t\000\r\000\n\000' >.worktreeinclude`)
	add(t, r, checkout.AddOptions{Name: "job"})
	if got := r.Sh("ls ../repo.worktrees/job/local"); got != "other.txt" {
		t.Errorf("the worktree has %q", got)
	}
}

func TestASubmoduleStopsARemovalOnlyIfItHasWork(t *testing.T) {
	r := newRepo(t)
	const git = "git -c protocol.file.allow=always -c user.name=Pat -c user.email=pat@example.com "
	r.Sh("git clone -q --bare . ../lib; " + git + `submodule -q add "$PWD/../lib" lib; git commit -qm Lib`)
	add(t, r, checkout.AddOptions{Name: "job"})
	r.Sh("cd ../repo.worktrees/job; " + git + "submodule -q update --init")
	for _, work := range []struct{ make, undo string }{
		{"touch draft", "rm draft"},
		{"git switch -qc mine; " + git + "commit -q --allow-empty -m Mine; git checkout -q -", "git branch -qD mine"},
		{"echo >>check.sh; " + git + "stash -q", "git stash clear"},
	} {
		r.Sh("cd ../repo.worktrees/job/lib; " + work.make)
		if _, err := removeJob(r, false); !fault.Is(err, fault.Conflict) {
			t.Fatalf("after `%s`, the removal gave %v", work.make, err)
		}
		r.Sh("cd ../repo.worktrees/job/lib; " + work.undo)
	}
	_, err := removeJob(r, false)
	controltest.Must(t, err)
}
