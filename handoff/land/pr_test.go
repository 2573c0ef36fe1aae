package land_test

import (
	"path/filepath"
	"strings"
	"testing"

	"github.com/stepseal/stepseal/handoff/contract"
	"github.com/stepseal/stepseal/handoff/control/controltest"
	"github.com/stepseal/stepseal/handoff/env"
	"github.com/stepseal/stepseal/handoff/fault"
	"github.com/stepseal/stepseal/handoff/land"
	"github.com/stepseal/stepseal/handoff/record"
)

func TestDescription(t *testing.T) {
	j := newProject(t)
	j.repo.CreateTask(j.call, contract.Plan{Title: "Count", Objective: "Spell `one`\n## Steps\n<img src=x> ![a](b)"})
	j.seal("One", "put 1 one", "test -f list.txt")
	j.apply(&contract.AddPlan{Plan: contract.Plan{Steps: []contract.StepSpec{{Title: "Later"}}}})
	j.apply(&contract.AddNote{NoteSpec: contract.NoteSpec{Kind: contract.Decision, Text: "Use words", Why: "they read well"}})
	j.apply(&contract.AddNote{NoteSpec: contract.NoteSpec{Kind: contract.Risk, Text: "Sorting changes"}})
	log, err := j.repo.Record(1)
	controltest.Must(t, err)
	for _, entry := range []record.Entry{{Kind: record.Prompt, Text: "be quick"}, {Kind: record.Prompt, Text: "rude words", Struck: true}} {
		_, err := log.Append(entry)
		controltest.Must(t, err)
	}

	want := strings.ReplaceAll(`Spell 'one'
\## Steps
&lt;img src=x> !\[a](b)

## Steps

- [x] One: unbroken (the check passes, but has not been seen to fail without the work)
  - 'test -f list.txt'
- [ ] Later: pending, not sealed

## Decisions

- Use words (why: they read well)

## Caveats

- Sorting changes
`, "'", "`")
	for withPrompts, want := range map[bool]string{false: want, true: want + "\n## Prompts\n\n- be quick\n"} {
		got, err := land.Describe(j.repo.Controller, j.call, withPrompts)
		if err != nil || got.Body != want {
			t.Errorf("got %v and\n%s\nwant\n%s", err, got.Body, want)
		}
	}
}

func TestPullRequestThroughAStandInForGh(t *testing.T) {
	main := newProject(t)
	main.sh("git init -q --bare ../remote; git remote add origin \"$PWD/../remote\"; git push -q origin main; git config push.followTags true")
	main.hook("gh", `log=$(dirname "$0")/log
		if test -f "$log"; then echo 'a pull request already exists: https://example.com/pull/7'; exit 1; fi
		{ echo "$@"; head -1; } >"$log"; echo https://example.com/pull/7`)
	main.call.Env = []string{"PATH=" + filepath.Join(main.call.Worktree.CommonDir, "hooks") + ":" + env.Get(main.call.Env, "PATH")}
	j := main.beside("job")
	j.seal("One", "git tag -am private private; put 1 one", "true")
	const remoteRefs = "git -C ../remote for-each-ref --format='%(refname:short) %(subject)'"
	preview := func() land.ProposeOptions {
		shown, err := land.Propose(t.Context(), j.repo.Controller, j.call, land.ProposeOptions{DryRun: true})
		controltest.Must(t, err)
		return land.ProposeOptions{Shown: shown.Fingerprint}
	}

	outdated := preview()
	j.seal("Two", "put 2 two", "true")
	_, err := land.Propose(t.Context(), j.repo.Controller, j.call, outdated)
	wantFault(t, err, fault.Conflict, "changed since you saw")
	main.want(remoteRefs, "main List")

	for _, existed := range []bool{false, true} {
		proposed, err := land.Propose(t.Context(), j.repo.Controller, j.call, preview())
		if err != nil || proposed.URL != "https://example.com/pull/7" || proposed.Existed != existed {
			t.Errorf("got %+v, %v", proposed, err)
		}
	}
	main.want(remoteRefs, "job Two main List")
	main.want("cat .git/hooks/log", "pr create --head job --base main --title job --body-file - Say hello")
}

func TestAPullRequestFromAForkNamesItsOwner(t *testing.T) {
	main := newProject(t)
	j := main.beside("job")
	j.seal("One", "put 1 one", "true")
	main.sh("git remote add origin git@example.com:pat/shop.git")
	for _, step := range []struct{ setUp, want string }{
		{"true", "origin job "},
		{"git remote add upstream https://example.com/acme/shop", "origin pat:job acme/shop"},
		{"git remote add team ssh://git@example.com:22/team/shop.git; git config remote.pushDefault team", "team team:job acme/shop"},
		{"git config remote.team.gh-resolved base", "team job "},
	} {
		main.sh(step.setUp)
		shown, err := land.Propose(t.Context(), j.repo.Controller, j.call, land.ProposeOptions{DryRun: true})
		if got := shown.Remote + " " + shown.Head + " " + shown.Upstream; err != nil || got != step.want {
			t.Errorf("after `%s`, got %q and %v, want %q", step.setUp, got, err, step.want)
		}
	}
}
