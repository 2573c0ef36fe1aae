package cmdline

import (
	"context"
	"slices"
	"strings"

	"github.com/stepseal/stepseal/handoff/lazy"
	"github.com/stepseal/stepseal/handoff/redact"
	"github.com/stepseal/stepseal/session/harness/internal/argv"
)

// help is what a program's --help lists.
type help struct {
	commands []string // with their aliases
	options  []declared
}

// declared is one option in a program's help.
type declared struct {
	names       []string // with their dashes
	takes       arity
	description string
}

// arity says which of the words after an option are its values.
type arity int

const (
	noValue       arity = iota
	oneValue            // the next word, whatever it is
	optionalValue       // the next word, unless it is an option
	manyValues          // every word up to the next option
)

// maxEntryIndent tells an entry of a list from the deeper lines that continue its description.
const maxEntryIndent = 6

var (
	columnGap   = lazy.Regexp(` {2,}`)
	optionName  = lazy.Regexp(`^--?[A-Za-z][\w-]*`)
	commandName = lazy.Regexp(`^[a-z][a-z0-9-]*$`)
	aliasList   = lazy.Regexp(`\[alias(?:es)?: ([^\]]*)\]`)
)

// readHelp asks the harness for its help, or for that of a command. It is empty if the harness does not answer.
func (c CLI) readHelp(ctx context.Context, command ...string) (h help, ok bool) {
	text, err := c.Ask(ctx, append(command, "--help")...)
	if err != nil {
		return help{}, false
	}
	return parseHelp(string(text), c.Info.Command[0]), true
}

// parseHelp reads the layouts of commander, clap and yargs, and others like them: headings
// at the margin, and under each an indented list of entries with their descriptions.
func parseHelp(text, program string) help {
	var h help
	for _, e := range helpEntries(redact.Plain(text)) {
		switch {
		case strings.Contains(strings.ToLower(e.heading), "commands"):
			h.commands = append(h.commands, e.commandNames(program)...)
		case optionName().MatchString(e.term):
			h.options = append(h.options, e.option())
		}
	}
	return h
}

// helpEntry is one item of a list in a help text.
type helpEntry struct{ heading, term, description string }

func helpEntries(text string) []helpEntry {
	var entries []helpEntry
	var heading string
	for line := range strings.Lines(text) {
		content := strings.TrimSpace(line)
		indent := len(line) - len(strings.TrimLeft(line, " "))
		isEntry := indent < maxEntryIndent || indent == maxEntryIndent && optionName().MatchString(content)
		switch {
		case content == "":
		case indent == 0:
			heading = content
		case isEntry:
			term := columnGap().Split(content, 2)[0]
			entries = append(entries, helpEntry{heading: heading, term: term, description: content[len(term):]})
		case len(entries) > 0:
			entries[len(entries)-1].description += " " + content
		}
	}
	return entries
}

// commandNames reads "stop|kill <id>", or "program mcp" with a description that may list aliases.
func (e helpEntry) commandNames(program string) []string {
	first, _, _ := strings.Cut(strings.TrimPrefix(e.term, program+" "), " ")
	names := strings.Split(first, "|")
	if aliases := aliasList().FindStringSubmatch(e.description); aliases != nil {
		names = append(names, strings.Split(aliases[1], ", ")...)
	}
	return slices.DeleteFunc(names, func(name string) bool { return !commandName().MatchString(name) })
}

// option reads "-m, --model <name>". yargs gives the value's type in the description instead.
func (e helpEntry) option() declared {
	d := declared{description: e.description}
	var rest strings.Builder
	for word := range strings.FieldsSeq(e.term) {
		name := optionName().FindString(word)
		if name != "" {
			d.names = append(d.names, name)
		}
		rest.WriteString(strings.Trim(word[len(name):], ",="))
	}
	placeholder := rest.String()
	switch {
	case strings.Contains(placeholder, "..."), strings.Contains(e.description, "[array]"):
		d.takes = manyValues
	case strings.HasPrefix(placeholder, "<"):
		d.takes = oneValue
	case placeholder != "", strings.Contains(e.description, "[string]"), strings.Contains(e.description, "[number]"):
		d.takes = optionalValue
	}
	return d
}

// find returns the option of this name.
func (h help) find(name string) (d declared, ok bool) {
	i := slices.IndexFunc(h.options, func(d declared) bool { return slices.Contains(d.names, name) })
	if i < 0 {
		return declared{}, false
	}
	return h.options[i], true
}

// with adds the options that an adapter knows to take values. A program may leave some out of its help.
func (h help) with(known argv.Grammar) help {
	h.options = slices.Clone(h.options)
	for takes, names := range map[arity][]string{oneValue: known.Valued, optionalValue: known.Optional, manyValues: known.Variadic} {
		for _, name := range names {
			h.options = append(h.options, declared{names: []string{name}, takes: takes})
		}
	}
	return h
}

// listsTheSame reports whether two help texts list the same commands and options.
func (h help) listsTheSame(other help) bool {
	sameNames := func(a, b declared) bool { return slices.Equal(a.names, b.names) }
	return slices.Equal(h.commands, other.commands) && slices.EqualFunc(h.options, other.options, sameNames)
}
