//go:build conformance && record

package conformance

import (
	"bytes"
	"fmt"
	"os"
	"os/user"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"github.com/stepseal/stepseal/cmd/internal/mockmodel"
	"github.com/stepseal/stepseal/cmd/internal/rig"
	"github.com/stepseal/stepseal/session/api/pane"
)

// The screen model's tests replay these at the same size.
const recordings = "../../../../session/screen/testdata"

var recordedSize = pane.Size{Cols: 80, Rows: 24}

// record runs a program without stepseal while use operates it, and saves all that it printed.
func record(t *testing.T, w *rig.World, name string, command []string, use func(*rig.Terminal)) {
	var (
		mu     sync.Mutex
		output []byte
	)
	w.Env = append(w.Env, "COLORTERM=truecolor")
	use(w.OpenIn(rig.Window{Size: recordedSize, Kitty: true, Tap: func(p []byte) {
		mu.Lock()
		defer mu.Unlock()
		output = append(output, p...)
	}}, command[0], command[1:]...))

	mu.Lock()
	defer mu.Unlock()
	if err := os.WriteFile(filepath.Join(recordings, name+".ansi"), anonymize(t, w, output), 0o644); err != nil {
		t.Fatal(err)
	}
}

// anonymize overwrites this machine's names with text of the same width.
func anonymize(t *testing.T, w *rig.World, output []byte) []byte {
	me, err := user.Current()
	if err != nil {
		t.Fatal(err)
	}
	host, _ := os.Hostname() // With none, there is none to hide.
	root := filepath.Dir(w.Dir)
	for _, name := range []string{strings.TrimPrefix(root, "/"), filepath.Base(root), host, me.Username} {
		if len(name) > 2 {
			output = bytes.ReplaceAll(output, []byte(name), bytes.Repeat([]byte("x"), len(name)))
		}
	}
	return output
}

const recordedAnswer = "## Greetings\n\nHere is **bold**, *italic*, `code` and a [link](https://example.com/a;b).\n\n" +
	"- Japanese: こんにちは世界\n- French: café, déjà vu\n- A wave: 👋\n\n" +
	"| Language | Word |\n|---|---|\n| Welsh | Helo |\n| Greek | Γειά |\n\n" +
	"```go\nfunc main() {\n\tfmt.Println(\"hello\", 42) // a comment\n}\n```\n\n" +
	"This paragraph is long enough that it has to be wrapped at least once on a terminal of eighty columns.\n\nFinis."

func TestRecordHarnesses(t *testing.T) {
	forEachAgent(t, func(s *story, a *agent) {
		const prompt = "Greet the world"
		record(s.t, s.World, a.name, a.standaloneCommand(prompt), func(term *rig.Terminal) {
			a.Await(prompt)
			a.Play(mockmodel.WriteFile(s.Path("english.txt"), "Hello\nWorld\n"))
			if a == s.claude { // On its own, it asks.
				term.WaitFor("Do you want to create")
				rig.Eventually(s.t, "it to take Enter for an answer", func() bool {
					term.Type(rig.Enter)
					return s.Exists("english.txt")
				})
			}
			a.Do(mockmodel.Shell("sh check.sh"))
			a.Play(mockmodel.Say(recordedAnswer))
			term.WaitFor("Finis.")
			term.Paste("a draft, 世界")
			term.WaitFor("a draft")
		})
	})
}

func TestRecordPrograms(t *testing.T) {
	var source strings.Builder
	for i := range 40 {
		fmt.Fprintf(&source, "// greet%d says héllo to 世界%s.\nfunc greet%[1]d() string {\n\treturn \"hello\"\n}\n", i, strings.Repeat(" again", i%5*4))
	}
	// Each step is some keys, and what they bring to the screen.
	type step struct{ keys, shows string }
	for name, use := range map[string]struct {
		command []string
		steps   []step
	}{
		"vim": {[]string{"vim", "--clean", "-n", "-c", "set number cursorline hlsearch", "greet.go"}, []step{
			{"", "greet0"}, {"\x06", "greet6"}, {"\x05\x05\x05\x19/greet30\r", "func greet30"}, {"Ofirst 界\rsecond\x1b", "second"},
			{"kdd:split\r", "greet.go [+]"}, {":vsplit\rG", "greet39"}, {"Vkk", "VISUAL LINE"}, {"\x1b:qa!\r", ""},
		}},
		"less": {[]string{"less", "-N", "-M", "greet.go"}, []step{
			{"", "greet0"}, {" ", "greet7"}, {"/greet20\r", "func greet20"}, {"kkkkkk", "greet19"}, {"G", "(END)"}, {"g", "greet0"}, {"q", ""},
		}},
		// It shows only itself, and so nothing of what else the machine runs.
		"top": {[]string{"sh", "-c", "exec top -d 0.5 -p $$"}, []step{
			{"", "COMMAND"}, {"Z", "color mapping"}, {"\r", "Swap"}, {"t", "]"}, {"h", "Help for"}, {"q", "COMMAND"}, {"q", ""},
		}},
	} {
		t.Run(name, func(t *testing.T) {
			w := rig.New(t)
			w.LinkSystemProgram(name)
			w.Write("greet.go", source.String())
			record(t, w, name, use.command, func(term *rig.Terminal) {
				for _, step := range use.steps {
					term.Type(step.keys)
					term.WaitFor(step.shows)
				}
				term.Wait()
			})
		})
	}
}
