package workspace

import (
	"os"
	"path/filepath"
	"sync/atomic"
)

// scratchFolder holds the objects of a series of views. It is removed when its last user releases it.
type scratchFolder struct {
	dir   string
	bytes int64
	users atomic.Int32
}

func newScratchFolder(w *Worktree, parent string) (*scratchFolder, error) {
	_ = os.Mkdir(parent, 0o700) // It is usually there, and the next line reports any other failure.
	dir, err := os.MkdirTemp(parent, "objects-")
	if err != nil {
		return nil, err
	}
	folder := &scratchFolder{dir: dir}
	folder.users.Add(1)
	if err := w.shareObjectsWith(dir); err != nil {
		folder.release()
		return nil, err
	}
	return folder, nil
}

// isUsable returns false if the folder is full, or someone has deleted it.
func (f *scratchFolder) isUsable() bool {
	return f.bytes <= maxScratchBytes && exists(filepath.Join(f.dir, "info", "alternates"))
}

func (f *scratchFolder) release() {
	if f.users.Add(-1) == 0 {
		_ = os.RemoveAll(f.dir)
	}
}
