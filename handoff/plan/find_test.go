package plan

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func TestPlansAreFoundWhereAgentsKeepThem(t *testing.T) {
	root := t.TempDir()
	for name, text := range map[string]string{
		"PLAN.md":                  "Only words.\n",
		"REFACTOR_PLAN.md":         "## Step 1: a\n## Step 2: b\n",
		".cursor/plans/a.plan.md":  structureSample(t, "todos.md"),
		"docs/plans/finished.md":   "- [x] a\n",
		"docs/plans/README.md":     "- [ ] a\n",
		"docs/plans/conflicted.md": "<<<<<<< a\n- [ ] a\n>>>>>>> b\n",
	} {
		path := filepath.Join(root, name)
		if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
			t.Fatal(err)
		}
		if err := os.WriteFile(path, []byte(text), 0o644); err != nil {
			t.Fatal(err)
		}
	}
	var got []string
	for _, file := range Find(root) {
		got = append(got, fmt.Sprint(file.Path, " ", file.Steps))
	}
	expectEqual(t, "plans", strings.Join(got, ", "), "REFACTOR_PLAN.md 2, .cursor/plans/a.plan.md 2, PLAN.md 0")
}
