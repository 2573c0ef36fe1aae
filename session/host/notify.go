package host

import (
	"context"
	"fmt"
	"log"
	"os/exec"
	"slices"
	"strings"
	"time"

	"github.com/stepseal/stepseal/handoff/redact"
	"github.com/stepseal/stepseal/session"
	"github.com/stepseal/stepseal/session/api"
)

const notifyTimeout = 10 * time.Second

// waits lists what on a board waits for the user.
func waits(board api.Board) []string {
	var messages []string
	for _, it := range board.Inbox {
		if !it.By.IsPerson() && board.Session != nil && it.At.After(board.Session.Started) {
			messages = append(messages, fmt.Sprintf("%s waits for you: %s", it.ID, it.Summary))
		}
	}
	s := board.Session
	if s == nil || s.Person {
		return messages
	}
	if s.State == api.Blocked {
		messages = append(messages, s.Title+" is asking you something.")
	}
	urgent := []api.NoticeKind{api.NoticeFailedLaunch, api.NoticeExited, api.NoticeLimit, api.NoticeFull}
	if s.Notice != nil && slices.Contains(urgent, s.Notice.Kind) {
		messages = append(messages, s.Notice.Text)
	}
	return messages
}

// announce runs the user's notify command for whatever has begun to wait.
func (b *bench) announce(ctx context.Context, was, now api.Board) {
	s := b.current()
	if s == nil || len(s.Spec().Config.Notify) == 0 {
		return
	}
	known := waits(was)
	for _, message := range waits(now) {
		if !slices.Contains(known, message) {
			go notify(ctx, s.Spec(), "stepseal: "+redact.Line(message))
		}
	}
}

// notify passes the message as an argument, never through a shell. Its prefix
// keeps it from being read as an option.
func notify(ctx context.Context, spec session.Spec, message string) {
	argv, err := session.Custom(spec.Config.Notify).Resolve(spec.Call.Env, spec.Dir)
	if err == nil {
		for i := 1; i < len(argv); i++ {
			argv[i] = strings.ReplaceAll(argv[i], "{message}", message)
		}
		ctx, cancel := context.WithTimeout(ctx, notifyTimeout)
		defer cancel()
		cmd := exec.CommandContext(ctx, argv[0], argv[1:]...)
		cmd.Env, cmd.Dir = spec.Call.Env, spec.Dir
		err = cmd.Run()
	}
	if err != nil {
		log.Printf("notify: %v", err)
	}
}
