package workspace

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
)

// Our patterns sit between these lines at the top of info/exclude. There they
// can be removed without a trace, and the user's later patterns overrule them.
const (
	blockStart = "# Added by stepseal:\n"
	blockEnd   = "# End of stepseal's lines.\n"
)

// excludeLock orders edits, since all of a repository's worktrees share the file.
var excludeLock sync.Mutex

// Exclude hides exactly these paths from git, in the repository's info/exclude.
func (w *Worktree) Exclude(paths []string) error {
	return w.editExclude(func(e *exclusions) {
		for _, path := range paths {
			pattern := excludePattern(path)
			if !slices.Contains(e.ours, pattern) && !slices.Contains(split(e.before+e.after, "\n"), pattern) {
				e.ours = append(e.ours, pattern)
			}
		}
	})
}

// Unexclude undoes [Worktree.Exclude]. It leaves the user's own lines, even for
// the same paths.
func (w *Worktree) Unexclude(paths []string) error {
	return w.editExclude(func(e *exclusions) {
		for _, path := range paths {
			e.ours = slices.DeleteFunc(e.ours, func(line string) bool { return line == excludePattern(path) })
		}
	})
}

func excludeFile(gitDir string) string { return filepath.Join(gitDir, "info", "exclude") }

// excludePattern anchors and escapes a path. The format cannot spell a line
// break, so that becomes a one-character wildcard.
func excludePattern(path string) string {
	return "/" + strings.NewReplacer(
		`\`, `\\`, "*", `\*`, "?", `\?`, "[", `\[`, " ", `\ `, "\n", "?", "\r", "?",
	).Replace(path)
}

// exclusions is an exclude file: our patterns, and the user's bytes around them.
type exclusions struct {
	before, after string
	ours          []string
}

func parseExclusions(text string) exclusions {
	before, rest, _ := strings.Cut(text, blockStart)
	if block, after, ok := strings.Cut(rest, blockEnd); ok && !strings.Contains(block, blockStart) {
		return exclusions{before: before, ours: split(block, "\n"), after: after}
	}
	// Git skips a byte order mark only at the very start.
	after := strings.TrimPrefix(text, "\ufeff")
	return exclusions{before: text[:len(text)-len(after)], after: after}
}

func (e exclusions) String() string {
	if len(e.ours) == 0 {
		return e.before + e.after
	}
	return e.before + blockStart + strings.Join(e.ours, "\n") + "\n" + blockEnd + e.after
}

func (w *Worktree) editExclude(edit func(*exclusions)) error {
	excludeLock.Lock()
	defer excludeLock.Unlock()
	file := excludeFile(w.CommonDir)
	old, err := os.ReadFile(file)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	e := parseExclusions(string(old))
	edit(&e)
	if e.String() == string(old) {
		return nil
	}
	for _, name := range madeNames {
		if !exists(filepath.Join(w.CommonDir, name)) {
			if err := writeFile(w.madeNote(name), ""); err != nil {
				return err
			}
		}
	}
	return replaceFile(file, e.String())
}

// madeNames are what a repository may have had to be given, to hold our patterns.
var madeNames = []string{"info/exclude", "info"}

// madeNote is a file whose presence says that we made one of them.
func (w *Worktree) madeNote(name string) string {
	return filepath.Join(w.CommonDir, "stepseal", "made-"+filepath.Base(name))
}

func (w *Worktree) eraseExclusions() error {
	if err := w.editExclude(func(e *exclusions) { e.ours = nil }); err != nil {
		return err
	}
	for _, name := range madeNames {
		path := filepath.Join(w.CommonDir, name)
		if info, err := os.Lstat(path); err == nil && exists(w.madeNote(name)) && (info.IsDir() || info.Size() == 0) {
			_ = os.Remove(path) // A folder goes only if it is empty.
		}
	}
	return nil
}

// replaceFile writes atomically, so that a concurrent git never reads half a
// file. It keeps the file's mode, and writes through a symbolic link.
func replaceFile(file, content string) error {
	if target, err := filepath.EvalSymlinks(file); err == nil {
		file = target
	}
	temp := file + ".stepseal"
	defer os.Remove(temp)
	if err := writeFile(temp, content); err != nil {
		return err
	}
	if info, err := os.Stat(file); err == nil {
		if err := os.Chmod(temp, info.Mode().Perm()); err != nil {
			return err
		}
	}
	return os.Rename(temp, file)
}
