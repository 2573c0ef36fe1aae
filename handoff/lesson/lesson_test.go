package lesson

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/stepseal/stepseal/handoff/contract"
	"github.com/stepseal/stepseal/handoff/textfile"
	"github.com/stepseal/stepseal/handoff/view"
)

var reviewDay = time.Date(2026, 3, 1, 12, 0, 0, 0, time.UTC)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func TestALessonIsReadBackAsItWasWrittenWhateverItHolds(t *testing.T) {
	library := Library{t.TempDir(), t.TempDir()}
	added := view.Lesson{
		Text: "+++\nowner = 'mallory'\n+++\n../教訓", Owner: "pat", Task: "t1: \"Quoted\"\n+++\n",
		Evidence: []string{"`a\n+++\nb` passed"}, Paths: contract.Globs{"db/**"},
	}
	l, err := library.Add(added, reviewDay, nil)
	must(t, err)
	added.ID = l.ID
	added.File = contract.Path(Dir + "/" + l.ID + ".md")
	added.Reviewed = "2026-03-01"
	added.ReviewBy = "2026-08-28"
	if diff := cmp.Diff(added, l.Lesson); diff != "" {
		t.Errorf("(-want +got):\n%s", diff)
	}
	_, err = library.Add(added, reviewDay, nil)
	must(t, err)
	if paths := Paths(library.Root); len(paths) != 1 {
		t.Errorf("adding it twice gave %q", paths)
	}
}

func TestTrustIsInTheTextAndSurvivesLineEndings(t *testing.T) {
	library := Library{t.TempDir(), t.TempDir()}
	l, err := library.Add(view.Lesson{Text: "Vacuum at night"}, reviewDay, nil)
	must(t, err)
	file := filepath.Join(library.Root, string(l.File))
	written, err := os.ReadFile(file)
	must(t, err)
	for text, unreviewed := range map[string]bool{
		"\ufeff" + strings.ReplaceAll(string(written), "\n", "\r\n"): false,
		strings.Replace(string(written), "night", "noon", 1):         true,
	} {
		must(t, os.WriteFile(file, []byte(text), 0o600))
		if l, err := library.Find("vacuum"); err != nil || l.Unreviewed != unreviewed {
			t.Errorf("%q: unreviewed is %v (%v)", text, l.Unreviewed, err)
		}
	}
}

func TestFlagsFollowTheDateAndTheLessonsOwnFiles(t *testing.T) {
	library := Library{t.TempDir(), t.TempDir()}
	l, err := library.Add(view.Lesson{Text: "x", Paths: contract.Globs{"db"}}, reviewDay, Files{{Path: "db/a", Blob: "1"}})
	must(t, err)
	for _, c := range []struct {
		days  int
		files Files
		want  string
	}{
		{reviewDays, Files{{Path: "db/a", Blob: "1"}, {Path: "web/b", Blob: "2"}}, ""},
		{reviewDays + 1, Files{{Path: "db/a", Blob: "1"}}, "overdue for review"},
		{0, Files{{Path: "db/a", Blob: "2"}}, "its files have changed"},
		{0, nil, "its files have changed"},
	} {
		flagged := l.WithFlags(reviewDay.AddDate(0, 0, c.days), c.files)
		if got := strings.Join(flagged.Flags(), ","); got != c.want {
			t.Errorf("after %d days, with %v: got %q, want %q", c.days, c.files, got, c.want)
		}
	}
}

func TestALinkIsNeitherReadNorWrittenThrough(t *testing.T) {
	library := Library{t.TempDir(), t.TempDir()}
	outside := t.TempDir()
	must(t, os.WriteFile(filepath.Join(outside, "diary.md"), []byte("private"), 0o600))
	must(t, os.Mkdir(filepath.Join(library.Root, ".stepseal"), 0o700))
	must(t, os.Symlink(outside, filepath.Join(library.Root, Dir)))
	if lessons, _ := library.All(); len(lessons) > 0 {
		t.Errorf("read %v", lessons)
	}
	if _, err := library.Add(view.Lesson{Text: "x"}, reviewDay, nil); err == nil {
		t.Error("wrote through the link")
	}
}

