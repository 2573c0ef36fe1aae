package session

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/stepseal/stepseal/handoff/fault"
	"github.com/stepseal/stepseal/session/api"
	"github.com/stepseal/stepseal/session/harness"
)

// notesRequest asks for a plain reply, because a tool could open a dialog or change the tree.
const notesRequest = api.PromptPrefix + " Another agent is about to take over this task. Use no tools for this. " +
	"Reply with your notes for it, in under 250 words: what is done, what is half done, what you found out, " +
	"what you tried that did not work, and what you would do next. It already has the user's own words."

const (
	notesPollInterval = 50 * time.Millisecond
	// notesProgressInterval is how often the wait for notes is reported.
	notesProgressInterval = 10 * time.Second
)

// AskForNotes has an idle agent write its notes for the next one, and returns them.
// It types nothing unless that is safe, and waits no longer than timeout. An
// error says in a clause why there are no notes.
func (s *Session) AskForNotes(ctx context.Context, timeout time.Duration, progress func(line string)) (string, error) {
	title := s.Info().Title
	if !s.Info().HasHooks {
		return "", fmt.Errorf("%s does not report when it is idle, so it was not asked", title)
	}
	if err := obstacleToNotes(s.View()); err != nil {
		return "", err
	}

	ctx, cancel := context.WithTimeout(ctx, timeout)
	defer cancel()
	progress(fmt.Sprintf("Asking %s for its notes, for at most %s…", title, timeout))
	err := s.submit(ctx, notesRequest, harness.Prompted)
	var notes string
	if err == nil {
		notes, err = s.awaitClosingWords(ctx, progress)
	}
	switch {
	case errors.Is(err, context.DeadlineExceeded):
		return "", fmt.Errorf("%s did not finish them within %s", title, timeout)
	case err != nil:
		return "", errors.New(fault.From(err).Message) // Its hint is for someone who can try again.
	case strings.TrimSpace(notes) == "":
		return "", fmt.Errorf("%s ended its turn without writing any", title)
	}
	return notes, nil
}

// obstacleToNotes returns an error if a session's state means that waiting for it is of no use.
func obstacleToNotes(v api.Session) error {
	switch v.State {
	case api.Exited:
		return fmt.Errorf("%s has exited", v.Title)
	case api.Limited:
		return fmt.Errorf("%s is at its usage limit", v.Title)
	case api.Errored:
		return fmt.Errorf("the last turn of %s failed", v.Title)
	case api.Blocked:
		return fmt.Errorf("%s has a dialog open", v.Title)
	}
	return nil
}

// awaitClosingWords waits for the turn that has begun to end, and returns its last message.
func (s *Session) awaitClosingWords(ctx context.Context, progress func(line string)) (string, error) {
	poll := time.NewTicker(notesPollInterval)
	defer poll.Stop()
	report := time.NewTicker(notesProgressInterval)
	defer report.Stop()
	for {
		if current := s.currentStatus(); current.hasTurnEnded {
			return current.closingWords, nil
		}
		if err := obstacleToNotes(s.View()); err != nil {
			return "", err
		}

		select {
		case <-ctx.Done():
			return "", ctx.Err()
		case <-report.C:
			deadline, _ := ctx.Deadline()
			progress(fmt.Sprintf("%s is writing its notes; at most %s more…", s.Info().Title, time.Until(deadline).Round(time.Second)))
		case <-poll.C:
		}
	}
}
