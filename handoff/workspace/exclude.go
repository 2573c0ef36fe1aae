package workspace

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"github.com/google/renameio/v2"
)

// stepseal keeps its patterns between these two lines at the top of info/exclude. That
// lets it remove them without a trace, and lets the user's later patterns override them.
const (
	blockStart = "# Added by stepseal:\n"
	blockEnd   = "# End of stepseal's lines.\n"
)

// excludeLock serialises edits of info/exclude, which all of a repository's worktrees
// share. It is held only while that file is read and replaced.
//
// Locks must be taken in this order: request key, changing, typing, measuring, Relay.mu,
// promoting, the worktree lock, writing, the projection lock, excludeLock, Store.mu.
// A caller may hold any of the earlier locks. This package takes no other lock while
// it holds excludeLock.
var excludeLock sync.Mutex

// Exclude makes git ignore exactly these paths, by adding them to the repository's info/exclude.
func (w *Worktree) Exclude(paths []string) error {
	return editExcludeFile(w.CommonDir, func(file *excludeFile) {
		userPatterns := split(file.before+file.after, "\n")
		for _, path := range paths {
			pattern := excludePattern(path)
			if !slices.Contains(file.ours, pattern) && !slices.Contains(userPatterns, pattern) {
				file.ours = append(file.ours, pattern)
			}
		}
	})
}

// Unexclude undoes [Worktree.Exclude]. It keeps the user's own lines, even if they name
// the same paths.
func (w *Worktree) Unexclude(paths []string) error {
	return editExcludeFile(w.CommonDir, func(file *excludeFile) {
		for _, path := range paths {
			file.ours = slices.DeleteFunc(file.ours, func(line string) bool { return line == excludePattern(path) })
		}
	})
}

func excludePath(gitDir string) string { return filepath.Join(gitDir, "info", "exclude") }

// excludePattern returns the pattern that matches exactly one path. A pattern cannot
// contain a line break, so a line break becomes a one-character wildcard.
func excludePattern(path string) string {
	return "/" + strings.NewReplacer(
		`\`, `\\`, "*", `\*`, "?", `\?`, "[", `\[`, " ", `\ `, "\n", "?", "\r", "?",
	).Replace(path)
}

// excludeFile is the parsed content of info/exclude.
type excludeFile struct {
	// before and after are the user's exact bytes on each side of stepseal's block.
	before, after string
	ours          []string
}

func parseExcludeFile(text string) excludeFile {
	before, rest, _ := strings.Cut(text, blockStart)
	block, after, hasBlock := strings.Cut(rest, blockEnd)
	if hasBlock && !strings.Contains(block, blockStart) {
		return excludeFile{before: before, ours: split(block, "\n"), after: after}
	}
	// A new block goes after any byte order mark, because git skips one only at the very start.
	after = strings.TrimPrefix(text, "\ufeff")
	return excludeFile{before: text[:len(text)-len(after)], after: after}
}

func (f excludeFile) String() string {
	if len(f.ours) == 0 {
		return f.before + f.after
	}
	return f.before + blockStart + strings.Join(f.ours, "\n") + "\n" + blockEnd + f.after
}

// editExcludeFile applies edit to info/exclude, and writes the file only if it changed.
func editExcludeFile(commonDir string, edit func(*excludeFile)) error {
	excludeLock.Lock()
	defer excludeLock.Unlock()

	path := excludePath(commonDir)
	oldText, err := readIfExists(path)
	if err != nil {
		return err
	}
	file := parseExcludeFile(oldText)
	edit(&file)
	if file.String() == oldText {
		return nil
	}

	for _, name := range creatablePaths {
		if !exists(filepath.Join(commonDir, name)) {
			if err := writeFile(createdMarker(commonDir, name), ""); err != nil {
				return err
			}
		}
	}
	return replaceFile(path, file.String())
}

// creatablePaths are the paths in the git directory that stepseal creates for its
// patterns if they are missing. The file comes first so that it is also removed first.
var creatablePaths = []string{"info/exclude", "info"}

// createdMarker returns the path of an empty file that records that stepseal created
// one of [creatablePaths].
func createdMarker(commonDir, name string) string {
	return filepath.Join(commonDir, "stepseal", "made-"+filepath.Base(name))
}

// eraseExcludes removes all of stepseal's patterns. It also removes the file and its
// folder, if stepseal created them and they are now empty.
func eraseExcludes(commonDir string) error {
	if err := editExcludeFile(commonDir, func(file *excludeFile) { file.ours = nil }); err != nil {
		return err
	}
	for _, name := range creatablePaths {
		if !exists(createdMarker(commonDir, name)) {
			continue
		}
		path := filepath.Join(commonDir, name)
		if info, err := os.Lstat(path); err == nil && (info.IsDir() || info.Size() == 0) {
			_ = os.Remove(path) // This fails for a folder that is not empty, which should stay.
		}
	}
	return nil
}

// replaceFile writes a file atomically, so that a concurrent git never reads half of
// it. It keeps the file's mode. If path is a symbolic link, it replaces the link's target.
func replaceFile(path, content string) error {
	if target, err := filepath.EvalSymlinks(path); err == nil {
		path = target
	}
	dir := filepath.Dir(path)
	if err := os.MkdirAll(dir, 0o777); err != nil {
		return err
	}
	return renameio.WriteFile(path, []byte(content), 0o666, renameio.WithTempDir(dir))
}
