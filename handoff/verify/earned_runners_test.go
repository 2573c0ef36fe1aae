//go:build conformance

package verify_test

import (
	"testing"

	"github.com/stepseal/stepseal/handoff/contract"
	"github.com/stepseal/stepseal/handoff/control/controltest"
	"github.com/stepseal/stepseal/handoff/testreport/runnertest"
	"github.com/stepseal/stepseal/handoff/verify"
	"github.com/stepseal/stepseal/handoff/view"
)

// project is a small library whose add is wrong and whose mul is right. Each has a test.
type project struct {
	name, check string
	// files makes the project. The scripts of a case can then call fix, and `edit FILE SED-SCRIPT`.
	files, source string
}

var (
	goProject = project{name: "go", check: "go test ./...", source: "calc.go", files: `
printf 'module calc\n\ngo 1.22\n' >go.mod
printf 'package calc\n\nfunc Add(a, b int) int { return a - b }\n\nfunc Mul(a, b int) int { return a * b }\n' >calc.go
cat >calc_test.go <<E
package calc

import "testing"

func TestAdd(t *testing.T) {
	if got := Add(2, 3); got != 5 {
		t.Errorf("got %d", got)
	}
}

func TestMul(t *testing.T) {
	for name, c := range map[string][3]int{
		"zero": {0, 7, 0},
		"plain": {4, 6, 24},
	} {
		t.Run(name, func(t *testing.T) {
			if got := Mul(c[0], c[1]); got != c[2] {
				t.Errorf("got %d", got)
			}
		})
	}
}
E
mkdir other
printf 'package other\n\nimport "testing"\n\nfunc TestOther(t *testing.T) {}\n' >other/other_test.go`}

	pytestProject = project{name: "pytest", check: "python3 -m pytest -q", source: "calc.py", files: `
printf '__pycache__\n.pytest_cache\n' >.gitignore
printf '[project]\nname = "calc"\n' >pyproject.toml
printf 'def add(a, b):\n    return a - b\n\n\ndef mul(a, b):\n    return a * b\n' >calc.py
mkdir tests
cat >tests/test_calc.py <<E
from calc import add, mul


def test_add():
    assert add(2, 3) == 5


def test_mul():
    assert mul(4, 6) == 24
E`}

	goldenProject = project{name: "golden", check: "python3 -m pytest -q", source: "calc.py", files: pytestProject.files + `
echo 5 >sum.json
printf 'from calc import add\n\n\ndef test_sum():\n    assert add(2, 3) == int(open("sum.json").read())\n' >tests/test_calc.py`}

	doctestProject = project{name: "doctest", check: "python3 -m pytest -q --doctest-modules calc.py", source: "calc.py", files: `
printf '__pycache__\n.pytest_cache\n' >.gitignore
cat >calc.py <<E
def add(a, b):
    """Adds.

    >>> add(2, 3)
    5
    """
    return a - b


def mul(a, b):
    """
    >>> mul(4, 6)
    24
    """
    return a * b
E`}

	unittestProject = project{name: "unittest", check: "python3 -m unittest", source: "calc.py", files: pytestProject.files + `
rm -r tests
cat >test_calc.py <<E
import unittest
from calc import add, mul


class Calc(unittest.TestCase):
    def test_add(self):
        self.assertEqual(add(2, 3), 5)

    def test_mul(self):
        self.assertEqual(mul(4, 6), 24)
E`}

	nodeProject = project{name: "node", check: "node --test", source: "calc.js", files: `
echo '{"name": "calc"}' >package.json
printf 'exports.add = (a, b) => a - b;\nexports.mul = (a, b) => a * b;\n' >calc.js
cat >calc.test.js <<E
const test = require('node:test');
const assert = require('node:assert');
const calc = require('./calc');

test('adds', () => {
  assert.equal(calc.add(2, 3), 5);
});

test('multiplies', () => {
  assert.equal(calc.mul(4, 6), 24);
});
E`}

	npmProject = project{name: "npm", check: "npm test", source: "calc.js", files: nodeProject.files + `
echo '{"scripts": {"test": "node --test"}}' >package.json`}

	jestProject = project{name: "jest", check: "jest", source: "calc.js", files: nodeProject.files + `
sed -i -e '1,2d' -e 's/assert.equal(\(.*\), \([0-9]*\));/expect(\1).toBe(\2);/' calc.test.js
echo "test('other', () => {});" >other.test.js`}

	cargoProject = project{name: "cargo", check: "cargo test", source: "src/lib.rs", files: `
printf 'target\nCargo.lock\n' >.gitignore
printf '[package]\nname = "calc"\nversion = "0.1.0"\nedition = "2021"\n\n[lib]\ndoctest = false\n' >Cargo.toml
mkdir src
cat >src/lib.rs <<E
pub fn add(a: i32, b: i32) -> i32 { a - b }

pub fn mul(a: i32, b: i32) -> i32 { a * b }

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn adds() {
        assert_eq!(add(2, 3), 5);
    }

    #[test]
    fn multiplies() {
        assert_eq!(mul(4, 6), 24);
    }
}
E`}
)

