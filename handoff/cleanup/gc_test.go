package cleanup_test

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stepseal/stepseal/handoff/cleanup"
	"github.com/stepseal/stepseal/handoff/contract"
	"github.com/stepseal/stepseal/handoff/control"
	"github.com/stepseal/stepseal/handoff/control/controltest"
	"github.com/stepseal/stepseal/handoff/statedir"
	"github.com/stepseal/stepseal/handoff/verify"
	"github.com/stepseal/stepseal/handoff/view"
)

var longLog = strings.Repeat("a line of output\n", 1000)

// work gives the current task checkpoints, each with a turn, saved originals and a failed check on a tree of its own.
func work(t *testing.T, r *controltest.Repo, turns int) {
	t.Helper()
	c, err := r.Task(r.Person)
	must(t, err)
	for i := range turns {
		tree := r.Sh(fmt.Sprintf(`echo %d >work; printf '100644 blob %%s\tchecked\n' "$(git hash-object -w work)" | git mktree`, i))
		cp, err := r.Checkpoint(t.Context(), r.Person, "")
		must(t, err)
		must(t, os.MkdirAll(r.OriginalsDir(c.ID, cp.ID), 0o700))
		evidence := contract.Evidence{ID: contract.EvidenceID(i + 1), Tree: tree, At: control.Now(), Log: fmt.Sprintf("evidence/%s/e%d.log", c.ID, i+1)}
		must(t, control.PinTree(t.Context(), r.Worktree, &c, tree))
		must(t, r.Worktree.SetRef(t.Context(), fmt.Sprintf("%sturns/main/%d", control.RefPrefix(&c), i), cp.Commit))
		must(t, r.WriteFile(evidence.Log, longLog+"the end\n"))
		must(t, r.WriteFile(verify.ReportFile(evidence), "{}"))
		must(t, r.Store.Commit(control.Write{Task: c.ID, Evidence: &evidence}))
	}
}

func collect(t *testing.T, r *controltest.Repo, collection cleanup.Collection) view.Collected {
	t.Helper()
	if collection.IsBusy == nil {
		collection.IsBusy = func() bool { return false }
	}
	collected, err := cleanup.Collect(t.Context(), r.Controller, r.Person, collection)
	must(t, err)
	return collected
}

// footprint returns the number of a task's refs and of its folders of originals.
func footprint(t *testing.T, r *controltest.Repo, task contract.TaskID) [2]int {
	t.Helper()
	c, _ := r.Records.Contract(task)
	refs, err := r.Worktree.Refs(t.Context(), control.RefPrefix(&c))
	must(t, err)
	originals, _ := os.ReadDir(statedir.Originals(r.StateDir(), task.String(), ""))
	return [2]int{len(refs), len(originals)}
}

func TestAnEndedTaskKeepsTheSameHoweverLongItRan(t *testing.T) {
	t.Parallel()
	r := controltest.New(t)
	for _, turns := range []int{1, 10} {
		r.CreateTask(r.Person, contract.Plan{})
		work(t, r, turns)
		r.Change(&contract.Close{})
	}
	r.CreateTask(r.Person, contract.Plan{})
	work(t, r, 2)

	if got := collect(t, r, cleanup.Collection{KeepDays: 1}); got.RecentTasks != 2 || got.Refs+got.Logs+got.Reports != 0 {
		t.Errorf("with everything recent, the result is %+v", got)
	}
	foretold := collect(t, r, cleanup.Collection{DryRun: true})
	if got := footprint(t, r, 2); got != [2]int{31, 10} {
		t.Fatalf("before the real run, the long task has %v", got)
	}
	collected := collect(t, r, cleanup.Collection{})
	foretold.DryRun = false
	if fmt.Sprint(foretold) != fmt.Sprint(collected) {
		t.Errorf("the dry run said %+v, and the real one %+v", foretold, collected)
	}

	// The open task keeps its three checkpoints and its two turns.
	for task, want := range map[contract.TaskID][2]int{1: {2, 1}, 2: {2, 1}, 3: {5, 2}} {
		if got := footprint(t, r, task); got != want {
			t.Errorf("%s has %v refs and originals, want %v", task, got, want)
		}
	}
	if collected.Reports != 13 {
		t.Errorf("%d test reports were removed", collected.Reports)
	}
	for _, name := range []string{"evidence/t2/e1.log", "evidence/t3/e1.log"} {
		log, err := os.ReadFile(r.Path(name))
		must(t, err)
		if len(log) > 4<<10 || !strings.HasSuffix(string(log), "the end\n") {
			t.Errorf("%s has %d bytes", name, len(log))
		}
	}
	if again := collect(t, r, cleanup.Collection{}); again.Checkpoints+again.Refs+again.Logs+again.Originals != 0 {
		t.Errorf("a second run found %+v", again)
	}
}

