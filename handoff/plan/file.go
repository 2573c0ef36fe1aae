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

// Read parses a file. If the file is under root, the plan names it by its relative
// path, so that the plan has the same source in every clone.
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
	if relative, ok := strings.CutPrefix(opts.Name, root+"/"); ok {
		opts.Name = relative
	}
	opts.Name = contract.Path(opts.Name).String()
	opts.ReadSibling = func(name string) (string, error) {
		const maxSiblingMiB = 1
		return textfile.Read(filepath.Join(dir, name), maxSiblingMiB)
	}
	return Parse(text, opts)
}

// Plans are usually kept in these places. The names are matched at the root, in any
// letter case.
var (
	usualNames = []string{
		"feature_list.json", "prd.json", "tasks.md", "todo.md", "plan.md", "continuity.md", "handoff.md", "session-handoff.md",
	}
	usualGlobs = []string{
		"specs/*/tasks.md", "openspec/changes/*/tasks.md", ".kiro/specs/*/tasks.md",
		".taskmaster/tasks/tasks.json", "tasks/tasks.json", ".beads/issues.jsonl", "scripts/ralph/prd.json",
		".agentum-harness/feature_list.json", ".harness/feature_list.json", ".agent/CONTINUITY.md",
	}
)

// Find lists the plans in the usual places that have steps left to do.
func Find(root string) []view.PlanFile {
	var names []string
	entries, _ := os.ReadDir(root) // If the root cannot be read, there is nothing to suggest.
	for _, entry := range entries {
		if slices.Contains(usualNames, strings.ToLower(entry.Name())) {
			names = append(names, entry.Name())
		}
	}
	for _, glob := range usualGlobs {
		matches, _ := fs.Glob(os.DirFS(root), glob) // The globs are well formed.
		names = append(names, matches...)
	}

	isOpen := func(s contract.ImportedStep) bool { return s.Status != contract.Claimed }
	var found []view.PlanFile
	for _, name := range names {
		p, err := Read(root, filepath.Join(root, name), Options{})
		if err != nil {
			continue // A file that cannot be imported is not suggested.
		}
		if p.Format != handoffFormat && slices.ContainsFunc(p.Steps, isOpen) {
			found = append(found, view.PlanFile{Path: contract.Path(name), Format: p.Format, Title: p.Title, Steps: len(p.Steps)})
		}
	}
	return found
}
