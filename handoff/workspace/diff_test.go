package workspace

import (
	"strings"
	"testing"
)

func TestSeveralTreesAreComparedAtOnce(t *testing.T) {
	t.Parallel()
	r := newRepo(t, "commit a")
	first := r.snapshot().Tree
	r.sh("echo new >':odd\nname'")
	second := r.snapshot().Tree
	r.sh("rm a")
	now := r.snapshot().Tree
	missing := strings.Repeat("1", len(now))

	for _, trees := range [][]string{{now, first, missing, second}, {second, first, now}} {
		diffs, err := DiffEach(t.Context(), r.Worktree, trees, now)
		must(t, err)
		got := map[string]string{}
		for tree, changes := range diffs {
			got[tree] = "since:"
			for _, change := range changes {
				got[tree] += " " + change.Kind + " " + change.Path
			}
		}
		equal(t, "changes", got, map[string]string{now: "since:", first: "since: added :odd\nname deleted a", second: "since: deleted a"})
	}
}
