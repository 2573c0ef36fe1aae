package workspace

import (
	"cmp"
	"context"
	"os"
	"path/filepath"
	"slices"
	"time"
)

// FirstEdit is the earliest time after since at which a file of the copy was
// left changed, or zero. A deletion leaves no time, so it counts as now.
func (c *Isolated) FirstEdit(ctx context.Context, since time.Time) (first time.Time, err error) {
	changed, err := c.touched(ctx)
	added, addedErr := c.git().records(ctx, "ls-files", "-z", "--others", "--exclude-standard")
	for _, name := range slices.Concat(changed, slices.DeleteFunc(added, c.brought)) {
		at := time.Now()
		if info, err := os.Lstat(filepath.Join(c.Dir, name)); err == nil {
			at = info.ModTime()
		}
		if at.After(since) && (first.IsZero() || at.Before(first)) {
			first = at
		}
	}
	return first, cmp.Or(err, addedErr)
}
