package scripts

import (
	"archive/zip"
	"encoding/json"
	"errors"
	"flag"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stepseal/stepseal/cmd/internal/rig"
	"github.com/stepseal/stepseal/handoff/view"
	"github.com/stepseal/stepseal/store"
)

var recordFixture = flag.Bool("fixture", false, "write the fixture of the present format, if there is none")

// A fixture holds a repository, its state folder with Badger's own files, a
// backup, and what the build that made it answered to these questions.
var questions = []string{
	"task list", "task show --task t3", "inbox", "lesson list", "drift",
	"task show --task t1", "log --task t1", "checkpoint list --task t1", "ticket list --task t1",
	"checkpoint show c2 --task t1", "checkpoint diff c1 c4 --task t1", "evidence e1 --task t1", "evidence e3 --task t1",
	"task show", "log", "checkpoint list", "fsck",
	"task create --title Greet --objective Again --key make",
}

func fixture(format int) string { return fmt.Sprintf("testdata/formats/%d.zip", format) }

func TestEveryFormatOpensWhole(t *testing.T) {
	if *recordFixture {
		record(t)
	}
	for format := 1; format <= store.Format; format++ {
		for _, from := range []string{"state", "backup"} {
			t.Run(fmt.Sprint(format, "/", from), func(t *testing.T) {
				t.Parallel()
				archive, err := zip.OpenReader(fixture(format))
				must(t, err)
				defer archive.Close()
				w := rig.New(t)
				must(t, errors.Join(os.RemoveAll(w.Dir), os.CopyFS(filepath.Dir(w.Dir), archive)))
				if from == "backup" {
					w.Must("purge", "--yes")
					w.Git("gc", "--quiet", "--prune=now")
					w.Must("recover", "../backup.tar.gz")
				}
				wantWhole(t, w)
			})
		}
	}
}

func wantWhole(t *testing.T, w *rig.World) {
	var answers map[string]any
	must(t, json.Unmarshal([]byte(w.Read("../answers.json")), &answers))
	for question, then := range answers {
		wantKept(t, question+": ", then, ask(t, w, question))
	}
	packet := w.Must("task", "resume", "--task", "t1")
	for _, text := range []string{"Be polite", "I was polite", "`ls`", "Greetings go one to a line"} {
		if !strings.Contains(packet, text) {
			t.Errorf("%q is not in\n%s", text, packet)
		}
	}
	w.Must("step", "verify", "s1")
	if health := rig.JSON[view.Health](w, "fsck"); len(health.Findings) > 0 {
		t.Errorf("after a seal, fsck finds %+v", health.Findings)
	}
}

func ask(t *testing.T, w *rig.World, question string) (answer any) {
	text := w.Must(append(strings.Fields(question), "--json")...)
	must(t, json.Unmarshal([]byte(strings.ReplaceAll(text, hostOf(w).StateDir, "STATE")), &answer))
	return answer
}

// wantKept lets an object gain fields, advice be reworded and a lesson grow old.
func wantKept(t *testing.T, path string, then, now any) {
	switch then := then.(type) {
	case map[string]any:
		fields, _ := now.(map[string]any)
		for name, value := range then {
			if name != "next" && name != "summary" && name != "overdue" {
				wantKept(t, path+"."+name, value, fields[name])
			}
		}
	case []any:
		list, _ := now.([]any)
		if len(list) != len(then) {
			t.Errorf("%s had %d elements, and has %d", path, len(then), len(list))
			return
		}
		for i := range then {
			wantKept(t, fmt.Sprint(path, ".", i), then[i], list[i])
		}
	default:
		if then != now {
			t.Errorf("%s was %v, and is %v", path, then, now)
		}
	}
}

// record never replaces a fixture, which stands for data that people have.
func record(t *testing.T) {
	w := rig.New(t)
	w.Env = append(w.Env, "USER=pat")
	story, err := filepath.Abs("testdata/formats/story.sh")
	must(t, err)
	cmd := exec.Command("sh", "-x", story)
	cmd.Dir = w.Dir
	cmd.Env = w.Env
	if out, err := cmd.CombinedOutput(); err != nil {
		t.Fatalf("%v\n%s", err, out)
	}
	answers := map[string]any{}
	for _, question := range questions {
		answers[question] = ask(t, w, question)
	}
	text, err := json.MarshalIndent(answers, "", " ")
	must(t, err)
	w.Must("backup", "../backup.tar.gz")
	w.Must("host", "stop")

	root := filepath.Dir(w.Dir)
	kept := t.TempDir()
	must(t, os.RemoveAll(w.Path(".git/hooks")))
	for _, dir := range []string{"repo", "home/.local/state"} {
		must(t, os.CopyFS(filepath.Join(kept, dir), os.DirFS(filepath.Join(root, dir))))
	}
	w.Write(filepath.Join(kept, "answers.json"), string(text))
	w.Write(filepath.Join(kept, "backup.tar.gz"), w.Read("../backup.tar.gz"))

	file, err := os.OpenFile(fixture(store.Format), os.O_CREATE|os.O_EXCL|os.O_WRONLY, 0o644)
	must(t, err)
	archive := zip.NewWriter(file)
	must(t, errors.Join(archive.AddFS(os.DirFS(kept)), archive.Close(), file.Close()))
	must(t, os.RemoveAll(w.Path(".git/stepseal/id"))) // Or the unpacked repositories would pass for copies of this one.
}