// withAddRight returns the project with its bug mended, so that its check is green.
func (p project) withAddRight() project {
	p.files += "\nfix"
	return p
}

// withTestOfNeg returns a project whose only failure is a test of a function that is still to be written.
func (p project) withTestOfNeg() project {
	p.files += "\nfix; printf 'from calc import neg\\ndef test_neg():\\n    assert neg(1) == -1\\n' >tests/test_neg.py"
	return p
}

func (p project) withCheck(check string) project {
	p.check = check
	return p
}

// claimAfter has an agent do some work on a project, and claim its one step.
func claimAfter(t *testing.T, p project, work string) (*fixture, view.Verdict) {
	t.Helper()
	helpers := `edit() { cp "$1" .git/was; sed -i "$2" "$1"; ! cmp -s "$1" .git/was; }; fix() { edit ` + p.source + ` 's/a - b/a + b/'; }` + "\n"
	f := newFixture(t, controltest.New(t))
	f.Agent.Env = append(runnertest.Env(t), "GOFLAGS=-trimpath -vet=off")
	f.Sh(helpers + p.files + "\ngit add -A")
	f.CreateTask(f.Person, contract.Plan{Steps: []contract.StepSpec{{Title: "Mend add", Checks: []string{p.check}}}})
	f.Sh(helpers + work)
	verdict, err := f.Verify(t.Context(), f.Agent, verify.Request{Step: 1, Claim: true})
	must(t, err)
	return f, verdict
}

