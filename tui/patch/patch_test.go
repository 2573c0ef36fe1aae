package patch

import (
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"pgregory.net/rapid"
)

func TestParse(t *testing.T) {
	const text = `diff --git a/a b/c.sql b/a b/c.sql
index 1..2 100644
--- a/a b/c.sql
+++ b/a b/c.sql
@@ -7,2 +9,2 @@ create table
 kept
--- a comment
+++ more
\ No newline at end of file
diff --git "a/caf\303\251" "b/caf\303\251"
new file mode 100755
Binary files /dev/null and "b/caf\303\251" differ
diff --git a/old b/much newer
similarity index 100%
rename from old
rename to much newer`
	want := []File{
		{Path: "a b/c.sql", Added: 1, Removed: 1, Hunks: []Hunk{{Heading: "create table", Lines: []Line{
			{Context, 9, "kept"}, {Removed, 8, "-- a comment"}, {Added, 10, "++ more"}, {Remark, 0, " No newline at end of file"},
		}}}},
		{Path: "café", Notes: []string{"new file mode 100755", "binary"}},
		{Path: "much newer", OldPath: "old"},
	}
	if diff := cmp.Diff(want, Parse(strings.Split(text, "\n"))); diff != "" {
		t.Error(diff)
	}
}

// describe returns the lines of a hunk with the spans in brackets that label gives a name.
func describe(path, hunk string, label func(Span) string) string {
	file := Parse(strings.Split("diff --git a/"+path+" b/"+path+"\n@@ -1 +1 @@\n"+hunk, "\n"))[0]
	var lines []string
	for _, spans := range file.Spans(&file.Hunks[0]) {
		var line strings.Builder
		for _, span := range spans {
			if name := label(span); name != "" {
				span.Text = name + "‹" + span.Text + "›"
			}
			line.WriteString(span.Text)
		}
		lines = append(lines, line.String())
	}
	return strings.Join(lines, "\n")
}

func TestChangedWords(t *testing.T) {
	for _, test := range []struct{ name, hunk, want string }{
		{"one word", "-return total + tax\n+return total - tax", "return total *‹+› tax\nreturn total *‹-› tax"},
		{"a phrase", "-it is a very old sentence here\n+it is a brand new sentence here", "it is a *‹very old› sentence here\nit is a *‹brand new› sentence here"},
		{"a line is added above", "-call(first)\n+// Why.\n+call(first, more)", "call(first)\n// Why.\ncall(first*‹, more›)"},
		{"unrelated lines", "-open the door\n+feed my cat", "open the door\nfeed my cat"},
		{"only the indent", "-x = 1\n+    x = 1", "x = 1\n*‹    ›x = 1"},
	} {
		got := describe("notes", test.hunk, func(span Span) string { return map[bool]string{true: "*"}[span.Changed] })
		if got != test.want {
			t.Errorf("%s: got\n%s\nwant\n%s", test.name, got, test.want)
		}
	}
}

func TestSyntax(t *testing.T) {
	for _, test := range []struct{ path, hunk, want string }{
		{"a.go", `+if x.type == "a\"//" { return 0x1f } // if`, `k‹if› x.type == s‹"a\"//"› { k‹return› n‹0x1f› } c‹// if›`},
		{"a.go", "+/* one\n if */ var", "c‹/* one›\nc‹if */› k‹var›"},
		{"a.go", "-/* gone\n+zzz\n var", "c‹/* gone›\nzzz\nk‹var›"},
		{"a.py", "+'''doc\n+for''' # x", "s‹'''doc›\ns‹for'''› c‹# x›"},
		{"a.rs", "+fn f<'a>(x: &'a str) { 'c' }", "k‹fn› f<'a>(x: &'a str) { s‹'c'› }"},
		{"run.sh", "+echo $# it's # why", "echo $# it's c‹# why›"},
		{"a.SQL", "+SELECT 1", "k‹SELECT› n‹1›"},
		{"README", `+if "so" 1`, `if "so" 1`},
	} {
		got := describe(test.path, test.hunk, func(span Span) string {
			return map[Kind]string{Keyword: "k", String: "s", Number: "n", Comment: "c"}[span.Kind]
		})
		if got != test.want {
			t.Errorf("%s: got\n%s\nwant\n%s", test.path, got, test.want)
		}
	}
}

func TestSpansKeepEveryByte(t *testing.T) {
	code := rapid.StringOf(rapid.RuneFrom([]rune("if 1'\"`\\/*#世\u0301")))
	rapid.Check(t, func(t *rapid.T) {
		path := rapid.SampledFrom([]string{"a.go", "a.py", "a.rs", "a.js", "a"}).Draw(t, "path")
		before := code.Draw(t, "before")
		after := code.Draw(t, "after")
		if got := describe(path, "-"+before+"\n+"+after, func(Span) string { return "" }); got != before+"\n"+after {
			t.Fatalf("got %q", got)
		}
	})
}
