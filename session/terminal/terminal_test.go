package terminal

import (
	"errors"
	"fmt"
	"io"
	"log"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/stepseal/stepseal/session/api/pane"
)

func TestStartRefusesWhatItCannotRun(t *testing.T) {
	for _, argv := range [][]string{nil, {"sh"}, {filepath.Join(t.TempDir(), "missing")}} {
		if _, err := Start(Options{Argv: argv}); err == nil {
			t.Errorf("%q started", argv)
		}
	}
}

func TestNothingIsInherited(t *testing.T) {
	t.Setenv("STEPSEAL_TEST_SECRET", "leaked")
	term := startScript(t, `echo "[$STEPSEAL_TEST_SECRET]" $(/bin/stty size)`, func(o *Options, _ *timing) {
		o.Env = nil
		o.Size = pane.Size{}
	})
	receive(t, "the exit", term.Done())
	if got := term.Lines()[0].Text; got != "[] 40 120" {
		t.Errorf("got %q", got)
	}
}

// No test can start a process that outlives SIGKILL, so this one stands in for it.
func TestASurvivorIsReportedForAsLongAsItExists(t *testing.T) {
	term := startScript(t, "read line")
	term.Stop(0)
	receive(t, "the exit", term.Done())
	if got := term.Survivors(); len(got) > 0 {
		t.Errorf("%v survived", got)
	}
	term.survivors = []int{term.PID(), os.Getpid()}
	if got := term.Survivors(); !slices.Equal(got, []int{os.Getpid()}) {
		t.Errorf("got %v, want only %d", got, os.Getpid())
	}
}

func TestExitCode(t *testing.T) {
	for script, want := range map[string]int{"exit 0": 0, "exit 7": 7, "kill -9 $$": 137} {
		term := startScript(t, "read line; "+script)
		if got := term.ExitCode(); got != -1 {
			t.Errorf("%s: got %d while running", script, got)
		}
		must(t, term.Submit(""))
		receive(t, "the exit", term.Done())
		if got := term.ExitCode(); got != want {
			t.Errorf("%s: got %d, want %d", script, got, want)
		}
		if err := term.Submit("more"); !errors.Is(err, ErrExited) {
			t.Errorf("%s: Submit after the exit returned %v", script, err)
		}
	}
}

func TestAllOutputIsShownBeforeDone(t *testing.T) {
	for range 20 {
		term := startScript(t, "yes | head -n 20000; printf end")
		receive(t, "the exit", term.Done())
		if got := term.Text(); got != "y\ny\ny\ny\nend" {
			t.Fatalf("got %q", got)
		}
	}
}

func TestDoneDoesNotWaitForAChatteringOrphan(t *testing.T) {
	term := startScript(t, "trap '' HUP; yes & read line; exit 3")
	awaitText(t, term, "y\ny")
	must(t, term.Submit(""))
	receive(t, "the exit", term.Done())
	if got := term.ExitCode(); got != 3 {
		t.Errorf("got %d, want 3", got)
	}
}

func TestStopEndsStubbornDescendants(t *testing.T) {
	for name, ending := range map[string]string{"running": "wait", "after an exit": "exit"} {
		t.Run(name, func(t *testing.T) {
			// The FIFO reads as ended only once no process holds it.
			fifo := filepath.Join(t.TempDir(), "fifo")
			must(t, syscall.Mkfifo(fifo, 0o600))
			held, err := os.OpenFile(fifo, os.O_RDONLY|syscall.O_NONBLOCK, 0)
			must(t, err)
			defer held.Close()
			bystander := startScript(t, rawMode+"cat")
			term := startScript(t, fmt.Sprintf("trap '' HUP TERM; exec 3>%q; sleep 600 & echo started; %s", fifo, ending))
			awaitText(t, term, "started")
			if ending == "exit" {
				receive(t, "the exit", term.Done())
			}

			term.Stop(10 * time.Millisecond)
			term.Stop(time.Hour)
			must(t, withFD(held, func(fd int) error {
				_, err := syscall.Read(fd, make([]byte, 1))
				return err
			}))
			if term.ExitCode() < 0 {
				t.Error("Stop returned before Done")
			}
			must(t, bystander.Submit("alive"))
			awaitText(t, bystander, "alive")
		})
	}
}

