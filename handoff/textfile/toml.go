package textfile

import (
	"errors"
	"regexp"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/pelletier/go-toml/v2"
)

// TOMLProblem explains a TOML decoder's error to the person who typed the text. It
// returns the number of the faulty line and what is wrong there.
func TOMLProblem(text string, err error) (line int, what string) {
	if missing, ok := errors.AsType[*toml.StrictMissingError](err); ok {
		first := missing.Errors[0]
		line, _ = first.Position()
		return line, "unknown key " + strconv.Quote(strings.Join(first.Key(), "."))
	}
	what = strings.TrimPrefix(err.Error(), "toml: ")
	decodeErr, ok := errors.AsType[*toml.DecodeError](err)
	if !ok {
		return 1, what
	}

	line, column := decodeErr.Position()
	lines := strings.Split(text, "\n")
	lineText := lines[min(line, len(lines))-1]
	char, _ := utf8.DecodeRuneInString(lineText[min(column-1, len(lineText)):])
	switch {
	case char > unicode.MaxASCII && unicode.IsSpace(char):
		return line, "a no-break or wide space stands where TOML needs a plain one"
	case strings.ContainsRune("“”‘’„", char):
		return line, "a curly quotation mark stands where TOML needs a straight one"
	case strings.HasPrefix(lineText, "```"):
		return line, "a Markdown fence is not TOML"
	}

	wrongType := regexp.MustCompile(`^cannot decode TOML (\w+) into .* of type (\S+)$`)
	if match := wrongType.FindStringSubmatch(what); match != nil {
		tomlType, goType := match[1], match[2]
		return line, "the value must be " + describeType(goType) + ", not a TOML " + tomlType
	}
	return line, what
}

// describeType names a Go type in words that someone who edits TOML understands.
func describeType(goType string) string {
	goType = strings.TrimPrefix(goType, "*")
	switch {
	case strings.HasPrefix(goType, "[]"):
		return "a list in square brackets"
	case goType == "int":
		return "a whole number"
	case goType == "float64":
		return "a number"
	case goType == "bool":
		return "true or false"
	case goType == "string":
		return "text in quotation marks"
	}
	return "of another kind"
}
