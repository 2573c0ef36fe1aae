package api

import (
	"github.com/stepseal/stepseal/handoff/contract"
	"github.com/stepseal/stepseal/handoff/view"
)

// The methods that check, back up and release the state.
const (
	Fsck Method[FsckParams, view.Health] = "fsck"
	// Backup has the host write a backup at an absolute path.
	Backup Method[contract.Path, view.Backup] = "backup"
	// UnsavedWork describes the work that a purge would lose for good.
	UnsavedWork Method[None, []string] = "unsaved"
	// Forget removes a text from everything that is stored.
	Forget Method[ForgetParams, view.Forgotten] = "forget"
	// GC removes what nothing needs any more.
	GC Method[GCParams, view.Collected] = "gc"
	// HostYield stops a host that nothing is using, for a person who is about to
	// replace or remove its state.
	HostYield Method[None, Host] = "host.yield"
)

// FsckParams asks for a check of the state.
type FsckParams struct {
	Repair bool `json:"repair,omitempty"`
}

// ForgetParams names a text to forget.
type ForgetParams struct {
	Text string `json:"text"`
	Drop bool   `json:"drop,omitempty"` // also the checkpoints that hold it in a file
}

// DefaultKeepDays is how long an ended task keeps everything, unless a person asks otherwise.
const DefaultKeepDays = 14

// GCParams asks for a clean-up.
type GCParams struct {
	DryRun   bool `json:"dry_run,omitempty"`
	KeepDays int  `json:"keep_days"`
}

// Trusted is the repository's configuration as a person accepted it.
type Trusted struct {
	Path    string   `json:"path"`
	Content string   `json:"content,omitempty"`
	Created bool     `json:"created"`
	Unknown []string `json:"unknown"` // keys that are ignored, each with its line
	// Policy is the routing policy at PolicyPath, if there is one.
	Policy     string `json:"policy,omitempty"`
	PolicyPath string `json:"policy_path,omitempty"`
}

// Host describes a repository's background process.
type Host struct {
	Running  bool   `json:"running"`
	PID      int    `json:"pid"`
	StateDir string `json:"state_dir"`
	Version  string `json:"version,omitempty"`
	Sessions int    `json:"sessions"`
}

// StopParams asks the host to stop.
type StopParams struct {
	Force bool `json:"force,omitempty"` // even if that ends running sessions
}
