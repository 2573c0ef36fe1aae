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

// Repository locates a repository's configuration, and the record of the user's
// trust in it. The file can name commands and anyone may have committed it, so
// trust applies only to its exact content.
type Repository struct {
	Root     string
	StateDir string
}

// Path returns the path of the repository's configuration file.
func (r Repository) Path() string { return filepath.Join(r.Root, ".stepseal", "config.toml") }

// trustMarker returns the path of the empty file whose existence means that this content is trusted.
func (r Repository) trustMarker(content []byte) string {
	return filepath.Join(statedir.TrustedConfigs(r.StateDir), fmt.Sprintf("%x", sha256.Sum256(content)))
}

func (r Repository) isTrusted(content []byte) bool {
	_, err := os.Stat(r.trustMarker(content))
	return err == nil
}

// UntrustedError returns the error for a file whose current content no person has trusted.
func UntrustedError(path string) error {
	return fault.New(fault.Waiting, "%s is new or has changed, so it is not in force", path).Try("read it, then run `stepseal trust`")
}

// Trust trusts the current content of the repository's file, and returns its text.
// It refuses an invalid file.
func (r Repository) Trust() (string, error) {
	content, err := readIfExists(r.Path())
	if err != nil {
		return "", err
	}
	if content == nil {
		return "", fault.New(fault.NotFound, "there is no %s to trust", r.Path()).Try("`stepseal init` writes one")
	}
	if err := new(Config).applyFile(r.Path(), content); err != nil {
		return "", err
	}
	return r.recordTrust(r.Path(), content)
}

// recordTrust marks content as trusted, and returns it as text for the person to read.
func (r Repository) recordTrust(path string, content []byte) (string, error) {
	text, err := textfile.Decode(path, content)
	if err != nil {
		return "", err
	}
	return text, writeWithFolder(r.trustMarker(content), nil, 0o700)
}

// Init writes a file that lists every setting as a comment, and trusts it.
// It reports false, and does nothing, if there is a file already.
func (r Repository) Init() (bool, error) {
	if _, err := os.Lstat(r.Path()); err == nil {
		return false, nil
	}
	var template strings.Builder
	for line := range strings.Lines(assets.Config) {
		isSetting := line != "\n" && !strings.HasPrefix(line, "#") && !strings.HasPrefix(line, "[")
		if isSetting {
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

// writeWithFolder writes a file and any missing folders above it. The file gets
// the folders' mode without the execute bits.
func writeWithFolder(path string, content []byte, dirMode os.FileMode) error {
	if err := os.MkdirAll(filepath.Dir(path), dirMode); err != nil {
		return err
	}
	return os.WriteFile(path, content, dirMode&0o666)
}
