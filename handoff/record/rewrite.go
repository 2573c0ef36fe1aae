package record

import (
	"bufio"
	"bytes"
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/google/renameio/v2"
)

// Rewrite passes every line of the file through edit, including the lines of entries that
// were dropped or replaced. It replaces the file atomically, if it differs.
// edit gets a line without its line break.
func (l *Log) Rewrite(edit func(line []byte) []byte) error {
	l.writing.Lock()
	defer l.writing.Unlock()
	old, err := os.Open(l.path)
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	if err != nil {
		return err
	}
	defer old.Close()
	next, err := renameio.NewPendingFile(l.path, renameio.WithTempDir(filepath.Dir(l.path)))
	if err != nil {
		return err
	}
	defer next.Cleanup() //nolint:errcheck // A leftover temporary file holds only edited lines.

	isChanged, err := copyEdited(next, old, edit)
	if err != nil || !isChanged {
		return err
	}
	rewritten := newIndex()
	if _, err := rewritten.load(next.Name()); err != nil {
		return err
	}

	// A reader opens the file under mu, so its offsets always belong to the file that it has.
	l.mu.Lock()
	defer l.mu.Unlock()
	if err := next.CloseAtomicallyReplace(); err != nil {
		return err
	}
	rewritten.version.Edition = l.index.version.Edition + 1
	rewritten.positions = l.index.positions // These may be ahead of the file's.
	rewritten.pairing.injected = l.index.pairing.injected
	l.index = rewritten
	return nil
}

// copyEdited leaves out a last line that a kill cut short, which counts as a change.
func copyEdited(to io.Writer, from io.Reader, edit func([]byte) []byte) (isChanged bool, err error) {
	lines := bufio.NewReader(from)
	out := bufio.NewWriter(to)
	for {
		line, err := lines.ReadBytes('\n')
		if errors.Is(err, io.EOF) {
			return isChanged || len(line) > 0, out.Flush()
		}
		if err != nil {
			return false, err
		}
		line = line[:len(line)-1]
		edited := edit(line)
		isChanged = isChanged || !bytes.Equal(edited, line)
		if _, err := out.Write(append(edited, '\n')); err != nil {
			return false, err
		}
	}
}
