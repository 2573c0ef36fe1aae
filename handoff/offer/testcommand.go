package offer

import (
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/stepseal/stepseal/handoff/check"
	"github.com/stepseal/stepseal/handoff/digest"
	"github.com/stepseal/stepseal/handoff/shell"
)

// testCommand returns the best command to check the task with, or "". A command with which
// the agent ran the whole suite comes first, because it is known to fit this machine.
// Then comes the one that the project's files imply, and last the agent's run of some tests.
func (f *finder) testCommand() string {
	root := f.call.Worktree.Root
	var partial string
	for _, run := range slices.Backward(f.record.TestRuns) {
		command, ok := asCheck(run, root)
		switch {
		case !ok:
		case run.IsWhole:
			return command
		default:
			partial = command
		}
	}
	if suggested := check.Suggest(root); suggested != "" {
		return suggested
	}
	return partial
}

// asCheck rewrites an agent's run as a command for sh that works in any copy of the
// worktree. It reports false for a run in some other folder, or one that held a secret.
func asCheck(run digest.TestRun, root string) (string, bool) {
	var parts []string
	dir := root
	for _, command := range run.Setup {
		program, rest, _ := strings.Cut(command, " ")
		switch program {
		case "cd":
			next := strings.Trim(rest, `"' `)
			if !filepath.IsAbs(next) {
				next = filepath.Join(dir, next)
			}
			inside, ok := folderIn(root, next)
			if !ok {
				return "", false
			}
			next = filepath.Join(root, inside)
			if step, err := filepath.Rel(dir, next); err == nil && step != "." {
				parts = append(parts, "cd "+shell.Quote(step))
			}
			dir = next
		case "source":
			parts = append(parts, ". "+rest)
		default:
			parts = append(parts, command)
		}
	}

	command := strings.Join(append(parts, run.Command), " && ")
	if dir == root {
		command = strings.ReplaceAll(command, root+"/", "./")
	}
	return command, shell.Validate(command) == nil && !strings.Contains(command, "[redacted]")
}

// folderIn returns the path of a folder from root, and whether that folder exists there.
func folderIn(root, dir string) (string, bool) {
	resolved, err := filepath.EvalSymlinks(dir)
	if err != nil {
		return "", false
	}
	inside, err := filepath.Rel(root, resolved)
	if err != nil || !filepath.IsLocal(inside) {
		return "", false
	}
	info, err := os.Stat(resolved)
	return inside, err == nil && info.IsDir()
}
