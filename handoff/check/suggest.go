package check

import (
	"encoding/json"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
)

// Suggest returns the command that runs the tests of the project at root, or
// "" if it cannot tell. It only reads files.
func Suggest(root string) string {
	p := project(root)
	nodeCommand := p.nodeTestCommand()
	switch {
	case p.has("go.mod"):
		return "go test ./..."
	case nodeCommand != "":
		return nodeCommand
	case p.has("Cargo.toml"):
		return p.cargoTestCommand()
	case p.has("pyproject.toml", "pytest.ini", "conftest.py", "tests/conftest.py"):
		return p.pythonTestCommand()
	case p.hasMakeTarget("test"):
		return "make test"
	case p.has("gradlew"):
		return "./gradlew test"
	case p.has("mvnw"):
		return "./mvnw test"
	case p.has("pom.xml"):
		return "mvn test"
	case p.has("mix.exs"):
		return "mix test"
	case p.has(".rspec"):
		return "bundle exec rspec"
	case p.has("Package.swift"):
		return "swift test"
	case p.has("manage.py"):
		return p.djangoTestCommand()
	case p.has("test_*.py", "tests/test_*.py", "test/test_*.py"):
		return p.pythonTestCommand()
	case p.hasMakeTarget("check"):
		return "make check"
	default:
		return ""
	}
}

// project is the path of a project's root.
type project string

// has reports whether any of the named files exists. A name may be a glob.
func (p project) has(names ...string) bool {
	return slices.ContainsFunc(names, func(name string) bool {
		matches, _ := fs.Glob(os.DirFS(string(p)), name) // The globs are well formed.
		return len(matches) > 0
	})
}

// read returns a file's content, or nil if the file is missing or unreadable.
func (p project) read(name string) []byte {
	content, _ := os.ReadFile(filepath.Join(string(p), name))
	return content
}

// nodeTestCommand returns the command that runs the test script of package.json,
// or "" if there is no such script, or if it would never end.
func (p project) nodeTestCommand() string {
	var manifest struct {
		Scripts        struct{ Test string }
		PackageManager string
	}
	if json.Unmarshal(p.read("package.json"), &manifest) != nil {
		return ""
	}
	// `npm init` writes a script that only prints "no test specified".
	script := strings.TrimSpace(manifest.Scripts.Test)
	if script == "" || strings.Contains(script, "no test specified") {
		return ""
	}
	if regexp.MustCompile(`--watch(?:All)?(?:=true)?(?: |$)|\bvitest (?:watch|dev)\b|^ng test$`).MatchString(script) {
		return ""
	}

	manager, _, _ := strings.Cut(manifest.PackageManager, "@")
	command := "npm test"
	switch {
	case manager == "pnpm", manager == "" && p.has("pnpm-lock.yaml"):
		command = "pnpm test"
	case manager == "yarn", manager == "" && p.has("yarn.lock"):
		command = "yarn test"
	case manager == "bun", manager == "" && p.has("bun.lock", "bun.lockb"):
		command = "bun run test" // `bun test` would ignore the script.
	}
	if strings.Contains(script, "react-scripts test") {
		return "CI=true " + command // It watches the files otherwise.
	}
	return command
}

// cargoTestCommand names the workspace if there is one. Without that, cargo tests only a package at its root.
func (p project) cargoTestCommand() string {
	if regexp.MustCompile(`(?m)^\[workspace\]`).Match(p.read("Cargo.toml")) {
		return "cargo test --workspace"
	}
	return "cargo test"
}

func (p project) pythonTestCommand() string {
	switch {
	case p.has("uv.lock"):
		return "uv run pytest"
	case p.has("poetry.lock"):
		return "poetry run pytest"
	default:
		return p.pythonProgram("pytest")
	}
}

func (p project) djangoTestCommand() string { return p.pythonProgram("python3") + " manage.py test" }

// pythonProgram prefers the project's own virtual environment, which the user may not have activated.
func (p project) pythonProgram(name string) string {
	for _, folder := range []string{".venv/bin/", "venv/bin/"} {
		if p.has(folder + name) {
			return folder + name
		}
	}
	return name
}

func (p project) hasMakeTarget(target string) bool {
	rule := regexp.MustCompile(`(?m)^(?:[\w./-]+ +)*` + target + `(?: +[\w./-]+)* *::?(?:[^:=]|$)`)
	for _, name := range []string{"GNUmakefile", "makefile", "Makefile"} {
		if p.has(name) {
			return rule.Match(p.read(name))
		}
	}
	return false
}
