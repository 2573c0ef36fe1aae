// Package backup saves a repository's state to one file, replaces the state with
// such a file, and removes the state altogether.
//
// A backup is a gzipped tar, so gzip's checksum covers all of it. It holds the
// portable files of the state folder and three more: a manifest, a git pack with
// the objects of the checkpoints, and a dump of the store in place of Badger's files.
package backup

import (
	"context"
	"encoding/json"
	"errors"
	"io"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/stepseal/stepseal/handoff/contract"
	"github.com/stepseal/stepseal/handoff/fault"
	"github.com/stepseal/stepseal/handoff/statedir"
	"github.com/stepseal/stepseal/handoff/view"
	"github.com/stepseal/stepseal/handoff/workspace"
	"github.com/stepseal/stepseal/store"
)

const (
	manifestFile = "stepseal-backup.json" // always the first file in the archive
	packFile     = "objects.pack"
	dumpFile     = "records.jsonl"
)

// Manifest describes a backup, and lists the git refs that go with its records.
type Manifest struct {
	Format int               `json:"format"`
	Taken  time.Time         `json:"taken"`
	Refs   map[string]string `json:"refs"`
}

func (m *Manifest) commits() []string { return slices.Sorted(maps.Values(m.Refs)) }

// isPortable reports whether a top-level name in a state folder belongs in a backup.
func isPortable(name string) bool { return name != store.DataDir && !statedir.IsLocal(name) }

// Source is a state to back up while a host is using it.
type Source struct {
	Worktree *workspace.Worktree
	StateDir string
	// Dump writes the store's records, and returns the refs that go with them.
	Dump func(context.Context, io.Writer) (refs map[string]string, err error)
}

// Write backs up the state to path. The only file that it overwrites is an
// earlier backup, and it does so only once the new backup is complete.
func (s Source) Write(ctx context.Context, path string) (view.Backup, error) {
	if err := s.checkDestination(path); err != nil {
		return view.Backup{}, err
	}

	// The parts are collected beside the backup, so that only that disk needs free space.
	partsDir, err := os.MkdirTemp(filepath.Dir(path), ".stepseal-backup-")
	if err != nil {
		return view.Backup{}, fault.New(fault.Usage, "cannot write %s: %v", path, errors.Unwrap(err)).
			Try("name a file in a folder that you can write")
	}
	defer os.RemoveAll(partsDir)
	// The folder may be inside the worktree, where a snapshot must not pick it up.
	if err := os.WriteFile(filepath.Join(partsDir, ".gitignore"), []byte("*\n"), 0o600); err != nil {
		return view.Backup{}, err
	}

	var refs map[string]string
	err = writePrivateFile(filepath.Join(partsDir, dumpFile), func(w io.Writer) (err error) {
		refs, err = s.Dump(ctx, w)
		return err
	})
	if err != nil {
		return view.Backup{}, err
	}
	brokenRefs, err := writeManifestAndPack(ctx, s.Worktree, refs, true, partsDir)
	if err != nil {
		return view.Backup{}, err
	}

	archive := filepath.Join(partsDir, "archive")
	if err := writePrivateFile(archive, func(w io.Writer) error { return writeArchive(ctx, w, partsDir, s.StateDir) }); err != nil {
		return view.Backup{}, err
	}
	info, err := os.Stat(archive)
	if err != nil {
		return view.Backup{}, err
	}
	if err := os.Rename(archive, path); err != nil {
		return view.Backup{}, err
	}
	return view.Backup{Path: contract.Path(path), Bytes: info.Size(), MissingRefs: brokenRefs}, nil
}

// checkDestination refuses a path inside the state folder, and a path that holds
// anything other than an empty file or a backup.
func (s Source) checkDestination(path string) error {
	if strings.HasPrefix(path, s.StateDir+"/") {
		return fault.New(fault.Usage, "a backup in the state folder would be lost with it").Try("name a file elsewhere")
	}
	// If the path cannot be examined, writing it fails later with a better message.
	if info, err := os.Lstat(path); err == nil {
		mayOverwrite := info.Mode().IsRegular() && (info.Size() == 0 || isArchive(path))
		if !mayOverwrite {
			return fault.New(fault.Usage, "%s exists, and is not a backup", path).Try("name another file")
		}
	}
	return nil
}

// writeManifestAndPack writes the manifest and the git pack for some refs in dir.
// It leaves out the refs whose objects git has lost, and returns their names. A
// self-contained pack can be imported into another clone.
func writeManifestAndPack(
	ctx context.Context, w *workspace.Worktree, refs map[string]string, selfContained bool, dir string,
) (brokenRefs []string, err error) {
	m := Manifest{Format: store.Format, Taken: time.Now().UTC().Truncate(time.Second), Refs: maps.Clone(refs)}
	isBroken, err := workspace.FindBroken(ctx, w, m.commits())
	if err != nil {
		return nil, err
	}
	for _, ref := range slices.Sorted(maps.Keys(refs)) {
		if isBroken[refs[ref]] {
			brokenRefs = append(brokenRefs, ref)
			delete(m.Refs, ref)
		}
	}

	if err := workspace.ExportPack(ctx, w, m.commits(), selfContained, filepath.Join(dir, packFile)); err != nil {
		return nil, err
	}
	err = writePrivateFile(filepath.Join(dir, manifestFile), func(w io.Writer) error { return json.NewEncoder(w).Encode(m) })
	return brokenRefs, err
}

