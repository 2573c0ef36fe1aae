package shell

import (
	"io/fs"
	"maps"
	"slices"
	"strings"
	"testing"
)

var project = map[string]string{
	"greet.sh": "echo hello", "src/app.sh": "", "app.py": "", "app.js": "", "latest.sh": "", "judge.rb": "", "tests/x.py": "",
	"test.sh": `#!/usr/bin/env bash
		. ./env.sh
		[ "$(sh ./greet.sh)" = hello ]
		./src/app.sh; ./latest.sh; python3 app.py
		sh ci/more.sh; ./missing-test.sh`,
	"env.sh":     "source env.sh",
	"ci/more.sh": "./test.sh",
	"tools/go.sh": `here=$(cd "$(dirname "${BASH_SOURCE[0]}")" && pwd)
		. "$here/a.sh"; . "${0%/*}/b.sh"
		cd "$(git rev-parse --show-toplevel)"; "${PYTHON:-python3}" tools/runTests.py`,
	"tools/a.sh": "", "tools/b.sh": "", "tools/runTests.py": "#!/usr/bin/env python3\n./test.sh",
	"smoke.sh": "make serve; npm start",

	"Makefile": `-include mk/vars.mk absent.mk
.PHONY: all test
all: ; @echo $(wildcard *.go)
serve:
	python app.py
test: judge \
		one.out # serve
	@./greet.sh | diff - expected
	test "$$(./src/app.sh)" = x
judge:
	-$(RUBY) $@.rb
%.out: tools/a.sh
	sh $<
nested:
	$(MAKE) -C sub
`,
	"mk/vars.mk": "RUBY ?= ruby", "other.mk": "x:\n\t./latest.sh",
	"sub/Makefile": "t:\n\t./run", "sub/run": "",

	"package.json": `{"scripts": {"pretest": "ruby judge.rb", "test": "npm run unit", "unit": "node --no-warnings sub/run && npm test",
		"start": "node app.js", "all": "run-s 'lint:*'", "lint:a": "sh tools/a.sh"}}`,
	"web/package.json": `{"scripts": {"test": "vitest"}}`,

	"justfile":     "test:\n    @./tools/runTests.py\nserve:\n    python app.py",
	"Taskfile.yml": "tasks:\n  test:\n    cmds:\n      - cmd: 'python tests/x.py'",
	"tox.ini":      "[testenv]\ncommands = python tests/x.py {posargs}",
}

func readProject(t testing.TB) func(string) ([]byte, bool) {
	return func(path string) ([]byte, bool) {
		if strings.HasPrefix(path, "/") || strings.HasPrefix(path, "../") {
			t.Errorf("read %q, which is outside the repository", path)
		}
		content, ok := project[path]
		return []byte(content), ok
	}
}

var gateOfCommand = map[string]string{
	"grep -q hello greet.sh && cat test.sh": "",
	"go test ./... && pytest tests/x.py":    "",
	"python -m pytest tests/x.py":           "",
	"node --test app.js; sh -n greet.sh":    "",
	"./new.sh; ../greet.sh; /bin/greet.sh":  "",
	"npm install && bun test":               "",

	"./greet.sh":   "greet.sh",
	"sh <greet.sh": "greet.sh",
	"CI=1 timeout 5 python3.12 -u -W error app.py": "app.py",
	"uv run app.py; bun run app.js; perl judge.rb": "app.js app.py judge.rb",
	"(cd src && bash -eu app.sh) && sh greet.sh":   "greet.sh src/app.sh",
	`sh -c 'cd sub && "$PWD/run"'`:                 "sub/run",
	"./test.sh":                                    "ci/more.sh env.sh test.sh",
	"cd src; ../tools/go.sh":                       "tools/a.sh tools/b.sh tools/go.sh tools/runTests.py",
	"sh smoke.sh":                                  "Makefile mk/vars.mk package.json smoke.sh",
	"make":                                         "Makefile mk/vars.mk",
	"make -j 4 test":                               "Makefile judge.rb mk/vars.mk tools/a.sh",
	"make judge RUBY=cat":                          "Makefile mk/vars.mk",
	"make nested":                                  "Makefile mk/vars.mk sub/Makefile sub/run",
	"make -sf other.mk":                            "latest.sh other.mk",
	"make --directory=sub":                         "sub/Makefile sub/run",
	"npm test":                                     "judge.rb package.json sub/run",
	"cd src && yarn all":                           "package.json tools/a.sh",
	"pnpm -C web run test; npm -w web t":           "web/package.json",
	"just test":                                    "justfile tools/runTests.py",
	"task test":                                    "Taskfile.yml tests/x.py",
	"python -m tox -e py":                          "tests/x.py tox.ini",
}

