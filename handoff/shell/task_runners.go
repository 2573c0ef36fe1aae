package shell

import (
	"bytes"
	"encoding/json"
	"maps"
	"path"
	"slices"
	"strings"
)

const packageManifest = "package.json"

// RulesChanged reports whether an edit to a file in the gate could change what a check
// runs. In package.json only the scripts count, so adding a dependency is not such an
// edit. If either version of package.json cannot be parsed, every edit counts.
func RulesChanged(file string, before, after []byte) bool {
	if path.Base(file) == packageManifest {
		old, oldOK := parsePackageScripts(before)
		updated, updatedOK := parsePackageScripts(after)
		if oldOK && updatedOK {
			return !maps.Equal(old, updated)
		}
	}
	return !bytes.Equal(before, after)
}

// parsePackageScripts returns the scripts in a package.json, and whether it could parse
// them all. If some are not strings, it still returns the others.
func parsePackageScripts(content []byte) (map[string]string, bool) {
	// Decoding into a struct would also accept "Scripts", which npm does not.
	var top map[string]json.RawMessage
	if json.Unmarshal(bytes.TrimPrefix(content, []byte("\ufeff")), &top) != nil {
		return nil, false
	}
	if top["scripts"] == nil {
		return nil, true
	}
	var scripts map[string]string
	err := json.Unmarshal(top["scripts"], &scripts)
	return scripts, err == nil
}

var packageOptions = optionSyntax{withValue: "-C -F --prefix --dir --cwd --filter --workspace", allowAfterOperands: true}

// followPackageManager follows a script that is run by npm, pnpm, yarn or bun.
func (g *gateFinder) followPackageManager(c call, from origin) {
	known := packageOptions
	if c.program() == "npm" {
		known.withValue += " -w" // In pnpm, -w takes no value.
	}
	line := known.parse(c.args())
	if len(line.operands) == 0 {
		return
	}
	dir := line.workDir(c.dir, "-C -w --prefix --dir --cwd --workspace")
	verb := line.operands[0]
	switch {
	case verb == "run" || verb == "run-script":
		if len(line.operands) > 1 {
			g.followPackageScripts(dir, line.operands[1], from)
		}
	case c.program() == "bun" && (verb == "test" || verb == "build"):
		return // These are built into Bun, which ignores scripts of the same name.
	case verb == "test" || verb == "t":
		// The manifest matters even without a test script, because adding one would change the result.
		g.add(g.findUpwards(dir, packageManifest))
		g.followPackageScripts(dir, "test", from)
	case c.program() != "npm" || verb == "start":
		g.followPackageScripts(dir, verb, from)
	}
}

// followPackageScripts follows the package's scripts whose names match pattern, along
// with their "pre" and "post" scripts.
func (g *gateFinder) followPackageScripts(dir, pattern string, from origin) {
	file := g.findUpwards(dir, packageManifest)
	text, _ := g.content(file)
	scripts, ok := parsePackageScripts([]byte(text))
	if !ok {
		// The package manager may read what we cannot, as Bun reads comments. The file
		// may then define the script, so it belongs in the gate.
		g.add(file)
	}
	for name := range scripts {
		key := ruleKey{file: file, rule: name, from: from}
		if !matchesWildcard(pattern, name) || !g.markVisited(key, path.Dir(file)) {
			continue
		}
		g.add(file)
		for _, stage := range []string{"pre" + name, name, "post" + name} {
			g.newWalker(path.Dir(file), from).walkScript(scripts[stage])
		}
	}
}

// taskRunner describes a program that reads its rules from one file.
type taskRunner struct {
	// files lists the default names of the rules file, separated by spaces.
	files string
	// fileOptions lists the options that name a different rules file.
	fileOptions string
}

// taskRunners is keyed by the program, followed by its verb if it needs one.
var taskRunners = map[string]taskRunner{
	"deno task":  {"deno.json deno.jsonc", "-c --config"},
	"invoke":     {"tasks.py", ""},
	"just":       {"justfile Justfile .justfile", "-f --justfile"},
	"mage":       {"magefile.go", ""},
	"mise run":   {"mise.toml .mise.toml", ""},
	"nox":        {"noxfile.py", "-f --noxfile"},
	"pre-commit": {".pre-commit-config.yaml", "-c --config"},
	"rake":       {"Rakefile rakefile Rakefile.rb", "-f --rakefile"},
	"task":       {"Taskfile.yml taskfile.yml Taskfile.yaml taskfile.yaml Taskfile.dist.yml Taskfile.dist.yaml", "-t --taskfile"},
	"tox":        {"tox.ini tox.toml", "-c --conf"},
}

// followTaskRunner adds the rules file that c reads, if c is a task runner. It does not
// parse the file's format, and instead tries each line as a command.
func (g *gateFinder) followTaskRunner(c call) {
	runner, ok := findRunner(c)
	if !ok {
		return
	}
	file := g.findUpwards(c.dir, strings.Fields(runner.files)...)
	args := optionSyntax{withValue: runner.fileOptions, allowAfterOperands: true}.parse(c.args())
	for _, name := range args.values(runner.fileOptions) {
		file = resolvePath(c.dir, name)
	}

	text, ok := g.add(file)
	if !ok || !g.markVisited(ruleKey{file: file}, path.Dir(file)) {
		return
	}
	for line := range strings.Lines(text) {
		g.newWalker(path.Dir(file), inScript).walkScript(extractCommand(line))
	}
}

func findRunner(c call) (taskRunner, bool) {
	names := []string{c.program()}
	args := c.args()
	if len(args) > 1 && args[0] == "-m" && strings.HasPrefix(c.program(), "python") {
		names = append(names, args[1])
	} else if len(args) > 0 {
		names = append(names, c.program()+" "+args[0])
	}
	for _, name := range names {
		if runner, ok := taskRunners[name]; ok {
			return runner, true
		}
	}
	return taskRunner{}, false
}

// extractCommand removes the YAML, TOML or similar syntax around a command on one line.
func extractCommand(line string) string {
	line = strings.TrimLeft(strings.TrimSpace(line), "@- ")
	if i := strings.IndexAny(line, ":="); i >= 0 {
		if slices.Contains([]string{"cmd", "commands", "run", "entry"}, strings.TrimSpace(line[:i])) {
			line = strings.TrimSpace(line[i+1:])
		}
	}
	isQuoted := len(line) > 1 && (line[0] == '"' || line[0] == '\'') && line[len(line)-1] == line[0]
	if isQuoted {
		return line[1 : len(line)-1]
	}
	return line
}
