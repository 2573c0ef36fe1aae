package workspace

import (
	"context"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// history is the commits that the worktree has gained since a checkpoint.
type history struct {
	// heads are HEAD, then whatever is being merged into it.
	heads []string
	// commits lists parents before their children.
	commits []string
	parents map[string][]string
	// others holds the commits that are not the task's own.
	others map[string]bool
}

// heads returns the commits whose changes are in the working tree.
func (w *Worktree) heads(now Snapshot) []string {
	heads := []string{now.Head}
	if now.Operation == "merge" {
		// The file is gone if the merge has ended since the snapshot.
		merging, _ := os.ReadFile(filepath.Join(w.GitDir, "MERGE_HEAD"))
		heads = append(heads, strings.Fields(string(merging))...)
	}
	return heads
}

func (w *Worktree) history(ctx context.Context, base string, heads []string) (*history, error) {
	if err := checkObjects(heads...); err != nil {
		return nil, err
	}
	lines, err := w.revList(ctx, base, append([]string{"--topo-order", "--reverse", "--parents"}, heads...)...)
	if err != nil {
		return nil, err
	}
	h := &history{heads: heads, parents: map[string][]string{}, others: map[string]bool{}}
	for _, line := range lines {
		ids := strings.Fields(line)
		h.commits = append(h.commits, ids[0])
		h.parents[ids[0]] = ids[1:]
	}
	return h, nil
}

// revList runs rev-list without the ancestors of base, which may be empty.
func (w *Worktree) revList(ctx context.Context, base string, args ...string) ([]string, error) {
	args = append([]string{"rev-list"}, args...)
	if base != "" {
		args = append(args, "^"+base)
	}
	return w.git().lines(ctx, append(args, "--")...)
}

// attribute fills in h.others. A commit is the task's own if the reflog saw it
// being made here. Where the reflog has gaps, a commit is someone else's only
// if it is also on a remote and by another author.
func (w *Worktree) attribute(ctx context.Context, h *history, j journey) error {
	var foreign map[string]bool
	if !j.complete {
		var err error
		foreign, err = w.foreignCommits(ctx, j.start)
		if err != nil {
			return err
		}
	}
	for _, commit := range h.commits {
		if j.complete || foreign[commit] {
			h.others[commit] = true
		}
	}
	for _, m := range j.moves {
		if m.created() {
			delete(h.others, m.commit)
		}
	}
	return nil
}

func (w *Worktree) foreignCommits(ctx context.Context, base string) (map[string]bool, error) {
	user, err := w.git().line(ctx, "config", "user.email")
	if saidNo(err) {
		return nil, nil
	} else if err != nil {
		return nil, err
	}
	lines, err := w.revList(ctx, base, "--no-commit-header", "--format=%H %ae", "--remotes")
	foreign := map[string]bool{}
	for _, line := range lines {
		commit, author, _ := strings.Cut(line, " ")
		foreign[commit] = !strings.EqualFold(author, user)
	}
	return foreign, err
}

// descends reports whether HEAD is base or one of its descendants.
func (h *history) descends(base string) bool {
	reaches := map[string]bool{base: true}
	for _, commit := range h.commits {
		reaches[commit] = slices.ContainsFunc(h.parents[commit], func(parent string) bool { return reaches[parent] })
	}
	return reaches[h.heads[0]]
}

// arrival is a run of others' commits that came in together.
type arrival struct {
	tip string
	// bases are the commits just below the run, so the run's changes are
	// those from the bases to the tip.
	bases []string
}

// arrivals cuts others' commits into runs that hold none of the task's own,
// oldest first. Here H is the checkpoint's HEAD, O is the task's and was
// pushed, and the runs are H..B and O..D:
//
//	H - A - B - O - C - D
func (h *history) arrivals() []arrival {
	tips := map[string]bool{}
	for _, head := range h.heads {
		tips[head] = true
	}
	for _, commit := range h.commits {
		if !h.others[commit] {
			for _, parent := range h.parents[commit] {
				tips[parent] = true
			}
		}
	}
	var runs []arrival
	runOf := map[string]string{}
	for _, commit := range h.commits {
		if tips[commit] && h.others[commit] {
			runs = append(runs, h.claim(commit, runOf))
		}
	}
	return runs
}

// claim gathers the run that ends at tip, from commits that are in none yet.
func (h *history) claim(tip string, runOf map[string]string) arrival {
	run := arrival{tip: tip}
	for queue := []string{tip}; len(queue) > 0; queue = queue[1:] {
		switch commit := queue[0]; {
		case h.others[commit] && runOf[commit] == "":
			runOf[commit] = tip
			queue = append(queue, h.parents[commit]...)
		case runOf[commit] != tip && !slices.Contains(run.bases, commit):
			run.bases = append(run.bases, commit)
		}
	}
	return run
}
