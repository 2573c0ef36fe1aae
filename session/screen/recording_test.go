package screen

import (
	"os"
	"path/filepath"
	"slices"
	"testing"
)

// recordingNames are the programs whose output `make recordings` keeps in testdata.
var recordingNames = []string{"claude-code", "codex", "gemini", "opencode", "pi", "less", "top", "vim"}

const recordedCols, recordedRows = 80, 24

func readRecording(t *testing.T, name string) string {
	t.Helper()
	output, err := os.ReadFile(filepath.Join("testdata", name+".ansi"))
	if err != nil {
		t.Fatal(err)
	}
	return string(output)
}

func TestRecordingsLookTheSameHoweverTheyAreCut(t *testing.T) {
	for _, name := range recordingNames {
		output := readRecording(t, name)
		whole := newScreen(recordedCols, recordedRows, "")
		cut := newScreen(recordedCols, recordedRows, "")
		for piece := range slices.Chunk([]byte(output), 1000) {
			write(whole, string(piece))
			for i := range piece {
				write(cut, string(piece[i:i+1]))
			}
			for y := range recordedRows {
				if got, want := cut.ANSI(y), whole.ANSI(y); got != want {
					t.Fatalf("%s: byte by byte, row %d is %q, want %q", name, y, got, want)
				}
			}
		}
	}
}

// After every resize, a program still sends some output that was meant for the old size.
func TestRecordingsSurviveResizes(t *testing.T) {
	for _, name := range recordingNames {
		t.Run(name, func(t *testing.T) { checkRandomUse(t, readRecording(t, name)[:4<<10], 1) })
	}
}
