package record

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"time"

	"github.com/google/renameio/v2"
)

// writer adds lines to a log. It exists only while the log's writing lock is held.
type writer struct {
	log   *Log
	index *index
	file  *os.File // opened by the first line
	// needsSync is set when a line could not be read again from a transcript.
	needsSync bool
}

// write calls fill with a writer. The lines that were added before an error stay.
func (l *Log) write(fill func(*writer) error) error {
	l.writing.Lock()
	defer l.writing.Unlock()
	w := &writer{log: l, index: &l.index}
	err := fill(w)
	if w.file == nil {
		return err
	}
	if w.needsSync {
		err = errors.Join(err, w.file.Sync())
	}
	return errors.Join(err, w.file.Close())
}

func (w *writer) add(c change) error {
	line, err := encode(c)
	if err != nil {
		return err
	}
	if err := w.open(); err != nil {
		return fmt.Errorf("write the record: %w", err)
	}
	if _, err := w.file.WriteAt(line, w.index.size); err != nil {
		return fmt.Errorf("write the record: %w", err)
	}
	w.log.mu.Lock()
	defer w.log.mu.Unlock()
	w.index.apply(c, len(line))
	return nil
}

func encode(c change) ([]byte, error) {
	var line bytes.Buffer
	encoder := json.NewEncoder(&line)
	encoder.SetEscapeHTML(false)
	err := encoder.Encode(c)
	return line.Bytes(), err
}

// open opens the file, and cuts off what a failed write left at its end.
func (w *writer) open() error {
	if w.file != nil {
		return nil
	}
	if err := makeFolderOf(w.log.path); err != nil {
		return err
	}
	file, err := os.OpenFile(w.log.path, os.O_CREATE|os.O_WRONLY, 0o600)
	if err != nil {
		return err
	}
	w.file = file
	return file.Truncate(w.index.size)
}

// makeFolderOf makes one folder only, so that a state folder that was removed stays removed.
func makeFolderOf(path string) error {
	if err := os.Mkdir(filepath.Dir(path), 0o700); !errors.Is(err, fs.ErrExist) {
		return err
	}
	return nil
}

// append adds an entry under the next id, and drops others in the same line.
func (w *writer) append(e Entry, replaces ...ID) (Entry, error) {
	e.ID = w.index.version.Last + 1
	if e.Key == "" && (e.Kind.IsUsers() || e.Kind == Notes) {
		w.needsSync = true
	}
	return e, w.add(change{Entry: &e, Drop: replaces})
}

// Append adds an entry that is already redacted, and returns it with its id. If
// its key is stored, nothing is added and the id is zero.
func (l *Log) Append(e Entry) (stored Entry, err error) {
	err = l.write(func(w *writer) error {
		if !l.HasKey(e.Harness, e.Key) {
			stored, err = w.append(e)
		}
		return err
	})
	return stored, err
}

// Mark sets whether an entry is pinned and whether it is struck.
func (l *Log) Mark(id ID, pinned, struck bool) (marked Entry, err error) {
	err = l.write(func(w *writer) error {
		marked, err = l.Entry(id)
		if err != nil || (marked.Pinned == pinned && marked.Struck == struck) {
			return err
		}
		marked.Pinned = pinned
		marked.Struck = struck
		w.needsSync = true
		return w.add(change{Entry: &marked})
	})
	return marked, err
}

// MoveTo moves the entries from an id onwards, and the usage since then, to the end of
// another log. They leave this log only once the other has them all.
func (l *Log) MoveTo(other *Log, from ID) error {
	entries, err := l.Entries(from - 1)
	if err != nil || len(entries) == 0 {
		return err
	}
	var moved []ID
	err = other.write(func(w *writer) error {
		w.needsSync = true
		for _, e := range entries {
			moved = append(moved, e.ID)
			if other.HasKey(e.Harness, e.Key) {
				continue
			}
			if _, err := w.append(e); err != nil {
				return err
			}
		}
		return nil
	})
	if err != nil {
		return err
	}
	if err := l.moveUsageTo(other, entries[0].At); err != nil {
		return err
	}
	return l.write(func(w *writer) error { return w.add(change{Drop: moved}) })
}

// Convert makes the log at path from what a release without records kept. Those
// entries have no keys, so the log notes their last time, and later ignores
// the part of a transcript that is no newer.
func Convert(path string, entries []Entry) error {
	var changes []change
	var upTo time.Time
	for i, e := range entries {
		e.ID = ID(i + 1)
		changes = append(changes, change{Entry: &e})
		if e.At.After(upTo) {
			upTo = e.At
		}
	}

	var content []byte
	for _, c := range append(changes, change{ConvertedUpTo: upTo}) {
		line, err := encode(c)
		if err != nil {
			return err
		}
		content = append(content, line...)
	}
	if err := makeFolderOf(path); err != nil {
		return err
	}
	return renameio.WriteFile(path, content, 0o600, renameio.WithTempDir(filepath.Dir(path)))
}
