package land_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stepseal/stepseal/handoff/contract"
	"github.com/stepseal/stepseal/handoff/control/controltest"
	"github.com/stepseal/stepseal/handoff/fault"
	"github.com/stepseal/stepseal/handoff/land"
	"github.com/stepseal/stepseal/handoff/task"
	"github.com/stepseal/stepseal/handoff/verify"
)

func TestOnlySealedWorkIsCommitted(t *testing.T) {
	j := newProject(t)
	j.sh("put 1 before; echo mine >draft.txt; echo staged >staged.txt; git add staged.txt")
	j.begin("Count")
	j.seal("#1 Five", "put 5 five", "grep -q five list.txt && echo $$ >report.txt")
	j.seal("Loud", "put 5 FIVE-five; echo new >new.txt", "test -f list.txt")
	j.sh("put 9 unsealed")

	if _, err := j.tryCommit(land.CommitOptions{DryRun: true}); err != nil {
		t.Fatal(err)
	}
	j.want(subjects, "List Begin")
	committed := j.commit()
	j.want(subjects, "Loud #1 Five List Begin")
	j.want("git show HEAD^:list.txt; git show HEAD:list.txt", "1 2 3 4 five 6 7 8 9 1 2 3 4 FIVE-five 6 7 8 9")
	j.want("git log -1 --format='%an %ce %(trailers:key=Stepseal-Check) %(trailers:key=Stepseal-Proof)'",
		"Pat pat@example.com Stepseal-Check: test -f list.txt Stepseal-Proof: unbroken")
	j.want("cat list.txt; git diff --cached --name-only", "before 2 3 4 FIVE-five 6 7 8 unsealed staged.txt")
	if got := fmt.Sprint(committed.LeftOut, committed.Commits[1].Step); got != "[draft.txt list.txt report.txt staged.txt] s2" {
		t.Errorf("the result has %s", got)
	}
	if again := j.commit(); len(again.Commits) != 0 {
		t.Errorf("a second run made %v", again.Commits)
	}
}

func TestEarlierCommitsStayAsTheyAre(t *testing.T) {
	j := newProject(t)
	j.begin("Count")
	j.seal("Committed by the agent", "put 2 two; git commit -qam Agent", "grep -q two list.txt")
	j.seal("Half committed", "put 3 three; git commit -qam Half; put 3 three-more", "grep -q more list.txt")
	j.seal("Committed afterwards", "echo a >a.txt", "test -f a.txt")
	before := j.sh("echo b >>a.txt; git add a.txt; git commit -qm Mine; git rev-parse HEAD")
	j.commit()
	j.want(subjects, "Half committed Mine Half Agent List Begin")
	j.want("git rev-parse HEAD^; git status --porcelain", before)
}

func TestOthersCommitsBetweenSealsAreNotCommittedAgain(t *testing.T) {
	main := newProject(t)
	j := main.beside("job")
	j.seal("One", "put 1 one", "true")
	main.sh("put 9 nine; touch theirs; git add .; git commit -qm Theirs")
	j.seal("Five", "git rebase -q --autostash main; put 5 five", "true")
	main.sh("put 7 seven; git commit -qam Later")
	j.sh("git rebase -q --autostash main")
	j.commit()
	j.want("git log -2 --format=%s --numstat; git status --porcelain", "Five 1 1 list.txt One 1 1 list.txt")

	j.sh("git reset -q HEAD^")
	j.commit()
	j.want(subjects+"; git status --porcelain", "Five One Later Theirs List Begin")
}

func TestSquashMakesOneCommit(t *testing.T) {
	j := newProject(t)
	j.begin("Count")
	j.seal("One", "put 1 one", "grep -q one list.txt")
	j.seal("Gone", "rm check.sh", "test ! -f check.sh")
	_, err := j.tryCommit(land.CommitOptions{Squash: true})
	controltest.Must(t, err)
	j.want(subjects+"; git status --porcelain; git log -1 --format=%b | grep '^-'", "Count List Begin - One - Gone")
}

func TestUndoneSealsAreNotCommitted(t *testing.T) {
	j := newProject(t)
	j.begin("Count")
	j.seal("Kept", "put 1 one", "grep -q one list.txt")
	j.seal("Restored", "put 9 nine", "grep -q nine list.txt")
	_, err := task.Restore(t.Context(), j.repo.Controller, j.call, j.repo.Contract().Steps[0].Seal.Checkpoint)
	controltest.Must(t, err)
	j.commit()
	j.want(subjects, "Kept List Begin")

	j.seal("Reopened", "put 9 nine", "true")
	j.apply(&contract.Reopen{Step: 3})
	j.commit()
	j.want(subjects+"; git status --porcelain", "Kept List Begin M list.txt")
}

func TestWorkOnTopOfAnEarlierEditIsRefused(t *testing.T) {
	j := newProject(t)
	j.sh("put 5 mine")
	j.begin("Count")
	j.seal("Five", "put 5 mine-and-five", "grep -q five list.txt")
	_, err := j.tryCommit(land.CommitOptions{})
	wantFault(t, err, fault.Conflict, "list.txt")

	j.sh("put 5 mine; git commit -qam Mine; put 5 mine-and-five")
	j.commit()
	j.want(subjects+"; git status --porcelain", "Five Mine List Begin")
}

