package cmdline

import (
	"slices"
	"strings"
)

// typedOption is an option as the user gave it.
type typedOption struct {
	declared
	name   string // as it was typed
	values []string
}

func (o typedOption) isOneOf(names []string) bool {
	return slices.Contains(names, o.name) || slices.ContainsFunc(o.names, func(name string) bool { return slices.Contains(names, name) })
}

func isOption(word string) bool { return len(word) > 1 && word[0] == '-' }

// parse returns the options in args, and the first other word that comes before any "--".
func (h help) parse(args []string) (options []typedOption, verb string) {
	for i := 0; i < len(args) && args[i] != "--"; i++ {
		if !isOption(args[i]) {
			if verb == "" {
				verb = args[i]
			}
			continue
		}
		options = append(options, h.parseWord(args[i])...)
		last := &options[len(options)-1]
		if last.values == nil {
			last.values = args[i+1 : i+1+last.countValues(args[i+1:])]
			i += len(last.values)
		}
	}
	return options, verb
}

// parseWord reads "--name" and "--name=value", or short options such as "-cp" and "-mvalue".
func (h help) parseWord(word string) []typedOption {
	name, value, hasValue := strings.Cut(word, "=")
	if d, isKnown := h.find(name); isKnown || strings.HasPrefix(word, "--") {
		option := typedOption{declared: d, name: name}
		if hasValue {
			option.values = []string{value}
		}
		return []typedOption{option}
	}

	var options []typedOption
	for i := 1; i < len(word); i++ {
		option := typedOption{name: "-" + word[i:i+1]}
		option.declared, _ = h.find(option.name)
		if rest := word[i+1:]; rest != "" && option.takes != noValue {
			option.values = []string{rest}
			return append(options, option)
		}
		options = append(options, option)
	}
	return options
}

// countValues counts the words at the front of rest that are the option's values.
func (o typedOption) countValues(rest []string) int {
	beforeNextOption := slices.IndexFunc(rest, isOption)
	if beforeNextOption < 0 {
		beforeNextOption = len(rest)
	}
	switch {
	case o.takes == oneValue:
		return min(1, len(rest))
	case o.takes == optionalValue:
		return min(1, beforeNextOption)
	case o.takes == manyValues:
		return beforeNextOption
	case o.names == nil && beforeNextOption > 0 && !strings.Contains(rest[0], " "):
		return 1 // After an option that the help hides, one word is likelier to be its value than a prompt.
	}
	return 0
}
