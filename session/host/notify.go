package host

import (
	"context"
	"fmt"
	"log"
	"os/exec"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/stepseal/stepseal/handoff/redact"
	"github.com/stepseal/stepseal/handoff/view"
	"github.com/stepseal/stepseal/session/api"
	"github.com/stepseal/stepseal/session/catalog"
)

const notifyTimeout = 10 * time.Second

// notifier runs the user's notify command when something begins to wait for them.
type notifier struct {
	told *sync.Map // the inbox items that any worktree has announced

	mu      sync.Mutex
	command []string
	env     []string
	dir     string
	since   time.Time // what waited before this is not news
}

// configure takes the command from a person's request. An agent's will do
// until one comes, since it may have been started outside stepseal.
func (n *notifier) configure(r *request) {
	n.mu.Lock()
	defer n.mu.Unlock()
	if n.since.IsZero() {
		n.since = time.Now().Truncate(time.Millisecond) // As the time of an item is.
	} else if !r.call.Actor.IsPerson() || r.configErr != nil {
		return
	}
	n.command = r.config.Notify
	n.env = r.call.Env
	n.dir = r.call.Worktree.Root
}

// announce tells of what waits now and did not before. The end of a turn is
// news only to someone who is not watching.
func (n *notifier) announce(ctx context.Context, was, now api.Board, watched bool) {
	n.mu.Lock()
	defer n.mu.Unlock()
	if len(n.command) == 0 {
		return
	}
	known := waits(was)
	waiting := waits(now)
	for _, it := range now.Inbox {
		if it.By.IsPerson() || it.At.Before(n.since) {
			continue
		}
		if _, told := n.told.LoadOrStore(it.ID, true); !told {
			waiting[it.ID.String()] = fmt.Sprintf("%s waits for you: %s", it.ID, it.Summary)
		}
	}
	if !watched && turnEnded(was.Session, now.Session) {
		waiting["turn"] = now.Session.Title + " has finished its turn."
	}
	if before, run := was.Rounds, now.Rounds; before.Live() && before.State != view.RunPreparing && run != nil && !run.Live() {
		waiting["run"] = "The run has ended: " + run.Summary + "."
	}
	for topic, message := range waiting {
		if known[topic] == "" {
			go notify(ctx, n.command, n.env, n.dir, "stepseal: "+redact.Line(message))
		}
	}
}

func turnEnded(was, now *api.Session) bool {
	return was != nil && now != nil && was.ID == now.ID && now.State == api.Idle && (was.State == api.Working || was.State == api.Blocked)
}

// waits has a message for each thing that a board's session needs of the user.
// It is keyed by topic, since a limit's words change once its reset is known.
func waits(board api.Board) map[string]string {
	messages := map[string]string{}
	s := board.Session
	if s == nil || s.Person {
		return messages
	}
	if s.State == api.Blocked {
		messages[s.ID+" dialog"] = s.Title + " is asking you something."
	}
	urgent := []api.NoticeKind{api.NoticeFailedLaunch, api.NoticeExited, api.NoticeLimit, api.NoticeFull}
	if s.Notice != nil && slices.Contains(urgent, s.Notice.Kind) {
		messages[s.ID+" "+string(s.Notice.Kind)] = s.Notice.Text
	}
	return messages
}

// notify passes the message as an argument, never through a shell. Its prefix
// keeps it from being read as an option.
func notify(ctx context.Context, command, env []string, dir, message string) {
	argv, err := catalog.Custom(command).Resolve(env, dir)
	if err == nil {
		for i := 1; i < len(argv); i++ {
			argv[i] = strings.ReplaceAll(argv[i], "{message}", message)
		}
		ctx, cancel := context.WithTimeout(ctx, notifyTimeout)
		defer cancel()
		cmd := exec.CommandContext(ctx, argv[0], argv[1:]...)
		cmd.Env = env
		cmd.Dir = dir
		err = cmd.Run()
	}
	if err != nil {
		log.Printf("notify: %v", err)
	}
}
