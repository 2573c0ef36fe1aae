package lesson

import (
	"errors"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"strings"
	"time"

	"github.com/google/renameio/v2"

	"github.com/stepseal/stepseal/handoff/contract"
	"github.com/stepseal/stepseal/handoff/fault"
	"github.com/stepseal/stepseal/handoff/textfile"
	"github.com/stepseal/stepseal/handoff/view"
)

// Dir is the folder of lessons, relative to the worktree's root.
const Dir = ".stepseal/lessons"

// Library reads and writes a worktree's lessons.
type Library struct {
	Root     string
	TrustDir string // a folder outside the repository, with a file named for each trusted digest
}

// Paths lists the lesson files, relative to root. It does not follow symbolic
// links, because a link could lead to any file on the machine.
func Paths(root string) []string {
	if hasLinkedDir(root) {
		return nil
	}
	entries, _ := os.ReadDir(filepath.Join(root, Dir)) // Most repositories have no such folder.
	var paths []string
	for _, entry := range entries {
		if entry.Type().IsRegular() && strings.EqualFold(path.Ext(entry.Name()), ".md") {
			paths = append(paths, Dir+"/"+entry.Name())
		}
	}
	return paths
}

// hasLinkedDir reports whether the lessons' folder or its parent exists as a
// symbolic link, or as anything else that is not a folder.
func hasLinkedDir(root string) bool {
	for _, dir := range []string{path.Dir(Dir), Dir} {
		if info, err := os.Lstat(filepath.Join(root, dir)); err == nil && !info.IsDir() {
			return true
		}
	}
	return false
}

// All returns the lessons that can be read, and what is wrong with the others.
func (lib Library) All() (lessons []Lesson, problems []error) {
	for _, name := range Paths(lib.Root) {
		l, err := lib.read(name)
		if err != nil {
			problems = append(problems, err)
			continue
		}
		lessons = append(lessons, l)
	}
	return lessons, problems
}

func idFromFileName(name string) string { return strings.TrimSuffix(path.Base(name), path.Ext(name)) }

func (lib Library) read(name string) (Lesson, error) {
	text, err := textfile.Read(filepath.Join(lib.Root, name), 1)
	if err != nil {
		return Lesson{}, err
	}
	l, err := parse(name, text)
	if err != nil {
		return l, fault.New(fault.Usage, "%v", err).Try("correct the file")
	}
	l.ID = idFromFileName(name)
	l.File = contract.Path(name)
	l.Unreviewed = !lib.isTrusted(&l)
	return l, nil
}

// isTrusted reports whether a person has accepted the lesson's text on this
// machine. Any error counts as not trusted.
func (lib Library) isTrusted(l *Lesson) bool {
	_, err := os.Stat(filepath.Join(lib.TrustDir, l.digest))
	return err == nil
}

// Find returns the lesson with that id or file name. The start or the end of an
// id is enough if only one lesson has it.
func (lib Library) Find(id string) (Lesson, error) {
	id = strings.ToLower(strings.TrimSuffix(path.Base(id), ".md"))
	var partialMatches []string
	for _, name := range Paths(lib.Root) {
		candidate := strings.ToLower(idFromFileName(name))
		switch {
		case candidate == id:
			return lib.read(name)
		case strings.HasPrefix(candidate, id) || strings.HasSuffix(candidate, "-"+id):
			partialMatches = append(partialMatches, name)
		}
	}
	switch len(partialMatches) {
	case 0:
		return Lesson{}, fault.New(fault.NotFound, "there is no lesson %q", id).Try("run `stepseal lesson list`")
	case 1:
		return lib.read(partialMatches[0])
	}
	return Lesson{}, fault.New(fault.Usage, "%q begins the ids of %d lessons", id, len(partialMatches)).
		Try("give more of it; `stepseal lesson list` has them")
}

// Add writes a lesson that a person has accepted. Adding the same text again
// renews the existing lesson.
func (lib Library) Add(added view.Lesson, now time.Time, files Files) (Lesson, error) {
	added.File = contract.Path(Dir + "/" + newID(added.Text) + ".md")
	existing, err := lib.read(string(added.File))
	if err != nil && !fault.Is(err, fault.NotFound) {
		return Lesson{}, err
	}
	if err == nil {
		if existing.Text != added.Text {
			return existing, fault.New(fault.Conflict, "%s holds this lesson, and has been edited since", added.File).
				Try("run `stepseal lesson review %s`", existing.ID)
		}
		if len(added.Paths) == 0 && !existing.Unreviewed {
			added.Paths = existing.Paths
		}
	}
	return lib.Review(Lesson{Lesson: added}, now, files)
}

// Review records that a lesson is still true. It rewrites the lesson's file with
// new dates and a new fingerprint, and trusts the new text.
func (lib Library) Review(l Lesson, now time.Time, files Files) (Lesson, error) {
	l.fingerprint = files.fingerprint(l.Paths)
	text, err := l.render(now)
	if err != nil {
		return l, err
	}

	file := filepath.Join(lib.Root, string(l.File))
	if hasLinkedDir(lib.Root) || !isRegularOrMissing(file) {
		return l, fault.New(fault.Failed, "%s cannot be written: it, or a folder above it, is a link or the wrong kind of file", l.File).
			Try("move that away")
	}

	l.digest = digest(text)
	if err := lib.Trust(&l); err != nil {
		return l, err
	}
	if err := writeFile(file, text); err != nil {
		return l, err
	}
	return lib.read(string(l.File))
}

// Trust accepts a lesson's present text on this machine, without changing its file.
func (lib Library) Trust(l *Lesson) error {
	if err := os.MkdirAll(lib.TrustDir, 0o700); err != nil {
		return err
	}
	if err := os.WriteFile(filepath.Join(lib.TrustDir, l.digest), nil, 0o600); err != nil {
		return err
	}
	l.Unreviewed = false
	return nil
}

func isRegularOrMissing(file string) bool {
	info, err := os.Lstat(file)
	if err != nil {
		return errors.Is(err, fs.ErrNotExist)
	}
	return info.Mode().IsRegular()
}

// writeFile replaces a lesson's file atomically.
func writeFile(file, text string) error {
	dir := filepath.Dir(file)
	if err := os.MkdirAll(dir, 0o755); err != nil {
		return err
	}
	return renameio.WriteFile(file, []byte(text), 0o644, renameio.WithTempDir(dir), renameio.WithStaticPermissions(0o644))
}
