package relay

import (
	"fmt"
	"os"
	"strconv"
	"strings"
	"testing"

	"github.com/stepseal/stepseal/handoff/contract"
	"github.com/stepseal/stepseal/handoff/control"
	"github.com/stepseal/stepseal/handoff/control/controltest"
	"github.com/stepseal/stepseal/handoff/conversation"
	"github.com/stepseal/stepseal/handoff/record"
	"github.com/stepseal/stepseal/handoff/statedir"
	"github.com/stepseal/stepseal/session/api"
	"github.com/stepseal/stepseal/session/catalog"
	"github.com/stepseal/stepseal/session/harness"
)

const (
	exportRequest = "Add a CSV export to the tide command"
	loginRequest  = "Fix the timeout on the login page"
)

// chat is an agent with transcripts, and the relay that serves it.
type chat struct {
	harness.Adapter
	t     *testing.T
	repo  *controltest.Repo
	relay *Relay
	id    string // of the present conversation
	rows  map[string][]record.Entry
	// rewound is given with the next read.
	rewound []string
}

func newChat(t *testing.T, repo *controltest.Repo) *chat {
	c := &chat{Adapter: options(repo).Adapter, t: t, repo: repo, id: "A", rows: map[string][]record.Entry{}}
	c.restart()
	return c
}

// restart replaces the relay, as a new session does.
func (c *chat) restart() {
	opts := options(c.repo)
	opts.Adapter = c
	c.relay = New(opts)
}

func (c *chat) ReadTranscript(native harness.NativeSession, from harness.Cursor, add func(record.Entry) error) (harness.TranscriptRead, error) {
	rows, exists := c.rows[native.ID]
	if !exists {
		return harness.TranscriptRead{}, os.ErrNotExist
	}
	start, _ := strconv.Atoi(string(from))
	for _, e := range rows[start:] {
		if err := add(e); err != nil {
			return harness.TranscriptRead{}, err
		}
	}
	return harness.TranscriptRead{Next: harness.Cursor(strconv.Itoa(len(rows))), Rewound: c.rewound}, nil
}

// write adds a row to the transcript.
func (c *chat) write(kind record.Kind, text string) {
	key := fmt.Sprint(c.id, len(c.rows[c.id]))
	c.rows[c.id] = append(c.rows[c.id], record.Entry{Kind: kind, Text: text, Key: key, At: control.Now()})
}

func (c *chat) hook(event string, fields ...string) string {
	c.t.Helper()
	return send(c.t, c.relay, event, c.id, append(fields, `"transcript_path": "/transcript"`)...)
}

// turn plays a whole turn, and returns what the agent was told with the prompt.
func (c *chat) turn(text, reply string) string {
	c.t.Helper()
	told := c.hook("UserPromptSubmit", prompt(text))
	c.write(record.Prompt, text)
	c.write(record.Reply, reply)
	c.hook("Stop", fmt.Sprintf(`"last_assistant_message": %q`, reply))
	return told
}

func (c *chat) wantRecord(task contract.TaskID, texts ...string) {
	c.t.Helper()
	log, err := c.repo.Record(task)
	controltest.Must(c.t, err)
	entries, err := log.Entries(0)
	controltest.Must(c.t, err)
	var got []string
	for _, e := range entries {
		got = append(got, e.About+e.Text)
	}
	if got, want := strings.Join(got, "; "), strings.Join(texts, "; "); got != want {
		c.t.Errorf("the record of %s holds %q, want %q", task, got, want)
	}
}

func (c *chat) wantTask(id contract.TaskID, title, objective string) {
	c.t.Helper()
	if got, _ := c.repo.Task(c.repo.Person); got.ID != id || got.Title != title || got.Objective != objective {
		c.t.Errorf("the task is %s, %q: %q; want %s, %q: %q", got.ID, got.Title, got.Objective, id, title, objective)
	}
}

func TestTheObjectiveIsTheFirstRealRequestThatStands(t *testing.T) {
	c := newChat(t, controltest.New(t))
	c.turn("hi", "Hello")
	c.wantTask(1, "hi", "hi")
	c.turn("commit this", "Done")
	wantSilence(t, c.turn(exportRequest, "Added"))
	c.wantTask(1, exportRequest, exportRequest)

	c.rewound = []string{"A4", "A5"}
	c.turn(loginRequest, "Fixed")
	c.wantTask(1, loginRequest, loginRequest)
	c.wantRecord(1, "hi", "Hello", "commit this", "Done", loginRequest, "Fixed")
}

func TestWhatTheUserSetsIsNotReplacedByAPrompt(t *testing.T) {
	c := newChat(t, controltest.New(t))
	c.turn("hi", "Hello")
	c.repo.Change(&contract.Edit{Add: contract.Plan{Title: "Mine"}})
	c.turn(exportRequest, "Added")
	c.wantTask(1, "Mine", exportRequest)

	_, err := conversation.SetObjective(t.Context(), c.repo.Controller, c.repo.Person, "Tides")
	controltest.Must(t, err)
	c.turn(loginRequest, "Fixed")
	c.wantTask(1, "Tides", "Tides")
}

