package workspace

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"regexp"
	"slices"
	"strings"

	"golang.org/x/sys/unix"
)

// maxUntrackedSize keeps data sets and build products out of the object store.
const maxUntrackedSize = 10 << 20

// The reasons for which a path is [Skipped].
const (
	reasonSecret     = "may hold secrets"
	reasonLarge      = "over 10 MiB"
	reasonNested     = "nested repository"
	reasonUnreadable = "unreadable"
)

// untracked sorts the files that git neither tracks nor ignores.
type untracked struct {
	kept    []string
	skipped []Skipped
	// unreadable holds entries for [Snapshot.Incomplete].
	unreadable []string
}

func (u *untracked) add(w *Worktree, name string, omit []string) {
	switch info, err := os.Lstat(w.abs(name)); {
	case errors.Is(err, fs.ErrNotExist), slices.Contains(omit, name):
	case strings.HasSuffix(name, "/"):
		u.skipped = append(u.skipped, Skipped{strings.TrimSuffix(name, "/"), reasonNested})
	case isSecretFile(name):
		u.skipped = append(u.skipped, Skipped{name, reasonSecret})
	case err != nil, info.Mode().IsRegular() && unix.Access(w.abs(name), unix.R_OK) != nil:
		u.skipped = append(u.skipped, Skipped{name, reasonUnreadable})
		u.unreadable = append(u.unreadable, fmt.Sprintf("file %s is unreadable", name))
	case info.Size() > maxUntrackedSize:
		u.skipped = append(u.skipped, Skipped{name, reasonLarge})
	default:
		u.kept = append(u.kept, name)
	}
}

// unreadableDirectories reads git's warnings, its only sign of having passed
// over a directory. One that was removed during the scan is no loss.
func unreadableDirectories(warnings string) []string {
	var reasons []string
	for _, match := range regexp.MustCompile(`could not open directory '(.*?)/?': (.*)`).FindAllStringSubmatch(warnings, -1) {
		if match[2] != "No such file or directory" {
			reasons = append(reasons, fmt.Sprintf("directory %s is unreadable", match[1]))
		}
	}
	return reasons
}

var (
	secretNames = []string{
		".envrc", ".netrc", ".npmrc", ".pypirc", ".pgpass", ".htpasswd", ".git-credentials", ".dev.vars",
		"id_rsa", "id_dsa", "id_ecdsa", "id_ed25519", "id_ecdsa_sk", "id_ed25519_sk",
		"credentials", "credentials.json", ".credentials.json", "service-account.json",
		"secrets.json", "secrets.toml", "secrets.yaml", "secrets.yml",
	}
	secretExtensions = []string{".pem", ".key", ".p8", ".p12", ".pfx", ".ppk", ".jks", ".keystore", ".kdbx", ".tfstate"}
	// notEnvWords, in a name such as .env.example, mark a file made to be shared.
	notEnvWords = []string{"example", "sample", "template", "tmpl", "dist", "defaults", "schema"}
)

// isSecretFile judges by name alone. Judging by content would drop source
// files that hold dummy keys from the tree that evidence binds to.
func isSecretFile(file string) bool {
	name := strings.ToLower(path.Base(file))
	return isEnvFile(name) || slices.Contains(secretNames, name) || slices.Contains(secretExtensions, path.Ext(name))
}

func isEnvFile(name string) bool {
	if !strings.HasPrefix(name, ".env.") && !strings.HasSuffix(name, ".env") {
		return false
	}
	return !slices.ContainsFunc(strings.Split(name, "."), func(word string) bool {
		return slices.Contains(notEnvWords, word)
	})
}
