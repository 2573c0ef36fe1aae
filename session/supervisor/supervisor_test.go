package supervisor

import (
	"sync"
	"testing"
	"time"

	"github.com/stepseal/stepseal/handoff/contract"
	"github.com/stepseal/stepseal/handoff/control/controltest"
	"github.com/stepseal/stepseal/handoff/fault"
	"github.com/stepseal/stepseal/handoff/task"
	"github.com/stepseal/stepseal/handoff/verify"
	"github.com/stepseal/stepseal/session/api"
	"github.com/stepseal/stepseal/session/board"
	"github.com/stepseal/stepseal/session/config"
	"github.com/stepseal/stepseal/session/doctor"
	"github.com/stepseal/stepseal/session/harness"
)

func TestMain(m *testing.M) { controltest.Main(m) }

// fixture is a supervisor for a task whose one step fails until src/a exists.
type fixture struct {
	*Supervisor
	t      *testing.T
	repo   *controltest.Repo
	config config.Config
}

func newFixture(t *testing.T) *fixture {
	// With only these programs on the PATH, no real agent can be found.
	repo := controltest.WithSteps(t, "sh check.sh a")
	repo.Sh(`mkdir ../bin; ln -s "$(command -v sh)" "$(command -v git)" ../bin`)
	repo.Person.Env = []string{"PATH=" + repo.Sh("cd ../bin; pwd")}

	waits := config.Harness{Command: []string{"/bin/sh", "-c", "read line"}}
	f := &fixture{t: t, repo: repo, config: config.Config{Harness: map[string]config.Harness{
		"first": waits, "second": waits,
		"failing": {Command: []string{"/bin/sh", "-c", "exit 7"}},
		"missing": {Command: []string{"no-such-program"}},
	}}}
	f.startSupervisor()
	return f
}

// startSupervisor replaces the supervisor, as a new host would.
func (f *fixture) startSupervisor() {
	ctl := f.repo.Controller
	shared := &Shared{
		Controller: ctl,
		Verifier:   verify.New(ctl),
		History:    doctor.OpenHistory(ctl.StateDir()),
		StateDir:   ctl.StateDir(),
		Self:       "/bin/false",
		Lifetime:   f.t.Context(),
		Workers:    new(sync.WaitGroup),
	}
	f.Supervisor = New(shared, board.New(ctl, shared.Verifier, f.repo.Person, new(board.Announced)))
	f.t.Cleanup(f.Close)
	f.t.Cleanup(shared.Workers.Wait)
}

func (f *fixture) person() *Caller {
	return &Caller{Call: new(*f.repo.Person), Dir: f.repo.Worktree.Root, Config: f.config}
}

func (f *fixture) startFirst() api.Session {
	f.t.Helper()
	started, err := f.Start(f.t.Context(), f.person(), api.StartParams{Harness: "first"})
	controltest.Must(f.t, err)
	return started
}

func (f *fixture) switchTo(name, work string) (api.Switched, error) {
	return f.Switch(f.t.Context(), f.person(), api.SwitchParams{StartParams: api.StartParams{Harness: name}, Work: work})
}

func (f *fixture) await(what string, done func() bool) {
	f.t.Helper()
	for deadline := time.Now().Add(time.Minute); !done(); time.Sleep(5 * time.Millisecond) {
		if time.Now().After(deadline) {
			f.t.Fatalf("timed out waiting for %s", what)
		}
	}
}

func TestOnlyAPersonStartsASessionAndOnlyOneRuns(t *testing.T) {
	f := newFixture(t)
	agent := f.person()
	agent.Call.Actor.Role = contract.Agent
	if _, err := f.Start(t.Context(), agent, api.StartParams{Harness: "first"}); !fault.Is(err, fault.Forbidden) {
		t.Errorf("an agent's start gave %v", err)
	}

	started := f.startFirst()
	if _, err := f.Start(t.Context(), f.person(), api.StartParams{Harness: "second"}); !fault.Is(err, fault.Conflict) {
		t.Errorf("a second start gave %v", err)
	}
	if f.SessionByPID(started.PID) == nil || f.SessionByID(started.ID) == nil {
		t.Error("the session cannot be found")
	}

	_, err := f.Stop(f.person())
	controltest.Must(t, err)
	if f.Session() != nil {
		t.Error("the session is still there after a stop")
	}
}

func TestASwitchEndsTheOldSessionAndAdvancesItsTicket(t *testing.T) {
	f := newFixture(t)
	f.startFirst()
	old := f.Session()
	switched, err := f.switchTo("second", "")
	controltest.Must(t, err)

	if old.IsRunning() || switched.Session.Harness != "second" {
		t.Errorf("the old session is running: %t; the new one is %s", old.IsRunning(), switched.Session.Harness)
	}
	if ticket := switched.Ticket; ticket.Target != "second" || ticket.Status != contract.Launched {
		t.Errorf("the ticket is %+v", ticket)
	}
}

