package argv

import (
	"slices"
	"strings"
	"testing"
)

var grammar = Grammar{
	Valued:   []string{"-m", "--model"},
	Optional: []string{"-r", "--resume"},
	Variadic: []string{"--tools"},
}

func TestParse(t *testing.T) {
	for _, c := range []struct{ args, verb, operands, models string }{
		{"", "", "", ""},
		{"hello", "hello", "hello", ""},
		{"--model a hello", "hello", "hello", "a"},
		{"--model=a hello -m b -mc -m=d -xm e", "hello", "hello", "a b c d e"},
		{"--model --resume hello", "hello", "hello", "--resume"},
		{"--resume id hello", "hello", "hello", ""},
		{"--resume --model a", "", "", "a"},
		{"--tools a b --unknown hello", "hello", "hello", ""},
		{"--tools=a hello", "hello", "hello", ""},
		{"--tools a b -- mcp --model a", "", "mcp --model a", ""},
		{"mcp list -", "mcp", "mcp list -", ""},
		{"--model", "", "", ""},
	} {
		line := grammar.Parse(strings.Fields(c.args))
		got := []string{line.Verb, strings.Join(line.Operands, " "), strings.Join(line.Values("-m", "--model"), " ")}
		if want := []string{c.verb, c.operands, c.models}; !slices.Equal(got, want) {
			t.Errorf("%q: verb, operands and models are %q, want %q", c.args, got, want)
		}
	}
}

func TestWith(t *testing.T) {
	for _, c := range []struct{ args, prompt, want string }{
		{"", "", "--ours"},
		{"--tools a b", "-go", "--tools a b --ours -- -go"},
		{"--future value -- theirs", "", "--future value --ours -- theirs"},
		{"-x --", "go", "-x --ours -- go"},
	} {
		got := strings.Join(grammar.Parse(strings.Fields(c.args)).With([]string{"--ours"}, c.prompt), " ")
		if got != c.want {
			t.Errorf("%q with %q = %q, want %q", c.args, c.prompt, got, c.want)
		}
	}
}

func TestSplit(t *testing.T) {
	for command, want := range map[string]string{
		"/opt/codex -m gpt-codex":       "/opt/codex|-m gpt-codex",
		"npx -y @openai/codex@1 --oss":  "npx -y @openai/codex@1|--oss",
		"node --no-warnings wrapper.js": "node --no-warnings wrapper.js|",
	} {
		launcher, args := Split(strings.Fields(command), "codex")
		if got := strings.Join(launcher, " ") + "|" + strings.Join(args, " "); got != want {
			t.Errorf("Split(%q) = %q, want %q", command, got, want)
		}
	}
}