func TestAScheduledPromptIsNeverTheUsers(t *testing.T) {
	const scheduled = "Check whether the build has finished"
	c := newChat(t, controltest.New(t))
	fire := func() {
		c.hook("UserPromptSubmit", prompt(scheduled))
		c.write(record.Injected, scheduled)
		c.hook("Stop")
	}
	c.turn(exportRequest, "Added")
	fire()
	c.turn(api.PromptPrefix+" Continue.", "Going on")
	c.wantRecord(1, exportRequest, "Added", "Going on")

	c.repo.Change(&contract.Close{})
	fire()
	c.restart()
	fire()
	if tasks := c.repo.Records.Contracts(); len(tasks) != 1 {
		t.Errorf("the scheduled prompt made the task %q", tasks[1].Title)
	}
}

func TestARefusalThatNoHookFollowsIsRecorded(t *testing.T) {
	for name, save := range map[string]func(*chat){
		"at an exit": func(c *chat) { controltest.Must(t, c.relay.SaveWork(t.Context(), "exited")) },
		"at a clear": func(c *chat) {
			c.id = "B"
			c.hook("SessionStart")
		},
		"after a crash": func(c *chat) {
			saved := c.relay.Conversation()
			c.restart()
			c.relay.RestoreConversation(saved)
			c.relay.SaveTranscript(t.Context())
		},
		"with no relay": func(c *chat) {
			CatchUp(t.Context(), c.repo.Controller, c.repo.Person, catalog.Catalog{{Adapter: c}})
		},
	} {
		t.Run(name, func(t *testing.T) {
			c := newChat(t, controltest.New(t))
			c.hook("UserPromptSubmit", prompt(exportRequest))
			c.write(record.Prompt, exportRequest)
			c.write(record.Refusal, "No new packages")
			save(c)
			c.wantRecord(1, exportRequest, "No new packages")
		})
	}
}

func TestANewTaskInheritsNothingFromItsConversation(t *testing.T) {
	c := newChat(t, controltest.New(t))
	c.turn(exportRequest, "Added")
	c.repo.Change(&contract.Close{})
	c.write(record.Reply, "All done")

	// This harness writes the prompt before it runs the hook.
	c.write(record.Prompt, loginRequest)
	wantText(t, c.hook("UserPromptSubmit", prompt(loginRequest)), "The brief of task t1 no longer applies")
	c.turn("faster", "Yes")
	c.wantRecord(1, exportRequest, "Added", "All done")
	c.wantRecord(2, loginRequest, "faster", "Yes")

	// Neither a resumed conversation nor a fork of it repeats anything.
	c.restart()
	c.hook("SessionStart")
	c.rows["fork"] = c.rows["A"]
	c.id = "fork"
	c.hook("SessionStart")
	c.turn("again", "Right")
	c.wantRecord(2, loginRequest, "faster", "Yes", "again", "Right")
	if log, _ := c.repo.Record(2); hasBreak(log) {
		t.Error("a fork counted as clearing the conversation")
	}
}

func hasBreak(log *record.Log) bool {
	_, ok := log.Break(control.Now())
	return ok
}

func TestASplitAfterClearingTakesTheNewConversation(t *testing.T) {
	c := newChat(t, controltest.New(t))
	c.turn(exportRequest, "Added")
	c.repo.Sh("echo csv >export.txt")
	c.id = "B"
	c.hook("SessionStart")
	c.turn(loginRequest, "Looking")
	c.repo.Sh("echo fix >login.txt")
	c.turn("go on", "Fixed")

	_, err := conversation.Split(t.Context(), c.repo.Controller, c.repo.Person, 0)
	controltest.Must(t, err)
	c.wantTask(2, loginRequest, loginRequest)
	state, err := c.repo.ReadState(t.Context(), c.repo.Person)
	controltest.Must(t, err)
	if files := state.Drift.Unverified; len(files) != 1 || files[0].Path != "login.txt" {
		t.Errorf("the new task's work is %+v", files)
	}
	if native := conversation.NativeSession(c.repo.Controller, c.repo.Person, "agent"); native.ID != "B" {
		t.Errorf("the new task would resume %+v", native)
	}

	c.write(record.Reply, "One more thing")
	c.relay.SaveTranscript(t.Context())
	wantText(t, c.turn("thanks", "Welcome"), "The brief of task t1 no longer applies")
	c.wantRecord(1, exportRequest, "Added")
	c.wantRecord(2, loginRequest, "Looking", "go on", "Fixed", "One more thing", "thanks", "Welcome")
}

