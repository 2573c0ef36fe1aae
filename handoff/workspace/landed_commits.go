package workspace

import (
	"context"
	"fmt"
)

// A landing is noted in the reflog of its target. The entry reads as a fast-forward, since moving the
// branch creates no commit. It names the commit that the branch was at, and the task's global id.
const (
	landingAction = "merge by stepseal"
	landingDetail = "Fast-forward from %s to land %s"
)

func landingMessage(task, from string) string {
	return landingAction + ": " + fmt.Sprintf(landingDetail, from, task)
}

// landing returns what [landingMessage] was given, if the entry is a landing's.
func (e reflogEntry) landing() (task, from string, ok bool) {
	if e.action != landingAction {
		return "", "", false
	}
	_, err := fmt.Sscanf(e.detail, landingDetail, &from, &task)
	return task, from, err == nil && checkObjects(from) == nil
}

// landedByOtherTasks returns the set of commits that the landings of other tasks added to their targets.
// It leaves out what a target had before, so a landing does not vouch for a commit that was made there directly.
func (h *history) landedByOtherTasks(ctx context.Context, g git, ownTask string, logs map[string][]reflogEntry) (map[string]bool, error) {
	isLanded := map[string]bool{}
	for _, entries := range logs {
		for _, entry := range entries {
			task, from, ok := entry.landing()
			if !ok || task == ownTask || !h.upstream[entry.commit] || isLanded[entry.commit] {
				continue
			}
			added, err := revListSince(ctx, g, from, entry.commit)
			if err != nil {
				return nil, err
			}
			for _, commit := range added {
				isLanded[commit] = true
			}
		}
	}
	return isLanded, nil
}
