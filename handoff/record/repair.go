package record

import (
	"bytes"
	"encoding/json"
	"errors"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/google/renameio/v2"
)

// Damage is what is wrong with a log's file.
type Damage struct {
	// Lines counts the lines that cannot be read, and are skipped.
	Lines int
	// IsCut says that the file is shorter than what was written to it, or is gone.
	IsCut bool
}

// Check reads the whole file again. A last line that a kill cut short is no damage.
func (l *Log) Check() (Damage, error) {
	l.writing.Lock()
	defer l.writing.Unlock()
	onDisk := newIndex()
	lines, err := onDisk.load(l.path)
	return Damage{Lines: lines, IsCut: onDisk.size < l.index.size}, err
}

// Repair blanks the lines that cannot be read, so that the others stay where they
// are. It then forgets how far each transcript was read, and the next read brings
// back what those still hold.
func (l *Log) Repair() error {
	return l.write(func(w *writer) error {
		if err := blankDamagedLines(l.path); err != nil {
			return err
		}
		repaired := newIndex()
		if _, err := repaired.load(l.path); err != nil {
			return err
		}
		positions := l.Positions()
		l.mu.Lock()
		repaired.version.Edition = l.index.version.Edition + 1
		l.index = repaired
		l.mu.Unlock()

		for _, p := range positions {
			p.Cursor = ""
			p.UsageCursor = ""
			if err := w.add(change{Position: &p}); err != nil {
				return err
			}
		}
		return nil
	})
}

func blankDamagedLines(path string) error {
	content, err := os.ReadFile(path)
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	if err != nil {
		return err
	}
	for line := range bytes.Lines(content) {
		if text, isWhole := bytes.CutSuffix(line, []byte("\n")); isWhole && json.Unmarshal(text, &change{}) != nil {
			copy(text, bytes.Repeat([]byte(" "), len(text)))
		}
	}
	return renameio.WriteFile(path, content, 0o600, renameio.WithTempDir(filepath.Dir(path)))
}
