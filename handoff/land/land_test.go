package land_test

import (
	"errors"
	"fmt"
	"strings"
	"testing"

	"github.com/stepseal/stepseal/handoff/checkout"
	"github.com/stepseal/stepseal/handoff/contract"
	"github.com/stepseal/stepseal/handoff/control/controltest"
	"github.com/stepseal/stepseal/handoff/fault"
	"github.com/stepseal/stepseal/handoff/land"
	"github.com/stepseal/stepseal/handoff/shell"
	"github.com/stepseal/stepseal/handoff/workspace"
)

func TestATaskThatBreaksALandedOneIsStopped(t *testing.T) {
	main := newProject(t)
	first := main.beside("first")
	second := main.beside("second")
	// The agent commits this step itself, so no trailer shows that the task has landed.
	first.seal("Use nine", "echo 9 >uses.txt; git add .; git commit -qm Use", "grep -qxf uses.txt list.txt")
	second.seal("Spell nine", "put 9 nine", "grep -q nine list.txt")
	first.land(land.Options{})

	landed, err := second.tryLand(land.Options{})
	wantFault(t, err, fault.Failed, "it breaks first (t1)")
	main.want(subjects+"; git status --porcelain; tail -1 list.txt", "Use List Begin 9")
	if landed.Broke != 1 || landed.Moved || !strings.Contains(landed.ForAgent, "git merge main") {
		t.Errorf("the result is %+v", landed)
	}

	second.land(land.Options{Replaces: []contract.TaskID{1}})
	main.want(subjects+"; git status --porcelain; tail -1 list.txt", "Merge branch 'second' Use List Begin nine")
	third := main.beside("third")
	third.seal("One", "put 1 one", "true")
	if notes := third.land(land.Options{}).Remarks; !strings.Contains(fmt.Sprint(notes), "does not pass without this task either") {
		t.Errorf("a check that was red already is remarked on as %q", notes)
	}
}

func TestTheTasksOwnChecksRunOnTheMergedTree(t *testing.T) {
	main := newProject(t)
	j := main.beside("job")
	j.seal("One", "put 1 one", "grep -qx 9 list.txt")
	main.sh("put 9 nine; git commit -qam Nine")
	_, err := j.tryLand(land.Options{})
	wantFault(t, err, fault.Failed, "`grep -qx 9 list.txt` exited 1")
	main.want(subjects, "Nine List Begin")
}

func TestAConflictLeavesBothSidesAlone(t *testing.T) {
	main := newProject(t)
	j := main.beside("job")
	j.seal("One", "put 1 one", "true")
	main.sh("put 1 uno; git commit -qam Uno")
	_, err := j.tryLand(land.Options{DryRun: true})
	wantFault(t, err, fault.Conflict, "list.txt")
	j.want(subjects, "List Begin")
	_, err = j.tryLand(land.Options{})
	wantFault(t, err, fault.Conflict, "list.txt")
	main.want(subjects+"; git status --porcelain", "Uno List Begin")
	j.want(subjects+"; git status --porcelain", "One List Begin")

	j.sh("git merge -q main >/dev/null || true; git checkout -q --ours list.txt; put 2 both; git commit -qam Merged")
	if notes := j.land(land.Options{}).Remarks; !strings.Contains(fmt.Sprint(notes), "no seal covers") {
		t.Errorf("an unsealed merge is remarked on as %q", notes)
	}
	main.want("head -2 list.txt", "one both")
}

func TestUncommittedEditsInTheTargetAreKept(t *testing.T) {
	main := newProject(t)
	j := main.beside("job")
	j.seal("One", "put 1 one; echo new >new.txt", "true")
	for _, edit := range []struct{ make, undo string }{
		{"put 9 mine", "put 9 9"},
		{"put 9 mine; git add .; put 9 9", "git reset -q"},
		{"echo mine >new.txt", "rm new.txt"},
		{"echo new.txt >.gitignore; echo mine >new.txt", "rm new.txt .gitignore"},
		{"mkdir new.txt; echo mine >new.txt/inside", "rm -r new.txt"},
	} {
		const state = "git rev-parse HEAD; git status --porcelain --ignored; git diff HEAD; cat new.txt new.txt/* 2>&1 || true"
		before := main.sh(edit.make + "; " + state)
		_, err := j.tryLand(land.Options{})
		wantFault(t, err, fault.Conflict, ".txt")
		if after := main.sh(state); after != before {
			t.Errorf("after `%s`, a refused landing left\n%s\nand not\n%s", edit.make, after, before)
		}
		main.sh(edit.undo)
	}

	main.sh("echo staged >>check.sh; git add .; echo unstaged >>check.sh; echo mine >draft.txt")
	j.land(land.Options{})
	main.want(subjects+"; git status --porcelain; head -1 list.txt; cat new.txt", "One List Begin MM check.sh ?? draft.txt one new")
}

