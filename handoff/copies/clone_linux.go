package copies

import "errors"

// clonePath always fails, because Linux can clone only one file at a time.
func clonePath(string, string) error { return errors.ErrUnsupported }
