package testreport

import (
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/txtar"
)

// describe puts a report on one line. It lists the passing tests only if all of them are named.
func describe(r Report) string {
	text := noRunner
	if r.Found() {
		text = strings.Join(r.Runners, ", ") + ": " + r.Summary()
	}
	note := func(applies bool, words string) {
		if applies {
			text += words
		}
	}
	note(r.Found() && !r.Counted, " (uncounted)")
	note(r.RanNothing(), " (ran nothing)")
	note(r.Stopped, " (stopped)")
	note(r.Cut, " (cut)")

	var passed []string
	for _, test := range r.With(Passed) {
		passed = append(passed, test.String())
	}
	sorted := func(names []string) string { return strings.Join(slices.Sorted(slices.Values(names)), " ") }
	note(r.Named && len(passed) > 0, " | "+sorted(passed))
	note(len(r.Failing()) > 0, " | failing: "+sorted(r.Failing()))
	return text
}

func (c runnerCase) check(t *testing.T, output string) {
	t.Helper()
	report, _ := AskForNames(c.command, nil, "").Read(output)
	if strings.HasSuffix(c.command, "cat report.xml") {
		var err error
		report, err = ReadJUnit([]byte(output))
		if err != nil {
			t.Fatal(err)
		}
	}
	if got := describe(report); got != c.want {
		t.Errorf("%s\n got: %s\nwant: %s\n%s", c.command, got, c.want, output)
	}
}

func readArchive(t testing.TB, folder, project string) *txtar.Archive {
	t.Helper()
	archive, err := txtar.ParseFile(filepath.Join("testdata", folder, project+".txt"))
	if err != nil {
		t.Fatal(err)
	}
	return archive
}

// recorded returns what a command printed when TestRealRunners last ran with -update.
func recorded(t *testing.T, project, command string) string {
	t.Helper()
	for _, file := range readArchive(t, "outputs", project).Files {
		if file.Name == command {
			return string(file.Data)
		}
	}
	t.Fatalf("%q has no recorded output", command)
	return ""
}

func TestRecordedOutputs(t *testing.T) {
	for project, cases := range runnerCases {
		for _, c := range cases {
			c.check(t, recorded(t, project, c.command))
		}
	}
}

func TestWindowsLineEndingsChangeNothing(t *testing.T) {
	for project, cases := range runnerCases {
		for _, c := range cases {
			c.check(t, strings.ReplaceAll(recorded(t, project, c.command), "\n", "\r\n"))
		}
	}
}

func TestRunnersAddUpWithoutACommand(t *testing.T) {
	output := recorded(t, "go", "go test ./bad") + recorded(t, "python", "pytest test_bad.py") +
		recorded(t, "jest", "npm run vi -- bad") + recorded(t, "node", "node --test good.test.js") +
		recorded(t, "cargo", "cargo test -q") + recorded(t, "tap", "perl good.t")
	report := Read("", output)
	if got, want := report.Summary(), "4 failed, 10 passed, 3 skipped"; got != want || len(report.Runners) != 6 {
		t.Errorf("got %s from %v, want %s", got, report.Runners, want)
	}
}

func TestTheUsersOwnOptionsAreKept(t *testing.T) {
	for _, c := range []struct{ command, variable, saved, want string }{
		{"make test", "GOFLAGS=-tags=db", "-mod=mod", "GOFLAGS=-tags=db -test.v=true"},
		{"make test", "A=b", "-mod=mod", "GOFLAGS=-mod=mod -test.v=true"},
		{"make test", "PYTEST_ADDOPTS=-x", "", "PYTEST_ADDOPTS=-x -rpfE"},
		{"go test $(go list ./... | grep -v vendor) 2>&1", "A=b", "", "GOFLAGS=-test.v=true"},
	} {
		if got := AskForNames(c.command, []string{c.variable}, c.saved).Env; !slices.Contains(got, c.want) {
			t.Errorf("%+v: got %q", c, got)
		}
	}
	for _, command := range []string{"go test | wc -l", "go test >log", `test -z "$(make test)"`, "sh -c 'pytest | tail'"} {
		if got := AskForNames(command, nil, "").Env; len(got) > 0 {
			t.Errorf("%s reads its own output, but got %q", command, got)
		}
	}
}

func TestADamagedJUnitReportIsAnError(t *testing.T) {
	for _, xml := range []string{"", "all passed", "<html></html>", `<testsuite><testcase name="a">`} {
		if report, err := ReadJUnit([]byte(xml)); err == nil {
			t.Errorf("%q gave %+v", xml, report)
		}
	}
}

func FuzzRead(f *testing.F) {
	for project := range runnerCases {
		for _, file := range readArchive(f, "outputs", project).Files {
			f.Add(file.Name, string(file.Data[:len(file.Data)/2]))
			f.Add(file.Name, string(file.Data[len(file.Data)/2:]))
		}
	}
	f.Fuzz(func(t *testing.T, command, output string) {
		report, _ := AskForNames(command, nil, "").Read(output)
		if min(report.Passed, report.Failed, report.Skipped) < 0 || (report.IsRed() && !report.Found()) {
			t.Errorf("impossible report: %+v", report)
		}
	})
}
