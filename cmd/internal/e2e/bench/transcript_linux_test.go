package bench

import (
	"bufio"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/stepseal/stepseal/cmd/internal/fakeagent"
	"github.com/stepseal/stepseal/cmd/internal/rig"
	"github.com/stepseal/stepseal/session/api"
)

// transcriptWriter adds turns to a transcript of Claude Code's.
type transcriptWriter struct {
	b      *testing.B
	dir    string // where the conversation ran
	path   string
	rows   int
	bytes  int
	output string // of each command
}

// addTurns adds turns until isEnough. Each has a prompt, three commands, an edit and a reply.
func (w *transcriptWriter) addTurns(isEnough func(turns int) bool) {
	file, err := os.OpenFile(w.path, os.O_APPEND|os.O_WRONLY, 0)
	if err != nil {
		w.b.Fatal(err)
	}
	out := bufio.NewWriter(file)
	for turn := 0; !isEnough(turn); turn++ {
		w.addRow(out, "user", strconv.Quote(fmt.Sprintf("Port module %d of the parser, and keep its error codes as they are.", turn)))
		for range 3 {
			w.addTool(out, "Bash", fmt.Sprintf(`{"command":"go test -v ./module%d"}`, turn), w.output)
		}
		w.addTool(out, "Edit", fmt.Sprintf(`{"file_path":"%s/module%d.go"}`, w.dir, turn), "The file has been updated.")
		reply := strings.Repeat(fmt.Sprintf("Module %d now returns the same codes as the old parser did. ", turn), 8)
		w.addRow(out, "assistant", fmt.Sprintf(`[{"type":"text","text":%q}]`, reply))
	}
	if flushErr, closeErr := out.Flush(), file.Close(); flushErr != nil || closeErr != nil {
		w.b.Fatal(flushErr, closeErr)
	}
}

func (w *transcriptWriter) addTool(out *bufio.Writer, name, input, result string) {
	id := fmt.Sprint("tool", w.rows)
	w.addRow(out, "assistant", fmt.Sprintf(`[{"type":"tool_use","id":%q,"name":%q,"input":%s}]`, id, name, input))
	w.addRow(out, "user", fmt.Sprintf(`[{"type":"tool_result","tool_use_id":%q,"content":%q}]`, id, result))
}

func (w *transcriptWriter) addRow(out *bufio.Writer, role, content string) {
	n, _ := fmt.Fprintf(out, `{"parentUuid":"row%d","type":%q,"cwd":%q,"uuid":"row%d","timestamp":%q,"message":{"role":%[2]q,"content":%[6]s}}`+"\n",
		w.rows, role, w.dir, w.rows+1, time.Now().UTC().Format(time.RFC3339Nano), content)
	w.rows++
	w.bytes += n
}

// testOutput returns about this many bytes of a test run's output.
func testOutput(bytes int) string {
	var text strings.Builder
	for i := 0; text.Len() < bytes; i++ {
		fmt.Fprintf(&text, "=== RUN   TestParse/case_%d\n--- PASS: TestParse/case_%[1]d (0.00s)\n", i)
	}
	return text.String()
}

// newPastConversation returns a world with an unadopted conversation, and the writer of its transcript.
func newPastConversation(b *testing.B, outputBytes int) (*rig.World, *fakeagent.Program, string, *transcriptWriter) {
	w := rig.New(b)
	claude := fakeagent.Install(b, w)
	id := claude.WritePastConversation("Port the parser to the new grammar")
	paths, _ := filepath.Glob(filepath.Join(w.Home, ".claude", "projects", "*", id+".jsonl"))
	if len(paths) != 1 {
		b.Fatalf("the transcripts are %q", paths)
	}
	return w, claude, id, &transcriptWriter{b: b, dir: w.Dir, path: paths[0], output: testOutput(outputBytes)}
}

// peakMegabytes returns the most memory that a process has had resident.
func peakMegabytes(b *testing.B, pid int) float64 {
	status, _ := os.ReadFile(fmt.Sprintf("/proc/%d/status", pid)) // If it has died, the scan says so.
	_, peak, _ := strings.Cut(string(status), "VmHWM:")
	var kilobytes float64
	if _, err := fmt.Sscan(peak, &kilobytes); err != nil {
		b.Fatal(err)
	}
	return kilobytes * 1024 / 1e6
}

func BenchmarkAdoptTwoHundredMegabytes(b *testing.B) {
	w, _, id, transcript := newPastConversation(b, 10_000)
	transcript.addTurns(func(int) bool { return transcript.bytes >= 200e6 })

	took := timed(func() { w.Must("adopt", id) })
	if packet := w.Must("task", "resume"); !strings.Contains(packet, "now returns the same codes") {
		b.Fatalf("the packet lacks the last reply:\n%s", packet)
	}
	host := rig.JSON[api.Host](w, "host", "status").PID
	report(b, "cpu-s", totalUsage(b, []process{process(host)}).cpu.Seconds())
	report(b, "rows", float64(transcript.rows))
	atMost(b, "adopt, s", took.Seconds(), 10)
	atMost(b, "the host's peak memory, MB", peakMegabytes(b, host), 150)
}

// Before each hook the transcript gains a turn, which the hook has to read.
func BenchmarkHookInALongConversation(b *testing.B) {
	var actions []timedAction
	for _, turns := range []int{10, 10_000} {
		w, claude, id, transcript := newPastConversation(b, 500)
		transcript.addTurns(func(n int) bool { return n == turns })
		w.Must("adopt", id)
		agent := claude.Next()
		agent.Boot()
		actions = append(actions, timedAction{
			prepare: func() { transcript.addTurns(func(n int) bool { return n == 1 }) },
			act: func() {
				agent.Hook(fakeagent.Payload{Event: "PostToolUse", Tool: "Bash", Input: json.RawMessage(`{"command": "go test"}`)})
			},
		})
	}
	ms := medians(61, 100*time.Millisecond, actions...)
	report(b, "short-ms", ms[0])
	report(b, "long-ms", ms[1])
	atMost(b, "a hook after 10,000 turns, x its time after 10", ms[1]/ms[0], 1.2)
}
