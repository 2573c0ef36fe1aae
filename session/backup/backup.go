// Package backup copies a repository's state, with the git objects of its
// checkpoints, to one file and back.
//
// The file is a gzipped tar, so gzip's checksum covers all of it. Unpacked, it is
// a state folder with three more files: the manifest, the pack, and a dump in
// place of Badger's own files.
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
	manifestFile = "stepseal-backup.json" // first in the archive
	packFile     = "objects.pack"
	dumpFile     = "records.jsonl"
)

// Manifest says what a backup holds besides records and files.
type Manifest struct {
	Format int               `json:"format"`
	Taken  time.Time         `json:"taken"`
	Refs   map[string]string `json:"refs"`
}

func (m *Manifest) commits() []string { return slices.Sorted(maps.Values(m.Refs)) }

// lasting reports whether a name in a state folder belongs in a backup. The rest
// is about this machine, or about processes that will have ended.
func lasting(name string) bool {
	return name != store.DataDir && !statedir.IsLocal(name)
}

// Source is a state that is in use.
type Source struct {
	Worktree *workspace.Worktree
	StateDir string
	// Dump writes the records, and returns the refs that go with them.
	Dump func(context.Context, io.Writer) (refs map[string]string, err error)
}

// Write backs the state up to path. It replaces no file but an earlier backup,
// and that only once the new one is whole.
func (s Source) Write(ctx context.Context, path string) (view.Backup, error) {
	if err := s.vacant(path); err != nil {
		return view.Backup{}, err
	}
	// The parts go beside the backup, whose disk is the one that must have room.
	parts, err := os.MkdirTemp(filepath.Dir(path), ".stepseal-backup-")
	if err != nil {
		return view.Backup{}, fault.New(fault.Usage, "cannot write %s: %v", path, errors.Unwrap(err)).Try("name a file in a folder that you can write")
	}
	defer os.RemoveAll(parts)
	var refs map[string]string
	err = errors.Join(
		os.WriteFile(filepath.Join(parts, ".gitignore"), []byte("*\n"), 0o600), // It may be in the worktree.
		create(filepath.Join(parts, dumpFile), func(w io.Writer) (err error) {
			refs, err = s.Dump(ctx, w)
			return err
		}),
	)
	if err != nil {
		return view.Backup{}, err
	}
	lacks, err := describe(ctx, s.Worktree, refs, true, parts)
	if err != nil {
		return view.Backup{}, err
	}
	archive := filepath.Join(parts, "archive")
	if err := create(archive, func(w io.Writer) error { return pack(ctx, w, parts, s.StateDir) }); err != nil {
		return view.Backup{}, err
	}
	info, err := os.Stat(archive)
	if err != nil {
		return view.Backup{}, err
	}
	return view.Backup{Path: contract.Path(path), Bytes: info.Size(), Lacks: lacks}, os.Rename(archive, path)
}

func (s Source) vacant(path string) error {
	if strings.HasPrefix(path, s.StateDir+"/") {
		return fault.New(fault.Usage, "a backup in the state folder would be lost with it").Try("name a file elsewhere")
	}
	info, err := os.Lstat(path)
	if err == nil && (!info.Mode().IsRegular() || info.Size() > 0 && !isArchive(path)) {
		return fault.New(fault.Usage, "%s exists, and is not a backup", path).Try("name another file")
	}
	return nil
}

// describe writes the manifest and the pack of some refs in dir. It leaves out,
// and returns, the refs whose files git has lost.
func describe(ctx context.Context, w *workspace.Worktree, refs map[string]string, alone bool, dir string) (lacks []string, err error) {
	m := Manifest{Format: store.Format, Taken: time.Now().UTC().Truncate(time.Second), Refs: refs}
	broken, err := w.Broken(ctx, m.commits())
	if err != nil {
		return nil, err
	}
	for _, ref := range slices.Sorted(maps.Keys(refs)) {
		if broken[refs[ref]] {
			lacks = append(lacks, ref)
			delete(refs, ref)
		}
	}
	if err := w.Export(ctx, m.commits(), alone, filepath.Join(dir, packFile)); err != nil {
		return nil, err
	}
	return lacks, create(filepath.Join(dir, manifestFile), func(w io.Writer) error { return json.NewEncoder(w).Encode(m) })
}

