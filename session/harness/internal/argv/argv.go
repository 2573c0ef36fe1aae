// Package argv parses another program's command line just well enough to add
// to it. The user's words keep their order and spelling, so an option that the
// grammar does not know still works.
package argv

import (
	"path/filepath"
	"slices"
	"strings"
)

// Grammar lists the options that take values. Any other option takes none.
type Grammar struct {
	Valued   []string // take the next word, whatever it is
	Optional []string // take the next word, unless it is an option
	Variadic []string // take every word up to the next option
}

// Line is a command line without its program.
type Line struct {
	// Operands are the words that are neither options nor their values.
	Operands []string
	// Verb is the first operand, unless "--" comes before it. It may name a
	// subcommand.
	Verb string

	options                   []option
	beforeDashes, afterDashes []string // the words on either side of "--"
}

type option struct {
	name  string // with its dashes: "--model", "-m"
	value string // the first, if there are several
}

// Split cuts a configured command after the word that names the program, so
// that a launcher's own arguments, as in `npx -y @openai/codex`, are not read
// as the program's. If no word names it, the whole command is the launcher.
func Split(command []string, program string) (launcher, args []string) {
	i := slices.IndexFunc(command, func(word string) bool {
		return strings.HasPrefix(filepath.Base(word), program)
	})
	if i < 0 {
		return command, nil
	}
	return command[:i+1], command[i+1:]
}

// Parse sorts args into options and operands.
func (g Grammar) Parse(args []string) Line {
	line := Line{beforeDashes: args}
	for i := 0; i < len(args); i++ {
		word := args[i]
		switch {
		case word == "--":
			line.beforeDashes = args[:i]
			line.afterDashes = args[i+1:]
			line.Operands = append(line.Operands, line.afterDashes...)
			return line
		case isOption(word):
			options, hasValue := g.parseOptionWord(word)
			last := &options[len(options)-1]
			if n := g.countValues(last.name, args[i+1:]); n > 0 && !hasValue {
				last.value = args[i+1]
				i += n
			}
			line.options = append(line.options, options...)
		default:
			if len(line.Operands) == 0 {
				line.Verb = word
			}
			line.Operands = append(line.Operands, word)
		}
	}
	return line
}

func isOption(word string) bool { return len(word) > 1 && word[0] == '-' }

// parseOptionWord parses "--name", "--name=value", or short options such as "-cp"
// and "-mvalue". hasValue is true if the word includes the last option's value.
func (g Grammar) parseOptionWord(word string) (options []option, hasValue bool) {
	if strings.HasPrefix(word, "--") {
		name, value, found := strings.Cut(word, "=")
		return []option{{name, value}}, found
	}
	for i := 1; i < len(word); i++ {
		name := "-" + word[i:i+1]
		rest := word[i+1:]
		if rest != "" && slices.Contains(slices.Concat(g.Valued, g.Optional, g.Variadic), name) {
			return append(options, option{name, strings.TrimPrefix(rest, "=")}), true
		}
		options = append(options, option{name: name})
	}
	return options, false
}

// countValues counts the words at the front of rest that are values of the named option.
func (g Grammar) countValues(name string, rest []string) int {
	beforeNextOption := slices.IndexFunc(rest, isOption)
	if beforeNextOption < 0 {
		beforeNextOption = len(rest)
	}
	switch {
	case slices.Contains(g.Valued, name):
		return min(1, len(rest))
	case slices.Contains(g.Optional, name):
		return min(1, beforeNextOption)
	case slices.Contains(g.Variadic, name):
		return beforeNextOption
	default:
		return 0
	}
}

// Has reports whether an option of any of these names was given.
func (l Line) Has(names ...string) bool { return len(l.Values(names...)) > 0 }

// Values lists the value of each option of these names, in order.
func (l Line) Values(names ...string) []string {
	var values []string
	for _, o := range l.options {
		if slices.Contains(names, o.name) {
			values = append(values, o.value)
		}
	}
	return values
}

// With returns the line's words with options added after its own. A prompt that is
// not empty goes after "--", so that no option can take it as a value.
func (l Line) With(options []string, prompt string) []string {
	afterDashes := slices.Clone(l.afterDashes)
	if prompt != "" {
		afterDashes = append(afterDashes, prompt)
	}
	if len(afterDashes) == 0 {
		return slices.Concat(l.beforeDashes, options)
	}
	return slices.Concat(l.beforeDashes, options, []string{"--"}, afterDashes)
}

// Without returns a configured command without the options of these names and their values.
// A program may refuse an option that is repeated, or that contradicts one that we add.
func (g Grammar) Without(command []string, program string, names ...string) []string {
	launcher, args := Split(command, program)
	kept := slices.Clone(launcher)
	for i := 0; i < len(args); i++ {
		name, _, hasValue := strings.Cut(args[i], "=")
		words := args[i : i+1]
		if !hasValue {
			words = args[i : i+1+g.countValues(name, args[i+1:])]
		}
		if !slices.Contains(names, name) {
			kept = append(kept, words...)
		}
		i += len(words) - 1
	}
	return kept
}
