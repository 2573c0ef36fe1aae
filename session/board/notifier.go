package board

import (
	"context"
	"fmt"
	"log"
	"os/exec"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/stepseal/stepseal/handoff/contract"
	"github.com/stepseal/stepseal/handoff/control"
	"github.com/stepseal/stepseal/handoff/redact"
	"github.com/stepseal/stepseal/handoff/view"
	"github.com/stepseal/stepseal/session/api"
	"github.com/stepseal/stepseal/session/catalog"
)

const notifyTimeout = 10 * time.Second

// Announced remembers the inbox items that the user has been notified of. An
// item can be on several boards, and sharing this keeps it from being announced twice.
type Announced struct {
	items sync.Map
}

// add reports whether the item is new.
func (a *Announced) add(id contract.ItemID) bool {
	_, known := a.items.LoadOrStore(id, true)
	return !known
}

// Notifier runs the user's notify command when something starts to wait for them.
type Notifier struct {
	announced *Announced

	// mu guards the fields below. No lock is taken while it is held.
	mu      sync.Mutex
	command notifyCommand
	since   time.Time // inbox items from before this time are not announced
}

// notifyCommand is the user's command, with the environment and the folder that it runs in.
type notifyCommand struct {
	argv []string
	env  []string
	dir  string
}

// Configure takes the notify command from a request. A person's request with a
// valid configuration always replaces the command. Any other request is used only
// if it is the first, since an agent may have been started outside stepseal.
func (n *Notifier) Configure(call *control.Call, argv []string, configIsValid bool) {
	n.mu.Lock()
	defer n.mu.Unlock()
	isFirst := n.since.IsZero()
	if isFirst {
		n.since = time.Now().Truncate(time.Millisecond) // An item's time has the same precision.
	}
	if isFirst || (call.Actor.IsPerson() && configIsValid) {
		n.command = notifyCommand{argv: argv, env: call.Env, dir: call.Worktree.Root}
	}
}

// announce runs the command, in the background, for each thing that waits for
// the user now and did not on the previous board.
func (n *Notifier) announce(ctx context.Context, previous, current api.Board, isWatched bool) {
	n.mu.Lock()
	command := n.command
	since := n.since
	n.mu.Unlock()
	if len(command.argv) == 0 {
		return
	}

	messages := slices.Concat(n.inboxMessages(current.Inbox, since), changeMessages(previous, current, isWatched))
	for _, message := range messages {
		go func() {
			// The prefix also keeps the command from reading the message as an option.
			if err := command.run(ctx, "stepseal: "+redact.Line(message)); err != nil {
				log.Printf("notify: %v", err)
			}
		}()
	}
}

// inboxMessages returns a message for each agent's item that has not been announced yet.
func (n *Notifier) inboxMessages(inbox []view.Item, since time.Time) []string {
	var messages []string
	for _, item := range inbox {
		if item.By.IsPerson() || item.At.Before(since) {
			continue
		}
		if n.announced.add(item.ID) {
			messages = append(messages, fmt.Sprintf("%s waits for you: %s", item.ID, item.Summary))
		}
	}
	return messages
}

// changeMessages returns a message for each change in the session or the rounds that needs the user.
func changeMessages(previous, current api.Board, isWatched bool) []string {
	var messages []string
	alreadyWaiting := sessionNeeds(previous.Session)
	for topic, message := range sessionNeeds(current.Session) {
		if alreadyWaiting[topic] == "" {
			messages = append(messages, message)
		}
	}
	// A user who is watching can see that the turn has ended.
	if !isWatched && hasTurnEnded(previous.Session, current.Session) {
		messages = append(messages, current.Session.Title+" has finished its turn.")
	}
	if hasRunEnded(previous.Rounds, current.Rounds) {
		messages = append(messages, "The run has ended: "+current.Rounds.Summary+".")
	}
	return messages
}

// urgentNotices are the kinds of notice that mean that the agent cannot go on without the user.
var urgentNotices = []api.NoticeKind{api.NoticeFailedLaunch, api.NoticeExited, api.NoticeLimit, api.NoticeFull}

// sessionNeeds returns a message for each thing that a session needs from the
// user. The messages are keyed by topic, because the text of a limit's notice
// changes once its reset time is known.
func sessionNeeds(s *api.Session) map[string]string {
	if s == nil || s.Person {
		return nil
	}
	messages := map[string]string{}
	if s.State == api.Blocked {
		messages[s.ID+" dialog"] = s.Title + " is asking you something."
	}
	if s.Notice != nil && slices.Contains(urgentNotices, s.Notice.Kind) {
		messages[s.ID+" "+string(s.Notice.Kind)] = s.Notice.Text
	}
	return messages
}

func hasTurnEnded(previous, current *api.Session) bool {
	if previous == nil || current == nil || previous.ID != current.ID {
		return false
	}
	wasInTurn := previous.State == api.Working || previous.State == api.Blocked
	return wasInTurn && current.State == api.Idle
}

// hasRunEnded ignores a run that failed while preparing, because the user was still there to see that.
func hasRunEnded(previous, current *view.Rounds) bool {
	wasUnderWay := previous.IsRunning() && previous.State != view.RunPreparing
	return wasUnderWay && current != nil && !current.IsRunning()
}

// run passes the message as an argument, and never through a shell.
func (c notifyCommand) run(ctx context.Context, message string) error {
	argv, err := catalog.Custom(c.argv).Resolve(c.env, c.dir)
	if err != nil {
		return err
	}
	for i := 1; i < len(argv); i++ {
		argv[i] = strings.ReplaceAll(argv[i], "{message}", message)
	}

	ctx, cancel := context.WithTimeout(ctx, notifyTimeout)
	defer cancel()
	cmd := exec.CommandContext(ctx, argv[0], argv[1:]...)
	cmd.Env = c.env
	cmd.Dir = c.dir
	return cmd.Run()
}
