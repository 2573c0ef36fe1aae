package shell

import (
	"maps"
	"path"
	"slices"
	"strings"
	"sync"
)

// GateFiles returns the sorted repository paths of the files that decide what the commands
// do. These are the scripts that the commands execute, and the build rules that they
// use. The commands run at the repository's root.
//
// read returns a file's content, or false if there is no such file. list returns every
// path, and is called only if a script is named by a glob. Neither can report an error
// to Gate, so the caller must record any error and then discard the result.
//
// Files that a command only reads are not in the gate. Neither is the program under
// test, because the agent must be free to change it. So when a script runs another
// script, Gate includes the second only if it is sourced, or if its name or folder
// suggests testing, checking or building.
func GateFiles(commands []string, read func(path string) ([]byte, bool), list func() []string) []string {
	return slices.Sorted(maps.Keys(findGate(commands, read, list).files))
}

// Programs returns those of the [GateFiles] that could be the program under test. They are the scripts
// that the commands run, unless a script's name or folder suggests testing, checking or building,
// or another kind of judging.
func Programs(commands []string, read func(path string) ([]byte, bool), list func() []string) []string {
	return slices.Sorted(maps.Keys(findGate(commands, read, list).programs))
}

// Judges returns the scripts that the commands run without looking at their output. Such a
// script's exit status is the verdict, so it could be made to pass by emptying it.
func Judges(commands []string, read func(path string) ([]byte, bool), list func() []string) []string {
	return slices.Sorted(maps.Keys(findGate(commands, read, list).judges))
}

func findGate(commands []string, read func(path string) ([]byte, bool), list func() []string) *gateFinder {
	g := &gateFinder{
		read:        read,
		list:        sync.OnceValue(list),
		contents:    map[string]*string{},
		files:       map[string]bool{},
		programs:    map[string]bool{},
		judges:      map[string]bool{},
		visitedFrom: map[ruleKey][]string{},
	}
	for _, command := range commands {
		g.newWalker(repoRoot, inCheck).walkScript(command)
	}
	return g
}

// origin says where a command was found. The deeper that is, the more likely it is that
// the command runs the program under test instead of a part of the check.
type origin int

const (
	inCheck  origin = iota // The command is in the check's own command line.
	inRecipe               // The command is in a build rule that the check names.
	inScript               // The command is in a script, at any depth.
)

// forRecipe returns the origin of the commands in a build rule that is invoked from o.
func (o origin) forRecipe() origin { return max(o, inRecipe) }

// gateFinder collects the files of the gate. Its methods take absolute paths under
// [repoRoot].
type gateFinder struct {
	read func(string) ([]byte, bool)
	list func() []string
	// contents caches read, with nil for a missing file.
	contents map[string]*string
	files    map[string]bool
	programs map[string]bool // the files that [Programs] returns
	judges   map[string]bool // the files that [Judges] returns
	// visitedFrom lists the directories from which each file or rule was followed.
	visitedFrom map[ruleKey][]string
}

// ruleKey identifies a file, or one rule in a file, that has been followed.
type ruleKey struct {
	file, rule string
	from       origin
}

// markVisited records that key is being followed from dir, and reports whether that is
// new. It stops scripts that call each other from recursing forever, even if they change
// directory each time.
func (g *gateFinder) markVisited(key ruleKey, dir string) bool {
	const maxDirs = 16
	dirs := g.visitedFrom[key]
	if len(dirs) == maxDirs || slices.Contains(dirs, dir) {
		return false
	}
	g.visitedFrom[key] = append(dirs, dir)
	return true
}

// content returns a file's text, or false if the file is missing or outside the
// repository.
func (g *gateFinder) content(file string) (string, bool) {
	name, inside := strings.CutPrefix(file, repoRoot+"/")
	if !inside {
		return "", false
	}
	text, cached := g.contents[name]
	if !cached {
		if content, ok := g.read(name); ok {
			text = new(string(content))
		}
		g.contents[name] = text
	}
	if text == nil {
		return "", false
	}
	return *text, true
}

// add puts a file in the gate if it exists, and returns its content.
func (g *gateFinder) add(file string) (string, bool) {
	text, ok := g.content(file)
	if ok {
		g.files[strings.TrimPrefix(file, repoRoot+"/")] = true
	}
	return text, ok
}