func TestCloseHangsUp(t *testing.T) {
	term := startScript(t, rawMode+"cat")
	awaitText(t, term, "ready")
	term.Close()
	receive(t, "the exit", term.Done())
	if got := term.Lines()[0].Text; got != "ready" {
		t.Errorf("the screen shows %q", got)
	}
}

func TestQueriesAreAnsweredOnceAttachedOrNot(t *testing.T) {
	for viewers := range 3 {
		term := startScript(t, rawMode+`head -c 1 >/dev/null; printf '\033[3;7H\033[6n\033]11;?\007asked'; cat >got`,
			func(o *Options, _ *timing) { o.Outer.Background = "rgb:ff/ff/ff" })
		awaitText(t, term, "ready")
		for range viewers {
			attach(t, term, smallSize)
		}
		must(t, term.Submit(""))
		const answers = "\x1b[3;7R\x1b]11;rgb:ff/ff/ff\a"
		expectFile(t, term, "got", answers)
		must(t, term.Submit("next"))
		expectFile(t, term, "got", answers+"next\r")
	}
}

func TestSubmit(t *testing.T) {
	const text = "one\r\n\ttwo\x03\x1b[201~\u009b"
	for setup, want := range map[string]string{
		"":                      "one\n\ttwo[201~\r",
		`printf '\033[?2004h';`: "\x1b[200~one\n\ttwo[201~\x1b[201~\r",
	} {
		term := startScript(t, setup+rawMode+"cat >got")
		awaitText(t, term, "ready")
		before := term.LastActive()
		must(t, term.Submit(text))
		expectFile(t, term, "got", want)
		if !term.LastActive().After(before) {
			t.Error("input did not count as activity")
		}
	}
}

func TestUnreadInputIsBoundedAndBlocksNothing(t *testing.T) {
	term := startScript(t, rawMode+"sleep 600")
	awaitText(t, term, "ready")
	var err error
	for i := 0; err == nil && i < 5; i++ {
		err = term.Submit(strings.Repeat("x", maxInput))
	}
	if !errors.Is(err, ErrBusy) {
		t.Fatalf("got %v, want %v", err, ErrBusy)
	}
	c := attach(t, term, smallSize)
	c.send("waits for room")
	c.untilRow(0, "ready")
	term.Stop(0)
	must(t, c.Close())
	must(t, receive(t, "the end of Serve", c.served))
}

func TestStatusesArriveInOrderBeforeDone(t *testing.T) {
	var got []Status
	self := make(chan *Terminal, 1)
	term := startScript(t, `printf '\033]7501;state=%s\007' working idle:msg=aGk= done`, func(o *Options, _ *timing) {
		o.OnStatus = func(s Status) {
			term := <-self
			term.Text() // This would deadlock under the lock.
			self <- term
			got = append(got, s)
		}
	})
	self <- term
	receive(t, "the exit", term.Done())
	if want := []Status{{State: "working"}, {State: "idle", Message: "hi"}, {State: "done"}}; !slices.Equal(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
}

func TestOnStatusMayStopTheTerminal(t *testing.T) {
	self := make(chan *Terminal, 1)
	codes := make(chan int, 1)
	term := startScript(t, `printf '\033]7501;state=error\007'; exec sleep 600`, func(o *Options, timing *timing) {
		timing.linger = 50 * time.Millisecond
		o.OnStatus = func(Status) {
			term := <-self
			term.Stop(0)
			<-term.Done()
			codes <- term.ExitCode()
		}
	})
	self <- term
	if code := receive(t, "Stop", codes); code <= 128 {
		t.Errorf("exit code is %d", code)
	}
}

func TestScreenPanicIsRecovered(t *testing.T) {
	defer log.SetOutput(log.Writer())
	log.SetOutput(io.Discard)
	term := startScript(t, rawMode+"cat")
	term.withScreen(func() { panic("fault") })
	must(t, term.Submit("still here"))
	awaitText(t, term, "still here")
}
