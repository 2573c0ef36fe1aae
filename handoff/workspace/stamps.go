package workspace

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"os/user"
	"path/filepath"
	"slices"
	"strings"

	"golang.org/x/sys/unix"

	"github.com/stepseal/stepseal/handoff/env"
)

// A stamp is a text that changes when something that git reads does. Taking one starts no process.
// Git's own files are stamped and not watched, because they may be anywhere, and may not exist yet.

// contentStamp holds the whole of some small files.
func contentStamp(files ...string) string {
	var stamp strings.Builder
	for _, file := range files {
		var content []byte
		if info, err := os.Stat(file); err == nil && info.Mode().IsRegular() {
			content, _ = os.ReadFile(file)
		}
		fmt.Fprintf(&stamp, "%d:%s", len(content), content)
	}
	return stamp.String()
}

// versionStamp changes when a file is replaced, or a folder gains or loses a name.
func versionStamp(file string) string {
	var status unix.Stat_t
	_ = unix.Stat(file, &status) // A missing file has the stamp of zeros.
	return fmt.Sprint(status.Ino, status.Size, status.Mtim, status.Ctim)
}

// identityStamp changes when a path comes to mean another folder.
func identityStamp(folder string) string {
	var status unix.Stat_t
	_ = unix.Stat(folder, &status) // A missing folder has the stamp of zeros.
	return fmt.Sprint(status.Dev, status.Ino)
}

// existenceStamp tells which of some files exist.
func existenceStamp(files ...string) string {
	stamp := make([]bool, len(files))
	for i, file := range files {
		stamp[i] = exists(file)
	}
	return fmt.Sprint(stamp)
}

// indexStamp includes the checksum at the end of the index, because times may be too coarse.
func indexStamp(w *Worktree) string {
	path := filepath.Join(w.GitDir, "index")
	version := versionStamp(path)
	file, err := os.Open(path)
	if err != nil {
		return version
	}
	defer file.Close()
	checksum := make([]byte, sha1IDLength/2)
	if info, err := file.Stat(); err == nil {
		_, _ = file.ReadAt(checksum, info.Size()-int64(len(checksum))) // Git itself reports an index that is cut short.
	}
	return version + string(checksum)
}

// headStamp covers what [Snapshot.readHead] reads, and the history that led there.
func headStamp(w *Worktree) string {
	stamps := []string{w.historyStamp(), versionStamp(filepath.Join(w.CommonDir, "packed-refs"))}
	// A branch may itself be a symbolic ref. Git follows at most five.
	ref := filepath.Join(w.GitDir, "HEAD")
	for range 5 {
		content, _ := os.ReadFile(ref)
		stamps = append(stamps, string(content))
		target, isSymbolic := strings.CutPrefix(strings.TrimSpace(string(content)), "ref: ")
		if !isSymbolic {
			break
		}
		ref = filepath.Join(w.CommonDir, target)
	}

	var operations []string
	for _, name := range []string{"rebase-merge", "rebase-apply", "MERGE_HEAD", "CHERRY_PICK_HEAD", "REVERT_HEAD", "BISECT_LOG"} {
		operations = append(operations, filepath.Join(w.GitDir, name))
	}
	const tables = "reftable/tables.list"
	stamps = append(stamps, existenceStamp(operations...), contentStamp(filepath.Join(w.GitDir, tables), filepath.Join(w.CommonDir, tables)))
	return strings.Join(stamps, "\x00")
}

// findRuleFiles lists the files, apart from .gitignore and .gitattributes, that decide which files
// git sees and how it stores them. They include those that would if they existed.
func findRuleFiles(ctx context.Context, w *Worktree) ([]string, error) {
	records, err := w.git().records(ctx, "config", "--list", "--show-origin", "-z")
	if err != nil {
		return nil, err
	}
	userDir := filepath.Join(env.XDGDir(os.Environ(), "XDG_CONFIG_HOME", ".config"), "git")
	files := []string{
		cmp.Or(os.Getenv("GIT_CONFIG_SYSTEM"), "/etc/gitconfig"), "/etc/gitattributes",
		cmp.Or(os.Getenv("GIT_CONFIG_GLOBAL"), filepath.Join(os.Getenv("HOME"), ".gitconfig")),
		filepath.Join(userDir, "config"), filepath.Join(userDir, "ignore"), filepath.Join(userDir, "attributes"),
		filepath.Join(w.CommonDir, "config"), excludePath(w.CommonDir), filepath.Join(w.CommonDir, "info", "attributes"),
		filepath.Join(w.GitDir, "config.worktree"), filepath.Join(w.GitDir, "info", "sparse-checkout"),
	}

	ignoresCase := false
	// Each setting takes two records: its origin, and then "KEY\nVALUE".
	for ; len(records) >= 2; records = records[2:] {
		origin, isFile := strings.CutPrefix(records[0], "file:")
		origin = resolveConfigPath(w.Root, origin)
		if isFile {
			files = append(files, origin)
		}
		key, value, hasValue := strings.Cut(records[1], "\n")
		switch {
		case key == "core.excludesfile", key == "core.attributesfile":
			files = append(files, resolveConfigPath(w.Root, value))
		case key == "core.ignorecase":
			ignoresCase = !hasValue || !isFalse(value)
		case strings.HasPrefix(key, "includeif.onbranch:"):
			files = append(files, filepath.Join(w.GitDir, "HEAD"), resolveConfigPath(filepath.Dir(origin), value))
		case strings.HasPrefix(key, "include"):
			files = append(files, resolveConfigPath(filepath.Dir(origin), value))
		}
	}
	if ignoresCase {
		return nil, errors.New("core.ignoreCase is set, so a file may change under another name than git has for it")
	}
	slices.Sort(files)
	return slices.Compact(files), nil
}

func isFalse(value string) bool {
	return slices.Contains([]string{"false", "no", "off", "0", ""}, strings.ToLower(value))
}

// resolveConfigPath makes a path from git's config absolute.
func resolveConfigPath(dir, path string) string {
	if rest, isHome := strings.CutPrefix(path, "~"); isHome {
		name, rest, _ := strings.Cut(rest, "/")
		home := os.Getenv("HOME")
		if name != "" {
			if owner, err := user.Lookup(name); err == nil {
				home = owner.HomeDir
			}
		}
		return filepath.Join(home, rest)
	}
	if filepath.IsAbs(path) {
		return path
	}
	return dir + "/" + path // Cleaning it would give ".." another meaning after a symbolic link.
}

// repositoryWitnesses lists the files whose existence makes git take a folder for a repository.
func repositoryWitnesses(folder string) []string {
	gitDir := filepath.Join(folder, ".git")
	if info, err := os.Stat(gitDir); err == nil && info.Mode().IsRegular() {
		content, _ := os.ReadFile(gitDir)
		target := strings.TrimPrefix(strings.TrimSpace(string(content)), "gitdir: ")
		return []string{gitDir, filepath.Join(resolveConfigPath(folder, target), "HEAD")}
	}
	return []string{filepath.Join(gitDir, "HEAD"), filepath.Join(gitDir, "objects"), filepath.Join(gitDir, "refs")}
}
