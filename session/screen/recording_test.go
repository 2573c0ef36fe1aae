package screen

import (
	"os"
	"path/filepath"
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

// Output that was meant for another size is what follows every resize.
func TestRecordingsSurviveCutsAndResizes(t *testing.T) {
	for _, name := range recorded {
		t.Run(name, func(t *testing.T) { exercise(t, recording(t, name), 1) })
	}
}
