package scripts

import (
	"archive/zip"
	"encoding/json"
	"errors"
	"flag"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/stepseal/stepseal/cmd/internal/rig"
	"github.com/stepseal/stepseal/handoff/view"
	"github.com/stepseal/stepseal/store"
)

// These tests keep the promise that stored data opens whole. Each release has a
// fixture, RELEASE.zip, which that release's own build wrote. A fixture holds a
// repository, its state folder with Badger's files, a backup, and the answers
// that the build gave to the queries below.
//
// RELEASE.txt in the same folder keeps the other promise. See
// TestEveryReleasedInterfaceIsStillOffered in cmd/stepseal.
const fixtureDir = "testdata/formats"

var release = flag.String("release", "", "record the fixture of this build under this `name`")

var queries = []string{
	"task list", "task show --task t3", "inbox", "lesson list", "drift",
	"task show --task t1", "log --task t1", "checkpoint list --task t1", "ticket list --task t1",
	"checkpoint show c2 --task t1", "checkpoint diff c1 c4 --task t1", "evidence e1 --task t1", "evidence e3 --task t1",
	"task show --task t4", "log --task t4", "checkpoint list --task t4", "ticket list --task t4",
	"task show --task t5", "log --task t5",
	"task show --task t9", "log --task t9", "ticket list --task t9", "review show --task t9", "usage --task t9",
	"task show --task t10", "log --task t10", "checkpoint list --task t10",
	"evidence e3 --task t10", "evidence e5 --task t10", "evidence e6 --task t10",
	"task show --task t11", "log --task t11", "task show --task t12", "log --task t12", "task show --task t14", "log --task t14",
	"task show --task t13", "log --task t13", "prompt list --task t13", "recall commas --task t13", "usage --task t13",
	"task show --task t15", "offer list",
	"task show", "log", "checkpoint list", "fsck",
	"task create --title Greet --objective Again --key make",
}

// localQueries ask about the files of a worktree, which a backup leaves out.
var localQueries = []string{"turn list --task t13", "comment list --task t13"}

func fixtures(t *testing.T) []string {
	paths, err := filepath.Glob(filepath.Join(fixtureDir, "*.zip"))
	must(t, err)
	return paths
}

func TestEveryReleasedFormatOpensWhole(t *testing.T) {
	if *release != "" {
		recordFixture(t, filepath.Join(fixtureDir, *release+".zip"))
	}
	for _, path := range fixtures(t) {
		for _, from := range []string{"state", "backup"} {
			t.Run(filepath.Base(path)+"/"+from, func(t *testing.T) {
				t.Parallel()
				archive, err := zip.OpenReader(path)
				must(t, err)
				defer archive.Close()
				w := rig.New(t)
				must(t, os.RemoveAll(w.Dir))
				must(t, os.CopyFS(filepath.Dir(w.Dir), archive))
				if from == "backup" {
					w.Must("purge", "--yes")
					w.Git("gc", "--quiet", "--prune=now")
					w.Must("recover", "../backup.tar.gz")
				}
				wantIntactState(t, w, from == "backup")
			})
		}
	}
}

func TestEveryReleasedFormatHasAFixture(t *testing.T) {
	var recorded []string
	for _, path := range fixtures(t) {
		recorded = append(recorded, formatOf(t, path))
	}
	for format := 1; format <= store.Format; format++ {
		if !slices.Contains(recorded, strconv.Itoa(format)) {
			t.Errorf("no fixture has format %d; record one with -release NAME", format)
		}
	}
}

// formatOf returns the format version of a fixture's state folder.
func formatOf(t *testing.T, fixture string) string {
	archive, err := zip.OpenReader(fixture)
	must(t, err)
	defer archive.Close()
	files, err := fs.Glob(archive, "home/.local/state/stepseal/*/format")
	must(t, err)
	if len(files) != 1 {
		t.Fatalf("%s has %d state folders, want 1", fixture, len(files))
	}
	version, err := fs.ReadFile(archive, files[0])
	must(t, err)
	return strings.TrimSpace(string(version))
}

