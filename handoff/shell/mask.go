package shell

import (
	"slices"

	"mvdan.cc/sh/v3/syntax"
)

// These succeed whatever came before them.
var (
	filters = []string{"cat", "head", "tail", "tee"}
	fillers = []string{":", "echo", "printf", "true"}
)

// Mask returns the end of a command line, such as "| tail", if it makes the
// line succeed when the command before it has failed. Otherwise it returns "".
func Mask(line string) string {
	file, err := parse(line, syntax.LangPOSIX)
	if err != nil || len(file.Stmts) == 0 {
		return ""
	}
	before := file.Stmts[:len(file.Stmts)-1]
	last := file.Stmts[len(file.Stmts)-1]
	// A line that sets options or exits by itself has thought about its status.
	if slices.ContainsFunc(before, steers) {
		return ""
	}
	if name := program(last); len(before) > 0 && slices.Contains(fillers, name) {
		return "; " + name
	}
	return maskOf(last)
}

func maskOf(s *syntax.Stmt) string {
	pair, ok := s.Cmd.(*syntax.BinaryCmd)
	switch {
	case s.Background:
		return "&"
	case !ok || s.Negated:
		return ""
	}
	name := program(pair.Y)
	switch filler := slices.Contains(fillers, name); {
	case pair.Op == syntax.Pipe && slices.Contains(filters, name), pair.Op == syntax.OrStmt && filler:
		return pair.Op.String() + " " + name
	case pair.Op == syntax.AndStmt && filler:
		return maskOf(pair.X)
	case pair.Op == syntax.AndStmt:
		return maskOf(pair.Y)
	}
	return ""
}

// steers reports whether a statement runs set or exit anywhere.
func steers(s *syntax.Stmt) (found bool) {
	syntax.Walk(s, func(node syntax.Node) bool {
		if inner, ok := node.(*syntax.Stmt); ok {
			found = found || program(inner) == "set" || program(inner) == "exit"
		}
		return !found
	})
	return found
}

// program is the first word of a simple command, if that is plain text.
func program(s *syntax.Stmt) string {
	if call, ok := s.Cmd.(*syntax.CallExpr); ok && len(call.Args) > 0 && !s.Negated {
		return call.Args[0].Lit()
	}
	return ""
}
