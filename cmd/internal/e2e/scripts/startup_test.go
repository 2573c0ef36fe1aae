package scripts

import (
	"bytes"
	"fmt"
	"os"
	"strings"
	"testing"

	"github.com/stepseal/stepseal/cmd/internal/rig"
)

// Every command pays for every package's initialisation. Bytes stand in for time, because they do not depend on load.
func TestStartingAllocatesLittle(t *testing.T) {
	t.Parallel()
	const maxInOwnPackage, maxInAll = 24 << 10, 900 << 10
	w := rig.New(t)
	w.Env = append(w.Env, "GODEBUG=inittrace=1")
	trace := w.Run("--version").Stderr

	total := 0
	for line := range strings.Lines(trace) {
		var name string
		var started, took float64
		var size int
		if _, err := fmt.Sscanf(line, "init %s @%f ms, %f ms clock, %d bytes", &name, &started, &took, &size); err != nil {
			t.Fatalf("%q: %v", line, err)
		}
		total += size
		if strings.Contains(name, "/stepseal/") && size > maxInOwnPackage {
			t.Errorf("%s allocates %d bytes before main; use lazy.Regexp or sync.OnceValue for its variables", name, size)
		}
	}
	if total == 0 || total > maxInAll {
		t.Errorf("packages allocate %d bytes before main, and the limit is %d:\n%s", total, maxInAll, trace)
	}
}

// If any code can look up a method by a name that is not a constant, as executing a template does, the linker
// keeps every exported method. That adds megabytes to each process.
func TestTheLinkerDropsUnusedMethods(t *testing.T) {
	t.Parallel()
	const used, unused = "cobra.(*Command).ExecuteC", "cobra.(*Command).GenFishCompletionFile"
	path, err := rig.Binary()
	if err != nil {
		t.Fatal(err)
	}
	binary, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	if !bytes.Contains(binary, []byte(used)) {
		t.Fatalf("the binary does not name %s, so this test can tell nothing", used)
	}
	if bytes.Contains(binary, []byte(unused)) {
		t.Errorf("the binary has %s; `go build -ldflags=-dumpdep ./cmd/stepseal` marks the cause with ReflectMethod", unused)
	}
}