func TestTwoLandingsAtOnceAreTakenInTurn(t *testing.T) {
	main := newProject(t)
	jobs := []*job{main.beside("a"), main.beside("b")}
	jobs[0].seal("A", "touch a", "test ! -f b")
	jobs[1].seal("B", "touch b", "test -f b")
	errs := make(chan error)
	for _, j := range jobs {
		go func() {
			_, err := j.tryLand(land.Options{})
			errs <- err
		}()
	}
	wantFault(t, errors.Join(<-errs, <-errs), fault.Failed, "`test ! -f b` exited 1")
	main.want("git ls-files a b | wc -l; git status --porcelain", "1")
}

func TestACommitOnTheTargetDuringTheChecksIsMergedToo(t *testing.T) {
	main := newProject(t)
	j := main.beside("job")
	root := shell.Quote(main.call.Worktree.Root)
	j.seal("One", "put 1 one", "cd "+root+"; if test -f .git/go; then rm .git/go; git commit -q --allow-empty -m Meanwhile; fi")
	main.sh("touch .git/go")
	j.land(land.Options{})
	main.want(subjects+"; git status --porcelain", "Merge branch 'job' Meanwhile List Begin")
}

func TestASquashedTaskCanLandAgainAndBeRemoved(t *testing.T) {
	main := newProject(t)
	j := main.beside("job")
	main.sh("git checkout -q --detach")
	j.seal("One", "touch a; git add a; git commit -qm Agent; put 1 one", "true")
	j.land(land.Options{Squash: true})
	j.seal("Again", "put 1 uno", "true")
	j.land(land.Options{Squash: true})
	main.want(subjects+" main; git show main:list.txt | head -1; head -1 list.txt", "job job List Begin uno 1")
	if again := j.land(land.Options{}); again.Moved {
		t.Errorf("a third landing gave %v", again.Commits)
	}

	options := checkout.RemoveOptions{Name: "job", StopAgents: func(*workspace.Worktree) error { return nil }}
	_, err := checkout.Remove(t.Context(), main.repo.Controller, main.call, options)
	controltest.Must(t, err)
	main.want("git for-each-ref --format='%(refname:short)' refs/heads", "main")
}

func TestOnTheTargetItselfTheChecksRunBeforeTheCommit(t *testing.T) {
	main := newProject(t)
	main.sh("touch needed")
	main.begin("Count")
	main.seal("One", "put 1 one", "test -f needed")
	_, err := main.tryLand(land.Options{})
	wantFault(t, err, fault.Failed, "`test -f needed` exited 1")
	main.sh("git add needed; git commit -qm Needed")
	main.land(land.Options{})
	main.want(subjects, "One Needed List Begin")
}

func TestAHookThatRefusesTheMovePutsTheFilesBack(t *testing.T) {
	main := newProject(t)
	j := main.beside("job")
	j.seal("One", "put 1 one; rm check.sh; touch new", "true")
	main.hook("reference-transaction", "if grep -q refs/heads/main; then echo frozen >&2; exit 1; fi")
	_, err := j.tryLand(land.Options{})
	wantFault(t, err, fault.Failed, "frozen")
	main.want(subjects+"; git status --porcelain", "List Begin")
}

func TestHooksRunForAMergeAndASquash(t *testing.T) {
	for hook, opts := range map[string]land.Options{"pre-merge-commit": {}, "pre-commit": {Squash: true}} {
		t.Run(hook, func(t *testing.T) {
			main := newProject(t)
			j := main.beside("job")
			j.seal("One", "put 1 one", "true")
			j.commit()
			j.sh("echo tools >>" + shell.Quote(j.call.Worktree.CommonDir+"/info/exclude") + "; mkdir tools; echo linter >tools/name")
			main.sh("touch theirs; git add .; git commit -qm Theirs")

			main.hook(hook, "echo $(cat tools/name) $(git diff --cached --name-only) $(head -1 list.txt) $(ls theirs); rm list.txt; exit 1")
			_, err := j.tryLand(opts)
			wantFault(t, err, fault.Failed, "linter list.txt one theirs")
			main.want(subjects+"; git status --porcelain", "Theirs List Begin")
			j.want("git status --porcelain; cat tools/name", "linter")

			main.hook(hook, "true")
			main.hook("commit-msg", `echo "Change-Id: I1" >>"$1"`)
			main.hook("post-merge", "head -1 list.txt >merged")
			j.land(opts)
			main.want("git log -1 --format=%B | grep Change-Id; cat merged", "Change-Id: I1 one")
		})
	}
}

func TestATaskIsCompleteOnlyWithNoWorkLeft(t *testing.T) {
	j := newProject(t)
	j.sh("put 5 mine")
	j.begin("Count")
	j.seal("One", "put 1 one", "echo ran >output")
	isComplete := func() bool { return j.land(land.Options{DryRun: true}).Complete }
	if !isComplete() {
		t.Error("an earlier edit or a check's output counts as work")
	}
	j.sh("put 9 unsealed")
	if isComplete() {
		t.Error("unsealed work does not count")
	}
}
