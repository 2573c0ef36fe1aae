package check

import (
	"cmp"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"github.com/stepseal/stepseal/handoff/env"
	"github.com/stepseal/stepseal/handoff/testreport"
)

// maxReportSize limits a JUnit report, which is read into memory.
const maxReportSize = 64 << 20

// testReader collects what the test runners in one run of a check report.
type testReader struct {
	spec    Spec
	request testreport.Request
	// oldReports are the report files as they were before the run.
	oldReports map[string]fs.FileInfo
}

func newTestReader(spec Spec) *testReader {
	environ := spec.Env
	if environ == nil {
		environ = os.Environ()
	}
	return &testReader{
		spec:       spec,
		request:    testreport.AskForNames(spec.Command, environ, savedGoFlags(environ)),
		oldReports: reportFiles(spec),
	}
}

// savedGoFlags returns the value that `go env -w` gave GOFLAGS.
func savedGoFlags(environ []string) string {
	configDir := env.XDGDir(environ, "XDG_CONFIG_HOME", ".config")
	if runtime.GOOS == "darwin" {
		configDir = filepath.Join(env.Get(environ, "HOME"), "Library", "Application Support")
	}
	settings, _ := os.ReadFile(cmp.Or(env.Get(environ, "GOENV"), filepath.Join(configDir, "go", "env")))
	return env.Get(strings.Split(string(settings), "\n"), "GOFLAGS")
}

// reportFiles returns the files that match the spec's report.
func reportFiles(spec Spec) map[string]fs.FileInfo {
	files := map[string]fs.FileInfo{}
	if spec.Report == "" {
		return files
	}
	names, _ := doublestar.Glob(os.DirFS(spec.Dir), filepath.Clean(spec.Report)) // A bad glob matches nothing.
	for _, name := range names {
		if info, err := os.Stat(filepath.Join(spec.Dir, name)); err == nil && info.Mode().IsRegular() {
			files[name] = info
		}
	}
	return files
}

// read fills in the result's tests, from its output and from the report files that the run wrote.
func (t *testReader) read(result *Result) {
	result.Tests, result.Output = t.request.Read(result.Output)
	if t.spec.Report == "" {
		return
	}
	written, err := t.writtenReports()
	switch {
	case err != nil:
		result.ReportProblem = err.Error()
	case written.Found() && (written.IsRed() || !result.Tests.IsRed()):
		result.Tests = written
	}
}

func (t *testReader) writtenReports() (testreport.Report, error) {
	var total testreport.Report
	files := reportFiles(t.spec)
	for _, name := range slices.Sorted(maps.Keys(files)) {
		info, old := files[name], t.oldReports[name]
		if old != nil && os.SameFile(old, info) && old.ModTime().Equal(info.ModTime()) {
			continue
		}
		if info.Size() > maxReportSize {
			return total, fmt.Errorf("its report %s is over %d MiB", name, maxReportSize>>20)
		}
		xml, err := os.ReadFile(filepath.Join(t.spec.Dir, name))
		if err != nil {
			return total, fmt.Errorf("its report %s cannot be read", name)
		}
		report, err := testreport.ReadJUnit(xml)
		if err != nil {
			return total, fmt.Errorf("its report %s is not JUnit XML: %w", name, err)
		}
		total.Add(report)
	}
	return total, nil
}
