package shell

import (
	"maps"
	"path"
	"slices"
	"strings"
	"sync"
)

// Gate returns the sorted repository paths of the files that decide what the
// commands do: the scripts that they execute, and the build rules behind them.
// The commands run at the repository's root. read returns a file's content, or
// false if there is no such file. list returns every path, and is called only
// if a script is named by a glob.
//
// Files that a command only reads are not in the gate. Nor is the program under
// test, which has to stay free to change. So of the scripts that a script runs,
// only those are followed that it sources, or whose name or folder speaks of
// testing, checking or building.
func Gate(commands []string, read func(path string) ([]byte, bool), list func() []string) []string {
	g := &gate{read: read, list: sync.OnceValue(list), contents: map[string]*string{}, files: map[string]bool{}, followed: map[visit][]string{}}
	for _, command := range commands {
		g.walker(root, inCheck).script(command)
	}
	return slices.Sorted(maps.Keys(g.files))
}

// origin is where a command was found, which says how likely it is that a file
// it executes is a judge and not the thing judged.
type origin int

const (
	inCheck  origin = iota // the check's own line
	inRecipe               // a build rule that the check names
	inScript               // anything deeper
)

// recipe is the origin of the commands in a build rule invoked from o.
func (o origin) recipe() origin { return max(o, inRecipe) }

// gate gathers files. Its methods take absolute paths under [root].
type gate struct {
	read func(string) ([]byte, bool)
	list func() []string
	// contents caches read, with nil for a missing file.
	contents map[string]*string
	files    map[string]bool
	// followed lists the directories from which each visit was made.
	followed map[visit][]string
}

// visit identifies the reading of a file, or of one rule in it.
type visit struct {
	file, rule string
	from       origin
}

// first reports whether v is yet to be made from dir. Scripts that call each
// other end here, even if they change directory every time.
func (g *gate) first(v visit, dir string) bool {
	const maxDirs = 16
	if dirs := g.followed[v]; len(dirs) == maxDirs || slices.Contains(dirs, dir) {
		return false
	}
	g.followed[v] = append(g.followed[v], dir)
	return true
}

func (g *gate) content(file string) (string, bool) {
	name, inside := strings.CutPrefix(file, root+"/")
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
func (g *gate) add(file string) (string, bool) {
	text, ok := g.content(file)
	if ok {
		g.files[strings.TrimPrefix(file, root+"/")] = true
	}
	return text, ok
}

// nearest returns the first of names that exists in dir or the closest folder
// above it, or "".
func (g *gate) nearest(dir string, names ...string) string {
	for ; strings.HasPrefix(dir, root); dir = path.Dir(dir) {
		for _, name := range names {
			if _, ok := g.content(path.Join(dir, name)); ok {
				return path.Join(dir, name)
			}
		}
	}
	return ""
}

func (g *gate) walker(dir string, from origin) *walker {
	return newWalker(dir, func(c call) { g.command(c, from) })
}

func (g *gate) command(c call, from origin) {
	if c.words[0] == "." || c.words[0] == "source" {
		if len(c.args()) > 0 {
			for _, file := range g.glob(resolve(c.dir, c.args()[0])) {
				g.script(file, c.dir, true)
			}
		}
		return
	}
	if strings.Contains(c.words[0], "/") {
		g.execute(c, c.words[0], from)
	}
	switch program := c.program(); program {
	case "make", "gmake":
		g.make(c, from.recipe())
	case "npm", "pnpm", "yarn", "bun":
		g.packageScript(c, from.recipe())
	case "npm-run-all", "run-s", "run-p":
		for _, name := range (options{anywhere: true}).parse(c.args()).operands {
			g.runScripts(c.dir, name, from.recipe())
		}
	default:
		g.taskRunner(c)
	}
	if file := interpreted(c); file != "" {
		g.execute(c, file, from)
	}
}

// execute considers a file that c runs.
func (g *gate) execute(c call, name string, from origin) {
	for _, file := range g.glob(resolve(c.dir, name)) {
		if from == inCheck || from == inRecipe && !c.examined || speaksOfChecking(file) {
			g.script(file, c.dir, name != c.words[0] && isShell(c.program()))
		}
	}
}

// glob returns a name, and the files that it matches if it is a pattern.
func (g *gate) glob(pattern string) []string {
	files := []string{pattern}
	if !strings.ContainsAny(pattern, "*?[") {
		return files
	}
	for _, name := range g.list() {
		if matched, _ := path.Match(pattern, root+"/"+name); matched { // A bad pattern matches nothing.
			files = append(files, root+"/"+name)
		}
	}
	return files
}

// script adds a file, and follows it if it is given to a shell or reads as a
// shell script.
func (g *gate) script(file, dir string, byShell bool) {
	text, ok := g.add(file)
	if !ok || !byShell && !isShellScript(file, text) || !g.first(visit{file: file}, dir) {
		return
	}
	w := g.walker(dir, inScript)
	w.vars["0"] = file
	w.vars["BASH_SOURCE"] = file
	w.script(text)
}

func isShellScript(file, text string) bool {
	if line, ok := strings.CutPrefix(text, "#!"); ok {
		line, _, _ = strings.Cut(line, "\n")
		return slices.ContainsFunc(strings.Fields(line), func(word string) bool { return isShell(path.Base(word)) })
	}
	return slices.Contains([]string{"", ".sh", ".bash"}, path.Ext(file)) && !strings.Contains(text, "\x00")
}
