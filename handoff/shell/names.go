package shell

import (
	"path"
	"slices"
	"strings"
	"unicode"
)

var checkingWords = []string{
	"test", "tests", "testing", "runtest", "runtests", "selftest", "unittest", "unittests", "e2e",
	"check", "checks", "typecheck", "lint", "linter", "verify", "ci", "build",
}

// speaksOfChecking looks for whole words, which latest.sh and checkout.py lack.
func speaksOfChecking(file string) bool {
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
		return slices.Contains(checkingWords, strings.TrimRight(word, "0123456789"))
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
	inFolder := slices.ContainsFunc(strings.Split(dir, "/"), func(folder string) bool {
		return slices.Contains(testFolders, strings.ToLower(folder)) || strings.HasSuffix(folder, "Tests")
	})
	return inFolder || extension == ".bats" || slices.ContainsFunc(testStems, func(stem string) bool {
		return wildcard(stem, strings.TrimSuffix(name, extension))
	})
}
