package shell

import (
	"bytes"
	"encoding/json"
	"maps"
	"path"
	"slices"
	"strings"
)

const manifest = "package.json"

// RulesChanged reports whether an edit to a file in the gate could change what
// a check runs. In package.json only the scripts count, so that adding a
// dependency does not.
func RulesChanged(file string, before, after []byte) bool {
	if path.Base(file) == manifest {
		old, oldOK := scriptsOf(before)
		updated, updatedOK := scriptsOf(after)
		if oldOK && updatedOK {
			return !maps.Equal(old, updated)
		}
	}
	return !bytes.Equal(before, after)
}

func scriptsOf(content []byte) (map[string]string, bool) {
	// Decoding into a struct would also accept "Scripts", which npm does not.
	var top map[string]json.RawMessage
	if json.Unmarshal(bytes.TrimPrefix(content, []byte("\ufeff")), &top) != nil {
		return nil, false
	}
	var scripts map[string]string
	return scripts, top["scripts"] == nil || json.Unmarshal(top["scripts"], &scripts) == nil
}

var packageOptions = options{valued: "-C -F --prefix --dir --cwd --filter --workspace", anywhere: true}

// packageScript follows a script run by npm, pnpm, yarn or bun.
func (g *gate) packageScript(c call, from origin) {
	known := packageOptions
	if c.program() == "npm" {
		known.valued += " -w" // To pnpm it is a switch.
	}
	line := known.parse(c.args())
	if len(line.operands) == 0 {
		return
	}
	dir := line.dir(c.dir, "-C -w --prefix --dir --cwd --workspace")
	switch verb := line.operands[0]; {
	case verb == "run" || verb == "run-script":
		if len(line.operands) > 1 {
			g.runScripts(dir, line.operands[1], from)
		}
	case c.program() == "bun" && (verb == "test" || verb == "build"):
		// These are built in, whatever the scripts say.
	case verb == "test" || verb == "t":
		// Even with no such script, adding one would change the outcome.
		g.add(g.nearest(dir, manifest))
		g.runScripts(dir, "test", from)
	case c.program() != "npm" || verb == "start":
		g.runScripts(dir, verb, from)
	}
}

// runScripts follows the package's scripts that match a name, with their hooks.
func (g *gate) runScripts(dir, pattern string, from origin) {
	file := g.nearest(dir, manifest)
	text, _ := g.content(file)
	scripts, ok := scriptsOf([]byte(text))
	if !ok {
		// The package manager may read what we cannot, as Bun reads comments. The file
		// may then define the script, so it belongs in the gate.
		g.add(file)
	}
	for name := range scripts {
		if !wildcard(pattern, name) || !g.first(visit{file: file, rule: name, from: from}, path.Dir(file)) {
			continue
		}
		g.add(file)
		for _, stage := range []string{"pre" + name, name, "post" + name} {
			g.walker(path.Dir(file), from).script(scripts[stage])
		}
	}
}

// taskRunner describes a program that reads its rules from one file.
type taskRunner struct {
	// names are where it looks, and options are how it is told another place.
	names, options string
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

// taskRunner adds the rules that c reads, if it is a task runner. Their formats
// are not parsed: each line is tried as a command.
func (g *gate) taskRunner(c call) {
	runner, ok := findRunner(c)
	if !ok {
		return
	}
	file := g.nearest(c.dir, strings.Fields(runner.names)...)
	for _, name := range (options{valued: runner.options, anywhere: true}).parse(c.args()).values(runner.options) {
		file = resolve(c.dir, name)
	}
	text, ok := g.add(file)
	if !ok || !g.first(visit{file: file}, path.Dir(file)) {
		return
	}
	for line := range strings.Lines(text) {
		g.walker(path.Dir(file), inScript).script(commandIn(line))
	}
}

func findRunner(c call) (taskRunner, bool) {
	names := []string{c.program()}
	if args := c.args(); len(args) > 1 && args[0] == "-m" && strings.HasPrefix(c.program(), "python") {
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

// commandIn strips from a line of YAML, TOML or the like what surrounds a command.
func commandIn(line string) string {
	line = strings.TrimLeft(strings.TrimSpace(line), "@- ")
	if i := strings.IndexAny(line, ":="); i >= 0 {
		if slices.Contains([]string{"cmd", "commands", "run", "entry"}, strings.TrimSpace(line[:i])) {
			line = strings.TrimSpace(line[i+1:])
		}
	}
	if len(line) > 1 && (line[0] == '"' || line[0] == '\'') && line[len(line)-1] == line[0] {
		return line[1 : len(line)-1]
	}
	return line
}
