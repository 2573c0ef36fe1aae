package shell

import (
	"path"
	"slices"
	"strings"
	"unicode"
)

// checkWords are the words that mark a script as part of testing, checking or building.
var checkWords = []string{
	"test", "tests", "testing", "runtest", "runtests", "selftest", "unittest", "unittests", "e2e",
	"check", "checks", "typecheck", "lint", "linter", "verify", "ci", "build",
}

// judgingWords are weaker signs than [checkWords]. They put no script in the gate,
// but a script that is there already is not taken for the program under test.
var judgingWords = []string{"smoke", "smoketest", "sanity", "accept", "acceptance", "regress", "regression", "grade", "grader", "judge"}

// hasCheckLikeName reports whether a path contains one of [checkWords] as a whole word.
// So runTests.py matches, but latest.sh and checkout.py do not.
func hasCheckLikeName(file string) bool { return hasWord(file, checkWords) }

func hasWord(file string, words []string) bool {
	var spaced strings.Builder
	previous := ' '
	for _, r := range file {
		if unicode.IsUpper(r) && unicode.IsLower(previous) {
			spaced.WriteByte(' ')
		}
		previous = r
		if !unicode.IsLetter(r) && !unicode.IsDigit(r) {
			r = ' '
		}
		spaced.WriteRune(unicode.ToLower(r))
	}
	return slices.ContainsFunc(strings.Fields(spaced.String()), func(word string) bool {
		return slices.Contains(words, strings.TrimRight(word, "0123456789"))
	})
}

var (
	testFolders = []string{"test", "tests", "__tests__", "__snapshots__", "testdata", "spec", "e2e"}
	// testStems are patterns for a file's name without its extension.
	testStems = []string{
		"test", "tests", "conftest", "test_*", "test-*",
		"*_test", "*_tests", "*_unittest", "*_spec", "*-test", "*.test", "*.spec", "*.cy",
		"*Test", "*Tests", "*Spec",
	}
	proseExtensions = []string{".md", ".rst", ".adoc"}
)

// IsTest reports whether a path is that of a test, or of a test's data, by the
// conventions of the main languages.
func IsTest(file string) bool {
	dir, name := path.Split(file)
	extension := path.Ext(name)
	if slices.Contains(proseExtensions, extension) {
		return false
	}
	inTestFolder := slices.ContainsFunc(strings.Split(dir, "/"), func(folder string) bool {
		return slices.Contains(testFolders, strings.ToLower(folder)) || strings.HasSuffix(folder, "Tests")
	})
	hasTestName := slices.ContainsFunc(testStems, func(stem string) bool {
		return matchesWildcard(stem, strings.TrimSuffix(name, extension))
	})
	return inTestFolder || hasTestName || extension == ".bats"
}
