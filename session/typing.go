package session

import (
	"context"
	"strings"
	"time"

	"github.com/stepseal/stepseal/handoff/contract"
	"github.com/stepseal/stepseal/handoff/fault"
	"github.com/stepseal/stepseal/session/api"
	"github.com/stepseal/stepseal/session/harness"
	"github.com/stepseal/stepseal/session/terminal"
)

const (
	// arrivalTimeout is how long a harness has to report text that it was sent.
	arrivalTimeout = 20 * time.Second
	// keyEchoTime is how long a key that the user pressed may take to show as a draft.
	keyEchoTime = 500 * time.Millisecond
	// screenSettleTime is how long the screen must stay unchanged before Enter is pressed.
	screenSettleTime = 250 * time.Millisecond
)

// Send types the user's text into the harness and submits it.
func (s *Session) Send(ctx context.Context, text string) error {
	if err := contract.CheckLength(text); err != nil {
		return err
	}
	// A harness does not report its own commands or an empty line as a prompt.
	isCommand := strings.HasPrefix(text, "/") || strings.HasPrefix(text, "!")
	if isCommand || strings.TrimSpace(text) == "" {
		return s.submit(ctx, text, harness.Ignored)
	}
	return s.submit(ctx, text, harness.Prompted)
}

// Compact asks the harness to compact its context. The harness's hooks then take
// a checkpoint and brief the agent again.
func (s *Session) Compact(ctx context.Context) error {
	info := s.Info()
	if info.CompactCommand == "" {
		return fault.New(fault.Failed, "%s has no way to compact its context", info.Title).
			Try("start it afresh from the packet with `stepseal switch %s --fresh`", info.Name)
	}
	return s.submit(ctx, info.CompactCommand, harness.Compacting)
}

// submit sends text to the harness, and waits for an event of kind confirmation
// to show that it arrived. With [harness.Ignored] it does not wait.
//
// It types only at an empty prompt, because Enter in a dialog would approve the
// dialog and text after a draft would be sent with the draft. It never sends the
// text a second time.
func (s *Session) submit(ctx context.Context, text string, confirmation harness.Kind) error {
	s.typing.Lock()
	defer s.typing.Unlock()
	time.Sleep(keyEchoTime - time.Since(s.Terminal.LastKey()))
	if err := s.canType(); err != nil {
		return err
	}

	arrived := s.expectEvent(confirmation)
	if err := s.deliver(ctx, text, confirmation); err != nil {
		return err
	}
	if !s.Info().HasHooks || confirmation == harness.Ignored {
		return nil
	}

	select {
	case <-arrived:
		return nil
	case <-ctx.Done():
		return ctx.Err()
	case <-s.exitSaved:
	case <-time.After(arrivalTimeout):
	}
	return fault.New(fault.Failed, "the text was typed, but %s did not report it; it was not sent again", s.Info().Title).
		Try("look with `stepseal session screen`")
}

// deliver sends text through the harness's API if there is one, and otherwise types it.
func (s *Session) deliver(ctx context.Context, text string, confirmation harness.Kind) error {
	driver, hasAPI := s.spec.Harness.Adapter.(harness.Driver)
	switch {
	case hasAPI && confirmation == harness.Compacting:
		return driver.Compact(ctx, s.spec.RunDir)
	case hasAPI && confirmation == harness.Prompted:
		return driver.Prompt(ctx, s.spec.RunDir, text)
	case hasAPI || s.Info().SlowEnter:
		return s.typeThenEnter(ctx, text)
	}
	return s.Terminal.Submit(text)
}

// typeThenEnter types into a harness that treats an Enter right after text as a
// line break. A fixed delay fails under load, so it presses Enter only when the
// text has been drawn and the screen has stopped changing.
func (s *Session) typeThenEnter(ctx context.Context, text string) error {
	lastKey := s.Terminal.LastKey()
	if err := s.Terminal.Type(text); err != nil {
		return err
	}

	ctx, cancel := context.WithTimeout(ctx, arrivalTimeout)
	defer cancel()
	previousScreen := ""
	for ctx.Err() == nil {
		time.Sleep(screenSettleTime)
		state := s.View().State
		userTyped := !s.Terminal.LastKey().Equal(lastKey)
		if state == api.Blocked || state == api.Working || userTyped {
			break
		}
		screen := s.Terminal.Text()
		isDrawn := !s.spec.Harness.Ready(screenLines(s.Terminal))
		if isDrawn && screen == previousScreen {
			return s.Terminal.Submit("")
		}
		previousScreen = screen
	}
	return fault.New(fault.Failed, "the text was typed into %s, but it was not safe to press Enter", s.Info().Title).
		Try("look with `stepseal session screen`")
}

// canType returns an error unless the harness is known to be at an empty prompt.
// That can never be known of a harness without hooks, so there it trusts the
// person who asks.
func (s *Session) canType() error {
	v := s.View()
	state := v.State
	if state == api.Limited {
		state = s.currentStatus().state // A limited harness may be idle or may show a dialog.
	}

	// The state may be as old as the latest poll, so the screen is read again.
	shown := readScreen(s.spec.Harness.Adapter, s.Terminal)
	hasHooks := s.Info().HasHooks
	var reason string
	switch {
	case state == api.Exited:
		return fault.New(fault.Failed, "%s has exited; nothing was typed", v.Title).Try("run `stepseal switch %s`", v.Harness)
	case state == api.Working || shown.state == harness.Working:
		reason = "is working"
	case state == api.Blocked:
		reason = "has a dialog open"
	case hasHooks && state == api.Unknown:
		reason = "has not said that it is idle"
	case hasHooks && time.Since(s.Terminal.LastKey()) < keyEchoTime:
		reason = "is being typed into"
	case s.mayBeLoading():
		reason = "is still loading its conversation"
	case !s.spec.Harness.Ready(shown.lines):
		reason = "has a draft or a dialog on its screen"
	default:
		return nil
	}
	return fault.New(fault.Conflict, "%s %s; nothing was typed", v.Title, reason).
		Try("look with `stepseal session screen`, and try again when it is at an empty prompt")
}

// mayBeLoading reports whether a prompt could overtake the conversation that the harness resumes. Nothing
// says when that has loaded, except that the screen stops changing.
func (s *Session) mayBeLoading() bool {
	const (
		settleTime = time.Second
		maxWait    = time.Minute
	)
	if !s.loadsLate || !s.currentStatus().promptedAt.IsZero() {
		return false
	}
	return time.Since(s.Terminal.LastActive()) < settleTime && time.Since(s.started) < maxWait
}

// expectEvent returns a channel that is closed by the next event of this kind.
func (s *Session) expectEvent(kind harness.Kind) <-chan struct{} {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.eventWaiters[kind] = make(chan struct{})
	return s.eventWaiters[kind]
}

// screenReading is a harness's screen at one moment.
type screenReading struct {
	lines []harness.Line
	// state and limit are what a [harness.Watcher] finds in the lines and the window's title.
	// For any other harness, they are empty.
	state harness.State
	limit *harness.Limit
}

func readScreen(adapter harness.Adapter, term *terminal.Terminal) screenReading {
	shown := screenReading{lines: screenLines(term)}
	if watcher, ok := adapter.(harness.Watcher); ok {
		shown.state, shown.limit = watcher.Watch(term.Title(), shown.lines)
	}
	return shown
}

// screenLines returns the visible rows in the form that adapters read.
func screenLines(term *terminal.Terminal) []harness.Line {
	var lines []harness.Line
	for _, line := range term.Lines() {
		lines = append(lines, harness.Line(line))
	}
	return lines
}
