package screen

import (
	"os"
	"path/filepath"
	"slices"
	"testing"
)

// recorded are the programs whose output `make recordings` keeps in testdata.
var recorded = []string{"claude-code", "codex", "gemini", "opencode", "pi", "less", "top", "vim"}

const recordedCols, recordedRows = 80, 24

func recording(t *testing.T, name string) string {
	t.Helper()
	output, err := os.ReadFile(filepath.Join("testdata", name+".ansi"))
	if err != nil {
		t.Fatal(err)
	}
	return string(output)
}

func TestRecordingsLookTheSameHoweverTheyAreCut(t *testing.T) {
	for _, name := range recorded {
		output := recording(t, name)
		whole := play(recordedCols, recordedRows, "")
		cut := play(recordedCols, recordedRows, "")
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

// Output that was meant for another size is what follows every resize.
func TestRecordingsSurviveResizes(t *testing.T) {
	for _, name := range recorded {
		t.Run(name, func(t *testing.T) { exercise(t, recording(t, name)[:4<<10], 1) })
	}
}
