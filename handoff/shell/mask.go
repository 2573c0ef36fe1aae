package shell

import (
	"slices"

	"mvdan.cc/sh/v3/syntax"
)

// These commands succeed even when the command before them has failed.
var (
	passThroughFilters = []string{"cat", "cut", "head", "sed", "sort", "tail", "tee", "tr", "uniq", "wc"}
	alwaysSucceed      = []string{":", "date", "echo", "printf", "pwd", "sleep", "true"}
)

// MaskingSuffix returns the end of a command line, such as "| tail", if it makes the
// line succeed when the command before it has failed. Otherwise it returns "".
func MaskingSuffix(line string) string {
	file, err := parse(line, syntax.LangPOSIX)
	if err != nil || len(file.Stmts) == 0 {
		return ""
	}
	before := file.Stmts[:len(file.Stmts)-1]
	last := file.Stmts[len(file.Stmts)-1]
	// A line that runs set or exit is assumed to manage its own exit status.
	if slices.ContainsFunc(before, controlsExitStatus) {
		return ""
	}
	if name := succeedingName(last); len(before) > 0 && name != "" {
		return "; " + name
	}
	return maskingSuffixOf(last)
}

// maskingSuffixOf does the work of [MaskingSuffix] for one statement.
func maskingSuffixOf(s *syntax.Stmt) string {
	pair, ok := s.Cmd.(*syntax.BinaryCmd)
	switch {
	case s.Background:
		return "&"
	case !ok || s.Negated:
		return ""
	}

	name := programName(pair.Y)
	succeeding := succeedingName(pair.Y)
	switch {
	case pair.Op == syntax.Pipe && slices.Contains(passThroughFilters, name):
		return "| " + name
	case pair.Op == syntax.OrStmt && succeeding != "":
		return "|| " + succeeding
	case pair.Op == syntax.AndStmt && succeeding != "":
		return maskingSuffixOf(pair.X)
	case pair.Op == syntax.AndStmt:
		return maskingSuffixOf(pair.Y)
	}
	return ""
}

// succeedingName names a statement that always succeeds. It returns "" for any other.
func succeedingName(s *syntax.Stmt) string {
	words := wordsOf(s.Cmd)
	switch {
	case s.Negated || !succeeds(words):
		return ""
	case words[0] == "exit":
		return "exit 0"
	}
	return words[0]
}

// controlsExitStatus reports whether a statement runs set or exit anywhere.
func controlsExitStatus(s *syntax.Stmt) (found bool) {
	syntax.Walk(s, func(node syntax.Node) bool {
		if inner, ok := node.(*syntax.Stmt); ok {
			found = found || programName(inner) == "set" || programName(inner) == "exit"
		}
		return !found
	})
	return found
}

// programName returns the first word of a simple command, or "" if that word is not
// plain text.
func programName(s *syntax.Stmt) string {
	if call, ok := s.Cmd.(*syntax.CallExpr); ok && len(call.Args) > 0 && !s.Negated {
		return call.Args[0].Lit()
	}
	return ""
}
