package shell

import (
	"path"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"
)

const (
	// unknownValue replaces an expansion whose value is known only at run time.
	unknownValue = "$?"
	// maxValueSize keeps a variable that doubles itself from filling memory.
	maxValueSize = 64 << 10
)

// splitWords splits text into words. It honours quotes if they are balanced, and drops
// them otherwise.
func splitWords(text string) []string {
	var words []*syntax.Word
	for word, err := range syntax.NewParser().WordsSeq(strings.NewReader(text)) {
		if err != nil {
			return strings.Fields(strings.NewReplacer(`"`, "", "'", "").Replace(text))
		}
		words = append(words, word)
	}
	return newWalker(repoRoot, nil).expandWords(words)
}

// expandWords expands a command's words. A word that is only an unquoted variable is
// split at white space, as the shell would split it.
func (w *walker) expandWords(list []*syntax.Word) []string {
	var words []string
	for _, word := range list {
		_, isVariable := word.Parts[0].(*syntax.ParamExp)
		if isVariable && len(word.Parts) == 1 {
			words = append(words, strings.Fields(w.expand(word))...)
		} else {
			words = append(words, w.expand(word))
		}
	}
	return words
}

// expand returns a word's value as far as it can be known. Globs stay as they are.
func (w *walker) expand(word *syntax.Word) string {
	if word == nil {
		return ""
	}
	return w.expandParts(word.Parts, false)
}

func (w *walker) expandParts(parts []syntax.WordPart, quoted bool) string {
	var text strings.Builder
	for _, part := range parts {
		switch part := part.(type) {
		case *syntax.Lit:
			text.WriteString(unescape(part.Value, quoted))
		case *syntax.SglQuoted:
			text.WriteString(part.Value)
		case *syntax.DblQuoted:
			text.WriteString(w.expandParts(part.Parts, true))
		case *syntax.ParamExp:
			text.WriteString(w.expandParameter(part))
		case *syntax.CmdSubst:
			text.WriteString(w.expandSubstitution(part.Stmts))
		default:
			text.WriteString(unknownValue)
		}
	}
	return text.String()
}

// unescape removes backslashes. Inside double quotes, a backslash escapes only a few
// characters.
func unescape(literal string, quoted bool) string {
	var text strings.Builder
	for i := 0; i < len(literal); i++ {
		isEscape := literal[i] == '\\' && i+1 < len(literal)
		if isEscape && quoted {
			isEscape = strings.IndexByte("$`\"\\", literal[i+1]) >= 0
		}
		if isEscape {
			i++
		}
		text.WriteByte(literal[i])
	}
	return text.String()
}

// expandParameter returns the value of an expansion such as $NAME or ${NAME:-default}.
// An unknown variable expands to "$NAME".
func (w *walker) expandParameter(p *syntax.ParamExp) string {
	if p.Param == nil || p.Length || p.Excl || p.Slice != nil || p.Repl != nil {
		return unknownValue
	}
	name := p.Param.Value
	value, known := w.vars[name]
	if name == "PWD" {
		value = w.dir
		known = true
	}
	if !known || len(value) > maxValueSize {
		value = "$" + name
	}
	if p.Exp == nil {
		return value
	}

	operand := w.expand(p.Exp.Word)
	switch p.Exp.Op {
	case syntax.DefaultUnset, syntax.DefaultUnsetOrNull, syntax.AssignUnset, syntax.AssignUnsetOrNull:
		if !known {
			return operand
		}
		return value
	case syntax.ErrorUnset, syntax.ErrorUnsetOrNull:
		return value
	case syntax.RemSmallSuffix:
		if known && operand == "/*" {
			return path.Dir(value)
		}
	}
	return unknownValue
}

// expandSubstitution returns the output of a command substitution. It knows only the few
// commands that scripts use to find their own folder, as in $(cd "$(dirname "$0")" &&
// pwd).
func (w *walker) expandSubstitution(list []*syntax.Stmt) string {
	sub := w.fork()
	printed := unknownValue
	for _, statement := range list {
		syntax.Walk(statement, func(node syntax.Node) bool {
			command, ok := node.(*syntax.CallExpr)
			if ok && len(command.Args) > 0 {
				printed = sub.predictOutput(sub.expandWords(command.Args))
			}
			return !ok
		})
	}
	return printed
}

// predictOutput returns what a command would print, or [unknownValue]. It also applies
// cd to w.
func (w *walker) predictOutput(words []string) string {
	if len(words) == 0 {
		return unknownValue
	}
	program := words[0]
	last := words[len(words)-1]
	switch {
	case program == "cd":
		w.dir = cdTarget(w.dir, words[1:])
	case program == "pwd":
		return w.dir
	case program == "git" && slices.Contains(words, "--show-toplevel"):
		return repoRoot
	case strings.Contains(last, "$"):
		return unknownValue
	case program == "dirname":
		return path.Dir(last)
	case program == "realpath", program == "readlink":
		return resolvePath(w.dir, last)
	}
	return unknownValue
}
