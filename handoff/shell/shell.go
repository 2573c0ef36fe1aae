// Package shell analyses command lines without running them. It quotes and validates
// them, matches them against denied commands, and finds the files that decide
// whether a check passes.
//
// Static analysis cannot predict everything that a shell computes at run time. The
// results guard against mistakes, but do not stop someone who sets out to evade them.
package shell

import (
	"strings"

	"mvdan.cc/sh/v3/syntax"

	"github.com/stepseal/stepseal/handoff/fault"
)

// Quote returns word in a form that any POSIX shell reads as that one word.
func Quote(word string) string {
	const safe = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-+./:@,"
	if word != "" && strings.Trim(word, safe) == "" && !syntax.IsKeyword(word) {
		return word
	}
	// syntax.Quote has no POSIX form for control characters or invalid UTF-8.
	return "'" + strings.ReplaceAll(word, "'", `'\''`) + "'"
}

// Validate returns a [fault.Usage] error unless line is a command in sh syntax. It rejects
// an empty line, because an empty check would always pass.
func Validate(line string) error {
	file, err := parse(line, syntax.LangPOSIX)
	switch {
	case err != nil:
		return fault.New(fault.Usage, "%q is not valid sh: %v", line, err).
			Try("check its quoting; for bash syntax, wrap it in `bash -c '...'`")
	case len(file.Stmts) == 0:
		return fault.New(fault.Usage, "the command is empty").Try("give one that exits 0 on success, such as `make test`")
	default:
		return nil
	}
}

func parse(script string, language syntax.LangVariant) (*syntax.File, error) {
	return syntax.NewParser(syntax.Variant(language)).Parse(strings.NewReader(script), "")
}
