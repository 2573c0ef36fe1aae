package plan

import (
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/stepseal/stepseal/handoff/contract"
	"github.com/stepseal/stepseal/handoff/textfile"
	"github.com/stepseal/stepseal/handoff/view"
)

// Read parses a file. It is named from root if it lies under it, so that it is
// the same source in every clone.
func Read(root, file string, opts Options) (Plan, error) {
	text, err := textfile.Read(file, MaxMiB)
	if err != nil {
		return Plan{}, err
	}
	dir, err := filepath.EvalSymlinks(filepath.Dir(file))
	if err != nil {
		return Plan{}, err
	}
	opts.Name = filepath.Join(dir, filepath.Base(file))
	if inside, ok := strings.CutPrefix(opts.Name, root+"/"); ok {
		opts.Name = inside
	}
	opts.Name = contract.Path(opts.Name).String()
	opts.Beside = func(name string) (string, bool) {
		text, err := textfile.Read(filepath.Join(dir, name), 1)
		return text, err == nil
	}
	return Parse(text, opts)
}

// Where plans are usually kept: names at the root, in any case, and globs.
var (
	usualNames = []string{
		"feature_list.json", "prd.json", "tasks.md", "todo.md", "plan.md", "continuity.md", "handoff.md", "session-handoff.md",
	}
	usualPaths = []string{
		"specs/*/tasks.md", "openspec/changes/*/tasks.md", ".kiro/specs/*/tasks.md",
		".taskmaster/tasks/tasks.json", "tasks/tasks.json", ".beads/issues.jsonl", "scripts/ralph/prd.json",
		".agentum-harness/feature_list.json", ".harness/feature_list.json", ".agent/CONTINUITY.md",
	}
)

// Find lists the plans in the usual places that have steps left to do.
func Find(root string) []view.PlanFile {
	var names []string
	entries, _ := os.ReadDir(root) // A root that cannot be read offers nothing.
	for _, entry := range entries {
		if slices.Contains(usualNames, strings.ToLower(entry.Name())) {
			names = append(names, entry.Name())
		}
	}
	for _, glob := range usualPaths {
		matches, _ := fs.Glob(os.DirFS(root), glob) // The globs are well formed.
		names = append(names, matches...)
	}
	var found []view.PlanFile
	for _, name := range names {
		p, err := Read(root, filepath.Join(root, name), Options{})
		open := slices.ContainsFunc(p.Steps, func(s contract.ImportedStep) bool { return s.Status != contract.Claimed })
		if err == nil && open && p.Format != ownFormat {
			found = append(found, view.PlanFile{Path: contract.Path(name), Format: p.Format, Title: p.Title, Steps: len(p.Steps)})
		}
	}
	return found
}
