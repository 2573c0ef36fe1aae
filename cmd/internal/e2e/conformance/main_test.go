//go:build conformance

package conformance

import (
	"fmt"
	"os"
	"testing"

	"github.com/stepseal/stepseal/cmd/internal/rig"
)

func TestMain(m *testing.M) {
	// The build comes first, since it may have modules to download.
	_, err := rig.Binary()
	if err == nil {
		err = isolate()
	}
	if err != nil {
		fmt.Fprintln(os.Stderr, "conformance:", err)
		os.Exit(1)
	}
	m.Run()
}