// freeze adds a manifest and a pack to a state folder that is being replaced, so
// that the folder can later be recovered like a backup. It does not open the
// store, which may be damaged.
func freeze(ctx context.Context, w *workspace.Worktree, refs map[string]string, stateDir string) error {
	if err := os.MkdirAll(stateDir, 0o700); err != nil {
		return err
	}
	if err := os.RemoveAll(filepath.Join(stateDir, packFile)); err != nil {
		return err
	}
	_, err := writeManifestAndPack(ctx, w, refs, false, stateDir)
	return err
}

// unpack fills the new state folder dir from the backup or frozen folder at path.
// Only if that succeeds does it add the objects to the repository. It moves no ref.
func unpack(ctx context.Context, path string, w *workspace.Worktree, dir string, allowForeign bool) (Manifest, error) {
	info, err := os.Stat(path)
	if err != nil {
		return Manifest{}, fault.New(fault.NotFound, "cannot read %s: %v", path, errors.Unwrap(err)).
			Try("name a file that `stepseal backup` wrote")
	}
	if info.IsDir() {
		err = copyFrozen(path, dir)
	} else {
		err = extractArchive(ctx, path, dir)
	}
	if err != nil {
		return Manifest{}, explainBadBackup(path, err)
	}

	m, err := readManifest(dir)
	if err != nil {
		return Manifest{}, explainBadBackup(path, err)
	}
	if err := loadStore(dir); err != nil {
		return Manifest{}, explainBadBackup(path, err)
	}
	pack := filepath.Join(dir, packFile)
	isForeign := false
	if !allowForeign {
		isForeign, err = workspace.IsPackForeign(ctx, w, m.commits(), pack)
	}
	if isForeign {
		return Manifest{}, fault.New(fault.Conflict, "%s is the backup of another repository: it shares no commit with this one; nothing was changed", path).
			Try("name this repository's own backup, or add --force")
	}
	if err == nil {
		err = workspace.ImportPack(ctx, w, m.commits(), pack)
	}
	if err != nil {
		return Manifest{}, fault.New(fault.Failed,
			"the checkpoints in %s cannot be added to this repository: %v; nothing was changed", path, err).
			Try("if the backup is of a shallow or partial clone, fetch the rest of the history first")
	}

	if err := os.Remove(pack); err != nil {
		return Manifest{}, err
	}
	return m, os.Remove(filepath.Join(dir, manifestFile))
}

// explainBadBackup blames an error on the backup, unless the error has another known cause.
func explainBadBackup(path string, err error) error {
	_, isExplained := errors.AsType[*fault.Error](err)
	pathErr, isPathErr := errors.AsType[*fs.PathError](err)
	isDiskProblem := isPathErr && !errors.Is(pathErr, fs.ErrNotExist)
	if isExplained || isDiskProblem || errors.Is(err, context.Canceled) {
		return err
	}
	return fault.New(fault.Usage, "%s is damaged, or is not a backup: %v; nothing was changed", path, err).
		Try("use another file that `stepseal backup` wrote")
}

// copyFrozen copies a frozen state folder into dir. Unlike a backup, such a folder holds Badger's own files.
func copyFrozen(frozenDir, dir string) error {
	if _, err := os.Stat(filepath.Join(frozenDir, manifestFile)); err != nil {
		return err
	}
	include := func(name string) bool { return isPortable(name) || name == store.DataDir }
	return walkFiles(frozenDir, include, func(name string, file *os.File) error { return extractFile(dir, name, file) })
}

// readManifest reads the manifest in dir, and refuses a format that is newer than this build reads.
func readManifest(dir string) (Manifest, error) {
	text, err := os.ReadFile(filepath.Join(dir, manifestFile))
	if err != nil {
		return Manifest{}, err
	}
	var m Manifest
	if err := json.Unmarshal(text, &m); err != nil {
		return Manifest{}, err
	}
	if m.Format > store.Format {
		return Manifest{}, fault.New(fault.Failed,
			"the backup has format %d, and this stepseal reads up to %d; nothing was changed", m.Format, store.Format).
			Try("upgrade stepseal")
	}
	return m, nil
}

// loadStore builds the store in dir from its dump, and reads every record to check it.
func loadStore(dir string) error {
	if err := loadDump(dir); err != nil {
		return err
	}
	db, err := store.Open(dir)
	if err != nil {
		return err
	}
	err = errors.Join(db.Dump(io.Discard), removeStrayRecords(dir, len(db.Contracts())))
	return errors.Join(err, db.Close())
}

// removeStrayRecords removes the record of any task that began after the store was
// dumped. A later task would otherwise inherit it along with its id.
func removeStrayRecords(dir string, tasks int) error {
	files, _ := os.ReadDir(statedir.Records(dir)) // The folder exists only once something has been said.
	for _, file := range files {
		var task contract.TaskID
		if task.UnmarshalText([]byte(strings.TrimSuffix(file.Name(), filepath.Ext(file.Name())))) == nil && int(task) > tasks {
			if err := os.Remove(filepath.Join(statedir.Records(dir), file.Name())); err != nil {
				return err
			}
		}
	}
	return nil
}

func loadDump(dir string) error {
	dump, err := os.Open(filepath.Join(dir, dumpFile))
	if errors.Is(err, fs.ErrNotExist) {
		return nil // A frozen folder has Badger's files instead of a dump.
	}
	if err != nil {
		return err
	}
	defer dump.Close()
	if err := store.Load(dir, dump); err != nil {
		return err
	}
	return os.Remove(dump.Name())
}

// writePrivateFile creates a file that only the user can read, fills it and syncs it.
func writePrivateFile(path string, write func(io.Writer) error) error {
	file, err := os.OpenFile(path, os.O_CREATE|os.O_TRUNC|os.O_WRONLY, 0o600)
	if err != nil {
		return err
	}
	err = write(file)
	if err == nil {
		err = file.Sync()
	}
	return errors.Join(err, file.Close())
}
