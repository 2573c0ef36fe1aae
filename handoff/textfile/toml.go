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

// TOMLProblem returns the line of text that a decoder's error is about, and
// what is wrong there in the words of the person who typed it.
func TOMLProblem(text string, err error) (line int, what string) {
	line = 1
	what = strings.TrimPrefix(err.Error(), "toml: ")
	if missing, ok := errors.AsType[*toml.StrictMissingError](err); ok {
		line, _ = missing.Errors[0].Position()
		return line, "unknown key " + strconv.Quote(strings.Join(missing.Errors[0].Key(), "."))
	}
	bad, ok := errors.AsType[*toml.DecodeError](err)
	if !ok {
		return line, what
	}
	line, column := bad.Position()
	lines := strings.Split(text, "\n")
	typed := lines[min(line, len(lines))-1]
	switch at, _ := utf8.DecodeRuneInString(typed[min(column-1, len(typed)):]); {
	case at > unicode.MaxASCII && unicode.IsSpace(at):
		what = "a no-break or wide space stands where TOML needs a plain one"
	case strings.ContainsRune("“”‘’„", at):
		what = "a curly quotation mark stands where TOML needs a straight one"
	case strings.HasPrefix(typed, "```"):
		what = "a Markdown fence is not TOML"
	}
	if m := regexp.MustCompile(`^cannot decode TOML (\w+) into .* of type (\S+)$`).FindStringSubmatch(what); m != nil {
		what = "the value must be " + wanted(m[2]) + ", not a TOML " + m[1]
	}
	return line, what
}

func wanted(goType string) string {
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
