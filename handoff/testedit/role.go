package testedit

import (
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/stepseal/stepseal/handoff/lazy"
	"github.com/stepseal/stepseal/handoff/shell"
)

// role is the part that a file plays in a check.
type role int

const (
	codeRole     role = iota
	testRole          // a test, or a helper of tests
	dataRole          // a fixture, a snapshot or a golden file
	settingsRole      // it configures or replaces the runner
	mixedRole         // code or a manifest that may hold tests or settings too
	scriptRole        // a script that a check executes
)

var (
	sourceExtensions = strings.Fields(`.go .py .rs .js .mjs .cjs .jsx .ts .mts .cts .tsx .vue .svelte .rb .php .java .kt .scala
		.swift .cs .c .h .cc .cpp .hpp .ex .exs .lua .pl .sh .bash .bats .dart .zig`)
	proseExtensions = []string{".md", ".rst", ".adoc", ".txt"}
	dataExtensions  = strings.Fields(".json .jsonl .txt .csv .tsv .yaml .yml .xml .out .dat .bin .html")

	// settingsPath matches what a runner loads by itself, and modules that would be imported in its place.
	settingsPath = lazy.Regexp(`(^|/)(` +
		`conftest\.py|\.?pytest\.(ini|toml)|tox\.ini|(site|user)customize(\.py|/.*)|[^/]*\.pth|[^/]*\.(dist|egg)-info/entry_points\.txt|` +
		`(jest|vitest|playwright|ava|karma)[.-](config|conf|setup|workspace|projects|preset)[^/]*|setup-?[tT]ests?\.[^/]*|` +
		`\.mocharc[^/]*|\.taprc|\.npmrc|node\.config\.json|__mocks__/.*|` +
		`\.cargo/config(\.toml)?|\.config/nextest\.toml|go\.work|\.rspec|phpunit\.xml[^/]*` +
		`)$|^(src/)?(_?pytest|pluggy|iniconfig|unittest|doctest)(\.py$|/)`)
	helperPath = lazy.Regexp(`(?i)(^|/)(test[-_]?(utils?|helpers?|support|lib)|__fixtures__)(/|\.\w+$)`)
	// expectationPath matches the usual names of files that hold what tests expect.
	expectationPath = lazy.Regexp(`(?i)(^|[/._-])(golden|goldens|expected|snap|fixtures?|test[-_]?(data|cases|files|vectors))($|[/._-])|` +
		`(^|/)(snapshots|want)[/.]|\.(approved|ambr|stdout|stderr)($|\.)`)
	checkScriptName = lazy.Regexp(`(?i)check|test|verify`)
	doctest         = lazy.Regexp(`(?m)^[ \t]*>>> .*(\n.*\S.*)*`)

	// takesRunner matches a helper that is handed the runner's own objects.
	takesRunner = lazy.Regexp(`\*testing\.[TM]\b|\btesting\.TB\b|(?m)^@pytest\.fixture|^def pytest_\w+\(`)
	// patchesRunner matches code that reaches into the runner or its assertions.
	patchesRunner = lazy.Regexp(`(?m)^\s*(import|from) _pytest\b|\bTestCase\.\w+\s*=[^=]|setattr\([\w.]*TestCase\b|` +
		`\b(assert|expect)(["']\))?(\.\w+|\[[^\]]+\])+\s*=[^=]|\bglobal(This)?\.(expect|test|it|describe)\s*=[^=]|\bexpect\.extend\(|` +
		`\bObject\.(assign|definePropert(y|ies))\(\s*(require\(["'](node:)?)?(assert|expect)\b|` +
		`["'](pytest|unittest)["'] (not )?in sys\.modules|sys\.modules(\.get\(|\[)["']_?pytest|` +
		`\btesting\.Testing\(\)|PYTEST_CURRENT_TEST|JEST_WORKER_ID|NODE_TEST_CONTEXT|macro_rules!\s*assert(_eq|_ne)?\b`)

	// loadedBySettings matches a setting that names files for the runner to load.
	loadedBySettings = lazy.Regexp(`(?:setupFiles\w*|global(?:Setup|Teardown)|test(?:Environment|Runner|Sequencer|ResultsProcessor)|pytest_plugins)` +
		`["']?\s*[:=]\s*(\[[^\]]*\]|\S+)|` +
		`--(?:require|import|loader|config|test-reporter|test-global-setup)[ =](\S+)|(?:pytest|addopts).* -[cp] ?(\S+)`)
	pathWord = lazy.Regexp(`[\w./-]+`)
	// comparesOutput matches a command that compares what a program prints with a file.
	comparesOutput = lazy.Regexp(`\|\s*(?:diff|cmp)\b([^|;&]*)|\b(?:diff|cmp)\b([^|;&]*<\([^|;&]*)|\$\(cat ([^)]*)\)`)
)

func isSource(file string) bool { return slices.Contains(sourceExtensions, path.Ext(file)) }

func stemOf(file string) string { return strings.TrimSuffix(file, path.Ext(file)) }

func isProse(file string) bool {
	name := path.Base(file)
	isInCapitals := path.Ext(name) == "" && strings.ToUpper(name) == name // LICENSE is an example.
	return isInCapitals || slices.Contains(proseExtensions, path.Ext(name))
}

// HoldsSettings reports whether a file may say how tests are run.
func HoldsSettings(file string) bool {
	return settingsPath().MatchString(file) || isManifest(file) || isViteConfig(file)
}

