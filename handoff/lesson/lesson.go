// Package lesson keeps what people have accepted from earlier tasks, as
// Markdown files in the repository.
//
// Anyone may commit such a file, and agents read it, so a lesson counts on a
// machine only once a person there has accepted its exact content.
package lesson

import (
	"crypto/sha256"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/pelletier/go-toml/v2"

	"github.com/stepseal/stepseal/handoff/contract"
	"github.com/stepseal/stepseal/handoff/redact"
	"github.com/stepseal/stepseal/handoff/textfile"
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
	body := text
	lines := strings.Split(text, "\n")
	isFence := func(line string) bool { return strings.TrimSpace(line)+"\n" == fence }
	if opens := slices.IndexFunc(lines, func(line string) bool { return strings.TrimSpace(line) != "" }); opens >= 0 && isFence(lines[opens]) {
		rest := lines[opens+1:]
		closes := slices.IndexFunc(rest, isFence)
		if closes < 0 {
			return l, fmt.Errorf("%s:%d: no second +++ closes the header", name, opens+1)
		}
		// An unknown key is a slip, and a review would erase it.
		head := strings.Join(rest[:closes], "\n")
		if err := toml.NewDecoder(strings.NewReader(head)).DisallowUnknownFields().Decode(&h); err != nil {
			line, what := textfile.TOMLProblem(head, err)
			return l, fmt.Errorf("%s:%d: %s", name, opens+1+line, what)
		}
		body = strings.Join(rest[closes+1:], "\n")
	}
	l.Text = strings.TrimSpace(redact.Plain(body))
	l.Owner = h.Owner
	l.Task = h.Task
	l.Evidence = h.Evidence
	l.Paths = h.Paths
	l.Reviewed = dateText(h.Reviewed)
	l.ReviewBy = dateText(h.ReviewBy)
	l.files = h.Files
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
