package check

import (
	"encoding/json"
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
		return "cargo test"
	case p.has("pyproject.toml", "pytest.ini", "conftest.py", "tests/conftest.py"):
		return p.pythonTestCommand()
	case p.hasMakeTestTarget():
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
	default:
		return ""
	}
}

// project is the path of a project's root.
type project string

// has reports whether any of the named files exists.
func (p project) has(names ...string) bool {
	return slices.ContainsFunc(names, func(name string) bool {
		_, err := os.Stat(filepath.Join(string(p), name))
		return err == nil
	})
}

// read returns a file's content, or nil if the file is missing or unreadable.
func (p project) read(name string) []byte {
	content, _ := os.ReadFile(filepath.Join(string(p), name))
	return content
}

// nodeTestCommand returns the command that runs the test script of package.json,
// or "" if there is no such script.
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

	manager, _, _ := strings.Cut(manifest.PackageManager, "@")
	switch {
	case manager == "pnpm", manager == "" && p.has("pnpm-lock.yaml"):
		return "pnpm test"
	case manager == "yarn", manager == "" && p.has("yarn.lock"):
		return "yarn test"
	case manager == "bun", manager == "" && p.has("bun.lock", "bun.lockb"):
		return "bun run test" // `bun test` would ignore the script.
	default:
		return "npm test"
	}
}

func (p project) pythonTestCommand() string {
	switch {
	case p.has("uv.lock"):
		return "uv run pytest"
	case p.has("poetry.lock"):
		return "poetry run pytest"
	default:
		return "pytest"
	}
}

func (p project) hasMakeTestTarget() bool {
	rule := regexp.MustCompile(`(?m)^(?:[\w./-]+ +)*test(?: +[\w./-]+)* *::?(?:[^:=]|$)`)
	for _, name := range []string{"GNUmakefile", "makefile", "Makefile"} {
		if p.has(name) {
			return rule.Match(p.read(name))
		}
	}
	return false
}
