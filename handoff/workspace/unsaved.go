package workspace

import (
	"context"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
)

// findUnsavedFile returns a file that applying changes would overwrite although the
// snapshot does not include it, or "" if there is none. Git itself would overwrite an
// ignored file without a warning.
func findUnsavedFile(root string, changes []rawChange) string {
	finder := unsavedFinder{root: root, deleted: map[string][]fs.FileInfo{}}
	for _, change := range changes {
		if change.status != 'D' {
			continue
		}
		if info, err := os.Lstat(filepath.Join(root, change.path)); err == nil {
			key := strings.ToLower(change.path)
			finder.deleted[key] = append(finder.deleted[key], info)
		}
	}

	for _, change := range changes {
		// A snapshot does not include the files inside a submodule either.
		replacesSubmodule := change.status == 'T' && change.oldMode == modeSubmodule
		if change.status != 'A' && !replacesSubmodule {
			continue
		}
		if file := finder.findAt(change); file != "" {
			return file
		}
	}
	return ""
}

// unsavedFinder looks for files on disk that are in the way of a restore.
type unsavedFinder struct {
	root string
	// deleted holds the files that the restore deletes, which are saved and so are never
	// in the way. The key is the path in lower case, because some file systems ignore case.
	deleted map[string][]fs.FileInfo
}

func (f unsavedFinder) isDeleted(name string, info fs.FileInfo) bool {
	return slices.ContainsFunc(f.deleted[strings.ToLower(name)], func(deleted fs.FileInfo) bool {
		return os.SameFile(deleted, info)
	})
}

// findAt returns a file that is in the way of a new entry. The file may be at the
// entry's path, below that path, or in the place of one of the entry's directories.
func (f unsavedFinder) findAt(change rawChange) string {
	var name string
	for part := range strings.SplitSeq(change.path, "/") {
		name = path.Join(name, part)
		info, err := os.Lstat(filepath.Join(f.root, name))
		if err != nil {
			return "" // Either nothing is there, or git cannot reach the path to overwrite it.
		}
		if info.IsDir() {
			continue
		}
		if f.isDeleted(name, info) {
			return ""
		}
		return name
	}

	if change.newMode == modeSubmodule {
		return "" // Git leaves an existing directory alone when it adds a submodule.
	}
	return f.findUnder(name)
}

// findUnder returns a file under dir that the restore does not delete, or "". A path
// that cannot be read counts as such a file.
func (f unsavedFinder) findUnder(dir string) string {
	var found string
	absDir := filepath.Join(f.root, dir)
	// Walk cannot fail, because the callback returns no error.
	_ = filepath.Walk(absDir, func(file string, info fs.FileInfo, err error) error {
		name := path.Join(dir, strings.TrimPrefix(file, absDir))
		if err == nil && (info.IsDir() || f.isDeleted(name, info)) {
			return nil
		}
		found = name
		return fs.SkipAll
	})
	return found
}

// dropFilesAlreadyThere removes the additions whose file is already on disk with that
// content. A snapshot does not show such a file, because it is ignored or skipped.
// g has an index of its own.
func dropFilesAlreadyThere(ctx context.Context, g git, root string, changes []rawChange) ([]rawChange, error) {
	var onDisk []string
	for _, change := range changes {
		if change.status != 'A' || !hasRealParents(root, change.path) {
			continue
		}
		if info, err := os.Lstat(filepath.Join(root, change.path)); err == nil && !info.IsDir() {
			onDisk = append(onDisk, change.path)
		}
	}
	if len(onDisk) == 0 {
		return changes, nil
	}

	// With --info-only git hashes the files without storing them. They may hold secrets.
	if err := g.updateIndex(ctx, onDisk, "--add", "--replace", "--info-only", "--stdin"); err != nil {
		return nil, err
	}
	entries, err := g.records(ctx, "ls-files", "-z", "--stage")
	if err != nil {
		return nil, err
	}
	isThere := map[string]bool{}
	for _, entry := range entries {
		isThere[entry] = true
	}
	// On a file system that ignores case, the file on disk may be one that is deleted under another name.
	isDeleted := map[string]bool{}
	for _, change := range changes {
		if change.status == 'D' {
			isDeleted[strings.ToLower(change.path)] = true
		}
	}
	return slices.DeleteFunc(changes, func(change rawChange) bool {
		entry := change.newMode + " " + change.blob + " 0\t" + change.path
		return change.status == 'A' && isThere[entry] && !isDeleted[strings.ToLower(change.path)]
	}), nil
}
