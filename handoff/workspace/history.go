package workspace

import (
	"context"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// history holds the commits that the worktree has gained since a checkpoint.
type history struct {
	// heads lists HEAD, followed by any commits that are being merged into it.
	heads []string
	// commits lists parents before their children.
	commits []string
	parents map[string][]string
	// upstream is the set of commits that are not the task's own work.
	upstream map[string]bool
}

// currentHeads returns the commits whose changes are in the working tree.
func currentHeads(gitDir string, now Snapshot) []string {
	heads := []string{now.Head}
	if now.Operation == "merge" {
		// The file is gone if the merge has ended since the snapshot. Ignoring an error
		// is safe, because the merged changes then count as the task's own.
		mergeHeads, _ := os.ReadFile(filepath.Join(gitDir, "MERGE_HEAD"))
		heads = append(heads, strings.Fields(string(mergeHeads))...)
	}
	return heads
}

// readHistory reads the commits that heads reach and base does not.
func readHistory(ctx context.Context, g git, base string, heads []string) (*history, error) {
	if err := checkObjects(heads...); err != nil {
		return nil, err
	}
	lines, err := revListSince(ctx, g, base, append([]string{"--topo-order", "--reverse", "--parents"}, heads...)...)
	if err != nil {
		return nil, err
	}

	h := &history{heads: heads, parents: map[string][]string{}, upstream: map[string]bool{}}
	for _, line := range lines {
		ids := strings.Fields(line)
		commit := ids[0]
		h.commits = append(h.commits, commit)
		h.parents[commit] = ids[1:]
	}
	return h, nil
}

// revListSince runs rev-list, leaving out base and its ancestors. base may be empty.
func revListSince(ctx context.Context, g git, base string, args ...string) ([]string, error) {
	args = append([]string{"rev-list"}, args...)
	if base != "" {
		args = append(args, "^"+base)
	}
	return g.lines(ctx, append(args, "--")...)
}

// markUpstream fills in h.upstream. A commit is the task's own if the reflog shows that
// it was made in this worktree, and is upstream otherwise. If the reflog has gaps, a
// commit must also be on a remote and have another author to count as upstream.
func (h *history) markUpstream(ctx context.Context, g git, moves reflogRange) error {
	var byOthers map[string]bool
	if !moves.isComplete {
		var err error
		byOthers, err = remoteCommitsByOthers(ctx, g, moves.start)
		if err != nil {
			return err
		}
	}

	for _, commit := range h.commits {
		if moves.isComplete || byOthers[commit] {
			h.upstream[commit] = true
		}
	}
	for _, entry := range moves.entries {
		if entry.createdCommit() {
			delete(h.upstream, entry.commit)
		}
	}
	return nil
}

// remoteCommitsByOthers returns the set of commits since base that are on a remote and
// were not written by the user. The set is empty if the user's address is unknown.
func remoteCommitsByOthers(ctx context.Context, g git, base string) (map[string]bool, error) {
	userEmail, err := readConfig(ctx, g, "user.email")
	if err != nil {
		return nil, err
	}
	if userEmail == "" {
		return nil, nil
	}

	lines, err := revListSince(ctx, g, base, "--no-commit-header", "--format=%H %ae", "--remotes")
	if err != nil {
		return nil, err
	}
	byOthers := map[string]bool{}
	for _, line := range lines {
		commit, author, _ := strings.Cut(line, " ")
		byOthers[commit] = !strings.EqualFold(author, userEmail)
	}
	return byOthers, nil
}

// descendsFrom reports whether HEAD is base or one of its descendants.
func (h *history) descendsFrom(base string) bool {
	reachesBase := map[string]bool{base: true}
	for _, commit := range h.commits {
		reachesBase[commit] = slices.ContainsFunc(h.parents[commit], func(parent string) bool { return reachesBase[parent] })
	}
	return reachesBase[h.heads[0]]
}

// upstreamRanges splits the upstream commits into ranges that contain none of the
// task's own commits, oldest first. In this example H is the checkpoint's HEAD, and O
// is a commit of the task's that was pushed. The ranges are H..B and O..D.
//
//	H - A - B - O - C - D
func (h *history) upstreamRanges() []commitRange {
	// A range can end at a head, or just before one of the task's own commits.
	isTip := map[string]bool{}
	for _, head := range h.heads {
		isTip[head] = true
	}
	for _, commit := range h.commits {
		if !h.upstream[commit] {
			for _, parent := range h.parents[commit] {
				isTip[parent] = true
			}
		}
	}

	var ranges []commitRange
	tipOf := map[string]string{}
	for _, commit := range h.commits {
		if !isTip[commit] || !h.upstream[commit] {
			continue
		}
		next := h.collectRange(commit, tipOf)
		// Pulls that merge the same branch bring ranges that follow one another. One merge applies them all.
		if last := len(ranges) - 1; last >= 0 && slices.Equal(next.bases, []string{ranges[last].tip}) {
			ranges[last].tip = next.tip
		} else {
			ranges = append(ranges, next)
		}
	}
	return ranges
}

// collectRange builds the range that ends at tip, from the upstream commits that are
// not in a range yet. tipOf maps each commit in a range to that range's tip, and
// collectRange adds the new range's commits to it.
func (h *history) collectRange(tip string, tipOf map[string]string) commitRange {
	result := commitRange{tip: tip}
	for queue := []string{tip}; len(queue) > 0; queue = queue[1:] {
		commit := queue[0]
		switch {
		case h.upstream[commit] && tipOf[commit] == "":
			tipOf[commit] = tip
			queue = append(queue, h.parents[commit]...)
		case tipOf[commit] != tip && !slices.Contains(result.bases, commit):
			result.bases = append(result.bases, commit)
		}
	}
	return result
}
