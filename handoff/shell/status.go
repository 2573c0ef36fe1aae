package shell

import (
	"path"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"
)

// Commands returns the words of each simple command that a line would run. In
// place of a wrapper, such as timeout or `sh -c`, it gives the command inside.
func Commands(line string) [][]string {
	var commands [][]string
	newWalker(repoRoot, func(c call) {
		if !c.onlyRunsAnother() {
			commands = append(commands, c.words)
		}
	}).walkScript(line)
	return commands
}

// Folders returns the folder in which a line that begins in dir would run each call of these programs.
func Folders(line, dir string, programs ...string) []string {
	var folders []string
	newWalker(dir, func(c call) {
		if slices.Contains(programs, c.program()) {
			folders = append(folders, strings.Replace(c.dir, repoRoot, dir, 1))
		}
	}).walkScript(line)
	return folders
}

func (c call) onlyRunsAnother() bool {
	_, isWrapper := wrappers[c.program()]
	if !isWrapper && len(c.args()) > 0 {
		_, isWrapper = wrappers[c.program()+" "+c.args()[0]]
	}
	return isWrapper || c.inlineScript() != ""
}

// inlineScript returns the script of a command such as `sh -c SCRIPT`, or "".
func (c call) inlineScript() string {
	if !isShell(c.program()) {
		return ""
	}
	if line := shellOptions.parse(c.args()); line.has("-c") && len(line.operands) > 0 {
		return line.operands[0]
	}
	return ""
}

const utilities = " : [ awk cat cd cmp cp cut diff echo egrep exit export false git grep head jq ls mkdir mv printf " +
	"pwd rg rm sed set sleep sort tail tee test touch tr true uniq unset wc "

// IsUtility reports whether a program only handles files or text, and so runs no tests.
func IsUtility(program string) bool {
	// A path such as ./test is the project's own script.
	isSystemPath := program == path.Base(program) || strings.HasPrefix(program, "/usr/bin/") || strings.HasPrefix(program, "/bin/")
	return isSystemPath && strings.Contains(utilities, " "+path.Base(program)+" ")
}

// anyNode reports whether matches is true of a node of the line, or of a script that the line gives to `sh -c`.
func anyNode(line string, matches func(syntax.Node) bool) bool {
	scripts := []string{line}
	newWalker(repoRoot, func(c call) {
		if script := c.inlineScript(); script != "" {
			scripts = append(scripts, script)
		}
	}).walkScript(line)

	return slices.ContainsFunc(scripts, func(script string) bool {
		file, err := parse(script, syntax.LangBash)
		return err == nil && contains(file, matches)
	})
}

func contains(root syntax.Node, matches func(syntax.Node) bool) (found bool) {
	syntax.Walk(root, func(node syntax.Node) bool {
		found = found || (node != nil && matches(node))
		return !found
	})
	return found
}

// ReadsOwnOutput reports whether a line pipes, captures or redirects what one of its programs prints.
func ReadsOwnOutput(line string) bool {
	return anyNode(line, func(node syntax.Node) bool {
		switch node := node.(type) {
		case *syntax.BinaryCmd:
			return isPipe(node) && runsProgram(node.X) && programName(node.Y) != "xargs"
		case *syntax.CmdSubst:
			// `go test $(go list ./...)` captures only a list of packages.
			return contains(node, func(inner syntax.Node) bool {
				command, ok := inner.(*syntax.CallExpr)
				return ok && runsProgram(command) && !isGoList(command)
			})
		case *syntax.Stmt:
			return runsProgram(node) && slices.ContainsFunc(node.Redirs, redirectsOutput)
		}
		return false
	})
}

func isPipe(pair *syntax.BinaryCmd) bool { return pair.Op == syntax.Pipe || pair.Op == syntax.PipeAll }

func isGoList(command *syntax.CallExpr) bool {
	return len(command.Args) > 1 && command.Args[0].Lit() == "go" && command.Args[1].Lit() == "list"
}

func redirectsOutput(r *syntax.Redirect) bool {
	toFile := r.Op == syntax.RdrOut || r.Op == syntax.AppOut || r.Op == syntax.RdrAll
	return toFile && (r.N == nil || r.N.Value == "1")
}

// runsProgram reports whether a node runs anything that could be a test runner.
func runsProgram(root syntax.Node) bool {
	return contains(root, func(node syntax.Node) bool {
		command, ok := node.(*syntax.CallExpr)
		return ok && len(command.Args) > 0 && !IsUtility(command.Args[0].Lit()) && !isGoList(command)
	})
}

