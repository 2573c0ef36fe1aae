package verify

import (
	"context"
	"crypto/sha256"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/stepseal/stepseal/handoff/contract"
	"github.com/stepseal/stepseal/handoff/shell"
	"github.com/stepseal/stepseal/handoff/tree"
	"github.com/stepseal/stepseal/handoff/workspace"
)

// hugeFolder is a folder that snapshots leave out for its size. No diff shows the work that
// was done in it, so that work is found by the times of its files.
type hugeFolder struct {
	path string
	// These identify its state before the first check, and after the latest one.
	first, latest contract.FileVersion
	// changed holds the paths that changed since the accepted checkpoint, and when. It
	// leaves out those that a check has written since.
	changed map[string]time.Time
	// hasGateEdit is set if a protected file in it, or a script that a check executes, had changed before the checks ran.
	hasGateEdit bool
}

// folderVersion names one state of a folder, so that it can be approved or recorded as a file can.
func folderVersion(folder string, times map[string]time.Time) contract.FileVersion {
	version := contract.FileVersion{Path: contract.Path(folder + "/")}
	if len(times) == 0 {
		return version
	}
	sum := sha256.New()
	for _, name := range slices.Sorted(maps.Keys(times)) {
		fmt.Fprintln(sum, name, times[name].UnixNano())
	}
	version.Blob = fmt.Sprintf("%x", sum.Sum(nil))
	return version
}

// readHugeFolders finds the work that was done in huge folders. Call it before any check runs.
func (t *Target) readHugeFolders(ctx context.Context) error {
	accepted, err := t.ctl.Records.FindCheckpoint(t.Contract.ID, t.Contract.Accepted)
	if err != nil {
		return err
	}
	whenAccepted := tree.SnapshotAt(accepted)
	// A folder that was huge may since have been emptied, ignored or removed, and no diff shows that either.
	for _, path := range sortedUnion(t.Snapshot.HugeFolders(), whenAccepted.HugeFolders()) {
		times, err := workspace.ChangeTimes(ctx, t.call.Worktree, path)
		if err != nil {
			return err
		}
		version := folderVersion(path, times)
		folder := &hugeFolder{path: path, first: version, latest: version}
		t.hugeFolders = append(t.hugeFolders, folder)
		if slices.Contains(t.Contract.Outputs, version) {
			continue // It is just as a check left it.
		}

		if len(times) == 0 {
			times[path] = time.Now() // It has been removed.
		}
		maps.DeleteFunc(times, func(_ string, at time.Time) bool { return at.Before(accepted.At) })
		folder.changed = times
		folder.hasGateEdit, err = gateReader{t}.isEditedIn(ctx, folder)
		if err != nil {
			return err
		}
	}
	return nil
}

func sortedUnion(a, b []string) []string {
	return slices.Compact(slices.Sorted(slices.Values(slices.Concat(a, b))))
}

// isEditedIn reports whether a protected file, or a script that a check executes, has changed in a huge folder.
func (g gateReader) isEditedIn(ctx context.Context, folder *hugeFolder) (bool, error) {
	if len(folder.changed) == 0 {
		return false, nil
	}
	gate, err := g.gateFiles(ctx, g.Snapshot.Tree)
	if err != nil {
		return false, err
	}
	for name := range folder.changed {
		if slices.Contains(gate, name) || g.Contract.Scope.Protect.Match(contract.Path(name)) {
			return true, nil
		}
	}
	return false, nil
}

// writtenHugeFolders returns the huge folders that the latest check wrote in. It leaves out a folder
// in which a person has yet to accept other work, because an output is exempt from review.
func (r *runner) writtenHugeFolders(ctx context.Context) ([]contract.FileVersion, error) {
	var known []string
	for _, folder := range r.hugeFolders {
		known = append(known, folder.path)
	}
	var written []contract.FileVersion
	for _, path := range sortedUnion(known, r.latest.HugeFolders()) {
		times, err := workspace.ChangeTimes(ctx, r.call.Worktree, path)
		if err != nil {
			return nil, err
		}
		version := folderVersion(path, times)
		i := slices.IndexFunc(r.hugeFolders, func(folder *hugeFolder) bool { return folder.path == path })
		if i < 0 {
			// The check made it huge. Whatever else was in it must be looked at again next time.
			if r.holdsOnlyOutputs(path) {
				written = append(written, version)
			}
			continue
		}

		folder := r.hugeFolders[i]
		if version == folder.latest {
			continue
		}
		folder.latest = version
		maps.DeleteFunc(folder.changed, func(name string, at time.Time) bool { return !at.Equal(times[name]) })
		if !r.awaitsPerson(folder, contract.ItemOutOfScope) && !r.awaitsPerson(folder, contract.ItemGate) {
			written = append(written, version)
		}
	}
	return written, nil
}

// holdsOnlyOutputs reports whether checks wrote every untracked file that the snapshot has in a folder.
func (r *runner) holdsOnlyOutputs(folder string) bool {
	return !slices.ContainsFunc(r.Snapshot.Untracked, func(name string) bool {
		return strings.HasPrefix(name, folder+"/") && !r.isOutput(contract.Path(name))
	})
}

// awaitsPerson reports whether a folder has work that needs one kind of approval, and lacks it.
func (t *Target) awaitsPerson(folder *hugeFolder, kind contract.ItemKind) bool {
	decision := t.Contract.LatestDecisions(kind)[folder.first]
	if decision != nil && decision.Status == contract.ItemApproved {
		return false
	}
	changed := slices.Collect(maps.Keys(folder.changed))
	if kind == contract.ItemGate {
		// A test counts, because its accepted version is not there to be run. An installed package's tests judge nothing.
		return folder.hasGateEdit || (!workspace.IsInstalled(folder.path) && slices.ContainsFunc(changed, shell.IsTest))
	}
	isInScope := t.scopeOfWork()
	return slices.ContainsFunc(changed, func(name string) bool { return !isInScope(contract.Path(name)) })
}

// hugeFoldersToAskAbout lists the folders whose work needs one kind of approval. The question is about
// a folder as the checks left it, which is how the next verification will find it.
func (t *Target) hugeFoldersToAskAbout(kind contract.ItemKind) []contract.FileVersion {
	var versions []contract.FileVersion
	for _, folder := range t.hugeFolders {
		if t.awaitsPerson(folder, kind) {
			versions = append(versions, folder.latest)
		}
	}
	return versions
}

// warnOfWorkInHugeFolders names the huge folders in which work was done, and reports whether there are any.
func (t *Target) warnOfWorkInHugeFolders() bool {
	hasWork := false
	for _, folder := range t.hugeFolders {
		if len(folder.changed) > 0 {
			hasWork = true
			t.addCaveat(fmt.Sprintf("files changed in %s, which no checkpoint holds", folder.first.Path))
		}
	}
	return hasWork
}

// changedProjectFilesInHugeFolders lists what changed in the huge folders that hold no installed packages.
func (t *Target) changedProjectFilesInHugeFolders() []string {
	var names []string
	for _, folder := range t.hugeFolders {
		if !workspace.IsInstalled(folder.path) {
			names = slices.AppendSeq(names, maps.Keys(folder.changed))
		}
	}
	slices.Sort(names)
	return names
}
