package claudecode

import (
	"fmt"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stepseal/stepseal/session/harness/internal/readertest"
)

const (
	olderVersion = "2.1.17"
	human        = `"origin":{"kind":"human"}`
	refused      = refusalOpening + " (eg. if it was a file edit). To tell you how to proceed, the user said:\n"
)

// script writes a transcript in which each row is the child of the one before.
type script struct {
	version string
	parent  string // as JSON
	lines   []string
}

func newScript() *script { return &script{version: adapter{}.Info().TestedVersion, parent: "null"} }

func olderScript() *script { return &script{version: olderVersion, parent: "null"} }

// row adds a row with some members, and returns its id as JSON.
func (s *script) row(kind string, members ...string) string {
	id := fmt.Sprintf(`"u%d"`, len(s.lines))
	s.lines = append(s.lines, fmt.Sprintf(`{"parentUuid":%s,"type":%q,"uuid":%s,"version":%q,"sessionId":"s","cwd":"/project",%s}`,
		s.parent, kind, id, s.version, strings.Join(members, ",")))
	s.parent = id
	return id
}

func (s *script) user(text string, members ...string) {
	s.row("user", append(members, fmt.Sprintf(`"message":{"content":%q}`, text))...)
}

func (s *script) say(text string) string {
	return s.row("assistant", fmt.Sprintf(`"message":{"content":[{"type":"text","text":%q}]}`, text))
}

// call adds a call of a tool, and returns the call's id.
func (s *script) call(tool, input string) string {
	id := fmt.Sprint("call", len(s.lines))
	s.row("assistant", fmt.Sprintf(`"message":{"content":[{"type":"tool_use","id":%q,"name":%q,"input":%s}]}`, id, tool, input))
	return id
}

func resultBlock(callID, output string, failed bool) string {
	return fmt.Sprintf(`{"type":"tool_result","tool_use_id":%q,"content":%q,"is_error":%v}`, callID, output, failed)
}

func (s *script) blocks(blocks string, members ...string) {
	s.row("user", append(members, `"message":{"content":[`+blocks+`]}`)...)
}

func (s *script) succeed(tool, input, output string, members ...string) {
	s.blocks(resultBlock(s.call(tool, input), output, false), members...)
}

func (s *script) fail(tool, input, output string, members ...string) {
	s.blocks(resultBlock(s.call(tool, input), output, true), members...)
}

func (s *script) queue(operation, text string) {
	line := fmt.Sprintf(`{"type":"queue-operation","operation":%q,"timestamp":"2026-03-02T10:00:%02dZ"`, operation, len(s.lines))
	if text != "" {
		line += fmt.Sprintf(`,"content":%q`, text)
	}
	s.lines = append(s.lines, line+"}")
}

// want checks the entries, whether the transcript is read at once or as it grows.
func (s *script) want(t *testing.T, entries ...string) *readertest.Record {
	t.Helper()
	return readertest.WantFile(t, adapter{}, writeLines(t, filepath.Join(t.TempDir(), "s.jsonl"), s.lines...), entries...)
}
