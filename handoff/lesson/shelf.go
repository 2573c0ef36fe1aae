package lesson

import (
	"errors"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"strings"
	"time"

	"github.com/stepseal/stepseal/handoff/contract"
	"github.com/stepseal/stepseal/handoff/fault"
	"github.com/stepseal/stepseal/handoff/textfile"
	"github.com/stepseal/stepseal/handoff/view"
)

// Dir is where lessons are kept, from the worktree's root.
const Dir = ".stepseal/lessons"

// Library is a worktree's lessons.
type Library struct {
	Root     string
	TrustDir string // outside the repository; it has a file for each accepted content
}

// Paths lists the lessons' files, from root. Links are not followed, since one
// could lead to any file on the machine.
func Paths(root string) []string {
	if linked(root) {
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

func linked(root string) bool {
	for _, dir := range []string{path.Dir(Dir), Dir} {
		if info, err := os.Lstat(filepath.Join(root, dir)); err == nil && !info.IsDir() {
			return true
		}
	}
	return false
}

// All returns the lessons that can be read, and what is wrong with the others.
func (s Library) All() (lessons []Lesson, problems []error) {
	for _, name := range Paths(s.Root) {
		if l, err := s.read(name); err != nil {
			problems = append(problems, err)
		} else {
			lessons = append(lessons, l)
		}
	}
	return lessons, problems
}

func idOf(name string) string { return strings.TrimSuffix(path.Base(name), path.Ext(name)) }

func (s Library) read(name string) (Lesson, error) {
	text, err := textfile.Read(filepath.Join(s.Root, name), 1)
	if err != nil {
		return Lesson{}, err
	}
	l, err := parse(name, text)
	if err != nil {
		return l, fault.New(fault.Usage, "%v", err).Try("correct the file")
	}
	_, untrusted := os.Stat(filepath.Join(s.TrustDir, l.sum))
	l.ID = idOf(name)
	l.File = contract.Path(name)
	l.Unreviewed = untrusted != nil
	return l, nil
}

// Find takes an id, a file's name, or a start or end that only one id has.
func (s Library) Find(id string) (Lesson, error) {
	id = strings.ToLower(strings.TrimSuffix(path.Base(id), ".md"))
	var near []string
	for _, name := range Paths(s.Root) {
		switch have := strings.ToLower(idOf(name)); {
		case have == id:
			return s.read(name)
		case strings.HasPrefix(have, id) || strings.HasSuffix(have, "-"+id):
			near = append(near, name)
		}
	}
	switch len(near) {
	case 0:
		return Lesson{}, fault.New(fault.NotFound, "there is no lesson %q", id).Try("run `stepseal lesson list`")
	case 1:
		return s.read(near[0])
	}
	return Lesson{}, fault.New(fault.Usage, "%q begins the ids of %d lessons", id, len(near)).Try("give more of it; `stepseal lesson list` has them")
}

// Add writes a lesson that a person has accepted. The same text again is the
// same lesson.
func (s Library) Add(about view.Lesson, now time.Time, files Files) (Lesson, error) {
	about.File = contract.Path(Dir + "/" + idFor(about.Text) + ".md")
	switch have, err := s.read(string(about.File)); {
	case fault.Is(err, fault.NotFound):
	case err != nil:
		return have, err
	case have.Text != about.Text:
		return have, fault.New(fault.Conflict, "%s holds this lesson, and has been edited since", about.File).Try("run `stepseal lesson review %s`", have.ID)
	case len(about.Paths) == 0 && !have.Unreviewed:
		about.Paths = have.Paths
	}
	return s.Review(Lesson{Lesson: about}, now, files)
}

// Review records that a lesson holds today, for its files as they are.
func (s Library) Review(l Lesson, now time.Time, files Files) (Lesson, error) {
	l.files = files.fingerprint(l.Paths)
	text, err := l.render(now)
	if err != nil {
		return l, err
	}
	file := filepath.Join(s.Root, string(l.File))
	if info, err := os.Lstat(file); linked(s.Root) || !errors.Is(err, fs.ErrNotExist) && (err != nil || !info.Mode().IsRegular()) {
		return l, fault.New(fault.Failed, "%s cannot be written: it, or a folder above it, is a link or the wrong kind of file", l.File).Try("move that away")
	}
	l.sum = digest(text)
	if err := s.Trust(&l); err != nil {
		return l, err
	}
	if err := replace(file, text); err != nil {
		return l, err
	}
	return s.read(string(l.File))
}

// Trust accepts a lesson on this machine as it is, and leaves its file alone.
func (s Library) Trust(l *Lesson) error {
	if err := os.MkdirAll(s.TrustDir, 0o700); err != nil {
		return err
	}
	l.Unreviewed = false
	return os.WriteFile(filepath.Join(s.TrustDir, l.sum), nil, 0o600)
}

func replace(file, text string) error {
	if err := os.MkdirAll(filepath.Dir(file), 0o755); err != nil {
		return err
	}
	temp, err := os.CreateTemp(filepath.Dir(file), ".lesson-*")
	if err != nil {
		return err
	}
	defer os.Remove(temp.Name())
	_, err = temp.WriteString(text)
	if err := errors.Join(err, temp.Chmod(0o644), temp.Close()); err != nil {
		return err
	}
	return os.Rename(temp.Name(), file)
}
