package shell

import (
	"maps"
	"path"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"
)

// root stands for the repository's absolute path, so that absolute and
// relative paths resolve alike. No real path holds a NUL.
const root = "/\x00"

// maxScripts bounds the shells within one script, which eval can make endless.
const maxScripts = 1000

// maxTurns bounds the turns of its loops, which nesting multiplies.
const maxTurns = 1000

// call is one simple command that a script would run.
type call struct {
	// words has the program first. Expansions that are not known start with "$".
	words []string
	dir   string
	// examined is set when the script captures or compares the output.
	examined bool
}

func (c call) program() string { return path.Base(c.words[0]) }
func (c call) args() []string  { return c.words[1:] }

// walker reads a script from top to bottom, taking every branch, and keeps
// track of its directory and variables.
type walker struct {
	visit    func(call)
	dir      string
	vars     map[string]string
	examined bool
	// These count what this walker and all its forks have read.
	scripts, turns *int
}

func newWalker(dir string, visit func(call)) *walker {
	return &walker{visit: visit, dir: dir, vars: map[string]string{"HOME": "~"}, scripts: new(int), turns: new(int)}
}

// fork returns the walker of a subshell.
func (w *walker) fork() *walker {
	sub := *w
	sub.vars = maps.Clone(w.vars)
	return &sub
}

func (w *walker) script(text string) {
	*w.scripts++
	if *w.scripts > maxScripts {
		return
	}
	for _, language := range []syntax.LangVariant{syntax.LangBash, syntax.LangZsh} {
		if file, err := parse(text, language); err == nil {
			w.statements(file.Stmts)
			return
		}
	}
	w.walkUnparsable(text)
}

// walkUnparsable finds what it can in a script with a syntax error. Such a script
// still matters, because a shell runs the commands before the error, and may accept
// syntax that the parser does not.
func (w *walker) walkUnparsable(text string) {
	var beforeError []*syntax.Stmt
	for statement, err := range syntax.NewParser().StmtsSeq(strings.NewReader(text)) {
		if err != nil {
			break
		}
		beforeError = append(beforeError, statement)
	}
	w.fork().statements(beforeError)

	// To cover the rest, split the text at every separator and treat each piece as a command.
	isSeparator := func(r rune) bool { return strings.ContainsRune(";&|()\n", r) }
	for command := range strings.FieldsFuncSeq(text, isSeparator) {
		words := fields(command)
		for len(words) > 0 && syntax.IsKeyword(words[0]) && words[0] != "time" { // "time" is a wrapper with options.
			words = words[1:]
		}
		w.run(words)
	}
}

func (w *walker) statements(list []*syntax.Stmt) {
	for _, statement := range list {
		syntax.Walk(statement, w.node)
	}
}

// node reports whether the node's children are still to be walked.
func (w *walker) node(node syntax.Node) bool {
	switch node := node.(type) {
	case *syntax.Subshell:
		w.fork().statements(node.Stmts)
		return false
	case *syntax.CmdSubst:
		w.examine(node.Stmts...)
		return false
	case *syntax.BinaryCmd:
		if node.Op == syntax.Pipe && w.compares(node.Y) {
			w.examine(node.X)
			syntax.Walk(node.Y, w.node)
			return false
		}
	case *syntax.ForClause:
		if loop, ok := node.Loop.(*syntax.WordIter); ok && len(loop.Items) > 0 {
			w.loop(loop, node.Do)
			return false
		}
	case *syntax.Assign:
		if node.Name != nil && node.Value != nil {
			w.vars[node.Name.Value] = w.expand(node.Value)
		}
	case *syntax.Stmt:
		w.feed(node)
	case *syntax.CallExpr:
		w.run(w.words(node.Args))
	}
	return true
}

// loop walks a body for each item. Past the bound, the first stands for them all.
func (w *walker) loop(over *syntax.WordIter, body []*syntax.Stmt) {
	syntax.Walk(over, w.node)
	items := w.words(over.Items)
	if len(items) == 0 {
		items = []string{unknown}
	}
	for _, item := range items {
		w.vars[over.Name.Value] = item
		w.statements(body)
		*w.turns++
		if *w.turns > maxTurns {
			return
		}
	}
}

func (w *walker) examine(list ...*syntax.Stmt) {
	sub := w.fork()
	sub.examined = true
	sub.statements(list)
}

// simple returns a statement's words if it is a simple command.
func (w *walker) simple(statement *syntax.Stmt) []string {
	if command, ok := statement.Cmd.(*syntax.CallExpr); ok {
		return w.words(command.Args)
	}
	return nil
}

func (w *walker) compares(statement *syntax.Stmt) bool {
	words := w.simple(statement)
	return len(words) > 0 && slices.Contains([]string{"grep", "diff", "cmp"}, words[0])
}

// feed follows a script that is given to a shell as its input.
func (w *walker) feed(statement *syntax.Stmt) {
	if len(statement.Redirs) == 0 {
		return
	}
	words := w.simple(statement)
	if len(words) == 0 || !isShell(path.Base(words[0])) || len(shellOptions.parse(words[1:]).operands) > 0 {
		return
	}
	for _, redirect := range statement.Redirs {
		switch {
		case redirect.Hdoc != nil:
			w.fork().script(w.expandParts(redirect.Hdoc.Parts, true))
		case redirect.Op == syntax.WordHdoc:
			w.fork().script(w.expand(redirect.Word))
		case redirect.Op == syntax.RdrIn:
			w.run(append(slices.Clip(words), w.expand(redirect.Word)))
		}
	}
}

// run visits a command, and then whatever that command runs in turn.
func (w *walker) run(words []string) {
	for len(words) > 0 && isAssignment(words[0]) {
		words = words[1:]
	}
	if len(words) == 0 {
		return
	}
	c := call{words: words, dir: w.dir, examined: w.examined}
	w.visit(c)
	switch program := c.program(); {
	case program == "cd", program == "pushd":
		w.dir = destination(w.dir, c.args())
	case program == "eval":
		w.fork().script(strings.Join(c.args(), " "))
	case program == "find":
		w.runFound(c.args())
	case isShell(program):
		if line := shellOptions.parse(c.args()); line.has("-c") && len(line.operands) > 0 {
			w.fork().script(line.operands[0])
		}
	default:
		w.unwrap(c)
	}
}

// runFound follows the -exec actions of find.
func (w *walker) runFound(args []string) {
	for i := 0; i < len(args); i++ {
		if slices.Contains([]string{"-exec", "-execdir", "-ok", "-okdir"}, args[i]) {
			start := i + 1
			for i < len(args) && args[i] != ";" && args[i] != "+" {
				i++
			}
			w.run(args[start:i])
		}
	}
}

func isAssignment(word string) bool {
	name, _, ok := strings.Cut(word, "=")
	return ok && syntax.ValidName(name)
}

// destination returns where cd goes. It takes "cd -" to undo the only move.
func destination(dir string, args []string) string {
	switch operands := (options{}).parse(args).operands; {
	case len(operands) == 0:
		return "/"
	case operands[0] == "-":
		return root
	case strings.HasPrefix(operands[0], "$"):
		// An unknown variable most often names the project's root.
		_, rest, _ := strings.Cut(operands[0], "/")
		return path.Join(root, rest)
	default:
		return resolve(dir, operands[0])
	}
}

func resolve(dir, name string) string {
	if path.IsAbs(name) {
		return path.Clean(name)
	}
	return path.Join(dir, name)
}
