package jsonc

import (
	"strings"
	"testing"

	"pgregory.net/rapid"
)

func parse(t rapid.TB, text string) *Doc {
	t.Helper()
	d, err := Parse(text)
	must(t, err)
	return d
}

func must(t rapid.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func TestAnAdditionIsLaidOutLikeItsNeighbours(t *testing.T) {
	for text, want := range map[string]string{
		"":                                  "{\n  \"a\": [\n    1\n  ]\n}\n",
		"// Mine.":                          "// Mine.\n{\n  \"a\": [\n    1\n  ]\n}\n",
		`{"z": 0}`:                          `{"z": 0, "a": [1]}`,
		"\uFEFF{\"a\": [0]} // End.":        "\uFEFF{\"a\": [0, 1]} // End.",
		`{"a": [7], "a": [0]}`:              `{"a": [7], "a": [0, 1]}`,
		"{\n\t\"z\": 0 // Why.\n}":          "{\n\t\"z\": 0, // Why.\n\t\"a\": [\n\t\t1\n\t]\n}",
		"{\r\n \"a\": [\r\n  0,\r\n ]\r\n}": "{\r\n \"a\": [\r\n  0,\r\n  1,\r\n ]\r\n}",
	} {
		d := parse(t, text)
		must(t, d.Put(Entry{Path: []string{"a"}, Value: 1, IsElement: true}))
		if d.String() != want {
			t.Errorf("%q became %q, want %q", text, d, want)
		}
	}
}

func TestAMistakeIsNamedWithItsLine(t *testing.T) {
	for text, want := range map[string]string{
		"{\n\"x\": 1\n\"y\": 2}":   "line 3",
		"\n[]":                     "line 2: the file is not a JSON object",
		"{\n\"a\": null}":          "line 2: a is not an object",
		"{\"a\": {\n\n\"b\": {}}}": "line 3: a.b is not an array",
	} {
		d, err := Parse(text)
		if err == nil {
			err = d.Put(Entry{Path: []string{"a", "b"}, Value: 1, IsElement: true})
		}
		if err == nil || !strings.HasPrefix(err.Error(), want) {
			t.Errorf("%q: %v, want %s", text, err, want)
		}
	}
}

// object draws an object whose members are named a, b and so on, in any layout.
func object(t *rapid.T) string {
	gaps := rapid.SampledFrom([]string{"", " ", "\n  ", "\r\n\t", " // c, d \n", "/* , */", "\n\n"})
	gap := func() string { return gaps.Draw(t, "gap") }
	var members []string
	for i := range rapid.IntRange(1, 3).Draw(t, "members") {
		members = append(members, gap()+`"`+string(rune('a'+i))+`"`+gap()+":"+gap()+`"//"`+gap())
	}
	return gap() + "{" + strings.Join(members, ",") + rapid.SampledFrom([]string{"", ","}).Draw(t, "comma") + gap() + "}" + gap()
}

func TestDeletingAnAdditionRestoresTheText(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		text := object(t)
		d := parse(t, text)
		must(t, d.Set("<new>", "x", "y"))
		if !d.Equal("<new>", "x", "y") {
			t.Fatalf("it was not added: %q", d)
		}
		must(t, d.Delete("x"))
		if d.String() != text {
			t.Fatalf("%q became %q", text, d)
		}
	})
}

func TestDeletingAfterABlockCommentLeavesNoLineBreak(t *testing.T) {
	d := parse(t, "{\"a\": 1, // One.\n/* Two. */\n\"b\": 2}")
	must(t, d.Delete("b"))
	if want := "{\"a\": 1 // One.\n/* Two. */}"; d.String() != want {
		t.Errorf("got %q, want %q", d, want)
	}
}

func TestDeletingAMemberKeepsTheOthers(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		d := parse(t, object(t))
		keys := d.Keys()
		key := rapid.SampledFrom(keys).Draw(t, "key")
		must(t, d.Delete(key))
		if got, want := strings.Join(d.Keys(), ""), strings.Replace(strings.Join(keys, ""), key, "", 1); got != want {
			t.Fatalf("%q has the members %q, want %q", d, got, want)
		}
	})
}
