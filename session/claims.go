package session

import (
	"context"
	"fmt"
	"sync"
	"time"

	"github.com/stepseal/stepseal/handoff/fault"
	"github.com/stepseal/stepseal/handoff/offer"
	"github.com/stepseal/stepseal/handoff/record"
	"github.com/stepseal/stepseal/handoff/view"
	"github.com/stepseal/stepseal/session/api"
	"github.com/stepseal/stepseal/session/harness"
)

const (
	// maxToolDelay is how long running checks may hold back the agent's edits and commands,
	// which would change the tree under them. It is well within a hook's timeout.
	maxToolDelay = 20 * time.Second
	// promptWindow is how long after a failure stepseal waits for an empty prompt to type into.
	// After that, the failure goes with the user's next prompt.
	promptWindow = 15 * time.Second

	tickPollInterval = 50 * time.Millisecond
)

// failurePrompt starts a turn. The hook's reply carries the verdict, so that a check's output is never typed.
const failurePrompt = api.PromptPrefix + " The checks of step %s failed. Fix the cause; the details come with this message."

// Claims runs the checks that a session's agent has not asked for in words: when it ticks off
// a step, and when a turn ends if the user has chosen that. It sends failures back to the agent.
type Claims struct {
	session *Session
	ctx     context.Context // ends with the harness
	cancel  context.CancelFunc

	// following is held while claims are made, and guards follower.
	// Lock order: before Relay.mu. Neither typing nor measuring is taken under it.
	following sync.Mutex
	follower  offer.Follower

	// mu guards the fields below. No lock is taken while it is held.
	mu          sync.Mutex
	busySince   time.Time // when following was taken; zero while it is free
	readUntil   time.Time // until when the transcript may gain a change to the agent's list
	promptUntil time.Time // until when a failure may be typed
	// Until tickUntil, a tick is expected in a list that is newer than tickAfter.
	tickUntil time.Time
	tickAfter record.ID
}

func newClaims(s *Session) *Claims {
	c := &Claims{
		session:  s,
		follower: offer.Follower{Controller: s.ctl, Verifier: s.spec.Verifier, Agent: s.Relay.Call(), Person: new(s.spec.Call)},
	}
	c.ctx, c.cancel = context.WithCancel(context.Background())
	return c
}

// onHook acts on an event that the relay has recorded. The harness waits for it.
func (c *Claims) onHook(ctx context.Context, ev harness.Event) {
	mayWrite := ev.Command != "" || len(ev.Paths) > 0
	switch {
	case ev.Kind == harness.BeforeTool && mayWrite:
		c.finishBeforeTool(ctx)
	case ev.Kind == harness.AfterTool && !mayWrite, ev.Kind == harness.Prompted:
		// A harness may write a changed list, or an approved plan, only after its hook.
		c.expectTranscript(ev.MayTick)
	case ev.Kind == harness.TurnEnded && ev.Native.ID != "":
		c.start(true)
	}
}

