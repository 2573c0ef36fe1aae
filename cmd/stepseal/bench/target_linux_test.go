package bench

import (
	"fmt"
	"os"
	"testing"
)

// missed is reported at the end, because a benchmark that fails prints no figures.
var missed []string

func TestMain(m *testing.M) {
	code := m.Run()
	for _, miss := range missed {
		fmt.Println("MISSED:", miss)
		code = 1
	}
	os.Exit(code)
}

// atMost fails the run if a figure misses its target.
func atMost(b *testing.B, what string, got, target float64) {
	if got > target {
		missed = append(missed, fmt.Sprintf("%s: %s is %.2f, and the target is at most %g", b.Name(), what, got, target))
	}
}
