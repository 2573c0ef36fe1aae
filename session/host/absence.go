package host

import (
	"log"
	"os"
	"path/filepath"
	"time"
)

// absence is a file that says since when no workbench has shown a worktree. It
// outlives the host, which stops when idle.
type absence string

func (a absence) begin() {
	err := os.MkdirAll(filepath.Dir(string(a)), 0o700)
	if err == nil {
		err = os.WriteFile(string(a), []byte(time.Now().Format(time.RFC3339Nano)), 0o600)
	}
	if err != nil {
		log.Printf("note when the workbench left: %v", err)
	}
}

// end returns when the absence began, or the zero time if there was none.
func (a absence) end() time.Time {
	text, _ := os.ReadFile(string(a))
	began, _ := time.Parse(time.RFC3339Nano, string(text))
	_ = os.Remove(string(a)) // At worst, old news is told twice.
	return began
}
