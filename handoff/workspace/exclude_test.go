package workspace

import (
	"os"
	"testing"
)

func TestExcludeHidesExactlyThosePaths(t *testing.T) {
	paths := []string{"handoff.md", "a*", "[b]", "#c ", "!d"}
	r := newRepo(t, "rmdir .git/info; mkdir sub; touch handoff.md 'a*' '[b]' '#c ' '!d' sub/handoff.md ab b")
	must(t, r.Exclude(paths))
	equal(t, "untracked", r.snapshot().Untracked, []string{"ab", "b", "sub/handoff.md"})
	must(t, r.Unexclude(paths[:1]))
	equal(t, "untracked", r.snapshot().Untracked, []string{"ab", "b", "handoff.md", "sub/handoff.md"})
}

func TestUnexcludeGivesBackTheUsersBytes(t *testing.T) {
	paths := []string{"handoff.md", "list.json"}
	for _, text := range []string{"", "*.log", "# mine\r\n*.log\r\n", "/handoff.md\n", "\ufeff*.log\n", blockStart + "/handoff.md\n"} {
		r := newRepo(t, "touch handoff.md list.json")
		file := excludePath(r.GitDir)
		must(t, os.WriteFile(file, []byte(text), 0o600))
		before := hashFiles(t, r.GitDir+"/info")

		must(t, r.Exclude(paths))
		equal(t, "untracked", r.snapshot().Untracked, nil)
		written, err := os.Stat(file)
		must(t, err)
		must(t, r.Exclude(paths))
		again, err := os.Stat(file)
		must(t, err)
		equal(t, "same file after excluding again", os.SameFile(written, again), true)

		must(t, r.Unexclude(paths))
		equal(t, "after "+text, hashFiles(t, r.GitDir+"/info"), before)
	}
}

func TestUnexcludeKeepsLaterEditsAndLinks(t *testing.T) {
	r := newRepo(t, `touch ../excludes; ln -s "$PWD/../excludes" .git/info/exclude`)
	must(t, r.Exclude([]string{"handoff.md"}))
	r.sh("echo /handoff.md >>../excludes")
	must(t, r.Unexclude([]string{"handoff.md"}))
	equal(t, "the link's target", r.sh("test -L .git/info/exclude; cat ../excludes"), "/handoff.md")
}
