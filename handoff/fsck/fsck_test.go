package fsck_test

import (
	"strings"
	"testing"

	"github.com/stepseal/stepseal/handoff/contract"
	"github.com/stepseal/stepseal/handoff/control/controltest"
	"github.com/stepseal/stepseal/handoff/fault"
	"github.com/stepseal/stepseal/handoff/fsck"
	"github.com/stepseal/stepseal/handoff/view"
)

func TestMain(m *testing.M) { controltest.Main(m) }

var must = controltest.Must

func run(r *controltest.Repo, repair bool) view.Health {
	health, err := fsck.Run(r.T.Context(), r.Controller, r.Person, repair)
	must(r.T, err)
	return health
}

// withDraft returns a repository whose only checkpoint holds an uncommitted file.
func withDraft(t *testing.T) (*controltest.Repo, contract.Checkpoint) {
	r := controltest.New(t)
	r.Sh("echo draft >draft")
	r.CreateTask(r.Person, contract.Plan{})
	cp, err := r.Records.LastCheckpoint(1)
	must(t, err)
	return r, cp
}

func deleteObject(id string) string { return "rm -f .git/objects/" + id[:2] + "/" + id[2:] }

func TestEachKindOfDamageIsFoundAndRepaired(t *testing.T) {
	t.Parallel()
	for want, damage := range map[string]func(contract.Checkpoint) string{
		"was deleted or moved": func(cp contract.Checkpoint) string { return "git update-ref -d " + cp.Ref },
		"is no checkpoint":     func(cp contract.Checkpoint) string { return "git update-ref " + cp.Ref + "0 HEAD" },
		"lost the commit": func(cp contract.Checkpoint) string {
			return "git update-ref -d " + cp.Ref + "; " + deleteObject(cp.Commit)
		},
		"lost the files": func(cp contract.Checkpoint) string { return "rm draft; " + deleteObject(cp.Tree) },
	} {
		t.Run(want, func(t *testing.T) {
			t.Parallel()
			r, cp := withDraft(t)
			r.Sh(damage(cp))
			if found := run(r, false).Findings; len(found) != 1 || !strings.Contains(found[0].Problem, want) || found[0].Repaired {
				t.Fatalf("found %+v", found)
			}
			run(r, true)
			if left := run(r, false).Findings; len(left) > 0 {
				t.Errorf("after the repair: %+v", left)
			}
		})
	}
}

func TestReplacingTheAcceptedCheckpointAcceptsNoLaterWork(t *testing.T) {
	t.Parallel()
	r, cp := withDraft(t)
	r.Sh("echo 'exit 0' >check.sh; git -c user.name=Pat -c user.email=pat@example.com commit --quiet --all --message Cheat")
	r.Sh(deleteObject(cp.Tree))
	run(r, true)

	accepted, err := r.Records.FindCheckpoint(1, r.Contract().Accepted)
	must(t, err)
	if want := r.Sh("git rev-parse 'HEAD~^{tree}'"); accepted.Tree != want {
		t.Errorf("the accepted tree is %s, want %s", accepted.Tree, want)
	}
}

func TestAnAgentMayCheckButNotRepair(t *testing.T) {
	t.Parallel()
	r := controltest.WithSteps(t)
	if health, err := fsck.Run(t.Context(), r.Controller, r.Agent, false); err != nil || !health.OK {
		t.Errorf("got %+v, %v", health, err)
	}
	if _, err := fsck.Run(t.Context(), r.Controller, r.Agent, true); !fault.Is(err, fault.Forbidden) {
		t.Errorf("got %v", err)
	}
}
