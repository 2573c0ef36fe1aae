// Package lesson keeps what people have accepted from earlier tasks, as
// Markdown files in the repository.
//
// Anyone may commit such a file, and agents read it. So a lesson is trusted on a
// machine only after a person there has accepted its exact content.
package lesson

import (
	"crypto/sha256"
	"fmt"
	"slices"
	"strings"
	"time"
	"unicode"

	"github.com/pelletier/go-toml/v2"

	"github.com/stepseal/stepseal/handoff/contract"
	"github.com/stepseal/stepseal/handoff/redact"
	"github.com/stepseal/stepseal/handoff/textfile"
	"github.com/stepseal/stepseal/handoff/view"
)

// reviewDays is how long a review lasts, in days.
const reviewDays = 180

// Lesson is the content of one lesson file.
type Lesson struct {
	view.Lesson
	fingerprint string // a hash of the files under Paths, from the last review
	digest      string // a hash of the lesson file's text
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

// parse reads the text of a lesson file. name is used in errors.
func parse(name, text string) (Lesson, error) {
	h, body, err := splitHeader(name, text)
	if err != nil {
		return Lesson{}, err
	}
	l := Lesson{
		Lesson: view.Lesson{
			Text:     strings.TrimSpace(redact.Plain(body)),
			Owner:    h.Owner,
			Task:     h.Task,
			Evidence: h.Evidence,
			Paths:    h.Paths,
			Reviewed: dateText(h.Reviewed),
			ReviewBy: dateText(h.ReviewBy),
		},
		fingerprint: h.Files,
		digest:      digest(text),
	}
	spec := contract.LessonSpec{Text: l.Text, Paths: l.Paths}
	if err := spec.Validate(); err != nil {
		return Lesson{}, fmt.Errorf("%s: %w", name, err)
	}
	return l, nil
}

// splitHeader decodes a file's header and returns the text after it. The header
// is optional, because a person may write a lesson by hand.
func splitHeader(name, text string) (h header, body string, err error) {
	lines := strings.Split(text, "\n")
	isFence := func(line string) bool { return strings.TrimSpace(line)+"\n" == fence }
	start := slices.IndexFunc(lines, func(line string) bool { return strings.TrimSpace(line) != "" })
	if start < 0 || !isFence(lines[start]) {
		return header{}, text, nil
	}
	rest := lines[start+1:]
	end := slices.IndexFunc(rest, isFence)
	if end < 0 {
		return header{}, "", fmt.Errorf("%s:%d: no second +++ closes the header", name, start+1)
	}

	// Refuse an unknown key. It is probably a typo, and the next review would erase it.
	headerText := strings.Join(rest[:end], "\n")
	if err := toml.NewDecoder(strings.NewReader(headerText)).DisallowUnknownFields().Decode(&h); err != nil {
		line, problem := textfile.TOMLProblem(headerText, err)
		return header{}, "", fmt.Errorf("%s:%d: %s", name, start+1+line, problem)
	}
	return h, strings.Join(rest[end+1:], "\n"), nil
}

func dateText(d toml.LocalDate) string {
	if d.Year == 0 {
		return ""
	}
	return d.String()
}

func localDate(t time.Time) toml.LocalDate {
	return toml.LocalDate{Year: t.Year(), Month: int(t.Month()), Day: t.Day()}
}

// render returns the text of the lesson's file, with now as the date of its review.
func (l *Lesson) render(now time.Time) (string, error) {
	head, err := toml.Marshal(header{
		Owner: l.Owner, Task: l.Task, Evidence: l.Evidence, Paths: l.Paths, Files: l.fingerprint,
		Reviewed: localDate(now), ReviewBy: localDate(now.AddDate(0, 0, reviewDays)),
	})
	if err != nil {
		return "", err
	}
	return fence + string(head) + fence + "\n" + l.Text + "\n", nil
}

// digest hashes a text. It ignores white space at the ends, which editors add or trim.
func digest(text string) string {
	return fmt.Sprintf("%x", sha256.Sum256([]byte(strings.TrimSpace(text))))
}

// newID builds an id from the text's first words and the start of its digest. The
// digest keeps two clones from giving the same id to different lessons.
func newID(text string) string {
	const maxSlug, digestChars = 32, 6
	slug := ""
	firstLine, _, _ := strings.Cut(text, "\n")
	isSeparator := func(r rune) bool { return !unicode.In(r, unicode.L, unicode.N, unicode.M) }
	for word := range strings.FieldsFuncSeq(strings.ToLower(firstLine), isSeparator) {
		if len(slug)+len(word) > maxSlug {
			break
		}
		slug += word + "-"
	}
	return slug + digest(text)[:digestChars]
}

// Files are a tree's files, sorted by path.
type Files []contract.FileVersion

// fingerprint hashes the names and contents of the files that the globs select.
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

// WithFlags returns the lesson with Overdue and FilesChanged set for that day and those files.
func (l *Lesson) WithFlags(now time.Time, files Files) view.Lesson {
	flagged := l.Lesson
	flagged.Overdue = l.ReviewBy != "" && now.Format(time.DateOnly) > l.ReviewBy
	flagged.FilesChanged = l.fingerprint != "" && l.fingerprint != files.fingerprint(l.Paths)
	return flagged
}
