package shell

import (
	"fmt"
	"testing"
)

func TestALoopWithSeveralVariablesIsWalked(t *testing.T) {
	got := fmt.Sprint(Commands("for name value in a; do make $name; done"))
	if want := "[[make a]]"; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}

// FuzzCommands starts from syntax that only zsh has, because its nodes leave out fields that bash always sets.
func FuzzCommands(f *testing.F) {
	for _, line := range []string{
		"for a b in x y; do echo $a; done", "for a b (x y) echo $a", "echo ${${a#x}%y} ${(f)b} ${:-x} $+a $a[1,2]", "() { make } a",
		"function { make }", "repeat 2 make", "cat =(make) <->(.)", "{ make } always { true }", "foreach a (x) make; end", "a[(r)b]=c make",
	} {
		f.Add(line)
	}
	f.Fuzz(func(t *testing.T, line string) {
		for _, words := range Commands(line) {
			if len(words) == 0 {
				t.Errorf("%q has a command with no program", line)
			}
		}
	})
}
