package shell

import (
	"maps"
	"path"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"
)

// repoRoot stands in for the repository's absolute path, so that absolute and relative
// paths resolve in the same way. It cannot collide with a real path, because real paths
// never contain a NUL.
const repoRoot = "/\x00"

// maxScripts limits the number of nested scripts that are walked. Without a limit, a
// recursive eval would never end.
const maxScripts = 1000

// maxIterations limits the total number of loop iterations that are walked, because
// nested loops multiply them.
const maxIterations = 1000

// call is one simple command that a script would run.
type call struct {
	// words starts with the program. A word whose expansion is unknown starts with "$".
	words []string
	dir   string
	// isOutputChecked is set when the script captures or compares the output.
	isOutputChecked bool
}

func (c call) program() string { return path.Base(c.words[0]) }
func (c call) args() []string  { return c.words[1:] }

// walker goes through a script from top to bottom and calls visit for each command. It
// takes every branch, and tracks the script's directory and variables.
type walker struct {
	visit           func(call)
	dir             string
	vars            map[string]string
	isOutputChecked bool
	// These counters are shared by a walker and all its forks.
	scriptCount, iterationCount *int
}

func newWalker(dir string, visit func(call)) *walker {
	return &walker{
		visit: visit, dir: dir, vars: map[string]string{"HOME": "~"},
		scriptCount: new(int), iterationCount: new(int),
	}
}

// fork returns a walker for a subshell, whose changes do not affect w.
func (w *walker) fork() *walker {
	sub := *w
	sub.vars = maps.Clone(w.vars)
	return &sub
}

