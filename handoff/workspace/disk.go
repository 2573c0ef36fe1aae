package workspace

import (
	"context"
	"maps"
	"slices"
	"strconv"
)

// DiskUsage counts stepseal's refs, and the bytes of the objects that they reach
// and the user's history does not.
func DiskUsage(ctx context.Context, w *Worktree) (refCount int, size int64, err error) {
	refs, err := w.Refs(ctx, Namespace)
	if err != nil || len(refs) == 0 {
		return 0, 0, err
	}
	args := []string{"rev-list", "--objects", "--disk-usage", "--missing=allow-any", "--ignore-missing", "--stdin"}
	out, err := w.git().inputLines(slices.Collect(maps.Values(refs))).line(ctx, slices.Concat(args, notUserHistory)...)
	if err != nil {
		return 0, 0, err
	}
	size, err = strconv.ParseInt(out, 10, 64)
	return len(refs), size, err
}
