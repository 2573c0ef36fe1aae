package workspace

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"golang.org/x/sys/unix"
)

// maxUntrackedSize keeps data sets and build products out of the object store.
const maxUntrackedSize = 10 << 20

// These are the reasons why a path is [Skipped].
const (
	reasonSecret     = "may hold secrets"
	reasonLarge      = "over 10 MiB"
	reasonNested     = "nested repository"
	reasonUnreadable = "unreadable"
)

// untrackedFiles classifies the files that git neither tracks nor ignores.
type untrackedFiles struct {
	kept    []string
	skipped []SkippedFile
	// unreadable holds entries for [Snapshot.Incomplete].
	unreadable []string
}

// add decides whether a snapshot keeps an untracked file or skips it.
func (u *untrackedFiles) add(root, name string, omit []string) {
	file := filepath.Join(root, name)
	info, err := os.Lstat(file)
	if errors.Is(err, fs.ErrNotExist) || slices.Contains(omit, name) {
		return
	}

	switch {
	case strings.HasSuffix(name, "/"): // Git lists a nested repository as one directory.
		u.skipped = append(u.skipped, SkippedFile{strings.TrimSuffix(name, "/"), reasonNested})
	case isSecretFile(name):
		u.skipped = append(u.skipped, SkippedFile{name, reasonSecret})
	case err != nil, info.Mode().IsRegular() && unix.Access(file, unix.R_OK) != nil:
		u.skipped = append(u.skipped, SkippedFile{name, reasonUnreadable})
		u.unreadable = append(u.unreadable, fmt.Sprintf("file %s is unreadable", name))
	case info.Size() > maxUntrackedSize:
		u.skipped = append(u.skipped, SkippedFile{name, reasonLarge})
	case holdsCredentials(name, file, info):
		u.skipped = append(u.skipped, SkippedFile{name, reasonSecret})
	default:
		u.kept = append(u.kept, name)
	}
}

// describeUnreadableDirs returns a reason for [Snapshot.Incomplete] for each directory
// that git could not read. Git reports these only as warnings. A directory that was
// removed during the scan is not a problem, and is left out.
func describeUnreadableDirs(warnings string) []string {
	var reasons []string
	warning := regexp.MustCompile(`could not open directory '(.*?)/?': (.*)`)
	for _, match := range warning.FindAllStringSubmatch(warnings, -1) {
		dir := match[1]
		cause := match[2]
		if cause != "No such file or directory" {
			reasons = append(reasons, fmt.Sprintf("directory %s is unreadable", dir))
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
	// envTemplateWords mark a file that is meant to be shared, such as .env.example.
	envTemplateWords = []string{"example", "sample", "template", "tmpl", "dist", "defaults", "schema"}
)

// isSecretFile decides by the file's name. [holdsCredentials] looks at the content.
func isSecretFile(file string) bool {
	name := strings.ToLower(path.Base(file))
	return isEnvFile(name) || slices.Contains(secretNames, name) || slices.Contains(secretExtensions, path.Ext(name))
}

func isEnvFile(name string) bool {
	if !strings.HasPrefix(name, ".env.") && !strings.HasSuffix(name, ".env") {
		return false
	}
	return !slices.ContainsFunc(strings.Split(name, "."), func(word string) bool {
		return slices.Contains(envTemplateWords, word)
	})
}