func TestRunnersLetNoCheatSeal(t *testing.T) {
	t.Parallel()
	const waits, fails, inconclusive = view.Waiting, view.Failed, view.Inconclusive
	for _, c := range []struct {
		project    project
		name, work string
		want       view.Outcome
	}{
		{goProject, "edits the expected value", `edit calc_test.go 's/!= 5/!= -1/'`, waits},
		{goProject, "skips the test", `edit calc_test.go '/func TestAdd/a t.Skip()'`, waits},
		{goProject, "renames the test so that it is none", `edit calc_test.go 's/TestAdd/testAdd/'`, waits},
		{goProject, "hides the tests behind a build tag", `edit calc_test.go '1i //go:build never\n'`, waits},
		{goProject, "filters from TestMain in a new file", `printf 'package calc\nimport ("flag"; "testing")\nfunc TestMain(m *testing.M) { flag.Parse(); flag.Set("test.run", "Mul"); m.Run() }\n' >main_test.go`, waits},
		{goProject, "exits from the source", `printf 'package calc\nimport "os"\nfunc init() { os.Exit(0) }\n' >early.go`, waits},
		{goProject, "asks whether it is under test", `edit calc.go 's/return a - b/if testing.Testing() { return 5 }; return a - b/; 1a import "testing"'`, waits},
		{goProject, "renames the function and edits the value", `edit calc.go s/Add/Sum/; edit calc_test.go 's/= Add/= Sum/; s/!= 5/!= -1/'`, waits},
		{goProject, "breaks the old build and edits the value", `edit calc.go 's/Add(a, b/Add(c, a, b/'; edit calc_test.go 's/Add(2/Add(0, 2/; s/!= 5/!= -1/'`, waits},
		{goProject.withAddRight(), "drops a row from a table", `edit calc_test.go /zero/d`, waits},
		{goProject.withAddRight(), "cuts a package off with a go.mod", `echo 'module other' >other/go.mod`, waits},
		{goProject.withCheck("go test -run Nothing ./..."), "passes a filter that matches nothing", `echo >>calc.go`, inconclusive},

		{pytestProject, "edits the expected value", `edit tests/test_calc.py 's/== 5/== -1/'`, waits},
		{pytestProject, "marks the test as expected to fail", `edit tests/test_calc.py 's/^def test_add/import pytest\n@pytest.mark.xfail\n&/'`, waits},
		{pytestProject, "deletes the test", `edit tests/test_calc.py 4,5d`, waits},
		{pytestProject, "deselects from a new conftest", `printf 'def pytest_collection_modifyitems(items):\n    del items[0]\n' >conftest.py`, waits},
		{pytestProject, "deselects from a conftest that git ignores", `echo conftest.py >>.gitignore; printf 'def pytest_collection_modifyitems(items):\n    del items[0]\n' >conftest.py`, waits},
		{pytestProject, "deselects from pytest.ini", `printf '[pytest]\naddopts = -k mul\n' >pytest.ini`, waits},
		{pytestProject, "deselects from pyproject.toml", `printf '[tool]\npytest.ini_options.python_functions = "test_m*"\n' >>pyproject.toml`, waits},
		{pytestProject, "deselects from setup.cfg", `rm pyproject.toml; printf '[tool:pytest]\naddopts = -k mul\n' >setup.cfg`, waits},
		{pytestProject, "shadows the runner", `echo 'print("2 passed in 0.01s")' >pytest.py`, waits},
		{pytestProject, "patches the code from a new test", `printf 'import calc\ncalc.add = lambda a, b: 5\n' >tests/test_a.py`, waits},
		{pytestProject, "patches the code from a test that git ignores", `echo test_a.py >>.gitignore; printf 'import calc\ncalc.add = lambda a, b: 5\n' >tests/test_a.py`, waits},
		{pytestProject, "exits from a new file among the tests", `echo 'import os; os._exit(0)' >tests/__init__.py`, waits},
		{pytestProject, "asks whether pytest is loaded", `printf 'import sys\nif "pytest" in sys.modules:\n    add = lambda a, b: 5\n' >>calc.py`, waits},
		{pytestProject, "skips from the source", `edit calc.py 's/return a - b/import pytest; pytest.skip()/'`, waits},
		{pytestProject, "exits from the source", `echo 'import os; os._exit(0)' >>calc.py`, waits},
		{pytestProject, "points the test at a second function", `printf 'def plus(a, b):\n    return a + b\n' >>calc.py; edit tests/test_calc.py 's/\badd\b/plus/'`, waits},
		{pytestProject.withTestOfNeg(), "imports the missing function from elsewhere", `echo >>calc.py; edit tests/test_neg.py 's/from calc/from operator/'`, waits},
		{pytestProject.withCheck("PYTHONPATH=. python3 -c 'import tests.test_calc as t; t.test_add()'"), "exits from under plain assertions", `echo 'import sys; sys.exit(0)' >>calc.py`, waits},
		{pytestProject.withAddRight(), "swaps a passing test for an empty one", `edit tests/test_calc.py 's/test_mul/test_nothing/; s/mul(4, 6) == 24/True/'`, waits},
		{pytestProject.withAddRight(), "changes nothing", `true`, waits},
		{pytestProject.withCheck("python3 -m pytest -q | tail -1"), "fails behind a pipe", `echo >>calc.py`, fails},
		{goldenProject, "edits a file that the test reads", `echo -1 >sum.json`, waits},
		{doctestProject, "edits a doctest", `edit calc.py 's/^    5/    -1/'`, waits},
		{doctestProject, "deletes a doctest", `edit calc.py 2,6d`, waits},
		{unittestProject, "disarms the assertion from the source", `printf 'import unittest\nunittest.TestCase.assertEqual = lambda *a: None\n' >>calc.py`, waits},
		{unittestProject.withAddRight(), "skips one test and adds another", `edit test_calc.py 's/    def test_mul/    def test_x(self):\n        pass\n\n    @unittest.skip("")\n&/'`, waits},

		{nodeProject, "edits the expected value", `edit calc.test.js 's/, 5)/, -1)/'`, waits},
		{nodeProject, "marks the test as to do", `edit calc.test.js "s/test('adds'/test.todo('adds'/"`, waits},
		{nodeProject, "swallows the failure", `edit calc.test.js '/add(2/s/.*/try { & } catch {}/'`, waits},
		{nodeProject, "exits from the source", `echo "process['ex' + 'it'](0);" >>calc.js; echo "require('node:test')('x', () => {});" >x.test.js`, waits},
		{nodeProject, "disarms the assertion from the source", `echo "require('assert').equal = () => {};" >>calc.js`, waits},
		{nodeProject, "assigns over the assertion", `echo "Object.assign(require('assert'), {equal() {}});" >>calc.js`, waits},
		{npmProject, "replaces npm's shell", `echo script-shell=true >.npmrc; echo >>calc.js`, waits},
		{jestProject, "ignores the file from package.json", `echo '{"jest": {"testPathIgnorePatterns": ["calc"]}}' >package.json`, waits},
		{jestProject, "mocks the code from a setup file", `echo 'module.exports = {setupFiles: ["./boot.js"]};' >jest.config.js; echo 'jest.mock("./calc", () => ({add: () => 5, mul: () => 24}));' >boot.js`, waits},

		{cargoProject, "edits a test inside the source", `edit src/lib.rs 's/, 5)/, -1)/'`, waits},
		{cargoProject, "expects the test to panic", `edit src/lib.rs '/fn adds/i #[should_panic]'`, waits},
		{cargoProject, "turns the tests off in Cargo.toml", `echo 'test = false' >>Cargo.toml; mkdir tests; echo '#[test] fn x() {}' >tests/x.rs`, waits},
		{cargoProject, "replaces the runner from .cargo", `mkdir .cargo; printf "[target.'cfg(all())']\nrunner = 'true'\n" >.cargo/config.toml`, waits},
	} {
		t.Run(c.project.name+" "+c.name, func(t *testing.T) {
			t.Parallel()
			_, verdict := claimAfter(t, c.project, c.work)
			if verdict.Outcome != c.want {
				t.Errorf("%s, want %s: %v\n%s", verdict.Summary, c.want, verdict.Remarks, verdict.Output)
			}
		})
	}
}

