package session

import (
	"context"
	"strings"
	"time"

	"github.com/stepseal/stepseal/handoff/contract"
	"github.com/stepseal/stepseal/handoff/fault"
	"github.com/stepseal/stepseal/session/api"
	"github.com/stepseal/stepseal/session/harness"
)

// arrivalTimeout is how long a harness has to report text that it was sent.
const arrivalTimeout = 20 * time.Second

// keyRest is how long a key may take to show as a draft.
const keyRest = 500 * time.Millisecond

// Send types the user's text and submits it.
func (s *Session) Send(ctx context.Context, text string) error {
	if err := contract.Bounded(text); err != nil {
		return err
	}
	proof := harness.Prompted
	if strings.HasPrefix(text, "/") || strings.HasPrefix(text, "!") || strings.TrimSpace(text) == "" {
		proof = harness.Ignored // The harness's own commands are not reported.
	}
	return s.submit(ctx, text, proof)
}

// Compact asks the harness to compact its context. Its hooks then take a
// checkpoint and brief it again.
func (s *Session) Compact(ctx context.Context) error {
	info := s.Info()
	if info.Compact == "" {
		return fault.New(fault.Failed, "%s has no way to compact its context", info.Title).
			Try("start it afresh from the packet with `stepseal switch %s --fresh`", info.Name)
	}
	return s.submit(ctx, info.Compact, harness.Compacting)
}

// submit never types blind and never types twice. Enter in a dialog would
// approve it, and text after a draft would be sent as part of it.
func (s *Session) submit(ctx context.Context, text string, proof harness.Kind) error {
	s.typing.Lock()
	defer s.typing.Unlock()
	time.Sleep(keyRest - time.Since(s.Terminal.LastKey()))
	if err := s.receptive(); err != nil {
		return err
	}
	arrived := s.next(proof)
	if err := s.deliver(ctx, text, proof); err != nil || !s.Info().Hooks || proof == harness.Ignored {
		return err
	}
	select {
	case <-arrived:
		return nil
	case <-ctx.Done():
		return ctx.Err()
	case <-s.settled:
	case <-time.After(arrivalTimeout):
	}
	return fault.New(fault.Failed, "the text was typed, but %s did not report it; it was not sent again", s.Info().Title).
		Try("look with `stepseal session screen`")
}

// deliver prefers the harness's API to its keyboard.
func (s *Session) deliver(ctx context.Context, text string, proof harness.Kind) error {
	driver, driven := s.spec.Harness.Adapter.(harness.Driver)
	switch {
	case driven && proof == harness.Compacting:
		return driver.Compact(ctx, s.spec.RunDir)
	case driven && proof == harness.Prompted:
		return driver.Prompt(ctx, s.spec.RunDir, text)
	case driven || s.Info().SlowEnter:
		return s.typeThenEnter(ctx, text)
	}
	return s.Terminal.Submit(text)
}

// typeThenEnter is for a harness that takes an Enter close behind text as a
// line break. A fixed delay fails under load, so it waits until the text has
// been drawn and the screen has come to rest.
func (s *Session) typeThenEnter(ctx context.Context, text string) error {
	const rest = 250 * time.Millisecond
	key := s.Terminal.LastKey()
	if err := s.Terminal.Type(text); err != nil {
		return err
	}
	ctx, cancel := context.WithTimeout(ctx, arrivalTimeout)
	defer cancel()
	for was := ""; ctx.Err() == nil; {
		time.Sleep(rest)
		if state := s.View().State; state == api.Blocked || state == api.Working || !s.Terminal.LastKey().Equal(key) {
			break
		}
		shown := s.Terminal.Text()
		if shown == was && !s.spec.Harness.Ready(s.lines()) {
			return s.Terminal.Submit("")
		}
		was = shown
	}
	return fault.New(fault.Failed, "the text was typed into %s, but it was not safe to press Enter", s.Info().Title).
		Try("look with `stepseal session screen`")
}

// receptive refuses unless the harness is known to be at an empty prompt. A
// command that reports nothing can never be known to be, so there the person
// who asks is the judge.
func (s *Session) receptive() error {
	v := s.View()
	s.mu.Lock()
	if v.State == api.Limited { // What matters is what lies under the limit.
		v.State = s.state
	}
	s.mu.Unlock()
	why := ""
	switch {
	case v.State == api.Exited:
		return fault.New(fault.Failed, "%s has exited; nothing was typed", v.Title).Try("run `stepseal switch %s`", v.Harness)
	case v.State == api.Working:
		why = "is working"
	case v.State == api.Blocked:
		why = "has a dialog open"
	case v.State == api.Unknown && s.Info().Hooks:
		why = "has not said that it is idle"
	case s.Info().Hooks && time.Since(s.Terminal.LastKey()) < keyRest:
		why = "is being typed into"
	case !s.spec.Harness.Ready(s.lines()):
		why = "has a draft or a dialog on its screen"
	default:
		return nil
	}
	return fault.New(fault.Conflict, "%s %s; nothing was typed", v.Title, why).
		Try("look with `stepseal session screen`, and try again when it is at an empty prompt")
}

func (s *Session) lines() []harness.Line {
	var lines []harness.Line
	for _, line := range s.Terminal.Lines() {
		lines = append(lines, harness.Line(line))
	}
	return lines
}

// next returns a channel that the next event of a kind closes.
func (s *Session) next(kind harness.Kind) <-chan struct{} {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.heard[kind] = make(chan struct{})
	return s.heard[kind]
}
