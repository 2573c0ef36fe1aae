package shell

import (
	"os/exec"
	"strings"
	"testing"

	"github.com/stepseal/stepseal/handoff/fault"
)

func TestQuotedWordsSurviveTheShell(t *testing.T) {
	words := []string{"", "a b", "it's", `"$HOME"`, "`id`", "a\nb", "*", "~", "#", "a;b", `\`, "{a,b}", "A=1", "if", "\x1b\xff", "é"}
	line := `printf '%s\0'`
	for _, word := range words {
		line += " " + Quote(word)
	}
	out, err := exec.Command("sh", "-c", line).Output()
	if want := strings.Join(words, "\x00") + "\x00"; err != nil || string(out) != want {
		t.Errorf("the shell read %q (%v), want %q", out, err, want)
	}
	if got := Quote("./cmd/a-b_c.go"); got != "./cmd/a-b_c.go" {
		t.Errorf("a plain path became %s", got)
	}
}

func TestValid(t *testing.T) {
	for _, line := range []string{"go test ./...", `test "$(./a)" = b && ! grep -q x f`, "a\nb"} {
		if err := Validate(line); err != nil {
			t.Error(err)
		}
	}
	for _, line := range []string{"", " # nothing", "echo 'a", "a &&", "if a; then b", "diff <(a) <(b)"} {
		if err := Validate(line); !fault.Is(err, fault.Usage) {
			t.Errorf("Valid(%q) = %v", line, err)
		}
	}
}

func TestMatch(t *testing.T) {
	tests := []struct {
		pattern      string
		hits, misses []string
	}{
		{
			"git push --force",
			[]string{
				"git -C x push origin main --force", "/usr/bin/git push --force", `\git "push" '--force'`,
				"a && (b | git push --force) &", `echo "$(git push --force)"`, "x=`git push --force`", "cat <(git push --force)",
				"if a; then git push --force; fi", "f() { git push --force; }", "F=--force; git push $F",
				`bash -o pipefail -lc "sh -c 'git push --force'"`, "eval git push --force",
				"sh <<EOF\ngit push --force\nEOF", "bash <<<'git push --force'",
				"A=1 sudo -u root env -i B=2 nice -n 5 timeout -k 1 5 git push --force", "time git push --force",
				"ls | xargs -I {} git push --force {}", `find . -exec git push --force \;`, "env -S 'git push --force'",
				"git push --force\necho 'unclosed",
			},
			[]string{
				"echo git push --force", `git commit -m "push --force"`, "git push --force-with-lease", "git push; rm --force x",
				"# git push --force", "cat <<EOF\ngit push --force\nEOF", "sh x.sh 'git push --force'", "command -v git push --force", "",
			},
		},
		{"rm -r /", []string{"rm -rf /", "rm -f -r -- //", "rm / -fr", "rm -rf /*"}, []string{"rm -rf /tmp/x", "rm /", "rm -r ''", "rm -r $X/a", "rm -- -r /"}},
		{"rm -r ~", []string{"rm -rf ~/", "rm -rf $HOME", `rm -r "${HOME:?}/"`}, []string{"rm -rf ~/x", "rm -rf $HOMEPAGE"}},
		{"rm -rf", []string{"rm -r -f x", "rm -vfr x"}, []string{"rm -r x", "rm -r --from x"}},
		{"git stash drop", []string{"git stash -q drop"}, []string{"git drop stash"}},
		{"git checkout -- .", []string{"git checkout HEAD -- ./"}, []string{"git checkout ."}},
		{"find -delete", []string{"find . -name x -delete"}, []string{"find . -depth -ls"}},
		{"mkfs.* /dev/*", []string{"mkfs.ext4 /dev/disk/1"}, []string{"mkfs.ext4 image"}},
		{"kubectl --context '*prod*'", []string{"kubectl --context eu-prod-1 get"}, []string{"kubectl --context dev"}},
		{"npm publish --tag", []string{"npm publish --tag=next"}, []string{"npm publish"}},
		{"sudo", []string{"env sudo ls"}, []string{"man sudo"}},
	}
	for _, tt := range tests {
		patterns := []string{"", "unrelated", tt.pattern}
		for _, line := range tt.hits {
			if got, ok := Match(line, patterns); !ok || got != tt.pattern {
				t.Errorf("%q does not match %q", tt.pattern, line)
			}
		}
		for _, line := range tt.misses {
			if got, ok := Match(line, patterns); ok {
				t.Errorf("%q matches %q", got, line)
			}
		}
	}
}

func TestRulesChanged(t *testing.T) {
	const before = `{"version": "1", "scripts": {"a": "x", "test": "jest"}}`
	for after, want := range map[string]bool{
		`{"scripts":{"test":"jest","a":"x"},"dependencies":{"b":"2"}}`:                 false,
		`{"scripts": {"a": "x", "test": "true"}}`:                                      true,
		`{"scripts": {"a": "x", "test": "jest", "pretest": "y"}}`:                      true,
		`{"scripts": {"a": "x", "test": "true"}, "Scripts": {"a":"x", "test":"jest"}}`: true,
		`{`: true,
		``:  true,
	} {
		if got := RulesChanged("web/package.json", []byte(before), []byte(after)); got != want {
			t.Errorf("changed to %s: got %v", after, got)
		}
	}
	if !RulesChanged("other.json", []byte(before), []byte(before+" ")) || RulesChanged("Makefile", []byte("a"), []byte("a")) {
		t.Error("other files are not compared byte for byte")
	}
}

func TestIsTest(t *testing.T) {
	for want, paths := range map[bool]string{
		true: `a/b_test.go test_a.py conftest.py a.test.tsx a.spec.js src/__tests__/a.js spec/a_spec.rb tests/a.rs
			src/test/java/A.java UserTest.kt App.Tests/A.cs a_unittest.cc a.bats test.sh pkg/testdata/golden.txt`,
		false: `main.go latest.py contest.js testing.go attest/a.go Latest.java docs/test.md special/a.rb`,
	} {
		for path := range strings.FieldsSeq(paths) {
			if IsTest(path) != want {
				t.Errorf("IsTest(%s) = %v", path, !want)
			}
		}
	}
}

// A shell runs each complete command before it reads the next, so a later syntax
// error does not stop the earlier commands.
func TestMatchReadsCommandsBesideASyntaxError(t *testing.T) {
	for _, line := range []string{
		"if true; then git push --force; fi\necho 'unclosed",
		"F=--force\ngit push $F\necho 'unclosed",
		"git push \\\n--force\nfi",
		"x=`git push --force`\nfi",
		"fi\nfor r in a b; do git push --force; done",
		"fi\n{ ! git push --force; }",
	} {
		if _, ok := Match(line, []string{"git push --force"}); !ok {
			t.Errorf("the pattern does not match %q", line)
		}
	}
}
