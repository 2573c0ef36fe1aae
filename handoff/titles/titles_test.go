package titles

import (
	"maps"
	"testing"
)

func TestTitlesThatAreAlikeArePairedOnlyIfEachHasItsEqual(t *testing.T) {
	old := []string{"parse the dates", "parse the dates of loans"}
	want := map[string]string{"parse dates": old[0], "parse loan dates": old[1]}
	if got := Pair([]string{"parse loan dates", "parse dates"}, old); !maps.Equal(got, want) {
		t.Errorf("the pairs are %q", got)
	}
	if got := Pair([]string{"parse dates"}, old); len(got) > 0 {
		t.Errorf("a title that is like two was paired: %q", got)
	}
}

func TestAKeyLeavesOutOnlyAClosingCheck(t *testing.T) {
	for title, want := range map[string]string{
		"2. Add loans. Check: `make test`":    "add loans",
		"Add loans (verify with `make test`)": "add loans",
		"Run `make test`":                     "run make test",
		"Finally, run `make lint`":            "finally run make lint",
	} {
		if got := Key(title); got != want {
			t.Errorf("the key of %q is %q, want %q", title, got, want)
		}
	}
}
