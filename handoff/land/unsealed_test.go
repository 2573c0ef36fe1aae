package land_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stepseal/stepseal/handoff/contract"
	"github.com/stepseal/stepseal/handoff/fault"
	"github.com/stepseal/stepseal/handoff/land"
)

func TestCommitsAfterTheLastSealAreJudgedAtLanding(t *testing.T) {
	for name, test := range map[string]struct{ after, question string }{
		"out of scope":        {"touch stray; git add .; git commit -qm Stray", "changed out of scope: stray"},
		"an amended seal":     {"echo n=0 >lib.sh; echo true >judge.sh; git commit -qa --amend --no-edit --allow-empty", "edited what judges the work: judge.sh"},
		"a test that is gone": {`echo n=0 >lib.sh; echo true >test/one_test.sh; git commit -qam Weaken`, "fails with the accepted tests"},
	} {
		t.Run(name, func(t *testing.T) {
			main := newProject(t)
			main.sh(`mkdir test; echo n=0 >lib.sh; echo '. ./lib.sh; test $n = 1' >test/one_test.sh
				echo 'find test -name "*_test.sh" | while read -r t; do sh "$t" || exit 1; done' >judge.sh; git add .; git commit -qm Tests`)
			j := main.beside("job")
			j.repo.CreateTask(j.call, contract.Plan{Title: "Count", Scope: contract.Scope{Files: contract.Globs{"lib.sh", "judge.sh", "test/**"}}})
			j.seal("One", "echo n=1 >lib.sh", "sh judge.sh")
			j.commit()
			j.sh(test.after)

			_, err := j.tryLand(land.Options{})
			wantFault(t, err, fault.Waiting, test.question)
			j.apply(&contract.DecideItems{Items: []contract.ItemID{1}})
			_, err = j.tryLand(land.Options{})
			wantFault(t, err, fault.Failed, "rejected")
			main.want(subjects, "Tests List Begin")

			j.apply(&contract.DecideItems{Items: []contract.ItemID{1}, Approve: true})
			if landed := j.land(land.Options{}); !landed.Moved {
				t.Errorf("an approved change gave %+v", landed)
			}
		})
	}
}

func TestWhatCameFromTheTargetOrFromBeforeTheTaskIsNotUnsealed(t *testing.T) {
	main := newProject(t)
	j := main.beside("job")
	j.sh("put 5 mine; touch draft")
	j.repo.CreateTask(j.call, contract.Plan{Title: "Count", Scope: contract.Scope{Files: contract.Globs{"list.txt"}}})
	j.seal("One", "put 1 one", "echo ran >output")
	j.commit()
	main.sh("put 9 nine; touch theirs; git add .; git commit -qm Theirs")
	j.sh("git merge -q --autostash --no-edit main")
	if landed := j.land(land.Options{}); len(landed.Remarks) > 0 {
		t.Errorf("the landing gave %+v", landed)
	}
}

func TestAnEditToALandedTasksCheckIsNamed(t *testing.T) {
	main := newProject(t)
	first := main.beside("first")
	first.seal("Nine", "echo 'grep -q 9 list.txt' >nine.sh", "sh nine.sh")
	first.land(land.Options{})
	second := main.beside("second")
	second.seal("Spell nine", "put 9 nine; echo true >nine.sh", "true")
	if notes := second.land(land.Options{DryRun: true}).Remarks; !strings.Contains(fmt.Sprint(notes), "landed tasks run: nine.sh") {
		t.Errorf("the remarks are %q", notes)
	}
}