// wantIntactState checks that this build gives the recorded answers, and can go on working with the state.
func wantIntactState(t *testing.T, w *rig.World, isFromBackup bool) {
	var answers map[string]any
	must(t, json.Unmarshal([]byte(w.Read("../answers.json")), &answers))
	stateDir := hostOf(w).StateDir
	for query, recorded := range answers {
		if isFromBackup && slices.Contains(localQueries, query) {
			continue
		}
		wantSameAnswer(t, query+": ", recorded, runQuery(t, w, stateDir, query))
	}
	packet := w.Must("task", "resume", "--task", "t1")
	for _, text := range []string{"Be polite", "I was polite", "`ls`", "Greetings go one to a line"} {
		if !strings.Contains(packet, text) {
			t.Errorf("%q is not in\n%s", text, packet)
		}
	}
	if w.Exists("leaky.md") { // The newer fixtures have this plan, which holds a text that was forgotten.
		if out := w.Must("import", "leaky.md", "--dry-run"); !strings.Contains(out, "Rotate [forgotten]") {
			t.Errorf("the text is no longer forgotten:\n%s", out)
		}
	}
	w.Must("step", "verify", "s1")
	if health := rig.JSON[view.Health](w, "fsck"); len(health.Findings) > 0 {
		t.Errorf("after a seal, fsck finds %+v", health.Findings)
	}
}

// runQuery returns a command's JSON output, with the state folder's path replaced since it differs in each run.
func runQuery(t *testing.T, w *rig.World, stateDir, query string) (answer any) {
	text := w.Must(append(strings.Fields(query), "--json")...)
	text = strings.ReplaceAll(text, stateDir, "STATE")
	must(t, json.Unmarshal([]byte(text), &answer))
	return answer
}

// mayDiffer names the fields that hold advice, which may be reworded, or that depend on today's date.
var mayDiffer = []string{"next", "summary", "overdue"}

// wantSameAnswer compares two JSON values. An object may have gained fields.
func wantSameAnswer(t *testing.T, path string, recorded, got any) {
	switch recorded := recorded.(type) {
	case map[string]any:
		fields, _ := got.(map[string]any)
		for name, value := range recorded {
			if !slices.Contains(mayDiffer, name) {
				wantSameAnswer(t, path+"."+name, value, fields[name])
			}
		}
	case []any:
		list, _ := got.([]any)
		if len(list) != len(recorded) {
			t.Errorf("%s had %d elements, and has %d", path, len(recorded), len(list))
			return
		}
		for i := range recorded {
			wantSameAnswer(t, fmt.Sprint(path, ".", i), recorded[i], list[i])
		}
	default:
		if recorded != got {
			t.Errorf("%s was %v, and is %v", path, recorded, got)
		}
	}
}

// recordFixture runs story.sh and sequel.sh, and saves the result. It never replaces a fixture,
// because a fixture stands for data that users have.
func recordFixture(t *testing.T, path string) {
	w := rig.New(t)
	w.Env = append(w.Env, "USER=pat")
	for _, name := range []string{"story.sh", "sequel.sh"} {
		script, err := filepath.Abs(filepath.Join(fixtureDir, name))
		must(t, err)
		cmd := exec.Command("sh", "-x", script)
		cmd.Dir = w.Dir
		cmd.Env = w.Env
		if out, err := cmd.CombinedOutput(); err != nil {
			t.Fatalf("%v\n%s", err, out)
		}
	}

	// This ends any run in the background, which could still change a seal's proof.
	w.Must("host", "stop")
	answers := map[string]any{}
	stateDir := hostOf(w).StateDir
	for _, query := range slices.Concat(queries, localQueries) {
		answers[query] = runQuery(t, w, stateDir, query)
	}
	text, err := json.MarshalIndent(answers, "", " ")
	must(t, err)
	w.Must("backup", "../backup.tar.gz")
	w.Must("host", "stop")

	root := filepath.Dir(w.Dir)
	contents := t.TempDir()
	must(t, os.RemoveAll(w.Path(".git/hooks")))
	for _, dir := range []string{"repo", "home/.local/state"} {
		must(t, os.CopyFS(filepath.Join(contents, dir), os.DirFS(filepath.Join(root, dir))))
	}
	w.Write(filepath.Join(contents, "answers.json"), string(text))
	w.Write(filepath.Join(contents, "backup.tar.gz"), w.Read("../backup.tar.gz"))

	file, err := os.OpenFile(path, os.O_CREATE|os.O_EXCL|os.O_WRONLY, 0o644)
	must(t, err)
	archive := zip.NewWriter(file)
	must(t, errors.Join(archive.AddFS(os.DirFS(contents)), archive.Close(), file.Close()))

	// While this repository has the id, stepseal would treat the unpacked ones as copies and give them new state.
	must(t, os.RemoveAll(w.Path(".git/stepseal/id")))
}