// ExpectsFailure reports whether a line is written to succeed because a program
// in it fails, as `! pytest` and `pytest; test $? -eq 1` are.
func ExpectsFailure(line string) bool {
	conditions := map[*syntax.Stmt]bool{}
	return anyNode(line, func(node syntax.Node) bool {
		switch node := node.(type) {
		case *syntax.IfClause:
			for _, condition := range node.Cond {
				conditions[condition] = true
			}
			isPlain := len(node.Cond) == 1 && !node.Cond[0].Negated && runsProgram(node.Cond[0])
			return isPlain && len(node.Then) > 0 && alwaysFails(node.Then[len(node.Then)-1])
		case *syntax.Stmt:
			return node.Negated && !conditions[node] && runsProgram(node) && !endsInSearch(node)
		case *syntax.BinaryCmd:
			failsOnSuccess := node.Op == syntax.AndStmt && alwaysFails(node.Y)
			return runsProgram(node.X) && (failsOnSuccess || (isPipe(node) && searchesForFailure(node.Y)))
		case *syntax.CallExpr:
			return strings.Contains(line, "$?") && wantsErrorStatus(node)
		}
		return false
	})
}

// wordsOf returns the words of a simple command as they were written, without their quotes.
func wordsOf(command syntax.Command) []string {
	simple, ok := command.(*syntax.CallExpr)
	if !ok {
		return nil
	}
	var words []string
	for _, arg := range simple.Args {
		var text strings.Builder
		_ = syntax.NewPrinter().Print(&text, arg) // A strings.Builder never fails.
		words = append(words, strings.Trim(text.String(), `"'`))
	}
	return words
}

func alwaysFails(s *syntax.Stmt) bool {
	if block, ok := s.Cmd.(*syntax.Block); ok && len(block.Stmts) > 0 {
		return alwaysFails(block.Stmts[len(block.Stmts)-1])
	}
	words := wordsOf(s.Cmd)
	isErrorExit := len(words) == 2 && words[0] == "exit" && words[1] != "0" && !strings.HasPrefix(words[1], "$")
	return isErrorExit || slices.Equal(words, []string{"false"})
}

// endsInSearch reports whether a statement is a pipe into grep. Negated, it asks that some text be absent.
func endsInSearch(s *syntax.Stmt) bool {
	pair, ok := s.Cmd.(*syntax.BinaryCmd)
	return ok && isPipe(pair) && programName(pair.Y) == "grep"
}

// searchesForFailure reports whether a statement is a grep that succeeds only if it is given a failure.
func searchesForFailure(s *syntax.Stmt) bool {
	words := wordsOf(s.Cmd)
	if len(words) == 0 || words[0] != "grep" {
		return false
	}
	text := strings.ToLower(strings.Join(words[1:], " "))
	hasAlternative := strings.Contains(text, "|") || strings.Count(text, "-e ") > 1
	isInverted := slices.ContainsFunc(words, func(word string) bool {
		return strings.HasPrefix(word, "-") && !strings.HasPrefix(word, "--- ") && strings.Contains(word, "v")
	})
	return !hasAlternative && !isInverted && (strings.Contains(text, "fail") || strings.Contains(text, "not ok"))
}

// wantsErrorStatus reports whether a command compares a saved exit status with an error.
func wantsErrorStatus(command *syntax.CallExpr) bool {
	words := wordsOf(command)
	if len(words) < 4 || (words[0] != "test" && words[0] != "[") || !strings.HasPrefix(words[1], "$") {
		return false
	}
	isEqual := words[2] == "-eq" || words[2] == "="
	return isEqual != (words[3] == "0")
}

// CannotFail reports whether a line runs only commands that always succeed, such as `true` or `echo ok`.
func CannotFail(line string) bool {
	file, err := parse(line, syntax.LangPOSIX)
	if err != nil || contains(file, isNegated) {
		return false
	}
	commands := Commands(line)
	return len(commands) > 0 && !slices.ContainsFunc(commands, func(words []string) bool { return !succeeds(words) })
}

func isNegated(node syntax.Node) bool {
	s, ok := node.(*syntax.Stmt)
	return ok && s.Negated
}

// succeeds reports whether a simple command exits 0 whatever the state of the work.
func succeeds(words []string) bool {
	if len(words) == 0 {
		return false
	}
	program := strings.TrimPrefix(strings.TrimPrefix(words[0], "/usr"), "/bin/")
	return slices.Contains(alwaysSucceed, program) || slices.Equal(words, []string{"exit", "0"})
}