// findUpwards returns the path of the first of names that exists in dir or in the
// closest folder above it. It returns "" if there is none.
func (g *gateFinder) findUpwards(dir string, names ...string) string {
	for ; strings.HasPrefix(dir, repoRoot); dir = path.Dir(dir) {
		for _, name := range names {
			if _, ok := g.content(path.Join(dir, name)); ok {
				return path.Join(dir, name)
			}
		}
	}
	return ""
}

func (g *gateFinder) newWalker(dir string, from origin) *walker {
	return newWalker(dir, func(c call) { g.followCommand(c, from) })
}

// followCommand adds the files that c sources, executes or takes rules from.
func (g *gateFinder) followCommand(c call, from origin) {
	if c.words[0] == "." || c.words[0] == "source" {
		if len(c.args()) > 0 {
			for _, file := range g.glob(resolvePath(c.dir, c.args()[0])) {
				g.followScript(file, c.dir, true)
			}
		}
		return
	}
	if strings.Contains(c.words[0], "/") {
		g.followExecuted(c, c.words[0], from)
	}

	switch c.program() {
	case "make", "gmake":
		g.followMake(c, from.forRecipe())
	case "npm", "pnpm", "yarn", "bun":
		g.followPackageManager(c, from.forRecipe())
	case "npm-run-all", "run-s", "run-p":
		for _, name := range (optionSyntax{allowAfterOperands: true}).parse(c.args()).operands {
			g.followPackageScripts(c.dir, name, from.forRecipe())
		}
	default:
		g.followTaskRunner(c)
	}
	if file := interpretedFile(c); file != "" {
		g.followExecuted(c, file, from)
	}
}

// followExecuted adds a file that c runs, unless the file is probably the program under
// test.
func (g *gateFinder) followExecuted(c call, name string, from origin) {
	// When a recipe checks a program's output, that program is the one under test.
	isPartOfCheck := from == inCheck || (from == inRecipe && !c.isOutputChecked)
	byShell := name != c.words[0] && isShell(c.program())
	for _, file := range g.glob(resolvePath(c.dir, name)) {
		if isPartOfCheck || hasCheckLikeName(file) {
			g.followScript(file, c.dir, byShell)
		}
		name := strings.TrimPrefix(file, repoRoot+"/")
		if g.files[name] && !hasCheckLikeName(name) && !hasWord(name, judgingWords) && !IsTest(name) {
			g.programs[name] = true
		}
		if g.files[name] && isPartOfCheck && !c.isOutputChecked {
			g.judges[name] = true
		}
	}
}

// glob returns the pattern itself and, if it contains wildcards, the files that match
// it.
func (g *gateFinder) glob(pattern string) []string {
	files := []string{pattern}
	if !strings.ContainsAny(pattern, "*?[") {
		return files
	}
	for _, name := range g.list() {
		if matched, _ := path.Match(pattern, repoRoot+"/"+name); matched { // A bad pattern matches nothing.
			files = append(files, repoRoot+"/"+name)
		}
	}
	return files
}

// followScript adds a file. If the file is run by a shell or looks like a shell script,
// followScript also follows the commands in it.
func (g *gateFinder) followScript(file, dir string, byShell bool) {
	text, ok := g.add(file)
	if !ok {
		return
	}
	isScript := byShell || isShellScript(file, text)
	if !isScript || !g.markVisited(ruleKey{file: file}, dir) {
		return
	}

	w := g.newWalker(dir, inScript)
	w.vars["0"] = file
	w.vars["BASH_SOURCE"] = file
	w.walkScript(text)
}

// isShellScript decides by the "#!" line or, if there is none, by the file's extension.
func isShellScript(file, text string) bool {
	if line, ok := strings.CutPrefix(text, "#!"); ok {
		line, _, _ = strings.Cut(line, "\n")
		return slices.ContainsFunc(strings.Fields(line), func(word string) bool { return isShell(path.Base(word)) })
	}
	return slices.Contains([]string{"", ".sh", ".bash"}, path.Ext(file)) && !strings.Contains(text, "\x00")
}
