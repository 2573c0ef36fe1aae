package statedir

import (
	"context"
	"crypto/rand"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/google/renameio/v2"

	"github.com/stepseal/stepseal/handoff/env"
	"github.com/stepseal/stepseal/handoff/fault"
	"github.com/stepseal/stepseal/handoff/workspace"
)

// Home pairs a worktree with the state folder of its repository.
type Home struct {
	Root     string // the root of the worktree
	StateDir string
}

// Base returns the folder that holds the state folder of every repository.
func Base(environ []string) (string, error) {
	dir := env.XDGDir(environ, "XDG_STATE_HOME", ".local/state")
	if dir == "" {
		return "", fault.New(fault.Usage, "there is nowhere to keep state").Try("set HOME or XDG_STATE_HOME to an absolute path")
	}
	return filepath.Join(dir, "stepseal"), nil
}

// Locate finds the state folder of the repository that contains dir, and creates
// the folder on first use.
//
// The repository's id is in its git directory, and the state folder records
// where that directory is. A repository that was moved therefore keeps its state.
// A copy gets a new state, because the original still holds the id.
func Locate(ctx context.Context, dir string, environ []string) (Home, error) {
	if home, ok := locateWithoutGit(dir, environ); ok {
		return home, nil
	}
	w, err := workspace.Find(ctx, dir)
	if err != nil {
		return Home{}, err
	}
	base, err := Base(environ)
	if err != nil {
		return Home{}, err
	}
	stateDir, err := findOrCreate(base, w.CommonDir)
	if err != nil {
		return Home{}, fault.New(fault.Failed, "cannot keep state for this repository: %v", err).
			Try("check that %s and %s can be written", base, w.CommonDir)
	}
	return Home{Root: w.Root, StateDir: stateDir}, nil
}

// locateWithoutGit is the fast path of [Locate]. It succeeds only for a
// repository that has state and has not moved since it was last located.
func locateWithoutGit(dir string, environ []string) (Home, bool) {
	w, ok := workspace.FindFast(dir)
	if !ok {
		return Home{}, false
	}
	base, err := Base(environ)
	if err != nil {
		return Home{}, false
	}
	id := readID(w.CommonDir)
	home := Home{Root: w.Root, StateDir: filepath.Join(base, id)}
	return home, id != "" && readOwner(home.StateDir) == w.CommonDir
}

// Exists reports whether dir is in a repository that stepseal has state for.
// Unlike [Locate], it creates nothing.
func Exists(ctx context.Context, dir string) bool {
	w, err := workspace.Find(ctx, dir)
	return err == nil && readID(w.CommonDir) != ""
}

// findOrCreate returns the state folder of the repository with this git directory.
func findOrCreate(base, gitDir string) (string, error) {
	id, err := readOrCreateID(gitDir)
	if err != nil {
		return "", err
	}
	stateDir := filepath.Join(base, id)
	owner := readOwner(stateDir)
	if owner == gitDir {
		return stateDir, nil
	}

	isCopy := owner != "" && readID(owner) == id && !isSameDir(owner, gitDir)
	if !isCopy {
		return stateDir, create(stateDir, gitDir)
	}
	// The copy's id is derived instead of random, so that commands that race in
	// the copy all choose the same id.
	sum := sha256.Sum256([]byte(id + gitDir))
	if err := writeLine(idFile(gitDir), hex.EncodeToString(sum[:idBytes])); err != nil {
		return "", err
	}
	return findOrCreate(base, gitDir)
}

// create makes a private state folder, and records which git directory owns it.
func create(stateDir, gitDir string) error {
	if err := os.MkdirAll(stateDir, 0o700); err != nil {
		return err
	}
	if err := os.Chmod(stateDir, 0o700); err != nil {
		return err
	}
	// The state folder may itself be inside a repository, such as one for dotfiles.
	if err := writeLine(filepath.Join(stateDir, ".gitignore"), "*"); err != nil {
		return err
	}
	// The owner is written last, because it marks the folder as ready for use.
	return writeLine(Owner(stateDir), gitDir)
}

