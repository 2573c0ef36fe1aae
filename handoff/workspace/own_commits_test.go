package workspace

import "testing"

func TestOwnCommitsLeaveOutUpstreamsAndMerges(t *testing.T) {
	r := newRepo(t, teamSetup)
	from := r.checkpoint("1")
	r.sh(teamCommands + `git commit -q --allow-empty -m 'First of mine'; mate 'commit x'; git pull -q --no-edit
		git commit -q --allow-empty -m 'Second of mine'`)
	commits, err := r.OwnCommits(t.Context(), from, r.snapshot().Head)
	must(t, err)
	var subjects []string
	for _, commit := range commits {
		subjects = append(subjects, commit.Subject)
	}
	equal(t, "subjects", subjects, []string{"First of mine", "Second of mine"})
}
