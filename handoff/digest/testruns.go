package digest

import (
	"slices"
	"strings"

	"github.com/stepseal/stepseal/handoff/lazy"
	"github.com/stepseal/stepseal/handoff/record"
	"github.com/stepseal/stepseal/handoff/shell"
	"github.com/stepseal/stepseal/handoff/testreport"
)

const (
	maxTestRuns     = 8
	maxTestRunBytes = 1000
	// exitNotFound is the shell's exit status for a missing program.
	exitNotFound = 127
)

var (
	// suiteRE matches the commands that run tests, apart from the runners that testreport knows.
	suiteRE = lazy.Regexp(`^(?:` +
		`(?:make|just|task|mise|pdm|hatch|mvnw?|gradlew?|dotnet|mix|(?:bundle exec )?rake|swift|deno|zig build|npm|pnpm|yarn|bun|composer)` +
		`(?: -\S+)*(?: run)? tests?(?::(?:ci|unit|all))?|make check|(?:bundle exec )?rspec|phpunit|tox|ctest|cargo nextest run|` +
		`(?:(?:ba)?sh (?:\S*/)?)?(?:run[-_])?(?:test|check)s?\.sh)(?: |$)`)
	// notFoundRE matches what a shell or a tool says when there is no such way to run the tests.
	notFoundRE = lazy.Regexp(`: command not found|No module named pytest|[Mm]issing script:|Error: no test specified|` +
		`No rule to make target .(?:test|check)'\.`)
	// unfitFlagRE matches the flags of a run that never ends, or that rewrites what the tests expect.
	unfitFlagRE = lazy.Regexp(`(?i) (?:-u|--?(?:watch|update|snapshot-update|lf|last-failed|pdb)[\w-]*(?:=true)?)(?: |$)`)
)

// TestRun is a way in which an agent ran tests, without the pipes and the other work around it.
type TestRun struct {
	// Setup lists the commands before it that chose its folder and its environment.
	Setup   []string
	Command string
	// IsWhole says that it was not limited to some files or packages.
	IsWhole bool
}

func (a *activity) addTestRun(e record.Entry) {
	mentions := func(word string) bool { return strings.Contains(e.About, word) }
	mayRunTests := slices.ContainsFunc([]string{"test", "check", "jest", "spec", "unit", "tox"}, mentions)
	if !mayRunTests || len(e.About) > maxTestRunBytes || e.Exit != nil && *e.Exit == exitNotFound || notFoundRE().MatchString(e.Text) {
		return
	}

	var setup []string
	for _, command := range shell.Sequence(e.About) {
		program, _, _ := strings.Cut(command, " ")
		if slices.Contains([]string{"cd", "export", "source", "."}, program) {
			setup = append(setup, command)
		} else if run, ok := parseTestRun(command); ok {
			run.Setup = slices.Clone(setup)
			a.keepTestRun(run)
		}
	}
}

// keepTestRun adds a run to the list. Runs of a few files never push out one of the whole suite.
func (a *activity) keepTestRun(run TestRun) {
	a.testRuns = slices.DeleteFunc(a.testRuns, func(old TestRun) bool {
		isSame := old.Command == run.Command && slices.Equal(old.Setup, run.Setup)
		return isSame || !old.IsWhole && !run.IsWhole
	})
	a.testRuns = keepLast(append(a.testRuns, run), maxTestRuns)
}

// parseTestRun reports whether a simple command runs tests, and does not select them by name.
func parseTestRun(command string) (TestRun, bool) {
	simple := shell.Commands(command)
	if len(simple) == 0 || len(simple[0]) == 0 || unfitFlagRE().MatchString(command) {
		return TestRun{}, false
	}
	words := simple[len(simple)-1]
	fromProgram := strings.Join(words, " ")
	fromProgram = fromProgram[strings.LastIndex(words[0], "/")+1:]
	c := parseCheck(words)
	if c.filter != "" || !testreport.NamesRunner(command) && !suiteRE().MatchString(fromProgram) {
		return TestRun{}, false
	}

	isPart := func(target string) bool { return !slices.Contains([]string{"test", "tests", "spec"}, target) }
	isWhole := !slices.ContainsFunc(c.targets, isPart)
	if c.program == "go" {
		isWhole = slices.Contains(words, "./...")
	}
	return TestRun{Command: command, IsWhole: isWhole}, true
}
