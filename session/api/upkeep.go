package api

import (
	"github.com/stepseal/stepseal/handoff/contract"
	"github.com/stepseal/stepseal/handoff/view"
)

// The methods that look after the state itself.
const (
	Fsck Method[FsckParams, view.Health] = "fsck"
	// Backup takes an absolute path, which the host writes.
	Backup Method[contract.Path, view.Backup] = "backup"
	// HostYield stops a host that nothing is using, for a person who is about to
	// replace or remove its state.
	HostYield Method[None, Host] = "host.yield"
)

// FsckParams asks for a check of the state.
type FsckParams struct {
	Repair bool `json:"repair,omitempty"`
}
