// Package lesson keeps what people have accepted from earlier tasks, as
// Markdown files in the repository.
//
// Anyone may commit such a file, and agents read it, so a lesson counts on a
// machine only once a person there has accepted its exact content.
package lesson

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/pelletier/go-toml/v2"

	"github.com/stepseal/stepseal/handoff/contract"
	"github.com/stepseal/stepseal/handoff/redact"
	"github.com/stepseal/stepseal/handoff/view"
)

// life is how long a review lasts, in days.
const life = 180

// Lesson is one file.
type Lesson struct {
	view.Lesson
	files string // the fingerprint of its paths when it was reviewed
	sum   string // of the file's text
}

// header is the TOML between the two lines of "+++" that open a file.
type header struct {
	Owner    string         `toml:"owner"`
	Task     string         `toml:"task,omitempty"`
	Evidence []string       `toml:"evidence,omitempty,multiline"`
	Paths    []string       `toml:"paths,omitempty"`
	Files    string         `toml:"files,omitempty"`
	Reviewed toml.LocalDate `toml:"reviewed"`
	ReviewBy toml.LocalDate `toml:"review_by"`
}

const fence = "+++\n"

// parse takes a file with no header too, as a person might write one.
func parse(name, text string) (Lesson, error) {
	l := Lesson{sum: digest(text)}
	var h header
	body := strings.TrimLeft(text, " \t\n")
	if rest, ok := strings.CutPrefix(body, fence); ok {
		opens := 1 + strings.Count(text[:len(text)-len(body)], "\n")
		head, after, closed := strings.Cut("\n"+rest+"\n", "\n"+fence)
		if !closed {
			return l, fmt.Errorf("%s:%d: no second +++ closes the header", name, opens)
		}
		if err := toml.Unmarshal([]byte(head), &h); err != nil {
			if bad, ok := errors.AsType[*toml.DecodeError](err); ok {
				line, _ := bad.Position()
				opens += line - 1
			}
			return l, fmt.Errorf("%s:%d: %s", name, opens, strings.TrimPrefix(err.Error(), "toml: "))
		}
		body = after
	}
	l.Text, l.Owner, l.Task, l.Evidence, l.Paths = strings.TrimSpace(redact.Plain(body)), h.Owner, h.Task, h.Evidence, h.Paths
	l.Reviewed, l.ReviewBy, l.files = dateText(h.Reviewed), dateText(h.ReviewBy), h.Files
	if err := (&contract.LessonSpec{Text: l.Text, Paths: l.Paths}).Validate(); err != nil {
		return l, fmt.Errorf("%s: %w", name, err)
	}
	return l, nil
}

func dateText(d toml.LocalDate) string {
	if d.Year == 0 {
		return ""
	}
	return d.String()
}

func date(t time.Time) toml.LocalDate {
	return toml.LocalDate{Year: t.Year(), Month: int(t.Month()), Day: t.Day()}
}

// render writes the file for a review made now.
func (l *Lesson) render(now time.Time) (string, error) {
	head, err := toml.Marshal(header{
		Owner: l.Owner, Task: l.Task, Evidence: l.Evidence, Paths: l.Paths, Files: l.files,
		Reviewed: date(now), ReviewBy: date(now.AddDate(0, 0, life)),
	})
	return fence + string(head) + fence + "\n" + l.Text + "\n", err
}

// digest overlooks the white space that editors add or trim at the ends.
func digest(text string) string {
	return fmt.Sprintf("%x", sha256.Sum256([]byte(strings.TrimSpace(text))))
}

// idFor is a few of the text's words, and enough of its digest that two clones
// never give one name to different lessons.
func idFor(text string) string {
	slug := ""
	first, _, _ := strings.Cut(text, "\n")
	for _, word := range words(first) {
		if len(slug)+len(word) > 32 {
			break
		}
		slug += word + "-"
	}
	return slug + digest(text)[:6]
}

// Files are a tree's files, sorted by path.
type Files []contract.Content

func (files Files) fingerprint(paths contract.Globs) string {
	if len(paths) == 0 {
		return ""
	}
	sum := sha256.New()
	for _, f := range files {
		if paths.Match(f.Path) {
			fmt.Fprintf(sum, "%s %s\x00", f.Blob, f.Path)
		}
	}
	return fmt.Sprintf("%.8x", sum.Sum(nil))
}

// Flagged returns the lesson with its flags, for that day and those files.
func (l *Lesson) Flagged(now time.Time, files Files) view.Lesson {
	flagged := l.Lesson
	flagged.Overdue = l.ReviewBy != "" && now.Format(time.DateOnly) > l.ReviewBy
	flagged.FilesChanged = l.files != "" && l.files != files.fingerprint(l.Paths)
	return flagged
}
