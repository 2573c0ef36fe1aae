package plan

import (
	"cmp"
	"errors"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/stepseal/stepseal/handoff/contract"
	"github.com/stepseal/stepseal/handoff/lazy"
	"github.com/stepseal/stepseal/handoff/view"
)

// Plans are usually kept in these places. The names are matched at the root, in any
// letter case.
var (
	usualNameRE = lazy.Regexp(`(?i)^(?:(?:feature_list|prd)\.json|(?:tasks|todo|continuity|(?:session-)?handoff|(?:.+[_.-]|exec)?plan)\.md)$`)
	usualGlobs  = []string{
		"specs/*/tasks.md", "openspec/changes/*/tasks.md", ".kiro/specs/*/tasks.md", "tasks/todo.md",
		".taskmaster/tasks/tasks.json", "tasks/tasks.json", ".beads/issues.jsonl", "scripts/ralph/prd.json",
		".agentum-harness/feature_list.json", ".harness/feature_list.json", ".agent/CONTINUITY.md", ".claude/plan.md",
	}
	// archiveGlobs match the folders in which plans pile up. Only the latest few are looked at.
	archiveGlobs = []string{
		"plans/*.md", "docs/plans/*.md", "docs/superpowers/plans/*.md", ".claude/plans/*.md", ".cursor/plans/*.md",
		".agent/*[Pp][Ll][Aa][Nn].md", ".planning/phases/*/*PLAN.md",
	}
)

// Find lists the plans in the usual places that have steps left to do. It also lists, with no
// steps, a Markdown file there in which none can be found, because an agent may still find some.
func Find(root string) []view.PlanFile {
	isOpen := func(s contract.ImportedStep) bool { return s.Status != contract.Claimed }
	var found, withoutSteps []view.PlanFile
	for _, name := range usualFiles(root) {
		p, err := Read(root, filepath.Join(root, name), Options{})
		_, isProse := errors.AsType[noSteps](err)
		switch {
		case isProse:
			withoutSteps = append(withoutSteps, view.PlanFile{Path: contract.Path(name), Format: "prose"})
		case err != nil:
			// A broken file is not suggested.
		case p.Format != handoffFormat && slices.ContainsFunc(p.Steps, isOpen):
			found = append(found, view.PlanFile{Path: contract.Path(name), Format: p.Format, Title: p.Title, Steps: len(p.Steps)})
		}
	}
	return append(found, withoutSteps...)
}

// usualFiles returns the files that may be plans, by their paths from the root.
func usualFiles(root string) []string {
	const maxArchived = 20
	var names []string
	entries, _ := os.ReadDir(root) // If the root cannot be read, there is nothing to suggest.
	for _, entry := range entries {
		if usualNameRE().MatchString(entry.Name()) {
			names = append(names, entry.Name())
		}
	}

	archived := globAll(root, archiveGlobs)
	archived = slices.DeleteFunc(archived, func(name string) bool { return strings.EqualFold(path.Base(name), "readme.md") })
	modified := map[string]time.Time{}
	for _, name := range archived {
		if info, err := os.Stat(filepath.Join(root, name)); err == nil {
			modified[name] = info.ModTime()
		}
	}
	// In a fresh clone the times are alike, and the names often start with a date.
	slices.SortFunc(archived, func(a, b string) int {
		return cmp.Or(cmp.Compare(modified[b].Unix(), modified[a].Unix()), cmp.Compare(b, a))
	})
	return slices.Concat(names, globAll(root, usualGlobs), archived[:min(len(archived), maxArchived)])
}

func globAll(root string, globs []string) []string {
	var names []string
	for _, glob := range globs {
		matches, _ := fs.Glob(os.DirFS(root), glob) // The globs are well formed.
		names = append(names, matches...)
	}
	return names
}
