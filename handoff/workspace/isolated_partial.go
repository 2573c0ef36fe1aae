package workspace

import (
	"context"
	"strings"
)

// checkOutPresent is for a partial clone whose remote is out of reach. It fills an empty copy with the files of
// tree whose content the clone has. The others are outside the user's sparse checkout, so their own
// tree lacks them too. They stay in the index, so that they do not count as deleted.
// If no content is missing, it returns checkoutErr, the error of the ordinary checkout.
func (c *IsolatedCopy) checkOutPresent(ctx context.Context, tree string, checkoutErr error) error {
	g := c.git()
	objects, err := g.lines(ctx, "rev-list", "--objects", "--quiet", "--missing=print", tree)
	if err != nil || len(objects) == 0 {
		return checkoutErr
	}
	isMissing := map[string]bool{}
	for _, object := range objects {
		isMissing[strings.TrimPrefix(object, "?")] = true
	}
	paths, blobs, err := c.w.Blobs(ctx, tree)
	if err != nil {
		return err
	}
	var absent []string
	for i, path := range paths {
		if isMissing[blobs[i]] {
			absent = append(absent, path)
		}
	}

	if err := g.run(ctx, "read-tree", tree); err != nil {
		return err
	}
	if err := g.updateIndex(ctx, absent, "--skip-worktree", "--stdin"); err != nil {
		return err
	}
	return g.run(ctx, "checkout-index", "--all", "--force", "--index")
}