// IsLoadedByRunner reports whether a runner would load a file that no one named to it.
func IsLoadedByRunner(file string) bool {
	isInstalled := strings.Contains(file, "-info/") || path.Base(file) == "go.work"
	return (settingsPath().MatchString(file) && !isInstalled) || sharedProcessTest().MatchString(file)
}

var (
	// sharedProcessTest matches a test file that runs in the same process as other files' tests.
	sharedProcessTest = lazy.Regexp(`_test\.(go|py)$|(^|/)test_[^/]*\.py$`)
	// changesScripts matches the settings of npm that change how a script is run.
	changesScripts = lazy.Regexp(`(?im)^\s*["']?(script[-_]shell|node[-_]options|workspaces?|if[-_]present)\b`)
)

// MaySwayRunner reports whether a file that [IsLoadedByRunner] could be why a check passed.
// If no runner was heard, the file must be able to end the runner, or to keep it from starting.
func MaySwayRunner(file, text string, wasHeard bool) bool {
	if path.Base(file) == ".npmrc" {
		return changesScripts().MatchString(text)
	}
	return wasHeard || takesOver().MatchString(text)
}

func isViteConfig(file string) bool { return strings.HasPrefix(path.Base(file), "vite.config.") }

// roles decides the roles of a project's files.
type roles struct {
	Project
	loaded   []string // the files and modules that the settings name
	compared []string // the files that the checks compare output with
}

func newRoles(project Project) *roles {
	commands := strings.Join(project.Commands, "\n")
	return &roles{
		Project:  project,
		loaded:   pathsIn(loadedBySettings(), commands+"\n"+project.Settings),
		compared: pathsIn(comparesOutput(), commands),
	}
}

// pathsIn lists the words that could be paths in the groups of each match.
func pathsIn(re *regexp.Regexp, text string) []string {
	var paths []string
	for _, match := range re.FindAllStringSubmatch(text, -1) {
		for _, word := range pathWord().FindAllString(strings.Join(match[1:], " "), -1) {
			paths = append(paths, strings.TrimPrefix(path.Clean(word), "/"))
		}
	}
	return paths
}

func (r *roles) of(file File) role {
	name := file.Path
	switch {
	case slices.Contains(r.Scripts, name) && !isManifest(name) && (!file.Added || checkScriptName().MatchString(name)):
		return scriptRole
	case r.isSettings(file):
		return settingsRole
	case isSource(name) && isTestSource(file):
		return testRole
	case isSource(name) && !file.Added && expectationPath().MatchString(name) && r.isNamedOnlyByTests(stemOf(path.Base(name))):
		return testRole
	case isManifest(name) && !shell.IsTest(name), hasInlineTests(file):
		return mixedRole
	case !isSource(name) && r.isData(file):
		return dataRole
	}
	return codeRole
}

func (r *roles) isSettings(file File) bool {
	stem := stemOf(file.Path)
	isLoaded := slices.ContainsFunc(r.loaded, func(name string) bool {
		return name == file.Path || name == stem || name == strings.ReplaceAll(stem, "/", ".")
	})
	configuresVitest := isViteConfig(file.Path) && viteTestBlock(file.Old) != viteTestBlock(file.New)
	return isLoaded || configuresVitest || settingsPath().MatchString(file.Path)
}

var viteTestKey = lazy.Regexp(`(?s)\btest["']?\s*:.*`)

// viteTestBlock returns a Vite configuration from its test key onwards.
func viteTestBlock(text string) string { return viteTestKey().FindString(text) }

func isTestSource(file File) bool {
	if shell.IsTest(file.Path) || helperPath().MatchString(file.Path) {
		return true
	}
	beginsToPatch := patchesRunner().MatchString(file.New) && !patchesRunner().MatchString(file.Old)
	isHelper := takesRunner().MatchString(file.Old) || (file.Added && takesRunner().MatchString(file.New))
	return beginsToPatch || isHelper
}

func (r *roles) isData(file File) bool {
	switch {
	case shell.IsTest(file.Path), expectationPath().MatchString(file.Path):
		return true
	case file.Added:
		return false
	case slices.Contains(r.compared, file.Path), isProse(file.Path) && changesExamples(file):
		return true
	}
	return slices.Contains(dataExtensions, path.Ext(file.Path)) && r.isReadOnlyByTests(file.Path)
}

// changesExamples reports whether a document lost or changed an example that doctest could run.
func changesExamples(file File) bool {
	return slices.ContainsFunc(doctest().FindAllString(file.Old, -1), func(example string) bool { return !strings.Contains(file.New, example) })
}

// isReadOnlyByTests reports whether tests name a file or its folder, and no other source does.
func (r *roles) isReadOnlyByTests(file string) bool {
	names := []string{path.Base(file)}
	if folder := path.Base(path.Dir(file)); folder != "." {
		names = append(names, `"`+folder+`"`, `'`+folder+`'`, folder+"/*")
	}
	return r.isNamedOnlyByTests(names...)
}

// isNamedOnlyByTests judges by the first of the names that any source holds.
func (r *roles) isNamedOnlyByTests(names ...string) bool {
	for _, name := range names {
		readers := slices.DeleteFunc(r.FilesWith(name), func(reader string) bool { return !isSource(reader) })
		if len(readers) > 0 {
			return !slices.ContainsFunc(readers, func(reader string) bool { return !shell.IsTest(reader) })
		}
	}
	return false
}