func (c *Claims) expectTranscript(mayTick bool) {
	var latest record.ID
	if mayTick {
		latest = c.latestList()
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	c.readUntil = time.Now().Add(transcriptDelay)
	if mayTick {
		c.tickUntil = c.readUntil
		c.tickAfter = latest
	}
}

// latestList returns the entry that holds the agent's latest list, or zero if there is none to be read.
func (c *Claims) latestList() record.ID {
	s := c.session
	current, isActive := s.ctl.ActiveTask(s.Relay.Call())
	if !isActive {
		return 0
	}
	digest, err := s.ctl.Digest(current.ID)
	if err != nil || len(digest.Todos) == 0 {
		return 0
	}
	return digest.LatestTodos()[0].ID
}

// readTicks reads the transcript. If a tick is known to be on its way there, it waits for that.
func (c *Claims) readTicks(ctx context.Context) {
	c.mu.Lock()
	until, after := c.tickUntil, c.tickAfter
	c.mu.Unlock()
	for {
		c.session.Relay.SaveTranscript(ctx)
		if time.Now().After(until) || c.latestList() != after {
			return
		}
		time.Sleep(tickPollInterval)
	}
}

// finishBeforeTool lets the checks of the latest ticks judge the tree before the agent changes it again.
func (c *Claims) finishBeforeTool(ctx context.Context) {
	c.mu.Lock()
	began := c.busySince
	c.mu.Unlock()
	if began.IsZero() {
		if !c.awaitsTicks() {
			return
		}
		began = time.Now()
	}
	c.readTicks(ctx)
	select {
	case <-c.start(false):
	case <-time.After(maxToolDelay - time.Since(began)):
	}
}

func (c *Claims) awaitsTicks() bool {
	current, isActive := c.session.ctl.ActiveTask(c.session.Relay.Call())
	return isActive && offer.AwaitsTicks(&current)
}

// Follow makes the claims that are due, in the background.
func (c *Claims) Follow() { c.start(c.session.currentStatus().hasTurnEnded) }

// start makes the claims that are due, in the background. The channel is closed once that is done.
func (c *Claims) start(hasTurnEnded bool) <-chan struct{} {
	done := make(chan struct{})
	go fault.LogPanics("the claims of "+c.session.ID(), func() {
		defer close(done)
		c.following.Lock()
		defer c.following.Unlock()
		if c.ctx.Err() != nil {
			return
		}
		c.setBusySince(time.Now())
		defer c.setBusySince(time.Time{})
		c.follow(hasTurnEnded)
	})
	return done
}

func (c *Claims) setBusySince(since time.Time) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.busySince = since
}

func (c *Claims) follow(hasTurnEnded bool) {
	s := c.session
	if s.CheckPlace() != nil {
		return
	}
	w := s.Spec().Call.Worktree
	c.follower.Agent = c.follower.Agent.In(w)
	c.follower.Person = c.follower.Person.In(w)
	if hasTurnEnded && c.awaitsTicks() {
		c.readTicks(c.ctx)
	}
	red, err := c.follower.Follow(c.ctx, hasTurnEnded)
	if c.ctx.Err() == nil {
		s.logError("claim what the agent has finished", err)
	}
	if red != nil {
		s.Relay.QueueFailure(red)
	}
	// During a turn, the agent's next tool brings it the failure.
	if hasTurnEnded && s.Relay.UntoldFailure() != 0 && c.follower.MayPrompt() {
		c.promptSoon()
	}
}

// SendBack gives the agent a red verdict that a person asked for.
func (c *Claims) SendBack(verdict *view.Verdict) {
	if c.session.Info().HasHooks {
		c.session.Relay.QueueFailure(verdict)
		c.promptSoon()
	}
}

func (c *Claims) promptSoon() {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.promptUntil = time.Now().Add(promptWindow)
}

// poll does the periodic work, for the session's monitor.
func (c *Claims) poll(ctx context.Context) {
	s := c.session
	c.mu.Lock()
	shouldRead := time.Now().Before(c.readUntil)
	shouldPrompt := time.Now().Before(c.promptUntil)
	isBusy := !c.busySince.IsZero()
	c.mu.Unlock()

	if shouldRead {
		s.Relay.SaveTranscript(ctx)
		c.start(false)
	}
	if !shouldPrompt || isBusy || s.View().State != api.Idle || s.canType() != nil {
		return
	}
	c.mu.Lock()
	c.promptUntil = time.Time{}
	c.mu.Unlock()
	if step := s.Relay.UntoldFailure(); step != 0 {
		s.logError("send a failure back", s.submit(ctx, fmt.Sprintf(failurePrompt, step), harness.Prompted))
	}
}

// stop ends any checks that are running for the agent, and waits for that.
func (c *Claims) stop() {
	c.cancel()
	<-c.start(false)
}
