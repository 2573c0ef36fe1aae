package sandbox

import "context"

// Mount shows one file or folder at another path. Only the program and its descendants see it.
type Mount struct {
	Source string `json:"source"`
	Target string `json:"target"`
	// ReadOnly keeps the program from writing through the mount.
	ReadOnly bool `json:"read_only,omitempty"`
	// Layer, if set, is a folder that receives whatever the program writes, so that
	// Source never changes. A later program with the same Layer sees those writes.
	Layer string `json:"layer,omitempty"`
}

// TryMounts runs an empty command with the mounts of rules, and returns why that failed, if it did.
// Whether a mount works depends on the kernel, its security modules and the file systems involved.
func (s Sandbox) TryMounts(ctx context.Context, rules Rules) error {
	// An offline program may need a user namespace, in which fewer mounts are allowed.
	rules.Offline = true
	return s.try(ctx, rules)
}
