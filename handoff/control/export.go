package control

import (
	"context"
	"os"
	"path/filepath"

	"github.com/stepseal/stepseal/handoff"
	"github.com/stepseal/stepseal/handoff/plan"
	"github.com/stepseal/stepseal/handoff/view"
)

// Document returns handoff.md as it is now, wherever the task is or is not current.
func (ctl *Controller) Document(ctx context.Context, call *Call) (string, error) {
	state, err := ctl.Look(ctx, call)
	if err != nil {
		return "", err
	}
	return handoff.Document(state), nil
}

// featureFile is the projection of the steps, for tools that read such a list.
const featureFile = ".stepseal/feature_list.json"

func ownFeatures(path string) bool { return opensWith(path, plan.Marker) }

// projectFeatures keeps the list while the task has steps, unless the name is
// someone else's or the task was imported from it.
func projectFeatures(call *Call, task *view.Task, list string) error {
	w := call.Worktree
	path := filepath.Join(w.Root, featureFile)
	if task.Imported(featureFile) || !unrivalled(path) {
		return nil
	}
	ours := ownFeatures(path)
	if _, err := os.Lstat(path); err == nil && !ours {
		return w.Unexclude([]string{featureFile})
	}
	if _, total := task.Progress(); total == 0 {
		if ours {
			return os.Remove(path)
		}
		return nil
	}
	show := w.Exclude
	if call.TrackHandoff {
		show = w.Unexclude
	}
	if err := show([]string{featureFile}); err != nil {
		return err
	}
	return replaceFile(path, w.GitDir, []byte(list))
}