func TestAFailingHookLosesNothing(t *testing.T) {
	j := newProject(t)
	j.begin("Count")
	j.seal("First", "echo a >a.txt", "test -f a.txt")
	j.seal("Second", "echo b >a.txt", "grep -q b a.txt")
	j.sh("put 1 staged; git add list.txt; put 1 unstaged")
	j.hook("commit-msg", `if grep -q Second "$1"; then echo no ticket; exit 1; fi`)
	_, err := j.tryCommit(land.CommitOptions{})
	wantFault(t, err, fault.Failed, "no ticket")
	j.want(subjects+"; git show :a.txt; cat a.txt; git show :list.txt | head -1; head -1 list.txt", "First List Begin a b staged unstaged")

	j.hook("commit-msg", "true")
	j.commit()
	j.want(subjects+"; git show HEAD:a.txt; git status --porcelain", "Second First List Begin b MM list.txt")
}

func TestAHookMayFormatButNotAddUnsealedWork(t *testing.T) {
	j := newProject(t)
	j.begin("Count")
	j.seal("First", "echo a >a.txt", "test -f a.txt")
	j.seal("Second", "echo b >b.txt", "test -f b.txt")
	j.sh("put 1 unsealed")
	j.hook("pre-commit", "git add -u")
	_, err := j.tryCommit(land.CommitOptions{})
	wantFault(t, err, fault.Failed, "a hook added unsealed changes in list.txt")
	j.want(subjects+"; git diff --cached --name-only; head -1 list.txt", "List Begin unsealed")

	j.hook("pre-commit", "if git diff --cached --name-only | grep -q a.txt; then echo A >a.txt; git add a.txt; fi")
	j.commit()
	j.want("git show HEAD:a.txt; git show --format=%s --name-only; git status --porcelain", "A Second b.txt M list.txt")
}

func TestCommitsAreSignedIfTheUserSigns(t *testing.T) {
	main := newProject(t)
	j := main.beside("sign")
	j.seal("One", "put 1 one", "true")
	main.sh("git commit -q --allow-empty -m Later")
	main.hook("signer", `cat >/dev/null; printf '\n[GNUPG:] SIG_CREATED \n' >&2; printf -- '-----BEGIN PGP SIGNATURE-----\n\nx\n-----END PGP SIGNATURE-----\n'`)
	main.sh(`git config commit.gpgSign true; git config gpg.program "$PWD/.git/hooks/signer"`)
	j.land(land.Options{})
	main.want("for c in HEAD HEAD^2; do git cat-file commit $c | grep -c ^gpgsig; done", "1 1")
}

func TestTheFirstCommitOfARepository(t *testing.T) {
	j := newProject(t)
	j.sh("git checkout -q --orphan fresh; git rm -qrf .")
	j.begin("Begin")
	j.seal("First", "echo a >a.txt", "test -f a.txt")
	j.commit()
	j.want(subjects+"; git status --porcelain", "First")
}

func TestAgentsAreRefused(t *testing.T) {
	j := newProject(t)
	j.begin("Count")
	j.call = j.repo.Agent
	_, err := j.tryCommit(land.CommitOptions{})
	wantFault(t, err, fault.Forbidden, "commit")
	_, err = j.tryLand(land.Options{})
	wantFault(t, err, fault.Forbidden, "land")
	_, err = land.Propose(t.Context(), j.repo.Controller, j.call, land.ProposeOptions{})
	wantFault(t, err, fault.Forbidden, "pull request")
}

func TestAFormattingHookKeepsEachSealInItsOwnCommit(t *testing.T) {
	j := newProject(t)
	j.begin("Count")
	j.seal("One", "put 1 one", "true")
	j.seal("Five", "put 5 five", "true")
	j.seal("Nine", "put 9 nine", "true")
	j.hook("pre-commit", "if grep -q '[a-z]' list.txt; then tr a-z A-Z <list.txt >new; mv new list.txt; git add list.txt; fi")
	j.commit()
	j.want("for c in HEAD~2 HEAD~1 HEAD; do git show $c:list.txt | grep -i '[a-z]'; git log -1 --format=%s $c; done; git status --porcelain",
		"one One one five Five ONE FIVE NINE Nine")
}

func TestAHookThatRewritesAndFailsSaysHowToGoOn(t *testing.T) {
	j := newProject(t)
	j.begin("Count")
	j.seal("One", "put 1 one", "true")
	j.hook("pre-commit", "tr a-z A-Z <list.txt >new; mv new list.txt; git diff --quiet")
	_, err := j.tryCommit(land.CommitOptions{})
	if hint := fault.From(err).Hint; !strings.Contains(hint, "rewrote list.txt; seal that with `stepseal step verify s1`") {
		t.Fatalf("the hint is %q", hint)
	}
	_, err = j.verifier.Verify(t.Context(), j.call, verify.Request{Step: 1})
	controltest.Must(t, err)
	_, err = j.tryCommit(land.CommitOptions{Squash: true})
	controltest.Must(t, err)
	j.want("git show HEAD:list.txt | head -1; git status --porcelain", "ONE")
}
