package config

import (
	"crypto/sha256"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/stepseal/stepseal/assets"
	"github.com/stepseal/stepseal/handoff/fault"
	"github.com/stepseal/stepseal/handoff/statedir"
	"github.com/stepseal/stepseal/handoff/textfile"
)

// Repository is where a repository's configuration is, and where the user's
// trust in it is kept. The file can name commands, and anyone may have
// committed it, so trust is in its exact content.
type Repository struct {
	Root     string
	StateDir string
}

// Path is the repository's configuration file.
func (r Repository) Path() string { return filepath.Join(r.Root, ".stepseal", "config.toml") }

func (r Repository) record(content []byte) string {
	return filepath.Join(statedir.TrustedConfigs(r.StateDir), fmt.Sprintf("%x", sha256.Sum256(content)))
}

func (r Repository) trusts(content []byte) bool {
	_, err := os.Stat(r.record(content))
	return err == nil
}

// NotInForce is the refusal to act on a file that no person has trusted as it is.
func NotInForce(path string) error {
	return fault.New(fault.Waiting, "%s is new or has changed, so it is not in force", path).Try("read it, then run `stepseal trust`")
}

// Trust puts the repository's file in force as it is now, and returns it.
func (r Repository) Trust() (string, error) {
	content, err := read(r.Path())
	if err != nil {
		return "", err
	}
	if content == nil {
		return "", fault.New(fault.NotFound, "there is no %s to trust", r.Path()).Try("`stepseal init` writes one")
	}
	if err := new(Config).overlay(r.Path(), content); err != nil {
		return "", err
	}
	return r.trust(r.Path(), content)
}

// trust returns the content as text, for the person to read.
func (r Repository) trust(path string, content []byte) (string, error) {
	text, err := textfile.Decode(path, content)
	if err != nil {
		return "", err
	}
	return text, writeWithFolder(r.record(content), nil, 0o700)
}

// Init writes a file that shows every setting and changes none, and trusts it.
// It reports false, and does nothing, if there is a file already.
func (r Repository) Init() (bool, error) {
	if _, err := os.Lstat(r.Path()); err == nil {
		return false, nil
	}
	var template strings.Builder
	for line := range strings.Lines(assets.Config) {
		if line != "\n" && !strings.HasPrefix(line, "#") && !strings.HasPrefix(line, "[") {
			template.WriteString("# ")
		}
		template.WriteString(line)
	}
	if err := writeWithFolder(r.Path(), []byte(template.String()), 0o755); err != nil {
		return false, err
	}
	_, err := r.Trust()
	return true, err
}

func writeWithFolder(path string, content []byte, dirMode os.FileMode) error {
	if err := os.MkdirAll(filepath.Dir(path), dirMode); err != nil {
		return err
	}
	return os.WriteFile(path, content, dirMode&0o666)
}
