package shell

import (
	"path"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"
)

const (
	// unknown stands for an expansion whose value only running could tell.
	unknown = "$?"
	// maxValue keeps a variable that doubles itself from filling memory.
	maxValue = 64 << 10
)

// fields splits text into words, honouring quotes if they are well formed.
func fields(text string) []string {
	var words []*syntax.Word
	for word, err := range syntax.NewParser().WordsSeq(strings.NewReader(text)) {
		if err != nil {
			return strings.Fields(strings.NewReplacer(`"`, "", "'", "").Replace(text))
		}
		words = append(words, word)
	}
	return newWalker(root, nil).words(words)
}

func (w *walker) words(list []*syntax.Word) []string {
	var words []string
	for _, word := range list {
		if _, bare := word.Parts[0].(*syntax.ParamExp); bare && len(word.Parts) == 1 {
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
			text.WriteString(w.parameter(part))
		case *syntax.CmdSubst:
			text.WriteString(w.output(part.Stmts))
		default:
			text.WriteString(unknown)
		}
	}
	return text.String()
}

// unescape removes backslashes. Within double quotes only a few count.
func unescape(literal string, quoted bool) string {
	var text strings.Builder
	for i := 0; i < len(literal); i++ {
		if literal[i] == '\\' && i+1 < len(literal) && (!quoted || strings.IndexByte("$`\"\\", literal[i+1]) >= 0) {
			i++
		}
		text.WriteByte(literal[i])
	}
	return text.String()
}

func (w *walker) parameter(p *syntax.ParamExp) string {
	if p.Param == nil || p.Length || p.Excl || p.Slice != nil || p.Repl != nil {
		return unknown
	}
	name := p.Param.Value
	value, known := w.vars[name]
	if name == "PWD" {
		value = w.dir
		known = true
	}
	if !known || len(value) > maxValue {
		value = "$" + name
	}
	if p.Exp == nil {
		return value
	}
	switch operand := w.expand(p.Exp.Word); p.Exp.Op {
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
	return unknown
}

// output evaluates the few command substitutions by which scripts find their
// own folder, such as $(cd "$(dirname "$0")" && pwd).
func (w *walker) output(list []*syntax.Stmt) string {
	sub := w.fork()
	printed := unknown
	for _, statement := range list {
		syntax.Walk(statement, func(node syntax.Node) bool {
			command, ok := node.(*syntax.CallExpr)
			if ok && len(command.Args) > 0 {
				printed = sub.evaluate(sub.words(command.Args))
			}
			return !ok
		})
	}
	return printed
}

func (w *walker) evaluate(words []string) string {
	if len(words) == 0 {
		return unknown
	}
	switch program, last := words[0], words[len(words)-1]; {
	case program == "cd":
		w.dir = destination(w.dir, words[1:])
	case program == "pwd":
		return w.dir
	case program == "git" && slices.Contains(words, "--show-toplevel"):
		return root
	case strings.Contains(last, "$"):
	case program == "dirname":
		return path.Dir(last)
	case program == "realpath", program == "readlink":
		return resolve(w.dir, last)
	}
	return unknown
}