func listProject() []string { return slices.Sorted(maps.Keys(project)) }

func TestGate(t *testing.T) {
	for command, want := range gateOfCommand {
		if got := strings.Join(GateFiles([]string{command}, readProject(t), listProject), " "); got != want {
			t.Errorf("%s\ngot  %s\nwant %s", command, got, want)
		}
	}
}

func TestGateFollowsLoopsAndGlobs(t *testing.T) {
	for command, want := range map[string]string{
		`for t in tools/[ab].sh; do sh "$t"; done`:  "tools/a.sh tools/b.sh",
		`for t in greet latest; do ./$t.sh; done`:   "greet.sh latest.sh",
		`for t in $(./latest.sh); do echo $t; done`: "latest.sh",
		`cd tests && python3 *.py`:                  "tests/x.py",
		`for f in *.sh; do grep -q echo "$f"; done`: "",
	} {
		if got := strings.Join(GateFiles([]string{command}, readProject(t), listProject), " "); got != want {
			t.Errorf("%s\ngot  %s\nwant %s", command, got, want)
		}
	}
}

func TestEachCommandStartsAtTheRoot(t *testing.T) {
	got := GateFiles([]string{"cd src && ./app.sh", "./greet.sh", "sh greet.sh"}, readProject(t), listProject)
	if want := "greet.sh src/app.sh"; strings.Join(got, " ") != want {
		t.Errorf("got %v, want %s", got, want)
	}
}

// FuzzGate gives every file the same content, so that all of them refer to each other.
func FuzzGate(f *testing.F) {
	for _, content := range project {
		f.Add("make test; npm test; just; ./test.sh", content)
	}
	for command := range gateOfCommand {
		f.Add(command, command)
	}
	f.Add("make", "A = $(A)$(A)$(A)$(A)$(A)$(A)\nall:\n\t$(A)")
	f.Add(`a='eval $a;eval $a;eval $a;eval $a;eval $a'; eval "$a"`, "")
	f.Add("./test.sh", `cd a; "$0"; cd ../b; "$0"`)
	f.Fuzz(func(t *testing.T, command, content string) {
		read := func(path string) ([]byte, bool) { return []byte(content), strings.Count(path, "/") < 2 }
		for _, path := range GateFiles([]string{command}, read, listProject) {
			if !fs.ValidPath(strings.ToValidUTF8(path, "?")) {
				t.Errorf("%q is not a repository path", path)
			}
		}
	})
}

func TestGateKeepsFilesThatItCannotParse(t *testing.T) {
	files := map[string]string{
		"test.sh":      "if true; then . ./env.sh; fi\nexit\nit's a payload, and the shell never reads it",
		"env.sh":       "",
		"package.json": "{\n// Bun allows comments.\n\"scripts\": {\"unit\": \"vitest\"}}",
	}
	read := func(path string) ([]byte, bool) {
		content, ok := files[path]
		return []byte(content), ok
	}
	for command, want := range map[string]string{"./test.sh": "env.sh test.sh", "bun run unit": "package.json"} {
		if got := strings.Join(GateFiles([]string{command}, read, nil), " "); got != want {
			t.Errorf("%s\ngot  %s\nwant %s", command, got, want)
		}
	}
}
