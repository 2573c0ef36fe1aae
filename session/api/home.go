package api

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

	"github.com/stepseal/stepseal/handoff/fault"
	"github.com/stepseal/stepseal/handoff/workspace"
	"github.com/stepseal/stepseal/session/config"
	"github.com/stepseal/stepseal/session/internal/userfile"
)

// Home is where a worktree's host and state are.
type Home struct {
	Root     string // of the worktree
	StateDir string
}

// Locate finds the state folder of the repository around dir, making it on
// first use.
//
// The repository's id is in its git directory, and the state folder records
// where that directory is. So a repository that was moved keeps its state,
// while a copy, whose original still holds the id, gets its own.
func Locate(ctx context.Context, dir string, env []string) (Home, error) {
	if home, ok := recognise(dir, env); ok {
		return home, nil
	}
	w, err := workspace.Find(ctx, dir)
	if err != nil {
		return Home{}, err
	}
	states, err := config.StateHome(env)
	if err != nil {
		return Home{}, err
	}
	state, err := stateDir(states, w.CommonDir)
	if err != nil {
		return Home{}, fault.New(fault.Failed, "cannot keep state for this repository: %v", err).
			Try("check that %s and %s can be written", states, w.CommonDir)
	}
	return Home{Root: w.Root, StateDir: state}, nil
}

// recognise finds, without starting git, a repository that is where it was last found.
func recognise(dir string, env []string) (Home, bool) {
	w, ok := workspace.Guess(dir)
	states, err := config.StateHome(env)
	if !ok || err != nil {
		return Home{}, false
	}
	id := readID(w.CommonDir)
	home := Home{Root: w.Root, StateDir: filepath.Join(states, id)}
	return home, id != "" && owner(home.StateDir) == w.CommonDir
}

// owner is the git directory that a state folder belongs to. A new folder has none.
func owner(stateDir string) string {
	recorded, _ := os.ReadFile(filepath.Join(stateDir, "repository"))
	return strings.TrimSuffix(string(recorded), "\n")
}

// Used reports whether dir is in a repository that stepseal has state for.
// Unlike [Locate], it makes none.
func Used(ctx context.Context, dir string) bool {
	w, err := workspace.Find(ctx, dir)
	return err == nil && readID(w.CommonDir) != ""
}

const idBytes = 8

func idFile(gitDir string) string { return filepath.Join(gitDir, "stepseal", "id") }

func readID(gitDir string) string {
	text, _ := os.ReadFile(idFile(gitDir)) // What cannot be read is no id.
	id := strings.TrimSpace(string(text))
	if raw, err := hex.DecodeString(id); err != nil || len(raw) != idBytes {
		return ""
	}
	return id
}

func stateDir(states, gitDir string) (string, error) {
	id := readID(gitDir)
	if id == "" {
		drawn := newID()
		// Of several first commands at once, the first to link its file wins.
		if err := publish(idFile(gitDir), drawn, os.Link); err != nil && !errors.Is(err, fs.ErrExist) {
			if err := publish(idFile(gitDir), drawn, os.Rename); err != nil {
				return "", err
			}
		}
		id = readID(gitDir)
		if id == "" {
			return "", fmt.Errorf("%s is damaged; delete it to start afresh", idFile(gitDir))
		}
	}
	dir := filepath.Join(states, id)
	was := owner(dir)
	if was == gitDir {
		return dir, nil
	}
	if was != "" && readID(was) == id && !userfile.Same(was, gitDir) {
		// Derived and not drawn, so that commands racing in the copy agree.
		sum := sha256.Sum256([]byte(id + gitDir))
		if err := publish(idFile(gitDir), hex.EncodeToString(sum[:idBytes]), os.Rename); err != nil {
			return "", err
		}
		return stateDir(states, gitDir)
	}
	return dir, makeStateDir(dir, gitDir)
}

func newID() string {
	raw := make([]byte, idBytes)
	_, _ = rand.Read(raw) // It never fails.
	return hex.EncodeToString(raw)
}

func makeStateDir(dir, gitDir string) error {
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return err
	}
	// The state folder may itself be inside a repository, such as one of dotfiles.
	return errors.Join(
		os.Chmod(dir, 0o700),
		publish(filepath.Join(dir, ".gitignore"), "*", os.Rename),
		publish(filepath.Join(dir, "repository"), gitDir, os.Rename),
	)
}

// NewHome makes another state folder for a repository. It is not the one that
// [Locate] finds until [Home.Claim].
func NewHome(states string, w *workspace.Worktree) (Home, error) {
	home := Home{Root: w.Root, StateDir: filepath.Join(states, newID())}
	return home, makeStateDir(home.StateDir, w.CommonDir)
}

// Claim makes h the state of the repository with that git directory, in one step.
func (h Home) Claim(gitDir string) error {
	return publish(idFile(gitDir), filepath.Base(h.StateDir), os.Rename)
}

// Forget removes the state folder, and then the repository's id.
func (h Home) Forget(gitDir string) error {
	if err := workspace.RemoveAll(h.StateDir); err != nil {
		return err
	}
	_ = os.Remove(filepath.Dir(h.StateDir)) // It stays if other repositories have state.
	return os.RemoveAll(filepath.Dir(idFile(gitDir)))
}

// publish makes a file of one line appear whole.
func publish(path, line string, place func(from, to string) error) error {
	if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
		return err
	}
	temp, err := os.CreateTemp(filepath.Dir(path), ".new-")
	if err != nil {
		return err
	}
	defer os.Remove(temp.Name())
	_, err = temp.WriteString(line + "\n")
	if err = errors.Join(err, temp.Close()); err != nil {
		return err
	}
	return place(temp.Name(), path)
}

// Config is where the repository's configuration is, and the trust in it.
func (h Home) Config() config.Repository {
	return config.Repository{Root: h.Root, StateDir: h.StateDir}
}