func TestARoundsWorkIsKeptWhileItIsCitedOrMayBeBuiltOn(t *testing.T) {
	t.Parallel()
	r := controltest.WithSteps(t, "true")
	c, err := r.Task(r.Person)
	must(t, err)
	// Only the first round is of a step that is still to do. The third is under way, and the fourth is cited.
	for i, status := range []contract.TicketStatus{contract.TicketFailed, contract.TicketFailed, contract.Launched, contract.TicketFailed} {
		id := contract.TicketID(i + 1)
		round := &contract.Round{Step: contract.StepID(id), Ref: control.RoundRef(&c, id)}
		must(t, r.Worktree.SetRef(t.Context(), round.Ref, r.Sh("git rev-parse HEAD")))
		must(t, r.Store.Commit(control.Write{Task: c.ID, Tickets: []contract.Ticket{{ID: id, Status: status, Round: round}}}))
	}
	r.Change(&contract.AddNote{NoteSpec: contract.NoteSpec{Kind: contract.Failure, Text: "its work is in " + control.RoundRef(&c, 4)}})

	wantKept := func(want string) {
		t.Helper()
		collect(t, r, cleanup.Collection{})
		tickets, err := r.Records.Tickets(c.ID)
		must(t, err)
		var named []string
		for _, ticket := range tickets {
			if ticket.Round.Ref != "" {
				named = append(named, ticket.ID.String())
			}
		}
		kept := strings.Fields(r.Sh("git for-each-ref --format='%(refname:lstrip=-1)' " + control.RefPrefix(&c) + "rounds"))
		if strings.Join(kept, " ") != want || !slices.Equal(named, kept) {
			t.Errorf("git has the work of %v, and the tickets name that of %v; want %s", kept, named, want)
		}
	}
	wantKept("k1 k3 k4")
	r.Change(&contract.Close{})
	wantKept("k3 k4")
}

func TestOnlyAbandonedFoldersAreRemoved(t *testing.T) {
	t.Parallel()
	r := controltest.New(t)
	temp := t.TempDir()
	state := r.StateDir()
	longAgo := time.Now().AddDate(0, 0, -2)
	makeFolder := func(modified time.Time, parent, name string) string {
		path := filepath.Join(parent, name)
		must(t, os.MkdirAll(path, 0o700))
		must(t, os.Chtimes(path, modified, modified))
		return path
	}
	kept := []string{
		makeFolder(time.Now(), temp, "stepseal-git-new"),
		makeFolder(longAgo, temp, "stepseal-1000"),
		makeFolder(longAgo, statedir.Worktrees(state), "main"),
		makeFolder(longAgo, statedir.Replaced(state), "1"),
	}
	keptWhileBusy := []string{makeFolder(longAgo, statedir.RoundCopies(state), "main"), makeFolder(longAgo, statedir.CheckCopies(state), "1")}
	abandoned := []string{makeFolder(longAgo, temp, "stepseal-git-old"), makeFolder(longAgo, statedir.Worktrees(state), "wt-gone")}
	must(t, os.WriteFile(statedir.HostLog(state), []byte(strings.Repeat(longLog, 100)), 0o600))

	for _, isBusy := range []bool{true, false} {
		collect(t, r, cleanup.Collection{TempDir: temp, IsBusy: func() bool { return isBusy }})
		for _, path := range slices.Concat(kept, keptWhileBusy, abandoned) {
			_, err := os.Stat(path)
			shouldExist := slices.Contains(kept, path) || isBusy && slices.Contains(keptWhileBusy, path)
			if (err == nil) != shouldExist {
				t.Errorf("with busy %v, %s: %v", isBusy, path, err)
			}
		}
	}
	info, err := os.Stat(statedir.HostLog(state))
	must(t, err)
	if info.Size() > 1<<20 {
		t.Errorf("the host's log has %d bytes", info.Size())
	}
}

func TestFilesOfRemovedWorktreesAreKeptUntilTheyAreOld(t *testing.T) {
	r := controltest.New(t)
	dir := statedir.RemovedWorktrees(r.StateDir())
	for name, days := range map[string]int{"old": 31, "recent": 29} {
		must(t, os.MkdirAll(filepath.Join(dir, name, "src"), 0o700))
		must(t, os.Chtimes(filepath.Join(dir, name), time.Time{}, time.Now().AddDate(0, 0, -days)))
	}
	collected := collect(t, r, cleanup.Collection{KeepDays: 30})
	left, err := os.ReadDir(dir)
	if err != nil || len(left) != 1 || left[0].Name() != "recent" || collected.Originals != 1 {
		t.Errorf("%v is left after %+v: %v", left, collected, err)
	}
}
