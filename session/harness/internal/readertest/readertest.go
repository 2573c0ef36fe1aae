// Package readertest helps to test a [harness.TranscriptReader].
package readertest

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/stepseal/stepseal/handoff/record"
	"github.com/stepseal/stepseal/session/harness"
)

// Record collects what a reader reads, as a task's record does.
type Record struct {
	Entries  []record.Entry
	Warnings []string
	// Passed counts the entries of the latest read, including those that were already known.
	Passed int
	// Cursor is where the next read begins.
	Cursor harness.Cursor
}

// Read adds what is new in a transcript, and removes what was rewound.
func (r *Record) Read(t testing.TB, reader harness.TranscriptReader, native harness.NativeSession) {
	t.Helper()
	r.Passed = 0
	read, err := reader.ReadTranscript(native, r.Cursor, func(e record.Entry) error {
		r.Passed++
		if !slices.ContainsFunc(r.Entries, func(known record.Entry) bool { return known.Key == e.Key }) {
			r.Entries = append(r.Entries, e)
		}
		return nil
	})
	if err != nil {
		t.Fatal(err)
	}
	r.Entries = slices.DeleteFunc(r.Entries, func(e record.Entry) bool { return slices.Contains(read.Rewound, e.Key) })
	r.Cursor = read.Next
	r.Warnings = read.Warnings
}

// Want checks the entries, each described on one line.
func (r *Record) Want(t testing.TB, want ...string) {
	t.Helper()
	var got []string
	for _, e := range r.Entries {
		got = append(got, Describe(e))
	}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("the entries differ (-want +got):\n%s", diff)
	}
}

// Describe writes an entry as "KIND [ABOUT] TEXT", followed by what else it holds.
func Describe(e record.Entry) string {
	words := []string{string(e.Kind)}
	if e.About != "" {
		words = append(words, "["+e.About+"]")
	}
	if e.Text != "" {
		words = append(words, e.Text)
	}
	if e.Exit != nil {
		words = append(words, fmt.Sprintf("(exit %d)", *e.Exit))
	}
	if e.Approved {
		words = append(words, "(approved)")
	}
	for _, todo := range e.Todos {
		words = append(words, fmt.Sprint(todo))
	}
	return strings.Join(append(words, e.Paths...), " ")
}

// WantFile reads a file at once, and then as it grows by half a line at a time.
// Both must give the same entries. It returns the record of the first.
func WantFile(t testing.TB, reader harness.TranscriptReader, path string, want ...string) *Record {
	t.Helper()
	var whole, growing Record
	whole.Read(t, reader, harness.NativeSession{Transcript: path})
	whole.Want(t, want...)

	data, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	native := harness.NativeSession{Transcript: filepath.Join(t.TempDir(), filepath.Base(path))}
	growing.Read(t, reader, native) // The file does not exist yet.
	written := 0
	for line := range strings.Lines(string(data)) {
		for _, end := range []int{written + len(line)/2, written + len(line)} {
			if err := os.WriteFile(native.Transcript, data[:end], 0o600); err != nil {
				t.Fatal(err)
			}
			growing.Read(t, reader, native)
		}
		written += len(line)
	}
	growing.Want(t, want...)
	growing.Read(t, reader, native)
	if growing.Passed > 0 {
		t.Errorf("a read with nothing new passed %d entries", growing.Passed)
	}
	return &whole
}
