//go:build conformance

package toolchains

// project is a small project whose one function should add, and at first subtracts.
type project struct {
	files   map[string]string
	install string // what its user runs after cloning it
	check   string
	source  string // the file with the function
	// tryPackage, if set, installs a package. An agent does that in its own copy, and then thinks better of it.
	tryPackage string
	// dependencies is the ignored folder that a run must leave as it is.
	dependencies string
	env          []string
	config       string
}

const (
	subtractsInJS = "exports.add = (a, b) => a - b\n"
	testsCalcInJS = `require('node:test')('adds', () => require('node:assert').equal(require('calc').add(require('one'), 2), 3))`
	// packsOne makes a package to install, with enough files to be mounted instead of copied.
	packsOne = `mkdir ../one; (cd ../one; echo '{"name":"one","version":"1.0.0"}' >package.json; echo 'module.exports = 1' >index.js
		i=0; while [ $i -lt 200 ]; do echo $i >f$i.js; i=$((i + 1)); done; npm pack --silent --pack-destination ../repo)
		`
	installsEditable = `/bin/python -m pip install --quiet --no-index --no-build-isolation --disable-pip-version-check --editable .`
)

var pythonFiles = map[string]string{
	".gitignore":           ".venv/\n__pycache__/\n*.egg-info/\n",
	"pyproject.toml":       "[project]\nname = \"calc\"\nversion = \"1\"\n",
	"src/calc/__init__.py": "def add(a, b):\n    return a - b\n",
	"tests/test_calc.py":   "import calc\n\ndef test_add():\n    assert calc.add(1, 2) == 3\n",
}

var cargoFiles = map[string]string{
	".gitignore":   "/target\n",
	"Cargo.toml":   "[package]\nname = \"calc\"\nversion = \"0.1.0\"\nedition = \"2021\"\n\n[lib]\ndoctest = false\ntest = false\n",
	"src/lib.rs":   "pub fn add(a: i32, b: i32) -> i32 {\n    a - b\n}\n",
	"tests/add.rs": "#[test]\nfn adds() {\n    assert_eq!(calc::add(1, 2), 3);\n}\n",
}

var projects = map[string]project{
	"go": {
		files: map[string]string{
			"go.mod":       "module example.com/calc\n\ngo 1.22\n",
			"calc.go":      "package calc\n\nfunc Add(a, b int) int { return a - b }\n",
			"calc_test.go": "package calc\n\nimport \"testing\"\n\nfunc TestAdd(t *testing.T) {\n\tif Add(1, 2) != 3 {\n\t\tt.Fail()\n\t}\n}\n",
		},
		install: "go build ./...",
		check:   "go test ./...",
		source:  "calc.go",
	},
	"npm with vitest": {
		files: map[string]string{
			".gitignore":       "node_modules/\n",
			"package.json":     `{"name":"calc","type":"module","scripts":{"test":"vitest run"}}`,
			"vitest.config.js": "import { defineConfig } from 'vitest/config'\nexport default defineConfig({})\n",
			"calc.js":          "export const add = (a, b) => a - b\n",
			"calc.test.js":     "import { expect, test } from 'vitest'\nimport { add } from './calc.js'\ntest('adds', () => expect(add(1, 2)).toBe(3))\n",
		},
		install:      `cp -RP "$(dirname "$(command -v vitest)")/.." node_modules`,
		check:        "npm test",
		source:       "calc.js",
		dependencies: "node_modules",
	},
	"npm workspaces": {
		files: map[string]string{
			".gitignore":                 "node_modules/\n",
			"package.json":               `{"private":true,"workspaces":["packages/*"],"dependencies":{"one":"file:one-1.0.0.tgz"}}`,
			"packages/calc/package.json": `{"name":"calc","version":"1.0.0"}`,
			"packages/calc/index.js":     subtractsInJS,
			"packages/app/package.json":  `{"name":"app","scripts":{"test":"node --test"},"dependencies":{"calc":"1.0.0"}}`,
			"packages/app/app.test.js":   testsCalcInJS,
		},
		install:      packsOne + "npm install --offline --no-audit --no-fund",
		tryPackage:   "npm install --no-audit two@file:one-1.0.0.tgz",
		check:        "npm test --workspace app",
		source:       "packages/calc/index.js",
		dependencies: "node_modules",
	},
	"pnpm workspaces": {
		files: map[string]string{
			".gitignore":                 "node_modules/\n",
			"package.json":               `{"private":true}`,
			"pnpm-workspace.yaml":        "packages:\n  - packages/*\n",
			"packages/calc/package.json": `{"name":"calc","version":"1.0.0"}`,
			"packages/calc/index.js":     subtractsInJS,
			"packages/app/package.json":  `{"name":"app","scripts":{"test":"node --test"},"dependencies":{"calc":"workspace:*","one":"file:../../one-1.0.0.tgz"}}`,
			"packages/app/app.test.js":   testsCalcInJS,
		},
		install:      packsOne + "pnpm install --offline",
		tryPackage:   "pnpm add --workspace-root --offline ./one-1.0.0.tgz",
		check:        "pnpm --recursive test",
		source:       "packages/calc/index.js",
		dependencies: "node_modules",
	},
	"python with a venv": {
		files:        pythonFiles,
		install:      "python-with-setuptools -m venv --system-site-packages .venv; .venv" + installsEditable,
		check:        ".venv/bin/python -m pytest -q",
		source:       "src/calc/__init__.py",
		dependencies: ".venv",
	},
	"python with an active venv elsewhere": {
		files:   pythonFiles,
		install: "python-with-setuptools -m venv --without-pip --system-site-packages ~/venv; ~/venv" + installsEditable,
		check:   "python -m pytest -q",
		source:  "src/calc/__init__.py",
		env:     []string{"VIRTUAL_ENV=$HOME/venv", "PATH=$HOME/venv/bin:$PATH"},
	},
	"cargo": {
		files:   cargoFiles,
		install: "cargo build --quiet",
		check:   "cargo test",
		source:  "src/lib.rs",
	},
	"cargo with its target brought": {
		files:   cargoFiles,
		install: "cargo build --quiet",
		check:   "cargo test",
		source:  "src/lib.rs",
		config:  "[run]\nbring = ['target']",
	},
	"cargo with a shared target": {
		files:   cargoFiles,
		install: "cargo build --quiet",
		check:   "cargo test",
		source:  "src/lib.rs",
		env:     []string{"CARGO_TARGET_DIR=$HOME/.cache/target"},
	},
}
