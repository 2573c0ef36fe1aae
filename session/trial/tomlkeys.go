package trial

import (
	"strconv"
	"strings"

	"github.com/pelletier/go-toml/v2/unstable"

	"github.com/stepseal/stepseal/handoff/lazy"
)

// keyLines maps each key and table of a TOML text to its line number. Keys are
// paths like task.0.step.1.title. Keys inside an inline table are not included.
type keyLines map[string]int

// findKeyLines indexes text up to its first syntax error.
func findKeyLines(text string) keyLines {
	lines := keyLines{}
	arrayLengths := map[string]int{} // how many tables each [[array]] has so far
	currentTable := ""
	line := 1
	lastOffset := 0

	var parser unstable.Parser
	parser.Reset([]byte(text))
	for parser.NextExpression() {
		node := parser.Expression()
		path := ""
		if node.Kind == unstable.KeyValue {
			path = currentTable
		}
		for part := node.Key(); part.Next(); { // A dotted key has several parts.
			offset := int(part.Node().Raw.Offset)
			line += strings.Count(text[lastOffset:offset], "\n")
			lastOffset = offset

			path = strings.TrimPrefix(path+"."+string(part.Node().Data), ".")
			if node.Kind == unstable.ArrayTable && part.IsLast() {
				arrayLengths[path]++
			}
			if length := arrayLengths[path]; length > 0 {
				path += "." + strconv.Itoa(length-1)
			}
			if lines[path] == 0 {
				lines[path] = line
			}
		}
		if node.Kind != unstable.KeyValue {
			currentTable = path
		}
	}
	return lines
}

// nearest returns the line of a key, or else that of the closest table around it, or else 1.
func (k keyLines) nearest(path string) int {
	for k[path] == 0 {
		dot := strings.LastIndexByte(path, '.')
		if dot < 0 {
			return 1
		}
		path = path[:dot]
	}
	return k[path]
}

// typeMismatch matches the decoder's error for a value of the wrong type, and captures the Go type that it wanted.
var typeMismatch = lazy.Regexp(`^cannot (?:decode|store) .* (\S+)$`)

// explainDecodeError rewords a decoder's error in terms of TOML values instead of Go types.
func explainDecodeError(err error) string {
	text := strings.TrimPrefix(err.Error(), "toml: ")
	if strings.HasPrefix(text, "time: ") {
		return `this must be a duration, like "30m" or "1h30m"`
	}
	if match := typeMismatch().FindStringSubmatch(text); match != nil {
		return "this must be " + describeGoType(match[1])
	}
	return text
}

// describeGoType says what to write in TOML for a field of the named Go type.
func describeGoType(name string) string {
	switch {
	case name == "[]string":
		return `a list of texts, like ["a", "b"]`
	case name == "slice", strings.HasPrefix(name, "[]"):
		return "a table in double brackets, like [[task]]"
	case name == "string", name == "contract.Route", name == "contract.Duration", name == "sandbox.Mode":
		return "a text in quotes"
	case name == "bool":
		return "true or false, with no quotes"
	case strings.HasPrefix(name, "int"):
		return "a whole number, with no quotes"
	case strings.HasSuffix(name, "float64"):
		return "a number, with no quotes"
	}
	return "a table"
}
