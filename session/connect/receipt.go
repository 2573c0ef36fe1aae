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

// receipt records what connecting did to one file that cannot be worked out from the file itself.
type receipt struct {
	Created        bool     `json:"created,omitempty"`
	CreatedFolders []string `json:"folders,omitempty"` // deepest first
	HashBefore     string   `json:"before"`            // of the file's text
	HashAfter      string   `json:"after"`
	// Suffix is what was appended to the user's text before our entries could be added:
	// a line break, or an empty object.
	Suffix string `json:"ending,omitempty"`
	// EmptyContainers lists, by dotted path, the JSON objects and arrays that held nothing before
	// our entries were added. The value is the original text, or "" if we created the container.
	EmptyContainers map[string]string `json:"hollow,omitempty"`
	// AddedStrings are the plain strings that we added to arrays. A string that the user
	// already had is not listed, and so is not removed.
	AddedStrings []string `json:"strings,omitempty"`
}

// receiptDir is the folder that holds a receipt for each connected file.
type receiptDir string

func findReceiptDir(env []string) (receiptDir, error) {
	state, err := statedir.Base(env)
	return receiptDir(filepath.Join(state, "connect")), err
}

func (dir receiptDir) path(file string) string {
	return filepath.Join(string(dir), hashText(file)[:16]+".json")
}

// read returns an empty receipt if the file's receipt is lost or damaged.
func (dir receiptDir) read(file string) receipt {
	data, err := os.ReadFile(dir.path(file))
	if err != nil {
		return receipt{}
	}
	var r receipt
	if json.Unmarshal(data, &r) != nil {
		return receipt{}
	}
	return r
}

func (dir receiptDir) write(file string, r receipt) error {
	data, err := json.Marshal(r)
	if err != nil {
		return err
	}
	return userfile.Write(dir.path(file), string(data))
}

func (dir receiptDir) remove(file string) error {
	if err := os.Remove(dir.path(file)); !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	return nil
}

func hashText(text string) string { return fmt.Sprintf("%x", sha256.Sum256([]byte(text))) }

// missingFolders lists the folders that writing a file would create, deepest first.
func missingFolders(path string) (folders []string) {
	for dir := filepath.Dir(userfile.ResolveLinks(path)); ; dir = filepath.Dir(dir) {
		if _, err := os.Lstat(dir); !errors.Is(err, fs.ErrNotExist) {
			return folders
		}
		folders = append(folders, dir)
	}
}
