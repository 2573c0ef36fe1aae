package view

import (
	"fmt"
	"time"

	"github.com/stepseal/stepseal/handoff/contract"
	"github.com/stepseal/stepseal/handoff/redact"
)

// Drift is how the workspace now differs from a task's checkpoints. Other
// people's commits are counted in Upstream, and their files are not listed.
type Drift struct {
	Checkpoint   contract.CheckpointID `json:"checkpoint"` // the latest
	CheckpointAt time.Time             `json:"checkpoint_at"`
	Accepted     contract.CheckpointID `json:"accepted"`
	Tree         string                `json:"tree"`

	Files      []File `json:"files"`      // since the latest checkpoint
	Unverified []File `json:"unverified"` // since the accepted one

	Branch        string          `json:"branch"`
	WasBranch     string          `json:"was_branch"`
	BranchChanged bool            `json:"branch_changed"`
	HeadChanged   bool            `json:"head_changed"`
	HeadRewritten bool            `json:"head_rewritten"`
	Upstream      Upstream        `json:"upstream"`  // since the accepted checkpoint
	Operation     string          `json:"operation"` // a merge or rebase in progress
	Conflicts     []contract.Path `json:"conflicts"`

	Stale      []contract.StepID      `json:"stale"`
	Revalidate []Revalidation         `json:"revalidate"`
	Skipped    []contract.SkippedFile `json:"skipped"`
	// Incomplete names the places where files may have changed unseen, such as a
	// submodule with uncommitted changes.
	Incomplete []string `json:"incomplete"`
}

// File is one changed file.
type File struct {
	Path    contract.Path `json:"path"`
	From    contract.Path `json:"from,omitempty"` // its name before a rename
	Change  string        `json:"change"`         // added, modified, deleted or renamed
	InScope bool          `json:"in_scope"`
	Added   int           `json:"added"`
	Removed int           `json:"removed"`
}

// Letter returns git's one-letter abbreviation of the change.
func (f *File) Letter() string {
	return map[string]string{"added": "A", "modified": "M", "deleted": "D", "renamed": "R"}[f.Change]
}

// Name returns the path. For a renamed file it gives the old path too.
func (f *File) Name() string {
	if f.From != "" {
		return fmt.Sprintf("%s -> %s", f.From, f.Path)
	}
	return f.Path.String()
}

// Upstream counts other people's commits and the files that they changed.
type Upstream struct {
	Commits int `json:"commits"`
	Files   int `json:"files"`
}

// Revalidation is a decision that may no longer hold.
type Revalidation struct {
	Note   contract.NoteID `json:"note"`
	Reason string          `json:"reason"`
}

// Notices lists what happened to the repository itself, such as a change of branch, one per line.
func (d *Drift) Notices() []string {
	var lines []string
	if d.BranchChanged {
		lines = append(lines, fmt.Sprintf("branch changed from %s to %s", BranchName(d.WasBranch), BranchName(d.Branch)))
	}
	if d.Operation != "" {
		lines = append(lines, d.Operation+" in progress")
	}
	if len(d.Conflicts) > 0 {
		lines = append(lines, "conflicts in "+contract.Join(d.Conflicts))
	}
	if d.HeadRewritten && !d.BranchChanged {
		lines = append(lines, "HEAD was rewritten")
	}
	if d.Upstream.Commits > 0 {
		lines = append(lines, fmt.Sprintf("upstream: %s changed %s",
			contract.Count(d.Upstream.Commits, "commit"), contract.Count(d.Upstream.Files, "file")))
	}
	for _, reason := range d.Incomplete {
		lines = append(lines, redact.Line(reason))
	}
	return lines
}

// BranchName formats a branch's name. An empty name means a detached HEAD.
func BranchName(branch string) string {
	if branch == "" {
		return "a detached HEAD"
	}
	return contract.Path(branch).String()
}

// Diff holds the files that differ between two trees, and the patch as plain text.
type Diff struct {
	Files []File `json:"files"`
	Patch string `json:"patch"`
}
