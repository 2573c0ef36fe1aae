package shell

import (
	"slices"

	"mvdan.cc/sh/v3/syntax"
)

// Sequence returns the simple commands that a line runs one after another, as they were
// written. It leaves out their redirections, and whatever reads their output through a pipe.
// It returns nil for a line with a loop, a condition, a background job or a command substitution.
func Sequence(line string) []string {
	file, err := parse(line, syntax.LangBash)
	if err != nil {
		return nil
	}
	var commands []string
	var add func(*syntax.Stmt) bool
	add = func(s *syntax.Stmt) bool {
		if s.Background || s.Negated {
			return false
		}
		switch cmd := s.Cmd.(type) {
		case *syntax.BinaryCmd:
			return add(cmd.X) && (cmd.Op != syntax.AndStmt || add(cmd.Y))
		case *syntax.CallExpr, *syntax.DeclClause:
			commands = append(commands, line[cmd.Pos().Offset():cmd.End().Offset()])
			return !substitutesCommand(cmd)
		}
		return false
	}
	if slices.ContainsFunc(file.Stmts, func(s *syntax.Stmt) bool { return !add(s) }) {
		return nil
	}
	return commands
}

func substitutesCommand(cmd syntax.Command) (found bool) {
	syntax.Walk(cmd, func(node syntax.Node) bool {
		switch node.(type) {
		case *syntax.CmdSubst, *syntax.ProcSubst:
			found = true
		}
		return !found
	})
	return found
}
