package scripts

import (
	"encoding/json"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/rogpeppe/go-internal/testscript"
)

func wantJSON(ts *testscript.TestScript, args []string) {
	if got := valuesAt(ts, args[0]); !slices.Equal(got, args[1:]) {
		ts.Fatalf("%s is %q, want %q", args[0], got, args[1:])
	}
}

// keepVariable sets a script variable to the values at a path in the last output.
func keepVariable(ts *testscript.TestScript, args []string) {
	if len(args) != 2 {
		ts.Fatalf("usage: keep NAME PATH")
	}
	ts.Setenv(args[0], strings.Join(valuesAt(ts, args[1]), " "))
}

// valuesAt returns the values at a path in the last output, which must be exactly one JSON value.
func valuesAt(ts *testscript.TestScript, path string) []string {
	var root any
	ts.Check(json.Unmarshal([]byte(ts.ReadFile("stdout")), &root))
	values := []any{root}
	for step := range strings.SplitSeq(path, ".") {
		var next []any
		for _, value := range values {
			found, ok := descend(value, step)
			if !ok {
				ts.Fatalf("%s: there is no %q in %v", path, step, value)
			}
			next = append(next, found...)
		}
		values = next
	}
	var texts []string
	for _, value := range values {
		texts = append(texts, fmt.Sprint(value))
	}
	return texts
}

// descend returns the values that one part of a path selects from a value.
func descend(value any, step string) ([]any, bool) {
	switch value := value.(type) {
	case map[string]any:
		field, ok := value[step]
		return []any{field}, ok
	case []any:
		if i, err := strconv.Atoi(step); err == nil && i < len(value) {
			return value[i : i+1], true
		}
		if step == "len" {
			return []any{len(value)}, true
		}
		return value, step == "*"
	}
	return nil, false
}
