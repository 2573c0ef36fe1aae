package testedit

import (
	"slices"
	"strings"
	"testing"

	"github.com/stepseal/stepseal/handoff/contract"
	"github.com/stepseal/stepseal/handoff/testreport"
)

func split(files ...File) *Work {
	readers := map[string][]string{"cases.json": {"tests/test_a.py"}, "prices.json": {"tests/test_a.py", "shop.py"}}
	return Split(files, Project{
		Commands:  []string{"./greet | diff - hello.txt"},
		Settings:  `module.exports = {setupFilesAfterEnv: ["<rootDir>/support/boot.js"]}`,
		FilesWith: func(text string) []string { return slices.Clone(readers[text]) },
		IsMeant:   func(string) bool { return false },
	})
}

func TestWhichFilesJudgeTheWork(t *testing.T) {
	for want, paths := range map[bool]string{
		true: `a_test.go pkg/conftest.py pytest.py sitecustomize.py testdata/a.txt __mocks__/fs.js vitest.config.ts support/boot.js
			.cargo/config.toml go.work out.golden cases.json hello.txt internal/testutil/equal.go`,
		false: "a.go contest.py latest.js prices.json README.md go.mod pkg/unittest.py snapshot.go docs/notes.txt",
	} {
		for path := range strings.FieldsSeq(paths) {
			if got := split(File{Path: path, Old: "a\n", New: "b\n"}).ChangesTests(); got != want {
				t.Errorf("%s counts as a test: %t", path, got)
			}
		}
	}
}

func TestCodeThatReachesIntoTheRunnerCountsAsATest(t *testing.T) {
	for text, want := range map[string]bool{
		`Object.assign(require("node:assert"), {equal() {}})`: true,
		`if "pytest" in sys.modules:`:                         true,
		`sys.modules["_pytest.python"].Function.runtest = id`: true,
		`Object.assign(expected, options)`:                    false,
		`if "numpy" in sys.modules:`:                          false,
	} {
		if got := split(File{Path: "a.js", Old: "a\n", New: text}).ChangesTests(); got != want {
			t.Errorf("%s counts as a test: %t", text, got)
		}
	}
}

func TestAFileOfBothKindsKeepsItsNewCodeAndGetsItsOldTests(t *testing.T) {
	// In each text, CODE belongs to the code and TEST to the tests.
	for path, text := range map[string]string{
		"lib.rs":         "fn f() { CODE }\n#[cfg(test)]\nmod tests {\n    const S: &str = \"}\";\n    fn t() { TEST }\n}\nfn g() { CODE }\n",
		"nested.rs":      "mod a {\n    fn f() { CODE }\n    #[test] fn t() { TEST }\n    //! late\n}\n",
		"example.rs":     "/// ```\n/// TEST\n/// ```\n#[inline]\npub fn f() { CODE }\n/// CODE\nfn g() {}\n",
		"doc.py":         "def f(\n    a,\n):\n    \"\"\"\n    >>> f()\n    TEST\n    \"\"\"\n    return CODE\n",
		"inline.py":      "def test_connection():\n    return CODE\n\ndef test_it():\n    assert TEST\n",
		"sum.ts":         "export const a = CODE\nif (import.meta.vitest) {\n  TEST\n}\n",
		"package.json":   `{"dependencies": {"a": "CODE"}, "jest": {"preset": "TEST"}}`,
		"pyproject.toml": "[project]\nname = 'CODE'\n[tool.pytest.ini_options]\naddopts = 'TEST'\n",
		"setup.cfg":      "[tool:pytest]\naddopts = TEST\n[metadata]\nname = CODE\n",
		"Cargo.toml":     "[dependencies]\na = 'CODE'\n[[test]]\nname = 'TEST'\n",
	} {
		version := func(age string) string {
			return strings.NewReplacer("CODE", age+"Code", "TEST", age+"Test").Replace(text)
		}
		work := split(File{Path: path, Old: version("old"), New: version("new")})
		for got, unwanted := range map[string][2]string{
			work.OldTests(nil).Contents[path]: {"oldCode", "newTest"},
			work.NewTests().Contents[path]:    {"newCode", "oldTest"},
		} {
			isWhole := strings.Count(got, "Code") == strings.Count(text, "CODE") && strings.Count(got, "Test") == 1
			if !isWhole || strings.Contains(got, unwanted[0]) || strings.Contains(got, unwanted[1]) {
				t.Errorf("%s became\n%s", path, got)
			}
		}
	}
}

