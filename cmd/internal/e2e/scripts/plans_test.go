package scripts

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"

	"github.com/stepseal/stepseal/cmd/internal/rig"
	"github.com/stepseal/stepseal/handoff/view"
)

func TestTwoPeopleRacingGiveOneWinnerAndLoseNothing(t *testing.T) {
	a := withTask(t)
	b := rig.New(t)
	hub := a.Path("../hub.git")
	a.Git("init", "--quiet", "--bare", hub)
	a.Must("push", hub)
	clones := []*rig.World{a, b}
	const rounds = 3
	for round := range rounds {
		var waits []func() rig.Result
		for i, w := range clones {
			w.Must("pull", hub, "--restore")
			name := fmt.Sprint("round", round, "clone", i)
			w.Must("step", "add", name)
			w.Write(name, "work\n")
		}
		for _, w := range clones {
			waits = append(waits, w.Start("push", hub))
		}
		results := []rig.Result{waits[0](), waits[1]()}
		loser := slices.IndexFunc(results, func(r rig.Result) bool { return r.Exit == 3 })
		if loser < 0 || results[1-loser].Exit != 0 {
			t.Fatalf("want exits 0 and 3, got %+v", results)
		}
		clones[loser].Must("pull", hub, "--restore")
		clones[loser].Must("push", hub)
	}
	for _, w := range clones {
		steps := rig.JSON[view.Pulled](w, "pull", hub, "--restore").Steps
		if len(steps) != 2*rounds || slices.ContainsFunc(steps, func(s view.Step) bool { return !w.Exists(s.Title) }) {
			t.Errorf("a step or its file is missing: %+v", steps)
		}
	}
}

func TestARemoteThatWantsCredentialsIsAnErrorAndNoPrompt(t *testing.T) {
	w := withTask(t)
	server := httptest.NewServer(http.HandlerFunc(func(out http.ResponseWriter, _ *http.Request) {
		out.Header().Set("WWW-Authenticate", `Basic realm="git"`)
		out.WriteHeader(http.StatusUnauthorized)
	}))
	defer server.Close()
	w.Git("config", "core.askPass", "touch")
	for _, args := range [][]string{{"push", server.URL}, {"pull", strings.Replace(server.URL, "://", "://pat:hunter2@", 1)}} {
		r := w.Run(args...)
		if r.Exit != 1 || !strings.Contains(r.Stderr, "wants credentials") || strings.Contains(r.Stderr, "hunter2") {
			t.Errorf("%s: exit %d\n%s", args[0], r.Exit, r.Stderr)
		}
	}
	if status := w.Git("status", "--porcelain"); status != "" {
		t.Errorf("the askpass program ran:\n%s", status)
	}
}

func TestAPlanAndAConfigurationSavedOnWindowsAreRead(t *testing.T) {
	t.Parallel()
	w := rig.New(t)
	save := func(name, text string) {
		saved, err := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(strings.ReplaceAll(text, "\n", "\r\n"))
		if err != nil {
			t.Fatal(err)
		}
		w.Write(name, saved)
	}
	save(w.Home+"/.config/stepseal/config.toml", "# Réglages\ntrack_handoff = true\n")
	save("plan.md", "# План\n\n* [X] Один\n* [ ] 二\n")
	im := rig.JSON[view.Imported](w, "import", "plan.md")
	if got := fmt.Sprint(im.Title, " ", im.Steps[0].Status, " ", im.Steps[1].Title); got != "План claimed 二" {
		t.Errorf("got %s", got)
	}
	if status := w.Git("status", "--porcelain"); !strings.Contains(status, "handoff.md") {
		t.Errorf("track_handoff had no effect:\n%s", status)
	}
}

func TestAnAgentSearchesAndProposesLessonsThroughMCP(t *testing.T) {
	w := withTask(t)
	a := connect(t, w)
	a.call("propose_lesson", `{"text": "Greetings need a locale", "paths": ["i18n/**"]}`, "i1 waits for a person")
	a.call("search_lessons", `{"query": "locale"}`, "No lesson matches")
	w.Must("approve", "i1")
	a.call("search_lessons", `{"paths": ["i18n/fr.po"]}`, "Greetings need a locale")
	a.call("search_lessons", `{}`, "error: there is nothing to search for")
}

// BenchmarkImport runs the command on a Task Master file of 1,000 steps and 1.5 MB.
func BenchmarkImport(b *testing.B) {
	var tasks []string
	for id := 1; id <= 1000; id++ {
		details := strings.Repeat(fmt.Sprintf(`Keep the token of user %d in the session store, and log why.\n`, id), 23)
		tasks = append(tasks, fmt.Sprintf(`{"id": %d, "title": "Step %[1]d", "details": "%s", "testStrategy": "Run `+"`go test ./p%[1]d`"+`", "status": "pending", "dependencies": [%[3]d]}`,
			id, details, max(id-1, 0)))
	}
	w := rig.New(b)
	text := `{"tasks": [` + strings.Join(tasks, ",\n") + "]}"
	w.Write("tasks.json", text)
	w.Must("task", "list")
	b.SetBytes(int64(len(text)))
	for b.Loop() {
		w.Must("import", "tasks.json", "--new")
	}
}

func TestLeaveToRunACommandDoesNotTravel(t *testing.T) {
	a := withTask(t)
	const deploy = `{"kind": "production", "reason": "To try it", "command": "make deploy"}`
	connect(t, a).call("request_approval", deploy, "i1 waits for a person")
	a.Must("approve", "i1")
	b := rig.New(t)
	hub := a.Path("../hub.git")
	a.Git("init", "--quiet", "--bare", hub)
	a.Must("push", hub)
	b.Must("pull", hub)
	connect(t, b).call("request_approval", deploy, "i1 waits for a person")
}