// readOwner returns the git directory that a state folder belongs to, or "" for a new folder.
func readOwner(stateDir string) string {
	recorded, _ := os.ReadFile(Owner(stateDir))
	return strings.TrimSuffix(string(recorded), "\n")
}

func isSameDir(a, b string) bool {
	infoA, errA := os.Stat(a)
	infoB, errB := os.Stat(b)
	return errA == nil && errB == nil && os.SameFile(infoA, infoB)
}

// New creates an additional state folder for a repository. [Locate] does not
// return it until [Home.Activate] has been called.
func New(base string, w *workspace.Worktree) (Home, error) {
	home := Home{Root: w.Root, StateDir: filepath.Join(base, newID())}
	return home, create(home.StateDir, w.CommonDir)
}

// Activate atomically makes h the state of the repository with this git directory.
func (h Home) Activate(gitDir string) error {
	return writeLine(idFile(gitDir), filepath.Base(h.StateDir))
}

// Remove deletes the state folder, and then the repository's id.
func (h Home) Remove(gitDir string) error {
	if err := workspace.RemoveAll(h.StateDir); err != nil {
		return err
	}
	_ = os.Remove(filepath.Dir(h.StateDir)) // This fails, as it should, if other repositories have state.
	return os.RemoveAll(filepath.Dir(idFile(gitDir)))
}

// idBytes is the length of a repository's id before it is written in hexadecimal.
const idBytes = 8

func idFile(gitDir string) string { return filepath.Join(gitDir, "stepseal", "id") }

func newID() string {
	raw := make([]byte, idBytes)
	_, _ = rand.Read(raw) // rand.Read never returns an error.
	return hex.EncodeToString(raw)
}

// readID returns the repository's id, or "" if the id is missing, unreadable or damaged.
func readID(gitDir string) string {
	text, _ := os.ReadFile(idFile(gitDir))
	id := strings.TrimSpace(string(text))
	if raw, err := hex.DecodeString(id); err != nil || len(raw) != idBytes {
		return ""
	}
	return id
}

func readOrCreateID(gitDir string) (string, error) {
	if id := readID(gitDir); id != "" {
		return id, nil
	}
	if err := writeLineIfMissing(idFile(gitDir), newID()); err != nil {
		return "", err
	}
	if id := readID(gitDir); id != "" {
		return id, nil
	}
	return "", fmt.Errorf("%s is damaged; delete it to start afresh", idFile(gitDir))
}

// writeLine atomically replaces the file at path with one line.
func writeLine(path, line string) error {
	file, err := stageLine(path, line)
	if err != nil {
		return err
	}
	defer file.Cleanup() //nolint:errcheck // A leftover temporary file does no harm.
	return file.CloseAtomicallyReplace()
}

// writeLineIfMissing atomically creates a file of one line, and leaves an existing
// file alone. When several processes race, the first to link its file wins.
func writeLineIfMissing(path, line string) error {
	file, err := stageLine(path, line)
	if err != nil {
		return err
	}
	defer file.Cleanup() //nolint:errcheck // A leftover temporary file does no harm.
	if err := os.Link(file.Name(), path); err == nil || errors.Is(err, fs.ErrExist) {
		return nil
	}
	return file.CloseAtomicallyReplace() // Some file systems have no hard links.
}

// stageLine writes a line to a private temporary file beside path.
func stageLine(path, line string) (*renameio.PendingFile, error) {
	dir := filepath.Dir(path)
	if err := os.MkdirAll(dir, 0o755); err != nil {
		return nil, err
	}
	file, err := renameio.NewPendingFile(path, renameio.WithTempDir(dir))
	if err != nil {
		return nil, err
	}
	if _, err := file.WriteString(line + "\n"); err != nil {
		return nil, errors.Join(err, file.Cleanup())
	}
	return file, nil
}
