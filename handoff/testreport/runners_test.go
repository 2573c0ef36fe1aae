//go:build conformance

package testreport

import (
	"flag"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/txtar"

	"github.com/stepseal/stepseal/handoff/testreport/runnertest"
)

var update = flag.Bool("update", false, "record the runners' output in testdata/outputs")

func newProject(t *testing.T, project string) string {
	t.Helper()
	dir := t.TempDir()
	if err := txtar.Write(readArchive(t, "projects", project), dir); err != nil {
		t.Fatal(err)
	}
	return dir
}

func runShell(t *testing.T, dir, command string, environ []string) string {
	t.Helper()
	cmd := exec.CommandContext(t.Context(), "/bin/sh", "-c", command)
	cmd.Dir, cmd.Env = dir, environ
	output, err := cmd.CombinedOutput()
	if cmd.ProcessState == nil {
		t.Fatal(err)
	}
	return strings.ReplaceAll(string(output), dir, "/project")
}

func TestRealRunners(t *testing.T) {
	machineDetails := regexp.MustCompile(`/[^\s("']*/stepseal-dev|hostname="[^"]*"|cpu: .*`)
	for project, cases := range runnerCases {
		t.Run(project, func(t *testing.T) {
			t.Parallel()
			dir, environ := newProject(t, project), runnertest.Env(t)
			var outputs txtar.Archive
			for _, c := range cases {
				output := runShell(t, dir, c.command, AskForNames(c.command, environ, "").Env)
				c.check(t, output)
				outputs.Files = append(outputs.Files, txtar.File{Name: c.command, Data: machineDetails.ReplaceAll([]byte(output), nil)})
			}
			if *update {
				if err := os.WriteFile(filepath.Join("testdata", "outputs", project+".txt"), txtar.Format(&outputs), 0o644); err != nil {
					t.Fatal(err)
				}
			}
		})
	}
}

func TestAskingRealRunnersForNamesDoesNotShow(t *testing.T) {
	timing := regexp.MustCompile(`\(cached\)|[\d.]+s\b`)
	for project, commands := range map[string][]string{
		"go":     {"go test ./good ./bad ./none ./skip ./quote", "go test ./broken", "go test -run Nothing ./good", "go test -v ./bad", "make test"},
		"python": {"pytest test_good.py", "pytest -q test_bad.py", "pytest -rA test_good.py"},
	} {
		dir, environ := newProject(t, project), runnertest.Env(t)
		for _, command := range commands {
			request := AskForNames(command, environ, "")
			_, got := request.Read(runShell(t, dir, command, request.Env))
			want := runShell(t, dir, command, environ)
			if timing.ReplaceAllString(got, "") != timing.ReplaceAllString(want, "") {
				t.Errorf("%s shows\n%s\nbut by itself it prints\n%s", command, got, want)
			}
		}
	}
}