// Freeze makes a state folder that is going out of use into one that [Read]
// takes. It does not open the store, which may be damaged.
func Freeze(ctx context.Context, w *workspace.Worktree, refs map[string]string, stateDir string) error {
	if err := os.MkdirAll(stateDir, 0o700); err != nil {
		return err
	}
	if err := os.RemoveAll(filepath.Join(stateDir, packFile)); err != nil {
		return err
	}
	_, err := describe(ctx, w, maps.Clone(refs), false, stateDir)
	return err
}

// Read makes a state folder in dir, which is empty, from a backup or a frozen
// folder. Only if that is whole does it add the objects to the repository. It
// moves no ref.
func Read(ctx context.Context, path string, w *workspace.Worktree, dir string) (Manifest, error) {
	info, err := os.Stat(path)
	if err != nil {
		return Manifest{}, fault.New(fault.NotFound, "cannot read %s: %v", path, errors.Unwrap(err)).Try("name a file that `stepseal backup` wrote")
	}
	fill := unpack
	if info.IsDir() {
		fill = thaw
	}
	var m Manifest
	if err = fill(ctx, path, dir); err == nil {
		m, err = restore(dir)
	}
	if err != nil {
		return m, refusal(path, err)
	}
	if err := w.Import(ctx, m.commits(), filepath.Join(dir, packFile)); err != nil {
		return m, fault.New(fault.Failed, "the checkpoints in %s cannot be added to this repository: %v; nothing was changed", path, err).
			Try("if the backup is of a shallow or partial clone, fetch the rest of the history first")
	}
	return m, errors.Join(os.Remove(filepath.Join(dir, packFile)), os.Remove(filepath.Join(dir, manifestFile)))
}

func refusal(path string, err error) error {
	_, explained := errors.AsType[*fault.Error](err)
	if failure, ok := errors.AsType[*fs.PathError](err); explained || errors.Is(err, context.Canceled) || ok && !errors.Is(failure, fs.ErrNotExist) {
		return err
	}
	return fault.New(fault.Usage, "%s is damaged, or is not a backup: %v; nothing was changed", path, err).Try("use another file that `stepseal backup` wrote")
}

func thaw(_ context.Context, frozen, dir string) error {
	if _, err := os.Stat(filepath.Join(frozen, manifestFile)); err != nil {
		return err
	}
	return walk(frozen, func(name string) bool { return lasting(name) || name == store.DataDir }, func(name string, file *os.File) error {
		return extract(dir, name, file)
	})
}

// restore turns an unpacked backup into a store, and opens that to prove it.
func restore(dir string) (m Manifest, err error) {
	text, err := os.ReadFile(filepath.Join(dir, manifestFile))
	if err != nil {
		return m, err
	}
	if err := json.Unmarshal(text, &m); err != nil {
		return m, err
	}
	if m.Format > store.Format {
		return m, fault.New(fault.Failed, "the backup has format %d, and this stepseal reads up to %d; nothing was changed", m.Format, store.Format).
			Try("upgrade stepseal")
	}
	if dump, err := os.Open(filepath.Join(dir, dumpFile)); err == nil {
		if err := errors.Join(store.Load(dir, dump), dump.Close(), os.Remove(dump.Name())); err != nil {
			return m, err
		}
	}
	s, err := store.Open(dir)
	if err != nil {
		return m, err
	}
	return m, errors.Join(s.Dump(io.Discard), s.Close())
}

// create writes a private file, and syncs it.
func create(path string, write func(io.Writer) error) error {
	file, err := os.OpenFile(path, os.O_CREATE|os.O_TRUNC|os.O_WRONLY, 0o600)
	if err != nil {
		return err
	}
	return errors.Join(write(file), file.Sync(), file.Close())
}
