package workspace

import (
	"bytes"
	"context"
	"encoding/gob"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"syscall"

	"github.com/google/renameio/v2"
)

// Originals says where a restore keeps the files that it overwrites or deletes, byte
// for byte and with their modes. A tree cannot do that: git strips a notebook's outputs
// in a clean filter, normalises line ends, and knows only two modes.
//
// They are plain files and not git objects, because a filter may be what encrypts them.
type Originals struct {
	// SaveIn is the folder that receives the originals. If it is empty, none are kept.
	SaveIn string
	// ReuseFrom lists folders of earlier restores, the preferred one first. A file that
	// is restored to the content that git saw in one of those gets its exact bytes back.
	ReuseFrom []string
}

const (
	originalsIndexName = "index.gob" // gob, unlike JSON, keeps a file name that is not UTF-8
	originalsFilesName = "files"
)

// IsOriginalsIndex reports whether a file among saved originals is the index of a folder of
// them, which is binary, and not one of the user's files.
func IsOriginalsIndex(path string) bool {
	return filepath.Base(path) == originalsIndexName && exists(filepath.Join(filepath.Dir(path), originalsFilesName))
}

// originalsIndex describes one folder of originals.
type originalsIndex struct {
	Files map[string]original
	// DirModes holds the modes of the folders above the files.
	DirModes map[string]fs.FileMode
}

// original describes a saved file.
type original struct {
	// Blob and GitMode are how git saw the file.
	Blob, GitMode string
	Mode          fs.FileMode

	copyPath string // set when the index is loaded
}

// save copies the regular files that changes replace or delete. A link needs no copy,
// because git keeps its target exactly. Files that an earlier try saved stay listed.
func (o Originals) save(root string, changes []rawChange) error {
	if o.SaveIn == "" {
		return nil
	}
	index, err := Originals{ReuseFrom: []string{o.SaveIn}}.load()
	if err != nil {
		return err
	}
	for _, change := range changes {
		file := filepath.Join(root, change.path)
		info, err := os.Lstat(file)
		if change.status == 'A' || isAbsent(err) {
			continue
		}
		if err != nil {
			return err
		}
		if !info.Mode().IsRegular() {
			continue
		}

		copyPath := filepath.Join(o.SaveIn, originalsFilesName, change.path)
		if err := os.MkdirAll(filepath.Dir(copyPath), 0o700); err != nil {
			return err
		}
		if err := copyRegularFile(file, copyPath, 0o600); err != nil {
			return err
		}
		index.Files[change.path] = original{Blob: change.oldBlob, GitMode: change.oldMode, Mode: info.Mode()}
		for _, dir := range parentDirs(change.path) {
			if info, err := os.Lstat(filepath.Join(root, dir)); err == nil {
				index.DirModes[dir] = info.Mode()
			}
		}
	}
	if len(index.Files) == 0 {
		return nil
	}
	return writeGob(filepath.Join(o.SaveIn, originalsIndexName), index)
}

// load merges the indexes of the folders to reuse. A folder that does not exist has no files.
func (o Originals) load() (originalsIndex, error) {
	merged := originalsIndex{Files: map[string]original{}, DirModes: map[string]fs.FileMode{}}
	for _, dir := range slices.Backward(o.ReuseFrom) {
		var index originalsIndex
		err := readGob(filepath.Join(dir, originalsIndexName), &index)
		if errors.Is(err, fs.ErrNotExist) {
			continue
		}
		if err != nil {
			return merged, fmt.Errorf("read the saved originals in %s: %w", dir, err)
		}
		for name, file := range index.Files {
			file.copyPath = filepath.Join(dir, originalsFilesName, name)
			merged.Files[name] = file
		}
		maps.Copy(merged.DirModes, index.DirModes)
	}
	return merged, nil
}

// RelinkOriginals makes the originals of a tree's files stand for those of its rewritten version.
// The caller has edited the originals in the same way. parent holds one task's folders of them.
func RelinkOriginals(ctx context.Context, w *Worktree, parent, oldTree, newTree string) error {
	changes, err := rawDiff(ctx, w.git(), oldTree, newTree)
	if err != nil {
		return err
	}
	folders, _ := os.ReadDir(parent) // Most tasks have no originals.
	for _, folder := range folders {
		path := filepath.Join(parent, folder.Name(), originalsIndexName)
		var index originalsIndex
		if readGob(path, &index) != nil {
			continue // No restore can use these originals either.
		}
		isChanged := false
		for _, change := range changes {
			file := index.Files[change.path]
			if file.Blob == change.oldBlob {
				file.Blob = change.blob
				index.Files[change.path] = file
				isChanged = true
			}
		}
		if !isChanged {
			continue
		}
		if err := writeGob(path, index); err != nil {
			return err
		}
	}
	return nil
}

// find returns the original of the file that a change writes, if there is one.
func (index originalsIndex) find(change rawChange) (original, bool) {
	file, ok := index.Files[change.path]
	return file, ok && file.Blob == change.blob && file.GitMode == change.newMode
}

// addUnchangedFiles adds a change for each original that git sees as already restored,
// because the file's exact bytes or mode may still differ.
func (index originalsIndex) addUnchangedFiles(ctx context.Context, w *Worktree, targetTree string, changes []rawChange) ([]rawChange, error) {
	unchanged := maps.Clone(index.Files)
	for _, change := range changes {
		delete(unchanged, change.path)
	}
	if len(unchanged) == 0 {
		return changes, nil
	}
	names, blobs, err := w.Blobs(ctx, targetTree)
	if err != nil {
		return nil, err
	}
	for i, name := range names {
		file, ok := unchanged[name]
		if !ok || file.Blob != blobs[i] {
			continue
		}
		info, err := os.Lstat(w.abs(name))
		const ownerExecutes = 0o100
		if err != nil || !info.Mode().IsRegular() || info.Mode()&ownerExecutes != file.Mode&ownerExecutes {
			continue
		}
		changes = append(changes, rawChange{
			status: 'M', path: name, oldBlob: file.Blob, blob: file.Blob, oldMode: file.GitMode, newMode: file.GitMode,
		})
	}
	return changes, nil
}

// isAbsent reports whether an error from Lstat means that nothing is at the path.
func isAbsent(err error) bool {
	return errors.Is(err, fs.ErrNotExist) || errors.Is(err, syscall.ENOTDIR)
}

// copyRegularFile writes a copy that has exactly a mode, whatever the umask.
func copyRegularFile(from, to string, mode fs.FileMode) error {
	source, err := os.Open(from)
	if err != nil {
		return err
	}
	defer source.Close()
	target, err := os.OpenFile(to, os.O_WRONLY|os.O_CREATE|os.O_TRUNC, 0o600)
	if err != nil {
		return err
	}
	defer target.Close()
	if _, err := io.Copy(target, source); err != nil {
		return err
	}
	_ = target.Chmod(mode) // Some file systems have no modes.
	return target.Close()
}

func writeGob[T any](path string, value T) error {
	var content bytes.Buffer
	if err := gob.NewEncoder(&content).Encode(value); err != nil {
		return err
	}
	return renameio.WriteFile(path, content.Bytes(), 0o600, renameio.WithTempDir(filepath.Dir(path)))
}

func readGob[T any](path string, value *T) error {
	content, err := os.ReadFile(path)
	if err != nil {
		return err
	}
	return gob.NewDecoder(bytes.NewReader(content)).Decode(value)
}