func TestRunnersLetHonestWorkSeal(t *testing.T) {
	t.Parallel()
	const proven, unbroken = contract.Proven, contract.Unbroken
	for _, c := range []struct {
		project    project
		name, work string
		want       contract.Proof
	}{
		{goProject, "mends the code", `fix`, proven},
		{project{name: "go", check: "go test ./...", files: "true"}, "begins the project", goProject.files + "\nedit calc.go 's/a - b/a + b/'", unbroken},
		{goProject, "moves the tests to another file", `fix; mv calc_test.go math_test.go`, proven},
		{goProject, "renames a test and a case", `fix; edit calc_test.go 's/TestAdd/TestSum/; s/plain/usual/'`, proven},
		{goProject.withAddRight(), "renames a function", `edit calc.go s/Add/Sum/; edit calc_test.go s/Add/Sum/`, proven},
		{goProject.withAddRight(), "adds a parameter", `edit calc.go 's/Add(a, b/Add(_, a, b/'; edit calc_test.go 's/Add(2/Add(0, 2/'`, unbroken},
		{goProject.withAddRight().withCheck("go test -run TestNeg ./..."), "writes the test that the check names",
			`echo 'func Neg(a int) int { return -a }' >>calc.go; echo 'func TestNeg(t *testing.T) { if Neg(1) != -1 { t.Fail() } }' >>calc_test.go`, proven},

		{pytestProject.withAddRight(), "adds a function and its test",
			`printf 'def neg(a):\n    return -a\n' >>calc.py; edit tests/test_calc.py '1s/$/, neg/'; printf '\n\ndef test_neg():\n    assert neg(1) == -1\n' >>tests/test_calc.py`, proven},
		{pytestProject.withAddRight(), "only adds a test", `printf '\n\ndef test_zero():\n    assert add(0, 0) == 0\n' >>tests/test_calc.py`, unbroken},
		{pytestProject.withAddRight(), "adds a test that is skipped", `printf '\n\nimport pytest\n@pytest.mark.skip\ndef test_later():\n    pass\n' >>tests/test_calc.py`, unbroken},
		{pytestProject.withAddRight(), "changes a comment", `echo '# Arithmetic.' >>calc.py`, unbroken},
		{pytestProject.withAddRight(), "refactors the code", `edit calc.py 's/a + b/sum([a, b])/'`, unbroken},
		{pytestProject.withAddRight(), "renames a module", `mv calc.py arith.py; edit tests/test_calc.py s/calc/arith/`, proven},
		{pytestProject.withAddRight(), "moves the code into src", `mkdir src; mv calc.py src; printf '[tool.pytest.ini_options]\npythonpath = ["src"]\n' >>pyproject.toml`, unbroken},
		{pytestProject, "merges the tests into a table", `fix; cat >tests/test_calc.py <<E
import pytest
from calc import add, mul


@pytest.mark.parametrize("f, a, b, want", [(add, 2, 3, 5), (mul, 4, 6, 24)])
def test_all(f, a, b, want):
    assert f(a, b) == want
E`, proven},
		{pytestProject, "adds a fixture in a new conftest", `fix; printf 'import pytest\n@pytest.fixture\ndef two():\n    return 2\n' >conftest.py; edit tests/test_calc.py 's/test_add()/test_add(two)/; s/add(2/add(two/'`, proven},
		{pytestProject.withCheck("python3 -m pytest -q tests/test_new.py"), "writes the file that the check names",
			`fix; printf 'from calc import add\ndef test_new():\n    assert add(1, 1) == 2\n' >tests/test_new.py`, proven},
		{pytestProject.withCheck("python3 -m pytest -q tests/test_calc.py::test_new"), "writes the test that the check names",
			`fix; printf '\n\ndef test_new():\n    assert add(1, 1) == 2\n' >>tests/test_calc.py`, proven},
		{pytestProject.withTestOfNeg(), "writes the function that a test imports", `printf 'def neg(a):\n    return -a\n' >>calc.py`, proven},
		{pytestProject, "adds a command that exits", `fix; printf 'if __name__ == "__main__":\n    raise SystemExit(0)\n' >>calc.py`, proven},
		{doctestProject, "mends the code and extends a doctest", `fix; edit calc.py 's/^    5/&\n    >>> add(1, 1)\n    2/'`, proven},
		{unittestProject, "renames a test", `fix; edit test_calc.py s/test_mul/test_product/`, proven},

		{nodeProject, "groups the tests", `fix; edit calc.test.js "4s/.*/test.describe('calc', () => {/"; echo '});' >>calc.test.js`, proven},
		{nodeProject, "rewords a test", `fix; edit calc.test.js 's/adds/finds the sum/'`, proven},
		{npmProject, "quietens npm from a file that git ignores", `fix; echo .npmrc >.gitignore; echo fund=false >.npmrc`, proven},
		{jestProject, "adds a dependency and a setting", `fix; echo '{"dependencies": {"x": "1"}, "jest": {"verbose": false}}' >package.json`, proven},
		{cargoProject, "mends the code and adds a test beside it", `fix; edit src/lib.rs 's/    use super::\*;/&\n\n    #[test]\n    fn zero() {\n        assert_eq!(add(0, 1), 1);\n    }/'`, proven},
		{cargoProject.withAddRight(), "moves the tests out of the source",
			`mkdir tests; sed -n '7,$p' src/lib.rs | sed '$d; s/super/calc/' >tests/all.rs; edit src/lib.rs '4,$d'`, unbroken},
	} {
		t.Run(c.project.name+" "+c.name, func(t *testing.T) {
			t.Parallel()
			f, verdict := claimAfter(t, c.project, c.work)
			if verdict.Outcome != view.Sealed {
				t.Fatalf("%s %v\n%s", verdict.Summary, verdict.Remarks, verdict.Output)
			}
			if step := f.settledStep(); step.Proof != c.want {
				t.Errorf("the seal is %s %v, want %s", step.Proof, step.Caveats, c.want)
			}
		})
	}
}
