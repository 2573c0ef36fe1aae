package trial

import (
	"regexp"
	"strconv"
	"strings"

	"github.com/pelletier/go-toml/v2/unstable"
)

// keys holds the line of each key and table of a TOML text, by paths like
// task.0.step.1.title. What is inside an inline table has none of its own.
type keys map[string]int

// locate reads as far as the text is valid.
func locate(text string) keys {
	var (
		parser       unstable.Parser
		found        = keys{}
		lengths      = map[string]int{} // of the arrays of tables so far
		table        string
		line, offset = 1, 0
	)
	for parser.Reset([]byte(text)); parser.NextExpression(); {
		node := parser.Expression()
		path := ""
		if node.Kind == unstable.KeyValue {
			path = table
		}
		for part := node.Key(); part.Next(); {
			at := int(part.Node().Raw.Offset)
			line = line + strings.Count(text[offset:at], "\n")
			offset = at
			path = strings.TrimPrefix(path+"."+string(part.Node().Data), ".")
			if node.Kind == unstable.ArrayTable && part.IsLast() {
				lengths[path]++
			}
			if n := lengths[path]; n > 0 {
				path += "." + strconv.Itoa(n-1)
			}
			if found[path] == 0 {
				found[path] = line
			}
		}
		if node.Kind != unstable.KeyValue {
			table = path
		}
	}
	return found
}

// line is that of a key, or else of the nearest table around it.
func (k keys) line(path string) int {
	for ; path != ""; path = path[:max(strings.LastIndexByte(path, '.'), 0)] {
		if line := k[path]; line > 0 {
			return line
		}
	}
	return 1
}

// mismatch is how the decoder reports a value of the wrong type, in terms of Go.
var mismatch = regexp.MustCompile(`^cannot (?:decode|store) .* (\S+)$`)

// explain puts a decoder's error in terms of the file.
func explain(err error) string {
	text := strings.TrimPrefix(err.Error(), "toml: ")
	if strings.HasPrefix(text, "time: ") {
		return `this must be a duration, like "30m" or "1h30m"`
	}
	found := mismatch.FindStringSubmatch(text)
	if found == nil {
		return text
	}
	want := "a table"
	switch kind := found[1]; {
	case kind == "[]string":
		want = `a list of texts, like ["a", "b"]`
	case kind == "slice" || strings.HasPrefix(kind, "[]"):
		want = "a table in double brackets, like [[task]]"
	case kind == "string" || kind == "contract.Route" || kind == "contract.Duration" || kind == "sandbox.Mode":
		want = "a text in quotes"
	case kind == "bool":
		want = "true or false, with no quotes"
	case strings.HasPrefix(kind, "int"):
		want = "a whole number, with no quotes"
	case strings.HasSuffix(kind, "float64"):
		want = "a number, with no quotes"
	}
	return "this must be " + want
}
