package board

import (
	"os"
	"path/filepath"
	"slices"
	"testing"
	"time"

	"github.com/stepseal/stepseal/handoff/contract"
	"github.com/stepseal/stepseal/handoff/control"
	"github.com/stepseal/stepseal/handoff/view"
	"github.com/stepseal/stepseal/handoff/workspace"
	"github.com/stepseal/stepseal/session/api"
)

func callBy(role contract.Role) *control.Call {
	return &control.Call{Actor: contract.Actor{Role: role}, Worktree: &workspace.Worktree{Root: "/"}}
}

func agentItem(id contract.ItemID, at time.Time) view.Item {
	return view.Item{Item: contract.Item{ID: id, At: at, By: contract.Actor{Role: contract.Agent}}}
}

// An item's time is in whole milliseconds, and a host's first request can create one within its first millisecond.
func TestAnItemFromAHostsFirstMillisecondIsAnnouncedOnce(t *testing.T) {
	n := Notifier{announced: new(Announced)}
	n.Configure(callBy(contract.Person), []string{"notify"}, true)
	first := n.since.Truncate(time.Millisecond)
	inbox := []view.Item{agentItem(1, first.Add(-time.Millisecond)), agentItem(2, first)}

	want := []string{inbox[1].ID.String() + " waits for you: "}
	if got := n.inboxMessages(inbox, n.since); !slices.Equal(got, want) {
		t.Errorf("announced %q, want %q", got, want)
	}
	otherWorktree := Notifier{announced: n.announced}
	if got := otherWorktree.inboxMessages(inbox, n.since); got != nil {
		t.Errorf("another worktree announced %q", got)
	}
}

func TestOnlyAPersonWithAValidConfigurationReplacesTheCommand(t *testing.T) {
	var n Notifier
	for _, step := range []struct {
		role          contract.Role
		valid         bool
		command, want string
	}{
		{contract.Agent, true, "first", "first"},
		{contract.Agent, true, "agent's", "first"},
		{contract.Person, false, "invalid", "first"},
		{contract.Person, true, "person's", "person's"},
	} {
		n.Configure(callBy(step.role), []string{step.command}, step.valid)
		if got := n.command.argv[0]; got != step.want {
			t.Errorf("after %q the command is %q, want %q", step.command, got, step.want)
		}
	}
}

func TestChangesThatNeedTheUser(t *testing.T) {
	session := func(state api.State, notice *api.Notice) api.Board {
		return api.Board{Session: &api.Session{ID: "p1", Title: "Pi", State: state, Notice: notice}}
	}
	working := session(api.Working, nil)
	limited := func(text string) api.Board {
		return session(api.Limited, &api.Notice{Kind: api.NoticeLimit, Text: text})
	}

	for name, test := range map[string]struct {
		previous, current api.Board
		watched           bool
		want              []string
	}{
		"a dialog opens":         {working, session(api.Blocked, nil), true, []string{"Pi is asking you something."}},
		"a dialog stays open":    {session(api.Blocked, nil), session(api.Blocked, nil), false, nil},
		"an unwatched turn ends": {working, session(api.Idle, nil), false, []string{"Pi has finished its turn."}},
		"a watched turn ends":    {working, session(api.Idle, nil), true, nil},
		"a limit is hit":         {working, limited("Limit."), true, []string{"Limit."}},
		"a limit's text changes": {limited("Limit."), limited("Limit until noon."), true, nil},
	} {
		if got := changeMessages(test.previous, test.current, test.watched); !slices.Equal(got, test.want) {
			t.Errorf("%s: got %q, want %q", name, got, test.want)
		}
	}
}

func TestTheMessageIsOneArgumentAndIsNotInterpreted(t *testing.T) {
	dir := t.TempDir()
	command := notifyCommand{argv: []string{"/bin/sh", "-c", `printf %s "$0" >out`, "[{message}]"}, dir: dir}
	const message = "two words; $HOME"
	if err := command.run(t.Context(), message); err != nil {
		t.Fatal(err)
	}
	if got, err := os.ReadFile(filepath.Join(dir, "out")); string(got) != "["+message+"]" {
		t.Errorf("the command got %q (%v)", got, err)
	}
}
