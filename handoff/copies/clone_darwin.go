package copies

import "golang.org/x/sys/unix"

// clonePath copies a whole folder in one call on APFS, and shares its blocks.
func clonePath(source, target string) error { return unix.Clonefile(source, target, 0) }