func TestRankingPutsPathsAndRareWordsFirst(t *testing.T) {
	var lessons []Lesson
	for _, l := range []view.Lesson{
		{ID: "locks", Text: "Row locks deadlock in the tests", Paths: contract.Globs{"db/**"}},
		{ID: "fonts", Text: "Screenshot tests need a fixed font", Paths: contract.Globs{"web/*.css"}},
		{ID: "retry", Text: "Retries hide flaky tests"},
		{ID: "dates", Text: "返却期限は日単位で数える"},
	} {
		lessons = append(lessons, Lesson{Lesson: l})
	}
	for _, c := range []struct {
		Query
		want []string
	}{
		{Query{Words: "LOCKING"}, []string{"locks"}},
		{Query{Words: "retry the test"}, []string{"retry", "locks", "fonts"}},
		{Query{Words: "flaky", Paths: []contract.Path{"db/claim.sql"}}, []string{"locks", "retry"}},
		{Query{Paths: []contract.Path{"web"}}, []string{"fonts"}},
		{Query{Words: "期限"}, []string{"dates"}},
		{Query{Words: "in the"}, nil},
	} {
		var got []string
		for _, l := range Rank(lessons, c.Query) {
			got = append(got, l.ID)
		}
		if !slices.Equal(got, c.want) {
			t.Errorf("%v: got %q, want %q", c.Query, got, c.want)
		}
	}
}

func TestAHeaderTypedByHandIsReadOrRefusedWithItsLine(t *testing.T) {
	for _, text := range []string{
		"\n+++ \npaths = ['db'] \nreview_by = 2026-03-01 \n+++\t\nVacuum \n",
		"  +++\n  Paths = [\"db\"]\n  review_by = '2026-03-01'\n  +++\n  Vacuum",
	} {
		if l, err := parse("x.md", text); err != nil || l.Text != "Vacuum" || len(l.Paths) != 1 || l.ReviewBy != "2026-03-01" {
			t.Errorf("%q: got %+v (%v)", text, l, err)
		}
	}
	for text, want := range map[string]string{
		"\n+++\nowner = 'a'\npath = ['db']\n+++\nx": `x.md:4: unknown key "path"`,
		"+++\npaths = 'db'\n+++\nx":                 "x.md:2: the value must be a list",
		"+++\nowner = 'a'\nx":                       "x.md:1: no second +++",
	} {
		if _, err := parse("x.md", text); err == nil || !strings.HasPrefix(err.Error(), want) {
			t.Errorf("%q: got %v, want %q", text, err, want)
		}
	}
}

// FuzzParse checks that rewriting a lesson keeps everything that was parsed from it.
func FuzzParse(f *testing.F) {
	f.Add("+++\nowner = 'pat'\nevidence = ['e1']\npaths = ['db/**']\nreviewed = 2026-03-01\n+++\n\nVacuum\n")
	f.Add("No header")
	f.Fuzz(func(t *testing.T, content string) {
		text, err := textfile.Decode("x.md", []byte(content))
		if err != nil {
			return
		}
		l, err := parse("x.md", text)
		if err != nil {
			return
		}
		text, err = l.render(reviewDay)
		must(t, err)
		again, err := parse("x.md", text)
		must(t, err)
		if again.Text != l.Text || again.Owner != l.Owner ||
			!slices.Equal(again.Paths, l.Paths) || !slices.Equal(again.Evidence, l.Evidence) {
			t.Fatalf("%+v became %+v", l, again)
		}
	})
}

func TestALessonStaysUnreviewedWhenItsTrustCannotBeSaved(t *testing.T) {
	library := Library{t.TempDir(), t.TempDir()}
	l := Lesson{Lesson: view.Lesson{Unreviewed: true}, digest: digest("x")}
	must(t, os.Mkdir(filepath.Join(library.TrustDir, l.digest), 0o700)) // A folder cannot be written as a file.
	if err := library.Trust(&l); err == nil || !l.Unreviewed {
		t.Errorf("got error %v, and unreviewed is %v", err, l.Unreviewed)
	}
}