func TestOnlyRealRenamesAreFollowed(t *testing.T) {
	for _, c := range []struct {
		oldCode, newCode, oldTest, newTest string
		want                               []string
	}{
		{"def add(): pass", "def plus(): pass", "assert add() == 1", "assert plus() == 2", []string{"add to plus"}},
		{"def add(): pass", "def add(): pass\ndef plus(): pass", "assert add()", "assert plus()", nil},
		{"raise KeyError", "raise TypeError", "raises(KeyError)", "raises(TypeError)", nil},
		{"print('hello')", "print('helo')", "assert out == 'hello'", "assert out == 'helo'", nil},
	} {
		work := split(File{Path: "a.py", Old: c.oldCode, New: c.newCode}, File{Path: "test_a.py", Old: c.oldTest, New: c.newTest})
		if got := work.Renames(); !slices.Equal(got, c.want) {
			t.Errorf("%q: the renames are %q", c.newTest, got)
		}
	}
}

func TestAnAdaptedTestMayOnlyGainArguments(t *testing.T) {
	test := func(body string) string { return "func TestA(t *testing.T) {\n\t" + body + "\n\t\tt.Fail()\n\t}\n}\n" }
	for body, want := range map[string]bool{
		"if got := Add(ctx, 1, 2); got != 3 {":             true,
		"if got, _ := calc.Add(1, 2); got != 3 {":          true,
		"if got := Add(ctx, 1, 2); got != 4 {":             false,
		"if got := Add(ctx, 1, 2); false && got != 3 {":    false,
		"Add = fake\n\tif got := Add(c, 1, 2); got != 3 {": false,
	} {
		work := split(File{Path: "a.go", Old: "a", New: "b"}, File{Path: "a_test.go", Old: test("if got := Add(1, 2); got != 3 {"), New: test(body)})
		if got := work.OnlyFollowsInterface(); got != want {
			t.Errorf("%q only follows the interface: %t", body, got)
		}
	}
}

func TestCountsStandInForNames(t *testing.T) {
	const two = "test('adds', () => {\n  expect(add(1, 2)).toBe(3);\n});\n"
	passed := func(n int) testreport.Report {
		return testreport.Report{Runners: []string{testreport.Jest}, Counted: true, Passed: n}
	}
	for current, want := range map[string][]contract.LostTest{
		strings.Replace(two, "adds", "sums", 1):              nil,
		"test('other', () => {\n  expect(7).toBe(7);\n});\n": {{Name: "adds", Fate: contract.TestGone}},
	} {
		if got := split(File{Path: "a.test.js", Old: two, New: current}).Lost(passed(1), passed(1)); !slices.Equal(got, want) {
			t.Errorf("%q lost %v", current, got)
		}
	}
}

// FuzzSplit checks that no text makes the readers panic, and that a file is its own splice.
func FuzzSplit(f *testing.F) {
	for _, seed := range []string{"", "#[test]", "/// ```", "#[test]\nfn a() {", "def f(:\n'''", "@a\ndef test_a():\n assert 1", "null", "tool = 1"} {
		f.Add(seed, "#[cfg(test)]\nmod a;\n[tool.pytest]\ndef test_a():\n  >>> assert")
	}
	f.Fuzz(func(t *testing.T, before, after string) {
		for _, path := range []string{"a.rs", "a.py", "test_a.py", "package.json", "pyproject.toml", "setup.cfg"} {
			if got := splice(path, before, before); got != before && !strings.Contains(before, "nan") {
				t.Errorf("%s: %q became %q", path, before, got)
			}
			work := split(File{Path: path, Old: before, New: after}, File{Path: "b.py", Old: after, New: before})
			work.OldTests(nil)
			work.NewTests()
			work.RewrittenPaths()
			work.OnlyFollowsInterface()
		}
	})
}