func TestASplitBeforeAnyPromptLetsTheNextOneBeginATask(t *testing.T) {
	c := newChat(t, controltest.New(t))
	c.turn(exportRequest, "Added")
	if _, err := conversation.Split(t.Context(), c.repo.Controller, c.repo.Person, 0); err == nil {
		t.Error("a task was split at its only prompt")
	}
	c.id = "B"
	c.hook("SessionStart")
	_, err := conversation.Split(t.Context(), c.repo.Controller, c.repo.Person, 0)
	controltest.Must(t, err)
	c.turn(loginRequest, "Fixed")
	c.wantRecord(1, exportRequest, "Added")
	c.wantRecord(2, loginRequest, "Fixed")
}

func TestATaskFollowsItsBranch(t *testing.T) {
	for script, want := range map[string]contract.TaskID{
		"git checkout -q -b export": 1,
		"git switch -q -c export":   1,
		"git branch -m renamed":     1,
		"git commit -q --allow-empty -m one; git switch -q -c a; git commit -q --allow-empty -m two; git switch -q -c b; git branch -m c": 1,
		"git switch -q old":                       2,
		"git switch -q same":                      2,
		"git switch -q -c new old":                2,
		"git switch -q old; git switch -q -c new": 2,
	} {
		t.Run(script, func(t *testing.T) {
			t.Parallel()
			c := newChat(t, controltest.New(t))
			c.repo.Sh("git config user.name Ada; git config user.email ada@example.com")
			c.repo.Sh("git branch old; git commit -q --allow-empty -m more; git branch same")
			c.turn(exportRequest, "Added")
			c.repo.Sh(script)

			c.restart()
			c.id = "B"
			if isBriefed := strings.Contains(c.hook("SessionStart"), exportRequest); isBriefed != (want == 1) {
				t.Errorf("the agent was briefed: %v", isBriefed)
			}
			c.turn(loginRequest, "Fixed")
			if got, _ := c.repo.Task(c.repo.Person); got.ID != want {
				t.Errorf("the task is %s, want %s", got.ID, want)
			}
		})
	}
}

func TestTheRecordIsRedactedAndBounded(t *testing.T) {
	const secret = "correct-horse-battery-9"
	repo := controltest.New(t)
	repo.Person.Env = append(repo.Person.Env, "API_TOKEN="+secret)
	c := newChat(t, repo)
	c.turn("Sign in with "+secret, "I used "+secret)
	c.rows["A"] = append(c.rows["A"],
		record.Entry{Kind: record.Command, Key: "run", About: "echo " + secret, Text: strings.Repeat(secret+"\x1b[31m", 1<<16)},
		record.Entry{Kind: record.Todos, Key: "list", Todos: []record.Todo{{Text: secret}}},
		record.Entry{Kind: record.Edit, Key: "edit", Paths: []string{repo.Worktree.Root + "/src/a.go"}},
	)
	c.relay.SaveTranscript(t.Context())

	stored, err := os.ReadFile(statedir.Record(repo.StateDir(), "t1"))
	controltest.Must(t, err)
	text := string(stored)
	if strings.Contains(text, "horse") || strings.Contains(text, `\u001b`) || len(text) > 8<<10 || !strings.Contains(text, `["src/a.go"]`) {
		t.Errorf("the file holds %s", text)
	}
}

func TestWithTheRecordOffOnlyPromptsAreKept(t *testing.T) {
	repo := controltest.New(t)
	repo.Person.PromptsOnly = true
	c := newChat(t, repo)
	c.turn(exportRequest, "Added")
	c.write(record.Refusal, "No")
	c.hook("PostToolUse", bash("make"))
	c.turn("thanks", "Welcome")
	c.wantRecord(1, exportRequest, "thanks")
}

func TestAnAgentWithOnlyHooksIsRecorded(t *testing.T) {
	c := newChat(t, controltest.New(t))
	for range 2 {
		send(t, c.relay, "UserPromptSubmit", "A", prompt(exportRequest))
		send(t, c.relay, "PreToolUse", "A", bash("make"))
		send(t, c.relay, "PostToolUse", "A", bash("make"))
		send(t, c.relay, "Stop", "A", `"last_assistant_message": "Added"`)
	}
	c.wantRecord(1, exportRequest, "make", "Added", exportRequest, "make", "Added")
}

func TestAPlanThatComesAsAPromptIsKeptOnce(t *testing.T) {
	const plan = "# Stream readings\nAdd the writer"
	const message = "Implement the following plan:\n\n" + plan
	for isRecordOff, want := range map[bool]string{false: plan, true: message} {
		repo := controltest.New(t)
		repo.Person.PromptsOnly = isRecordOff
		c := newChat(t, repo)
		c.rows["A"] = []record.Entry{{Kind: record.Plan, Text: plan, Approved: true, Key: "plan"}}
		c.write(record.Injected, message)
		c.hook("UserPromptSubmit", prompt(message))
		c.wantTask(1, "Stream readings", plan)
		c.wantRecord(1, want)
	}
}
