package jsonl

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"
)

type row struct{ N int }

func line(n, padding int) string {
	return fmt.Sprintf(`{"N":%d,"wanted":"%s"}`+"\n", n, strings.Repeat("x", padding))
}

func write(t *testing.T, text string) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), "transcript.jsonl")
	if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
	return path
}

func TestTail(t *testing.T) {
	for name, c := range map[string]struct {
		text string
		want []row
	}{
		"empty":            {"", nil},
		"unmarked lines":   {line(1, 0) + `{"N":2}` + "\n\n" + line(3, 0), []row{{1}, {3}}},
		"no final newline": {strings.TrimSpace(line(1, 0)), []row{{1}}},
		"torn last line":   {line(1, 0) + line(2, 9)[:20], []row{{1}}},
		"huge lines":       {line(1, 0) + line(2, maxLine) + line(3, 2*blockSize) + line(4, maxLine), []row{{1}, {3}}},
		"over the budget":  {line(1, 0) + strings.Repeat(line(2, maxDecode/4), 4), []row{{2}, {2}, {2}, {2}}},
	} {
		if got := Tail[row](write(t, c.text), "wanted"); !slices.Equal(got, c.want) {
			t.Errorf("%s: got %v, want %v", name, got, c.want)
		}
	}
}

func TestAllReadsPastTheBudget(t *testing.T) {
	text := line(1, 0) + `{"N":9}` + "\n" + line(4, maxLine) + strings.Repeat(line(2, maxDecode/4), 4) + line(3, 0) + line(9, 9)[:20]
	want := []row{{1}, {4}, {2}, {2}, {2}, {2}, {3}}
	if got := slices.Collect(All[row](write(t, text), "wanted")); !slices.Equal(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
}

func TestTailOfWhatIsNoTranscript(t *testing.T) {
	for _, path := range []string{"", t.TempDir(), filepath.Join(t.TempDir(), "gone")} {
		if Exists(path) || Tail[row](path, "") != nil {
			t.Errorf("%q was read as a transcript", path)
		}
	}
}

// Lengths close to the block size put newlines on every side of a block's edge.
func TestBackwardYieldsEveryLine(t *testing.T) {
	length := rapid.OneOf(rapid.IntRange(0, 2), rapid.IntRange(blockSize-3, blockSize+1))
	rapid.Check(t, func(t *rapid.T) {
		var lines []string
		for i, n := range rapid.SliceOfN(length, 0, 5).Draw(t, "lengths") {
			lines = append(lines, strings.Repeat(string(rune('a'+i)), n))
		}
		text := strings.Join(lines, "\n")
		var got []string
		for line := range linesBackward(strings.NewReader(text), int64(len(text))) {
			got = append(got, string(line))
		}
		slices.Reverse(got)
		if want := slices.DeleteFunc(lines, func(s string) bool { return s == "" }); !slices.Equal(got, want) {
			t.Fatalf("the %d lines read differ from the %d written", len(got), len(want))
		}
	})
}