func TestARefusedSwitchLeavesTheAgentRunning(t *testing.T) {
	f := newFixture(t)
	started := f.startFirst()
	f.repo.Sh("echo half >draft.txt")
	for name, p := range map[string]struct{ target, work string }{
		"the target is not installed": {"missing", api.Carry},
		"the work option is unknown":  {"second", "burn"},
		"the check fails":             {"second", api.VerifyFirst},
	} {
		if _, err := f.switchTo(p.target, p.work); err == nil {
			t.Errorf("%s, but the switch went ahead", name)
		}
		if f.SessionByPID(started.PID) == nil {
			t.Fatalf("%s, and the agent was stopped", name)
		}
	}
}

func TestAFailedLaunchOffersToGoBack(t *testing.T) {
	f := newFixture(t)
	f.startFirst()
	_, err := f.switchTo("failing", "")
	controltest.Must(t, err)
	f.await("the harness to exit", func() bool { return f.RunningSession() == nil })

	if notice := f.SessionView().Notice; notice.Kind != api.NoticeFailedLaunch || notice.Offer != "go back to first" {
		t.Errorf("the notice is %+v", notice)
	}
	tickets, err := task.Tickets(f.repo.Controller, f.repo.Person)
	controltest.Must(t, err)
	if tickets[0].Status != contract.TicketFailed {
		t.Errorf("the ticket is %s", tickets[0].Status)
	}

	if _, err := f.Accept(t.Context(), f.person(), api.NoticeLimit); !fault.Is(err, fault.Conflict) {
		t.Errorf("accepting another kind of notice gave %v", err)
	}
	back, err := f.Accept(t.Context(), f.person(), api.NoticeFailedLaunch)
	controltest.Must(t, err)
	if back.Harness != "first" {
		t.Errorf("went back to %s", back.Harness)
	}
}

func TestFailoverSkipsHarnessesThatAreMissingOrLimited(t *testing.T) {
	f := newFixture(t)
	f.config.Watchdog = config.Watchdog{OnLimit: config.SwitchOnLimit, Failover: []string{"first", "missing", "second"}}
	f.startFirst()
	// The second limit finds no harness to switch to, so the session stays.
	for range 2 {
		f.onLimit(f.Session())
		f.shared.Workers.Wait()
		if got := f.SessionView(); got.Harness != "second" || got.ID != "p2" {
			t.Fatalf("the session is %s of %s, want p2 of second", got.ID, got.Harness)
		}
	}
}

func TestOnlyAStartingSessionsOwnRequestsWaitForIt(t *testing.T) {
	f := newFixture(t)
	started := f.startFirst()
	running := f.Session()
	// Put the supervisor back in the moment between the spawn and the end of the launch.
	starting := &startingSession{id: started.ID, pid: started.PID, spawned: make(chan struct{}), done: make(chan struct{})}
	close(starting.spawned)
	f.session = nil
	f.setStarting(starting)

	var own sync.WaitGroup
	own.Go(func() {
		if f.SessionByPID(started.PID) != running {
			t.Error("the starting session was not found by its pid")
		}
	})
	own.Go(func() {
		if f.SessionByID(started.ID) != running {
			t.Error("the starting session was not found by its id")
		}
	})
	if f.SessionByPID(started.PID+1) != nil || f.SessionByID("other") != nil {
		t.Error("another process was taken for the session")
	}

	f.replaceSession(running)
	close(starting.done)
	own.Wait()
}

func TestTheNextHostShowsASessionUnlessItWasStopped(t *testing.T) {
	f := newFixture(t)
	f.startFirst()
	f.Close()
	f.startSupervisor()
	f.LoadCrashed(t.Context(), f.person())
	if lost := f.SessionView(); lost == nil || !lost.Lost || lost.Notice.Offer != "start afresh in first" {
		t.Fatalf("the next host shows %+v", lost)
	}

	_, err := f.Stop(f.person())
	controltest.Must(t, err)
	f.startSupervisor()
	f.LoadCrashed(t.Context(), f.person())
	if shown := f.SessionView(); shown != nil {
		t.Errorf("a stopped session came back: %+v", shown)
	}
}

func TestAConversationIsFoundByItsIDOrAnUnambiguousPrefix(t *testing.T) {
	var all []PastConversation
	for _, id := range []string{"abc1", "abc", "xyz"} {
		all = append(all, PastConversation{Conversation: harness.Conversation{Native: harness.NativeSession{ID: id}}})
	}
	for id, want := range map[string]string{"abc": "abc", "x": "xyz"} {
		if found, err := matchConversation(all, id); found.Native.ID != want {
			t.Errorf("%q found %q (%v), want %q", id, found.Native.ID, err, want)
		}
	}
	for id, want := range map[string]fault.Code{"ab": fault.Usage, "q": fault.NotFound, "": fault.NotFound} {
		if _, err := matchConversation(all, id); !fault.Is(err, want) {
			t.Errorf("%q gave %v, want %s", id, err, want)
		}
	}
}
