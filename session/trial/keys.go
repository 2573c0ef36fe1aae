package trial

import (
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
		node, path := parser.Expression(), ""
		if node.Kind == unstable.KeyValue {
			path = table
		}
		for part := node.Key(); part.Next(); {
			at := int(part.Node().Raw.Offset)
			line, offset = line+strings.Count(text[offset:at], "\n"), at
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
