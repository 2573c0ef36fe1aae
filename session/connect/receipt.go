package connect

import (
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/stepseal/stepseal/handoff/statedir"
	"github.com/stepseal/stepseal/session/internal/userfile"
)

// receipt says what connecting did to one file, beyond adding what names stepseal.
type receipt struct {
	Created bool     `json:"created,omitempty"`
	Folders []string `json:"folders,omitempty"` // made for it, deepest first
	Before  string   `json:"before"`            // the sum of its text
	After   string   `json:"after"`
	// Ending was put after the user's text to make room: a line break, or an empty object.
	Ending string `json:"ending,omitempty"`
	// Hollow has the JSON objects and arrays that held nothing, by dotted path:
	// the text of an empty one, or "" for one that was made.
	Hollow map[string]string `json:"hollow,omitempty"`
	// Strings are the plain strings that were added to arrays. One that the
	// user had already is theirs.
	Strings []string `json:"strings,omitempty"`
}

// receipts is the folder that holds a receipt for each connected file.
type receipts string

func openReceipts(env []string) (receipts, error) {
	state, err := statedir.Base(env)
	return receipts(filepath.Join(state, "connect")), err
}

func (dir receipts) path(file string) string {
	return filepath.Join(string(dir), sum(file)[:16]+".json")
}

// read takes a receipt that is lost or damaged for an empty one.
func (dir receipts) read(file string) (r receipt) {
	if data, err := os.ReadFile(dir.path(file)); err != nil || json.Unmarshal(data, &r) != nil {
		return receipt{}
	}
	return r
}

func (dir receipts) write(file string, r receipt) error {
	data, err := json.Marshal(r)
	if err != nil {
		return err
	}
	return userfile.Write(dir.path(file), string(data))
}

func (dir receipts) remove(file string) error {
	if err := os.Remove(dir.path(file)); !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	return nil
}

func sum(text string) string { return fmt.Sprintf("%x", sha256.Sum256([]byte(text))) }

// missingFolders lists those that writing a file would make, deepest first.
func missingFolders(path string) (folders []string) {
	for dir := filepath.Dir(userfile.Target(path)); ; dir = filepath.Dir(dir) {
		if _, err := os.Lstat(dir); !errors.Is(err, fs.ErrNotExist) {
			return folders
		}
		folders = append(folders, dir)
	}
}