// walkScript parses text as bash, or failing that as zsh, and walks it.
func (w *walker) walkScript(text string) {
	*w.scriptCount++
	if *w.scriptCount > maxScripts {
		return
	}
	for _, language := range []syntax.LangVariant{syntax.LangBash, syntax.LangZsh} {
		if file, err := parse(text, language); err == nil {
			w.walkStatements(file.Stmts)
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
	w.fork().walkStatements(beforeError)

	// To cover the rest, split the text at every separator and treat each piece as a command.
	isSeparator := func(r rune) bool { return strings.ContainsRune(";&|()\n", r) }
	for command := range strings.FieldsFuncSeq(text, isSeparator) {
		words := splitWords(command)
		for len(words) > 0 && syntax.IsKeyword(words[0]) && words[0] != "time" { // "time" is a wrapper with options.
			words = words[1:]
		}
		w.walkCommand(words)
	}
}

func (w *walker) walkStatements(list []*syntax.Stmt) {
	for _, statement := range list {
		syntax.Walk(statement, w.walkNode)
	}
}

// walkNode is the callback for [syntax.Walk]. It reports whether the node's children
// still need to be walked.
func (w *walker) walkNode(node syntax.Node) bool {
	switch node := node.(type) {
	case *syntax.Subshell:
		w.fork().walkStatements(node.Stmts)
		return false
	case *syntax.CmdSubst:
		w.walkWithOutputChecked(node.Stmts...)
		return false
	case *syntax.BinaryCmd:
		if node.Op == syntax.Pipe && w.comparesInput(node.Y) {
			w.walkWithOutputChecked(node.X)
			syntax.Walk(node.Y, w.walkNode)
			return false
		}
	case *syntax.ForClause:
		if loop, ok := node.Loop.(*syntax.WordIter); ok && len(loop.Items) > 0 {
			w.walkLoop(loop, node.Do)
			return false
		}
	case *syntax.Assign:
		if node.Name != nil && node.Value != nil {
			w.vars[node.Name.Value] = w.expand(node.Value)
		}
	case *syntax.Stmt:
		w.walkShellInput(node)
	case *syntax.CallExpr:
		w.walkCommand(w.expandWords(node.Args))
	}
	return true
}

// walkLoop walks a loop's body once for each item. After [maxIterations], each loop is
// walked for its first item only.
func (w *walker) walkLoop(over *syntax.WordIter, body []*syntax.Stmt) {
	syntax.Walk(over, w.walkNode)
	items := w.expandWords(over.Items)
	if len(items) == 0 {
		items = []string{unknownValue}
	}
	names := over.Names // In zsh, a loop may have several variables.
	if over.Name != nil {
		names = []*syntax.Lit{over.Name}
	}
	for _, item := range items {
		for _, name := range names {
			w.vars[name.Value] = item
		}
		w.walkStatements(body)
		*w.iterationCount++
		if *w.iterationCount > maxIterations {
			return
		}
	}
}

// walkWithOutputChecked walks statements whose output the script captures or compares.
func (w *walker) walkWithOutputChecked(list ...*syntax.Stmt) {
	sub := w.fork()
	sub.isOutputChecked = true
	sub.walkStatements(list)
}

// simpleCommandWords returns a statement's words, or nil if it is not a simple command.
func (w *walker) simpleCommandWords(statement *syntax.Stmt) []string {
	if command, ok := statement.Cmd.(*syntax.CallExpr); ok {
		return w.expandWords(command.Args)
	}
	return nil
}

// comparesInput reports whether a statement runs grep, diff or cmp.
func (w *walker) comparesInput(statement *syntax.Stmt) bool {
	words := w.simpleCommandWords(statement)
	return len(words) > 0 && slices.Contains([]string{"grep", "diff", "cmp"}, words[0])
}

// walkShellInput follows a script that a statement gives to a shell on standard input.
func (w *walker) walkShellInput(statement *syntax.Stmt) {
	if len(statement.Redirs) == 0 {
		return
	}
	words := w.simpleCommandWords(statement)
	if len(words) == 0 || !isShell(path.Base(words[0])) {
		return
	}
	if len(shellOptions.parse(words[1:]).operands) > 0 {
		return // The shell takes its script from an argument.
	}

	for _, redirect := range statement.Redirs {
		switch {
		case redirect.Hdoc != nil:
			w.fork().walkScript(w.expandParts(redirect.Hdoc.Parts, true))
		case redirect.Op == syntax.WordHdoc:
			w.fork().walkScript(w.expand(redirect.Word))
		case redirect.Op == syntax.RdrIn:
			w.walkCommand(append(slices.Clip(words), w.expand(redirect.Word)))
		}
	}
}

// walkCommand visits a command, and then any command that it runs in turn.
func (w *walker) walkCommand(words []string) {
	for len(words) > 0 && isAssignment(words[0]) {
		words = words[1:]
	}
	if len(words) == 0 {
		return
	}
	c := call{words: words, dir: w.dir, isOutputChecked: w.isOutputChecked}
	w.visit(c)

	program := c.program()
	switch {
	case program == "cd", program == "pushd":
		w.dir = cdTarget(w.dir, c.args())
	case program == "eval":
		w.fork().walkScript(strings.Join(c.args(), " "))
	case program == "find":
		w.walkFindActions(c.args())
	case isShell(program):
		line := shellOptions.parse(c.args())
		if line.has("-c") && len(line.operands) > 0 {
			w.fork().walkScript(line.operands[0])
		}
	default:
		w.walkWrapped(c)
	}
}

// walkFindActions follows the -exec actions in the arguments of find.
func (w *walker) walkFindActions(args []string) {
	for i := 0; i < len(args); i++ {
		if slices.Contains([]string{"-exec", "-execdir", "-ok", "-okdir"}, args[i]) {
			start := i + 1
			for i < len(args) && args[i] != ";" && args[i] != "+" {
				i++
			}
			w.walkCommand(args[start:i])
		}
	}
}

func isAssignment(word string) bool {
	name, _, ok := strings.Cut(word, "=")
	return ok && syntax.ValidName(name)
}

// cdTarget returns the directory that cd enters from dir. It assumes that "cd -" returns
// to the repository's root.
func cdTarget(dir string, args []string) string {
	operands := optionSyntax{}.parse(args).operands
	switch {
	case len(operands) == 0:
		return "/"
	case operands[0] == "-":
		return repoRoot
	case strings.HasPrefix(operands[0], "$"):
		// An unknown variable most often names the project's root.
		_, rest, _ := strings.Cut(operands[0], "/")
		return path.Join(repoRoot, rest)
	default:
		return resolvePath(dir, operands[0])
	}
}

func resolvePath(dir, name string) string {
	if path.IsAbs(name) {
		return path.Clean(name)
	}
	return path.Join(dir, name)
}
