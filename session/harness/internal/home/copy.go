package home

import (
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/google/renameio/v2"
)

// CopyTranscript copies a transcript from one of a harness's folders to the same place in another, and returns the
// copy's path. It replaces an earlier copy only if nothing was added to that, so that no conversation is lost.
func CopyTranscript(path, from, to string) (string, error) {
	relative, err := filepath.Rel(from, path)
	if err != nil || !filepath.IsLocal(relative) {
		return "", fmt.Errorf("%s is not in %s", path, from)
	}
	target := filepath.Join(to, relative)
	content, err := os.ReadFile(path)
	if err != nil {
		return "", err
	}
	earlier, err := os.ReadFile(target)
	switch {
	case errors.Is(err, fs.ErrNotExist):
	case err != nil:
		return "", err
	case bytes.HasPrefix(earlier, content):
		return target, nil // It may be the very same file.
	case !bytes.HasPrefix(content, earlier):
		return "", fmt.Errorf("%s has gone on differently", target)
	}
	if err := os.MkdirAll(filepath.Dir(target), 0o700); err != nil {
		return "", err
	}
	return target, renameio.WriteFile(target, content, 0o600)
}
